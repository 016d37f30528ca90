"""Regression stumps on one feature, the members of the bagged and boosted ensembles."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.reference.exact import Number
from grader.reference.impurity import mean, mse
from grader.reference.splits import minimisers


@dataclass(frozen=True)
class Stump:
    """Called with `x`, gives `left` up to and including the threshold, and `right` beyond it."""

    threshold: Fraction
    left: Fraction
    right: Fraction

    def __call__(self, x: Number) -> Fraction:
        return self.left if x <= self.threshold else self.right


def best_stumps(xs: Sequence[Number], ys: Sequence[Number], *, min_leaf: int) -> list[Stump]:
    """All the stumps tied for the least squared error, by rising threshold; maybe none."""
    splits = minimisers(xs, ys, mse, min_leaf=min_leaf)
    return [Stump(split.threshold, mean(split.left), mean(split.right)) for split in splits]


def fit_stump(xs: Sequence[Number], ys: Sequence[Number], *, min_leaf: int) -> Stump:
    """The best stump with the smallest threshold, even at zero gain."""
    stumps = best_stumps(xs, ys, min_leaf=min_leaf)
    if not stumps:
        raise ValueError(f"no threshold leaves {min_leaf} of the rows {list(xs)} on each side")
    return stumps[0]
