"""Runs questions' code for the server, which runs none itself.

That code sets timers, changes the working folder, and keeps the modules that it has imported, also
after staff edit them. Only another process can be stopped for certain, and started afresh.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from grader.course.uploads.changes import CourseChanged
from grader.grading.workers.process import WorkerProcess, request_for, returned

Request = TypeVar("Request")
T = TypeVar("T")

AUTHOR_SECONDS = 60  # for the author's code alone, which may first have to read its data


class QuestionWorker:
    """For one call at a time. Its process starts with the first, and again once it has ended."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._process: WorkerProcess | None = None

    def call(
        self,
        function: Callable[[Path, Request], T],
        request: Request,
        seconds: float = AUTHOR_SECONDS,
    ) -> T:
        """`function(root, request)`. If it raises `CourseChanged`, a new process calls it again."""
        message = request_for(function, request)
        result = self._started().call(message, seconds)
        if isinstance(result, CourseChanged):
            self.close()
            result = self._started().call(message, AUTHOR_SECONDS)
        return cast(T, returned(result))

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _started(self) -> WorkerProcess:
        if not (self._process and self._process.is_alive()):
            self.close()
            self._process = WorkerProcess(self._root)
            self._process.share(self._root)
        return self._process
