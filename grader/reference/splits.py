"""Cutting one feature at a threshold: `x <= threshold` goes left."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Generic

from grader.reference.exact import Number, total
from grader.reference.impurity import Impurity, Target, weighted


@dataclass(frozen=True)
class Split(Generic[Target]):
    """A threshold, the targets on each side of it, and their weighted impurity."""

    threshold: Fraction
    left: tuple[Target, ...]
    right: tuple[Target, ...]
    score: Fraction


def midpoints(xs: Iterable[Number]) -> list[Fraction]:
    """The points halfway between neighbouring distinct values, in rising order."""
    return [total(pair) / 2 for pair in pairwise(sorted(set(xs)))]


def partition(
    xs: Sequence[Number], ys: Sequence[Target], threshold: Number
) -> tuple[tuple[Target, ...], tuple[Target, ...]]:
    """The targets that go left and those that go right, each in their given order."""
    left: list[Target] = []
    right: list[Target] = []
    top, bottom = threshold.as_integer_ratio()  # integers compare faster than Fractions do
    for x, y in zip(xs, ys, strict=True):
        a, b = x.as_integer_ratio()
        (left if a * bottom <= top * b else right).append(y)
    return tuple(left), tuple(right)


def candidates(
    xs: Sequence[Number], ys: Sequence[Target], impurity: Impurity[Target], *, min_leaf: int = 1
) -> list[Split[Target]]:
    """Every split that leaves `min_leaf` rows on each side, by rising threshold."""
    splits = []
    for threshold in midpoints(xs):
        left, right = partition(xs, ys, threshold)
        if min(len(left), len(right)) >= min_leaf:
            splits.append(Split(threshold, left, right, weighted(impurity, left, right)))
    return splits


def minimisers(
    xs: Sequence[Number], ys: Sequence[Target], impurity: Impurity[Target], *, min_leaf: int = 1
) -> list[Split[Target]]:
    """All the candidates tied for the lowest score, by rising threshold."""
    splits = candidates(xs, ys, impurity, min_leaf=min_leaf)
    lowest = min((split.score for split in splits), default=None)
    return [split for split in splits if split.score == lowest]


def best_split(
    xs: Sequence[Number], ys: Sequence[Target], impurity: Impurity[Target], *, min_leaf: int = 1
) -> Split[Target] | None:
    """The minimiser with the smallest threshold, even at zero gain; None with no candidate."""
    return next(iter(minimisers(xs, ys, impurity, min_leaf=min_leaf)), None)
