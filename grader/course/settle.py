"""`grader settle`: keep staff's decision on one submission, and grade it under that decision."""

from collections.abc import Sequence

from grader.course.autograde import Options, autograde
from grader.course.recording import SummaryLine
from grader.errors import GraderError
from grader.store.deadlines import parse_time
from grader.store.folder import Course
from grader.store.results import ResultStore


def settle_submission(
    course: Course,
    assignment: str,
    student: str,
    *,
    variant: str | None = None,
    files: Sequence[str] = (),
    accept: bool = False,
    handed_in: str | None = None,
    on_time: bool = False,
    confine: bool = True,
) -> SummaryLine:
    """With no decision given, it only grades, which shows why the submission is held."""
    [student] = course.submitters(assignment, [student])
    if handed_in and on_time:
        raise GraderError("Give --handed-in or --on-time, not both.")
    given = {"variant": variant, "files": files, "accept": accept}
    orders: dict[str, object] = {key: value for key, value in given.items() if value}
    if handed_in:
        orders["handed_in"] = parse_time(handed_in, course.settings.zone).isoformat()
    elif on_time:
        orders["handed_in"] = None
    with course.locked():
        if orders:
            ResultStore(course, assignment).settle(student, orders)
        [line] = autograde(course, assignment, [student], Options(jobs=1, confine=confine))
    return line
