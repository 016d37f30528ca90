"""An exercise worked through for one variant."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from grader.authoring.checks import AuthorError
from grader.authoring.exercise import Exercise
from grader.authoring.parts import Formula, Mistake, Part, atoms_in
from grader.student.answers import Unreadable, read
from grader.student.plain import plain

Numbers = Mapping[str, Any]


class Calculation(Mapping[str, Any]):
    """Every given, step and part by name, each computed when it is first asked for."""

    def __init__(self, exercise: Exercise, numbers: Numbers) -> None:
        self.exercise = exercise
        defaults = {name: given.default for name, given in exercise.givens.items()}
        self._known = {**defaults, **numbers}

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            if name not in self:
                raise AuthorError(f"no given, step or part is named `{name}`", near=name)
            value = self.apply(self.exercise.steps[name].formula)
            self._known[name] = self._tidy(name, value, f"def {name}(")
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._known or name in self.exercise.steps

    def __iter__(self) -> Iterator[str]:
        return iter([*self.exercise.givens, *self.exercise.steps])

    def __len__(self) -> int:
        return len(self.exercise.givens) + len(self.exercise.steps)

    def apply(self, formula: Formula) -> Any:
        return formula.function(*(self[name] for name in formula.needs))

    def allows(self, part: Part, answer: Any) -> bool:
        """Whether the part's `possible` holds of `answer`."""
        if part.possible is None:
            return True
        return bool(part.possible.function(answer, *(self[name] for name in part.possible.needs)))

    def having(self, values: Mapping[str, Any]) -> "Calculation":
        """The calculation of somebody who got `values` and went on rightly from there."""
        changed = set(values)
        for step in self.exercise.steps.values():
            if changed.intersection(step.formula.needs):
                changed.add(step.name)
        kept = {name: value for name, value in self._known.items() if name not in changed}
        return Calculation(self.exercise, {**kept, **values})

    def mistaken(self, mistake: Mistake) -> "Calculation":
        """The calculation of somebody who made `mistake` and no other."""
        return self.having({mistake.target: self.miscomputed(mistake)})

    def miscomputed(self, mistake: Mistake) -> Any:
        """The value that `mistake` gives to its step."""
        return self._tidy(mistake.target, self.apply(mistake.formula), mistake.near)

    def answers(self) -> dict[Part, Any]:
        return {part: self[part.name] for part in self.exercise.parts}

    def _tidy(self, name: str, value: Any, near: str) -> Any:
        step = self.exercise.steps[name]
        try:
            return read(step.shape, plain(value)) if isinstance(step, Part) else value
        except Unreadable as error:
            message = f"`{name}` does not fit its return annotation. {error}"
            raise AuthorError(message, near=near) from None


def same(got: Any, wanted: Any, tolerance: Fraction) -> bool:
    """Whether two answers of one shape agree. Counts and labels must be equal."""
    if isinstance(wanted, Fraction):
        return bool(abs(got - wanted) <= tolerance)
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
    if isinstance(answer, dict):
        return {key: with_numbers(entry, change) for key, entry in answer.items()}
    if isinstance(answer, tuple | frozenset):
        return type(answer)(with_numbers(entry, change) for entry in answer)
    return change(answer) if isinstance(answer, Fraction) and answer.denominator > 1 else answer


def numbers_in(answer: Any) -> list[Fraction]:
    """Every fraction inside an answer."""
    return [atom for atom in atoms_in(answer) if isinstance(atom, Fraction)]
