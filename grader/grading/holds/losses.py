"""Decide which lost marks hold a submission, as our machine is not the student's mistake.

Lost marks hold a submission if code that they depend on met something that this machine lacks,
refuses, or does otherwise than the student's did. The outputs saved in the notebook show
whether the same code ran for the student.
"""

import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import grader
from grader.grading.assignment import Assignment
from grader.grading.holds.causes import PYTHON, cause_of
from grader.grading.holds.dependence import Event, Trace
from grader.grading.marker import RecoveredNotebook
from grader.grading.ordinary.hidden import is_secret_statement, whole
from grader.grading.records import Reason
from grader.sandbox.host.session import CellRun, Session
from grader.sandbox.outcomes import Failure, Incident, Lack
from grader.submissions.history import History
from grader.submissions.recovery import same_text

PACKAGE = str(Path(grader.__file__).resolve().parent)
ABSENCES = ("name", "file", "library")  # of something that another statement was to provide
MAX_ALIKE = 20  # cells whose saved outputs are read for one failure


@dataclass(frozen=True)
class Loss:
    """Marks that were lost in the test or check cell `cell`, or that its marker may withhold."""

    cell: int
    names: Collection[str] = ()  # the answer, if the cell does not use it itself
    unanswered: bool = False
    calls: Sequence[Incident] = ()  # what the judge's calls met
    mostly_failed: bool = False


