"""A student's full feedback for the site. It is made when asked for, so it is never out of date."""

from dataclasses import dataclass
from datetime import datetime

from grader.course.feedback import FeedbackPages
from grader.course.site.periods import end_by_feedback
from grader.judge.results import AdjustedResult, Status
from grader.store.folder import Course
from grader.store.ids import id_set
from grader.store.results import ResultStore


@dataclass(frozen=True)
class ReleasedFeedback:
    store: ResultStore
    adjusted: AdjustedResult  # it has marks only if it is current

    @property
    def status(self) -> Status:
        return self.adjusted.status

    @property
    def notebooks(self) -> list[str]:
        """Those that have a page."""
        has_pages = self.status in ("graded", "refused")
        return list(self.store.gradebook.cells.notebooks) if has_pages else []

    def accept(self, now: datetime) -> None:
        """The student takes their feedback. If it has marks, they can hand in no more."""
        if self.status == "graded":
            end_by_feedback(self.store.course, self.store.assignment, self.adjusted.student, now)

    def show(self, notebook: str, now: datetime) -> str:
        page = FeedbackPages(self.store).page(self.adjusted, notebook)
        self.accept(now)
        return page


def feedback_of(course: Course, assignment: str, student: str) -> ReleasedFeedback | None:
    """None if the student has handed in nothing."""
    store = ResultStore(course, assignment)
    spelt = id_set(store.handed_in()).spelling(student)
    adjusted = next(store.everybody(among=[spelt]), None)
    return ReleasedFeedback(store, adjusted) if adjusted else None
