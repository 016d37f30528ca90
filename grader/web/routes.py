"""The one way to add a page. A route cannot be declared without saying who may see it.

routes = Routes()

@routes.get("/assignments/{assignment}", who=Who.STUDENT)
def assignment_page(visit: Visit) -> Response:
    return visit.page("student/assignment.html", title=visit.course.title(visit.assignment))
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeVar

from starlette.responses import Response

from grader.web.limits import FORM_BYTES, Rate
from grader.web.site import Service
from grader.web.visit import Visit

T = TypeVar("T")
# A plain function runs in a thread and may block. A coroutine must not.
Handler = Callable[[Visit], Response | Awaitable[Response]]


class Who(Enum):
    ANYONE = auto()  # also somebody who has not signed in
    STUDENT = auto()
    STAFF = auto()


@dataclass(frozen=True)
class DeclaredRoute:
    method: str
    path: str
    handler: Handler
    who: Who
    rate: Rate | None = None  # for each person, besides the limit on all their requests
    max_bytes: int = FORM_BYTES
    max_files: int = 0
    while_unreadable: bool = False  # whether the last course that could be read will do


@dataclass(frozen=True)
class Routes:
    declared: list[DeclaredRoute] = field(default_factory=list)
    services: list[Service[Any]] = field(default_factory=list)

    def get(self, path: str, *, who: Who, **options: Any) -> Callable[[Handler], Handler]:
        """`options` are the fields of `DeclaredRoute`. The function's name is the route's."""
        return self._declare("GET", path, who, options)

    def post(self, path: str, *, who: Who, **options: Any) -> Callable[[Handler], Handler]:
        """Its form must hold `{{ csrf }}`."""
        return self._declare("POST", path, who, options)

    def service(self, service: Service[T]) -> Service[T]:
        """Enter this context before the first request, and leave it after the last."""
        self.services.append(service)
        return service

    def _declare(
        self, method: str, path: str, who: Who, options: dict[str, Any]
    ) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.declared.append(DeclaredRoute(method, path, handler, who, **options))
            return handler

        return add
