"""What is set: all that grading needs to know of an assignment, with no course and no gradebook."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from grader.authoring.calculation import Calculation
from grader.authoring.data import DataFile, in_one_folder
from grader.authoring.exercise import Exercise
from grader.authoring.loading import QuestionFile, blaming, load
from grader.grading.variants import Variant, VariantChoice
from grader.notebooks.cells import Cell
from grader.notebooks.compose import NotebookForms, compose
from grader.sandbox.limits import Limits
from grader.sandbox.wire import decode
from grader.submissions.finding import Handout
from grader.submissions.reading import SubmittedCell

if TYPE_CHECKING:  # it imports the sandbox, which most commands do not need
    from grader.grading.marker import Marker


@dataclass(frozen=True)
class QuestionList:
    """A generated assignment: the questions of each notebook."""

    assignment: str
    title: str
    notebooks: dict[str, tuple[QuestionFile, ...]]
    due: datetime | None = None  # in the course's zone

    @property
    def files(self) -> list[QuestionFile]:
        return [file for files in self.notebooks.values() for file in files]

    @property
    def data(self) -> tuple[DataFile, ...]:
        """The files that the questions read, hidden ones included."""
        return in_one_folder(x for file in self.files for x in file.data)

    def calculations(self, notebook: str, variant: Variant) -> list[Calculation]:
        return [calculation_of(file, variant) for file in self.notebooks[notebook]]

    def forms(self, notebook: str, variant: Variant) -> NotebookForms:
        with blaming(*self.notebooks[notebook]):
            calculations = self.calculations(notebook, variant)
            return compose(
                self.assignment, self.title, notebook, calculations, variant.code, self.due
            )


def calculation_of(file: QuestionFile, variant: Variant) -> Calculation:
    numbers = variant.numbers.get(file.name)
    calculate = _remembered if file.data else _calculation
    return calculate(load(file), numbers)


def _calculation(exercise: Exercise, numbers: str | None) -> Calculation:
    return Calculation(exercise, decode(numbers) if numbers else {})


# A part may read a large file. Students who have the same numbers share that work.
_remembered = lru_cache(maxsize=64)(_calculation)


@dataclass(frozen=True, kw_only=True)
class Assignment(ABC):
    """A `GeneratedAssignment` or an `OrdinaryAssignment`. No later step asks which."""

    name: str
    digest: str  # tells a worker whether what it keeps warm still serves
    course_folder: Path
    # By name, the blank notebooks. By path, the instructor's data and modules.
    issued: Mapping[str, list[Cell]] = field(repr=False)
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    handout: Handout = field(default_factory=Handout, repr=False)
    limits: Limits
    hidden: tuple[Path, ...]  # folders that student code cannot read
    confine: bool
    # Where nbgrader would run a notebook, and the names in the environment that it would have.
    nbgrader_folder: Path = Path("/")
    nbgrader_variables: frozenset[str] = field(default=frozenset(), repr=False)

    @abstractmethod
    def choose_variants(
        self, student: str, notebooks: Mapping[str, list[SubmittedCell]], decided: str | None
    ) -> VariantChoice:
        """What to mark `notebooks` against. Staff may have `decided` "own" or "carried"."""

    @abstractmethod
    def personal_variant(self, student: str) -> Variant | None:
        """The variant that was issued to this student by name, if one was."""

    @abstractmethod
    def new_marker(self) -> "Marker":
        """What runs and judges this kind of notebook."""
