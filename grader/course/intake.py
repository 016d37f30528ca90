"""Prepare one submission for a worker, and turn what comes back into its result."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any

from grader.batch.paper import Graded, Job, Paper, Reason, Variant
from grader.course.clock import Clock
from grader.course.deadlines import parse_timestamp
from grader.course.folder import Course, read_store, write_store
from grader.course.followed_links import FollowedLinks
from grader.course.late import Lateness
from grader.course.lms.attempts import TIMESTAMP, UNDATED
from grader.course.register import Register, codes_of
from grader.course.tables import Row
from grader.course.variants import folder_of
from grader.errors import GraderError
from grader.judge.results import Result, unread
from grader.notebooks.copies import Restored, restore_names
from grader.notebooks.finding import (
    Handout,
    Submission,
    carried_version,
    find_notebooks,
    handout_of,
)
from grader.notebooks.gathering import RECEIPTS, Bundle, gather
from grader.questions import blaming

Ruling = dict[str, Any]

MAX_QUOTED = 16 * 2**20  # bytes of files that a digest may quote whole
MAX_RECEIPT = 4096  # bytes; receipts stay in memory until their batch is saved

_GIVE_TIME = "Settle it with --handed-in TIME or --on-time."


@dataclass
class Pending:
    """A submission that is being graded."""

    result: Result
    basis: str
    receipts: dict[str, bytes]
    doubts: list[str] = field(default_factory=list)
    accepted: bool = False
    undated: bool = False
    blocks: list[str] = field(default_factory=list)  # what accepting the marks cannot answer
    ambiguous: list[str] = field(default_factory=list)  # doubts that matter if marks are lost

    def finish(self, attempts: list[Graded]) -> None:
        """`attempts` holds the marks under the student's own version, then under a carried one."""
        if not attempts:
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
        found = [] if self.accepted else [*map(Reason, self.doubts), *graded.reasons]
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


