"""The first page that staff see."""

from starlette.responses import Response

from grader.course.site.overview import overviews
from grader.web.routes import Routes, Who
from grader.web.student import uploads
from grader.web.visit import Visit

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
