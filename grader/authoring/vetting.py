"""Draw new numbers for an exercise, and keep only fair ones."""

import random
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

from grader.authoring.calculation import Calculation, formulas_in, numbers_in, same
from grader.authoring.checks import AuthorError, parameters
from grader.authoring.exercise import Exercise
from grader.authoring.guessing import rewards_a_constant
from grader.student.tables import TableAnswer

MAX_DRAWS = 3000
PROBES = 100  # if this many fair draws all reward a constant, drawing more will not help
PRECISION = 2**50  # a few operations on floats are right to one part in this many
IRRATIONAL = (
    10**9
)  # a denominator this large came from a root or a logarithm, and is answered in decimals


@dataclass(frozen=True)
class Objection:
    """Why some numbers make no fair question. `near` is text on the line that it concerns."""

    reason: str
    near: str = ""


def draw(exercise: Exercise, seed: str) -> dict[str, Any]:
    """Vetted numbers, the same for the same seed."""
    draws = _fair_draws(exercise, seed)
    first, calculation = next(draws)
    if rewards_a_constant(calculation) and _can_resist_constants(exercise):
        resistant = (numbers for numbers, drawn in draws if not rewards_a_constant(drawn))
        return next(resistant, first)
    return first


@cache
def _can_resist_constants(exercise: Exercise) -> bool:
    probes = islice(_fair_draws(exercise, "probe"), PROBES)
    with suppress(AuthorError):  # fair draws are so rare that none can be spared
        return not all(rewards_a_constant(calculation) for _, calculation in probes)
    return False


def _fair_draws(exercise: Exercise, seed: str) -> Iterator[tuple[dict[str, Any], Calculation]]:
    """The draws that meet no objection. Raises `AuthorError` if there is none at all."""
    rng = random.Random(f"{seed}/{exercise.name}")
    reasons = Counter[str]()
    for _ in range(MAX_DRAWS):
        numbers: dict[str, Any] = {}
        for name, given in exercise.givens.items():
            if callable(given.vary):
                numbers[name] = given.vary(rng, *(numbers[x] for x in _needs(given.vary)))
            else:
                numbers[name] = given.default if given.vary is None else rng.choice(given.vary)
        calculation = Calculation(exercise, numbers)
        try:
            unfair = objection(calculation)
        except ZeroDivisionError:
            unfair = Objection("they divide by zero")
        if unfair is None:
            yield numbers, calculation
        else:
            reasons[unfair.reason] += 1
    if reasons.total() == MAX_DRAWS:
        usual = reasons.most_common(1)[0][0]
        raise AuthorError(f"{MAX_DRAWS} draws gave no fair variant, mostly because {usual}")


def objection(calculation: Calculation) -> Objection | None:
    """Why these numbers make no fair question, or None if they do."""
    exercise = calculation.exercise
    for requirement in exercise.requirements:
        if not calculation.apply(requirement):
            name = requirement.function.__name__
            return Objection(f"`{name}` is false", f"def {name}(")
    for part in exercise.parts:
        for formula in formulas_in(calculation[part.name]):
            if not formula.is_comparable:
                reason = f"{formula} has no value on most of its variables' ranges: narrow them"
                return Objection(reason, f"def {part.name}(")
    if _largest_denominator(calculation) > _denominator_limit(exercise):
        return Objection("an answer's denominator is far larger than with the default numbers")
    seen = {"the right method": calculation.answers()}
    for part, answer in seen["the right method"].items():
        if isinstance(answer, TableAnswer):
            answer = max(numbers_in(answer), key=abs, default=None)
        if isinstance(answer, Fraction) and answer and part.tolerance:
            if abs(answer) <= part.tolerance:
                reason = f"0 would pass for {float(answer):g}: lower the tolerance of `{part.name}`"
                return Objection(reason, f"def {part.name}(")
            if abs(answer) > part.tolerance * PRECISION:
                reason = f"floats near {float(answer):g} are coarser than `{part.name}`'s tolerance"
                return Objection(reason, f"def {part.name}(")
    for mistake in exercise.mistakes:
        answers = calculation.mistaken(mistake).answers()
        for name, other in seen.items():
            # Twice the tolerance: then no rounding of one value is accepted as the other.
            if all(same(answers[part], other[part], 2 * part.tolerance) for part in answers):
                return Objection(f"`{mistake.name}` gives the same answers as {name}", mistake.near)
        seen[f"`{mistake.name}`"] = answers
    return None


@cache
def _needs(vary: Any) -> tuple[str, ...]:
    return parameters(vary)[1:]


def _largest_denominator(calculation: Calculation) -> int:
    parts = (part for part in calculation.exercise.parts if not calculation.is_in_floats(part))
    denominators = (x.denominator for part in parts for x in numbers_in(calculation[part.name]))
    return max((d for d in denominators if d < IRRATIONAL), default=1)


@cache
def _denominator_limit(exercise: Exercise) -> int:
    return max(1000, 4 * _largest_denominator(Calculation(exercise, {})))
