"""One student's turn in a worker: file their uploads, grade their work, and write the receipts.

The course's lock is held to `begin` and to `finish`, but not while student code runs. A turn may
be killed at any point, and the next one does what is left.
"""

import json
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from grader.course.assignments import assignment_of
from grader.course.feedback import FeedbackPages
from grader.course.intake import Intake, Provenance
from grader.course.recording import Recorder, as_run
from grader.course.uploads.answers import read_answers
from grader.course.uploads.changes import CourseChanged, WatchedFiles
from grader.course.uploads.filing import Filer, Filing
from grader.course.uploads.receipts import Receipt, ReceivedAnswer
from grader.grading import Grader
from grader.grading.records import Assessment, Submission
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from grader.store.kinds import kind_of
from grader.store.results import ResultStore
from grader.store.uploads import Upload
from grader.submissions.gathering import SubmittedFiles, gather

FILING_SECONDS = 1.0  # after which a student's further uploads wait for their next turn


class LoadedAssignment:
    """What stays the same from one turn to the next. Make it under the course's lock."""

    def __init__(self, course: Course, name: str) -> None:
        tables, kind = Tables(course.db_url), kind_of(course, name)
        kind.refuse_unlisted(tables)
        self.assignment = assignment_of(course, name, confine=True)
        kind.enter_cells(tables, self.assignment.issued)
        self.store = ResultStore(course, name, tables)
        self.store.prepare_to_grade()
        self.grader = Grader([self.assignment], jobs=0)
        self.intake = Intake(self.store, self.assignment)
        self.filer = Filer(self.store, self.assignment, self.intake)
        self._in_gradebook = self._read_gradebook()

    def turn_to(self, student: str) -> None:
        """Read what the gradebook now has on this student."""
        self.store.narrow_to(student)
        self.intake.look_again()
        if self._read_gradebook() != self._in_gradebook:
            raise CourseChanged("The assignment has changed in the gradebook.")

    def work_of(self, student: str) -> tuple[SubmittedFiles, str]:
        """The files in submitted/, and their fingerprint."""
        store = self.store
        submitted = gather(store.course.path("submitted", store.assignment, student))
        return submitted, store.fingerprint(student, submitted)

    def _read_gradebook(self) -> object:
        store, gradebook = self.store, self.store.gradebook
        with store.tables.transaction():
            tests = store.kind.saved_tests(store.tables, gradebook.cells)
        return gradebook.cells.graded, gradebook.cells.commented, gradebook.lateness.due, tests


@dataclass
class _Turn:
    loaded: LoadedAssignment
    uploads: list[Upload]  # those that it gives a receipt
    provenance: Provenance
    submission: Submission
    stored: bytes | None  # the result, if this very work has one already
    assessment: Assessment | None = None
    answers: tuple[ReceivedAnswer, ...] = ()


class Turns:
    """A worker's state. It takes one turn at a time: `begin`, `run`, and `finish`."""

    _turn: _Turn

    def __init__(self, folder: Path) -> None:
        self._watched = WatchedFiles()
        self._course = Course(folder)
        self._loaded: dict[str, LoadedAssignment] = {}
        self._filing_seconds = 0.0

    def begin(self, name: str, student: str) -> bool:
        """Whether there is work to run. If not, the turn is over."""
        with self._course.locked(quietly=True):
            student = self._course.as_in_submitted(name, student)
            loaded = self._current(name, student)
            self._file_some(loaded, student)
            waiting = self._course.uploads.without("receipt", name, student)
            uploads = [upload for upload in waiting if upload.has("filing")]
            if not uploads:
                return False
            submitted, fingerprint = loaded.work_of(student)
            stored = loaded.store.stored_under(student, as_run(fingerprint, loaded.assignment))
            if stored and not any(_filing(upload).receipt.counts for upload in uploads):
                for upload in uploads:
                    upload.write("receipt", asdict(_filing(upload).receipt))
                return False
            provenance, submission = loaded.intake.read(student, submitted, fingerprint)
        self._turn = _Turn(loaded, uploads, provenance, submission, stored)
        return True

    def filing_seconds(self) -> float:
        """For how long this student's files kept everybody else from the lock in `begin`."""
        return self._filing_seconds

    def run(self) -> None:
        turn, assignment = self._turn, self._turn.loaded.assignment
        if turn.stored:
            marks = json.loads(turn.stored)["questions"]
        else:
            turn.assessment = turn.loaded.grader.assess(assignment.name, turn.submission)
            marks = turn.assessment.questions
        turn.answers = tuple(read_answers(turn.loaded.grader, assignment, turn.submission, marks))

    def finish(self, failure: Exception | None = None) -> None:
        """After a `failure` to run, the work is held. Work that changed needs another turn."""
        turn, student = self._turn, self._turn.provenance.student
        del self._turn  # its files may be large
        with self._course.locked(quietly=True):
            loaded = self._current(turn.loaded.assignment.name, student)
            store, (_, fingerprint) = loaded.store, loaded.work_of(student)
            if fingerprint != turn.provenance.fingerprint:
                return
            if not store.stored_under(student, as_run(fingerprint, loaded.assignment)):
                recorder = Recorder(store, loaded.assignment, FeedbackPages(store))
                if failure:
                    recorder.record_failure(turn.provenance, "graded", failure)
                elif turn.assessment:
                    recorder.record(turn.provenance, turn.assessment)
                else:  # the stored result has gone
                    return
                recorder.commit()
            result = store.path(student).read_bytes()
            with store.tables.transaction():
                lateness = store.gradebook.lateness_of(student, turn.provenance.time.moment)
        for upload in turn.uploads:
            filing = _filing(upload)
            receipt = filing.receipt
            if receipt.counts and filing.content == turn.submission.content:
                upload.write("result", json.loads(result))
                receipt = _completed(receipt, turn, *lateness)
            upload.write("receipt", asdict(receipt))

    def _file_some(self, loaded: LoadedAssignment, student: str) -> None:
        started, self._filing_seconds = time.monotonic(), 0.0
        for upload in self._course.uploads.without("filing", loaded.assignment.name, student):
            loaded.filer.file(student, upload)
            self._filing_seconds = time.monotonic() - started
            if self._filing_seconds > FILING_SECONDS:
                return

    def _current(self, name: str, student: str) -> LoadedAssignment:
        self._watched.check()
        if name not in self._loaded:
            loaded = LoadedAssignment(self._course, name)
            self._watched.add(loaded.store.kind)
            self._loaded[name] = loaded
        self._loaded[name].turn_to(student)
        return self._loaded[name]


def take_step(folder: Path, step: tuple[str, tuple[object, ...]]) -> object:
    """Call a method of this process's `Turns`."""
    method, arguments = step
    return getattr(_turns(folder), method)(*arguments)


_turns = cache(Turns)


def _filing(upload: Upload) -> Filing:
    return Filing.from_json(upload.read("filing"))


def _completed(receipt: Receipt, turn: _Turn, seconds_late: float, share_lost: float) -> Receipt:
    # Only the reasons that were known before it ran: others arise only if marks are lost.
    accepted = "accept" in turn.provenance.decision.orders
    return replace(
        receipt,
        answers=turn.answers,
        time=turn.provenance.time.moment or receipt.time,
        seconds_late=seconds_late,
        share_lost=share_lost,
        held=any(not (accepted and x.lifted_by_accept) for x in turn.submission.reasons),
    )
