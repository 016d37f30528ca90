"""Averaging models fitted on bootstraps, and scoring them out of bag (OOB).

Rows and trees are numbered from 1. A bootstrap is the row numbers drawn, with their repeats.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction

from grader.reference.exact import Number
from grader.reference.impurity import Target, mean, prediction_mse
from grader.reference.stumps import Stump, fit_stump

Model = Callable[[Number], Fraction]
Members = Mapping[int, Collection[int]]
"""For each row, the trees that predict it."""


def variance_of_mean(variance: Number, correlation: Number, trees: int) -> Fraction:
    """The variance of the mean of trees with one variance and one pairwise correlation."""
    shared = variance_limit(variance, correlation)
    return shared + (Fraction(variance) - shared) / trees


def variance_limit(variance: Number, correlation: Number) -> Fraction:
    """The variance that no number of trees averages away."""
    return Fraction(correlation) * Fraction(variance)


def drawn(values: Sequence[Target], bootstrap: Iterable[int]) -> list[Target]:
    """The value of each row drawn, as often as it was drawn."""
    by_row = dict(enumerate(values, 1))
    return [by_row[row] for row in bootstrap]


def bag(
    xs: Sequence[Number],
    ys: Sequence[Number],
    bootstraps: Iterable[Collection[int]],
    *,
    min_leaf: int,
) -> list[Stump]:
    """One stump for each bootstrap, with at least `min_leaf` draws a leaf."""
    return [fit_stump(drawn(xs, rows), drawn(ys, rows), min_leaf=min_leaf) for rows in bootstraps]


def oob_rows(bootstrap: Collection[int], rows: int) -> set[int]:
    """The rows that a bootstrap never drew."""
    return set(range(1, rows + 1)) - set(bootstrap)


def oob_members(bootstraps: Sequence[Collection[int]], rows: int) -> dict[int, set[int]]:
    """For every row, the trees that never saw it; there may be none."""
    return {
        row: {tree for tree, bootstrap in enumerate(bootstraps, 1) if row not in bootstrap}
        for row in range(1, rows + 1)
    }


def oob_coverage(members: Members) -> Fraction:
    """The part of the rows that has an OOB prediction."""
    return Fraction(sum(1 for trees in members.values() if trees), len(members))


def oob_predictions(
    xs: Sequence[Number], models: Sequence[Model], members: Members
) -> dict[int, Fraction]:
    """For each covered row, the mean prediction of its trees."""
    return {
        row: mean([model(x) for model in drawn(models, members[row])])
        for row, x in enumerate(xs, 1)
        if members[row]
    }


def oob_mse(ys: Sequence[Number], predictions: Mapping[int, Number]) -> Fraction:
    """The mean squared error over the rows that have a prediction."""
    return prediction_mse(drawn(ys, predictions), list(predictions.values()))


def own_oob_mse(
    xs: Sequence[Number], ys: Sequence[Number], model: Model, bootstrap: Collection[int]
) -> Fraction:
    """One tree's mean squared error on the rows that it never saw."""
    return oob_mse(ys, {row: model(xs[row - 1]) for row in oob_rows(bootstrap, len(xs))})
