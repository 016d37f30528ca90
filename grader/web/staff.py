"""The page that staff see, and the uploads that wait for them."""

from starlette.responses import Response

from grader.course.site.overview import overviews
from grader.course.site.set_aside import SetAside, accept, waiting_for_staff
from grader.web.refusals import HttpRefusal
from grader.web.routes import Routes, Who
from grader.web.services import uploads
from grader.web.visit import Visit, download

SET_ASIDE = "/staff/{assignment}/set-aside/{student}/{number}"

routes = Routes()


@routes.get("/staff", who=Who.STAFF)
def staff_home(visit: Visit) -> Response:
    return visit.page(
        "staff/home.html",
        overviews=overviews(visit.course),
        waiting=visit.site.service(uploads).waiting(),
        now=visit.arrived,
        zone=visit.course.settings.zone,
    )


@routes.get(SET_ASIDE + "/files/{name}", who=Who.STAFF)
def set_aside_file(visit: Visit) -> Response:
    name = visit.parameter("name")
    content = _set_aside(visit).upload.contents().get(name)
    if content is None:
        raise HttpRefusal(404)
    return download(name, content)


@routes.post(SET_ASIDE, who=Who.STAFF)
def accept_upload(visit: Visit) -> Response:
    accept(visit.site.service(uploads), _set_aside(visit))
    return visit.redirect("staff_home")


def _set_aside(visit: Visit) -> SetAside:
    for kept in waiting_for_staff(visit.course, visit.assignment, visit.parameter("student")):
        if str(kept.upload.number) == visit.parameter("number"):
            return kept
    raise HttpRefusal(404, "This upload no longer waits. It may have been accepted already.")
