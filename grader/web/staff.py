"""The first page that staff see."""

from starlette.responses import Response

from grader.web.routes import Routes, Who
from grader.web.visit import Visit

routes = Routes()


@routes.get("/staff", who=Who.STAFF, while_unreadable=True)
def staff_home(visit: Visit) -> Response:
    assignments = visit.course.settings.assignments.values()
    return visit.page("staff/home.html", assignments=assignments, problem=visit.site.problem)
