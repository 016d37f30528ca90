"""What the k nearest points may predict, as equidistant points can be taken in any order."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import TypeVar

from grader.reference.exact import Number, Point
from grader.reference.impurity import majority, mean
from grader.reference.neighbours import ranked

Y = TypeVar("Y", bound=Number)


def neighbourhoods(
    points: Sequence[Point], ys: Sequence[Y], x: Point, k: int
) -> set[tuple[Y, ...]]:
    """The targets of every possible choice of the `k` nearest."""
    neighbours = ranked(points, ys, x)
    radius, _ = neighbours[k - 1]
    inside = [y for distance, y in neighbours if distance < radius]
    on_edge = sorted(y for distance, y in neighbours if distance == radius)
    return {(*inside, *chosen) for chosen in combinations(on_edge, k - len(inside))}


def means(points: Sequence[Point], ys: Sequence[Number], x: Point, k: int) -> set[Fraction]:
    """Every possible mean of the `k` nearest targets."""
    return set(map(mean, neighbourhoods(points, ys, x, k)))


def majorities(points: Sequence[Point], labels: Sequence[int], x: Point, k: int) -> set[int]:
    """Every possible winner of the vote, when a tied vote goes to the smaller class."""
    return set(map(majority, neighbourhoods(points, labels, x, k)))
