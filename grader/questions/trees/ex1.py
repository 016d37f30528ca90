"""Sending points down a tree, when they lie on a threshold or just past it."""

import operator
from fractions import Fraction
from itertools import product
from random import Random
from typing import Literal, cast

from grader.authoring import Box, Exercise, between, given, points_picture, show, tree_picture
from grader.reference import impurity, trees
from grader.reference.trees import Comparison, Leaf, Node, Tree

Cells = tuple[tuple[int, ...], ...]
Points = list[tuple[Fraction, ...]]
Path = Literal["L", "R", "LL", "LR", "RL", "RR"]

GRID = list(product(range(1, 5), repeat=2))
NUDGE = Fraction(1, 10_000)
ROUNDING = Fraction(1, 2000)  # a share that is accepted as one half is a tie too


def noisy_corner(rng: Random) -> Cells:
    """A block of rows in a corner of the grid, with one or two rows relabelled."""
    across, up = (rng.choice([(1,), (1, 2), (1, 2, 3), (3, 4), (4,)]) for _ in range(2))
    return tuple(sorted({*product(across, up)} ^ {*rng.sample(GRID, rng.randint(1, 2))}))


ex = Exercise(
    "Follow a point through a tree",
    r"""
    The training set has 16 rows, one at each point $(x_1, x_2)$ with both coordinates in
    $\{1, 2, 3, 4\}$. The rows at <<listed|join(", ")>> have class <<listed_class>>, and all the
    others have class <<1 - listed_class>>. The tree was grown on them by Gini impurity, to a depth
    of at most 2 and with at least 2 rows a leaf.

    <<data_drawing>> <<tree_drawing>>

    A leaf is named by the turns that lead to it from the root: `LR` is left, then right. It shows
    its training rows as (rows of class 0, rows of class 1). It predicts the commoner class, and
    the smaller class if they tie.

    Two new points arrive: $P = <<queries[0]|decimal>>$ and $Q = <<queries[1]|decimal>>$.
    """,
    listed=given(((1, 1), (1, 2)), vary=noisy_corner),
    listed_class=given(0, vary=[0, 1]),
    other_coordinate=given(Fraction(5, 2), vary=[Fraction(n, 2) for n in (3, 5, 7)]),
)


@ex.step
def labels(listed: Cells, listed_class: int) -> list[int]:
    return [listed_class if point in listed else 1 - listed_class for point in GRID]


@ex.step
def tree(labels: list[int]) -> Tree:
    return trees.grow(GRID, labels, max_depth=2, min_leaf=2)


@ex.require
def has_two_levels(listed: Cells, tree: Tree) -> bool:
    return 2 <= len(listed) <= 8 and len(trees.leaves(tree)) > 2


@ex.step
def queries(tree: Node, other_coordinate: Fraction) -> Points:
    pairs = [(x, other_coordinate) for x in (tree.threshold, tree.threshold + NUDGE)]
    return [pair[::-1] if tree.feature else pair for pair in pairs]


@ex.step
def counts(tree: Tree) -> dict[str, tuple[int, int]]:
    """The class counts of the root's children and of the leaves."""
    nodes = {path: trees.leaf_at(tree, path) for path in ("L", "R", *trees.leaves(tree))}
    return {path: (node.targets.count(0), node.targets.count(1)) for path, node in nodes.items()}


@ex.step
def data_drawing(labels: list[int]) -> str:
    classes = [f"class {label}" for label in labels]
    return points_picture(GRID, classes, alt="The 16 training rows, marked by class")


@ex.step
def tree_drawing(tree: Tree, counts: dict[str, tuple[int, int]]) -> str:
    told = []

    def box(node: Tree, path: str) -> Box:
        if isinstance(node, Leaf):
            told.append(f"Leaf {path} holds {show(counts[path])}.")
            return Box(f"{path}\n{show(counts[path])}")
        test = f"x{'₁₂'[node.feature]} ≤ {float(node.threshold):g}"
        told.append(f"Node {path or 'at the root'} tests {test}.")
        return Box(test, box(node.left, path + "L"), box(node.right, path + "R"))

    root = box(tree, "")
    return tree_picture(root, alt=f"A tree in which yes leads left. {' '.join(told)}")


@ex.step
def goes_left() -> Comparison:
    return operator.le


goes_left.mistake(
    "strict_comparison",
    "The tests use ≤, not <. A value equal to the threshold passes the test.",
    lambda: operator.lt,
)


@ex.step
def counted_class() -> int:
    return 1


counted_class.mistake(
    "share_of_class_0",
    "That is the share of class 0. The second count in a leaf is that of class 1.",
    lambda: 0,
)


