"""The three sources of squared error at one input."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from grader.reference.exact import Number
from grader.reference.impurity import mean, mse


class Terms(NamedTuple):
    """They add up to the expected squared error on a new target."""

    squared_bias: Fraction
    variance: Fraction
    noise: Fraction


def decompose(truth: Number, fits: Sequence[Number], noise: Sequence[Number]) -> Terms:
    """`fits` and `noise` list equally likely values; the noise is independent, with mean 0."""
    return Terms((mean(fits) - Fraction(truth)) ** 2, mse(fits), mse(noise))
