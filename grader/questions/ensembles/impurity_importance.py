"""Feature importance as the mean decrease in impurity."""

import random
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Box, Exercise, Submitted, Task, expect, near, show, tree_picture
from grader.reference import importances, nested


def node(feature: int, left: Any, right: Any, threshold: float = 1.5) -> dict[str, Any]:
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def trees(classes: int, depth: int, *, repeats: bool) -> st.SearchStrategy[Any]:
    leaf = st.lists(st.integers(0, 5), min_size=classes, max_size=classes).filter(any)
    child = leaf | trees(classes, depth - 1, repeats=repeats) if depth > 1 else leaf
    if repeats:
        return st.builds(node, st.integers(0, 2), child, child)
    feature = st.just(depth - 1)
    return st.builds(node, feature, child, leaf) | st.builds(node, feature, leaf, child)


def cases(*, repeats: bool) -> st.SearchStrategy[dict[str, Any]]:
    # Where nothing is removed, floats would scale their rounding errors up to a sum of 1.
    useful = (trees(2, 3, repeats=repeats) | trees(3, 3, repeats=repeats)).filter(
        lambda tree: any(importances.impurity_importances(nested.from_nested(tree), 3))
    )
    return st.fixed_dictionaries({"tree": useful, "n_features": st.integers(3, 4)})


ex = Exercise(
    "Importance from impurity",
    r"""
    Here a **leaf** is the list of its training rows' counts, class by class, and holds at least one
    row. A **node** is a dict with the keys `"feature"` (an index from 0), `"threshold"`, `"left"`
    and `"right"`, and holds all the rows of the leaves below it. This is the tree of the example:

    <<drawing>>

    Let $G = 1 - \sum_k p_k^2$ be the Gini impurity of the class shares. A node with $n$ rows, whose
    children have $n_L$ and $n_R$, *removes* the impurity $nG - n_L G_L - n_R G_R$. A feature's
    importance is what all its nodes remove, as a share of what all nodes remove. This is
    scikit-learn's `feature_importances_` for one tree.
    """,
)


@ex.step
def drawing() -> str:
    below = Box("row[0] ≤ 4", Box("[3, 0]"), Box("[0, 1]"))
    alt = "The root tests feature 2. Its left child tests feature 0, with leaves [3, 0] and [0, 1]."
    return tree_picture(Box("row[2] ≤ 1.5", below, Box("[1, 3]")), alt=f"{alt} Right is [1, 3].")


task = ex.task(
    Task(
        "Importance from impurity",
        """
        Write `impurity_importance(tree, n_features)`, for any number of classes. Return the list of
        the importances of features 0 to `n_features - 1`. If the tree is just a leaf, they are all
        0. Any other tree that you are given removes some impurity.
        """,
        cases=cases(repeats=False),
        count=110,
        examples=[(node(2, node(0, [3, 0], [0, 1], 4.0), [1, 3]), 3)],
    )
)


def gini_times_rows(counts: list[int]) -> float:
    rows = sum(counts)
    return rows * (1 - sum((count / rows) ** 2 for count in counts))


@task.solution
def impurity_importance(tree: Any, n_features: int) -> list[float]:
    """Return each feature's share of the Gini impurity that the tree's splits remove."""
    removed = [0.0] * n_features

    def visit(branch: Any) -> list[int]:
        """Credit the splits in `branch`, and return its class counts."""
        if not isinstance(branch, dict):
            return list(branch)
        left, right = visit(branch["left"]), visit(branch["right"])
        counts = [a + b for a, b in zip(left, right, strict=True)]
        after = gini_times_rows(left) + gini_times_rows(right)
        removed[branch["feature"]] += gini_times_rows(counts) - after
        return counts

    visit(tree)
    return [amount / (sum(removed) or 1) for amount in removed]


def expect_shares(got: list[float], tree: Any, n_features: int) -> None:
    wanted = importances.impurity_importances(nested.from_nested(tree), n_features)
    expect(near(got, wanted), f"the importances are {show(wanted)}.")


@task.check(
    points=3,
    always=[
        {"tree": node(0, [1, 0], [0, 1]), "n_features": 2},
        {"tree": node(0, node(1, [1, 0], [0, 1]), [0, 3]), "n_features": 2},
    ],
)
def shares(impurity_importance: Submitted, tree: Any, n_features: int) -> None:
    """The importances are right when no feature is used twice."""
    expect_shares(impurity_importance(tree, n_features), tree, n_features)


@task.check(
    points=1,
    cases=cases(repeats=True),
    always=[{"tree": node(0, node(1, node(0, [1, 0], [0, 1]), [0, 3]), [2, 0]), "n_features": 2}],
)
def reused(impurity_importance: Submitted, tree: Any, n_features: int) -> None:
    """The importances are right when a feature is used at several nodes."""
    expect_shares(impurity_importance(tree, n_features), tree, n_features)


@task.check(points=0.5, count=0, always=[{"tree": [2, 1], "n_features": 2}], law=True)
def lone_leaf(impurity_importance: Submitted, tree: Any, n_features: int) -> None:
    """A tree with no split gives zeros."""
    expect_shares(impurity_importance(tree, n_features), tree, n_features)


