"""Cost-complexity pruning at one alpha."""

import random
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Box, Exercise, Submitted, Task, expect, near, show, tree_picture
from grader.reference import nested, pruning


def node(left: Any, right: Any, feature: int = 0, threshold: float = 1.5) -> dict[str, Any]:
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def trees(classes: int, depth: int) -> st.SearchStrategy[Any]:
    leaf = st.lists(st.integers(0, 5), min_size=classes, max_size=classes).filter(any)
    child = leaf | trees(classes, depth - 1) if depth > 1 else leaf
    return st.builds(node, child, child, st.just(depth - 1), st.sampled_from([1.5, 4.0]))


def xor(size: int, other: int) -> Any:
    """The root's own split gains nothing, yet the four leaves below it are pure."""
    return node(node([size, 0], [0, size]), node([0, other], [other, 0]), 1)


ALPHAS = st.integers(1, 20).map(lambda n: n / 128)
SIZES = st.integers(1, 5)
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
        """,
        cases=st.fixed_dictionaries(
            {"tree": st.one_of(trees(2, 2), trees(2, 3), trees(3, 3)), "alpha": ALPHAS}
        ),
        count=200,
        examples=[(EXAMPLE, 0.05)],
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


def expect_cheapest(got: Any, tree: Any, alpha: float) -> None:
    model, classes = nested.from_nested(tree), len(class_counts(tree))
    best = pruning.best_subtree(model, alpha)
    least = pruning.cost(best, alpha)
    same = [t for t in pruning.subtrees(model) if near(got, nested.with_counts(t, classes))]
    fault = f"that costs {show(pruning.cost(same[0], alpha))}" if same else "that is no subtree"
    expect(
        same and pruning.cost(same[0], alpha) == least,
        f"{fault}. The least cost is {show(least)}, for {nested.with_counts(best, classes)}.",
    )


@task.check(
    points=3,
    always=[
        {"tree": [2, 1], "alpha": 0.125},
        {"tree": node([1, 0], [0, 1]), "alpha": 0.375},
        {"tree": node([1, 0], [0, 1]), "alpha": 0.75},
        {"tree": node([2, 0], [2, 1]), "alpha": 0.03125},
        {"tree": node(node([1, 0], [0, 1]), [0, 5]), "alpha": 0.15625},
        {"tree": node(node([1, 0], [1, 1]), [0, 5]), "alpha": 0.125},
    ],
)
def least_cost(prune_tree: Submitted, tree: Any, alpha: float) -> None:
    """It returns a subtree of least cost."""
    expect_cheapest(prune_tree(tree, alpha), tree, alpha)


@task.check(
    points=1,
    cases=st.fixed_dictionaries(
        {"tree": st.builds(xor, SIZES, SIZES), "alpha": st.sampled_from([0.0625, 0.125, 0.1875])}
    ),
    count=25,
    always=[{"tree": xor(1, 1), "alpha": 0.125}, {"tree": xor(1, 1), "alpha": 0.1875}],
)
def whole_branches(prune_tree: Submitted, tree: Any, alpha: float) -> None:
    """It judges a weak split together with the strong ones below it."""
    expect_cheapest(prune_tree(tree, alpha), tree, alpha)


# Every share and weight is dyadic, so floats tie exactly.
TIES = [
    {"tree": node([1, 0], [0, 1]), "alpha": 0.5},
    {"tree": node([1, 1], [1, 1]), "alpha": 0.0},
    {"tree": node([3, 1], [1, 3]), "alpha": 0.125},
    {"tree": node(node([1, 1, 0], [2, 0, 0]), [0, 0, 4], 1), "alpha": 0.0625},
    {"tree": node(node([2, 0], [0, 2], 1, 2.5), [0, 12]), "alpha": 7 / 64},
]


@task.check(points=1, count=0, always=TIES)
def ties(prune_tree: Submitted, tree: Any, alpha: float) -> None:
    """A tie goes to the smaller tree."""
    best = pruning.best_subtree(nested.from_nested(tree), alpha)
    wanted = nested.with_counts(best, len(class_counts(tree)))
    expect(near(prune_tree(tree, alpha), wanted), f"the smallest cheapest subtree is {wanted}.")


def gini_mass(counts: list[int]) -> float:
    return sum(count * (1 - count / sum(counts)) for count in counts)


def leaves_of(tree: Any) -> list[list[int]]:
    return leaves_of(tree["left"]) + leaves_of(tree["right"]) if isinstance(tree, dict) else [tree]


def cut(tree: Any, price: float, mass: Callable[..., float] = gini_mass, slip: str = "") -> Any:
    """`price` is alpha in rows."""
    if not isinstance(tree, dict):
        return tree
    kept = tree | {side: cut(tree[side], price, mass, slip) for side in ("left", "right")}
    merged, below = class_counts(tree), leaves_of(kept)
    if slip == "one split":
        below = [class_counts(tree["left"]), class_counts(tree["right"])]
    if slip == "own rows":
        price *= sum(merged)
    profit = mass(merged) - sum(map(mass, below)) - price * (len(below) - 1)
    return kept if profit > 0 or (slip == "keep ties" and profit == 0) else merged


@task.right
def by_profit(tree: Any, alpha: float) -> Any:
    return cut(tree, alpha * sum(class_counts(tree)))


@task.right
def by_trying_all(tree: Any, alpha: float) -> Any:
    def options(t: Any) -> list[Any]:
        if not isinstance(t, dict):
            return [t]
        pairs = [(a, b) for a in options(t["left"]) for b in options(t["right"])]
        return [tuple(class_counts(t)), *(t | {"left": a, "right": b} for a, b in pairs)]

    def cost(t: Any) -> tuple[Any, int]:
        leaves, rows = leaves_of(t), sum(class_counts(t))
        purity = sum(Fraction(c * c, sum(leaf) * rows) for leaf in leaves for c in leaf)
        return len(leaves) * Fraction(alpha) - purity, len(leaves)

    return min(options(tree), key=cost)


@task.right
def by_weakest_links(tree: Any, alpha: float) -> Any:
    def links(parent: Any, side: str) -> list[Any]:
        if not isinstance(t := parent[side], dict):
            return []
        saved = gini_mass(class_counts(t)) - sum(map(gini_mass, leaves_of(t)))
        strength = saved / rows / (len(leaves_of(t)) - 1)
        return [(strength, parent, side), *links(t, "left"), *links(t, "right")]

    top, rows = {"root": tree}, sum(class_counts(tree))
    while weak := [link for link in links(top, "root") if link[0] <= alpha]:
        _, parent, side = min(weak, key=lambda link: link[0])
        parent[side] = class_counts(parent[side])
    return top["root"]


@task.wrong(fails=[least_cost])
def risk_not_normalised(tree: Any, alpha: float) -> Any:
    """Each leaf's impurity is weighted by its share of the rows, not by their number."""
    return cut(tree, alpha)


