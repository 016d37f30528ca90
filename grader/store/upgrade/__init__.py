"""What release 0.1.0 stored in another form: its decisions, and its digests of graded work."""

import hashlib
import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from grader.authoring.loading import BANK
from grader.judge.results import Result, scores_of
from grader.sandbox.limits import Limits
from grader.store.attempts import TIMESTAMP, UNDATED
from grader.store.clock import Clock
from grader.store.decisions import Decision, Seen
from grader.store.dependencies import PACKAGE, files_used_by
from grader.store.fingerprint import digest
from grader.store.folder import read_store
from grader.store.gradebook.cells import Cells
from grader.store.gradebook.late import Lateness
from grader.store.gradebook.tables import Row
from grader.store.kinds import Kind
from grader.submissions.finding import FoundNotebooks
from grader.submissions.gathering import SubmittedFiles

BANK_DIGESTS = Path(__file__).with_name("bank-0.1.0.json")
CONTENT_LENGTH = 64  # of its digests of work; later ones are shorter


class OldResults:
    """Results of 0.1.0 stand until the next `autograde`, if only our own files have changed."""

    def __init__(self, kind: Kind, cells: Cells, lateness: Lateness) -> None:
        self.kind, self.course, self.assignment = kind, kind.course, kind.name
        self.cells, self.lateness = cells, lateness

    def decisions(self) -> dict[str, Decision]:
        stored = read_store(self.course.private / "settled" / f"{self.assignment}.json")
        decisions = {}
        for student, old_orders in stored.get("students", {}).items():
            orders = {key: old_orders[key] for key in old_orders if key not in ("work", "accept")}
            seen = self._accepted(student) if "accept" in old_orders else None
            orders |= {"accept": 1} if seen else {}
            decisions[student] = Decision(old_orders["work"], orders, seen, as_in_0_1_0=old_orders)
        return decisions

    def stands(self, student: str, submitted: SubmittedFiles, decision: Decision, row: Row) -> bool:
        if decision and not decision.as_in_0_1_0:
            return False
        own = self.kind.own_variant(student)
        zone = self.course.settings.zone.key + Clock.of(self.course.config).label
        undated = UNDATED in submitted.files and self.lateness.matters
        old_orders = decision.as_in_0_1_0 or {}
        if row["bundle"] != digest(
            self._questions, submitted.digest, own, old_orders, zone, undated
        ):
            return False
        path = self._folder(student) / "results.json"
        return self._last_edit <= path.stat().st_mtime and self._fits(json.loads(path.read_bytes()))

    def stands_archived(self, stored: bytes | None) -> bool:
        """For a course that was put away without submitted/, whose marks 0.1.0 still exported.

        Its digest cannot be checked without the work, so file times decide for the questions too.
        """
        if not stored:
            return False
        result = json.loads(stored)
        if len(result["content"]) != CONTENT_LENGTH or not self._fits(result):
            return False
        questions = [Path(file.path) for file in self.kind.questions.files]
        edits = [x.stat().st_mtime for x in questions if not x.is_relative_to(PACKAGE)]
        graded_at = (self._folder(result["student"]) / "results.json").stat().st_mtime
        return max([self._last_edit, *edits]) <= graded_at

    def is_repeat(
        self, student: str, found: FoundNotebooks, submitted: SubmittedFiles, row: Row
    ) -> bool:
        """Whether 0.1.0 graded this work. Its digest left pasted pictures out."""
        if len(row["content"]) != CONTENT_LENGTH:
            return False
        cells = found.notebooks
        work = [
            (name, [(x.kind, x.source.strip()) for x in cells[name] if x.source.strip()])
            for name in cells
        ]
        old = hashlib.sha256(ascii((work, sorted(found.files.items()))).encode()).hexdigest()
        if old != row["content"]:
            return False
        receipt = self._folder(student) / TIMESTAMP
        same_time = submitted.files.get(TIMESTAMP) == (
            receipt.read_bytes() if receipt.exists() else None
        )
        return same_time or not any(x.attachments for name in cells for x in cells[name])

    def _accepted(self, student: str) -> Seen | None:
        with suppress(OSError, ValueError):  # without the marks, nobody knows what was accepted
            result = json.loads((self._folder(student) / "results.json").read_bytes())
            if result["status"] == "graded":
                return Seen(scores_of(result), causes=None)
        return None

    def _fits(self, result: Result) -> bool:
        """A build since then may have changed what the gradebook's cells are worth."""
        marks = (*result["questions"].values(), *result["written"])
        worth = {(x["notebook"], x["cell"]): x["max_score"] for x in marks}
        now = {(x["notebook"], x["name"]): x["max_score"] for x in self.cells.graded}
        return result["status"] != "graded" or worth == now

    def _folder(self, student: str) -> Path:
        return self.course.path("autograded", self.assignment, student)

    @cached_property
    def _questions(self) -> str:
        bank = json.loads(BANK_DIGESTS.read_bytes())
        return digest(
            [
                bank.get(x.name) if Path(x.path).is_relative_to(BANK) else x.digest
                for x in self.kind.questions.files
            ]
        )

    @cached_property
    def _last_edit(self) -> float:
        """Of the course's files that 0.1.0 kept no digest of, so that only their times can tell."""
        course, name = self.course, self.assignment
        paths = [course.path("source", name) / path for path in course.supporting(name)]
        paths += [
            path for file in self.kind.questions.files for path in files_used_by(file, course.root)
        ]
        notebooks = course.path("release", name).glob("*.ipynb")
        paths += [path for path in notebooks if self.kind.decides_marks(path.name)]
        if course.settings.limits != Limits():
            paths.append(course.root / "course.toml")
        return max((x.stat().st_mtime for x in paths if not x.is_relative_to(PACKAGE)), default=0)
