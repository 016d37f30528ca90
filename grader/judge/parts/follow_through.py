"""Which answers are right, and which are right given the student's own earlier answers.

A wrong answer is a *slip*. It is *carried* into later parts however far off it is, unless it is
impossible or leaves them no work. The *premises* of an answer are the earlier answers that the
student went on from. Several sets of premises are tried, as a student may write down a rounded
value and go on with the exact one.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from enum import Enum, auto
from fractions import Fraction
from itertools import chain, combinations, islice
from typing import Any

from grader.authoring.calculation import Calculation, formulas_in, is_worked_out, same
from grader.authoring.checks import AuthorError, Unmet
from grader.authoring.expressions import Expression
from grader.authoring.parts import Mistake, Part, atoms_in, quantities_in
from grader.judge.budget import Budget, RanOut
from grader.student.tables import TableAnswer

Premises = frozenset[Part]

MOST_PREMISE_SETS = 32  # every subset of five earlier answers
LARGEST_FACTOR = 1000  # a later part may loop up to a carried number, or raise to its power
STEPS = 1_000_000  # lines of Python for one value that is computed from a student's answers
EFFORT = 20  # the limit rises to this many times the lines that the right answer takes


class NotCarried(Enum):
    """Why a slip earns no follow-through."""

    IMPOSSIBLE = auto()
    TOO_LARGE = auto()
    NO_WORK = auto()
    ONE_CONSTANT = auto()


class StudentAnswers:
    """One student's readable answers, each sorted into `right`, `followed` or `slips`."""

    def __init__(
        self, calculation: Calculation, answers: dict[Part, Any], *, is_one_constant: bool
    ) -> None:
        self.calculation, self.answers = calculation, answers
        self.right: set[Part] = set()
        self.followed: set[Part] = set()
        self.slips: set[Part] = set()
        self.unmet: dict[Part, Unmet] = {}  # why a part's rule refused its answer
        self.not_carried: dict[Part, NotCarried] = {}
        self._chosen: Premises = frozenset()  # right by a rule, and not the author's own answer
        self._carried: set[Part] = set()
        # A 0, a 1 or an empty answer is carried only into parts that still need work.
        self._idle: set[Part] = set()
        self._refused: set[Part] = set()  # not carried, but safe to compute with
        self._unusable: set[Part] = set()  # so large that nothing is computed from it
        self._values: dict[tuple[Part, Premises, Mistake | None], Any] = {}
        self._calculations: dict[tuple[Premises, Mistake | None], Calculation] = {
            (frozenset(), None): calculation
        }
        for part in answers:
            if self._is_right(part):
                self.right.add(part)
            elif self._follows(part):
                self.followed.add(part)
            else:
                self.slips.add(part)
                self._carry(part, is_one_constant=is_one_constant)

    def value(self, part: Part, premises: Premises, mistake: Mistake | None = None) -> Any:
        """What one gets for `part` from these answers, or None if they lead to no result."""
        key = part, frozenset(self._used(part, premises)), mistake
        if key not in self._values:
            self._values[key] = self._worked_out(*key)
        return self._values[key]

    def gives(self, part: Part, premises: Premises, mistake: Mistake | None = None) -> bool:
        value = self.value(part, premises, mistake)
        return value is not None and same(self.answers[part], value, part.tolerance)

    def earlier(self, part: Part) -> Premises:
        """The answers above `part` that the student may build on."""
        return self._above(part) & (self.right | self.followed | self._carried)

    def mistakes_reaching(self, part: Part) -> list[Mistake]:
        names = self.calculation.exercise.sources(part) | {part.name}
        return [
            mistake for mistake in self.calculation.exercise.mistakes if mistake.target in names
        ]

    def fits(self, part: Part, mistake: Mistake) -> bool:
        """Whether `mistake` gives this answer, by itself or on top of the earlier answers."""
        return any(True for _ in self._fitting(part, mistake))

    def fits_as_written(self, part: Part, mistake: Mistake) -> bool:
        """Whether `mistake` gives this answer from the earlier ones, carried or not."""
        premise_sets = (
            ()
            if self._used(part, self._unusable)
            else self._premise_sets(part, self._written(part))
        )
        return any(self.gives(part, premises, mistake) for premises in premise_sets)

    def accepted_values(self, part: Part) -> list[Any]:
        """The right answer, and the one that the student's earlier answers lead to."""
        own = self.value(part, self.earlier(part))
        return [self._right_answer(part), *([] if own is None else [own])]

    def uncarried_source(self, part: Part) -> Part | None:
        """The slip that this answer follows from, where that earns nothing."""
        sources = self._used(part, self._refused | self._idle)
        premise_sets = self._premise_sets(part, self._written(part)) if sources else ()
        return (
            sources[0] if any(self._passes(part, premises) for premises in premise_sets) else None
        )

    def unusable_source(self, part: Part) -> Part | None:
        """A slip that `part` depends on, and from which nothing is computed."""
        return next(iter(self._used(part, self._unusable)), None)

    def has_no_result(self, part: Part) -> bool:
        """Whether the student's slips lead to no value at all for `part`."""
        written = self._written(part)
        return bool(self._used(part, written & self.slips)) and self.value(part, written) is None

    def _worked_out(self, part: Part, premises: Premises, mistake: Mistake | None) -> Any:
        with suppress(Exception, RanOut):  # the author's code was not written for these values
            if not premises and not self._chosen:
                return self._calculation(premises, mistake)[part.name]
            return self._bounded(part, lambda: self._calculation(premises, mistake)[part.name])
        return None

    def _written(self, part: Part) -> Premises:
        """The answers above `part` that can be computed with, whether carried or not."""
        return self._above(part) - self._unusable

    def _right_answer(self, part: Part) -> Any:
        calculation = self._calculation(frozenset())
        if not self._used(part, self._chosen):
            return calculation[part.name]
        return self._decided(part, lambda: calculation[part.name])

    def _is_right(self, part: Part) -> bool:
        answer, right = self.answers[part], self._right_answer(part)
        if rule := part.rule:
            calculation = self._calculation(frozenset()).having({part.name: answer})
            try:
                if answer == right and not self._used(part, self._chosen):
                    calculation.apply(rule)
                else:
                    self._decided(part, lambda: calculation.apply(rule))
            except Unmet as unmet:
                self.unmet[part] = unmet
        elif same(answer, right, part.tolerance):
            return True
        if not part.rule or part in self.unmet:
            # It is still right if it was computed from right answers that were rounded.
            used = self._used(part, self.right)
            is_rounded = any(self.answers[x] != self._right_answer(x) for x in used)
            premise_sets = self._premise_sets(part, self.right) if is_rounded else ()
            if not any(self._passes(part, premises) for premises in premise_sets):
                return False
        if part.rule and answer != right:
            self._chosen |= {part}
        return True

    def _follows(self, part: Part) -> bool:
        return bool(self._used(part, self._carried)) and any(
            self._passes(part, premises) and not self._is_trivial(part, premises)
            for premises in self._premise_sets(part, self.earlier(part))
        )

    def _carry(self, part: Part, *, is_one_constant: bool) -> None:
        """Decide whether later parts may follow through from this slip."""
        if not is_one_constant and self._comes_from_a_mistake(part):
            self._carried.add(part)  # it came from real work, whatever it looks like
            return
        answer, right = self.answers[part], self._right_answer(part)
        if _largest(answer) > LARGEST_FACTOR * _largest(right):
            self._unusable.add(part)
            self.not_carried[part] = NotCarried.TOO_LARGE
        elif not self._is_possible(part):
            self._refuse(part, NotCarried.IMPOSSIBLE)
        elif is_one_constant:
            self._refuse(part, NotCarried.ONE_CONSTANT)
        elif _wipes_out_the_work(answer, right):
            self._refuse(part, NotCarried.NO_WORK)
        else:
            self._carried.add(part)
            if _is_among(answer, (0, 1), part.tolerance) or not atoms_in(answer):
                self._idle.add(part)
                self.not_carried[part] = NotCarried.NO_WORK

    def _refuse(self, part: Part, cause: NotCarried) -> None:
        self._refused.add(part)
        self.not_carried[part] = cause

    def _is_possible(self, part: Part) -> bool:
        with suppress(Exception, RanOut):  # the author did not foresee such a value
            answer = self.answers[part]
            return not part.possible or self._bounded(
                part, lambda: self.calculation.allows(part, answer)
            )
        return False

    def _comes_from_a_mistake(self, part: Part) -> bool:
        return any(
            not self._is_trivial(part, premises)
            for mistake in self.mistakes_reaching(part)
            for premises in self._fitting(part, mistake)
        )

    def _fitting(self, part: Part, mistake: Mistake) -> Iterator[Premises]:
        """The premises on which `mistake` gives this answer, and the right method does not."""
        premise_sets = chain([frozenset[Part]()], self._premise_sets(part, self.earlier(part)))
        return (x for x in premise_sets if self.gives(part, x, mistake) and not self.gives(part, x))

    def _is_trivial(self, part: Part, premises: Premises) -> bool:
        """Whether a 0, a 1 or an empty answer leads straight to one more, or to a mere copy."""
        nearest = self.calculation.exercise.sources(part, up_to={x.name for x in premises})
        idle = [self.answers[x] for x in self._idle & premises if x.name in nearest]
        if not idle:
            return False
        inputs = []
        with suppress(Exception, RanOut):
            inputs = self._bounded(
                part, lambda: [self._calculation(premises)[x] for x in part.computation.needs]
            )
        at_hand = {0, 1, *(x for x in inputs if isinstance(x, int | Fraction))}
        # A whole number may be a class or a row, which is work to choose even if it is 0 or 1.
        counts = [x for x in idle if isinstance(x, int)]
        return all(
            x.is_trivial
            if isinstance(x, Expression)
            else _is_among(x, at_hand if isinstance(x, Fraction) else counts, part.tolerance)
            for x in atoms_in(self.answers[part])
        )

    def _passes(self, part: Part, premises: Premises) -> bool:
        """Whether the answer to `part` is right, if these earlier answers are taken as true."""
        if not (rule := part.rule):
            return self.gives(part, premises)
        calculation = self._calculation(premises).having({part.name: self.answers[part]})
        try:
            self._bounded(part, lambda: calculation.apply(rule))
        except (Exception, RanOut):  # unmet, or not written for the student's values
            return False
        return True

    def _bounded(self, part: Part, compute: Callable[[], Any]) -> Any:
        """Run the author's code for `part` on the student's values, or raise `RanOut`."""
        try:
            return Budget(STEPS).run(compute)
        except RanOut:
            steps = EFFORT * _steps_for(self.calculation, part)
            if steps <= STEPS:
                raise
        return Budget(steps).run(compute)

    def _decided(self, part: Part, compute: Callable[[], Any]) -> Any:
        """As `_bounded`, but the mark depends on the result, so running out is an `AuthorError`."""
        try:
            return self._bounded(part, compute)
        except RanOut:
            message = f"`{part.name}` cannot be marked: its code does not end on these answers"
            raise AuthorError(message, defines=part.name) from None

    def _premise_sets(self, part: Part, earlier: Collection[Part]) -> Iterator[Premises]:
        """Each subset of `earlier` that the student may have used, working out the rest afresh."""
        whole = frozenset(earlier)
        optional = self._used(part, earlier)
        if not is_worked_out(self.answers[part]):
            # A choice must follow from what was written, or several tries would hit it by luck.
            optional = [
                x for x in optional if x not in self.slips and is_worked_out(self.answers[x])
            ]
        sizes = range(len(optional) + 1)
        subsets = chain.from_iterable(combinations(optional, size) for size in sizes)
        unrounded = [x for x in optional if x not in self.slips]
        for afresh in chain([unrounded], islice(subsets, MOST_PREMISE_SETS)):
            yield whole.difference(afresh)

    def _above(self, part: Part) -> Premises:
        parts = list(self.answers)
        return frozenset(parts[: parts.index(part)])

    def _used(self, part: Part, among: Collection[Part]) -> list[Part]:
        """Those of `among` that `part` depends on, in their order."""
        sources = self.calculation.exercise.sources(part) if among else ()
        return [x for x in self.answers if x in among and x.name in sources]

    def _calculation(self, premises: Premises, mistake: Mistake | None = None) -> Calculation:
        premises |= self._chosen
        if (premises, mistake) not in self._calculations:
            values = {part.name: self.answers[part] for part in premises}
            if mistake:
                values.setdefault(mistake.target, self._calculation(premises).miscomputed(mistake))
            self._calculations[premises, mistake] = self.calculation.having(values)
        return self._calculations[premises, mistake]


