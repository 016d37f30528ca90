"""Prepare one submission for a worker, and turn what comes back into its result."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import chain

from grader.course.variants import Seals
from grader.errors import GraderError
from grader.grading.assignment import Assignment, Graded, Job, Reason, Variant
from grader.judge.results import Result, scores_of, unread
from grader.store.attempts import TIMESTAMP, UNDATED
from grader.store.clock import SECRET, Clock
from grader.store.decisions import Decision, Seen
from grader.store.fingerprint import of_software
from grader.store.followed_links import FollowedLinks
from grader.store.gradebook.tables import Row
from grader.store.issued import IssuedVariants, codes_of
from grader.store.results import ResultStore
from grader.submissions.copies import Restored, restore_names
from grader.submissions.finding import (
    FoundNotebooks,
    Handout,
    find_notebooks,
    handout_of,
    replaced_files,
    stamp_of,
)
from grader.submissions.gathering import RECEIPTS, SubmittedFiles, gather
from grader.submissions.loose import is_picture_or_scan

MAX_RECEIPT = 4096  # bytes; receipts stay in memory until their batch is saved

_GIVE_TIME = "Settle it with --handed-in TIME or --on-time."


@dataclass
class Pending:
    """A submission that is being graded."""

    result: Result
    fingerprint: str
    receipts: dict[str, bytes]
    doubts: list[str] = field(default_factory=list)
    decision: Decision = field(default_factory=Decision)
    repeated: bool = False  # the same work was graded before
    undated: bool = False
    blocks: list[str] = field(default_factory=list)  # what accepting the marks cannot answer
    ambiguous: list[str] = field(default_factory=list)  # doubts that matter if marks are lost

    def finish(self, attempts: list[Graded]) -> None:
        """`attempts` holds the marks under the student's own version, then under a carried one."""
        if not attempts:
            self._review([])
            return
        graded, result = attempts[0], self.result
        result["questions"], result["written"] = graded.questions, graded.written
        if len(attempts) > 1:
            self.doubts.append(
                f"It earns {graded.score:g} automatic points under the student's own version, "
                f"and {attempts[1].score:g} under the one it carries."
            )
        if any(x["score"] < x["max_score"] for x in graded.questions.values()):
            self.doubts += self.ambiguous
        found = self._review([*map(Reason, self.doubts), *graded.reasons])
        reasons = self.blocks + [reason.text for reason in found]
        result["causes"] = list(dict.fromkeys(reason.cause for reason in found if reason.cause))
        result["status"] = "held" if reasons else "graded"
        result["notices"] = reasons + result["notices"] + graded.notices
        if graded.reasons:
            result["fingerprint"] = ""  # the fault may pass, so the next run tries again

    def fail(self, reason: str) -> None:
        """Hold the submission with no marks. The next run tries again."""
        self.result |= {"status": "held", "notices": [reason], "fingerprint": ""}
        self.result |= {"questions": {}, "written": [], "causes": []}
        self._review([])

    def _review(self, reasons: list[Reason]) -> list[Reason]:
        """The reasons that still hold it. Staff accept only the run that follows their order."""
        if "accept" not in self.decision.orders:
            return reasons
        now = Seen(scores_of(self.result), [reason.cause for reason in reasons], of_software())
        seen = self.decision.seen or now
        self.decision = replace(self.decision, seen=seen)
        return [] if seen.covers(now) else reasons


