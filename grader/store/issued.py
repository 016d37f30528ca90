"""The record of every variant of an assignment that was issued, and to whom.

Students are marked against the numbers stored here, whatever a question's file draws today.
"""

import hashlib
from collections.abc import Iterable

from grader.grading.variants import SHARED, Variant, VariantOwners
from grader.store.folder import Course, read_store, write_store
from grader.store.ids import ById


class IssuedVariants:
    def __init__(self, course: Course, assignment: str) -> None:
        self.assignment = assignment
        self.path = course.root / "issued" / f"{assignment}.json"
        stored = read_store(self.path)
        self.shared: str = stored.get("shared", "")
        self.numbers: dict[str, dict[str, str]] = stored.get("numbers", {})
        self.groups: dict[str, str] = stored.get("groups", {})
        self.students: ById[str] = ById(stored.get("students", {}))
        self.seeds: dict[str, str] = stored.get("seeds", {})  # course.toml's seed -> code
        self.secret: str = stored.get("secret", "")  # tells which course secret drew them

    def save(self) -> None:
        owners = {"groups": self.groups, "students": dict(self.students)}
        origin = {"secret": self.secret, "seeds": self.seeds}
        stored = {"shared": self.shared, **owners, **{k: x for k, x in origin.items() if x}}
        write_store(self.path, stored | {"numbers": self.numbers})

    def owners(self) -> VariantOwners:
        """The part that grading needs. A worker can load it without importing the course."""
        return VariantOwners(
            self.assignment, self.path, self.shared, self.numbers, self.groups, self.students
        )

    def variant(self, code: str) -> Variant:
        return self.owners().variant(code)

    def own(self, student: str) -> Variant:
        return self.owners().own(student)

    def open_to(self, student: str, *, any_code: bool) -> object:
        """The variants that the student's work may be marked against, for the fingerprint.

        It leaves out classmates' variants, so that a late enrolment makes nobody's result stale.
        With `any_code` it has them all, as staff may decide for the variant that work carries.
        """
        own = self.own(student)
        if student in self.students and not any_code:
            return own
        owners = self.owners()
        usable = sorted(x for x in self.numbers if any_code or owners.may_use(student, x))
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

    def variants(self, codes: str, notebooks: Iterable[str]) -> dict[str, Variant]:
        """Undo `codes_of`."""
        names = list(notebooks)
        each = (codes.split("+") + [codes.partition("+")[0]] * len(names))[: len(names)]
        return dict(zip(names, map(self.variant, each), strict=True))
