"""The student's pages."""

from starlette.responses import Response

from grader.web.routes import Routes, Who
from grader.web.visit import Visit

routes = Routes()


@routes.get("/", who=Who.STUDENT)
def home(visit: Visit) -> Response:
    return visit.page("student/home.html")
