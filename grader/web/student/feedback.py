"""Full feedback, once staff have released it."""

from starlette.responses import Response

from grader.course.site.full_feedback import ReleasedFeedback, feedback_of
from grader.web.limits import Rate
from grader.web.refusals import HttpRefusal
from grader.web.routes import Routes, Who
from grader.web.student.progress import AssignmentProgress, progress_of
from grader.web.visit import Visit, standalone

routes = Routes()


@routes.get("/assignments/{assignment}/feedback/{notebook}", who=Who.STUDENT, rate=Rate(30, 20))
def feedback_page(visit: Visit) -> Response:
    progress, notebook = progress_of(visit), visit.parameter("notebook")
    if not progress.period.feedback_released:
        raise HttpRefusal(404)
    feedback = released_feedback(visit, progress)
    if not (feedback and feedback.notebooks) or progress.period.is_open(visit.arrived):
        return visit.redirect("assignment_page", assignment=visit.assignment)  # which says why
    if notebook not in feedback.notebooks:
        raise HttpRefusal(404)
    return standalone(feedback.show(notebook, visit.arrived))


@routes.post("/assignments/{assignment}/feedback", who=Who.STUDENT)
def accept_feedback(visit: Visit) -> Response:
    """For a student who could still hand in, and would rather read their feedback now."""
    if feedback := released_feedback(visit, progress_of(visit)):
        feedback.accept(visit.arrived)
    return visit.redirect("assignment_page", assignment=visit.assignment)


def released_feedback(visit: Visit, progress: AssignmentProgress) -> ReleasedFeedback | None:
    """While an upload waits, the stored result is about to be replaced."""
    if not progress.period.feedback_released or progress.is_waiting:
        return None
    return feedback_of(visit.course, visit.assignment, visit.person.id)
