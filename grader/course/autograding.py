"""Grade a class. Workers run the notebooks; this one process writes all files and marks."""

import errno
import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from grader import files
from grader.batch.grading import grade
from grader.batch.paper import Job, Paper
from grader.batch.pools import spread
from grader.course.folder import Course
from grader.course.intake import Pending, fingerprint
from grader.course.papers import paper_for
from grader.course.publishing import BATCH, Shelf, batches
from grader.course.tables import Row, Tables
from grader.errors import GraderError
from grader.judge.results import Result
from grader.notebooks.gathering import RECEIPTS, gather
from grader.sandbox.host import why_unconfined

SAVE_EVERY = 2.0  # seconds of finished work that a kill may cost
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
    if options.confine and not options.scheduler and (reason := why_unconfined()):
        raise GraderError(
            f"Student code cannot be confined here. {reason} Grade on such a machine, in a Linux "
            "virtual machine or WSL 2, or on a cluster with --scheduler. Or, if you trust every "
            "submission with all your files, pass --no-sandbox."
        )
    with course.locked():
        tables = Tables(course.db_url)
        paper = paper_for(course, tables, assignment, confine=options.confine)
        run = _Run(Shelf(course, assignment, tables), paper, advance)
        try:
            run.grade(students, options)
        except KeyboardInterrupt:
            run.save()
            raise
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise GraderError(
                f"Cannot write {error.filename or 'the results'}: {error.strerror}. The marks so "
                "far are kept. Make room and run this again."
            ) from error
    return sorted(run.outcomes, key=lambda outcome: outcome.student)


class _Run:
    def __init__(self, shelf: Shelf, paper: Paper, advance: Callable[[], object]) -> None:
        self.shelf, self.paper, self.advance = shelf, paper, advance
        self.outcomes: list[Outcome] = []
        self.unsaved: dict[str, tuple[Pending, Row]] = {}
        self.saved_at = time.monotonic()

    def grade(self, students: Sequence[str], options: Options) -> None:
        before = self._penalties()
        work = self.work(students, options.force)
        for pending, attempts in spread(
            grade, self.paper, work, jobs=options.jobs, scheduler=options.scheduler
        ):
            pending.finish(attempts)
            self.add(pending, attempts[0].notebooks if attempts else {})
        self.save()
        self.update_penalties()
        after = self._penalties()
        for n, outcome in enumerate(self.outcomes):
            moved = before.get(outcome.student, 0.0), after.get(outcome.student, 0.0)
            if outcome.student in self.shelf.ledger and moved[0] != moved[1]:
                self.outcomes[n] = replace(outcome, penalties=moved)

    def work(self, students: Sequence[str], force: bool) -> Iterator[tuple[Pending, Job]]:
        """The submissions whose marks may have changed, read only as workers need them."""
        shelf = self.shelf
        for student in students:
            bundle = gather(shelf.course.path("submitted", shelf.assignment, student))
            last, basis = shelf.ledger.get(student), shelf.intake.basis(student, bundle)
            same = last and last["fingerprint"] == fingerprint(self.paper, basis)
            if last and same and not force and (stored := shelf.stored(student)):
                held = {} if last["status"] == "graded" else json.loads(stored)
                why = held.get("notices", ()), held.get("causes", ())
                self.outcomes.append(
                    Outcome(student, last["status"], last["score"], False, None, *why)
                )
                self.advance()
            else:
                yield shelf.intake.prepare(self.paper, student, bundle, basis, last)

    def add(self, pending: Pending, notebooks: dict[str, str]) -> None:
        result = pending.result
        student, status = result["student"], result["status"]
        text = json.dumps(result).encode()
        pictures = {k: v for k, v in self.paper.files.items() if k.lower().endswith(PICTURES)}
        written = {
            f"{name}.ipynb": notebook.encode(errors="replace")
            for name, notebook in notebooks.items()
        }
        written |= pictures | pending.receipts | {"results.json": text}
        folder = self.shelf.path(student).parent
        for name in {*RECEIPTS, *(x.name for x in folder.glob("*.ipynb"))} - written.keys():
            (folder / name).unlink(missing_ok=True)
        for name, data in written.items():
            files.write(folder / name, data)

        score = round(sum(marks["score"] for marks in result["questions"].values()), 6)
        last = self.shelf.ledger.get(student)
        note: Row = {
            "fingerprint": result["fingerprint"],
            "bundle": pending.basis,
            "result": hashlib.sha256(text).hexdigest(),
            "content": result["content"],
            "timestamp": "" if pending.undated else result["timestamp"],  # None is on time
            "status": status,
            "score": score,
        }
        if last and status == "refused":  # an unreadable attempt must not cost the earlier time
            note |= {"content": last["content"], "timestamp": last["timestamp"]}
        self.unsaved[student] = pending, note
        before = (last["status"], last["score"]) if last else None
        notices = [] if status == "graded" else result["notices"]
        causes = result.get("causes", ())
        self.outcomes.append(Outcome(student, status, score, True, before, notices, causes))
        self.advance()
        if len(self.unsaved) >= BATCH or time.monotonic() - self.saved_at > SAVE_EVERY:
            self.save()

    def save(self) -> None:
        """The commit comes last, so that a submission in the ledger has all its files."""
        results = [pending.result for pending, _ in self.unsaved.values()]
        notes = {student: note for student, (_, note) in self.unsaved.items()}
        with self.shelf.tables.transaction():
            self.shelf.gradebook.record(results, notes)
            self._publish(results)
        self.unsaved.clear()
        self.saved_at = time.monotonic()

    def update_penalties(self) -> None:
        """A new deadline or extension moves marks without any notebook being run."""
        with self.shelf.tables.transaction():
            late = self.shelf.gradebook.late()
        kept = [x.student for x in self.outcomes if not x.fresh and x.student in late]
        for batch in batches(kept):
            results = [json.loads(data) for data in map(self.shelf.stored, batch) if data]
            with self.shelf.tables.transaction():
                self._publish(results)

    def _publish(self, results: Sequence[Result]) -> None:
        for standing in self.shelf.gradebook.standings(results):
            self.shelf.publish(standing)

    def _penalties(self) -> dict[str, float]:
        with self.shelf.tables.transaction():
            return self.shelf.gradebook.penalties()
