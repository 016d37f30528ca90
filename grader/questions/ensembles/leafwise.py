"""Growing a tree leaf by leaf, against growing it level by level."""

from itertools import product
from typing import Literal

from grader.authoring import Box, Exercise, given, tree_picture
from grader.reference import growth

Gains = dict[str, int]
Letter = Literal["A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L", "M", "N", "O"]

PATHS = ["".join(turns) for depth in range(4) for turns in product("LR", repeat=depth)]
LETTERS = dict(zip(PATHS, "ABCDEFGHIJKLMNO", strict=True))
SPLITS = 5

ex = Exercise(
    "LightGBM: growing leaf by leaf",
    """
    Each box is a node that a tree could have, with the gain of its best split. A node exists only
    once its parent has been split. The children of the bottom row cannot be split, and are not
    drawn.

    <<candidates>>

    Start with A as the only leaf, and stop when the tree has **6 leaves**.

    - *Leaf-wise* growth, LightGBM's way, always splits the current leaf with the largest gain.
    - *Level-wise* growth, XGBoost's default, finishes one level before it starts the next. Here it
      goes through a level from left to right.

    A tree's *depth* is the largest number of splits between the root and a leaf.
    """,
    numbers=given(
        [30, 13, 17, 11, 4, 6, 14, 3, 8, 19, 2, 5, 1, 20, 7],
        vary=lambda rng: [rng.randint(26, 40), *rng.sample(range(1, 26), 14)],
    ),
)


@ex.step
def gains(numbers: list[int]) -> Gains:
    return dict(zip(PATHS, numbers, strict=True))


@ex.step
def candidates(gains: Gains) -> str:
    def box(path: str) -> Box:
        below = [box(path + turn) for turn in "LR" if path + turn in gains]
        return Box(f"{LETTERS[path]}\n{gains[path]}", *below)

    listed = ", ".join(f"{LETTERS[path]} {gain}" for path, gain in gains.items())
    alt = f"A full binary tree of four levels. Gains, level by level from the left: {listed}."
    return tree_picture(box(""), alt=alt, edges=("", ""))


@ex.step
def splits() -> int:
    return SPLITS


splits.mistake(
    "one_split_a_leaf",
    "That is one split too many. The root is a leaf already, and each split adds one more.",
    lambda: SPLITS + 1,
)


def lettered(paths: list[str]) -> list[str]:
    return [LETTERS[path] for path in paths]


@ex.part(points=2)
def order(gains: Gains, splits: int) -> list[Letter]:
    """Which nodes does leaf-wise growth split? List them in the order in which it does so."""
    return lettered(growth.leaf_wise(gains, splits))  # type: ignore[return-value]


order.mistake(
    "largest_anywhere",
    "These are the largest gains anywhere. A node cannot be split before its parent has been.",
    lambda gains: lettered(sorted(gains, key=lambda path: -gains[path])[:SPLITS]),
)


@ex.part(points=1)
def gain(gains: Gains, order: list[str]) -> int:
    """What do those splits gain in all?"""
    return sum(gains[path] for path in PATHS if LETTERS[path] in order)


@ex.step
def by_level(gains: Gains, splits: int) -> list[str]:
    return growth.level_wise(gains, splits)


@ex.part(points=1)
def level_gain(gains: Gains, by_level: list[str]) -> int:
    """What does level-wise growth gain in all?"""
    return sum(gains[path] for path in by_level)


@ex.step
def limited(gains: Gains, splits: int) -> list[str]:
    return growth.leaf_wise(gains, splits, max_depth=3)


limited.mistake(
    "depth_in_nodes",
    "This stops one level early. Depth counts splits, so a tree with one split has depth 1.",
    lambda gains: growth.leaf_wise(gains, SPLITS, max_depth=2),
)
limited.mistake(
    "limit_has_no_effect",
    "This tree is too deep. Splitting a node puts its two leaves one level below it.",
    lambda gains: growth.leaf_wise(gains, SPLITS),
)


@ex.part(points=1)
def limited_gain(gains: Gains, limited: list[str]) -> int:
    """What does leaf-wise growth gain in all if the tree's depth may be at most 3?"""
    return sum(gains[path] for path in limited)


ex.choice(
    "risk",
    "Which is true of leaf-wise growth in general, for a fixed number of leaves?",
    right="It can grow long branches that fit a few rows, and so overfit.",
    wrong={
        "It finds the tree with the largest total gain that is possible.": (
            "It is greedy. A large gain that lies under a small one may never be reached."
        ),
        "It gives a lower error on new data than level-wise growth does.": (
            "Gains are measured on the training rows, and promise nothing about new ones."
        ),
        "It always splits one of the two leaves that it has just made.": (
            "All current leaves compete, so it may go back to one that was made earlier."
        ),
    },
    points=1,
)


@ex.require
def totals_differ(gain: int, level_gain: int, limited_gain: int) -> bool:
    return gain > limited_gain > level_gain


@ex.require
def both_branches_grow(order: list[str]) -> bool:
    return {"B", "C"} <= set(order)


@ex.step
def sums(gains: Gains, by_level: list[str], limited: list[str]) -> list[str]:
    return [
        ", ".join(f"{LETTERS[path]} ({gains[path]})" for path in paths)
        for paths in (growth.leaf_wise(gains, SPLITS), by_level, limited)
    ]


ex.worked("""
    Six leaves take five splits. After each split its two children join the candidates, and the best
    of all the candidates goes next: <<sums[0]>>, which gain <<gain>>.

    Level-wise growth splits <<sums[1]>>, which gain <<level_gain>>.

    Splitting a node of the bottom row would make the depth 4. Without those nodes, leaf-wise growth
    splits <<sums[2]>>, which gain <<limited_gain>>.

    Leaf-wise growth spends its leaves where the training loss falls fastest, even if that is one
    small corner of the data. So its number of leaves is usually limited together with the depth or
    the rows in a leaf.
    """)
