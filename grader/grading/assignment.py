"""What crosses between the process that owns the course and the workers that grade."""

from dataclasses import dataclass, field
from pathlib import Path

from grader.authoring.calculation import Calculation
from grader.authoring.loading import QuestionFile, blaming, load
from grader.judge.cases import Cases
from grader.judge.results import Marks, Written
from grader.notebooks.cells import Cell
from grader.notebooks.compose import NotebookForms, compose
from grader.sandbox.limits import Limits
from grader.sandbox.wire import decode
from grader.submissions.placing import Elsewhere
from grader.submissions.reading import SubmittedCell


@dataclass(frozen=True)
class Variant:
    """One version of an assignment: its code, and each question's numbers, encoded."""

    code: str = ""
    numbers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class QuestionList:
    """A generated assignment: the questions of each notebook."""

    assignment: str
    title: str
    notebooks: dict[str, tuple[QuestionFile, ...]]

    @property
    def files(self) -> list[QuestionFile]:
        return [file for files in self.notebooks.values() for file in files]

    def calculations(self, notebook: str, variant: Variant) -> list[Calculation]:
        return [calculation_of(file, variant) for file in self.notebooks[notebook]]

    def forms(self, notebook: str, variant: Variant) -> NotebookForms:
        with blaming(*self.notebooks[notebook]):
            calculations = self.calculations(notebook, variant)
            return compose(self.assignment, self.title, notebook, calculations, variant.code)


def calculation_of(file: QuestionFile, variant: Variant) -> Calculation:
    stored = variant.numbers.get(file.name)
    return Calculation(load(file), decode(stored) if stored else {})


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs to know of an assignment. An ordinary one has no `syllabus`."""

    digest: str
    issued: dict[str, list[Cell]]  # the blank notebooks, by name
    limits: Limits
    hidden: tuple[Path, ...]
    confine: bool
    syllabus: QuestionList | None = None
    cases: dict[str, Cases] = field(default_factory=dict)  # by question
    files: dict[str, bytes] = field(default_factory=dict)  # the instructor's data and modules
    harmless: str = ""  # a pattern for text on stderr that fails no ordinary test
    workplace: Path = Path("/")  # where nbgrader would run a notebook
    variables: frozenset[str] = frozenset()  # the names in the environment that it would have


@dataclass(frozen=True)
class Job:
    """One submission, to be marked against each of `variants`."""

    notebooks: dict[str, list[SubmittedCell]]
    files: dict[str, bytes]
    variants: tuple[dict[str, Variant], ...]  # by notebook
    # By notebook and code, issued files that save drawing a personal variant's pictures again.
    released: dict[tuple[str, str], bytes] = field(default_factory=dict)
    elsewhere: dict[str, Elsewhere] = field(default_factory=dict)  # by notebook
    handed_out: frozenset[str] = frozenset()  # which of `files` came from us


@dataclass(frozen=True)
class Reason:
    """Why marks cannot be trusted. The summary counts submissions by `cause`, with its remedy."""

    text: str
    cause: str = ""


@dataclass
class Graded:
    questions: dict[str, Marks] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)
    notebooks: dict[str, str] = field(default_factory=dict)  # the text of each graded file
    notices: list[str] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(marks["score"] for marks in self.questions.values())
