"""Practice on fresh numbers."""

from grader.web.routes import Routes

routes = Routes()