def counts_in(tree: Any) -> list[int]:
    if not isinstance(tree, dict):
        return list(tree)
    return list(map(sum, zip(counts_in(tree["left"]), counts_in(tree["right"]), strict=True)))


def falls(tree: Any, upwards: bool = False) -> list[tuple[int, int, Any]]:
    """The feature, the number of rows and the fall in Gini at each node."""
    if not isinstance(tree, dict):
        return []
    own, *children = map(counts_in, (tree, tree["left"], tree["right"]))
    after = sum(Fraction(c * c, sum(child) * sum(own)) for child in children for c in child)
    fall = after - sum(Fraction(c, sum(own)) ** 2 for c in own)
    here = [(tree["feature"], sum(own), fall)]
    below = falls(tree["left"], upwards) + falls(tree["right"], upwards)
    return below + here if upwards else here + below


def as_shares(credits: list[tuple[int, Any]], n_features: int) -> list[float]:
    whole = sum(credit for _, credit in credits) or 1
    return [sum(credit for j, credit in credits if j == k) / whole for k in range(n_features)]


@task.right
def in_fractions(tree: Any, n_features: int) -> list[float]:
    return as_shares([(j, rows * fall) for j, rows, fall in falls(tree)], n_features)


@task.right
def with_a_stack(tree: Any, n_features: int) -> Any:
    import numpy as np

    totals, stack = np.zeros(n_features), [tree]
    while stack:
        if isinstance(top := stack.pop(), dict):
            stack += [top["left"], top["right"]]
            for sign, part in (1, top), (-1, top["left"]), (-1, top["right"]):
                c = np.array(counts_in(part))
                weight, p = c.sum() / sum(counts_in(tree)), c / c.sum()
                totals[top["feature"]] += sign * weight * (p @ (1 - p))
    return totals / totals.sum() if totals.any() else totals


@task.right
def by_distance_between_children(tree: Any, n_features: int) -> Any:
    def credits(t: Any) -> list[tuple[int, float]]:
        if not isinstance(t, dict):
            return []
        left, right = counts_in(t["left"]), counts_in(t["right"])
        m, n = sum(left), sum(right)
        gap = sum((a / m - b / n) ** 2 for a, b in zip(left, right, strict=True))
        return [(t["feature"], m * n / (m + n) * gap), *credits(t["left"]), *credits(t["right"])]

    return tuple(as_shares(credits(tree), n_features))


@task.wrong(fails=[shares])
def node_size_ignored(tree: Any, n_features: int) -> list[float]:
    """Every node counts equally here. A fall in impurity is worth more in a larger node."""
    return as_shares([(j, fall) for j, _, fall in falls(tree)], n_features)


@task.wrong(fails=[shares])
def splits_counted(tree: Any, n_features: int) -> list[float]:
    """This counts how often a feature is used, not how much impurity it removes."""
    return as_shares([(j, 1) for j, _, _ in falls(tree)], n_features)


@task.wrong(fails=[shares])
def not_normalised(tree: Any, n_features: int) -> list[float]:
    """These do not add up to 1. Divide by what all the nodes remove together."""
    nodes, rows = falls(tree), sum(counts_in(tree))
    return [sum(n * fall for j, n, fall in nodes if j == k) / rows for k in range(n_features)]


@task.wrong(fails=[reused])
def credit_overwritten(tree: Any, n_features: int) -> list[float]:
    """Only one node of each feature is counted. Add to its total instead of replacing it."""
    return as_shares(list({j: rows * fall for j, rows, fall in falls(tree)}.items()), n_features)


@task.wrong(fails=[reused])
def overwritten_from_above(tree: Any, n_features: int) -> list[float]:
    """A node wipes out what its feature earned further down. Add to the feature's total."""
    credits = {j: rows * fall for j, rows, fall in falls(tree, upwards=True)}
    return as_shares(list(credits.items()), n_features)


@task.self_check
def they_add_up_to_one(impurity_importance: Submitted, rng: random.Random) -> None:
    a, b, c = (rng.randint(1, 9) for _ in range(3))
    got = impurity_importance(node(0, node(1, [a, 0], [0, b]), [0, c]), 2)
    assert abs(sum(got) - 1) < 1e-9, "shares must add up to 1."


ex.worked(
    r"""
    A node's counts are the sums of its children's, so one recursive pass can both return the counts
    and credit each split to its feature.

    In the example, the root holds `[4, 4]` and its children `[3, 1]` and `[1, 3]`, so feature 2
    removes $8 \cdot \frac12 - 4 \cdot \frac38 - 4 \cdot \frac38 = 1$. Feature 0 makes `[3, 1]` pure
    and removes $4 \cdot \frac38 = 1.5$. Their shares of 2.5 are 0.4 and 0.6.

    All of this is measured on the training rows. A feature of pure noise with many distinct values
    offers many thresholds, fits some rows by luck, and can look important.
    """
)
