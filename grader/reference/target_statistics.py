"""Turning a category into a number by the targets of its rows."""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from grader.reference.exact import Number, total


def smoothed_mean(ys: Sequence[Number], prior: Number, weight: Number) -> Fraction:
    """The mean after adding `weight` imaginary rows whose target is `prior`."""
    return (total(ys) + Fraction(weight) * Fraction(prior)) / (len(ys) + Fraction(weight))


def ordered(
    categories: Sequence[Hashable],
    ys: Sequence[Number],
    order: Sequence[int],
    prior: Number,
    weight: Number,
) -> list[Fraction]:
    """Each row's code from the rows of its category that `order`, a list of indices, has first."""
    codes = []
    for i, category in enumerate(categories):
        earlier = order[: order.index(i)]
        history = [ys[j] for j in earlier if categories[j] == category]
        codes.append(smoothed_mean(history, prior, weight))
    return codes
