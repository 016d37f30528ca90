"""The last step: write each result's files, then commit its marks to the gradebook.

The commit comes last, so a submission that is in the ledger has all its files.
"""

import errno
import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader import files
from grader.course.feedback import FeedbackPages
from grader.course.intake import Provenance
from grader.errors import GraderError
from grader.grading.assignment import Assignment
from grader.grading.records import Assessment, failure_reason
from grader.judge.results import Result, empty_result, scores_of
from grader.store.decisions import Seen, save_decisions
from grader.store.fingerprint import of_package
from grader.store.gradebook.tables import Row
from grader.store.results import BATCH, ResultStore, batches
from grader.submissions.gathering import RECEIPTS

SAVE_EVERY = 2.0  # seconds of finished work that a kill may cost
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg")


@dataclass(frozen=True)
class SummaryLine:
    """What staff are told of one submission at the end of a run."""

    student: str
    status: str
    score: float
    fresh: bool = False  # whether this run graded it
    before: tuple[str, float] | None = None  # the status and score that this run replaced
    notices: Sequence[str] = ()
    causes: Sequence[str] = ()
    penalties: tuple[float, float] | None = None  # the late penalty before and after, if it moved
    reopened: Sequence[str] = ()  # the cells that staff had marked out of other points


@dataclass(frozen=True)
class FinalResult:
    """A result as it is written to results.json, with what else goes into the gradebook."""

    result: Result
    provenance: Provenance


class Recorder:
    """The only writer of results. If one cannot be stored, that submission alone is held."""

    def __init__(self, store: ResultStore, assignment: Assignment, pages: FeedbackPages) -> None:
        self._store = store
        self._assignment = assignment
        self._pages = pages
        self._lines: dict[str, SummaryLine] = {}
        self._uncommitted: list[FinalResult] = []
        self._committed_at = time.monotonic()
        self._penalties_before = self._penalties()

    def keep(self, student: str, stored: bytes) -> None:
        """The student's `stored` result is still current."""
        row = self._store.ledger[student]
        result = {} if row["status"] == "graded" else json.loads(stored)
        self._lines[student] = SummaryLine(
            student,
            row["status"],
            row["score"],
            notices=result.get("notices", ()),
            causes=result.get("causes", ()),
        )

    def record(self, provenance: Provenance, assessment: Assessment) -> None:
        try:
            provenance, assessment = _after_accepting(provenance, assessment)
            fingerprint = as_run(provenance.fingerprint, self._assignment)
            result = assessment.result | {
                "timestamp": provenance.time.timestamp,
                "fingerprint": "" if assessment.worth_retrying else fingerprint,
            }
            final = FinalResult(result, provenance)
            self._write(final, assessment.notebooks)
        except Exception as error:
            final = self._hold(provenance, "stored", error)
        self._enqueue(final)

    def record_failure(self, provenance: Provenance, step: str, error: Exception) -> None:
        """`step` completes the sentence "This submission could not be …"."""
        self._enqueue(self._hold(provenance, step, error))

    def commit(self) -> None:
        """Commit the waiting results together or, if that fails, one by one."""
        if self._try_to_commit(self._uncommitted):
            for final in self._uncommitted:
                if error := self._try_to_commit([final]):
                    held = self._hold(final.provenance, "stored", error)
                    self._summarise(held.result)
                    if self._try_to_commit([held]):
                        # Even with no feedback page, the hold must replace the earlier marks.
                        self._try_to_commit([held], with_pages=False)
        self._uncommitted.clear()
        self._committed_at = time.monotonic()

    def finish(self) -> list[SummaryLine]:
        """Commit, bring late penalties up to date, and return a line for each student."""
        self.commit()
        self._update_penalties()
        before, after = self._penalties_before, self._penalties()
        lines = []
        for student, line in sorted(self._lines.items()):
            old, new = before.get(student, 0.0), after.get(student, 0.0)
            moved = student in self._store.ledger and old != new
            lines.append(replace(line, penalties=(old, new)) if moved else line)
        return lines

    def _hold(self, provenance: Provenance, step: str, error: Exception) -> FinalResult:
        """Write a result with no marks and no fingerprint, so that the next run tries again."""
        folder = self._store.path(provenance.student).parent
        _raise_if_full(error, folder)
        result = empty_result(provenance.student, self._assignment.name) | {
            "status": "held",
            "notices": [failure_reason(step, error).text],
            "variant": provenance.variant_codes,
            "timestamp": provenance.time.timestamp,
            "content": provenance.content,
            "causes": [],
        }
        final = FinalResult(result, _having_seen(provenance, Seen({}, [], of_package())))
        try:
            self._write(final, {})
        except OSError as again:  # the summary still gives the cause
            _raise_if_full(again, folder)
        return final

    def _enqueue(self, final: FinalResult) -> None:
        self._summarise(final.result)
        self._uncommitted.append(final)
        if len(self._uncommitted) >= BATCH or time.monotonic() - self._committed_at > SAVE_EVERY:
            self.commit()

    def _summarise(self, result: Result) -> None:
        student, status = result["student"], result["status"]
        last = self._store.ledger.get(student)
        self._lines[student] = SummaryLine(
            student,
            status,
            _score(result),
            fresh=True,
            before=(last["status"], last["score"]) if last else None,
            notices=[] if status == "graded" else result["notices"],
            causes=result.get("causes", ()),
        )

    def _write(self, final: FinalResult, notebooks: Mapping[str, str]) -> None:
        given = self._assignment.files
        written = {
            **{f"{name}.ipynb": text.encode(errors="replace") for name, text in notebooks.items()},
            **{path: data for path, data in given.items() if path.lower().endswith(PICTURES)},
            **final.provenance.receipts,
            "results.json": _as_json(final.result),
        }
        folder = self._store.path(final.provenance.student).parent
        for name in {*RECEIPTS, *(path.name for path in folder.glob("*.ipynb"))} - written.keys():
            (folder / name).unlink(missing_ok=True)
        for name, data in written.items():
            files.write(folder / name, data)

    def _try_to_commit(
        self, batch: Sequence[FinalResult], *, with_pages: bool = True
    ) -> Exception | None:
        """Commit all of the batch, or none. Returns the error, if one result may have caused it."""
        store, results = self._store, [final.result for final in batch]
        provenances = [final.provenance for final in batch]
        try:
            rows = {final.provenance.student: self._ledger_row(final) for final in batch}
            repeated = {x.student for x in provenances if x.repeated}
            decisions = {x.student: x.decision for x in provenances if x.decision}
            with store.tables.transaction():
                reopened = store.gradebook.record(results, rows, repeated)
                save_decisions(store.tables, store.assignment, decisions)
                if with_pages:
                    self._write_pages(results)
        except GraderError:  # the gradebook or the course is at fault
            raise
        except Exception as error:
            _raise_if_full(error, store.course.path("feedback", store.assignment).parent)
            return error
        for student, cells in reopened.items():
            self._lines[student] = replace(self._lines[student], reopened=cells)
        return None

    def _ledger_row(self, final: FinalResult) -> Row:
        result, provenance = final.result, final.provenance
        row: Row = {
            "fingerprint": result["fingerprint"],  # blank if the next run is to try again
            "bundle": provenance.fingerprint,  # never blanked; the column is named as in 0.1.0
            "result": hashlib.sha256(_as_json(result)).hexdigest(),
            "content": result["content"],
            "timestamp": result["timestamp"] if provenance.time.known else "",
            "status": result["status"],
            "score": _score(result),
        }
        last = self._store.ledger.get(provenance.student)
        if last and (result["status"] == "refused" or not result["content"]):
            # If the earlier attempt is handed in again after this one, its time must still count.
            row |= {"content": last["content"], "timestamp": last["timestamp"]}
        return row

    def _update_penalties(self) -> None:
        """A new deadline or extension moves marks without any notebook being run."""
        with self._store.tables.transaction():
            late = self._store.gradebook.late()
        kept = [x.student for x in self._lines.values() if not x.fresh and x.student in late]
        for batch in batches(kept):
            results = [json.loads(data) for data in map(self._store.stored, batch) if data]
            with self._store.tables.transaction():
                self._write_pages(results)

    def _write_pages(self, results: Sequence[Result]) -> None:
        gradebook = self._store.gradebook
        gradebook.update_penalties([result["student"] for result in results])
        for adjusted in gradebook.adjusted(results):
            self._pages.write(adjusted)

    def _penalties(self) -> dict[str, float]:
        with self._store.tables.transaction():
            return self._store.gradebook.penalties()


