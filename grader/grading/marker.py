"""The part of grading in which generated and ordinary assignments differ."""

from collections.abc import Collection, Iterator, Mapping, Sequence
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


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What one step of grading found. Those of all steps are added up."""

    questions: Mapping[str, Marks] = field(default_factory=dict)
    written: Sequence[Written] = ()
    notebooks: Mapping[str, str] = field(default_factory=dict)  # the text of each graded file
    notices: Sequence[str] = ()
    reasons: Sequence[Reason] = ()

    def __add__(self, later: "Findings") -> "Findings":
        return Findings(
            questions={**self.questions, **later.questions},
            written=[*self.written, *later.written],
            notebooks={**self.notebooks, **later.notebooks},
            notices=[*self.notices, *later.notices],
            reasons=[*self.reasons, *later.reasons],
        )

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
        self, notebook: RecoveredNotebook, session: Session, folder: WorkingFolder
    ) -> Iterator[Findings]:
        """Run the notebook. Marks come as they are found, so that a fault keeps earlier ones."""
