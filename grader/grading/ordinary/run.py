"""Run an ordinary nbgrader notebook, and turn what each test cell did into points."""

import re
from collections.abc import Iterator
from contextlib import suppress

from grader.grading.holds.losses import Holds, Loss
from grader.grading.marker import Findings, RecoveredNotebook
from grader.grading.ordinary.hidden import Censor, concealed, is_secret, whole
from grader.grading.records import Reason
from grader.judge.results import Mark, failed, marked, score_outputs, summed
from grader.sandbox.host.session import CellRun, Failure, Session
from grader.submissions.recovery import RecoveredCell


class OrdinaryRun:
    def __init__(self, notebook: RecoveredNotebook, prefix: str, harmless_stderr: str) -> None:
        """In the result, a test's name is `prefix` and that of its cell."""
        self.notebook = notebook
        self.prefix = prefix
        self.harmless_stderr = harmless_stderr
        self.broken_tests: list[Reason] = []

    def mark_unanswered(self) -> Iterator[Findings]:
        """For a notebook that was not handed in."""
        for cell in self.notebook.cells:
            if cell.kind == "code" and cell.role == "test":
                yield self._record(cell, marked("unanswered", _points(cell)))

    def mark(self, session: Session, holds: Holds) -> Iterator[Findings]:
        cells = self.notebook.cells
        censor = Censor(cells)
        by_hand = {id(x) for cell in cells if cell.by_hand for x in (cell, *cell.beside) if x.work}
        broken: list[tuple[RecoveredCell, Failure]] = []  # the student's cells that failed
        losses = []
        for n, cell in enumerate(cells):
            if cell.kind != "code":
                continue
            ran = censor.cleaned(session.run(whole(cell), keep_going=False))
            stderr = "".join(self._complaints(ran)) if cell.role == "test" else ""
            holds.observe(n, whole(cell), ran, failing_stderr=stderr)
            cell.outputs = ran.outputs if whole(cell) == cell.source else []
            if cell.role == "test":
                mark = self._mark_test(ran, cell)
                if ran.failures and not is_secret(cell, ran):
                    mark["message"] += _origin(ran.failures[0], broken)
                yield self._record(cell, mark)
                if mark["score"] < mark["max_score"]:
                    losses.append(Loss(n, unanswered=mark["verdict"] == "unanswered"))
            elif ran.failures and cell.work:
                broken.append((cell, ran.failures[0]))
                if id(cell) in by_hand:  # staff would see an error in place of the answer
                    losses.append(Loss(n))
        yield Findings(reasons=[*self.broken_tests, *holds.reasons(losses)])

    def _record(self, cell: RecoveredCell, mark: Mark) -> Findings:
        if cell.source.strip():
            mark["prompt"] = f"````python\n{cell.source}\n````"
        marks = summed({cell.name: mark}, cell.name, self.notebook.name, cell.name)
        marks["score"] = mark["score"]  # nbgrader does not round
        shown = [output for output in cell.outputs if output["output_type"] != "execute_result"]
        cell.outputs = shown + score_outputs(marks)
        return Findings(questions={self.prefix + cell.name: marks})

    def _mark_test(self, ran: CellRun, cell: RecoveredCell) -> Mark:
        points = _points(cell)
        if ran.failures:
            failure = ran.failures[0]
            mark = failed(concealed(failure) if is_secret(cell, ran) else failure, points)
            if failure.name == "NotImplementedError":
                mark["verdict"] = "unanswered"
            elif failure.name == "AssertionError":
                mark["verdict"] = "wrong"
            return mark
        if said := self._complaints(ran):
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
        self.broken_tests.append(
            Reason(
                f"The test {cell.name} ends in a number that is not from 0 to its {points:g} "
                "points. Mend the test, or let a 0 stand with `grader settle --accept`."
            )
        )
        return marked("error", points, "The test's score is out of range.")

    def _complaints(self, ran: CellRun) -> list[str]:
        """The text on stderr that fails a test."""
        harmless = self.harmless_stderr
        return [text for text in ran.stderr if not (harmless and re.search(harmless, text))]


def _points(cell: RecoveredCell) -> float:
    assert cell.issued
    return float(cell.issued["metadata"]["nbgrader"]["points"])


def _origin(failure: Failure, broken: list[tuple[RecoveredCell, Failure]]) -> str:
    """If a name is undefined because an earlier cell failed, a line that says so."""
    if not (failure.lack and failure.lack.kind == "name"):
        return ""
    name = failure.lack.name
    for cell, cause in broken:
        if name in re.findall(r"\w+", cell.source) and whole(cell) == cell.source:
            return f"\nAn earlier cell with `{name}` failed: {cause.message}"
    return ""


def _value(ran: CellRun) -> float | None:
    """nbgrader reads the text of the result, so any object that prints as a number is one."""
    value: float | None = ran.value
    for output in ran.outputs:
        if value is None and output["output_type"] == "execute_result":
            with suppress(ValueError):
                value = float(output["data"].get("text/plain", ""))
    return value
