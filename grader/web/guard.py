"""All that stands between a request and a route's function."""

import hmac
import inspect
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from typing import cast

import anyio.to_thread
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from grader.store.folder import Course
from grader.store.sign_in import Person, form_key
from grader.web.limits import USUAL_RATE, LimitedBody, OpenRequests, RateLimit
from grader.web.refusals import HttpRefusal
from grader.web.rendering import FORM_KEY, address
from grader.web.routes import DeclaredRoute, Who
from grader.web.signing_in import cookie_of
from grader.web.site import Site
from grader.web.visit import Visit


class Guard:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._rate = RateLimit(USUAL_RATE)
        self._open = OpenRequests()
        # An upload must not wait behind slow pages before its arrival is timed.
        self._own_thread = anyio.CapacityLimiter(1)

    def route(self, declared: DeclaredRoute) -> Route:
        rates = [self._rate, *([RateLimit(declared.rate)] if declared.rate else [])]

        async def endpoint(request: Request) -> Response:
            try:
                return await self._serve(request, declared, rates)
            except ClientDisconnect:
                raise HttpRefusal(400) from None

        name = declared.handler.__name__
        return Route(declared.path, endpoint, methods=[declared.method], name=name)

    async def _serve(
        self, request: Request, declared: DeclaredRoute, rates: list[RateLimit]
    ) -> Response:
        course, problem, person = await anyio.to_thread.run_sync(
            self._look_up, request, limiter=self._own_thread
        )
        if person and person.is_staff and declared.path == "/":
            return RedirectResponse(address(request, "staff_home"), 303)
        async with AsyncExitStack() as stack:
            if declared.who is not Who.ANYONE:
                admitted = _admit(person, declared.who)
                for rate in rates:
                    rate.count(admitted.id)
                stack.enter_context(self._open.one_more(admitted.id))
                if problem and not declared.while_unreadable:
                    raise HttpRefusal(503, problem if admitted.is_staff else "")
            if "assignment" in request.path_params:
                _refuse_hidden(course, request.path_params["assignment"], person)
            body, form = LimitedBody(request, declared.max_bytes), FormData()
            if declared.method == "POST":
                _refuse_other_sites(request)
                form = await _read_form(Request(request.scope, body), declared.max_files)
                stack.push_async_callback(form.close)
                if declared.who is not Who.ANYONE:
                    _refuse_without_key(request, form)
            visit = Visit(request, self._site, course, person, form, body.arrived)
            if inspect.iscoroutinefunction(declared.handler):
                return cast(Response, await declared.handler(visit))
            return cast(Response, await self._site.in_thread(declared.handler, visit))

    def _look_up(self, request: Request) -> tuple[Course, str | None, Person | None]:
        course, problem = self._site.course(), self._site.problem
        cookie = cookie_of(request, self._site)
        person = self._site.person(cookie)
        request.state.person, request.state.form_key = person, form_key(cookie) if person else ""
        return course, problem, person


def _admit(person: Person | None, who: Who) -> Person:
    if person is None:
        raise HttpRefusal(401)
    if person.is_staff != (who is Who.STAFF):
        raise HttpRefusal(404)
    return person


def _refuse_hidden(course: Course, assignment: str, person: Person | None) -> None:
    """To a student, an assignment that has not opened is like one that does not exist."""
    listed = course.settings.assignments.get(assignment)
    if listed is None or person is None:
        raise HttpRefusal(404)
    if not (person.is_staff or listed.has_opened(datetime.now(UTC))):
        raise HttpRefusal(404)


async def _read_form(request: Request, max_files: int) -> FormData:
    try:
        return await request.form(max_files=max_files)
    except HTTPException as error:
        if isinstance(error, HttpRefusal) or not max_files:
            raise
        # Starlette tells too many files from a damaged form only by its words.
        raise HttpRefusal(
            400,
            f"Nothing was saved. The limit on files is {max_files}. If you chose more, put them "
            "in a zip. Otherwise try again.",
        ) from error


def _refuse_other_sites(request: Request) -> None:
    """Browsers send Sec-Fetch-Site only over HTTPS and to localhost, and Origin always."""
    if (site := request.headers.get("sec-fetch-site")) is not None:
        foreign = site not in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        foreign = origin is not None and origin.partition("://")[2] != request.headers.get("host")
    if foreign:
        raise HttpRefusal(403)


def _refuse_without_key(request: Request, form: FormData) -> None:
    if not hmac.compare_digest(str(form.get(FORM_KEY)).encode(), request.state.form_key.encode()):
        raise HttpRefusal(403)
