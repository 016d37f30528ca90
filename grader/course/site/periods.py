"""Until when the site takes a student's work.

Time that was promised is never cut short by staff: work is always taken up to the student's own
due date and grace period. Only the student can end it sooner, by opening their full feedback.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from grader.course.assignments import can_grade
from grader.store import feedback_access, solutions
from grader.store.deadlines import Deadline
from grader.store.folder import Course
from grader.store.gradebook.duedates import due_in_force
from grader.store.gradebook.late import Lateness
from grader.store.gradebook.tables import Tables

ALREADY = datetime.min.replace(tzinfo=UTC)

_one_at_a_time = threading.Lock()
_tables = lru_cache(maxsize=8)(Tables)  # reading the schema takes longer than a whole page


@dataclass(frozen=True)
class HandInPeriod:
    """One student's time for one assignment."""

    deadline: Deadline
    due: datetime | None  # their own
    ends: datetime | None  # None while no end is set
    solutions_released: bool
    feedback_released: bool
    feedback_seen: bool

    def is_open(self, now: datetime) -> bool:
        return not self.feedback_seen and (self.ends is None or now <= self.ends)

    def may_see_solutions(self, now: datetime) -> bool:
        """They are released, and the time for handing in is over."""
        return self.solutions_released and self.ends is not None and now > self.ends

    def is_late(self, now: datetime) -> bool:
        return self.due is not None and now > self.due

    def share_lost(self, now: datetime) -> float:
        return self.deadline.share_lost((now - self.due).total_seconds()) if self.due else 0

    @property
    def takes_late_work(self) -> bool:
        """Beyond the grace period."""
        return bool(self.due and self.ends != self.due + self.deadline.grace)


def period_of(course: Course, assignment: str, student: str) -> HandInPeriod | None:
    """None if the assignment is not built yet."""
    with _gradebook(course) as tables:
        solutions_released = solutions.are_released(course, tables, assignment)
        with tables.transaction():
            rows = tables.select("assignment", name=assignment)
            if not (rows and tables.select("notebook", assignment_id=rows[0]["id"])):
                return None
            # Work is still taken while Formgrader's date contradicts course.toml's.
            stored = due_in_force(tables, rows[0], listed=None)
            recorded = tables.select(
                "submitted_assignment", assignment_id=rows[0]["id"], student_id=student
            )
            released = feedback_access.is_released(tables, assignment)
            seen = feedback_access.was_seen(tables, assignment, student)
    lateness = Lateness(course, rows[0] | {"duedate": stored})
    due = lateness.due_for(recorded[0] if recorded else {"student_id": student, "extension": None})
    closes = course.settings.assignments[assignment].closes
    ends = _end(lateness, due, ALREADY if released or solutions_released else closes)
    return HandInPeriod(lateness.deadline, due, ends, solutions_released, released, seen)


def takes_uploads(course: Course, assignment: str) -> bool:
    """Work that only nbgrader can run would wait for its receipt for ever."""
    with _gradebook(course) as tables:
        return can_grade(course, tables, assignment)


def end_by_feedback(course: Course, assignment: str, student: str, now: datetime) -> None:
    """Call this before the student is shown full feedback. Nothing reopens their period."""
    with _gradebook(course) as tables, tables.transaction():
        feedback_access.note_seen(tables, assignment, student, now)


def _end(lateness: Lateness, due: datetime | None, closes: datetime | None) -> datetime | None:
    deadline = lateness.deadline
    if due is None:
        return closes
    if closes:
        return max(closes, due + deadline.grace)
    if lateness.matters and not deadline.percent_per_day:
        return None  # a plug-in of nbgrader's does not say when nothing is left to earn
    return due + deadline.grace + timedelta(days=deadline.days_worth_marks)


@contextmanager
def _gradebook(course: Course) -> Iterator[Tables]:
    """`Tables` serves one thread at a time."""
    with _one_at_a_time:
        yield _tables(course.db_url)
