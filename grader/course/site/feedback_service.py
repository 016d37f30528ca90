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
from grader.judge.results import AdjustedResult, Result, Status
from grader.store.folder import Course
from grader.store.results import ResultStore
from grader.store.settings import FeedbackLevel

T = TypeVar("T")


@dataclass(frozen=True)
class FullFeedback:
    status: Status
    notebooks: tuple[str, ...]  # those that have a page


class FeedbackService:
    """Any thread may call it."""

    def __init__(self, course: Course) -> None:
        self._worker, self._one_at_a_time = QuestionWorker(course.root), threading.Lock()

    def early(self, result: Result, level: FeedbackLevel) -> list[EarlyQuestion]:
        return self._call(_LoadedCourse.early, result, level)

    def full(self, progress: AssignmentProgress) -> FullFeedback | None:
        if not progress.expects_feedback:
            return None
        return self._call(_LoadedCourse.full, progress.settings.name, progress.student)

    def accept(self, course: Course, progress: AssignmentProgress, now: datetime) -> None:
        """The student gives up the time that they have left, if there are marks to read."""
        if (feedback := self.full(progress)) and feedback.status == "graded":
            end_by_feedback(course, progress.settings.name, progress.student, now)

    def show(
        self, course: Course, progress: AssignmentProgress, notebook: str, now: datetime, back: str
    ) -> str:
        """The page, or nothing. It quotes hidden cases, so it waits until handing in has ended."""
        if progress.period.is_open(now) or not progress.expects_feedback:
            return ""
        assignment, student = progress.settings.name, progress.student
        status, page = self._call(_LoadedCourse.page, assignment, student, notebook, back)
        if page and status == "graded":
            end_by_feedback(course, assignment, student, now)
        return page

    def close(self) -> None:
        self._worker.close()

    def _call(self, method: Callable[..., T], *arguments: object) -> T:
        with self._one_at_a_time:
            try:
                return cast(T, self._worker.call(_call_in_worker, (method, arguments)))
            except Exception:
                self.close()  # it may have loaded half of a broken course
                raise


class _LoadedCourse:
    """The worker's state."""

    def __init__(self, root: Path) -> None:
        self._watched = WatchedFiles()
        self._course = Course(root)
        self._stores: dict[str, ResultStore] = {}

    def early(self, result: Result, level: FeedbackLevel) -> list[EarlyQuestion]:
        return early_feedback(self._store(result["assignment"]).course, result, level)

    def full(self, assignment: str, student: str) -> FullFeedback:
        store, adjusted = self._result(assignment, student)
        return FullFeedback(adjusted.status, _with_pages(store, adjusted))

    def page(self, assignment: str, student: str, notebook: str, back: str) -> tuple[Status, str]:
        store, adjusted = self._result(assignment, student)
        if notebook not in _with_pages(store, adjusted):
            return adjusted.status, ""
        return adjusted.status, FeedbackPages(store).page(adjusted, notebook, back)

    def _result(self, assignment: str, student: str) -> tuple[ResultStore, AdjustedResult]:
        student = self._course.as_in_submitted(assignment, student)
        store = self._store(assignment)
        store.narrow_to(student)
        if not store.is_current(student):  # perhaps the gradebook has changed, which is not watched
            del self._stores[assignment]
            store = self._store(assignment)
            store.narrow_to(student)
        [adjusted] = store.everybody(among=[student])
        return store, adjusted

    def _store(self, assignment: str) -> ResultStore:
        self._watched.check()
        if assignment not in self._stores:
            store = ResultStore(self._course, assignment)
            self._watched.add(store.kind)
            self._stores[assignment] = store
        return self._stores[assignment]


def _with_pages(store: ResultStore, adjusted: AdjustedResult) -> tuple[str, ...]:
    return (
        tuple(store.gradebook.cells.notebooks) if adjusted.status in ("graded", "refused") else ()
    )


_loaded = cache(_LoadedCourse)


def _call_in_worker(root: Path, call: tuple[Callable[..., Any], tuple[object, ...]]) -> Any:
    method, arguments = call
    return method(_loaded(root), *arguments)
