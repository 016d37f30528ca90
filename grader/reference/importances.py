"""How much a model leans on each feature."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from grader.reference.exact import Number, Point, total
from grader.reference.impurity import Impurity, gain, gini, mean, prediction_mse
from grader.reference.trees import Tree, nodes


def impurity_importances(
    tree: Tree, features: int, impurity: Impurity[Any] = gini
) -> list[Fraction]:
    """Each feature's share of the impurity that the splits remove; all 0 if they remove none."""
    removed = [Fraction(0)] * features
    for node in nodes(tree):
        fall = gain(impurity, node.left.targets, node.right.targets)
        removed[node.feature] += len(node.targets) * fall
    return [amount / (total(removed) or 1) for amount in removed]


def permuted(points: Sequence[Point], feature: int, order: Sequence[int]) -> list[Point]:
    """The points after the one at position `i` takes this feature from the one at `order[i]`."""
    return [
        (*point[:feature], points[source][feature], *point[feature + 1 :])
        for point, source in zip(points, order, strict=True)
    ]


def permutation_importances(
    model: Callable[[Point], Number],
    points: Sequence[Point],
    ys: Sequence[Number],
    orders: Sequence[Sequence[int]],
) -> list[Fraction]:
    """For each feature, the mean rise in MSE when it alone is put in each of the `orders`."""

    def error(rows: Sequence[Point]) -> Fraction:
        return prediction_mse(ys, [model(row) for row in rows])

    before = error(points)
    return [
        mean([error(permuted(points, feature, order)) for order in orders]) - before
        for feature in range(len(points[0]))
    ]
