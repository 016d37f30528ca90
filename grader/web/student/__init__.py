"""The student's pages."""

from grader.web import services
from grader.web.routes import Routes
from grader.web.student import assignments, attempts, feedback

routes = Routes(
    [*assignments.routes.declared, *attempts.routes.declared, *feedback.routes.declared],
    [services.uploads, services.feedback],
)
