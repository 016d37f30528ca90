"""Standardising features with the statistics of the training rows."""

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt, sqrt

from grader.reference.exact import Number, Point, differences
from grader.reference.impurity import mean, mse


def deviation(values: Sequence[Number]) -> Fraction:
    """The standard deviation, dividing by n. It is exact if rational, and else a float's value."""
    variance = mse(values)
    root = Fraction(isqrt(variance.numerator), isqrt(variance.denominator))
    return root if root**2 == variance else Fraction(sqrt(variance))


def z_scores(point: Point, means: Point, deviations: Point) -> tuple[Fraction, ...]:
    """Centre and scale each feature. One that does not vary is only centred."""
    centred = zip(differences(point, means), deviations, strict=True)
    return tuple(value / Fraction(scale or 1) for value, scale in centred)


def standardised(train: Sequence[Point], rows: Sequence[Point]) -> list[tuple[Fraction, ...]]:
    """`rows`, standardised with the means and deviations of `train`."""
    columns = list(zip(*train, strict=True))
    means, deviations = list(map(mean, columns)), list(map(deviation, columns))
    return [z_scores(row, means, deviations) for row in rows]
