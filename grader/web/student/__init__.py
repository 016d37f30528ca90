"""The student's pages."""

from grader.web.routes import Routes
from grader.web.student import assignments, attempts, feedback
from grader.web.student.progress import uploads

__all__ = ["routes", "uploads"]

routes = Routes(
    [*assignments.routes.declared, *attempts.routes.declared, *feedback.routes.declared], [uploads]
)
