"""The record of every version of an assignment that was issued, and to whom.

Students are marked against the numbers stored here, whatever a question's file draws today.
"""

import hashlib
from collections.abc import Iterable

from grader.errors import GraderError
from grader.grading.assignment import Variant
from grader.store.folder import Course, read_store, write_store
from grader.store.ids import ById

SHARED = "shared-"


class IssuedVariants:
    def __init__(self, course: Course, assignment: str) -> None:
        self.assignment = assignment
        self.path = course.root / "issued" / f"{assignment}.json"
        stored = read_store(self.path)
        self.shared: str = stored.get("shared", "")  # the code of the version in release/
        self.numbers: dict[str, dict[str, str]] = stored.get("numbers", {})  # by code
        self.groups: dict[str, str] = stored.get("groups", {})  # name -> code
        self.students: ById[str] = ById(stored.get("students", {}))  # id -> code
        self.seeds: dict[str, str] = stored.get("seeds", {})  # course.toml's seed -> code
        self.secret: str = stored.get("secret", "")  # the check of the one they were drawn from

    def save(self) -> None:
        owners = {"groups": self.groups, "students": dict(self.students)}
        origin = {"secret": self.secret, "seeds": self.seeds}
        stored = {"shared": self.shared, **owners, **{k: x for k, x in origin.items() if x}}
        write_store(self.path, stored | {"numbers": self.numbers})

    def variant(self, code: str) -> Variant:
        if not code:
            name = self.assignment
            raise GraderError(f"{name} is not built yet. Run `grader build {name}`.")
        if code not in self.numbers:
            raise GraderError(
                f"{self.path} lacks the numbers of the version {code}. Restore it from version "
                "control or a backup."
            )
        return Variant(code, self.numbers[code])

    def own(self, student: str) -> Variant:
        return self.variant(self.students.get(student, self.shared))

    def open_to(self, student: str, *, any_code: bool) -> object:
        """All here that the student's marks can depend on. A classmate's enrolment is not.

        Only a decision of staff's lets `any_code` count.
        """
        own = self.own(student)
        if student in self.students and not any_code:
            return own
        usable = sorted(x for x in self.numbers if any_code or self.may_use(student, x))
        return own, [self.variant(code) for code in usable], bool(self.groups)

    def code_for(self, identity: object) -> str:
        digest = hashlib.sha256(ascii((self.assignment, identity)).encode()).hexdigest()
        return SHARED + digest[:6]

    def code_of_seed(self, seed: int | None) -> str | None:
        """None until numbers are drawn for it. 0.1.0 made the code from the seed alone."""
        code = self.seeds.get(str(seed), self.code_for(seed))
        return code if code in self.numbers else None

    def share(self, code: str, numbers: dict[str, str]) -> Variant:
        """Make these the shared numbers. Notebooks with earlier ones are still marked rightly."""
        self.shared = code
        self.numbers.setdefault(self.shared, {})
        for each in (x for x in self.numbers if x.startswith(SHARED)):
            self.numbers[each] = numbers | self.numbers[each]
        return self.variant(self.shared)

    def may_use(self, student: str, code: str) -> bool:
        if student in self.students:
            return code == self.students[student]
        if self.groups and not self.students:  # an LMS handed them out, and we know not to whom
            return code in self.groups.values()
        return code.startswith(SHARED) and code in self.numbers

    def whose(self, code: str) -> str:
        if code not in self.numbers:
            return (
                f"the version {code}, which was never issued for {self.assignment}. If it was, "
                f"restore the issued/{self.path.name} that lists it"
            )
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
