"""One assignment's stored results, and whether each is still current.

A result is a student's `results.json`. The ledger, a table in the gradebook, has a row for each:
the digest of that file, and the fingerprint under which it was made.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from grader.errors import GraderError
from grader.judge.results import AdjustedResult, unread
from grader.store.decisions import Decision, read_decisions, save_decisions
from grader.store.fingerprint import Fingerprints, of_work
from grader.store.folder import Course
from grader.store.gradebook.cells import refuse_unlisted
from grader.store.gradebook.marks import Gradebook
from grader.store.gradebook.tables import Row, Tables
from grader.store.upgrade import OldResults
from grader.submissions.gathering import SubmittedFiles, gather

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
        self.old_results = OldResults(course, self.gradebook.cells, self.gradebook.lateness)
        self.ungraded = f"This work is not graded yet. Run `grader autograde {assignment}`."

    def path(self, student: str) -> Path:
        return self.course.path("autograded", self.assignment, student) / "results.json"

    def stored(self, student: str) -> bytes | None:
        """The student's results.json, if it is the one that the gradebook's marks came from."""
        row: Row = self.ledger.get(student, {})
        data = self.path(student).read_bytes() if row and self.path(student).exists() else b""
        return data if hashlib.sha256(data).hexdigest() == row.get("result") else None

    def adjusted(self, students: Iterable[str] | None = None) -> Iterator[AdjustedResult]:
        """The stored results, current or not, with staff's marks and the late penalties."""
        for batch in batches(sorted(self.ledger) if students is None else students):
            results = [json.loads(data) for data in map(self.stored, batch) if data]
            with self.tables.transaction():
                adjusted = self.gradebook.apply_penalties(results)
            yield from adjusted

    def everybody(self, among: Collection[str] | None = None) -> Iterator[AdjustedResult]:
        """The whole class. Work under a new fingerprint needs autograding, and has no marks."""
        handed_in = self.course.students("submitted", self.assignment)
        if among is None:  # Formgrader asks for some students, and its lists must still open
            refuse_unlisted(self.course, self.tables, self.assignment)
        if among is None and not self.ledger:
            raise GraderError(f"Nothing is graded yet. Run `grader autograde {self.assignment}`.")
        wanted = {x for x in (*handed_in, *self.ledger) if among is None or x in among}
        stale = {x for x in wanted.intersection(handed_in) if not self.is_current(x)}
        stale |= {x for x in wanted.difference(handed_in) if not self.stored(x)}
        yield from self.adjusted(sorted(wanted - stale))
        for student in sorted(stale):
            result = unread(student, self.assignment)
            result |= {"status": "needs autograding", "notices": [self.ungraded]}
            yield AdjustedResult(result, "", {}, {})

    def fingerprint(self, student: str, submitted: SubmittedFiles) -> str:
        return self._fingerprints.of(student, submitted, self.decision(student, submitted))

    def is_current(self, student: str) -> bool:
        """Whether the stored result is the one that grading the student's work now would give."""
        if not self.stored(student):
            return False
        submitted, row = self._submitted(student), self.ledger[student]
        if row["bundle"] == self.fingerprint(student, submitted):
            return True
        return self.old_results.stands(student, submitted, self.decision(student, submitted), row)

    def decision(self, student: str, submitted: SubmittedFiles) -> Decision:
        """What staff decided about these very files. It is false if they decided nothing."""
        decision = self._decisions.get(student)
        if decision is None or decision.work != of_work(submitted):
            return Decision()
        return decision

    def settle(self, student: str, orders: Mapping[str, Any]) -> None:
        """Keep a decision on the files as they are now. It lapses if the student changes them."""
        submitted = self._submitted(student)
        for name in orders.get("files", ()):
            if name not in submitted.files:
                raise GraderError(
                    f"{student} handed in no file {name!r}, but: {', '.join(submitted.files)}."
                )
        decision = self.decision(student, submitted).amended(of_work(submitted), orders)
        self._decisions[student] = decision
        with self.tables.transaction():
            save_decisions(self.tables, self.assignment, {student: decision})

    def prepare_to_grade(self) -> None:
        """Call this before any result is replaced."""
        _ = self._fingerprints  # a fault in the course stops the run here, and holds nobody
        # 0.1.0 kept the marks that staff accepted only in the results.
        old = {student: x for student, x in self._decisions.items() if x.as_in_0_1_0}
        with self.tables.transaction():
            save_decisions(self.tables, self.assignment, old)

    def _submitted(self, student: str) -> SubmittedFiles:
        return gather(self.course.path("submitted", self.assignment, student))

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        gradebook = self.gradebook
        with self.tables.transaction():
            return Fingerprints(self.course, self.tables, gradebook.cells, gradebook.lateness)

    @cached_property
    def _decisions(self) -> dict[str, Decision]:
        with self.tables.transaction():
            stored = read_decisions(self.tables, self.assignment)
        return self.old_results.decisions() | stored


def batches(items: Iterable[T]) -> Iterator[Sequence[T]]:
    rest = iter(items)
    while batch := list(islice(rest, BATCH)):
        yield batch
