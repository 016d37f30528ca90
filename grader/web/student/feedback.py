"""Full feedback, once staff have released it."""

from starlette.responses import RedirectResponse, Response

from grader.web.limits import Rate
from grader.web.refusals import HttpRefusal
from grader.web.routes import Routes, Who
from grader.web.services import feedback
from grader.web.student.progress import progress_of
from grader.web.visit import Visit, standalone

routes = Routes()


@routes.get("/assignments/{assignment}/feedback/{notebook}", who=Who.STUDENT, rate=Rate(30, 20))
def feedback_page(visit: Visit) -> Response:
    progress, notebook = progress_of(visit), visit.parameter("notebook")
    if not progress.period.feedback_released:
        raise HttpRefusal(404)
    back = visit.url("assignment_page", assignment=visit.assignment)
    page = visit.site.service(feedback).show(visit.course, progress, notebook, visit.arrived, back)
    # The assignment's page says why there is none.
    return standalone(page) if page else RedirectResponse(back, 303)


@routes.post("/assignments/{assignment}/feedback", who=Who.STUDENT)
def accept_feedback(visit: Visit) -> Response:
    """For a student who could still hand in, and would rather read their feedback now."""
    visit.site.service(feedback).accept(visit.course, progress_of(visit), visit.arrived)
    return visit.redirect("assignment_page", assignment=visit.assignment)
