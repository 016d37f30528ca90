"""Makes a student's feedback when it is asked for, so that it is never out of date.

A worker keeps each assignment loaded, and reads only that one student's marks.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from grader.course.feedback import FeedbackPages
from grader.course.site.early_feedback import EarlyQuestion, early_feedback
from grader.course.site.periods import end_by_feedback
from grader.course.site.progress import AssignmentProgress
from grader.course.site.worker import QuestionWorker
from grader.course.uploads.changes import WatchedFiles
from grader.judge.results import Result, Status
from grader.store.folder import Course
from grader.store.results import ResultStore
from grader.store.settings import FeedbackLevel

T = TypeVar("T")


@dataclass(frozen=True)
class FullFeedback:
    status: Status
    notebooks: tuple[str, ...] = ()  # those that have a page
    page: str = ""  # of the notebook that was asked for


class FeedbackService:
    """Any thread may call it."""

    def __init__(self, course: Course) -> None:
        self._worker, self._one_at_a_time = QuestionWorker(course.root), threading.Lock()

    def early(self, result: Result, level: FeedbackLevel) -> list[EarlyQuestion]:
        return self._call(_LoadedCourse.early, result, level)

    def full(self, progress: AssignmentProgress, notebook: str = "") -> FullFeedback | None:
        """None until it is released, and while an upload is about to replace the result."""
        if not (progress.period.feedback_released and progress.has_work) or progress.is_waiting:
            return None
        return self._call(_LoadedCourse.full, progress.settings.name, progress.student, notebook)

    def accept(self, course: Course, progress: AssignmentProgress, now: datetime) -> None:
        """The student gives up the time that they have left, if there are marks to read."""
        _end_if_marked(course, progress, self.full(progress), now)

    def show(
        self, course: Course, progress: AssignmentProgress, notebook: str, now: datetime
    ) -> str:
        """The page, or nothing. It quotes hidden cases, so it waits until handing in has ended."""
        feedback = None if progress.period.is_open(now) else self.full(progress, notebook)
        if not (feedback and feedback.page):
            return ""
        _end_if_marked(course, progress, feedback, now)
        return feedback.page

    def close(self) -> None:
        self._worker.close()

    def _call(self, method: Callable[..., T], *arguments: object) -> T:
        with self._one_at_a_time:
            try:
                return cast(T, self._worker.call(_call_in_worker, (method, arguments)))
            except Exception:
                self.close()  # it may have loaded half of a broken course
                raise


def _end_if_marked(
    course: Course, progress: AssignmentProgress, feedback: FullFeedback | None, now: datetime
) -> None:
    if feedback and feedback.status == "graded":
        end_by_feedback(course, progress.settings.name, progress.student, now)


class _LoadedCourse:
    """The worker's state."""

    def __init__(self, root: Path) -> None:
        self._watched = WatchedFiles()
        self._course = Course(root)
        self._stores: dict[str, ResultStore] = {}

    def early(self, result: Result, level: FeedbackLevel) -> list[EarlyQuestion]:
        return early_feedback(self._store(result["assignment"]).course, result, level)

    def full(self, assignment: str, student: str, notebook: str) -> FullFeedback:
        student = self._course.as_in_submitted(assignment, student)
        store = self._store(assignment)
        store.narrow_to(student)
        if not store.is_current(student):  # perhaps the gradebook has changed, which is not watched
            del self._stores[assignment]
            store = self._store(assignment)
            store.narrow_to(student)
        [adjusted] = store.everybody(among=[student])
        if adjusted.status not in ("graded", "refused"):
            return FullFeedback(adjusted.status)
        notebooks = tuple(store.gradebook.cells.notebooks)
        page = FeedbackPages(store).page(adjusted, notebook) if notebook in notebooks else ""
        return FullFeedback(adjusted.status, notebooks, page)

    def _store(self, assignment: str) -> ResultStore:
        self._watched.check()
        if assignment not in self._stores:
            store = ResultStore(self._course, assignment)
            self._watched.add(store.kind)
            self._stores[assignment] = store
        return self._stores[assignment]


_loaded = cache(_LoadedCourse)


def _call_in_worker(root: Path, call: tuple[Callable[..., Any], tuple[object, ...]]) -> Any:
    method, arguments = call
    return method(_loaded(root), *arguments)
