"""One assignment's stored results, and whether each is still current.

A result is a student's `results.json`. The ledger, a table in the gradebook, has a row for each:
the digest of that file, and the fingerprint under which it was made.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from grader.errors import GraderError
from grader.judge.results import AdjustedResult, Result, empty_result
from grader.store import solutions
from grader.store.decisions import Decision, read_decisions, save_decisions
from grader.store.fingerprint import Fingerprints, of_work
from grader.store.folder import Course
from grader.store.gradebook.marks import Gradebook
from grader.store.gradebook.tables import Row, Tables
from grader.store.kinds import kind_of
from grader.store.upgrade import OldResults
from grader.submissions.gathering import SubmittedFiles, gather

T = TypeVar("T")
BATCH = 100  # students a transaction
MISSING = (
    "The work that was graded is no longer in submitted/, so its mark cannot be checked. Put the "
    "folder back. To drop a student from the whole course instead, add the id to "
    'c.CourseDirectory.student_id_exclude in nbgrader_config.py, as in "id1,id2".'
)


class ResultStore:
    """One assignment's results, in autograded/ and in the gradebook."""

    def __init__(self, course: Course, assignment: str, tables: Tables | None = None) -> None:
        self.course, self.assignment = course, assignment
        self.kind = kind_of(course, assignment)
        self.tables = tables or Tables(course.db_url)
        with self.tables.transaction():
            self.gradebook = Gradebook(course, self.tables, assignment)
            self.ledger = self.gradebook.ledger()
        self._only: str | None = None
        self.old_results = OldResults(self.kind, self.gradebook.cells, self.gradebook.lateness)
        self.ungraded = f"This work is not graded yet. Run `grader autograde {assignment}`."

    def narrow_to(self, student: str) -> None:
        """Read the gradebook afresh, as if the class were this one student."""
        self._only = student
        with self.tables.transaction():
            self.gradebook = Gradebook(self.course, self.tables, self.assignment, only=student)
            self.ledger = self.gradebook.ledger()
            decisions = read_decisions(self.tables, self.assignment, student=student)
        self._decisions = decisions  # `prepare_to_grade` has copied those of 0.1.0 there

    def handed_in(self) -> list[str]:
        return self.course.handed_in(self.assignment) if self._only is None else [self._only]

    def path(self, student: str) -> Path:
        return self.course.path("autograded", self.assignment, student) / "results.json"

    def stored(self, student: str) -> bytes | None:
        """The student's results.json, if it is the one that the gradebook's marks came from."""
        row: Row = self.ledger.get(student, {})
        data = self.path(student).read_bytes() if row and self.path(student).exists() else b""
        return data if hashlib.sha256(data).hexdigest() == row.get("result") else None

    def stored_under(self, student: str, fingerprint: str) -> bytes | None:
        """The stored result, if it has this fingerprint and is not to be tried again."""
        is_final = self.ledger.get(student, {}).get("fingerprint") == fingerprint
        return self.stored(student) if is_final else None

    def adjusted(self, students: Iterable[str] | None = None) -> Iterator[AdjustedResult]:
        """The stored results, current or not, with staff's marks and the late penalties."""
        for batch in batches(sorted(self.ledger) if students is None else students):
            results = [json.loads(data) for data in map(self.stored, batch) if data]
            with self.tables.transaction():
                adjusted = self.gradebook.adjusted(results)
            yield from adjusted

    def everybody(self, among: Collection[str] | None = None) -> Iterator[AdjustedResult]:
        """The whole class, or some of it. Only a result that is current has marks."""
        if among is None:  # Formgrader asks for some students, and its lists must still open
            self.kind.refuse_unlisted(self.tables)
        if among is None and not self.ledger:
            raise GraderError(f"Nothing is graded yet. Run `grader autograde {self.assignment}`.")
        handed_in = set(self.handed_in())
        known = handed_in | self.ledger.keys()
        students = known - self.course.excluded if among is None else known.intersection(among)
        current, outdated = [], []
        for student in sorted(students):
            if student in handed_in or os.path.lexists(self._folder(student)):
                stand_in = None if self.is_current(student) else self._stale(student)
            else:
                archived = not handed_in and self.old_results.stands_archived(self.stored(student))
                stand_in = None if archived else self._missing(student)
            if stand_in:
                outdated.append(stand_in)
            else:
                current.append(student)
        yield from self.adjusted(current)
        for batch in batches(outdated):
            with self.tables.transaction():
                blank = self.gradebook.without_marks(batch)
            yield from blank

    def fingerprint(self, student: str, submitted: SubmittedFiles) -> str:
        return self._fingerprints.of(student, submitted, self.decision(student, submitted))

    def is_current(self, student: str) -> bool:
        """Whether the stored result is the one that grading the student's work now would give."""
        if not self.stored(student) or self._has_unfiled_upload(student):
            return False
        submitted, row = self._submitted(student), self.ledger[student]
        if row["bundle"] == self.fingerprint(student, submitted):
            return True
        return self.old_results.stands(student, submitted, self.decision(student, submitted), row)

    def is_stale(self, student: str) -> bool:
        """Whether the work is there and needs autograding."""
        is_there = os.path.lexists(self._folder(student)) or self._has_unfiled_upload(student)
        return is_there and not self.is_current(student)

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
        self._copy_into_gradebook()

    def update_gradebook(self) -> None:
        """Bring up to date what nbgrader reads there: the due date and the late penalties."""
        self._copy_into_gradebook()
        for batch in batches(sorted(self.ledger)):
            with self.tables.transaction():
                self.gradebook.update_penalties(batch)

    def _copy_into_gradebook(self) -> None:
        """course.toml's due date, and what 0.1.0 kept in files that are easily lost."""
        old = {student: x for student, x in self._decisions.items() if x.as_in_0_1_0}
        with self.tables.transaction():
            self.gradebook.update_due_date()
            save_decisions(self.tables, self.assignment, old)
        if solutions.are_released(self.course, self.tables, self.assignment):
            solutions.set_released(self.tables, self.assignment, True)

    def _stale(self, student: str) -> Result:
        result = empty_result(student, self.assignment)
        return result | {"status": "needs autograding", "notices": [self.ungraded]}

    def _missing(self, student: str) -> Result:
        return empty_result(student, self.assignment) | {"status": "missing", "notices": [MISSING]}

    def _has_unfiled_upload(self, student: str) -> bool:
        return bool(self.course.uploads.without("filing", self.assignment, student))

    def _folder(self, student: str) -> Path:
        return self.course.path("submitted", self.assignment, student)

    def _submitted(self, student: str) -> SubmittedFiles:
        return gather(self._folder(student))

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        gradebook = self.gradebook
        with self.tables.transaction():
            return Fingerprints(self.kind, self.tables, gradebook.cells, gradebook.lateness)

    @cached_property
    def _decisions(self) -> dict[str, Decision]:
        with self.tables.transaction():
            stored = read_decisions(self.tables, self.assignment)
        return self.old_results.decisions() | stored


def batches(items: Iterable[T]) -> Iterator[Sequence[T]]:
    rest = iter(items)
    while batch := list(islice(rest, BATCH)):
        yield batch
