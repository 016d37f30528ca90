"""Copies of a model solution on which rounding falls another way.

A float holds 0.1 only roughly. Each copy moves such decimals by a few units in their last place,
equal ones alike. That settles a tie between computed numbers one way or the other, and leaves alone
ties between given numbers, and those between whole or dyadic ones.
"""

import ast
from collections.abc import Callable
from math import isfinite
from typing import Any, Self

from grader.authoring.source import source_of
from grader.judge.cases.array_floats import floats_in, with_floats_changed
from grader.judge.tasks.code import Function
from grader.sandbox.objects import as_function
from grader.student.plain import array_kind, plain

SHIFT = 4e-15  # the most that a number moves, as a share of its size
EXACT_BITS = 40  # a float that needs more was rounded to fit
PATTERNS = 2  # of shifts. Each is tried in both directions


def shifted_copies(solution: Function) -> list[Function]:
    # A given number that equals one in the code, such as a limit of 0.3, ties with it exactly.
    nodes = ast.walk(ast.parse(source_of(solution)))
    written = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return [
        _shifted(as_function(solution), written, pattern, direction)
        for pattern in range(PATTERNS)
        for direction in (1, -1)
    ]


def has_rounded_number(value: Any) -> bool:
    if isinstance(value, int | float):
        return isinstance(value, float) and _is_rounded(value)
    if isinstance(value, dict):
        return has_rounded_number(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return any(map(has_rounded_number, value))
    return array_kind(value) is not None and any(map(_is_rounded, floats_in(value)))


def _is_rounded(x: float) -> bool:
    return isfinite(x) and x % 1 != 0 and x.as_integer_ratio()[0].bit_length() > EXACT_BITS


def _shifted(solution: Function, written: set[Any], pattern: int, direction: int) -> Function:
    def call(*args: Any) -> Any:
        originals: dict[float, float] = {}

        def moved(x: float) -> float:
            if not _is_rounded(x) or abs(x) in written:
                return x
            share = hash((x, pattern)) % 2001 / 1000 - 1
            given = _LeaningFloat(x * (1 + direction * share * SHIFT), direction)
            originals[given] = x
            return given

        result = plain(solution(*_mapped(moved, args)), arrays=True)
        return _mapped(lambda x: originals.get(x, x), result)

    return call


def _mapped(change: Callable[[float], float], value: Any) -> Any:
    if isinstance(value, dict):
        return dict(_mapped(change, list(value.items())))
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(_mapped(change, item) for item in value)
    if isinstance(value, float):
        return change(value)
    is_array = type(value) is not int and array_kind(value)
    return with_floats_changed(change, value) if is_array else value


class _LeaningFloat(float):
    """A given decimal, which leans to one side when it is compared with a computed number.

    Shifting alone leaves 0.1 tied with the mean of 0.1, 0.1 and 0.1, as all move alike. Leaning
    breaks that tie too.
    """

    _leaning: float

    def __new__(cls, value: float, direction: int = 0) -> Self:
        given = super().__new__(cls, value)
        given._leaning = value * (1 + direction * SHIFT)
        return given

    def _beside(self, other: float) -> float:
        return self._leaning if type(other) is float else float(self)

    def __lt__(self, other: float) -> bool:
        return float.__lt__(self._beside(other), other)

    def __le__(self, other: float) -> bool:
        return float.__le__(self._beside(other), other)

    def __gt__(self, other: float) -> bool:
        return float.__gt__(self._beside(other), other)

    def __ge__(self, other: float) -> bool:
        return float.__ge__(self._beside(other), other)
