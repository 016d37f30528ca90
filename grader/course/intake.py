"""Read one submission of a course, with what the course knows of it: decisions, times, history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from grader.course.variants import Seals
from grader.errors import GraderError
from grader.grading.assignment import Assignment
from grader.grading.read import CourseContext, read_submission
from grader.grading.records import Reason, Submission
from grader.store.attempts import TIMESTAMP, UNDATED
from grader.store.clock import SECRET, Clock
from grader.store.decisions import Decision
from grader.store.followed_links import FollowedLinks
from grader.store.gradebook.tables import Row
from grader.store.results import ResultStore
from grader.submissions.finding import find_notebooks
from grader.submissions.gathering import RECEIPTS, SubmittedFiles

MAX_RECEIPT = 4096  # bytes; receipts stay in memory until their batch is saved


@dataclass(frozen=True)
class HandInTime:
    """The time that counts for lateness, and what staff are told about it."""

    timestamp: str | None = None  # ISO 8601 in UTC. None is on time, if it is `known`
    known: bool = True
    notices: Sequence[str] = ()
    reasons: Sequence[Reason] = ()

    @property
    def moment(self) -> datetime | None:
        return datetime.fromisoformat(self.timestamp) if self.timestamp else None


@dataclass(frozen=True)
class Provenance:
    """What is recorded beside a submission's marks. It waits here while a worker grades."""

    student: str
    fingerprint: str = ""
    content: str = ""
    variant_codes: str = ""
    time: HandInTime = HandInTime(known=False)
    receipts: Mapping[str, bytes] = field(default_factory=dict)
    decision: Decision = field(default_factory=Decision)
    repeated: bool = False  # the same work was graded before


class Intake:
    """Reads the submissions to one assignment, and writes nothing."""

    def __init__(self, store: ResultStore, assignment: Assignment) -> None:
        self._store = store
        self._course = store.course
        self._assignment = assignment
        self._clock = Clock.of(store.course.config)
        self.links = FollowedLinks(store.course, assignment.name)

    def look_again(self) -> None:
        """Work may have been collected from the exchange since this was made."""
        self.links = FollowedLinks(self._course, self._assignment.name)

    def read(
        self, student: str, submitted: SubmittedFiles, fingerprint: str
    ) -> tuple[Provenance, Submission]:
        assignment, last = self._assignment, self._store.ledger.get(student)
        decision = self._store.decision(student, submitted)
        chosen_files = decision.orders.get("files", ())
        submitted = self.links.without(student, submitted)
        found = find_notebooks(submitted, assignment.issued, chosen_files, assignment.handout)
        repeated = last is not None and (
            last["content"] == found.content
            or self._store.old_results.is_repeat(student, found, submitted, last)
        )
        receipts = _receipts(submitted)
        time = self._time(decision, receipts, last if repeated else None)
        reviewed = ["Staff reviewed this submission."] if decision else []
        context = CourseContext(
            chosen_files=chosen_files,
            chosen_variant=decision.orders.get("variant"),
            released=self._released(student),
            notices=[*reviewed, *time.notices],
            reasons=time.reasons,
        )
        submission = read_submission(assignment, student, found, context)
        provenance = Provenance(
            student=student,
            fingerprint=fingerprint,
            content=submission.content,
            variant_codes=submission.variant_codes,
            time=time,
            receipts=receipts,
            decision=decision,
            repeated=repeated,
        )
        return provenance, submission

    def time_of(self, student: str, submitted: SubmittedFiles, content: str) -> HandInTime:
        """The time that `read` would give these files, whose work has the digest `content`."""
        last = self._store.ledger.get(student)
        same_work = last if last and last["content"] == content else None
        return self._time(self._store.decision(student, submitted), _receipts(submitted), same_work)

    def _released(self, student: str) -> dict[tuple[str, str], bytes]:
        if not (variant := self._assignment.personal_variant(student)):
            return {}
        notebooks = self._seals.notebooks(student, variant)
        return {(name, variant.code): data for name, data in notebooks.items()}

    @cached_property
    def _seals(self) -> Seals:
        return Seals(self._course, self._course.question_list(self._assignment.name))

    def _time(
        self, decision: Decision, receipts: Mapping[str, bytes], same_work: Row | None
    ) -> HandInTime:
        """`same_work` is the ledger's row, if that is for an earlier attempt with this content."""
        if "handed_in" in decision.orders:
            return HandInTime(decision.orders["handed_in"])
        earlier = same_work["timestamp"] if same_work else ""  # "" is unknown, and None on time
        try:
            stated = self._stated_time(receipts)
        except GraderError as problem:
            if earlier != "":
                return HandInTime(earlier)
            if UNDATED in receipts and not self._store.gradebook.lateness.matters:
                return HandInTime(known=False)
            text = f"{problem} Settle it with --handed-in TIME or --on-time."
            return HandInTime(known=False, reasons=[Reason(text, lifted_by_accept=False)])
        if stated is None:
            return HandInTime()
        if earlier and (first := datetime.fromisoformat(earlier)) < stated:
            notice = "The same work was handed in before, so that time counts."
            return HandInTime(first.isoformat(), notices=[notice])
        return HandInTime(stated.isoformat())

    def _stated_time(self, receipts: Mapping[str, bytes]) -> datetime | None:
        """None for work that is on time. Raises if that is not known."""
        stamp = receipts.get(TIMESTAMP, b"")
        if not stamp.strip():
            if why := receipts.get(UNDATED, b"")[:200].decode(errors="replace").strip():
                raise GraderError(why)
            return None
        zone = self._course.settings.zone
        try:
            return self._clock.timestamp(stamp, zone, submitted=SECRET in receipts)
        except GraderError as error:
            raise GraderError(f"{TIMESTAMP} cannot be read: {error}") from None


def _receipts(submitted: SubmittedFiles) -> dict[str, bytes]:
    return {x: submitted.files[x][:MAX_RECEIPT] for x in RECEIPTS if x in submitted.files}
