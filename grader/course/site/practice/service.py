"""Practice for a server with many threads. The problems are made in workers."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from grader import files
from grader.course.site.practice import problems
from grader.course.site.practice.form import Filled
from grader.course.site.practice.listing import graded_in, offered
from grader.course.site.practice.problems import (
    Corrections,
    PracticeProblem,
    PracticeRequest,
    Verdicts,
)
from grader.course.site.worker import QuestionWorker
from grader.grading.workers.process import WorkerDied
from grader.store.folder import Course
from grader.store.secret import Secret

WORKERS = 2
MOST_WAITING = 10  # requests. Each holds a thread, and uploads need the others
DOUBLE_CLICK = 2  # requests of one student that may wait
WAITING_SECONDS = 10  # for a free worker
JUDGING_SECONDS = 5


class NotOffered(Exception):
    """No assignment that has opened lists this exercise."""


class PracticeBusy(Exception):
    """Too many requests are waiting for a worker."""


class TooSlow(Exception):
    """The answers were not judged in time."""


class Practice:
    """Each call takes the course as it now stands. Nothing that a student does is stored."""

    def __init__(self, course: Course) -> None:
        self._key = _key_of(course)
        self._workers = [QuestionWorker(course.root) for _ in range(WORKERS)]
        self._changed = threading.Condition()
        self._in_use: dict[str, QuestionWorker] = {}  # by student
        self._waiting: list[str] = []

    def titles(self, course: Course, student: str, now: datetime) -> dict[str, str]:
        """By name, the exercises that are offered."""
        titles = {}
        for name in offered(course, now):
            request = PracticeRequest(
                course.question(name), student, (), course.settings.limits, self._key
            )
            with self._worker(student) as worker:
                titles[name] = worker.call(problems.title, request)
        return titles

    def request(self, course: Course, student: str, name: str, now: datetime) -> PracticeRequest:
        if name not in offered(course, now):
            raise NotOffered
        graded = graded_in(course, name, student, now)
        limits = course.settings.limits
        return PracticeRequest(course.question(name), student, graded, limits, self._key)

    def new_ticket(self, request: PracticeRequest) -> str:
        """Raises `NoNumbersLeft`."""
        with self._worker(request.student) as worker:
            return worker.call(problems.new_ticket, request)

    def pose(self, request: PracticeRequest, ticket: str) -> PracticeProblem:
        """Raises `Outdated`."""
        with self._worker(request.student) as worker:
            return worker.call(problems.pose, replace(request, ticket=ticket))

    def judge(
        self, request: PracticeRequest, ticket: str, filled: Filled
    ) -> Corrections | Verdicts:
        """Raises `Outdated` or `TooSlow`."""
        request = replace(request, ticket=ticket, filled=filled)
        with self._worker(request.student) as worker:
            worker.call(problems.pose, request)  # so only the answers are timed
            try:
                return worker.call(problems.judge, request, JUDGING_SECONDS)
            except WorkerDied:
                raise TooSlow from None

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    @contextmanager
    def _worker(self, student: str) -> Iterator[QuestionWorker]:
        """One student never has two workers, so there is always one for the others."""
        with self._changed:
            worker = self._in_use[student] = self._wait_for_turn(student)
        try:
            yield worker
        finally:
            with self._changed:
                del self._in_use[student]
                self._changed.notify_all()

    def _wait_for_turn(self, student: str) -> QuestionWorker:
        def is_turn() -> bool:
            return student not in self._in_use and len(self._in_use) < WORKERS

        if self._waiting.count(student) >= DOUBLE_CLICK or len(self._waiting) >= MOST_WAITING:
            raise PracticeBusy
        self._waiting.append(student)
        try:
            if not self._changed.wait_for(is_turn, WAITING_SECONDS):
                raise PracticeBusy
        finally:
            self._waiting.remove(student)
        # The second worker starts only when the first is busy.
        return next(x for x in self._workers if x not in self._in_use.values())


def _key_of(course: Course) -> Secret:
    """Tickets outlast a restart. The course secret would not do: it may be absent on purpose."""
    path = course.private / "practice-key"
    if not path.exists():
        course.prepare_to_write()
        files.write(path, secrets.token_hex(32))
    return Secret(path.read_bytes())
