"""What the server holds open to take uploads. Any thread may call it."""

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent import futures
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from grader.course.uploads.queue import Queue
from grader.course.uploads.receipts import Attempt, Receipt, Refused
from grader.errors import GraderError
from grader.grading.workers.pools import cores
from grader.judge.results import Result
from grader.sandbox.host.probe import why_unconfined
from grader.sandbox.limits import MB
from grader.store.folder import Course
from grader.store.ids import composed
from grader.store.uploads import Upload, with_safe_names

MAX_FILES = 100  # in one upload
MAX_BYTES = 32 * MB
MAX_ATTEMPTS = 200  # of one student at one assignment
MAX_STORED = 1024 * MB  # for those attempts, with their unpacked copies

log = logging.getLogger(__name__)


class Uploads:
    """A context manager. On entering, it starts on what was left waiting."""

    def __init__(self, folder: str | os.PathLike[str], *, jobs: int | None = None) -> None:
        self._folder, self._jobs = Path(folder).resolve(), jobs or cores()
        self._course = Course(self._folder)
        self._store = self._course.uploads
        self._lock = threading.Lock()
        self._student_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._awaited: dict[Path, futures.Future[None]] = {}  # by the upload's folder

    def __enter__(self) -> Self:
        if problem := why_unconfined():
            raise GraderError(
                f"The site runs students' code, which cannot be confined here. {problem} "
                "Serve the course from a machine on which it can."
            )
        with ExitStack() as stack:
            stack.enter_context(self._claim())
            self._queue = Queue(self._folder, self._jobs, self._after_turn)
            stack.callback(self._queue.close)
            for assignment in self._store.assignments():
                for student in self._store.students_without("receipt", assignment):
                    self._queue.add(assignment, student)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def hand_in(
        self,
        assignment: str,
        student: str,
        files: Sequence[tuple[str, bytes]],
        arrived: datetime,
        *,
        accept_penalty: bool = False,
    ) -> Attempt:
        """Returns once the files are on disk, or raises `Refused`.

        Whether the student may still hand in is the caller's to check.
        """
        check_size(files)
        with self._lock_of(student):
            _check_room(self._store.of(assignment, student))
            try:
                upload = self._store.add(
                    assignment,
                    student,
                    with_safe_names(files),
                    arrived,
                    accepts_penalty=accept_penalty,
                )
            except OSError as error:
                log.error("%r's upload to %s could not be stored: %s", student, assignment, error)
                raise Refused("not_stored", "The upload could not be stored.") from error
        attempt = _attempt(assignment, student, upload)
        self._queue.add(assignment, composed(student))
        return attempt

    def confirm(self, attempt: Attempt) -> Attempt:
        """Let it count all the same. The files become a new attempt, with the old one's time.

        That confirms what its receipt warned of, and nothing else.
        Only the latest attempt can, or a student could choose among several at the time of each.
        """
        is_latest = attempt.number == self._store.of(attempt.assignment, attempt.student)[-1].number
        if not (is_latest and attempt.receipt and attempt.receipt.outcome == "unconfirmed"):
            return attempt
        files, agreed = list(self.files(attempt).items()), attempt.receipt.costs_more
        return self.hand_in(
            attempt.assignment, attempt.student, files, attempt.arrived, accept_penalty=agreed
        )

    def attempts(self, assignment: str, student: str) -> list[Attempt]:
        """Oldest first."""
        return [_attempt(assignment, student, x) for x in self._store.of(assignment, student)]

    def files(self, attempt: Attempt) -> dict[str, bytes]:
        return self._upload(attempt).contents()

    def waiting(self) -> int:
        """How many students' uploads wait, or are being graded."""
        return len(self._queue)

    def when_graded(self, attempt: Attempt) -> futures.Future[None]:
        """It is done once the attempt has a receipt. All who wait share it: none can cancel it."""
        upload = self._upload(attempt)
        future: futures.Future[None] = futures.Future()
        future.set_running_or_notify_cancel()
        with self._lock:
            if not upload.has("receipt"):
                return self._awaited.setdefault(upload.folder, future)
        future.set_result(None)
        return future

    def wait(self, attempt: Attempt, seconds: float) -> Attempt:
        """The attempt as it is once it has a receipt, or after so many seconds."""
        futures.wait([self.when_graded(attempt)], seconds)
        return _attempt(attempt.assignment, attempt.student, self._upload(attempt))

    def early_result(self, attempt: Attempt, allowed: int) -> Result | None:
        """The attempt's result, if it is among the first `allowed` pieces of work to get theirs.

        A hold that only running the work has found shows no result, and still uses up one of them:
        it may say that marks were lost. What the receipt itself warns of shows none, and uses none.
        """
        upload, receipt = self._upload(attempt), attempt.receipt
        result: Result | None = upload.read("result")
        if not (receipt and result and allowed):
            return None
        if receipt.held or receipt.is_addition or receipt.has_broken_code:
            return None
        with self._lock_of(attempt.student):
            uploads = self._store.of(attempt.assignment, attempt.student)
            shown = {x.read("feedback") for x in uploads} - {None}
            if result["content"] not in shown:
                if len(shown) >= allowed:
                    return None
                upload.write("feedback", result["content"])
        return result if result["status"] == "graded" else None

    def _claim(self) -> ExitStack:
        self._course.prepare_to_write()
        mode = 0o660 if self._course.groupshared else 0o644
        lock = FileLock(self._course.private / "serve.lock", 0, mode, thread_local=False)
        claim = ExitStack()
        try:
            claim.enter_context(lock)
        except Timeout:
            raise GraderError(f"{self._course.root} is being served already.") from None
        return claim

    def _after_turn(self, assignment: str, student: str) -> bool:
        with self._lock:
            uploads = self._store.of(assignment, student)
            done = [upload.folder for upload in uploads if upload.has("receipt")]
            awaited = [self._awaited.pop(x) for x in done if x in self._awaited]
        for future in awaited:
            future.set_result(None)
        return len(done) < len(uploads)

    def _lock_of(self, student: str) -> threading.Lock:
        with self._lock:
            return self._student_locks[composed(student)]

    def _upload(self, attempt: Attempt) -> Upload:
        return self._store.one(attempt.assignment, attempt.student, attempt.number)


def _attempt(assignment: str, student: str, upload: Upload) -> Attempt:
    receipt = upload.read("receipt")
    return Attempt(
        assignment,
        student,
        upload.number,
        upload.arrived,
        tuple(upload.sizes),
        Receipt.from_json(receipt) if receipt else None,
        got_feedback=upload.has("feedback"),
    )


def check_size(files: Sequence[tuple[str, bytes]]) -> None:
    if not files:
        raise Refused("no_files", "The upload has no files.")
    if len(files) > MAX_FILES:
        raise Refused("too_many_files", f"The upload has over {MAX_FILES} files.", MAX_FILES)
    if sum(len(data) for _, data in files) > MAX_BYTES:
        raise Refused("too_large", f"The upload is over {MAX_BYTES // MB} MB.", MAX_BYTES)


def _check_room(earlier: list[Upload]) -> None:
    stored = sum(sum(x.sizes.values()) + (x.read("filing") or {}).get("size", 0) for x in earlier)
    if len(earlier) >= MAX_ATTEMPTS or stored >= MAX_STORED:
        message = f"There is no room for more than these {len(earlier)} attempts."
        raise Refused("too_many_attempts", message, len(earlier))
