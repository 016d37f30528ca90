"""Trading a personal link for a cookie. The link stays good, for a phone as well as a laptop."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from grader.store.sign_in import SIGN_IN, cookie_for, tokens_in
from grader.web.limits import KB
from grader.web.routes import Routes, Who
from grader.web.site import Site
from grader.web.visit import Visit

COOKIE_SECONDS = 30 * 24 * 60 * 60
HOST_ONLY = "__Host-"  # a browser lets no other host of the university set such a cookie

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


def cookie_of(request: Request, site: Site) -> str:
    plain = "" if _over_https(request) else request.cookies.get(site.cookie, "")
    return request.cookies.get(HOST_ONLY + site.cookie, plain)


def _cookie_options(visit: Visit) -> dict[str, Any]:
    secure = _over_https(visit.request)
    key = HOST_ONLY + visit.site.cookie if secure else visit.site.cookie
    return {"key": key, "secure": secure, "httponly": True, "samesite": "lax"}


def _over_https(request: Request) -> bool:
    """The browser's Origin tells, even if a proxy fails to."""
    origin = request.headers.get("origin", "")
    return request.scope["scheme"] == "https" or origin.startswith("https://")
