"""Where a student stands with one assignment."""

from dataclasses import dataclass, replace

from grader.course.site.overview import last_statuses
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
    is_held: bool = False  # the receipt of the work that counts said so, and it is not graded yet

    @property
    def counting(self) -> Attempt | None:
        return next((x for x in reversed(self.attempts) if x.receipt and x.receipt.counts), None)

    @property
    def is_waiting(self) -> bool:
        return any(attempt.receipt is None for attempt in self.attempts)

    @property
    def expects_feedback(self) -> bool:
        """While an upload waits, the stored result is about to be replaced."""
        return self.period.feedback_released and self.has_work and not self.is_waiting

    def kept_from(self, attempt: Attempt) -> list[str]:
        """The notebooks of this earlier attempt that no later one has replaced."""
        brought_by = {
            file.notebook: x.number
            for x in self.attempts
            if x.receipt and x.receipt.counts
            for file in x.receipt.files
            if file.use == "notebook"
        }
        latest = self.counting and self.counting.receipt
        return [x for x in latest.kept if brought_by.get(x) == attempt.number] if latest else []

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
    submitter = course.as_in_submitted(assignment, student)
    progress = AssignmentProgress(
        student,
        course.settings.assignments[assignment],
        period,
        uploads.attempts(assignment, student),
        has_work=course.path("submitted", assignment, submitter).exists(),
    )
    receipt = progress.counting and progress.counting.receipt
    if receipt and receipt.held and last_statuses(course, assignment).get(submitter) != "graded":
        return replace(progress, is_held=True)
    return progress
