"""Where a student stands with one assignment."""

from dataclasses import dataclass

from grader.course.site.periods import HandInPeriod, period_of
from grader.course.uploads.receipts import Attempt
from grader.course.uploads.service import Uploads
from grader.store.folder import Course
from grader.store.settings import AssignmentSettings


@dataclass(frozen=True)
class AssignmentProgress:
    student: str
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


def read_progress(
    course: Course, uploads: Uploads, assignment: str, student: str
) -> AssignmentProgress | None:
    """None if the assignment is not built yet."""
    period = period_of(course, assignment, student)
    if period is None:
        return None
    folder = course.path("submitted", assignment, course.as_in_submitted(assignment, student))
    return AssignmentProgress(
        student,
        course.settings.assignments[assignment],
        period,
        uploads.attempts(assignment, student),
        has_work=folder.exists(),
    )
