"""One request that has passed its guard, and the ways to answer it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from grader.store.folder import Course
from grader.store.sign_in import Person
from grader.web.headers import STANDALONE_POLICY
from grader.web.rendering import address, render
from grader.web.site import Site


@dataclass(frozen=True)
class Visit:
    request: Request
    site: Site
    course: Course
    signed_in: Person | None
    form: FormData
    arrived: datetime  # in UTC, when the request's last byte came

    @property
    def person(self) -> Person:
        assert self.signed_in, "a route for anyone must ask for `signed_in`"
        return self.signed_in

    @property
    def assignment(self) -> str:
        """The route's {assignment}. The guard has seen that it is there for this person."""
        return self.parameter("assignment")

    def parameter(self, name: str) -> str:
        return str(self.request.path_params[name])

    def field(self, name: str) -> str:
        """What was typed into the form. A field that is absent is empty."""
        value = self.form.get(name)
        return value if isinstance(value, str) else ""

    def files(self, name: str) -> list[UploadFile]:
        """The files that were chosen. They are closed when the route returns."""
        return [x for x in self.form.getlist(name) if isinstance(x, UploadFile) and x.filename]

    def url(self, route: str, /, **parameters: object) -> str:
        return address(self.request, route, **parameters)

    def page(self, template: str, /, *, status: int = 200, **values: Any) -> Response:
        return render(self.request, template, values, status)

    def redirect(self, route: str, /, **parameters: object) -> Response:
        return RedirectResponse(self.url(route, **parameters), 303)


def download(name: str, content: bytes) -> Response:
    """A file that the browser saves and never shows."""
    disposition = f"attachment; filename*=utf-8''{quote(name, safe='')}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )


def standalone(html: str | bytes) -> Response:
    """A whole page with its own style, such as a feedback file. Nothing in it can run."""
    return HTMLResponse(html, headers={"Content-Security-Policy": STANDALONE_POLICY})
