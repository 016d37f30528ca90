"""Puts the site together."""

from collections.abc import Sequence
from pathlib import PurePath

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp

from grader.errors import GraderError
from grader.web import practice, signing_in, staff, student
from grader.web.guard import Guard
from grader.web.headers import SafeHeaders
from grader.web.refusals import HttpRefusal, course_fault_page, refusal_page
from grader.web.routes import Routes, Who
from grader.web.site import Site
from grader.web.static_files import MEDIA_TYPES, static_files
from grader.web.visit import Visit

routes = Routes()
ALL_ROUTES = (routes, signing_in.routes, staff.routes, student.routes, practice.routes)


@routes.get("/static/{name}", who=Who.ANYONE)
def static_file(visit: Visit) -> Response:
    name = visit.parameter("name")
    if name not in static_files():
        raise HttpRefusal(404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(static_files()[name], 200, headers, MEDIA_TYPES[PurePath(name).suffix])


def create_app(site: Site, modules: Sequence[Routes] = ALL_ROUTES) -> ASGIApp:
    guard = Guard(site)
    app = Starlette(
        routes=[guard.route(x) for module in modules for x in module.declared],
        exception_handlers={
            HTTPException: refusal_page,
            GraderError: course_fault_page,
            Exception: refusal_page,
        },
    )
    app.router.redirect_slashes = False  # it would build an address from the Host header
    return SafeHeaders(app)
