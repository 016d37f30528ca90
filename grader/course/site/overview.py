"""How far each assignment has come, read quickly enough for a page."""

from dataclasses import dataclass

from grader.course.site.periods import HandInPeriod, period_of
from grader.course.site.set_aside import SetAside, waiting_for_staff
from grader.store.folder import Course
from grader.store.gradebook.marks import Gradebook
from grader.store.gradebook.tables import Tables
from grader.store.ids import id_set
from grader.store.settings import AssignmentSettings
from grader.store.sign_in import Links


@dataclass(frozen=True)
class Overview:
    """Students, by how they stood at the last grading. No fingerprint is checked."""

    settings: AssignmentSettings
    handed_in: list[str]
    ungraded: list[str]
    held: list[str]
    refused: list[str]
    without_work: list[str]  # of those who can sign in
    set_aside: list[tuple[SetAside, HandInPeriod | None]]  # each with its student's period


def overviews(course: Course) -> list[Overview]:
    enrolled = [x.id for x in Links(course).students if x.id not in course.excluded]
    return [_overview(course, x, enrolled) for x in course.settings.assignments.values()]


def _overview(course: Course, settings: AssignmentSettings, enrolled: list[str]) -> Overview:
    students = course.students("submitted", settings.name)
    last = last_statuses(course, settings.name) if students else {}
    with_work = id_set(students)
    kept = waiting_for_staff(course, settings.name)
    return Overview(
        settings,
        handed_in=students,
        ungraded=[x for x in students if x not in last],
        held=[x for x in students if last.get(x) == "held"],
        refused=[x for x in students if last.get(x) == "refused"],
        without_work=sorted(x for x in enrolled if x not in with_work),
        set_aside=[(x, period_of(course, x.assignment, x.student)) for x in kept],
    )


def last_statuses(course: Course, assignment: str) -> dict[str, str]:
    if not course.students("autograded", assignment):
        return {}
    tables = Tables(course.db_url)
    with tables.transaction():
        ledger = Gradebook(course, tables, assignment).ledger()
    return {student: row["status"] for student, row in ledger.items()}
