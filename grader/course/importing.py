"""`grader import`: bring an LMS's download into submitted/ and its students into the gradebook."""

from dataclasses import replace
from pathlib import Path

from grader.lms.downloads import Imported, import_download
from grader.store.folder import Course
from grader.store.gradebook.late import Lateness
from grader.store.gradebook.marks import Gradebook, enrol
from grader.store.gradebook.tables import Tables
from grader.store.kinds import kind_of
from grader.store.results import ResultStore


def import_submissions(
    course: Course, assignment: str, download: Path, *, times: Path | None, on_time: bool
) -> Imported:
    """What is returned lists work as `undated` only if it will be held for that."""
    with course.locked():
        tables = Tables(course.db_url)
        lateness = _lateness(course, tables, assignment)
        imported = import_download(course, assignment, download, times=times, on_time=on_time)
        enrol(tables, imported.names)
        # Graded work keeps the first time that it had, unless staff decide otherwise.
        if graded := imported.corrected.keys() & course.students("autograded", assignment):
            store = ResultStore(course, assignment, tables)
            for student in sorted(graded):
                store.settle(student, {"handed_in": imported.corrected[student].isoformat()})
    return imported if lateness.matters else replace(imported, undated=[])


def _lateness(course: Course, tables: Tables, assignment: str) -> Lateness:
    """Refuses a misspelt name. Work may be imported for an assignment that is not built yet."""
    with tables.transaction():
        if kind_of(course, assignment).awaits_build(tables):
            return Lateness(course, {"name": assignment, "duedate": None})
        return Gradebook(course, tables, assignment).lateness
