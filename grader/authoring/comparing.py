"""Compare a student's result with the exact one, and say where they differ."""

from fractions import Fraction
from math import copysign
from typing import Any

from grader.authoring.checks import Unmet
from grader.student.mismatches import mismatch
from grader.student.nearness import TOLERANCE, is_finite, near
from grader.student.plain import array_kind, plain
from grader.student.quoting import brief

SHORT = 160  # characters in a result that a message gives whole
GUARDS = range(5, 13)  # the decimal places of the small numbers that cautious code adds
SAME = 1e-14  # the relative error of a few operations on floats


class AnyOf:
    """Several results, each of which is right. A message names the first few."""

    def __init__(self, *results: Any) -> None:
        self.results = results


def item_of(wanted: Any, place: int) -> Any:
    if isinstance(wanted, AnyOf):
        return AnyOf(*(result[place] for result in wanted.results))
    return wanted[place]


def expect_result(
    got: Any,
    wanted: Any,
    *,
    called: str = "the result",
    tolerance: float = TOLERANCE,
    relative: float | None = None,
    any_order: bool = False,
    ignore_index: bool = False,
) -> None:
    """Fail the student's work unless `got` is `near` what is `wanted`, which may be `AnyOf`."""
    allowed = wanted.results if isinstance(wanted, AnyOf) else (wanted,)
    options = tolerance, relative, any_order, ignore_index
    if any(near(got, result, *options) for result in allowed):
        return
    if array_kind(got) and not array_kind(allowed[0]):
        got = plain(got)
    place, theirs, ours = _first_difference(got, allowed[0], options)
    if array_kind(ours) and (difference := mismatch(theirs, ours, *options)):
        raise Unmet(f"{f'at {place}, ' if place else ''}{called} {difference}.")
    texts = list(dict.fromkeys(brief(_like(got, result), SHORT) for result in allowed))
    message = f"{called} should be {' or '.join(texts[:3])}."
    if any_order:
        raise Unmet(f"{message.removesuffix('.')}, in any order.")
    if place and len(texts[0]) > SHORT:
        theirs_text, ours_text = brief(theirs, SHORT), brief(_like(theirs, ours), SHORT)
        message = f"at {place}, {called} should have {ours_text}, not {theirs_text}."
    if is_finite(theirs) and is_finite(ours) and _is_slightly_off(float(theirs), float(ours)):
        message += " Yours is slightly off: do not round, and add no small number."
    raise Unmet(message)


def _is_slightly_off(got: float, wanted: float) -> bool:
    """Whether `got` is `wanted` rounded, or with a small number added to it or to its divisor.

    Being close is not enough: among close inputs, a wrong method gives a close result too.
    """
    if got % 1 == 0 or got == wanted:
        return False
    if any(near(got, round(wanted, places), 0, SAME) for places in range(2, 9)):
        return True
    return any(_is_added(got, wanted, x) or _is_in_divisor(got, wanted, x) for x in GUARDS)


def _is_added(got: float, wanted: float, places: int) -> bool:
    # If the last digit of `wanted` is at that place, `got` is more likely the next input along.
    ends_there = wanted != round(wanted, places - 1) and wanted == round(wanted, places + 1)
    return not ends_there and near(got, wanted + copysign(10**-places, got - wanted), 0, SAME)


def _is_in_divisor(got: float, wanted: float, places: int) -> bool:
    """Whether a small number was added to a count by which the result is divided."""
    count = round(10**-places * got / (wanted - got))
    return 0 < count <= 1000 and near(got, wanted * count / (count + 10**-places), 0, SAME)


def decimals(value: Any) -> Any:
    """`value` with its fractions as floats, to show beside a student's floats."""
    return _like(None, value)


def _like(got: Any, wanted: Any) -> Any:
    """`wanted`, with each number in the form that the student's has."""
    if isinstance(wanted, list | tuple):
        alike = isinstance(got, list | tuple) and len(got) == len(wanted)
        items = map(_like, got if alike else [None] * len(wanted), wanted)
        return list(items) if isinstance(got if alike else wanted, list) else tuple(items)
    if isinstance(wanted, dict):
        theirs = got if isinstance(got, dict) else {}
        return {key: _like(theirs.get(key), item) for key, item in wanted.items()}
    if isinstance(wanted, Fraction) and isinstance(got, Fraction):
        return wanted
    return float(f"{float(wanted):.12g}") if isinstance(wanted, Fraction | float) else wanted


def _first_difference(got: Any, wanted: Any, options: tuple[Any, ...]) -> tuple[str, Any, Any]:
    """The subscripts that lead to it, and what each side has there."""
    keys: list[Any] = []
    if isinstance(wanted, list | tuple) and isinstance(got, list | tuple):
        if len(got) != len(wanted):
            return "", got, wanted
        keys = list(range(len(wanted)))
    elif isinstance(wanted, dict) and isinstance(got, dict) and got.keys() == wanted.keys():
        keys = list(wanted)
    for key in keys:
        if not near(got[key], wanted[key], *options):
            place, theirs, ours = _first_difference(got[key], wanted[key], options)
            return f"[{key!r}]{place}", theirs, ours
    return "", got, wanted