def _steps_for(calculation: Calculation, part: Part) -> int:
    """The steps that it takes to work out the right answer from the givens, and to accept it."""
    fresh = Calculation(
        calculation.exercise, {name: calculation[name] for name in calculation.exercise.givens}
    )
    ample = 1000 * STEPS
    budget = Budget(ample)
    budget.run(lambda: fresh.apply(part.rule or part.computation))
    return ample - budget.left


def _is_among(answer: Any, numbers: Collection[Fraction | int], tolerance: Fraction) -> bool:
    return isinstance(answer, Fraction | int) and any(same(x, answer, tolerance) for x in numbers)


def _largest(answer: Any) -> Fraction:
    return max(abs(Fraction(x)) for x in (1, *quantities_in(answer)))


def _are_trivial(formulas: list[Expression]) -> bool:
    return bool(formulas) and all(formula.is_trivial for formula in formulas)


def _wipes_out_the_work(answer: Any, right: Any) -> bool:
    """Whether formulas are trivial, or a list is all zeros or lacks half of its entries."""
    if _are_trivial(formulas_in(answer)) and not _are_trivial(formulas_in(right)):
        return True
    if isinstance(answer, TableAnswer):
        answer, right = tuple(answer.atoms), tuple(right.atoms)
    if not isinstance(answer, tuple) or len(right) < 2:
        return False
    return set(atoms_in(answer)) == {0} or 2 * len(answer) <= len(right)
