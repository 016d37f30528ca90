"""Trees as plain data: a node is a dict, and a leaf is a class or a list of class counts."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from grader.reference.impurity import labels_from, majority
from grader.reference.trees import Leaf, Node, Tree


def from_nested(tree: Any) -> Tree:
    """The tree that plain data stands for. A bare class is a leaf of one row."""
    if not isinstance(tree, dict):
        return _leaf((tree,) if isinstance(tree, int) else labels_from(tree))
    left, right = from_nested(tree["left"]), from_nested(tree["right"])
    merged = _leaf(left.targets + right.targets)
    return Node(tree["feature"], Fraction(tree["threshold"]), left, right, merged)


def with_classes(tree: Tree) -> Any:
    """Plain data in which a leaf is the class that it predicts."""
    return _nested(tree, lambda leaf: leaf.value)


def with_counts(tree: Tree, classes: int) -> Any:
    """Plain data in which a leaf counts its rows of each class."""
    return _nested(tree, lambda leaf: [leaf.targets.count(label) for label in range(classes)])


def _leaf(labels: tuple[int, ...]) -> Leaf:
    return Leaf(labels, majority(labels))


def _nested(tree: Tree, written: Callable[[Leaf], Any]) -> Any:
    if isinstance(tree, Leaf):
        return written(tree)
    left, right = _nested(tree.left, written), _nested(tree.right, written)
    threshold = float(tree.threshold)
    return {"feature": tree.feature, "threshold": threshold, "left": left, "right": right}
