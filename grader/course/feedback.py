"""Write students' feedback pages from their stored results."""

from datetime import UTC, datetime
from functools import cached_property, lru_cache

from grader import files
from grader.authoring.loading import blaming
from grader.grading.assignment import QuestionList
from grader.judge.results import AdjustedResult, Result
from grader.notebooks.cells import Cell, loads
from grader.notebooks.key import AnswerKey, key_of
from grader.reports.feedback import feedback_page
from grader.store.issued import IssuedVariants
from grader.store.results import ResultStore
from grader.submissions.gathering import RECEIPTS


class FeedbackPages:
    """One assignment's pages in feedback/. Make it outside a transaction."""

    def __init__(self, store: ResultStore) -> None:
        self.store, self.course, self.assignment = store, store.course, store.assignment
        with store.tables.transaction():
            self.extended = store.gradebook.extended(datetime.now(UTC))
        self.released = self.course.private / "released" / self.assignment
        self._keys = lru_cache(maxsize=64)(self._make_keys)

    def page(self, adjusted: AdjustedResult, notebook: str) -> str:
        done = adjusted.result["status"] == "graded"
        done = done and adjusted.result["student"] not in self.extended
        shown = done and self._questions and self.released.exists()
        keys = self._keys(notebook, adjusted.result["variant"]) if shown else None
        title, cells = self.course.title(self.assignment), self._cells(adjusted.result, notebook)
        return feedback_page(adjusted, notebook, title=title, keys=keys, cells=cells)

    def write(self, adjusted: AdjustedResult) -> None:
        """Write a student's pages, beside the receipts by which nbgrader delivers them."""
        student, notebooks = adjusted.result["student"], self.store.gradebook.cells.notebooks
        folder = self.course.path("feedback", self.assignment, student)
        for page in folder.glob("*.html"):
            if page.stem not in notebooks:
                page.unlink()
        for notebook in notebooks:
            files.write(folder / f"{notebook}.html", self.page(adjusted, notebook))
        for name in RECEIPTS:
            receipt = self.store.path(student).with_name(name)
            if receipt.exists():
                files.write(folder / name, receipt.read_bytes())
            else:
                (folder / name).unlink(missing_ok=True)

    def withdraw(self, student: str) -> None:
        for page in self.course.path("feedback", self.assignment, student).glob("*.html"):
            page.unlink()

    def _cells(self, result: Result, notebook: str) -> list[Cell]:
        """The graded notebook, if it has a written answer: the page shows it as staff saw it."""
        path = self.store.path(result["student"]).with_name(f"{notebook}.ipynb")
        answered = any(x["notebook"] == notebook and x["text"] for x in result["written"])
        try:
            return loads(path.read_bytes())["cells"] if answered else []
        except (OSError, ValueError):  # staff may have moved or damaged it; the result has the text
            return []

    @cached_property
    def _questions(self) -> QuestionList | None:
        generated = self.course.is_generated(self.assignment)
        return self.course.syllabus(self.assignment) if generated else None

    @cached_property
    def _issued(self) -> IssuedVariants:
        return IssuedVariants(self.course, self.assignment)

    def _make_keys(self, notebook: str, codes: str) -> dict[str, AnswerKey]:
        assert self._questions
        variant = self._issued.variants(codes, self._questions.notebooks)[notebook]
        with blaming(*self._questions.files):
            return {
                x.exercise.name: key_of(x) for x in self._questions.calculations(notebook, variant)
            }
