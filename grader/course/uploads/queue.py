"""Whose turn it is. The queue holds each student once, and their uploads wait on disk.

There are `jobs` places for turns, and as many again for slow ones. A turn that runs long gives up
its place. With no slow place free, it is stopped and later starts afresh. No mark depends on that.
Filing takes the course's lock, so a student whose files took long to file then rests.
"""

import logging
import statistics
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.course.uploads.changes import CourseChanged
from grader.course.uploads.turn import FILING_SECONDS, take_step
from grader.errors import GraderError
from grader.grading.workers.process import WorkerDied, WorkerProcess, request_for, returned

PATIENCE = 5.0  # seconds after which a turn is slow, if the class's usual turn is short
TIMES_USUAL = 3  # or else after this many usual turns
QUICK_GUESSES = (0.0,) * 5  # among the durations, so that the first few students set no norm
REST, LONGEST_REST = 5, 120.0  # times as long as the filing took, and seconds
RUNS = 2  # that may fail, as by a killed worker, before the work is held
RETRY = 10.0  # seconds for which a student waits after a fault in the course or the machine

log = logging.getLogger(__name__)


@dataclass
class _QueuedTurn:
    assignment: str
    student: str
    slow: bool = False
    stopped: bool = False  # to give up its place
    not_before: float = 0
    failures: tuple[Exception, ...] = ()  # of its earlier runs
    worker: WorkerProcess | None = field(default=None, repr=False)


class Queue:
    """`after_turn` is called with the assignment and the student, and says whether more waits."""

    def __init__(self, folder: Path, jobs: int, after_turn: Callable[[str, str], bool]) -> None:
        self._folder, self._jobs, self._after_turn = folder, jobs, after_turn
        self._changed = threading.Condition()
        self._waiting: dict[tuple[str, str], _QueuedTurn] = {}  # oldest first
        self._running: dict[str, _QueuedTurn] = {}  # by student
        self._idle: list[WorkerProcess] = []
        self._seconds: dict[str, dict[str, float]] = {}  # by assignment and student
        self._rests_until: dict[str, float] = {}  # by student, so that no new upload ends it
        self._faults: dict[str, str] = {}  # by assignment, the last one that was logged
        self._closed = False
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(2 * jobs)]
        for thread in self._threads:
            thread.start()

    def __len__(self) -> int:
        with self._changed:
            return len(self._waiting) + len(self._running)

    def add(self, assignment: str, student: str) -> None:
        with self._changed:
            # It keeps its place, but new work is not taken to be slow or to fail.
            self._waiting[assignment, student] = _QueuedTurn(assignment, student)
            self._changed.notify_all()

    def close(self) -> None:
        """Running turns are not waited for: they may be waiting for the course's lock."""
        with self._changed:
            self._closed = True
            for turn in self._running.values():
                if turn.worker:
                    turn.worker.kill()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for worker in self._idle:
            worker.stop()  # so that they all end at once
        for worker in self._idle:
            worker.close()

    def _work(self) -> None:
        while turn := self._next():
            again = _QueuedTurn(turn.assignment, turn.student)
            try:
                self._take(turn)
                self._faults.pop(turn.assignment, None)
                more = self._after_turn(turn.assignment, turn.student)
            except Exception as error:
                more, again = True, self._after_error(turn, error)
            self._release(turn, again if more else None)

    def _next(self) -> _QueuedTurn | None:
        with self._changed:
            while not self._closed:
                now = time.monotonic()
                for key, turn in self._waiting.items():
                    is_ready = turn.student not in self._running and self._ready_at(turn) <= now
                    if is_ready and self._has_place(slow=turn.slow):
                        self._running[turn.student] = self._waiting.pop(key)
                        turn.worker = self._idle.pop() if self._idle else None
                        return turn
                delays = [x - now for x in map(self._ready_at, self._waiting.values()) if x > now]
                self._changed.wait(min(delays, default=None))
        return None

    def _ready_at(self, turn: _QueuedTurn) -> float:
        return max(turn.not_before, self._rests_until.get(turn.student, 0))

    def _has_place(self, *, slow: bool) -> bool:
        return sum(turn.slow == slow for turn in self._running.values()) < self._jobs

    def _take(self, turn: _QueuedTurn) -> None:
        if not (turn.worker and turn.worker.is_alive()):
            self._start_worker(turn)
        has_work = self._step(turn, "begin", turn.assignment, turn.student)
        if (seconds := self._step(turn, "filing_seconds")) > FILING_SECONDS:
            self._rests_until[turn.student] = time.monotonic() + min(REST * seconds, LONGEST_REST)
        if not has_work:
            return
        if len(turn.failures) >= RUNS:
            self._step(turn, "finish", turn.failures[-1])
            return
        try:
            self._run(turn)
        except Exception as error:
            turn.failures += () if turn.stopped else (error,)
            raise
        self._step(turn, "finish")

    def _start_worker(self, turn: _QueuedTurn) -> None:
        if turn.worker:
            turn.worker.close()
        with self._changed:
            if self._closed:
                raise WorkerDied
            turn.worker = WorkerProcess(self._folder)
        turn.worker.share(self._folder)

    def _run(self, turn: _QueuedTurn) -> None:
        with self._changed:
            seconds = self._seconds.setdefault(turn.assignment, {})
            usual = statistics.median([*QUICK_GUESSES, *seconds.values()])
        timer = threading.Timer(max(PATIENCE, TIMES_USUAL * usual), self._give_way, [turn])
        started = time.monotonic()
        timer.start()
        try:
            self._step(turn, "run")
        finally:
            timer.cancel()
            timer.join()
        with self._changed:
            seconds[turn.student] = time.monotonic() - started

    def _give_way(self, turn: _QueuedTurn) -> None:
        with self._changed:
            if not turn.slow and self._has_place(slow=True):
                turn.slow = True
                self._changed.notify_all()
            elif not turn.slow and turn.worker:
                turn.stopped = True
                turn.worker.kill()

    def _step(self, turn: _QueuedTurn, method: str, *arguments: object) -> Any:
        assert turn.worker
        return returned(turn.worker.call(request_for(take_step, (method, arguments))))

    def _after_error(self, turn: _QueuedTurn, error: Exception) -> _QueuedTurn:
        """The turn that is to follow."""
        if turn.worker:
            turn.worker.close()  # it may have loaded a course that has a fault
            turn.worker = None
        again = _QueuedTurn(
            turn.assignment, turn.student, slow=turn.stopped, failures=turn.failures
        )
        if turn.stopped or self._closed or isinstance(error, CourseChanged):
            return again
        if self._faults.get(turn.assignment) != str(error):
            self._faults[turn.assignment] = str(error)
            log.error(
                "%r's upload to %s is kept, and will be tried again. %s",
                *(turn.student, turn.assignment, error),
                exc_info=not isinstance(error, GraderError | OSError),
            )
        if error not in turn.failures:
            again.not_before = time.monotonic() + RETRY
        return again

    def _release(self, turn: _QueuedTurn, again: _QueuedTurn | None) -> None:
        with self._changed:
            del self._running[turn.student]
            if turn.worker:
                self._idle.append(turn.worker)
            key = turn.assignment, turn.student
            if again := self._waiting.pop(key, again):
                self._waiting[key] = again  # at the back, however soon the student uploaded again
            self._changed.notify_all()
