"""Pages that say why a request was not served, and what to do."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from grader.reports.pages import visible
from grader.web.rendering import render
from grader.web.site import log

EXPLANATIONS = {
    400: ("That could not be taken", "Nothing was saved. Go back and try again."),
    401: ("Please sign in", "Open the personal link that your teacher sent you."),
    403: ("That form is out of date", "Nothing was saved. Reload the page and try again."),
    404: ("There is no such page", "Check the address, or start from the first page."),
    405: ("There is no such page", "Check the address, or start from the first page."),
    408: ("That took too long", "Nothing was saved. Check your connection and try again."),
    413: ("That is too large", "Nothing was saved. Go back and send less."),
    429: ("That was too fast", "Nothing was saved. Wait a moment and try again."),
    500: (
        "Something went wrong on our side",
        "It is not your mistake. Try again, and tell your teacher if it happens again.",
    ),
    503: (
        "The course is being updated",
        "All that you have handed in is safe. Try again in a few minutes.",
    ),
}


class HttpRefusal(HTTPException):
    """Raise this in a route. Without an `explanation`, the page has the status's usual one."""

    def __init__(
        self, status: int, explanation: str = "", headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, headers=headers)
        self.explanation = explanation


def course_fault_page(request: Request, error: Exception) -> Response:
    """A `GraderError` is written for staff, and may quote a question's file."""
    log.warning("%s", visible(str(error)))
    person = getattr(request.state, "person", None)
    return refusal_page(request, HttpRefusal(503, str(error) if person and person.is_staff else ""))


def refusal_page(request: Request, error: Exception) -> Response:
    status = error.status_code if isinstance(error, HTTPException) else 500
    title, explanation = EXPLANATIONS.get(status, ("That cannot be done", ""))
    if isinstance(error, HttpRefusal):
        explanation = error.explanation or explanation
    assignment = request.path_params.get("assignment")
    values = {
        "heading": title,
        "explanation": explanation,
        "status": status,
        "assignment": assignment,
    }
    response = render(request, "refusal.html", values, status)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response
