"""Trading a personal link for a cookie. The link stays good, for a phone as well as a laptop."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from grader.store.links import SIGN_IN, cookie_for, tokens_in
from grader.web.limits import KB
from grader.web.routes import Routes, Who
from grader.web.site import Site
from grader.web.visit import Visit

COOKIE_SECONDS = 30 * 24 * 60 * 60

routes = Routes()


@routes.get(SIGN_IN, who=Who.ANYONE)
def sign_in_page(visit: Visit) -> Response:
    return visit.page("sign_in.html", refused=False)


@routes.post(SIGN_IN, who=Who.ANYONE, max_bytes=4 * KB)
def sign_in(visit: Visit) -> Response:
    for cookie in map(cookie_for, tokens_in(visit.field("link"))):
        if person := visit.site.person(cookie):
            response = visit.redirect("staff_home" if person.is_staff else "home")
            response.set_cookie(value=cookie, max_age=COOKIE_SECONDS, **_cookie_options(visit))
            return response
    return visit.page("sign_in.html", status=401, refused=True)


@routes.post("/sign-out", who=Who.ANYONE)
def sign_out(visit: Visit) -> Response:
    response = visit.redirect("sign_in_page")
    response.delete_cookie(**_cookie_options(visit))
    return response


def cookie_name(request: Request, site: Site) -> str:
    """With __Host-, a browser lets no other host of the university set the cookie."""
    return f"__Host-{site.cookie}" if request.scope["scheme"] == "https" else site.cookie


def _cookie_options(visit: Visit) -> dict[str, Any]:
    return {
        "key": cookie_name(visit.request, visit.site),
        "secure": visit.request.scope["scheme"] == "https",
        "httponly": True,
        "samesite": "lax",
    }
