"""Run an ordinary nbgrader notebook, and turn each test cell's outcome into points."""

import re
from contextlib import suppress

from grader.grading.assignment import Assignment, Graded, Reason
from grader.grading.holds.losses import Holds, Loss
from grader.grading.ordinary.hidden import Censor, concealed, is_secret, whole
from grader.grading.workplace import Folder
from grader.judge.results import Mark, failed, marked, score_outputs, summed
from grader.sandbox.host.session import CellRun, Failure, Session
from grader.submissions.recovery import RecoveredCell


def run_tests(
    name: str,
    cells: list[RecoveredCell],
    session: Session | None,
    folder: Folder,
    paper: Assignment,
    graded: Graded,
) -> None:
    """With no `session` the notebook was not handed in, and every test earns nothing."""
    holds = session and Holds(name, cells, session, paper, folder.obstacles)
    censor, losses = Censor(cells), []
    by_hand = {id(x) for cell in cells if cell.by_hand for x in (cell, *cell.beside) if x.work}
    broken: list[tuple[RecoveredCell, Failure]] = []  # the student's cells that failed
    for n, cell in enumerate(cells):
        if cell.kind != "code":
            continue
        ran = None
        if session and holds:
            ran = session.run(whole(cell), keep_going=False)
            ran = censor.cleaned(ran)
            stderr = "".join(_complaints(ran, paper)) if cell.role == "test" else ""
            holds.note(n, whole(cell), ran, failing_stderr=stderr)
            cell.outputs = ran.outputs if whole(cell) == cell.source else []
            if ran.failures and cell.work and cell.role != "test":
                broken.append((cell, ran.failures[0]))
                if id(cell) in by_hand:  # its marker would see an error in place of the answer
                    losses.append(Loss(n))
        if cell.role == "test":
            mark = _mark(ran, cell, paper, graded)
            if ran and ran.failures and not is_secret(cell, ran):
                mark["message"] += _origin(ran.failures[0], broken)
            _record(name, cell, mark, paper, graded)
            if mark["score"] < mark["max_score"]:
                losses.append(Loss(n, unanswered=mark["verdict"] == "unanswered"))
    if holds:
        graded.reasons += holds.reasons(losses)
    if session and name != list(paper.issued)[-1]:
        folder.keep(name, session)


def _origin(failure: Failure, broken: list[tuple[RecoveredCell, Failure]]) -> str:
    """A name that is not defined is often the echo of a failure further up."""
    if not (failure.lack and failure.lack.kind == "name"):
        return ""
    name = failure.lack.name
    for cell, cause in broken:
        if name in re.findall(r"\w+", cell.source) and whole(cell) == cell.source:
            return f"\nAn earlier cell with `{name}` failed: {cause.message}"
    return ""


def _record(name: str, cell: RecoveredCell, mark: Mark, paper: Assignment, graded: Graded) -> None:
    if cell.source.strip():
        mark["prompt"] = f"````python\n{cell.source}\n````"
    marks = summed({cell.name: mark}, cell.name, name, cell.name)
    marks["score"] = mark["score"]  # nbgrader does not round
    graded.questions[cell.name if len(paper.issued) == 1 else f"{name}/{cell.name}"] = marks
    shown = [output for output in cell.outputs if output["output_type"] != "execute_result"]
    cell.outputs = shown + score_outputs(marks)


def _mark(ran: CellRun | None, cell: RecoveredCell, paper: Assignment, graded: Graded) -> Mark:
    assert cell.issued
    points = float(cell.issued["metadata"]["nbgrader"]["points"])
    if ran is None:
        return marked("unanswered", points)
    if ran.failures:
        failure = ran.failures[0]
        mark = failed(concealed(failure) if is_secret(cell, ran) else failure, points)
        if failure.name == "NotImplementedError":
            mark["verdict"] = "unanswered"
        elif failure.name == "AssertionError":
            mark["verdict"] = "wrong"
        return mark
    if said := _complaints(ran, paper):
        shown = f"\n{''.join(said)[:1000]}" if whole(cell) == cell.source else ""
        return marked("wrong", points, f"The test wrote to stderr, which fails it.{shown}")
    value = _value(ran)
    if value is False:
        return marked("wrong", points, "The test came out False.")
    if value is None or value is True or value < 0:
        return marked("correct", points)
    if value < points:
        said_so = f"The test gave {'part' if value else 'none'} of its points."
        return {**marked("wrong", points, said_so), "score": float(value)}
    if value <= points + 1e-9:  # shares may not add up exactly
        return marked("correct", points)
    graded.reasons.append(
        Reason(
            f"The test {cell.name} ends in a number that is not from 0 to its {points:g} points. "
            "Mend the test, or let a 0 stand with `grader settle --accept`."
        )
    )
    return marked("error", points, "The test's score is out of range.")


def _complaints(ran: CellRun, paper: Assignment) -> list[str]:
    return [x for x in ran.stderr if not (paper.harmless and re.search(paper.harmless, x))]


def _value(ran: CellRun) -> float | None:
    """nbgrader reads the text of the result, so any object that prints as a number is one."""
    value: float | None = ran.value
    for output in ran.outputs:
        if value is None and output["output_type"] == "execute_result":
            with suppress(ValueError):
                value = float(output["data"].get("text/plain", ""))
    return value
