"""Practice on fresh numbers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from starlette.responses import Response

from grader.course.site.practice.form import NONE_OF_THESE, Filled
from grader.course.site.practice.problems import (
    Corrections,
    NoNumbersLeft,
    Outdated,
    PracticeProblem,
    PracticeRequest,
    Verdicts,
)
from grader.course.site.practice.service import NotOffered, Practice, PracticeBusy, TooSlow
from grader.reports.feedback import Section
from grader.web.limits import Rate
from grader.web.refusals import HttpRefusal
from grader.web.rendering import FORM_KEY
from grader.web.routes import Routes, Who
from grader.web.site import Site
from grader.web.visit import Visit

RATE = Rate(per_minute=20, burst=20)  # of new numbers, and of answers
BUSY = "Many people are practising at the moment. Wait a little, and reload this page."

routes = Routes()


@routes.service
def practice(site: Site) -> closing[Practice]:
    return closing(Practice(site.course()))


@routes.get("/practice", who=Who.STUDENT)
def practice_list(visit: Visit) -> Response:
    with _refusals():
        titles = visit.site.service(practice).titles(visit.course, visit.person.id, visit.arrived)
    return visit.page("practice/list.html", titles=titles)


@routes.get("/practice/{exercise}", who=Who.STUDENT, rate=RATE)
def new_numbers(visit: Visit) -> Response:
    try:
        with _refusals():
            ticket = visit.site.service(practice).new_ticket(_request(visit))
    except NoNumbersLeft:
        return visit.page("practice/no_numbers.html")
    return visit.redirect("practice_form", exercise=visit.parameter("exercise"), ticket=ticket)


@routes.get("/practice/{exercise}/{ticket}", who=Who.STUDENT)
def practice_form(visit: Visit) -> Response:
    try:
        with _refusals():
            problem = visit.site.service(practice).pose(_request(visit), visit.parameter("ticket"))
    except Outdated:
        return _outdated(visit)
    return _form(visit, problem)


@routes.post("/practice/{exercise}/{ticket}", who=Who.STUDENT, rate=RATE)
def practice_answers(visit: Visit) -> Response:
    service, ticket = visit.site.service(practice), visit.parameter("ticket")
    try:
        with _refusals():
            request = _request(visit)
            problem = service.pose(request, ticket)
            found = service.judge(request, ticket, _filled(visit))
    except Outdated:
        return _outdated(visit)
    except TooSlow:
        return _form(visit, problem, status=422, too_slow=True)
    if isinstance(found, Corrections):
        return _form(visit, problem, status=422, corrections=found.messages)
    return _verdicts(visit, problem, found)


def _request(visit: Visit) -> PracticeRequest:
    service, name = visit.site.service(practice), visit.parameter("exercise")
    return service.request(visit.course, visit.person.id, name, visit.arrived)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except NotOffered:
        raise HttpRefusal(404) from None
    except PracticeBusy:
        raise HttpRefusal(429, BUSY, {"Retry-After": "5"}) from None


def _filled(visit: Visit) -> Filled:
    return {
        name: list(map(str, visit.form.getlist(name))) for name in visit.form.keys() - {FORM_KEY}
    }


def _form(
    visit: Visit,
    problem: PracticeProblem,
    *,
    status: int = 200,
    corrections: dict[str, str] | None = None,
    too_slow: bool = False,
) -> Response:
    return visit.page(
        "practice/form.html",
        status=status,
        exercise=visit.parameter("exercise"),
        problem=problem,
        filled=_filled(visit),
        corrections=corrections or {},
        too_slow=too_slow,
        none_of_these=NONE_OF_THESE,
    )


def _verdicts(visit: Visit, problem: PracticeProblem, verdicts: Verdicts) -> Response:
    section = Section(problem.title, parts=verdicts.marks, key=verdicts.key)
    exercise = visit.parameter("exercise")
    return visit.page("practice/verdicts.html", exercise=exercise, problem=problem, section=section)


def _outdated(visit: Visit) -> Response:
    typed = {name: texts for name, texts in sorted(_filled(visit).items()) if any(texts)}
    exercise = visit.parameter("exercise")
    return visit.page("practice/outdated.html", status=409, exercise=exercise, typed=typed)
