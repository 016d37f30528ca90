"""Grade a class. Workers run the notebooks; this one process writes all files and marks."""

import errno
import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from grader import files
from grader.course.feedback import FeedbackPages
from grader.course.intake import Intake, Pending, as_run
from grader.course.papers import paper_for
from grader.errors import GraderError
from grader.grading.assignment import Assignment, Graded, Job
from grader.grading.grade import grade
from grader.grading.workers.pools import try_each
from grader.judge.results import Result, unread
from grader.sandbox.host import why_no_code_runs, why_unconfined
from grader.store.decisions import save_decisions
from grader.store.folder import Course
from grader.store.gradebook.tables import Row, Tables
from grader.store.results import BATCH, ResultStore, batches
from grader.submissions.gathering import RECEIPTS, gather

SAVE_EVERY = 2.0  # seconds of finished work that a kill may cost
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg")


@dataclass(frozen=True)
class Outcome:
    """A line of the closing summary. `before` is the status and score that a regrade replaced."""

    student: str
    status: str
    score: float
    fresh: bool = False
    before: tuple[str, float] | None = None
    notices: Sequence[str] = ()
    causes: Sequence[str] = ()
    penalties: tuple[float, float] | None = None  # the late penalty before and after, if it moved
    reopened: Sequence[str] = ()  # the cells that staff had marked out of other points


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    force: bool = False
    scheduler: str | None = None
    confine: bool = True


def autograde(
    course: Course,
    assignment: str,
    students: Sequence[str],
    options: Options,
    advance: Callable[[], object] = lambda: None,
) -> list[Outcome]:
    if not options.scheduler and (reason := why_no_code_runs()):
        raise GraderError(reason)
    if options.confine and not options.scheduler and (reason := why_unconfined()):
        raise GraderError(
            f"Student code cannot be confined here. {reason} Grade on such a machine, in a Linux "
            "virtual machine or WSL 2, or on a cluster with --scheduler. Or, if you trust every "
            "submission with all your files, pass --no-sandbox."
        )
    with course.locked():
        tables = Tables(course.db_url)
        paper = paper_for(course, tables, assignment, confine=options.confine)
        run = _Run(ResultStore(course, assignment, tables), paper, advance)
        try:
            run.grade(students, options)
        except KeyboardInterrupt:
            run.save()
            raise
        except OSError as error:
            if error.errno not in DISK_FULL:
                raise
            raise GraderError(
                f"Cannot write {error.filename or course.root}: {error.strerror}. The marks so "
                "far are kept. Make room and run this again."
            ) from error
    return sorted(run.outcomes.values(), key=lambda outcome: outcome.student)