@task.wrong(fails=[least_cost])
def shares_of_the_branch(tree: Any, alpha: float) -> Any:
    """A leaf's weight is its share of the whole tree's rows, not of the rows in its branch."""
    return cut(tree, alpha, slip="own rows")


@task.wrong(fails=[least_cost])
def every_node_charged(tree: Any, alpha: float) -> Any:
    """Alpha is paid for each leaf. The nodes above the leaves are free."""
    return cut(tree, 2 * alpha * sum(class_counts(tree)))


@task.wrong(fails=[least_cost])
def error_rate_as_risk(tree: Any, alpha: float) -> Any:
    """The cost is built on Gini impurity, not on the share of misclassified rows."""
    return cut(tree, alpha * sum(class_counts(tree)), lambda counts: sum(counts) - max(counts))


@task.wrong(fails=[whole_branches])
def one_split_at_a_time(tree: Any, alpha: float) -> Any:
    """A weak split can lead to strong ones. Compare the leaf with the whole best branch."""
    return cut(tree, alpha * sum(class_counts(tree)), slip="one split")


@task.wrong(fails=[ties])
def larger_tree_on_ties(tree: Any, alpha: float) -> Any:
    """When a branch costs the same as one leaf in its place, prune it."""
    return cut(tree, alpha * sum(class_counts(tree)), slip="keep ties")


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
