"""What the server holds open while it runs. `Site.service` gives each to a route."""

from contextlib import closing

from grader.course.site.feedback_service import FeedbackService
from grader.course.uploads.service import Uploads
from grader.web.site import Site


def uploads(site: Site) -> Uploads:
    return Uploads(site.course().root)


def feedback(site: Site) -> closing[FeedbackService]:
    return closing(FeedbackService(site.course()))
