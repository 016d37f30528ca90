"""How far each assignment has come, read quickly enough for a page."""

from collections import Counter
from dataclasses import dataclass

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


def overviews(course: Course) -> list[Overview]:
    return [_overview(course, settings) for settings in course.settings.assignments.values()]


def _overview(course: Course, settings: AssignmentSettings) -> Overview:
    students = course.students("submitted", settings.name)
    last = _last_statuses(course, settings.name) if students else {}
    counts = Counter(map(last.get, students))
    return Overview(settings, len(students), counts[None], counts["held"], counts["refused"])


def _last_statuses(course: Course, assignment: str) -> dict[str, str]:
    if not course.students("autograded", assignment):
        return {}
    tables = Tables(course.db_url)
    with tables.transaction():
        ledger = Gradebook(course, tables, assignment).ledger()
    return {student: row["status"] for student, row in ledger.items()}
