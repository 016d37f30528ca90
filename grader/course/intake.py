"""Prepare one submission for a worker, and turn what comes back into its result."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from grader.batch.paper import Graded, Job, Paper, Variant
from grader.course.deadlines import parse_time
from grader.course.folder import Course, read_store, write_store
from grader.course.register import Register, codes_of
from grader.course.tables import Row
from grader.errors import GraderError
from grader.judge.results import Result, unread
from grader.notebooks.finding import Submission, carried_version, find_notebooks
from grader.notebooks.gathering import RECEIPTS, Bundle, gather


@dataclass
class Pending:
    """A submission that is being graded."""

    result: Result
    bundle: str  # the digest of its files
    receipts: dict[str, bytes]
    doubts: list[str] = field(default_factory=list)
    accepted: bool = False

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
        reasons = [] if self.accepted else self.doubts + graded.faults
        result["status"] = "held" if reasons else "graded"
        result["notices"] = reasons + result["notices"] + graded.notices
        if graded.faults and reasons:
            result["fingerprint"] = ""  # the fault may pass, so the next run tries again


class Intake:
    def __init__(self, course: Course, assignment: str, paper: Paper) -> None:
        self.course, self.assignment, self.paper = course, assignment, paper
        self.register = Register(course, assignment) if paper.syllabus else None
        self.rulings = read_store(course.private / "settled" / f"{assignment}.json").get(
            "students", {}
        )

    def fingerprint(self, student: str, bundle: str) -> str:
        own = self.register and self.register.own(student)
        facts = (
            self.paper.digest,
            bundle,
            own,
            self._ruling(student, bundle),
            self.course.settings.zone.key,
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def prepare(self, student: str, bundle: Bundle, last: Row | None) -> tuple[Pending, Job]:
        """`last` is the ledger's note on this student's previous submission."""
        ruling = self._ruling(student, bundle.digest)
        found = find_notebooks(bundle, self.paper.issued, ruling.get("files", ()))
        variants = self._variants(student, found, ruling.get("variant")) if found.notebooks else ()
        result: Result = {
            **unread(student, self.assignment),
            "notices": found.notices + ["Staff reviewed this submission."] * bool(ruling),
            "variant": codes_of(variants[0]) if variants else "",
            "content": found.content,
            "fingerprint": self.fingerprint(student, bundle.digest),
        }
        try:
            self._date(result, bundle, last)
        except GraderError as error:
            found.doubts.append(f"timestamp.txt cannot be read: {error}")
        receipts = {name: bundle.files[name] for name in RECEIPTS if name in bundle.files}
        pending = Pending(result, bundle.digest, receipts, found.doubts, bool(ruling.get("accept")))
        return pending, Job(found.notebooks, found.files, variants)

    def _ruling(self, student: str, bundle: str) -> dict[str, Any]:
        ruling: dict[str, Any] = self.rulings.get(student, {})
        return ruling if ruling.get("bundle") == bundle else {}

    def _date(self, result: Result, bundle: Bundle, last: Row | None) -> None:
        if not (
            text := bundle.files.get("timestamp.txt", b"")[:200].decode(errors="replace").strip()
        ):
            return
        handed_in = parse_time(text, self.course.settings.zone)
        if last and last["timestamp"] and last["content"] == result["content"]:
            first = datetime.fromisoformat(last["timestamp"])
            if first < handed_in:
                result["notices"].append("The same work was handed in before, so that time counts.")
                handed_in = first
        result["timestamp"] = handed_in.isoformat()

    def _variants(
        self, student: str, found: Submission, ruled: str | None
    ) -> tuple[dict[str, Variant], ...]:
        """The version to mark each notebook against; a second set if a person must choose."""
        if not (register := self.register):
            return (dict.fromkeys(self.paper.issued, Variant()),)
        stated = {name: carried_version(cells) for name, cells in found.notebooks.items()}
        codes = {name: version[2] for name, version in stated.items() if version}
        allowed = [code for code in codes.values() if register.may_use(student, code)]
        default = register.variant(allowed[0]) if allowed else register.own(student)
        own, doubts = dict.fromkeys(self.paper.issued, default), []
        carried: dict[str, Variant] = {}
        for name, code in codes.items():
            if code in allowed:
                own[name] = register.variant(code)
            else:
                doubts.append(f"{name}.ipynb carries {register.whose(code)}.")
                carried |= {name: register.variant(code)} if code in register.numbers else {}
        if not codes and register.groups and student not in register.students:
            doubts.append("No notebook says which group's version it is.")
        if ruled:
            return (own | carried if ruled == "carried" else own,)
        found.doubts += doubts
        return (own, own | carried) if carried else (own,)


def settle(course: Course, assignment: str, student: str, ruling: dict[str, Any]) -> None:
    """Keep a decision on the files as they are now. It lapses if the student hands in others."""
    bundle = gather(course.path("submitted", assignment, student))
    for name in ruling.get("files", ()):
        if name not in bundle.files:
            raise GraderError(
                f"{student} handed in no file {name!r}, but: {', '.join(bundle.files)}."
            )
    path = course.private / "settled" / f"{assignment}.json"
    rulings = read_store(path).get("students", {})
    earlier = rulings.get(student, {})
    earlier = earlier if earlier.get("bundle") == bundle.digest else {}
    rulings[student] = earlier | ruling | {"bundle": bundle.digest}
    write_store(path, {"students": rulings})
