"""The part of grading in which generated and ordinary assignments differ."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from grader.authoring.calculation import Calculation
from grader.authoring.loading import QuestionFile
from grader.grading.records import Reason, Submission
from grader.grading.variants import Variant
from grader.grading.working_folder import WorkingFolder
from grader.judge.results import Marks, Written
from grader.notebooks.cells import Cell
from grader.sandbox.host.session import Session
from grader.submissions.recovery import RecoveredCell


@dataclass(frozen=True)
class IssuedNotebook:
    """A blank notebook of one variant. An ordinary one has no `calculations`."""

    cells: list[Cell]
    calculations: Sequence[Calculation] = ()


@dataclass(frozen=True)
class RecoveredNotebook:
    """The student's cells, merged with the issued ones."""

    name: str
    issued: IssuedNotebook
    cells: list[RecoveredCell]
    handed_in: bool


@dataclass
class Findings:
    """Collected as the notebooks run, so that a fault in one question keeps the earlier marks."""

    questions: dict[str, Marks] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)
    notebooks: dict[str, str] = field(default_factory=dict)  # the text of each graded file
    notices: list[str] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(marks["score"] for marks in self.questions.values())


class Marker(Protocol):
    """A worker keeps one for as long as the assignment stays the same."""

    allows_shell: bool  # whether `!command` runs
    lazy_roles: Collection[str]  # of cells whose imports inside functions are never reached

    def question_files(self, notebook: str) -> Sequence[QuestionFile]:
        """The files in which to look for the cause of an error."""

    def extra_files(self, submission: Submission) -> dict[str, bytes]:
        """What the working folder holds besides data and modules."""

    def issued(self, notebook: str, variant: Variant, submission: Submission) -> IssuedNotebook:
        """The notebook as the student got it."""

    def mark(
        self,
        notebook: RecoveredNotebook,
        session: Session,
        folder: WorkingFolder,
        findings: Findings,
    ) -> None:
        """Run the notebook, and add its automatic marks to `findings`."""
