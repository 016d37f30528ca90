"""`grader feedback`: write students' feedback pages from their stored results."""

import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from grader import files
from grader.authoring.loading import blaming
from grader.errors import GraderError
from grader.judge.results import AdjustedResult, Result
from grader.notebooks.cells import Cell, loads
from grader.notebooks.key import AnswerKey, key_of
from grader.reports.feedback import feedback_page
from grader.store import feedback_access, solutions
from grader.store.issued import IssuedVariants
from grader.store.results import ResultStore
from grader.submissions.gathering import RECEIPTS


@dataclass(frozen=True)
class FeedbackSummary:
    written: int
    ungraded: list[str]  # the students who have no current result to make a page of
    with_solutions: bool
    not_yet_due: list[str]  # those who got no solutions, as they can still hand in
    on_site: bool  # whether the site shows students their pages


def write_feedback(
    store: ResultStore,
    students: Collection[str],
    *,
    release_solutions: bool | None = None,
    release: bool | None = None,
    advance: Callable[[], object] = lambda: None,
) -> FeedbackSummary:
    """Hold the course's lock. Where a release is not given, the last choice stands."""
    if release_solutions and not store.kind.questions.notebooks:
        raise GraderError(
            f"{store.assignment} is not built from questions, so it has no solutions."
        )
    store.update_gradebook()
    if release_solutions is not None:
        solutions.set_released(store.tables, store.assignment, release_solutions)
    with store.tables.transaction():
        if release is not None:
            feedback_access.set_released(store.tables, store.assignment, release)
        on_site = feedback_access.is_released(store.tables, store.assignment)
    pages = FeedbackPages(store)
    stale = set(filter(store.is_stale, students))
    ungraded = sorted(stale.union(pages.rewrite(set(students) - stale, advance)))
    for student in ungraded:
        if release_solutions is False or student in pages.withheld:
            pages.withdraw(student)  # the old page may show the solutions
    not_yet_due = sorted(pages.withheld.intersection(students))
    written = len(students) - len(ungraded)
    return FeedbackSummary(written, ungraded, pages.released, not_yet_due, on_site)


class FeedbackPages:
    """One assignment's pages in feedback/. Make it outside a transaction."""

    def __init__(self, store: ResultStore) -> None:
        self.store, self.course, self.assignment = store, store.course, store.assignment
        self.released = solutions.are_released(self.course, store.tables, self.assignment)
        self.withheld: set[str] = set()  # who gets no solutions yet, though they are released
        if self.released:
            students = {*store.ledger, *store.handed_in()}
            with store.tables.transaction():
                self.withheld = store.gradebook.not_yet_due(students, datetime.now(UTC))
        self._keys = lru_cache(maxsize=64)(self._make_keys)

    def page(self, adjusted: AdjustedResult, notebook: str, back: str = "") -> str:
        keys = None
        if self._shows_solutions(adjusted):
            keys = self._keys(notebook, adjusted.result["variant"])
        title, cells = self.course.title(self.assignment), self._cells(adjusted.result, notebook)
        return feedback_page(adjusted, notebook, title=title, keys=keys, cells=cells, back=back)

    def rewrite(
        self, students: Collection[str], advance: Callable[[], object] = lambda: None
    ) -> list[str]:
        """Write pages from the stored results, and return the students who have no such result."""
        left = set(students)
        for adjusted in self.store.adjusted(sorted(students)):
            self.write(adjusted)
            left.remove(adjusted.student)
            advance()
        return sorted(left)

    def take_back_solutions(self) -> None:
        """A student who has since been given more time may have a page that shows them.

        Call it before grading, while the store's ledger still matches the results.
        """
        for student in sorted(self.withheld):
            try:
                self._take_back_from(student)
            except OSError as error:  # one student's folder must not stop the class
                print(f"{student!r} may still have a page with solutions: {error}", file=sys.stderr)

    def _take_back_from(self, student: str) -> None:
        with suppress(OSError):
            if not self.rewrite([student]):
                return
        self.withdraw(student)

    def write(self, adjusted: AdjustedResult) -> None:
        """Write a student's pages, beside the receipts by which nbgrader delivers them."""
        student, notebooks = adjusted.student, self.store.gradebook.cells.notebooks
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

    def _shows_solutions(self, adjusted: AdjustedResult) -> bool:
        if not self.released or adjusted.student in self.withheld:
            return False
        return adjusted.status == "graded" and bool(self.store.kind.questions.notebooks)

    def _cells(self, result: Result, notebook: str) -> list[Cell]:
        """The graded notebook, if it has a written answer: the page shows it as staff saw it."""
        path = self.store.path(result["student"]).with_name(f"{notebook}.ipynb")
        answered = any(x["notebook"] == notebook and x["text"] for x in result["written"])
        try:
            return loads(path.read_bytes())["cells"] if answered else []
        except (OSError, ValueError):  # staff may have moved or damaged it; the result has the text
            return []

    @cached_property
    def _issued(self) -> IssuedVariants:
        return IssuedVariants(self.course, self.assignment)

    def _make_keys(self, notebook: str, codes: str) -> dict[str, AnswerKey]:
        questions = self.store.kind.questions
        variant = self._issued.variants(codes, questions.notebooks)[notebook]
        with blaming(*questions.files):
            return {x.exercise.name: key_of(x) for x in questions.calculations(notebook, variant)}
