"""Recover, run and judge one submission. A `Grader` has its workers call `assess`."""

import atexit
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from grader.authoring.loading import blaming
from grader.authoring.time_limits import under
from grader.errors import GraderError
from grader.grading.assignment import Assignment
from grader.grading.exhibits import with_exhibits
from grader.grading.generated.assignment import GeneratedMarker
from grader.grading.generated.values import ValuesMarker
from grader.grading.marker import Findings, Marker, RecoveredNotebook
from grader.grading.records import Assessment, Reason, Submission
from grader.grading.variants import Variant
from grader.grading.working_folder import WorkingFolder, merged_files
from grader.grading.written import misplaced_answers, written_answers
from grader.judge.results import Marks
from grader.notebooks.cells import dumps
from grader.sandbox.host import Sandbox
from grader.submissions.display.notebook import graded_notebook
from grader.submissions.loose import with_loose_pictures
from grader.submissions.placing import place_work
from grader.submissions.recovery import RecoveredCell, recover

IMPORTED = r"(?:import|from|%(?=matplotlib|pylab)) *(\w+)"
ENVIRONMENT = {"NBGRADER_EXECUTION": "autograde"}
KEPT_WARM = 4  # assignments, in each worker

_local = threading.local()


def assess(assignment: Assignment, submission: Submission) -> Assessment:
    """A fault in a question or in the sandbox is not raised, but becomes a reason to hold.

    This keeps a sandbox running and sets limits on the calling process. A `Grader` does neither.
    """
    findings, reasons = Findings(), list(submission.reasons)
    if submission.notebooks:
        assessor = assessor_for(assignment)
        findings = assessor.run(submission, submission.variants)
        if submission.carried:
            carried = assessor.run(submission, submission.carried)
            comparison = (
                f"It earns {findings.score:g} automatic points under the student's own variant, "
                f"and {carried.score:g} under the one it carries."
            )
            reasons.append(Reason(comparison))
        if any(marks["score"] < marks["max_score"] for marks in findings.questions.values()):
            reasons += submission.reasons_if_marks_lost
    return Assessment(
        student=submission.student,
        assignment=assignment.name,
        variant_codes=submission.variant_codes,
        content=submission.content,
        refused=not submission.notebooks,
        questions=findings.questions,
        written=findings.written,
        notebooks=findings.notebooks,
        notices=[*submission.notices, *findings.notices],
        reasons=[*reasons, *findings.reasons] if submission.notebooks else [],
        worth_retrying=bool(findings.reasons),
    )


def assess_values(
    assignment: Assignment, submission: Submission, notebooks: Iterable[str]
) -> Mapping[str, Marks]:
    """Marks for variables and definitions, from a run in which code meets no hidden case."""
    full = assessor_for(assignment)
    assert isinstance(full.marker, GeneratedMarker)
    only = replace(assignment, issued={name: assignment.issued[name] for name in notebooks})
    assessor = Assessor(only, full.sandbox, ValuesMarker(full.marker))
    return assessor.run(submission, submission.variants).questions


