"""Sending rows down a classification tree."""

from collections.abc import Callable
from operator import gt, le, lt
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Box, Exercise, Submitted, Task, expect, tree_picture
from grader.reference import nested, trees


def node(feature: int, threshold: float, left: Any, right: Any) -> dict[str, Any]:
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def cases(thresholds: list[float]) -> st.SearchStrategy[dict[str, Any]]:
    tree: st.SearchStrategy[Any] = st.integers(0, 3)
    for _ in range(3):
        split = st.builds(node, st.integers(0, 2), st.sampled_from(thresholds), tree, tree)
        tree = st.integers(0, 3) | split
    rows = st.lists(st.tuples(*[st.integers(-1, 3)] * 3), min_size=1, max_size=5)
    return st.fixed_dictionaries({"tree": split, "X": rows})


def chain(depth: int) -> Any:
    """A tree that tells 0, 1, ..., `depth` apart."""
    return node(0, depth - 0.5, chain(depth - 1), depth) if depth else 0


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
        Write `predict_tree(tree, X)`. `X` is a list of rows, each a tuple of numbers. Return the
        list of their predicted classes. The tree may be of any depth, or just a leaf.
        """,
        cases=cases([0.5, -0.5, 1.5, 2.5]),
        count=120,
        examples=[(EXAMPLE, [(1, 1), (6, 2), (6, 3)])],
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


def expect_classes(got: list[int], tree: Any, X: list[tuple[float, ...]]) -> None:
    model = nested.from_nested(tree)
    wanted = [trees.predict(model, row) for row in X]
    expect(got == wanted, f"the rows end in leaves of the classes {wanted}.")


@task.check(
    points=2,
    always=[
        {"tree": 2, "X": [(0,), (1,)]},
        {"tree": chain(1), "X": [(0,), (1,)]},
        {"tree": node(1, 0.5, 0, 1), "X": [(0, 1)]},
        {"tree": node(0, 0.25, 0, node(0, 0.625, 1, 2)), "X": [(0.125,), (0.5,), (0.75,)]},
        {"tree": chain(7), "X": [(x,) for x in range(8)]},
    ],
)
def reaches_the_leaf(predict_tree: Submitted, tree: Any, X: list[tuple[float, ...]]) -> None:
    """Every row gets the class of its leaf."""
    expect_classes(predict_tree(tree, X), tree, X)


@task.check(
    points=1,
    cases=cases([0.0, 1.0, 2.0]),
    count=60,
    always=[{"tree": node(0, 1.0, 0, 1), "X": [(1,)]}],
)
def on_the_threshold(predict_tree: Submitted, tree: Any, X: list[tuple[float, ...]]) -> None:
    """A row that lies exactly on a threshold takes the proper branch."""
    expect_classes(predict_tree(tree, X), tree, X)


def descend(tree: Any, row: Any, goes_left: Callable[..., Any] = le, only: Any = None) -> Any:
    if not isinstance(tree, dict):
        return tree
    value = row[tree["feature"] if only is None else only]
    side = "left" if goes_left(value, tree["threshold"]) else "right"
    return descend(tree[side], row, goes_left, only)


@task.right
def recursively(tree: Any, X: list[tuple[float, ...]]) -> Any:
    return tuple(descend(tree, row) for row in X)


@task.right
def all_rows_at_once(tree: Any, X: list[tuple[float, ...]]) -> Any:
    import numpy as np

    if not isinstance(tree, dict):
        return np.full(len(X), float(tree))
    left, right = (all_rows_at_once(tree[side], X) for side in ("left", "right"))
    return np.where(np.array(X)[:, tree["feature"]] > tree["threshold"], right, left)


@task.right
def level_by_level(tree: Any, X: list[tuple[float, ...]]) -> Any:
    places = [tree] * len(X)
    while inner := [i for i, place in enumerate(places) if type(place) is dict]:
        for i in inner:
            at = places[i]
            places[i] = [at["left"], at["right"]][X[i][at["feature"]] > at["threshold"]]
    return places


@task.wrong(fails=[on_the_threshold])
def equal_goes_right(tree: Any, X: list[tuple[float, ...]]) -> Any:
    """A value equal to the threshold goes left."""
    return [descend(tree, row, lt) for row in X]


@task.wrong(fails=[reaches_the_leaf])
def sides_swapped(tree: Any, X: list[tuple[float, ...]]) -> Any:
    """Left and right are swapped: small values go left."""
    return [descend(tree, row, gt) for row in X]


@task.wrong(fails=[reaches_the_leaf])
def first_feature_only(tree: Any, X: list[tuple[float, ...]]) -> Any:
    """Each node says which feature it tests, and that need not be the first."""
    return [descend(tree, row, only=0) for row in X]


@task.wrong(fails=[reaches_the_leaf])
def never_back_to_the_root(tree: Any, X: list[tuple[float, ...]]) -> Any:
    """Every row gets the first row's class. Start again from the root for each row."""
    return [descend(tree, X[0])] * len(X)


ex.worked(
    """
    Start each row at the root, and follow one branch for as long as you stand on a dict. Walk with
    a variable of its own: if you overwrite `tree`, the next row starts at a leaf. A prediction
    costs one comparison for each level, however many rows the tree was grown on.
    """
)
