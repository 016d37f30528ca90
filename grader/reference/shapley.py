"""Sharing a prediction out among the features, which are numbered from 0."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, permutations

from grader.reference.exact import Number, Point
from grader.reference.impurity import mean

Coalition = tuple[int, ...]
"""Features in rising order."""

Game = Mapping[Coalition, Fraction]


def coalitions(features: int) -> list[Coalition]:
    """Every set of features, the smaller ones first."""
    return [each for size in range(features + 1) for each in combinations(range(features), size)]


def interventional(
    model: Callable[[Point], Number], point: Point, background: Sequence[Point]
) -> Game:
    """The mean prediction when a coalition's values are written into every background row."""

    def worth(known: Coalition) -> Fraction:
        mixed = ([point[j] if j in known else x for j, x in enumerate(row)] for row in background)
        return mean([model(row) for row in mixed])

    return {known: worth(known) for known in coalitions(len(point))}


def contribution(game: Game, feature: int, before: Sequence[int]) -> Fraction:
    """What the feature adds by joining those before it."""
    return game[tuple(sorted([*before, feature]))] - game[tuple(sorted(before))]


def values(game: Game) -> list[Fraction]:
    """Each feature's contribution, averaged over all the orders of joining."""
    everyone = max(game, key=len)
    orders = list(permutations(everyone))
    return [
        mean([contribution(game, feature, order[: order.index(feature)]) for order in orders])
        for feature in everyone
    ]
