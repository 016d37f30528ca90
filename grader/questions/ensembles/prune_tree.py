"""Cost-complexity pruning at one alpha."""

import random
from dataclasses import replace
from fractions import Fraction
from typing import Any

from grader.authoring import Box, Draw, Exercise, Submitted, Task, apart, tree_picture
from grader.questions.libraries import READY_MADE
from grader.reference import nested, pruning, trees

Case = tuple[Any, float]
DEEPEST = 10  # right code that prunes a child twice over takes twice as long for each level


def node(left: Any, right: Any, feature: int = 0, threshold: float = 1.5) -> dict[str, Any]:
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def xor(size: int, other: int) -> Any:
    """The root's own split gains nothing, yet the four leaves below it are pure."""
    return node(node([size, 0], [0, size]), node([0, other], [other, 0]), 1)


def leaf_counts(draw: Draw, classes: int, most: int) -> list[int]:
    counts = [draw.choice([0, 1, most, most]) for _ in range(classes)]
    counts = [draw.randint(0, count) for count in counts]
    counts[draw.randrange(classes)] += 1
    return counts


def tree_and_alpha(draw: Draw) -> Case:
    """Most alphas lie a little above or below one at which the answer changes."""
    rows = draw.table(draw.size(2, 20), unique=True)
    classes = 1 + draw.width(1, 12)
    most = 3 if draw.plain else draw.choice([2, 5, 20, 1500 // len(rows)])
    tree = draw.tree(rows, lambda: leaf_counts(draw, classes, most), deepest=DEEPEST)
    if draw.random() < 0.15:
        return tree, draw.choice([0, 0.0, 0.01, 1, draw.number(negative=False)])
    changes = [alpha for alpha, _ in pruning.pruning_path(nested.from_nested(tree))]
    alpha = draw.choice(changes[1:] or changes)
    step = 0.3 if draw.plain else draw.choice([0.3, 0.03, 0.003, 0.0003])
    return tree, float(f"{alpha * (1 + draw.choice([-step, step])):.{2 if draw.plain else 5}g}")


def untied_case(draw: Draw, *, separable: bool) -> Case:
    """In a `separable` case, the splits to keep are just those that alone gain more than alpha."""
    tree, alpha = tree_and_alpha(draw)
    model = nested.from_nested(tree)
    draw.require(all(margins(model, alpha)))
    strong = [x.leaf for x in trees.nodes(model) if own_gain(x, len(model.targets)) > alpha]
    kept = [x.leaf for x in trees.nodes(pruning.best_subtree(model, alpha))]
    draw.require((strong == kept) == separable)
    return tree, alpha


def tied_case(draw: Draw) -> Case:
    """Each node halves its rows. Every share and weight is dyadic, so floats tie exactly."""
    classes = draw.randint(2, 3)

    def halved(rows: int, depth: int) -> Any:
        if rows == 1 or draw.random() < depth / 3:
            labels = draw.choices(range(classes), k=rows)
            return [labels.count(label) for label in range(classes)]
        return node(halved(rows // 2, depth + 1), halved(rows // 2, depth + 1), depth)

    tree = halved(draw.choice([4, 8, 16]), 0)
    alpha, _ = draw.choice(pruning.pruning_path(nested.from_nested(tree)))
    draw.require(alpha.denominator.bit_count() == 1)
    return tree, float(alpha)


EXAMPLE = node(node([3, 0], [2, 1], 1, 4.0), [0, 4])

ex = Exercise(
    "Cost-complexity pruning",
    r"""
    Here a **leaf** is the list of its training rows' counts, class by class, and holds at least one
    row. A **node** is a dict with the keys `"feature"`, `"threshold"`, `"left"` and `"right"`. This
    is the tree of the example below:

    <<drawing>>

    To *prune* a node is to replace it, and all below it, by one leaf that holds all their rows.
    A *subtree* is what is left after pruning any nodes, or none. Its cost is

    $$C_\alpha = \sum_t \frac{n_t}{N} G_t + \alpha \cdot (\text{number of leaves}),$$

    where leaf $t$ holds $n_t$ of the whole tree's $N$ rows, and $G_t = 1 - \sum_k p_k^2$ is the
    Gini impurity of its class shares. This $\alpha$ is scikit-learn's `ccp_alpha`, except that
    scikit-learn prunes nothing at all when it is 0.
    """,
)


@ex.step
def drawing() -> str:
    below = Box("row[1] ≤ 4", Box("[3, 0]"), Box("[2, 1]"))
    alt = "The root's left child splits into leaves [3, 0] and [2, 1]. Its right child is [0, 4]."
    return tree_picture(Box("row[0] ≤ 1.5", below, Box("[0, 4]")), alt=alt)


task = ex.task(
    Task(
        "Cost-complexity pruning",
        """
        Write `prune_tree(tree, alpha)`, for `alpha >= 0` and any number of classes. Return the
        subtree of least cost, in the same form. A tie goes to the smaller tree. Where rounding in
        floats could hide a tie, any of the tied subtrees is accepted.

        The tree may be up to 10 levels deep, or just a leaf. Its leaves are lists of one length,
        and may hold thousands of rows. `alpha` is an int or a float of any size.
        """,
        cases=lambda draw: untied_case(draw, separable=True),
        count=80,
        examples=[(EXAMPLE, 0.05)],
        forbid=READY_MADE,
    )
)


def class_counts(tree: Any) -> list[int]:
    if not isinstance(tree, dict):
        return list(tree)
    pairs = zip(class_counts(tree["left"]), class_counts(tree["right"]), strict=True)
    return [a + b for a, b in pairs]


@task.solution
def prune_tree(tree: Any, alpha: float) -> Any:
    """Return the subtree of least cost, and the smaller one on a tie."""
    all_rows = sum(class_counts(tree))

    def cheapest(branch: Any) -> tuple[Any, float]:
        leaf = class_counts(branch)
        rows = sum(leaf)
        leaf_cost = rows / all_rows * (1 - sum((count / rows) ** 2 for count in leaf)) + alpha
        if isinstance(branch, dict):
            left, left_cost = cheapest(branch["left"])
            right, right_cost = cheapest(branch["right"])
            # The margin keeps rounding from breaking a tie.
            if left_cost + right_cost < leaf_cost - 1e-12:
                return {**branch, "left": left, "right": right}, left_cost + right_cost
        return leaf, leaf_cost

    return cheapest(tree)[0]


@task.reference
def best_subtree(tree: Any, alpha: float) -> Any:
    best = pruning.best_subtree(nested.from_nested(tree), alpha)
    return nested.with_counts(best, len(class_counts(tree)))


def own_gain(split: trees.Node, rows: int) -> Fraction:
    left, right = trees.leaf_at(split, "L"), trees.leaf_at(split, "R")
    return pruning.link_strength(replace(split, left=left, right=right), rows)


def margins(model: trees.Tree, alpha: float) -> list[Fraction]:
    """For each node, how much more than alpha its best branch saves for each extra leaf."""
    found = []

    def prune(branch: trees.Tree) -> trees.Tree:
        if isinstance(branch, trees.Leaf):
            return branch
        kept = replace(branch, left=prune(branch.left), right=prune(branch.right))
        found.append(pruning.link_strength(kept, len(model.targets)) - Fraction(alpha))
        return kept if found[-1] > 0 else branch.leaf

    prune(model)
    return found


@task.require
def no_near_tie(tree: Any, alpha: float) -> bool:
    """Right code may compare the costs of whole trees, which are the largest numbers here."""
    model = nested.from_nested(tree)
    cost = max(pruning.cost(model, alpha), pruning.cost(trees.leaf_at(model, ""), alpha))
    return all(apart(cost, cost + margin) for margin in margins(model, alpha) if margin)


least_cost = task.compare(
    "least_cost",
    "It returns a subtree of least cost.",
    called="the cheapest subtree",
    points=3,
    always=[
        ([2, 1], 0.125),
        (node([1], [2]), 0.125),
        *((node([1, 0], [0, 1]), alpha) for alpha in (0, 0.375, 0.75, 1e10)),
        (node([2, 0], [2, 1]), 0.03125),
        (node(node([1, 0], [0, 1]), [0, 5]), 0.15625),
        (node(node([1, 0], [1, 1]), [0, 5]), 0.125),
        *((node([2000, 0], [1999, 1]), alpha) for alpha in (0, 1e-8, 3e-7)),
    ],
)
whole_branches = task.compare(
    "whole_branches",
    "It judges a weak split together with the strong ones below it.",
    called="the cheapest subtree",
    points=1,
    cases=lambda draw: untied_case(draw, separable=False),
    count=60,
    always=[(xor(1, 1), 0.125), (xor(1, 1), 0.1875), (xor(1, 2), 0)],
)
ties = task.compare(
    "ties",
    "A tie goes to the smaller tree.",
    called="the smallest cheapest subtree",
    points=1,
    cases=tied_case,
    count=25,
    always=[
        (node([1, 0], [0, 1]), 0.5),
        (node([1, 1], [1, 1]), 0.0),
        (node([3, 1], [1, 3]), 0.125),
        (node(node([1, 1, 0], [2, 0, 0]), [0, 0, 4], 1), 0.0625),
        (node(node([2, 0], [0, 2], 1, 2.5), [0, 12]), 7 / 64),
    ],
)

SQUARES = "sum(((count / rows) ** 2 for count in leaf))"

task.equivalent(
    "A constant added to every impurity adds the same to the cost of every subtree.",
    *(f"1 - {SQUARES} -> {constant} - {SQUARES}" for constant in (0, 2)),
)
task.equivalent(
    "It differs only at near ties.",
    "left_cost + right_cost < leaf_cost - 1e-12 -> left_cost + right_cost <= leaf_cost - 1e-12",
)

least_cost.catches(
    "risk_not_normalised",
    "Each leaf's impurity is weighted by its share of the rows, not by their number.",
    {"rows / all_rows": "rows"},
)
least_cost.catches(
    "every_node_charged",
    "Alpha is paid for each leaf. The nodes above the leaves are free.",
    lambda tree, alpha: prune_tree(tree, 2 * alpha),
)
least_cost.catches(
    "error_rate_as_risk",
    "The cost is built on Gini impurity, not on the share of misclassified rows.",
    {"sum((count / rows) ** 2 for count in leaf)": "max(leaf) / rows"},
)
whole_branches.catches(
    "one_split_at_a_time",
    "A weak split can lead to strong ones. Compare the leaf with the whole best branch.",
    {'"right": right}, left_cost + right_cost': '"right": right}, leaf_cost'},
)
ties.catches(
    "larger_tree_on_ties",
    "When a branch costs the same as one leaf in its place, prune it.",
    {"- 1e-12": "+ 1e-12"},
)


@task.wrong(fails=[least_cost])
def shares_of_the_branch(tree: Any, alpha: float) -> Any:
    """A leaf's weight is its share of the whole tree's rows, not of the rows in its branch."""
    if not isinstance(tree, dict):
        return tree
    kept = tree | {side: shares_of_the_branch(tree[side], alpha) for side in ("left", "right")}
    leaf = class_counts(tree)

    def cost(branch: Any) -> float:
        if isinstance(branch, dict):
            return cost(branch["left"]) + cost(branch["right"])
        return float(sum(c * (1 - c / sum(branch)) for c in branch) / sum(leaf) + alpha)

    return kept if cost(kept) < cost(leaf) - 1e-12 else leaf


@task.self_check
def dear_leaves_leave_one(prune_tree: Submitted, rng: random.Random) -> None:
    a, b = rng.randint(1, 9), rng.randint(1, 9)
    pruned = prune_tree(node([a, 0], [0, b]), 1.0)
    assert pruned in ([a, b], (a, b)), "no split is worth this alpha, so one leaf holds all rows."


ex.worked(
    r"""
    The cost is a sum over leaves, so the best pruning of one branch does not depend on the others.
    Work from the bottom up: prune both children as well as possible, then compare their total cost
    with that of one leaf in the node's place. $N$ stays the whole tree's row count throughout.

    In the example, the lower node's two leaves cost $\frac{3}{10} \cdot \frac49 + 2\alpha = 0.233$,
    and the leaf `[5, 1]` costs $\frac{6}{10} \cdot \frac{5}{18} + \alpha = 0.217$, so that node is
    pruned. The root's split then costs $0.267$ against $0.55$ for one leaf, and stays.
    """
)
