"""An exercise worked through for one variant."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from grader.authoring.checks import AuthorError
from grader.authoring.exercise import Exercise
from grader.authoring.expressions import Expression
from grader.authoring.parts import (
    Between,
    Computation,
    Mistake,
    Part,
    atoms_in,
    variables_in,
    with_atoms,
)
from grader.authoring.table_answers import for_author, same_table
from grader.student.answers import Unreadable, read
from grader.student.formulas import Term
from grader.student.plain import ARRAYS, plain
from grader.student.tables import TableAnswer

Numbers = Mapping[str, Any]


class Calculation(Mapping[str, Any]):
    """Every given, step and part by name, each computed when it is first asked for."""

    def __init__(self, exercise: Exercise, numbers: Numbers) -> None:
        self.exercise = exercise
        defaults = {name: given.default for name, given in exercise.givens.items()}
        self._known = {**defaults, **numbers}
        self._in_floats: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            if name not in self:
                raise AuthorError(f"no given, step or part is named `{name}`", near=name)
            value = self.apply(self.exercise.steps[name].computation)
            self._known[name] = self._tidy(name, value, f"def {name}(")
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._known or name in self.exercise.steps

    def __iter__(self) -> Iterator[str]:
        return iter([*self.exercise.givens, *self.exercise.steps])

    def __len__(self) -> int:
        return len(self.exercise.givens) + len(self.exercise.steps)

    def apply(self, computation: Computation) -> Any:
        return computation.function(*(for_author(self[name]) for name in computation.needs))

    def allows(self, part: Part, answer: Any) -> bool:
        """Whether the part's `possible` holds of `answer`."""
        if part.possible is None:
            return True
        condition, givens = part.possible.function, (self[name] for name in part.possible.needs)
        return bool(
            condition(answer if isinstance(condition, Between) else for_author(answer), *givens)
        )

    def having(self, values: Mapping[str, Any]) -> "Calculation":
        """The calculation of somebody who got `values` and went on rightly from there."""
        changed = set(values)
        for step in self.exercise.steps.values():
            if changed.intersection(step.computation.needs):
                changed.add(step.name)
        kept = {name: value for name, value in self._known.items() if name not in changed}
        return Calculation(self.exercise, {**kept, **values})

    def mistaken(self, mistake: Mistake) -> "Calculation":
        """The calculation of somebody who made `mistake` and no other."""
        return self.having({mistake.target: self.miscomputed(mistake)})

    def miscomputed(self, mistake: Mistake) -> Any:
        """The value that `mistake` gives to its step."""
        return self._tidy(mistake.target, self.apply(mistake.computation), mistake.near)

    def answers(self) -> dict[Part, Any]:
        return {part: self[part.name] for part in self.exercise.parts}

    def read(self, part: Part, value: Any) -> Any:
        """Plain `value` as an answer to `part`. Raises `Unreadable`."""
        answer = read(part.shape, value)
        if variables := variables_in(self.exercise.steps.values()):
            return with_atoms(
                answer, lambda x: Expression(x, variables) if isinstance(x, Term) else x
            )
        return answer

    def is_in_floats(self, part: Part) -> bool:
        """Whether the author's code gives floats for `part`, so that no fraction is expected."""
        self[part.name]
        return part.name in self._in_floats

    def _tidy(self, name: str, value: Any, near: str) -> Any:
        step = self.exercise.steps[name]
        if not isinstance(step, Part):
            return value
        is_table = step.shape[0] in ARRAYS
        value = plain(as_typed(value), arrays=is_table)
        if is_table or _has_float(value):
            self._in_floats.add(name)
        try:
            return self.read(step, value)
        except Unreadable as error:
            message = f"`{name}` does not fit its return annotation. {error}"
            raise AuthorError(message, near=near) from None


def as_typed(answer: Any) -> Any:
    """The answer as a student could give it, with each formula as its text."""
    if isinstance(answer, Expression):
        return str(answer)
    if isinstance(answer, TableAnswer):
        return answer.value
    if type(answer) is dict:
        return {key: as_typed(entry) for key, entry in answer.items()}
    return type(answer)(map(as_typed, answer)) if type(answer) in (list, tuple) else answer


def _has_float(value: Any) -> bool:
    if isinstance(value, list | tuple | frozenset | dict):
        return any(map(_has_float, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float)


def same(got: Any, wanted: Any, tolerance: Fraction) -> bool:
    """Whether two answers of one shape agree. Counts and labels must be equal."""
    if isinstance(wanted, Fraction):
        return bool(abs(got - wanted) <= tolerance)
    if isinstance(wanted, Expression):
        return bool(got.equals(wanted))
    if isinstance(wanted, TableAnswer):
        return same_table(got, wanted, tolerance)
    if isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(same(got[k], wanted[k], tolerance) for k in got)
    if isinstance(wanted, frozenset):
        got, wanted = tuple(sorted(got)), tuple(sorted(wanted))
    if isinstance(wanted, tuple):
        pairs = zip(got, wanted, strict=False)
        return len(got) == len(wanted) and all(same(a, b, tolerance) for a, b in pairs)
    return bool(got == wanted)


def with_numbers(answer: Any, change: Callable[[Fraction], Any]) -> Any:
    """The answer with `change` applied to each number that is not whole."""
    return with_atoms(
        answer, lambda x: change(x) if isinstance(x, Fraction) and x.denominator > 1 else x
    )


def numbers_in(answer: Any) -> list[Fraction]:
    """Every fraction inside an answer."""
    return [atom for atom in atoms_in(answer) if isinstance(atom, Fraction)]


def formulas_in(answer: Any) -> list[Expression]:
    return [atom for atom in atoms_in(answer) if isinstance(atom, Expression)]


def is_worked_out(answer: Any) -> bool:
    """Whether it holds a number, a formula or a table. Nobody hits those by luck, as a choice."""
    if isinstance(answer, TableAnswer):
        return True
    return any(isinstance(atom, Fraction | Expression) for atom in atoms_in(answer))
