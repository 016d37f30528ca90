"""Feature importance as the mean decrease in impurity."""

import random
from typing import Any

from grader.authoring import Box, Draw, Exercise, Submitted, Task, apart, tree_picture
from grader.questions.libraries import READY_MADE
from grader.reference import importances, impurity, nested, trees

Case = tuple[Any, int]


def node(feature: int, left: Any, right: Any, threshold: float = 1.5) -> dict[str, Any]:
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def leaf_counts(draw: Draw, classes: int, most: int) -> list[int]:
    counts = [draw.choice([0, 1, most, most]) for _ in range(classes)]
    counts = [draw.randint(0, count) for count in counts]
    counts[draw.randrange(classes)] += 1
    return counts


def reusing_tree(draw: Draw) -> Case:
    rows = draw.table(draw.size(3, 40), unique=True)
    classes = draw.choice([2, 2, 3] if draw.plain else [2, 2, 3, 4, draw.randint(5, 13)])
    most = 3 if draw.plain else draw.choice([2, 5, 20, 3000 // len(rows)])
    return draw.tree(rows, lambda: leaf_counts(draw, classes, most)), len(rows[0])


def tree_of_distinct_features(draw: Draw) -> Case:
    tree, _ = reusing_tree(draw)
    n_features = len(trees.nodes(nested.from_nested(tree))) + draw.randint(0, 2)
    unused = draw.sample(range(n_features), n_features)

    def renumbered(branch: Any) -> Any:
        if not isinstance(branch, dict):
            return branch
        left, right = renumbered(branch["left"]), renumbered(branch["right"])
        return node(unused.pop(), left, right, branch["threshold"])

    return renumbered(tree), n_features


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
        0. Any other tree that you are given removes some impurity, though a single node may remove
        none.

        The tree may be up to 30 levels deep. Its leaves are lists of one length, and may hold
        thousands of rows. A feature may be used at any number of nodes, or at none.
        """,
        cases=tree_of_distinct_features,
        count=50,
        examples=[(node(2, node(0, [3, 0], [0, 1], 4.0), [1, 3]), 3)],
        forbid=READY_MADE,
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


@task.reference
def exact_importances(tree: Any, n_features: int) -> Any:
    return importances.impurity_importances(nested.from_nested(tree), n_features)


@task.require
def removes_enough(tree: Any) -> bool:
    """Dividing by a small total would scale up rounding errors, and any guard against zero."""
    model = nested.from_nested(tree)
    leaves = [leaf.targets for leaf in trees.leaves(model).values()]
    return len(leaves) == 1 or impurity.gain(impurity.gini, *leaves) > 0.02


@task.require
def no_gain_near_zero(tree: Any) -> bool:
    """Right code may skip a node whose gain is within its margin of 0."""
    model = nested.from_nested(tree)
    for split in trees.nodes(model):
        weight = len(split.targets) / len(model.targets)
        before = impurity.gini(split.targets)
        after = impurity.weighted(impurity.gini, split.left.targets, split.right.targets)
        if before != after and not apart(weight * before, weight * after):
            return False
    return True


shares = task.compare(
    "shares",
    "The importances are right when no feature is used twice.",
    called="the importances",
    points=3,
    always=[
        (node(0, [1, 0], [0, 1]), 2),
        (node(0, node(1, [1, 0], [0, 1]), [0, 3]), 2),
        (node(0, node(1, [1, 0], [0, 1]), [1, 1]), 2),
        (node(0, node(1, [1, 0], [2, 0]), [0, 1]), 2),
    ],
)
reused = task.compare(
    "reused",
    "The importances are right when a feature is used at several nodes.",
    called="the importances",
    points=1,
    cases=reusing_tree,
    always=[(node(0, node(1, node(0, [1, 0], [0, 1]), [0, 3]), [2, 0]), 2)],
)
lone_leaf = task.compare(
    "lone_leaf",
    "A tree with no split gives zeros.",
    called="the importances",
    points=0.5,
    count=0,
    always=[([2, 1], 2), ([3], 1), ([0, 4, 1], 5)],
    law=True,
)

REMOVED = "gini_times_rows(counts) - after"
SQUARES = "sum(((count / rows) ** 2 for count in counts))"

task.equivalent(
    "A node has as many rows as its children, so a constant in the impurity cancels.",
    *(f"1 - {SQUARES} -> {constant} - {SQUARES}" for constant in (0, 2)),
)
task.equivalent(
    "Every amount changes sign, and so does their total.",
    f"1 - {SQUARES} -> 1 + {SQUARES}",
    f"removed[branch['feature']] += {REMOVED} -> removed[branch['feature']] -= {REMOVED}",
)
task.equivalent("Only zeros are divided by it.", "sum(removed) or 1 -> sum(removed) or 2")

shares.catches(
    "node_size_ignored",
    "Every node counts equally here. A fall in impurity is worth more in a larger node.",
    {REMOVED: f"({REMOVED}) / sum(counts)"},
)
shares.catches(
    "splits_counted",
    "This counts how often a feature is used, not how much impurity it removes.",
    {REMOVED: "1"},
)
shares.catches(
    "not_normalised",
    "These do not add up to 1. Divide by what all the nodes remove together.",
    {"    visit(tree)": "    rows = sum(visit(tree))", "(sum(removed) or 1)": "rows"},
)
reused.catches(
    "credit_overwritten",
    "Only one node of each feature is counted. Add to its total instead of replacing it.",
    {
        "left, right = visit(": 'removed[branch["feature"]] = 0\n        left, right = visit(',
        f"+= {REMOVED}": f'= removed[branch["feature"]] or {REMOVED}',
    },
)
reused.catches(
    "overwritten_from_above",
    "A node wipes out what its feature earned further down. Add to the feature's total.",
    {"+=": "="},
)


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