class Assessor:
    """What one thread keeps warm from one of an assignment's submissions to the next."""

    def __init__(self, assignment: Assignment, sandbox: Sandbox, marker: Marker) -> None:
        self.assignment = assignment
        self.sandbox = sandbox
        self.marker = marker

    def run(self, submission: Submission, variants: Mapping[str, Variant]) -> Findings:
        findings = Findings()
        files = merged_files(submission.files, self.assignment.files)
        folder = WorkingFolder(files | self.marker.extra_files(submission))
        for name in self.assignment.issued:
            try:
                with under(self.assignment.limits), blaming(*self.marker.question_files(name)):
                    notebook, notices = self._recover(name, variants[name], submission)
                    findings += Findings(notices=notices)
                    for found in self._mark(notebook, folder):
                        findings += found
                    findings += self._for_staff(notebook, submission, findings.questions)
            except GraderError as error:
                fault = Reason(f"A fault of ours, not the student's: {error}")
                findings += Findings(reasons=[fault])
        return findings

    def _recover(
        self, name: str, variant: Variant, submission: Submission
    ) -> tuple[RecoveredNotebook, list[str]]:
        """The notebook, and notices of what was put right in it."""
        issued = self.marker.issued(name, variant, submission)
        cells, notices = recover(submission.notebooks.get(name, []), issued.cells)
        notices += place_work(cells, submission.elsewhere.get(name, {}))
        handed_in = name in submission.notebooks
        notices = [f"{name}.ipynb: {notice}" for notice in notices] if handed_in else []
        return RecoveredNotebook(name, issued, cells, handed_in), notices

    def _mark(self, notebook: RecoveredNotebook, folder: WorkingFolder) -> Iterator[Findings]:
        with self.sandbox.session(
            imports=self._imports(notebook.cells, folder.files),
            files=folder.files,
            env=ENVIRONMENT,
            shell=self.marker.allows_shell,
        ) as session:
            yield from self.marker.mark(notebook, session, folder)

    def _for_staff(
        self, notebook: RecoveredNotebook, submission: Submission, questions: Mapping[str, Marks]
    ) -> Findings:
        """The graded notebook, its written answers, and any work that no test has seen."""
        name, given = notebook.name, self.assignment.files
        own = {x: data for x, data in submission.files.items() if x not in submission.handed_out}
        cells = with_loose_pictures(notebook.cells, submission.notebooks, own, given)
        elsewhere = submission.elsewhere.get(name, {})
        misplaced = misplaced_answers(name, cells, notebook.issued.cells, elsewhere, questions)
        shown = graded_notebook(cells, {**given, **submission.files})
        answers = written_answers(name, cells, handed_in=notebook.handed_in)
        return Findings(
            written=[with_exhibits(answer, shown, own) for answer in answers],
            notebooks={name: dumps(shown, indent=None)},
            reasons=misplaced,
        )

    def _imports(self, cells: list[RecoveredCell], files: Mapping[str, bytes]) -> set[str]:
        """The libraries that the sandbox should have imported before the notebook starts."""
        imports: set[str] = set()
        for cell in cells:
            if cell.kind == "code" and cell.role not in ("tool", "demo"):
                imports |= _imports(cell.source, cell.role in self.marker.lazy_roles)
        for path, data in files.items():
            if path.endswith(".py"):
                imports |= _imports(data.decode(errors="replace"), top_level_only=False)
        return imports


def assessor_for(assignment: Assignment) -> Assessor:
    """One of this thread's latest, or a new one. Those with the same settings share a sandbox."""
    warm: list[Assessor] = vars(_local).setdefault("warm", [])
    settings = _sandbox_settings(assignment)
    alike = [x for x in warm if _sandbox_settings(x.assignment) == settings]
    if assessor := next((x for x in alike if x.assignment.digest == assignment.digest), None):
        warm.remove(assessor)
    else:
        sandbox = alike[0].sandbox if alike else _new_sandbox(assignment)
        assessor = Assessor(assignment, sandbox, assignment.new_marker())
    warm.append(assessor)
    if len(warm) > KEPT_WARM:
        oldest = warm.pop(0)
        if all(x.sandbox is not oldest.sandbox for x in warm):
            oldest.sandbox.close()
    return assessor


def _new_sandbox(assignment: Assignment) -> Sandbox:
    sandbox = Sandbox(assignment.limits, hidden=assignment.hidden, confine=assignment.confine)
    atexit.register(sandbox.close)
    return sandbox


def _sandbox_settings(assignment: Assignment) -> object:
    return assignment.limits, assignment.hidden, assignment.confine


@lru_cache(maxsize=64)
def _imports(code: str, top_level_only: bool) -> frozenset[str]:
    indent = "" if top_level_only else " *"
    return frozenset(re.findall(f"(?m)^{indent}{IMPORTED}", code))
