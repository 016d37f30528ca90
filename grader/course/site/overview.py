"""How far each assignment has come, read quickly enough for a page."""

from collections import Counter
from dataclasses import dataclass

from grader.course.site.periods import HandInPeriod, period_of
from grader.course.site.set_aside import SetAside, waiting_for_staff
from grader.store.folder import Course
from grader.store.gradebook.marks import Gradebook
from grader.store.gradebook.tables import Tables
from grader.store.settings import AssignmentSettings


@dataclass(frozen=True)
class Overview:
    """The counts are of students, as of the last grading. No fingerprint is checked."""

    settings: AssignmentSettings
    handed_in: int
    ungraded: int
    held: int
    refused: int
    set_aside: list[tuple[SetAside, HandInPeriod | None]]  # each with its student's period


def overviews(course: Course) -> list[Overview]:
    return [_overview(course, settings) for settings in course.settings.assignments.values()]


def _overview(course: Course, settings: AssignmentSettings) -> Overview:
    students = course.students("submitted", settings.name)
    last = _last_statuses(course, settings.name) if students else {}
    counts = Counter(map(last.get, students))
    kept = waiting_for_staff(course, settings.name)
    return Overview(
        settings,
        handed_in=len(students),
        ungraded=counts[None],
        held=counts["held"],
        refused=counts["refused"],
        set_aside=[(x, period_of(course, x.assignment, x.student)) for x in kept],
    )


def _last_statuses(course: Course, assignment: str) -> dict[str, str]:
    if not course.students("autograded", assignment):
        return {}
    tables = Tables(course.db_url)
    with tables.transaction():
        ledger = Gradebook(course, tables, assignment).ledger()
    return {student: row["status"] for student, row in ledger.items()}
