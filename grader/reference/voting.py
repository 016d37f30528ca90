"""Combining classifiers of two classes. A tie goes to class 0."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb

from grader.reference.exact import Number, total


def exactly_right(right: int, voters: int, accuracy: Fraction) -> Fraction:
    """The chance that exactly `right` of the independent voters are right."""
    return comb(voters, right) * accuracy**right * (1 - accuracy) ** (voters - right)


def majority_right(voters: int, accuracy: Fraction) -> Fraction:
    """The chance that more than half of the independent voters are right."""
    # Whole numbers over one denominator keep a hundred voters cheap.
    hit, out_of = accuracy.as_integer_ratio()
    counts = range(voters // 2 + 1, voters + 1)
    ways = sum(comb(voters, k) * hit**k * (out_of - hit) ** (voters - k) for k in counts)
    return Fraction(ways, out_of**voters)


def decide(support: Number) -> int:
    """The class chosen, given the probability or the share of votes for class 1."""
    return int(2 * support > 1)


def hard_support(probabilities: Sequence[Number]) -> Fraction:
    """The share of the models that choose class 1."""
    return Fraction(sum(map(decide, probabilities)), len(probabilities))


def soft_support(probabilities: Sequence[Number], weights: Sequence[int] | None = None) -> Fraction:
    """The models' mean probability of class 1, weighted if there are `weights`."""
    weights = weights or [1] * len(probabilities)
    return total(w * Fraction(p) for w, p in zip(weights, probabilities, strict=True)) / sum(
        weights
    )