class Intake:
    def __init__(self, store: ResultStore) -> None:
        course, assignment = store.course, store.assignment
        self.course, self.assignment, self.lateness = course, assignment, store.gradebook.lateness
        self.register = (
            IssuedVariants(course, assignment) if course.is_generated(assignment) else None
        )
        self._clock, self._links = Clock.of(course.config), FollowedLinks(course, assignment)
        self._store = store

    def prepare(
        self,
        paper: Assignment,
        student: str,
        bundle: SubmittedFiles,
        fingerprint: str,
        last: Row | None,
    ) -> tuple[Pending, Job]:
        """`last` is the ledger's note on this student's previous submission."""
        decision = self._store.decision(student, bundle)
        orders = decision.orders
        bundle = self._links.without(student, bundle)
        found = find_notebooks(bundle, paper.issued, orders.get("files", ()), self._handout)
        variants = (
            self._variants(paper, student, found, orders.get("variant")) if found.notebooks else ()
        )
        restored = _restored(paper, found, orders.get("files", ()))
        found.notices += restored.notices + replaced_files(found, paper.files)
        result: Result = {
            **unread(student, self.assignment),
            "notices": found.notices + ["Staff reviewed this submission."] * bool(orders),
            "variant": codes_of(variants[0]) if variants else "",
            "content": found.content,
            "fingerprint": as_run(fingerprint, paper),
        }
        receipts = {x: bundle.files[x][:MAX_RECEIPT] for x in RECEIPTS if x in bundle.files}
        repeated = last is not None and (
            last["content"] == result["content"]
            or self._store.old_results.is_repeat(student, found, bundle, last)
        )
        pending = Pending(result, fingerprint, receipts, found.reasons, decision, repeated)
        pending.ambiguous = restored.ambiguous
        if "handed_in" in orders:
            result["timestamp"] = orders["handed_in"]
        else:
            self._date(pending, last if repeated else None)
        # A picture of ours that they drew on is for the marker. Code runs with the course's files.
        drawn_on = {x for x in found.files.keys() - found.handed_out if is_picture_or_scan(x)}
        own = {x: data for x, data in found.files.items() if x not in paper.files or x in drawn_on}
        files = own | restored.files if found.notebooks else {}
        released = self._released(student)
        return pending, Job(
            found.notebooks, files, variants, released, found.elsewhere, found.handed_out
        )

    @cached_property
    def _handout(self) -> Handout:
        return handout_of(gather(self.course.path("release", self.assignment).resolve()))

    @cached_property
    def _seals(self) -> Seals:
        return Seals(self.course, self.course.syllabus(self.assignment))

    def _released(self, student: str) -> dict[tuple[str, str], bytes]:
        if not (self.register and student in self.register.students):
            return {}
        own = self.register.own(student)
        return {(x, own.code): data for x, data in self._seals.notebooks(student, own).items()}

    def _date(self, pending: Pending, twin: Row | None) -> None:
        """`twin` is the note on the same work, if that was handed in before."""
        result = pending.result
        try:
            handed_in = self._stated_time(pending.receipts)
        except GraderError as unknown:
            if twin and twin["timestamp"] != "":
                result["timestamp"] = twin["timestamp"]
                return
            pending.undated = True
            if self.lateness.matters or UNDATED not in pending.receipts:
                pending.blocks.append(f"{unknown} {_GIVE_TIME}")
            return
        first = twin and twin["timestamp"] and datetime.fromisoformat(twin["timestamp"])
        if handed_in and isinstance(first, datetime) and first < handed_in:
            result["notices"].append("The same work was handed in before, so that time counts.")
            handed_in = first
        result["timestamp"] = handed_in.isoformat() if handed_in else None

    def _stated_time(self, receipts: dict[str, bytes]) -> datetime | None:
        """None for work that is on time. Raises if that is not known."""
        stamp = receipts.get(TIMESTAMP, b"")
        if not stamp.strip():
            if why := receipts.get(UNDATED, b"")[:200].decode(errors="replace").strip():
                raise GraderError(why)
            return None
        zone = self.course.settings.zone
        try:
            return self._clock.timestamp(stamp, zone, submitted=SECRET in receipts)
        except GraderError as error:
            raise GraderError(f"{TIMESTAMP} cannot be read: {error}") from None

    def _variants(
        self, paper: Assignment, student: str, found: FoundNotebooks, ruled: str | None
    ) -> tuple[dict[str, Variant], ...]:
        """The version to mark each notebook against; a second set if a person must choose."""
        if not (register := self.register):
            return (dict.fromkeys(paper.issued, Variant()),)
        stated = {name: stamp_of(cells) for name, cells in found.notebooks.items()}
        codes = {name: version[2] for name, version in stated.items() if version}
        allowed = [code for code in codes.values() if register.may_use(student, code)]
        default = register.variant(allowed[0]) if allowed else register.own(student)
        own, doubts = dict.fromkeys(paper.issued, default), []
        carried: dict[str, Variant] = {}
        for name, code in codes.items():
            if code in allowed:
                own[name] = register.variant(code)
            else:
                doubts.append(f"{name}.ipynb carries {register.whose(code)}.")
                carried |= {name: register.variant(code)} if code in register.numbers else {}
        if not codes and register.groups and student not in register.students:
            doubts.append("No notebook says which group's version it is.")
        known = all(code in register.numbers for code in codes.values())
        if ruled == "own" or (ruled and codes and known):
            return (own | carried if ruled == "carried" else own,)
        found.reasons += doubts
        return (own, own | carried) if carried else (own,)


def as_run(fingerprint: str, paper: Assignment) -> str:
    """Marks from --no-sandbox may be exported, but a confined run does not take them over."""
    return fingerprint if paper.confine else f"unconfined-{fingerprint}"


def _restored(paper: Assignment, found: FoundNotebooks, chosen: Collection[str]) -> Restored:
    own = (x.source for cells in found.notebooks.values() for x in cells if x.kind == "code")
    issued = (x for cells in paper.issued.values() for x in cells if x["cell_type"] == "code")
    code = chain(own, (x.get("whole") or x["source"] for x in issued))
    return restore_names(found.files, paper.files, code, chosen)