@ex.step
def tie_winner() -> int:
    return 0


tie_winner.mistake(
    "tie_to_class_1",
    "When a leaf holds as many rows of one class as of the other, the smaller class wins.",
    lambda: 1,
)


def predicted(share: Fraction, tie_winner: int) -> int:
    lead = share - Fraction(1, 2)
    return int(lead > 0) if abs(lead) > ROUNDING else tie_winner


@ex.part(points=1.5)
def leaves(tree: Tree, queries: Points, goes_left: Comparison) -> tuple[Path, Path]:
    """Which leaves do $P$ and $Q$ reach? Give the two names, that of $P$ first."""
    p, q = (cast(Path, trees.route(tree, point, goes_left=goes_left)) for point in queries)
    return p, q


leaves.mistake(
    "stops_early",
    "A point does not stop after the root's test. It goes on until it reaches a leaf.",
    lambda leaves: [path[0] for path in leaves],
)


@ex.part(points=1, possible=between(0, 1))
def shares(tree: Tree, leaves: tuple[Path, Path], counted_class: int) -> tuple[Fraction, Fraction]:
    """In each of those two leaves, what share of the training rows has class 1?"""
    p, q = (impurity.share(trees.leaf_at(tree, path).targets, counted_class) for path in leaves)
    return p, q


@ex.part(points=1)
def classes(shares: tuple[Fraction, Fraction], tie_winner: int) -> tuple[int, int]:
    """Which classes does the tree predict for $P$ and for $Q$?"""
    return predicted(shares[0], tie_winner), predicted(shares[1], tie_winner)


@ex.part(points=0.5)
def equal_goes(goes_left: Comparison) -> Literal["left", "right"]:
    """Which way does a point go when its coordinate equals the node's threshold?"""
    return "left" if goes_left(0, 0) else "right"


@ex.part(points=0.5, possible=between(0, 1))
def stump_share(tree: Tree, leaves: tuple[Path, Path], counted_class: int) -> Fraction:
    """Cut the tree down to a stump: it keeps the root's test, and both children become leaves.
    What share of the rows in the stump's leaf for $P$ has class 1?
    """
    turn = leaves[0][0]
    return impurity.share(trees.leaf_at(tree, turn).targets, counted_class)


@ex.part(points=0.5)
def stump_class(stump_share: Fraction, tie_winner: int) -> int:
    """Which class does the stump predict for $P$?"""
    return predicted(stump_share, tie_winner)


@ex.require
def stump_loses_a_test(leaves: tuple[Path, Path]) -> bool:
    return len(leaves[0]) == 2


@ex.require
def the_nudge_matters(shares: tuple[Fraction, Fraction]) -> bool:
    return shares[0] != shares[1]


@ex.require
def meets_a_tie(shares: tuple[Fraction, Fraction], stump_share: Fraction) -> bool:
    return Fraction(1, 2) in (*shares, stump_share)


ex.choice(
    "reason",
    "A point moves slowly across the plane. How does a tree's share of class 1 for it behave?",
    right="It is constant until the point crosses a threshold, where it may jump.",
    wrong={
        "It changes gradually, and fastest where the point is close to a threshold.": (
            "A test only asks which side a point is on. The distance to the threshold is not used."
        ),
        "It always equals the label of the training row nearest to the point.": (
            "That is the nearest-neighbour rule. A tree pools all the rows in the point's leaf."
        ),
        "It is undefined wherever no training row has the same coordinates.": (
            "Every point passes or fails each test, so every point reaches exactly one leaf."
        ),
    },
    points=1,
)

ex.worked(
    r"""
    The root tests $x_<<tree.feature + 1>> \le <<tree.threshold|decimal>>$. $P$ lies exactly on
    that threshold. Equality passes the test, so $P$ goes **left**. $Q$ is just past it and goes
    right. Each goes on in the same way until it reaches a leaf.

    | Point | Leaf | Its rows | Share of class 1 | Class |
    |:-:|:-:|:-:|:-:|:-:|
    <% for name, leaf, share, label in zip("PQ", leaves, shares, classes) %>
    | $<<name>>$ | `<<leaf>>` | <<counts[leaf]>> | $<<share|tex>>$ | <<label>> |
    <% endfor %>

    In the stump, $P$ stops in the left child, which pools `LL` and `LR`:
    $<<counts.LL>> + <<counts.LR>> = <<counts.L>>$. The share of class 1 is $<<stump_share|tex>>$,
    and the prediction is class <<stump_class>>. A share of exactly one half is a tie, which goes
    to class 0.

    All the points in a leaf's region get the same share, so the share can change only at a
    threshold. There the smallest step can make it jump (**<<reason>>**).
    """
)
