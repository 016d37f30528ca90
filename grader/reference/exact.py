"""The numbers that the algorithms take, and sums that lose nothing."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm

Number = int | float | Fraction
"""A float counts at its exact binary value, so write one tenth as `Fraction(1, 10)`."""

Point = Sequence[Number]


def total(values: Iterable[Number], *, power: int = 1) -> Fraction:
    """The sum of the values, each raised to `power`."""
    # Integers over one denominator add several times faster than Fractions do.
    ratios = [value.as_integer_ratio() for value in values]
    common = lcm(*(bottom for _, bottom in ratios))
    return Fraction(sum((top * common // bottom) ** power for top, bottom in ratios), common**power)


def differences(these: Iterable[Number], those: Iterable[Number]) -> tuple[Fraction, ...]:
    """`these` minus `those`, term by term."""
    return tuple(Fraction(a) - Fraction(b) for a, b in zip(these, those, strict=True))
