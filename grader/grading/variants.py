"""Variants, and which of them a student's notebooks are marked against."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.errors import GraderError

SHARED = "shared-"  # starts the code of a variant that is, or was, in release/


@dataclass(frozen=True)
class Variant:
    """One set of numbers for an assignment: its code, and each question's numbers, encoded."""

    code: str = ""
    numbers: dict[str, str] = field(default_factory=dict)


def codes_of(variants: Mapping[str, Variant]) -> str:
    """One code if all notebooks are of one variant, as they nearly always are."""
    codes = [variant.code for variant in variants.values()]
    return "+".join(codes if len(set(codes)) > 1 else codes[:1])


@dataclass(frozen=True)
class VariantChoice:
    """By notebook, the variants to mark against, and what staff must decide about them."""

    variants: Mapping[str, Variant]
    carried: Mapping[str, Variant] | None = None  # the other candidates, if staff must choose
    problems: Sequence[str] = ()


@dataclass(frozen=True)
class VariantOwners:
    """Every variant of an assignment, and whose it is. `store.issued` loads it."""

    assignment: str
    path: Path  # of its file, for messages
    shared: str = ""  # the code of the variant in release/
    numbers: Mapping[str, dict[str, str]] = field(default_factory=dict)  # by code
    groups: Mapping[str, str] = field(default_factory=dict)  # name -> code
    students: Mapping[str, str] = field(default_factory=dict)  # id -> code

    def variant(self, code: str) -> Variant:
        if not code:
            name = self.assignment
            raise GraderError(f"{name} is not built yet. Run `grader build {name}`.")
        if code not in self.numbers:
            raise GraderError(
                f"{self.path} lacks the numbers of the variant {code}. Restore it from version "
                "control or a backup."
            )
        return Variant(code, self.numbers[code])

    def own(self, student: str) -> Variant:
        return self.variant(self.students.get(student, self.shared))

    def may_use(self, student: str, code: str) -> bool:
        if student in self.students:
            return code == self.students[student]
        if self.groups and not self.students:  # an LMS handed them out, and we know not to whom
            return code in self.groups.values()
        return code.startswith(SHARED) and code in self.numbers

    def whose(self, code: str) -> str:
        if code not in self.numbers:
            return (
                f"the variant {code}, which was never issued for {self.assignment}. If it was, "
                f"restore the issued/{self.path.name} that lists it"
            )
        owners = [name for name, other in self.groups.items() if other == code]
        owners = owners or [name for name, other in self.students.items() if other == code]
        return f"the variant issued to {', '.join(owners)}" if owners else "the shared variant"

    def choose(
        self,
        student: str,
        notebooks: Collection[str],
        codes: Mapping[str, str],
        decided: str | None,
    ) -> VariantChoice:
        """`codes` are those that the notebooks carry. Staff have `decided` "own" or "carried"."""
        allowed = [code for code in codes.values() if self.may_use(student, code)]
        default = self.variant(allowed[0]) if allowed else self.own(student)
        own = dict.fromkeys(notebooks, default)
        carried: dict[str, Variant] = {}
        problems = []
        for name, code in codes.items():
            if code in allowed:
                own[name] = self.variant(code)
                continue
            problems.append(f"{name}.ipynb carries {self.whose(code)}.")
            if code in self.numbers:
                carried[name] = self.variant(code)
        if not codes and self.groups and student not in self.students:
            problems.append("No notebook says which group's variant it is.")

        if decided == "own":
            return VariantChoice(own)
        if decided == "carried" and codes and all(x in self.numbers for x in codes.values()):
            return VariantChoice(own | carried)
        return VariantChoice(own, own | carried if carried else None, problems)
