"""How generated and ordinary assignments differ in a course's files and its gradebook.

`kind_of` chooses, so that those who use an assignment do not ask which it is.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.grading.variants import Variant
from grader.notebooks.cells import Cell
from grader.notebooks.compose import STAMP
from grader.store.folder import Course
from grader.store.gradebook.cells import Cells, enter_cells, read_cells
from grader.store.gradebook.marks import Gradebook
from grader.store.gradebook.tables import Row, Tables
from grader.store.issued import IssuedVariants


def kind_of(course: Course, assignment: str) -> "Kind":
    kind = Generated if course.is_generated(assignment) else Ordinary
    return kind(course, assignment)


@dataclass(frozen=True)
class Kind(ABC):
    """One assignment of a course. Its questions and variants are read once, when first needed."""

    course: Course
    name: str

    @property
    @abstractmethod
    def questions(self) -> QuestionList:
        """An ordinary assignment has none, and so no solutions to show."""

    @abstractmethod
    def own_variant(self, student: str) -> Variant | None:
        """The student's variant, where there are variants."""

    @abstractmethod
    def variants_open_to(self, student: str, *, any_code: bool) -> object:
        """See `IssuedVariants.open_to`."""

    @abstractmethod
    def decides_marks(self, released: str) -> bool:
        """Whether the file at this path in release/ can change a result."""

    @abstractmethod
    def saved_tests(self, tables: Tables, cells: Cells) -> list[Row]:
        """The cells that grading takes from the gradebook. Call it in a transaction."""

    @abstractmethod
    def awaits_build(self, tables: Tables) -> bool:
        """Whether course.toml has it and the gradebook does not. Call it in a transaction."""

    @abstractmethod
    def enter_cells(self, tables: Tables, issued: Mapping[str, list[Cell]]) -> None:
        """Make the gradebook match these notebooks, unless that is nbgrader's job."""

    @abstractmethod
    def refuse_unlisted(self, tables: Tables) -> None:
        """Graded as an ordinary assignment, one built from questions would earn nothing."""

    @abstractmethod
    def graded_only_by_us(self) -> list[str]:
        """The students whose work nbgrader cannot have graded by itself."""

    @abstractmethod
    def graded_by_nbgrader(self, tables: Tables) -> set[str]:
        """The students who have marks in the gradebook, and no result of ours."""


class Generated(Kind):
    @cached_property
    def questions(self) -> QuestionList:
        return self.course.question_list(self.name)

    def own_variant(self, student: str) -> Variant | None:
        return self._issued.own(student)

    def variants_open_to(self, student: str, *, any_code: bool) -> object:
        return self._issued.open_to(student, any_code=any_code)

    def decides_marks(self, released: str) -> bool:
        """The notebooks are composed again. What lies beside them is known to be nobody's work."""
        return "/" in released or not released.endswith(".ipynb")

    def saved_tests(self, tables: Tables, cells: Cells) -> list[Row]:
        return []

    def awaits_build(self, tables: Tables) -> bool:
        return not tables.select("assignment", name=self.name)

    def enter_cells(self, tables: Tables, issued: Mapping[str, list[Cell]]) -> None:
        due = self.course.deadline(self.name).due
        with tables.transaction():
            enter_cells(tables, self.course.id, self.name, due, issued)

    def refuse_unlisted(self, tables: Tables) -> None:
        """It is listed."""

    def graded_only_by_us(self) -> list[str]:
        return self.course.students("submitted", self.name)

    def graded_by_nbgrader(self, tables: Tables) -> set[str]:
        return set()

    @cached_property
    def _issued(self) -> IssuedVariants:
        return IssuedVariants(self.course, self.name)


class Ordinary(Kind):
    @property
    def questions(self) -> QuestionList:
        return QuestionList(self.name, self.course.title(self.name), {})

    def own_variant(self, student: str) -> Variant | None:
        return None

    def variants_open_to(self, student: str, *, any_code: bool) -> object:
        return None

    def decides_marks(self, released: str) -> bool:
        return True

    def saved_tests(self, tables: Tables, cells: Cells) -> list[Row]:
        return tables.select("source_cell", notebook_id=[x["id"] for x in cells.notebooks.values()])

    def awaits_build(self, tables: Tables) -> bool:
        return False

    def enter_cells(self, tables: Tables, issued: Mapping[str, list[Cell]]) -> None:
        """`nbgrader generate_assignment` has entered them."""

    def refuse_unlisted(self, tables: Tables) -> None:
        with tables.transaction():
            saved = self.saved_tests(tables, read_cells(tables, self.name))
        if any(STAMP in (cell["source"] or "") for cell in saved):
            raise GraderError(
                f"{self.name} was built from questions, but course.toml no longer lists it. Its "
                f"marks are kept. Put [assignments.{self.name}] back with its notebooks: work and "
                "marks stay under the name that they were handed in for."
            )

    def graded_only_by_us(self) -> list[str]:
        return []

    def graded_by_nbgrader(self, tables: Tables) -> set[str]:
        with tables.transaction():
            gradebook = Gradebook(self.course, tables, self.name)
            assignment = gradebook.cells.assignment["id"]
            rows = tables.select("submitted_assignment", assignment_id=assignment)
            return {row["student_id"] for row in rows} - gradebook.ledger().keys()
