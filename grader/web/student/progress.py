"""Where the student who is signed in stands with one assignment. Every page starts from it."""

from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from grader.course.site.periods import HandInPeriod, period_of
from grader.course.uploads.receipts import Attempt
from grader.course.uploads.service import Uploads
from grader.store.settings import AssignmentSettings
from grader.web.refusals import HttpRefusal
from grader.web.site import Site
from grader.web.visit import Visit

NOT_READY = "This assignment is not ready yet. Try again later, or tell your teacher."


def uploads(site: Site) -> Uploads:
    """The service that takes and grades uploads."""
    return Uploads(site.course().root)


@dataclass(frozen=True)
class AssignmentProgress:
    settings: AssignmentSettings
    period: HandInPeriod
    attempts: list[Attempt]  # oldest first
    has_work: bool  # which may have come by another way, such as an import

    @property
    def counting(self) -> Attempt | None:
        return next((x for x in reversed(self.attempts) if x.receipt and x.receipt.counts), None)

    @property
    def is_waiting(self) -> bool:
        return any(attempt.receipt is None for attempt in self.attempts)

    @property
    def early_feedback_left(self) -> int:
        used = sum(attempt.got_feedback for attempt in self.attempts)
        return max(0, self.settings.early_feedback.attempts - used)


def progress_in(visit: Visit, assignment: str) -> AssignmentProgress | None:
    """None if the assignment is not built yet."""
    course, student = visit.course, visit.person.id
    period = period_of(course, assignment, student)
    if period is None:
        return None
    return AssignmentProgress(
        course.settings.assignments[assignment],
        period,
        visit.site.service(uploads).attempts(assignment, student),
        has_work=course.path("submitted", assignment, student).exists(),
    )


def progress_of(visit: Visit) -> AssignmentProgress:
    if progress := progress_in(visit, visit.assignment):
        return progress
    raise HttpRefusal(404, NOT_READY)


def student_page(visit: Visit, template: str, /, **values: Any) -> Response:
    zone = visit.course.settings.zone
    return visit.page(f"student/{template}", now=visit.arrived, zone=zone, **values)
