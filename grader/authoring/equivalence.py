"""Whether two formulas are one function, judged at points that depend only on the variables."""

import math
import random
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, localcontext
from enum import Enum, auto
from fractions import Fraction
from functools import cache, lru_cache

from grader.authoring.evaluating import (
    CONTEXT,
    Imprecise,
    NotReal,
    Pole,
    Value,
    estimate,
    evaluate,
)
from grader.student.formulas import Term

SPREAD_POINTS = 32  # one in each of this many equal pieces of every variable's range
EDGE_POINTS = 16  # every variable is next to one of its ends
GRID = 10**9 + 7  # a prime, so that no point is a number that somebody would write
EDGE = Fraction(1, 10**5)  # as a share of the range
FARTHEST = 4  # a range with no end is tried from 10**-4 to 10**4 past its other end, or past 0
LEAST_DECIDED = Fraction(1, 4)  # of the points, the share at which rounding must leave no doubt
NO_ACCIDENT = Fraction(2, 5)  # a third of the points are corners, where many formulas meet
DOUBT = Decimal("1e-8")  # an error that is a larger share of the value leaves doubt
STEP_FROM_POLE = Fraction(1, 10**15)
LIMIT_ERROR = Decimal("1e-6")  # of a limit that is taken that far from its pole

Point = Mapping[str, Fraction]


@dataclass(frozen=True)
class Variable:
    name: str
    low: Fraction | float
    high: Fraction | float
    step: int = 0  # between its values, if they are whole numbers


class _AtPoint(Enum):
    EQUAL = auto()
    UNEQUAL = auto()
    IN_DOUBT = auto()


@lru_cache(maxsize=4096)
def equivalent(got: Term, wanted: Term, variables: tuple[Variable, ...]) -> bool:
    """Whether `got` equals `wanted` at every point at which `wanted` has a value."""
    values = values_of(wanted, variables)
    if got == wanted:
        return bool(values)
    equal = 0
    for point, value in values:
        found = _at_point(got, value, point, variables)
        if found is _AtPoint.UNEQUAL:
            return False
        equal += found is _AtPoint.EQUAL
    return equal > 0 and equal >= LEAST_DECIDED * len(values)


@lru_cache(maxsize=256)
def values_of(term: Term, variables: tuple[Variable, ...]) -> list[tuple[Point, Value]]:
    """The points at which `term` has a value, each with that value."""
    values = []
    for point in points_of(variables):
        with suppress(Pole, NotReal, Imprecise):
            values.append((point, evaluate(term, point)))
    return values


def is_comparable(term: Term, variables: tuple[Variable, ...]) -> bool:
    """Whether `term` has a precise value at enough points for others to be judged by it."""
    found = [_compared(value, value) for _, value in values_of(term, variables)]
    return found.count(_AtPoint.EQUAL) >= LEAST_DECIDED * len(points_of(variables))


def is_constant(term: Term, variables: tuple[Variable, ...]) -> bool:
    values = [value for _, value in values_of(term, variables)]
    return all(_compared(value, values[0]) is not _AtPoint.UNEQUAL for value in values)


def partly_equal(got: Term, wanted: Term, variables: tuple[Variable, ...]) -> bool:
    """Whether the two agree at so many points that it is no accident."""
    values = values_of(wanted, variables)
    found = [_at_point(got, value, point, variables) for point, value in values]
    return found.count(_AtPoint.EQUAL) > NO_ACCIDENT * len(values)


def _at_point(term: Term, wanted: Value, point: Point, variables: tuple[Variable, ...]) -> _AtPoint:
    try:
        return _compared(evaluate(term, point), wanted)
    except NotReal:
        return _AtPoint.UNEQUAL
    except (Pole, Imprecise):
        return _in_the_limit(term, wanted, point, variables)


def _compared(got: Value, wanted: Value) -> _AtPoint:
    if isinstance(got, Fraction) and isinstance(wanted, Fraction):
        return _AtPoint.EQUAL if got == wanted else _AtPoint.UNEQUAL
    a, b = estimate(got), estimate(wanted)
    with localcontext(CONTEXT):
        if abs(a.middle - b.middle) > a.error + b.error:
            return _AtPoint.UNEQUAL
        size = 1 if b.may_be_zero else abs(b.middle)
        return _AtPoint.EQUAL if a.error + b.error <= DOUBT * size else _AtPoint.IN_DOUBT


def _in_the_limit(
    term: Term, wanted: Value, point: Point, variables: tuple[Variable, ...]
) -> _AtPoint:
    """A pole is removable if the formula has the right value just beside it."""
    beside = {
        x.name: point[x.name] + STEP_FROM_POLE * n * (1 if point[x.name] < x.high else -1)
        for n, x in enumerate(variables, 1)
    }
    try:
        a, b = estimate(evaluate(term, beside)), estimate(wanted)
    except Pole:
        return _AtPoint.UNEQUAL
    except (NotReal, Imprecise):  # (-1)^n has no value beside a whole number
        return _AtPoint.IN_DOUBT
    with localcontext(CONTEXT):
        is_near = abs(a.middle - b.middle) <= a.error + b.error + LIMIT_ERROR * (1 + abs(b.middle))
    return _AtPoint.IN_DOUBT if is_near else _AtPoint.UNEQUAL


@cache
def points_of(variables: tuple[Variable, ...]) -> list[Point]:
    columns = [_tried_values(variable, n) for n, variable in enumerate(variables)]
    rows = dict.fromkeys(zip(*columns, strict=True)) or [()]
    return [{x.name: value for x, value in zip(variables, row, strict=True)} for row in rows]


def _tried_values(variable: Variable, place: int) -> list[Fraction]:
    # Of a generator's methods, only `random` is promised to be the same in every Python.
    rng = random.Random(f"formulas/{variable.name}")

    def share() -> Fraction:
        return Fraction(1 + int(rng.random() * (GRID - 1)), GRID)

    pieces = sorted(range(SPREAD_POINTS), key=lambda _: rng.random())
    shares = [(piece + share()) / SPREAD_POINTS for piece in pieces]
    for corner in range(EDGE_POINTS):  # all the corners of the first four variables
        is_high = corner >> place & 1 if 2**place < EDGE_POINTS else rng.random() < 0.5
        shares.append(1 - EDGE * share() if is_high else EDGE * share())
    return [_along(variable, x) for x in shares]


def _along(variable: Variable, share: Fraction) -> Fraction:
    """The value that lies `share` of the way through the variable's range."""
    low, high, step = variable.low, variable.high, variable.step
    if step:
        return Fraction(low + step * int(share * ((high - low) // step + 1)))
    if math.isinf(low) and math.isinf(high):
        return _distance(2 * share - 1) if 2 * share > 1 else -_distance(1 - 2 * share)
    if math.isinf(high):
        return Fraction(low) + _distance(share)
    if math.isinf(low):
        return Fraction(high) - _distance(1 - share)
    return Fraction(low) + share * Fraction(high - low)


def _distance(share: Fraction) -> Fraction:
    """From tiny to large, with as many values for each power of ten."""
    power, rest = divmod(share * 2 * FARTHEST, 1)
    return Fraction(10) ** (power - FARTHEST) * (1 + 9 * rest)
