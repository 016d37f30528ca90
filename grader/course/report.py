"""`grader report`: write the page and the tables on how the class did."""

from pathlib import Path

from grader import files
from grader.reports.report import class_report
from grader.store.folder import Course
from grader.store.results import ResultStore


def write_report(course: Course, assignment: str) -> Path:
    """Returns the page, beside which the tables are."""
    folder = course.root / "reports" / assignment
    with course.locked():
        store = ResultStore(course, assignment)
        store.update_gradebook()
        contents = class_report(store.everybody(), title=course.title(assignment))
    for name, content in contents.items():
        files.write(folder / name, content)
    return folder / "report.html"
