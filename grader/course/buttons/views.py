"""What Formgrader shows: whether work is graded, why it has no mark, and whose due date counts.

Each public function stands in for a method of nbgrader's, which it receives as `original`.
"""

from collections.abc import Callable, Collection
from dataclasses import asdict
from datetime import datetime
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader
from nbgrader.api import Gradebook
from nbgrader.apps.api import NbGraderAPI
from nbgrader.server_extensions.formgrader.base import BaseHandler
from nbgrader.utils import parse_utc

from grader.course.buttons.context import course_of
from grader.course.buttons.statuses import NoMark, results_in, store_of, why_no_mark
from grader.errors import GraderError
from grader.store.gradebook import duedates

Row = dict[str, Any]

SCRIPT = files(__package__).joinpath("templates/lists.js").read_text("utf-8")
RESOLVE = files(__package__).joinpath("templates/resolve.js").read_text("utf-8")
PAGES = Environment(loader=PackageLoader(__package__), autoescape=True)


def autograded_students(
    original: Callable[..., set[str]], api: NbGraderAPI, assignment_id: str
) -> set[str]:
    """nbgrader asks whether two timestamps are equal, but we may count an earlier time, or none."""
    known = _known(api, assignment_id)
    current = {x for x, why in known.items() if not why or why.status != "needs autograding"}
    return (original(api, assignment_id) - known.keys()) | current


def submitted_timestamp(
    original: Callable[..., datetime | None], api: NbGraderAPI, *args: str
) -> datetime | None:
    """One unreadable timestamp.txt would keep the whole list from loading."""
    try:
        return original(api, *args)
    except (OSError, OverflowError, ValueError):
        return None


def rows_of_assignment(
    original: Callable[..., list[Row]], api: NbGraderAPI, assignment_id: str, *args: str
) -> list[Row]:
    return [_explained(x, api, assignment_id) for x in original(api, assignment_id, *args)]


def rows_of_student(
    original: Callable[..., list[Row]], api: NbGraderAPI, student_id: str, assignment_id: str
) -> list[Row]:
    return [_explained(x, api, assignment_id) for x in original(api, student_id, assignment_id)]


def row_of_submission(
    original: Callable[..., Row | None],
    api: NbGraderAPI,
    assignment_id: str,
    *args: Any,
    **options: Any,
) -> Row | None:
    row = original(api, assignment_id, *args, **options)
    return row and _explained(row, api, assignment_id)


def render(original: Callable[..., str], handler: BaseHandler, name: str, **values: Any) -> str:
    if name == "formgrade_404.tpl":  # refused work has no notebook to show
        about = values["resources"]
        why = _why(handler, about["assignment_id"], about["student"])
        return PAGES.get_template("no_notebook.html").render(about, why=why)
    return f"{original(handler, name, **values)}<script>{SCRIPT}</script>"


def open_submission(
    original: Callable[..., None], handler: BaseHandler, submission_id: str
) -> None:
    original(handler, submission_id)
    if handler.current_user and handler.get_status() == 200:
        handler.write(f"<script>{RESOLVE}</script>")
        work = handler.gradebook.find_submission_notebook_by_id(submission_id)
        if why := _why(handler, work.assignment.assignment.name, work.student.id):
            handler.write(PAGES.get_template("above_notebook.html").render(why=why))


def save_due_date(original: Callable[..., None], handler: BaseHandler, assignment_id: str) -> None:
    """A date that course.toml sets is changed there, so that a clone of the course has it too."""
    if handler.current_user and (conflict := _due_date_conflict(handler, assignment_id.strip())):
        handler.set_status(409)
        handler.write({"conflict": conflict})
    else:
        original(handler, assignment_id)


def _due_date_conflict(handler: BaseHandler, assignment: str) -> str | None:
    try:
        due = course_of(handler).deadline(assignment).due
    except GraderError as error:
        return str(error)
    form = handler.get_json_body()
    day, zone = form.get("duedate_notimezone"), form.get("duedate_timezone") or ""
    if not due or (day and duedates.agree(parse_utc(f"{day} {zone}".strip()), due)):
        return None
    return (
        f"course.toml says that {assignment} is due at {duedates.shown(due)}. Change `due` there, "
        "or remove it to set the date here."
    )


def _explained(row: Row, api: NbGraderAPI, assignment: str) -> Row:
    why = _known(api, assignment).get(row["student"])
    return row | {"no_mark": why and asdict(why)}


def _known(api: NbGraderAPI, assignment: str) -> dict[str, NoMark | None]:
    """Formgrader makes an API object for each request, so what is kept on it is never old."""
    kept: dict[str, dict[str, NoMark | None]] = vars(api).setdefault("grader_statuses", {})
    if assignment not in kept:
        kept[assignment] = _statuses(api, assignment)
    return kept[assignment]


def _why(handler: BaseHandler, assignment: str, student: str) -> NoMark | None:
    return _statuses(handler, assignment, [student]).get(student)


def _statuses(
    subject: NbGraderAPI | BaseHandler, assignment: str, among: Collection[str] | None = None
) -> dict[str, NoMark | None]:
    try:
        store = store_of(course_of(subject), assignment)
        results = results_in(store, among) if store else {}
    except GraderError as error:  # such as a slip in course.toml, which must not empty the page
        with Gradebook(subject.coursedir.db_url, subject.coursedir.course_id) as gradebook:
            everybody = [student.id for student in gradebook.students]
        why = NoMark("needs autograding", [str(error)], "Put that right first.")
        return dict.fromkeys(everybody, why)
    return {student: why_no_mark(adjusted) for student, adjusted in results.items()}