def as_run(fingerprint: str, assignment: Assignment) -> str:
    """Marks from --no-sandbox may be exported, but a confined run grades that work again."""
    return fingerprint if assignment.confine else f"unconfined-{fingerprint}"


def _after_accepting(
    provenance: Provenance, assessment: Assessment
) -> tuple[Provenance, Assessment]:
    """Apply `settle --accept`, unless the marks or the reasons have changed since."""
    if "accept" not in provenance.decision.orders:
        return provenance, assessment
    causes = [reason.cause for reason in assessment.reasons if reason.lifted_by_accept]
    now = Seen(scores_of(assessment.result), causes, of_package())
    stands = (provenance.decision.seen or now).covers(now)
    return _having_seen(provenance, now), assessment.accepted() if stands else assessment


def _having_seen(provenance: Provenance, now: Seen) -> Provenance:
    """An order to accept is for what the first run after it finds, even if that run fails."""
    decision = provenance.decision
    if "accept" not in decision.orders or decision.seen:
        return provenance
    return replace(provenance, decision=replace(decision, seen=now))


def _as_json(result: Result) -> bytes:
    return json.dumps(result).encode()


def _score(result: Result) -> float:
    return round(sum(marks["score"] for marks in result["questions"].values()), 6)


def _raise_if_full(error: Exception, folder: Path) -> None:
    """A failed write does not say to which file, so `folder` is named instead."""
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        raise OSError(error.errno, error.strerror, error.filename or str(folder)) from error
