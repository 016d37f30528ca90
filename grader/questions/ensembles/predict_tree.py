"""Sending rows down a classification tree."""

from itertools import cycle
from typing import Any

from grader.authoring import Box, Draw, Exercise, Task, tree_picture
from grader.questions.libraries import READY_MADE

MOST_ROWS, MOST_LEVELS = 120, 30


def node(feature: int, threshold: float, left: Any, right: Any) -> dict[str, Any]:
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def tree_and_rows(draw: Draw, *, ties: bool = False) -> tuple[Any, list[tuple[float, ...]]]:
    X = draw.table(draw.size(2, MOST_ROWS))
    classes = list(dict.fromkeys(draw.labels(len(X) + 3, kind=int)))
    draw.require(len(classes) > 1)
    # Neighbouring leaves differ, so that a wrong turn shows however deep it is.
    leaves = cycle(classes)
    return draw.tree(X, lambda: next(leaves), ties=ties), X


def chain(level: int = 0) -> Any:
    """The deepest tree allowed, which few draws reach."""
    return level if level == MOST_LEVELS else node(0, level + 0.5, level, chain(level + 1))


EXAMPLE = node(1, 2.5, node(0, 4.0, 2, 0), 1)

ex = Exercise(
    "Predicting with a tree",
    """
    A tree can be written as plain data. A **leaf** is the class that it predicts, a whole number.
    A **node** is a dict with the keys `"feature"`, `"threshold"`, `"left"` and `"right"`, and the
    last two hold trees. A row goes left if `row[feature] <= threshold`, and right otherwise.
    This is the tree of the example below:

    <<drawing>>
    """,
)


@ex.step
def drawing() -> str:
    below = Box("row[0] ≤ 4", Box("class 2"), Box("class 0"))
    alt = "If row[1] is at most 2.5, then class 2 when row[0] is at most 4, else 0. Otherwise 1."
    return tree_picture(Box("row[1] ≤ 2.5", below, Box("class 1")), alt=alt)


task = ex.task(
    Task(
        "Predicting with a tree",
        """
        Write `predict_tree(tree, X)`. `X` is a list of 1 to 120 rows, each a tuple of up to 20
        numbers. Return the list of their predicted classes.

        The tree may be up to 30 levels deep, or just a leaf. Values and thresholds are ints or
        floats of any sign, up to a million in size. A class may be any integer, zero and negative
        ones too.
        """,
        cases=tree_and_rows,
        count=60,
        examples=[(EXAMPLE, [(1, 1), (6, 2), (6, 3)])],
        forbid=READY_MADE,
    )
)


@task.solution
def predict_tree(tree: Any, X: list[tuple[float, ...]]) -> list[int]:
    """Return the class that `tree` predicts for each row of `X`."""
    classes = []
    for row in X:
        here = tree
        while isinstance(here, dict):
            here = here["left"] if row[here["feature"]] <= here["threshold"] else here["right"]
        classes.append(here)
    return classes


reaches_the_leaf = task.compare(
    "reaches_the_leaf",
    "Every row gets the class of its leaf.",
    points=2,
    always=[
        (2, [(0,), (1,)]),
        (0, [(1,)]),
        (node(0, 0.5, 0, 1), [(0,), (1,)]),
        (node(0, 0.5, 0, 1), [(1,), (0,), (1,)]),
        (node(1, 0.5, 0, 1), [(0, 1)]),
        (node(0, 0.25, 0, node(0, 0.625, 1, 2)), [(0.125,), (0.5,), (0.75,)]),
        (chain(), [(MOST_LEVELS - 1,), (MOST_LEVELS,)]),
    ],
)
on_the_threshold = task.compare(
    "on_the_threshold",
    "A row that lies exactly on a threshold, or just beside it, takes the proper branch.",
    points=1,
    cases=lambda draw: tree_and_rows(draw, ties=True),
    count=40,
    always=[(node(0, 1.0, 0, 1), [(1,)]), (node(0, 0.3, 0, 1), [(0.3,), (0.3 + 1e-13,)])],
)

on_the_threshold.catches(
    "equal_goes_right", "A value equal to the threshold goes left.", {"<=": "<"}
)
reaches_the_leaf.catches(
    "sides_swapped", "Left and right are swapped: small values go left.", {"<=": ">"}
)
reaches_the_leaf.catches(
    "first_feature_only",
    "Each node says which feature it tests, and that need not be the first.",
    {'here["feature"]': "0"},
)
reaches_the_leaf.catches(
    "never_back_to_the_root",
    "Every row gets the first row's class. Start again from the root for each row.",
    lambda tree, X: predict_tree(tree, X[:1]) * len(X),
)


ex.worked(
    """
    Start each row at the root, and follow one branch for as long as you stand on a dict. Walk with
    a variable of its own: if you overwrite `tree`, the next row starts at a leaf. A prediction
    costs one comparison for each level, however many rows the tree was grown on.
    """
)