class Holds:
    """One notebook's run. Nothing is analysed unless something went wrong and marks were lost."""

    def __init__(
        self,
        notebook: RecoveredNotebook,
        session: Session,
        assignment: Assignment,
        left_out: Sequence[str],
        *,
        keep_going: bool,
    ) -> None:
        """`left_out` says why files that belong beside the notebook are not there."""
        self._notebook = notebook.name
        self._cells = notebook.cells
        self._assignment = assignment
        self._left_out = list(left_out)
        self._trace = Trace(session, keep_going=keep_going)
        self._is_newer_python = cache(session.is_newer_python)

    def observe(self, cell: int, code: str, ran: CellRun, *, failing_stderr: str = "") -> None:
        """Take in a cell's run. Text on stderr that fails a test counts as an error."""
        incidents = list(ran.incidents)
        if failing_stderr and not ran.failures and not self._history(cell).stderr:
            failure = Failure("error", f"It wrote to stderr: {failing_stderr}")
            incidents.append(Incident(failure, None, ran.statement))
        self._trace.add(cell, code, incidents)

    def reasons(self, losses: Sequence[Loss]) -> list[Reason]:
        """One for each cause. Call this after the last cell."""
        reasons: dict[str, Reason] = {}
        for loss in filter(self._may_be_ours, losses):
            if reason := next(self._reasons(loss), None):
                reasons.setdefault(reason.cause, reason)
        return list(reasons.values())

    def _may_be_ours(self, loss: Loss) -> bool:
        """A quick test, which spares the usual wrong answer the search for what it depends on."""
        lacks = (x.lack for x in loss.calls)
        return (
            bool(self._left_out or (loss.mostly_failed and loss.calls))
            or any(lack and lack.kind != "name" for lack in lacks)
            or any(
                self._ran_for_them(x) or (x.lack and x.lack.kind != "name")
                for x in self._trace.events
            )
        )

    def _reasons(self, loss: Loss) -> Iterator[Reason]:
        events = self._trace.spoiling(self._trace.behind(loss.cell, loss.names))
        events += [Event(loss.cell, None, x.lack, x.failure) for x in loss.calls]
        if any(x.lack and x.lack.kind in ABSENCES for x in events):
            if self._left_out and not loss.unanswered:
                text = f"{self._notebook}.ipynb may have lost marks: {self._left_out[0]}."
                yield Reason(text, cause_of(Lack("limit")))
            events = self._trace.of_unknown_effect() + events
        if loss.unanswered:
            events = [x for x in events if not self._cells[x.cell].untouched]
        # Any later failure may only follow from the first.
        first = next((x for x in events if x.failure), None)
        for event in events:
            if self._is_our_lack(event) or (event is first and self._is_new(event, loss)):
                yield self._reason(event)

    def _is_our_lack(self, event: Event) -> bool:
        """Whether the code asked for something that the student may have had, and we do not."""
        lack, failure = event.lack, event.failure
        if lack is None or lack.name.startswith(PACKAGE) or lack.name.split(".")[0] == "grader":
            return False
        if lack.kind == "library" and self._is_imported_by_the_course(lack.name):
            return True
        alike = self._alike(event)
        if failure and any(failure.name in self._history(x.cell).errors for x in (event, *alike)):
            return False
        worked = any(map(self._ran_for_them, alike))
        same_python = self._history(event.cell).python == PYTHON
        match lack:
            case Lack("library", name) if self._is_named_as_a_file(name):
                return worked
            case Lack("library", misspelt=misspelt):
                return worked or not misspelt
            case Lack("feature", name, misspelt):
                standard = name.partition(".")[0] in sys.stdlib_module_names
                return not (misspelt or (standard and same_python))
            case Lack("syntax"):
                code = self._trace.code.get(event.cell, "")
                return not same_python and self._is_newer_python(code)
            case Lack("file" | "input"):
                return worked
            case Lack("outside", path):
                return bool(failure) or self._is_there_for_nbgrader(path)
            case Lack("variable", name):
                return name in self._assignment.nbgrader_variables
        return lack.kind != "name"

    def _is_new(self, event: Event, loss: Loss) -> bool:
        """Whether a failure, of whatever kind, did not happen in an up-to-date run of theirs.

        An undefined name that no statement binds came from a cell that they deleted: not our fault.
        """
        match event.lack:
            case Lack("syntax"):
                return False
            case Lack("name", name) if not self._trace.binds(name):
                return False
        if event.cell not in self._trace.code and loss.mostly_failed:
            # Their self-check made few calls. If it passed, only failing most of ours is suspect.
            quiet = not self._history(loss.cell).stderr
            if quiet and self._is_up_to_date(loss.cell, loss.names):
                return True
        alike = filter(self._ran_for_them, self._alike(event))
        return any(self._is_up_to_date(x.cell) for x in alike)

    def _history(self, cell: int) -> History:
        """How the cell ran for the student. If they edited a test, we ran another: no history."""
        recovered = self._cells[cell]
        restored = recovered.untouched and not same_text(recovered.history.source, recovered.source)
        return History(python=recovered.history.python) if restored else recovered.history

    def _ran_for_them(self, event: Event) -> bool:
        cell = self._cells[event.cell]
        return self._history(event.cell).ran and not is_secret_statement(cell, event.statement)

    def _is_up_to_date(self, cell: int, names: Collection[str] = ()) -> bool:
        """Whether it, and the cells that the student wrote for it, last ran well and in order."""
        cells = {n for n, _ in self._trace.behind(cell, names) if not self._cells[n].untouched}
        histories = [self._history(n) for n in sorted(cells | {cell})]
        counts = [x.count for x in histories if x.count is not None]
        return all(x.ran for x in histories) and counts == sorted(counts)

    def _alike(self, event: Event) -> list[Event]:
        """A function fails in the same way whichever cell calls it."""
        return self._by_error.get(_error(event.failure), [])[:MAX_ALIKE] if event.failure else []

    @cached_property
    def _by_error(self) -> dict[tuple[str, ...], list[Event]]:
        events: dict[tuple[str, ...], list[Event]] = {}
        for event in self._trace.events:
            if event.failure:
                events.setdefault(_error(event.failure), []).append(event)
        return events

    def _is_named_as_a_file(self, module: str) -> bool:
        return any(f"{module}.py" in cell.source for cell in self._cells)

    def _is_imported_by_the_course(self, module: str) -> bool:
        issued = (whole(x) for x in self._cells if x.untouched and x.kind == "code")
        imports = re.compile(rf"(?m)^ *(?:import|from) +{re.escape(module)}\b")
        return any(map(imports.search, issued)) and not self._is_named_as_a_file(module)

    def _is_there_for_nbgrader(self, path: str) -> bool:
        """nbgrader's folder may not exist yet, so `..` is resolved in the text of the path."""
        start = Path.home() if path.startswith("~/") else self._assignment.nbgrader_folder
        return os.path.exists(os.path.normpath(start / path.removeprefix("~/")))  # noqa: PTH110

    def _reason(self, event: Event) -> Reason:
        cell, lack = self._cells[event.cell], event.lack
        if lack and lack.kind == "library" and self._is_named_as_a_file(lack.name):
            lack = replace(lack, kind="file")
        place = f"the cell {cell.name}" if cell.name else "a cell that the student added"
        detail = event.failure.message if event.failure else lack and lack.name
        if detail and not is_secret_statement(cell, event.statement):
            place += f" ({detail[:300]})"
        sentences = [f"{self._notebook}.ipynb may have lost marks to this machine, in {place}."]
        if cell.history.python not in ("", PYTHON):
            sentences.append(f"The student ran Python {cell.history.python}.")
        return Reason(" ".join([*sentences, cause_of(lack)]), cause_of(lack))


def _error(failure: Failure) -> tuple[str, ...]:
    """The error and the line that raised it, without the calls that led there."""
    return *failure.traceback.split("\n")[-2:], failure.message
