"""Fill in a template of the site. It has the filters of `reports`, and strings stay text."""

from collections.abc import Mapping
from functools import cache, partial
from urllib.parse import quote

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from grader.reports.pages import environment as reports_environment
from grader.web.static_files import static_address

FORM_KEY = "form_key"


def render(request: Request, template: str, values: Mapping[str, object], status: int) -> Response:
    key = getattr(request.state, "form_key", "")
    shared = {
        "person": getattr(request.state, "person", None),
        "csrf": Markup('<input type="hidden" name="{}" value="{}">').format(FORM_KEY, key),
        "url": partial(address, request),
        "static": static_address,
    }
    return HTMLResponse(_environment().get_template(template).render(shared | {**values}), status)


def address(request: Request, route: str, /, **parameters: object) -> str:
    """The path of the route whose function has this name. It never trusts the Host header."""
    quoted = {name: quote(str(value)) for name, value in parameters.items()}
    return str(request.app.url_path_for(route, **quoted))


@cache
def _environment() -> jinja2.Environment:
    loaders = [jinja2.PackageLoader("grader.web"), jinja2.PackageLoader("grader.reports")]
    return reports_environment().overlay(loader=jinja2.ChoiceLoader(loaders))
