"""What every page of a student's starts from."""

from typing import Any

from starlette.responses import Response

from grader.course.site.practice.listing import offered
from grader.course.site.progress import AssignmentProgress, read_progress
from grader.web.refusals import HttpRefusal
from grader.web.services import uploads
from grader.web.visit import Visit

NOT_READY = "This assignment is not ready yet. Try again later, or tell your teacher."


def progress_in(visit: Visit, assignment: str) -> AssignmentProgress | None:
    return read_progress(visit.course, visit.site.service(uploads), assignment, visit.person.id)


def progress_of(visit: Visit) -> AssignmentProgress:
    if progress := progress_in(visit, visit.assignment):
        return progress
    raise HttpRefusal(404, NOT_READY)


def student_page(visit: Visit, template: str, /, **values: Any) -> Response:
    return visit.page(
        f"student/{template}",
        now=visit.arrived,
        zone=visit.course.settings.zone,
        has_practice=bool(offered(visit.course, visit.arrived)),
        **values,
    )
