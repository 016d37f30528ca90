"""The randomness of forests and ExtraTrees, with every draw given. Features count from 0."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from grader.reference.exact import Number, Point
from grader.reference.impurity import gini, weighted
from grader.reference.splits import Split, best_split, partition


def omission_chance(rows: int) -> Fraction:
    """The chance that `rows` draws with replacement all miss one given row."""
    return Fraction(rows - 1, rows) ** rows


def coverage_chance(omission: Fraction, trees: int) -> Fraction:
    """The chance that at least one of the bootstraps omits a given row."""
    return 1 - (1 - omission) ** trees


def forest_split(
    points: Sequence[Point], labels: Sequence[int], offered: Iterable[int]
) -> tuple[int, Split[int]]:
    """The offered feature with the lowest weighted Gini, and its split; the smaller on a tie."""
    splits = [
        (feature, split)
        for feature in sorted(offered)
        if (split := best_split([point[feature] for point in points], labels, gini))
    ]
    return min(splits, key=lambda pair: pair[1].score)


def random_threshold(xs: Sequence[Number], draw: Fraction) -> Fraction:
    """The point that lies the part `draw` of the way from the least value to the greatest."""
    return (1 - draw) * Fraction(min(xs)) + draw * Fraction(max(xs))


def split_at(xs: Sequence[Number], labels: Sequence[int], threshold: Fraction) -> Split[int]:
    """The split at a threshold that nobody searched for."""
    left, right = partition(xs, labels, threshold)
    return Split(threshold, left, right, weighted(gini, left, right))