class Intake:
    def __init__(self, course: Course, assignment: str, lateness: Lateness) -> None:
        self.course, self.assignment, self.lateness = course, assignment, lateness
        generated = course.is_generated(assignment)
        self.register = Register(course, assignment) if generated else None
        questions = course.syllabus(assignment).files if generated else []
        with blaming(*questions):
            self._questions = _digest([file.digest for file in questions])
        self._store = course.private / "settled" / f"{assignment}.json"
        self._rulings: dict[str, Ruling] = read_store(self._store).get("students", {})
        self._clock, self._links = Clock.of(course.config), FollowedLinks(course, assignment)

    def basis(self, student: str, bundle: Bundle) -> str:
        """A digest of the work and the rules. Marks that were given on another basis are stale."""
        own = self.register and self.register.own(student)
        undated = UNDATED in bundle.files and self.lateness.matters
        ruling, zone = self._ruling(student, bundle), self.course.settings.zone.key
        zone += self._clock.label
        return _digest(self._questions, bundle.digest, own, ruling, zone, undated)

    def prepare(
        self, paper: Paper, student: str, bundle: Bundle, basis: str, last: Row | None
    ) -> tuple[Pending, Job]:
        """`last` is the ledger's note on this student's previous submission."""
        ruling = self._ruling(student, bundle)
        bundle = self._links.without(student, bundle)
        found = find_notebooks(bundle, paper.issued, ruling.get("files", ()), self._handout)
        variants = (
            self._variants(paper, student, found, ruling.get("variant")) if found.notebooks else ()
        )
        restored = _restored(paper, found, ruling)
        found.notices += restored.notices
        result: Result = {
            **unread(student, self.assignment),
            "notices": found.notices + ["Staff reviewed this submission."] * bool(ruling),
            "variant": codes_of(variants[0]) if variants else "",
            "content": _content(found),
            "fingerprint": fingerprint(paper, basis),
        }
        receipts = {x: bundle.files[x][:MAX_RECEIPT] for x in RECEIPTS if x in bundle.files}
        accepted = ruling.get("accept") == self._questions
        pending = Pending(
            result, basis, receipts, found.doubts, accepted, ambiguous=restored.ambiguous
        )
        if "handed_in" in ruling:
            result["timestamp"] = ruling["handed_in"]
        else:
            self._date(pending, last if last and last["content"] == result["content"] else None)
        own = {name: data for name, data in found.files.items() if name not in paper.files}
        files = own | restored.files if found.notebooks else {}
        released = self._released(paper, student)
        return pending, Job(
            found.notebooks, files, variants, released, found.elsewhere, found.handed_out
        )

    def settle(self, student: str, ruling: Ruling) -> None:
        """Keep a decision on the work as it is now. It lapses if the student hands in other."""
        bundle = gather(self.course.path("submitted", self.assignment, student))
        for name in ruling.get("files", ()):
            if name not in bundle.files:
                raise GraderError(
                    f"{student} handed in no file {name!r}, but: {', '.join(bundle.files)}."
                )
        if ruling.get("accept"):  # staff accept the marks they saw, not those of edited questions
            ruling = ruling | {"accept": self._questions}
        self._rulings[student] = self._ruling(student, bundle) | ruling | {"work": _work(bundle)}
        write_store(self._store, {"students": self._rulings})

    @cached_property
    def _handout(self) -> Handout:
        return handout_of(gather(self.course.path("release", self.assignment).resolve()))

    def _released(self, paper: Paper, student: str) -> dict[tuple[str, str], bytes]:
        if not (code := self.register and self.register.students.get(student)):
            return {}
        folder = folder_of(self.course, self.assignment, student)
        paths = {(name, code): folder / f"{name}.ipynb" for name in paper.issued}
        return {key: path.read_bytes() for key, path in paths.items() if path.exists()}

    def _ruling(self, student: str, bundle: Bundle) -> Ruling:
        ruling = self._rulings.get(student)
        return ruling if ruling and ruling.get("work") == _work(bundle) else {}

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
        stamp, why = (
            receipts.get(name, b"")[:200].decode(errors="replace") for name in (TIMESTAMP, UNDATED)
        )
        if why.strip() and not stamp.strip():
            raise GraderError(why.strip())
        if moment := self._clock.read(stamp.strip(), submitted="submission_secret.txt" in receipts):
            return moment
        try:
            return parse_timestamp(stamp, self.course.settings.zone) if stamp.strip() else None
        except GraderError as error:
            raise GraderError(f"{TIMESTAMP} cannot be read: {error}") from None

    def _variants(
        self, paper: Paper, student: str, found: Submission, ruled: str | None
    ) -> tuple[dict[str, Variant], ...]:
        """The version to mark each notebook against; a second set if a person must choose."""
        if not (register := self.register):
            return (dict.fromkeys(paper.issued, Variant()),)
        stated = {name: carried_version(cells) for name, cells in found.notebooks.items()}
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
        found.doubts += doubts
        return (own, own | carried) if carried else (own,)


def fingerprint(paper: Paper, basis: str) -> str:
    """Changes with anything that marks depend on, our own code and the limits included."""
    return _digest(paper.digest, basis)


def _restored(paper: Paper, found: Submission, ruling: Ruling) -> Restored:
    own = (x.source for cells in found.notebooks.values() for x in cells if x.kind == "code")
    issued = (x for cells in paper.issued.values() for x in cells if x["cell_type"] == "code")
    code = chain(own, (x.get("whole") or x["source"] for x in issued))
    return restore_names(found.files, paper.files, code, ruling.get("files", ()))


def _content(found: Submission) -> str:
    """Quoting a file takes eight times its size, so large ones stand by their digests."""
    if sum(map(len, found.files.values())) <= MAX_QUOTED:
        return found.content
    digests = {name: hashlib.sha256(data).digest() for name, data in found.files.items()}
    return replace(found, files=digests).content


def _work(bundle: Bundle) -> str:
    files = {name: data for name, data in bundle.files.items() if name not in RECEIPTS}
    return Bundle(files, bundle.left_out).digest


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
