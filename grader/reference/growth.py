"""Three shapes of tree: level-wise, leaf-wise and oblivious. A path is a string such as "LR"."""

from collections.abc import Mapping, Sequence
from operator import le

from grader.reference.exact import Number, Point
from grader.reference.trees import Comparison


def level_wise(gains: Mapping[str, Number], splits: int) -> list[str]:
    """The paths of the nodes split: level by level, from left to right."""
    return sorted(gains, key=lambda path: (len(path), path))[:splits]


def leaf_wise(gains: Mapping[str, Number], splits: int, max_depth: int | None = None) -> list[str]:
    """The paths of the nodes split, in order: always the leaf that gains most."""
    order: list[str] = []
    leaves = [""]
    while len(order) < splits:
        allowed = [path for path in leaves if path in gains and len(path) != max_depth]
        if not allowed:
            break
        best = max(allowed, key=gains.__getitem__)
        leaves.remove(best)
        leaves += [best + "L", best + "R"]
        order.append(best)
    return order


def oblivious_index(
    tests: Sequence[tuple[int, Number]], point: Point, *, goes_left: Comparison = le
) -> int:
    """The leaf's number: going right at level d, counted from 0, sets the bit worth 2^d."""
    return sum(
        1 << level
        for level, (feature, threshold) in enumerate(tests)
        if not goes_left(point[feature], threshold)
    )