class _Run:
    """Whatever fails in reading, grading or storing a submission holds that one alone."""

    def __init__(
        self, shelf: ResultStore, paper: Assignment, advance: Callable[[], object]
    ) -> None:
        self.shelf, self.paper, self.advance = shelf, paper, advance
        shelf.prepare_to_grade()
        self.intake, self.pages = Intake(shelf), FeedbackPages(shelf)
        self.outcomes: dict[str, Outcome] = {}
        self.unsaved: list[Pending] = []
        self.saved_at = time.monotonic()

    def grade(self, students: Sequence[str], options: Options) -> None:
        self.pages.take_back_solutions()
        before = self._penalties()
        work = self.work(students, options.force)
        results = try_each(grade, self.paper, work, jobs=options.jobs, scheduler=options.scheduler)
        with closing(results):
            for pending, attempts in results:
                self.add(pending, attempts)
                del attempts  # its notebooks may be large
        self.save()
        self.update_penalties()
        after = self._penalties()
        for student, outcome in self.outcomes.items():
            moved = before.get(student, 0.0), after.get(student, 0.0)
            if student in self.shelf.ledger and moved[0] != moved[1]:
                self.outcomes[student] = replace(outcome, penalties=moved)

    def work(self, students: Sequence[str], force: bool) -> Iterator[tuple[Pending, Job]]:
        """The submissions whose marks may have changed, read only as workers need them."""
        for student in students:
            if jobs := self._read(student, force):
                yield jobs.pop()  # so that nothing here keeps its files in memory

    def add(self, pending: Pending, attempts: list[Graded] | Exception) -> None:
        if isinstance(attempts, Exception):
            self._hold(pending, "graded", attempts)
        else:
            try:
                pending.finish(attempts)
                self._write(pending, attempts[0].notebooks if attempts else {})
            except Exception as error:
                self._hold(pending, "stored", error)
        self._enter(pending)

    def save(self) -> None:
        """The commit comes last, so that a submission in the ledger has all its files."""
        if self._commit(self.unsaved):
            for pending in self.unsaved:
                if error := self._commit([pending]):
                    self._hold(pending, "stored", error)
                    if self._commit([pending]):
                        self._commit([pending], publish=False)  # no earlier mark may stand
        self.unsaved.clear()
        self.saved_at = time.monotonic()

    def _read(self, student: str, force: bool) -> list[tuple[Pending, Job]]:
        """The student's job, or none if the outcome is known without one."""
        shelf, last = self.shelf, self.shelf.ledger.get(student)
        try:
            bundle = gather(shelf.course.path("submitted", shelf.assignment, student))
            fingerprint = shelf.fingerprint(student, bundle)
            same = last and last["fingerprint"] == as_run(fingerprint, self.paper)
            if not (last and same and not force and (stored := shelf.stored(student))):
                return [self.intake.prepare(self.paper, student, bundle, fingerprint, last)]
        except Exception as error:
            pending = Pending(unread(student, shelf.assignment), "", {}, undated=True)
            self._hold(pending, "read", error)
            self._enter(pending)
            return []
        held = {} if last["status"] == "graded" else json.loads(stored)
        why = held.get("notices", ()), held.get("causes", ())
        self.outcomes[student] = Outcome(student, last["status"], last["score"], False, None, *why)
        self.advance()
        return []

    def _hold(self, pending: Pending, step: str, error: Exception) -> None:
        folder = self.shelf.path(pending.result["student"]).parent
        _raise_if_full(error, folder)
        pending.fail(f"This submission could not be {step}: {_described(error)}")
        try:
            self._write(pending, {})
        except OSError as again:  # the summary still gives the cause
            _raise_if_full(again, folder)
        self._report(pending.result)

    def _enter(self, pending: Pending) -> None:
        self._report(pending.result)
        self.unsaved.append(pending)
        self.advance()
        if len(self.unsaved) >= BATCH or time.monotonic() - self.saved_at > SAVE_EVERY:
            self.save()

    def _report(self, result: Result) -> None:
        student, status = result["student"], result["status"]
        last = self.shelf.ledger.get(student)
        before = (last["status"], last["score"]) if last else None
        why = [] if status == "graded" else result["notices"], result.get("causes", ())
        self.outcomes[student] = Outcome(student, status, _score(result), True, before, *why)

    def _write(self, pending: Pending, notebooks: dict[str, str]) -> None:
        pictures = {k: v for k, v in self.paper.files.items() if k.lower().endswith(PICTURES)}
        written = {
            f"{name}.ipynb": notebook.encode(errors="replace")
            for name, notebook in notebooks.items()
        }
        written |= pictures | pending.receipts | {"results.json": _stored(pending.result)}
        folder = self.shelf.path(pending.result["student"]).parent
        for name in {*RECEIPTS, *(x.name for x in folder.glob("*.ipynb"))} - written.keys():
            (folder / name).unlink(missing_ok=True)
        for name, data in written.items():
            files.write(folder / name, data)

    def _commit(self, batch: Sequence[Pending], *, publish: bool = True) -> Exception | None:
        """Enter all of the batch, or none. Returns what failed, if one of them may be the cause."""
        results = [pending.result for pending in batch]
        try:
            notes = {pending.result["student"]: self._note(pending) for pending in batch}
            repeated = {x.result["student"] for x in batch if x.repeated}
            decisions = {x.result["student"]: x.decision for x in batch if x.decision}
            with self.shelf.tables.transaction():
                reopened = self.shelf.gradebook.record(results, notes, repeated)
                save_decisions(self.shelf.tables, self.shelf.assignment, decisions)
                if publish:
                    self._publish(results)
        except GraderError:  # the gradebook or the course is at fault
            raise
        except Exception as error:
            _raise_if_full(error, self.shelf.course.path("feedback", self.shelf.assignment).parent)
            return error
        for student, cells in reopened.items():
            self.outcomes[student] = replace(self.outcomes[student], reopened=cells)
        return None

    def _note(self, pending: Pending) -> Row:
        result = pending.result
        note: Row = {
            "fingerprint": result["fingerprint"],  # blank if the next run is to try again
            "bundle": pending.fingerprint,
            "result": hashlib.sha256(_stored(result)).hexdigest(),
            "content": result["content"],
            "timestamp": "" if pending.undated else result["timestamp"],  # None is on time
            "status": result["status"],
            "score": _score(result),
        }
        last = self.shelf.ledger.get(result["student"])
        if last and (result["status"] == "refused" or not result["content"]):
            # An unreadable attempt must not cost the earlier time.
            note |= {"content": last["content"], "timestamp": last["timestamp"]}
        return note

    def update_penalties(self) -> None:
        """A new deadline or extension moves marks without any notebook being run."""
        with self.shelf.tables.transaction():
            late = self.shelf.gradebook.late()
        kept = [x.student for x in self.outcomes.values() if not x.fresh and x.student in late]
        for batch in batches(kept):
            results = [json.loads(data) for data in map(self.shelf.stored, batch) if data]
            with self.shelf.tables.transaction():
                self._publish(results)

    def _publish(self, results: Sequence[Result]) -> None:
        for adjusted in self.shelf.gradebook.apply_penalties(results):
            self.pages.write(adjusted)

    def _penalties(self) -> dict[str, float]:
        with self.shelf.tables.transaction():
            return self.shelf.gradebook.penalties()


def _stored(result: Result) -> bytes:
    return json.dumps(result).encode()


def _score(result: Result) -> float:
    return round(sum(marks["score"] for marks in result["questions"].values()), 6)


def _raise_if_full(error: Exception, folder: Path) -> None:
    """A failed write does not say to which file, so `folder` is named instead."""
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        raise OSError(error.errno, error.strerror, error.filename or str(folder)) from error


def _described(error: Exception) -> str:
    if isinstance(error, GraderError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The grader ran out of memory. Give it more, and grade again."
    return f"{type(error).__name__}: {str(error)[:500]}. Put that right, and grade again."
