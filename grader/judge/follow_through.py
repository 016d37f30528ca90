"""Which answers are right, and which are right given the student's own earlier answers.

A wrong answer is a *slip*. It is *carried* into later parts however far off it is, unless it is
impossible or leaves them no work. A *basis* is a set of earlier answers that the student may have
gone on from. There are several, as one may write down a rounded value and go on with the exact one.
"""

from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import chain, combinations, islice
from typing import Any

from grader.authoring.checks import Unmet
from grader.authoring.parts import Mistake, Part, atoms_in
from grader.authoring.sheet import Sheet, numbers_in, same

Basis = frozenset[Part]

MOST_BASES = 32  # all that five earlier answers give
LARGEST_FACTOR = 1000  # a later part may loop up to a carried number, or raise to its power


class Work:
    """One student's readable answers, each sorted into `right`, `followed` or `slips`."""

    def __init__(self, sheet: Sheet, answers: dict[Part, Any], *, is_one_constant: bool) -> None:
        self.sheet, self.answers = sheet, answers
        self.right: set[Part] = set()
        self.followed: set[Part] = set()
        self.slips: set[Part] = set()
        self.unmet: dict[Part, Unmet] = {}  # why a part's rule refused its answer
        self._chosen: Basis = frozenset()  # right by a rule, and not the author's own answer
        self._carried: set[Part] = set()
        self._idle: set[Part] = set()  # carried, but only into parts that still need work
        self._refused: set[Part] = set()  # not carried, but safe to compute with
        self._sheets: dict[tuple[Basis, Mistake | None], Sheet] = {(frozenset(), None): sheet}
        for part in answers:
            if self._is_right(part):
                self.right.add(part)
            elif self._follows(part):
                self.followed.add(part)
            else:
                self.slips.add(part)
                if not is_one_constant:
                    self._carry(part)

    def value(self, part: Part, basis: Basis, mistake: Mistake | None = None) -> Any:
        """What one gets for `part` from these answers, or None if they lead to no result."""
        try:
            return self._sheet(basis, mistake)[part.name]
        except Exception:  # the author's code was not written for the student's values
            return None

    def gives(self, part: Part, basis: Basis, mistake: Mistake | None = None) -> bool:
        value = self.value(part, basis, mistake)
        return value is not None and same(self.answers[part], value, part.tolerance)

    def earlier(self, part: Part) -> Basis:
        """The answers above `part` that the student may build on."""
        return self._above(part) & (self.right | self.followed | self._carried)

    def mistakes_reaching(self, part: Part) -> list[Mistake]:
        names = self.sheet.exercise.sources(part) | {part.name}
        return [mistake for mistake in self.sheet.exercise.mistakes if mistake.target in names]

    def fits(self, part: Part, mistake: Mistake) -> bool:
        """Whether `mistake` gives this answer, by itself or on top of the earlier answers."""
        bases = chain([frozenset[Part]()], self._bases(part, self.earlier(part)))
        return any(self.gives(part, basis, mistake) for basis in bases)

    def aims(self, part: Part) -> list[Any]:
        """The right answer, and the one that the student's earlier answers lead to."""
        own = self.value(part, self.earlier(part))
        return [self._sheet(frozenset())[part.name], *([] if own is None else [own])]

    def uncarried_source(self, part: Part) -> Part | None:
        """The slip that this answer follows from, where that earns nothing."""
        sources = self._used(part, self._refused | self._idle)
        written = self._above(part) & (self.earlier(part) | self._refused)
        if sources and any(self._passes(part, basis) for basis in self._bases(part, written)):
            return sources[0]
        return None

    def _is_right(self, part: Part) -> bool:
        answer, sheet = self.answers[part], self._sheet(frozenset())
        if part.rule:
            try:
                sheet.having({part.name: answer}).apply(part.rule)
            except Unmet as unmet:
                self.unmet[part] = unmet
        elif same(answer, sheet[part.name], part.tolerance):
            return True
        if not part.rule or part in self.unmet:
            rounded = (x for x in self._used(part, self.right) if self.answers[x] != sheet[x.name])
            bases = self._bases(part, self.right) if any(rounded) else ()
            if not any(self._passes(part, basis) for basis in bases):
                return False
        if part.rule and answer != sheet[part.name]:
            self._chosen |= {part}
        return True

    def _follows(self, part: Part) -> bool:
        return bool(self._used(part, self._carried)) and any(
            self._passes(part, basis) and not self._is_trivial(part, basis)
            for basis in self._bases(part, self.earlier(part))
        )

    def _carry(self, part: Part) -> None:
        answer, right = self.answers[part], self._sheet(frozenset())[part.name]
        if any(self.fits(part, mistake) for mistake in self.mistakes_reaching(part)):
            self._carried.add(part)  # it came from real work, whatever it looks like
        elif _largest(answer) > LARGEST_FACTOR * _largest(right):
            return
        elif not _is_possible(part, answer) or _wipes_out_the_work(answer, right):
            self._refused.add(part)
        else:
            self._carried.add(part)
            if answer in (0, 1) or not atoms_in(answer):
                self._idle.add(part)

    def _is_trivial(self, part: Part, basis: Basis) -> bool:
        """Whether a 0, a 1 or an empty answer leads straight to one more, or to a mere copy."""
        nearest = self.sheet.exercise.sources(part, up_to={x.name for x in basis})
        if not any(x.name in nearest for x in self._idle & basis):
            return False
        answer, sheet = self.answers[part], self._sheet(basis)
        inputs = (sheet[name] for name in part.formula.needs)
        at_hand = {0, 1, *(x for x in inputs if isinstance(x, int | Fraction))}
        return all(isinstance(x, Fraction) and x in at_hand for x in atoms_in(answer))

    def _passes(self, part: Part, basis: Basis) -> bool:
        if not part.rule:
            return self.gives(part, basis)
        try:
            self._sheet(basis).having({part.name: self.answers[part]}).apply(part.rule)
        except Exception:  # unmet, or not written for the student's values
            return False
        return True

    def _bases(self, part: Part, earlier: Collection[Part]) -> Iterator[Basis]:
        """`earlier`, less the answers that the student may have worked out afresh."""
        whole, optional = frozenset(earlier), self._used(part, earlier)
        if not numbers_in(self.answers[part]):
            # A choice must follow from what was written, or several tries would hit it by luck.
            optional = [x for x in optional if x not in self.slips and numbers_in(self.answers[x])]
        sizes = range(len(optional) + 1)
        subsets = chain.from_iterable(combinations(optional, size) for size in sizes)
        unrounded = [x for x in optional if x not in self.slips]
        for afresh in chain([unrounded], islice(subsets, MOST_BASES)):
            yield whole.difference(afresh)

    def _above(self, part: Part) -> Basis:
        parts = list(self.answers)
        return frozenset(parts[: parts.index(part)])

    def _used(self, part: Part, among: Collection[Part]) -> list[Part]:
        """Those of `among` that `part` depends on, in their order."""
        sources = self.sheet.exercise.sources(part) if among else ()
        return [x for x in self.answers if x in among and x.name in sources]

    def _sheet(self, basis: Basis, mistake: Mistake | None = None) -> Sheet:
        basis |= self._chosen
        if (basis, mistake) not in self._sheets:
            values = {part.name: self.answers[part] for part in basis}
            if mistake:
                values.setdefault(mistake.target, self._sheet(basis).miscomputed(mistake))
            self._sheets[basis, mistake] = self.sheet.having(values)
        return self._sheets[basis, mistake]


def _is_possible(part: Part, answer: Any) -> bool:
    try:
        return part.possible is None or part.possible(answer)
    except Exception:  # the author did not foresee such a value
        return False


def _largest(answer: Any) -> Fraction | int:
    return max([1, *(abs(x) for x in atoms_in(answer) if not isinstance(x, str))])


def _wipes_out_the_work(answer: Any, right: Any) -> bool:
    """Whether a list is nothing but zeros, or lacks at least half of its entries."""
    if not isinstance(answer, tuple) or len(right) < 2:
        return False
    return set(atoms_in(answer)) == {0} or 2 * len(answer) <= len(right)
