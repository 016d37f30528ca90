"""The record of every version of an assignment that was issued, and to whom.

Students are marked against the numbers stored here, whatever a question's file draws today.
"""

import hashlib
from collections.abc import Iterable

from grader.batch.paper import Variant
from grader.course.folder import Course, read_store, write_store
from grader.course.ids import ById
from grader.errors import GraderError

SHARED = "shared-"


class Register:
    def __init__(self, course: Course, assignment: str) -> None:
        self.assignment = assignment
        self.path = course.root / "issued" / f"{assignment}.json"
        stored = read_store(self.path)
        self.shared: str = stored.get("shared", "")  # the code of the version in release/
        self.numbers: dict[str, dict[str, str]] = stored.get("numbers", {})  # by code
        self.groups: dict[str, str] = stored.get("groups", {})  # name -> code
        self.students: ById[str] = ById(stored.get("students", {}))  # id -> code

    def save(self) -> None:
        owners = {"groups": self.groups, "students": dict(self.students)}
        write_store(self.path, {"shared": self.shared, **owners, "numbers": self.numbers})

    def variant(self, code: str) -> Variant:
        if code not in self.numbers:
            why = f"{self.path} lacks a version" if code else f"{self.assignment} is not built yet"
            raise GraderError(f"{why}. Run `grader build {self.assignment}`.")
        return Variant(code, self.numbers[code])

    def own(self, student: str) -> Variant:
        return self.variant(self.students.get(student, self.shared))

    def share(self, numbers: dict[str, str], identity: object) -> Variant:
        """Make these the shared numbers. Notebooks with earlier ones are still marked rightly."""
        digest = hashlib.sha256(ascii((self.assignment, identity)).encode()).hexdigest()
        self.shared = SHARED + digest[:6]
        self.numbers.setdefault(self.shared, {})
        for code in (code for code in self.numbers if code.startswith(SHARED)):
            self.numbers[code] = numbers | self.numbers[code]
        return self.variant(self.shared)

    def may_use(self, student: str, code: str) -> bool:
        if student in self.students:
            return code == self.students[student]
        if self.groups and not self.students:  # an LMS handed them out, and we know not to whom
            return code in self.groups.values()
        return code.startswith(SHARED) and code in self.numbers

    def whose(self, code: str) -> str:
        if code not in self.numbers:
            return f"the version {code}, which was never issued for {self.assignment}"
        owners = [name for name, other in self.groups.items() if other == code]
        owners = owners or [name for name, other in self.students.items() if other == code]
        return f"the version issued to {', '.join(owners)}" if owners else "the shared version"

    def variants(self, codes: str, notebooks: Iterable[str]) -> dict[str, Variant]:
        """Undo `codes_of`."""
        names = list(notebooks)
        each = (codes.split("+") + [codes.partition("+")[0]] * len(names))[: len(names)]
        return dict(zip(names, map(self.variant, each), strict=True))


def codes_of(variants: dict[str, Variant]) -> str:
    """One code if all notebooks are of one version, as they nearly always are."""
    codes = [variant.code for variant in variants.values()]
    return "+".join(codes if len(set(codes)) > 1 else codes[:1])
