"""What is read from finished results: standings, and the feedback pages made of them."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from grader import files
from grader.authoring.loading import blaming
from grader.course.intake import Intake
from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.judge.results import Result, Standing, unread
from grader.notebooks.cells import Cell, loads
from grader.notebooks.key import Key, key_of
from grader.reports.feedback import feedback_page
from grader.store.folder import Course
from grader.store.gradebook.marks import Gradebook
from grader.store.gradebook.tables import Row, Tables
from grader.store.issued import Register
from grader.submissions.gathering import RECEIPTS, gather

T = TypeVar("T")
BATCH = 100  # students a transaction


class ResultStore:
    """One assignment's results, in autograded/ and in the gradebook."""

    def __init__(self, course: Course, assignment: str, tables: Tables | None = None) -> None:
        self.course, self.assignment = course, assignment
        self.tables = tables or Tables(course.db_url)
        with self.tables.transaction():
            self.gradebook = Gradebook(course, self.tables, assignment)
            self.ledger = self.gradebook.ledger()
            self.extended = self.gradebook.extended(datetime.now(UTC))
        self.released = course.private / "released" / assignment  # exists once solutions are out
        self.ungraded = f"This work is not graded yet. Run `grader autograde {assignment}`."
        self._keys = lru_cache(maxsize=64)(self._make_keys)

    @cached_property
    def intake(self) -> Intake:
        return Intake(self.course, self.assignment, self.gradebook)

    def path(self, student: str) -> Path:
        return self.course.path("autograded", self.assignment, student) / "results.json"

    def stored(self, student: str) -> bytes | None:
        """The student's results.json, if it is the one that the gradebook's marks came from."""
        note: Row = self.ledger.get(student, {})
        data = self.path(student).read_bytes() if note and self.path(student).exists() else b""
        return data if hashlib.sha256(data).hexdigest() == note.get("result") else None

    def standings(self, students: Iterable[str] | None = None) -> Iterator[Standing]:
        for batch in batches(sorted(self.ledger) if students is None else students):
            results = [json.loads(data) for data in map(self.stored, batch) if data]
            with self.tables.transaction():
                standings = self.gradebook.standings(results)
            yield from standings

    def everybody(self, among: Collection[str] | None = None) -> Iterator[Standing]:
        """The whole class. Work under a new fingerprint needs autograding, and has no marks."""
        handed_in = self.course.students("submitted", self.assignment)
        if among is None and not self.ledger:
            raise GraderError(f"Nothing is graded yet. Run `grader autograde {self.assignment}`.")
        wanted = {x for x in (*handed_in, *self.ledger) if among is None or x in among}
        stale = {x for x in wanted.intersection(handed_in) if not self._is_current(x)}
        stale |= {x for x in wanted.difference(handed_in) if not self.stored(x)}
        yield from self.standings(sorted(wanted - stale))
        for student in sorted(stale):
            result = unread(student, self.assignment)
            result |= {"status": "needs autograding", "notices": [self.ungraded]}
            yield Standing(result, "", {}, {})

    def _is_current(self, student: str) -> bool:
        folder = self.course.path("submitted", self.assignment, student)
        return bool(self.stored(student)) and self.intake.is_current(
            student, gather(folder), self.ledger[student]
        )

    def page(self, standing: Standing, notebook: str) -> str:
        done = standing.result["status"] == "graded"
        done = done and standing.result["student"] not in self.extended
        shown = done and self._syllabus and self.released.exists()
        keys = self._keys(notebook, standing.result["variant"]) if shown else None
        title, cells = self.course.title(self.assignment), self._cells(standing.result, notebook)
        return feedback_page(standing, notebook, title=title, keys=keys, cells=cells)

    def _cells(self, result: Result, notebook: str) -> list[Cell]:
        """The graded notebook, if it has a written answer: the page shows it as staff saw it."""
        path = self.path(result["student"]).with_name(f"{notebook}.ipynb")
        answered = any(x["notebook"] == notebook and x["text"] for x in result["written"])
        try:
            return loads(path.read_bytes())["cells"] if answered else []
        except (OSError, ValueError):  # staff may have moved or damaged it; the result has the text
            return []

    def publish(self, standing: Standing) -> None:
        """Write a student's pages, beside the receipts by which nbgrader delivers them."""
        student = standing.result["student"]
        folder = self.course.path("feedback", self.assignment, student)
        for page in folder.glob("*.html"):
            if page.stem not in self.gradebook.cells.notebooks:
                page.unlink()
        for notebook in self.gradebook.cells.notebooks:
            files.write(folder / f"{notebook}.html", self.page(standing, notebook))
        for receipt in (self.path(student).with_name(name) for name in RECEIPTS):
            if receipt.exists():
                files.write(folder / receipt.name, receipt.read_bytes())
            else:
                (folder / receipt.name).unlink(missing_ok=True)

    def withdraw(self, student: str) -> None:
        for page in self.course.path("feedback", self.assignment, student).glob("*.html"):
            page.unlink()

    @cached_property
    def _syllabus(self) -> QuestionList | None:
        generated = self.course.is_generated(self.assignment)
        return self.course.syllabus(self.assignment) if generated else None

    @cached_property
    def _register(self) -> Register:
        return Register(self.course, self.assignment)

    def _make_keys(self, notebook: str, codes: str) -> dict[str, Key]:
        assert self._syllabus
        variant = self._register.variants(codes, self._syllabus.notebooks)[notebook]
        with blaming(*self._syllabus.files):
            return {x.exercise.name: key_of(x) for x in self._syllabus.sheets(notebook, variant)}


def batches(items: Iterable[T]) -> Iterator[Sequence[T]]:
    rest = iter(items)
    while batch := list(islice(rest, BATCH)):
        yield batch
