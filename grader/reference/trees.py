"""Growing a tree greedily, and sending a point down it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import le
from typing import Any

from grader.reference.exact import Number, Point
from grader.reference.impurity import Impurity, gini, majority, mean, mse
from grader.reference.splits import best_split, partition

Comparison = Callable[[Any, Any], bool]
"""Whether a value goes left of a threshold: `operator.le`, or `operator.lt` as a mistake."""


@dataclass(frozen=True)
class Leaf:
    """The training targets that end here, and the class or mean predicted from them."""

    targets: tuple[Any, ...]
    value: int | Fraction


@dataclass(frozen=True)
class Node:
    """The test `point[feature] <= threshold`; `leaf` is what pruning would put in its place."""

    feature: int
    threshold: Fraction
    left: "Tree"
    right: "Tree"
    leaf: Leaf

    @property
    def targets(self) -> tuple[Any, ...]:
        return self.leaf.targets


Tree = Leaf | Node


@dataclass(frozen=True)
class Criterion:
    """How splits are scored and what a leaf predicts."""

    impurity: Impurity[Any]
    value: Callable[[Sequence[Any]], int | Fraction]


CLASSIFICATION = Criterion(gini, majority)
REGRESSION = Criterion(mse, mean)


def grow(
    points: Sequence[Point],
    ys: Sequence[Number],
    criterion: Criterion = CLASSIFICATION,
    *,
    max_depth: int | None = None,
    min_leaf: int = 1,
) -> Tree:
    """Split while the gain is strictly positive; ties go to the smaller feature, then threshold."""
    leaf = Leaf(tuple(ys), criterion.value(ys))
    before = criterion.impurity(ys)
    if max_depth == 0 or before == 0:
        return leaf
    columns = list(zip(*points, strict=True))
    gainful = [
        (split.score, feature, split.threshold)
        for feature, xs in enumerate(columns)
        if (split := best_split(xs, ys, criterion.impurity, min_leaf=min_leaf))
        and split.score < before
    ]
    if not gainful:
        return leaf
    _, feature, threshold = min(gainful)
    xs = columns[feature]
    deeper = None if max_depth is None else max_depth - 1
    sides = zip(partition(xs, points, threshold), partition(xs, ys, threshold), strict=True)
    left, right = (grow(*side, criterion, max_depth=deeper, min_leaf=min_leaf) for side in sides)
    return Node(feature, threshold, left, right, leaf)


def leaves(tree: Tree, path: str = "") -> dict[str, Leaf]:
    """Every leaf by its path, from left to right."""
    if isinstance(tree, Leaf):
        return {path: tree}
    return leaves(tree.left, path + "L") | leaves(tree.right, path + "R")


def nodes(tree: Tree) -> list[Node]:
    """Every split, each before those below it."""
    return [] if isinstance(tree, Leaf) else [tree, *nodes(tree.left), *nodes(tree.right)]


def route(tree: Tree, point: Point, *, goes_left: Comparison = le) -> str:
    """The turns from the root to the point's leaf, such as "LR"."""
    if isinstance(tree, Leaf):
        return ""
    if goes_left(point[tree.feature], tree.threshold):
        return "L" + route(tree.left, point, goes_left=goes_left)
    return "R" + route(tree.right, point, goes_left=goes_left)


def leaf_at(tree: Tree, path: str) -> Leaf:
    """The leaf at this path; a path that stops at a node gives that node as a leaf."""
    for turn in path:
        if isinstance(tree, Leaf):
            raise KeyError(f"the path {path!r} goes past a leaf")
        tree = {"L": tree.left, "R": tree.right}[turn]
    return tree if isinstance(tree, Leaf) else tree.leaf


def predict(tree: Tree, point: Point, *, goes_left: Comparison = le) -> int | Fraction:
    """The value of the point's leaf."""
    return leaf_at(tree, route(tree, point, goes_left=goes_left)).value
