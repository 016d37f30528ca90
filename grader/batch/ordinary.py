"""Run an ordinary nbgrader notebook, and turn each test cell's outcome into points."""

import re
from dataclasses import replace

from grader.batch.paper import Graded, Paper
from grader.judge.results import Mark, failed, marked, summed
from grader.notebooks.graded import score_outputs
from grader.notebooks.recovery import Slot
from grader.sandbox.session import Failure, Ran, Session

# Text on stderr fails a test, as in nbgrader, so warnings must not get there.
NO_WARNINGS = "__import__('warnings').showwarning = lambda *args, **kwargs: None"
LOGGED_WARNING = r"(?m)^WARNING\b.*$"


def run_tests(
    notebook: str, slots: list[Slot], session: Session | None, paper: Paper, graded: Graded
) -> None:
    """With no `session` the notebook was not handed in, and every test earns nothing."""
    obstacles, lost = [], False
    if session:
        session.run(NO_WARNINGS, keep_going=False)
    for slot in slots:
        if slot.kind != "code":
            continue
        ran = session.run(slot.source, keep_going=False) if session else None
        if ran:
            slot.outputs = ran.outputs
            obstacles += [x.message for x in ran.failures if _is_obstacle(x, slot)]
        if slot.role == "test":
            assert slot.issued
            metadata = slot.issued["metadata"]
            visible, points = metadata["visible"], float(metadata["nbgrader"]["points"])
            mark = _mark(ran, slot, points, paper, graded) if ran else marked("unanswered", points)
            mark["prompt"] = f"````python\n{visible}\n````"
            name = slot.name if len(paper.issued) == 1 else f"{notebook}/{slot.name}"
            marks = graded.questions[name] = summed(
                {slot.name: mark}, slot.name, notebook, slot.name
            )
            shown = [x for x in slot.outputs if x["output_type"] != "execute_result"]
            slot.outputs = ([] if _hidden_lines(slot) else shown) + score_outputs(marks)
            lost |= bool(obstacles) and mark["score"] < points
    if lost:
        graded.faults.append(
            f"{notebook}.ipynb lost marks after it needed something that the sandbox refuses or "
            f"lacks (the network, a file outside its folder, a library): {obstacles[0]}"
        )


def _is_obstacle(failure: Failure, slot: Slot) -> bool:
    return failure.refused or (failure.message.startswith("ModuleNotFoundError") and slot.untouched)


def _mark(ran: Ran, slot: Slot, points: float, paper: Paper, graded: Graded) -> Mark:
    hidden = _hidden_lines(slot)
    if ran.failures:
        failure = _concealed(ran.failures[0], hidden)
        mark = failed(failure, points)
        if "NotImplementedError" in failure.message:
            mark["verdict"] = "unanswered"
        elif "AssertionError" in failure.message:
            mark["verdict"] = "wrong"
        return mark
    errors = [x["text"] for x in ran.outputs if x.get("name") == "stderr"]
    errors = [text for text in errors if not (paper.harmless and re.search(paper.harmless, text))]
    if complaint := re.sub(LOGGED_WARNING, "", "".join(errors)).strip():
        shown = "" if hidden else f"\n{complaint[:1000]}"
        return marked("wrong", points, f"The test reported a failure on stderr.{shown}")
    if ran.value is False:
        return marked("wrong", points, "The test came out False.")
    if ran.value is None or ran.value is True or ran.value < 0 or ran.value == points:
        return marked("correct", points)
    if not ran.value < points:
        graded.faults.append(f"The test {slot.name} gave {ran.value} of only {points:g} points.")
        return marked("error", points, "The test's score is out of range.")
    return {
        **marked("wrong", points, "The test gave part of its points."),
        "score": float(ran.value),
    }


def _hidden_lines(slot: Slot) -> set[str]:
    assert slot.issued
    whole, visible = slot.source.split("\n"), slot.issued["metadata"]["visible"].split("\n")
    return set(map(str.strip, whole)) - set(map(str.strip, visible)) - {""}


def _concealed(failure: Failure, hidden: set[str]) -> Failure:
    """An exception's message may quote a hidden test's values, so only its type is told."""
    shows_hidden = not failure.traceback or any(line in failure.traceback for line in hidden)
    if not (hidden and shows_hidden):
        return failure
    if failure.kind != "error":
        return replace(failure, traceback="")
    kind = re.match(r"\w{0,40}", failure.message)
    return Failure("error", f"A hidden test failed with {kind and kind[0]}.")
