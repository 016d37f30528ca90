"""Growing a classification tree greedily."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near
from grader.reference import impurity, nested, splits, trees

Rows = Sequence[tuple[float, ...]]
Labels = Sequence[int]
KEYS = {"feature", "threshold", "left", "right"}


def case(rows: Rows, max_depth: int, min_leaf: int = 1) -> dict[str, Any]:
    """Each row ends in its label."""
    X, y = [row[:-1] for row in rows], [row[-1] for row in rows]
    return {"X": X, "y": y, "max_depth": max_depth, "min_leaf": min_leaf}


def line(labels: Labels, max_depth: int, min_leaf: int = 1) -> dict[str, Any]:
    return case(list(enumerate(labels)), max_depth, min_leaf)


def tables(width: int) -> st.SearchStrategy[Rows]:
    row = st.tuples(*[st.integers(0, 5)] * width, st.integers(0, 2))
    # Growing costs a student's code the square of the rows, so few tables are large.
    sizes = st.sampled_from([3, 4, 4, 5, 5, 6, 7, 12])
    return sizes.flatmap(lambda n: st.lists(row, min_size=min(n, 8), max_size=n))


TABLES = st.one_of(*map(tables, (1, 2, 3)))

task = Task(
    "Growing a tree",
    r"""
    Write `grow_tree(X, y, max_depth, min_leaf)`. `X` is a list of at least one row, each a tuple
    of ints or floats, and `y` holds their classes, which are ints. Return the tree as plain data:
    a leaf is its class, and a node is a dict with just the keys `"feature"` (an index from 0),
    `"threshold"`, `"left"` and `"right"`. A row goes left if `row[feature] <= threshold`.

    Do this for the root, and then for each child with the rows that reach it:

    1. The *candidates* are, for every feature, the midpoints of neighbouring distinct values among
       the node's own rows that leave at least `min_leaf` rows on each side.
    2. A candidate's score is the weighted Gini impurity $(n_L G_L + n_R G_R)/n$, where
       $G = 1 - \sum_k p_k^2$ and $p_k$ is the share of class $k$. The lowest score is the best. A
       tie goes to the smaller feature index, and then to the smaller threshold.
    3. Split if the best score is strictly below the node's own $G$ and the node's depth is less
       than `max_depth`. The root has depth 0.
    4. Otherwise make a leaf of the commonest class, or the smallest of the commonest.

    Where rounding in floats could hide a tie between scores, either outcome is accepted.
    scikit-learn differs in two ways: it breaks ties between features at random, and it also makes
    splits that gain nothing.
    """,
    cases=st.builds(case, TABLES, st.just(12)),
    count=110,
    examples=[([(1, 1), (4, 2), (2, 5), (3, 6), (5, 7)], [0, 2, 1, 1, 1], 2, 1)],
)


def node_gini(labels: Labels) -> float:
    return 1 - sum((count / len(labels)) ** 2 for count in Counter(labels).values())


@task.solution
def grow_tree(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    """Return the greedy Gini tree: a class, or a dict of feature, threshold, left and right."""
    best, lowest = None, node_gini(y)
    for feature in range(len(X[0]) if max_depth > 0 else 0):
        for low, high in pairwise(sorted({row[feature] for row in X})):
            left = [i for i, row in enumerate(X) if row[feature] <= low]
            right = [i for i, row in enumerate(X) if row[feature] > low]
            score = sum(len(s) * node_gini([y[i] for i in s]) for s in (left, right)) / len(y)
            # The margin keeps rounding from passing for a gain.
            if min(len(left), len(right)) >= min_leaf and score < lowest - 1e-12:
                best, lowest = (feature, (low + high) / 2, left, right), score
    if best is None:
        return max(sorted(set(y)), key=y.count)
    tree = {"feature": best[0], "threshold": best[1]}
    for name, side in ("left", best[2]), ("right", best[3]):
        tree[name] = grow_tree([X[i] for i in side], [y[i] for i in side], max_depth - 1, min_leaf)
    return tree


def expect_greedy(tree: Any, X: Rows, y: Labels, depth: int, min_leaf: int, at: str) -> None:
    """Follow the student's own choices, so that any way of breaking a tie passes."""
    columns, own = list(zip(*X, strict=True)), impurity.gini(y)
    scores = {
        (feature, split.threshold): split.score
        for feature, xs in enumerate(columns if depth and own else [])
        for split in splits.minimisers(xs, y, impurity.gini, min_leaf=min_leaf)
    }
    lowest = min(scores.values(), default=own)
    best = [test for test, score in scores.items() if score == lowest]
    if lowest < own:
        wanted = f"{at} should split feature {best[0][0]} at {float(best[0][1])}."
    else:
        why = "no allowed split lowers its impurity" if depth else "it is at max_depth"
        wanted = f"{at} should be a leaf of class {impurity.majority(y)}, as {why}."
    if not isinstance(tree, dict):
        commonest = [label for label in y if y.count(label) == max(map(y.count, y))]
        expect(lowest == own and tree in commonest, wanted)
        return
    expect(set(tree) == KEYS, f"{at} must have just the keys feature, threshold, left and right.")
    chosen = [test for test in best if near((tree["feature"], tree["threshold"]), test)]
    expect(chosen, wanted)
    xs, threshold = columns[chosen[0][0]], chosen[0][1]
    halves = splits.partition(xs, X, threshold), splits.partition(xs, y, threshold)
    for side, rows, labels in zip(("left", "right"), *halves, strict=True):
        below = f"{'tree' if at == 'the root' else at}[{side!r}]"
        expect_greedy(tree[side], rows, labels, depth - 1, min_leaf, below)


@task.check(
    points=4,
    always=[
        *(line(labels, 12) for labels in ([0, 1, 0, 2], [0, 0, 1, 0, 1], [1, 1])),
        case([(0.25, 0), (0.75, 1), (-1.5, 0)], 12),
    ],
)
def greedy(grow_tree: Submitted, X: Rows, y: Labels, max_depth: int) -> None:
    """With no limit in the way, every node takes the best split and every leaf the right class."""
    expect_greedy(grow_tree(X, y, max_depth, 1), X, y, max_depth, 1, "the root")


@task.check(
    points=2,
    cases=st.builds(case, TABLES, st.integers(1, 3), st.integers(1, 3)),
    always=[line([0, 1], 0), line([0, 1], 1, 2), line([0, 1, 1, 1], 1, 2), line([0, 1, 2], 1)],
)
def limits(grow_tree: Submitted, X: Rows, y: Labels, max_depth: int, min_leaf: int) -> None:
    """It keeps to `max_depth` and `min_leaf`, and stops no sooner than they demand."""
    expect_greedy(grow_tree(X, y, max_depth, min_leaf), X, y, max_depth, min_leaf, "the root")


# Every share and weight in the tied scores is dyadic, so floats tie exactly.
TIES = [
    case([(0, 1), (0, 0)], 1),
    case([(0, 1), (0, 2)], 1),
    case([(5, 0, 0), (7, 1, 1)], 1),
    case([(0, 1, 3, 0), (0, 2, 1, 1)], 1),
    case([(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)], 2),
    line([0, 0, 1, 0, 1, 1, 0, 0], 1),
]


@task.check(points=1, count=0, always=TIES)
def ties(grow_tree: Submitted, X: Rows, y: Labels, max_depth: int) -> None:
    """Ties follow the rules, and a split that gains nothing is not made."""
    wanted = nested.with_classes(trees.grow(X, y, max_depth=max_depth))
    expect(near(grow_tree(X, y, max_depth, 1), wanted), f"the rules give {wanted}.")


def grown(X: Rows, y: Labels, depth: int, min_leaf: int, slip: str = "", one: Any = 1.0) -> Any:
    def gini(labels: Labels) -> Any:
        shares = [one * labels.count(k) / len(labels) for k in set(labels)]
        return sum(p * (1 - p) for p in shares)

    options = []
    for j, xs in enumerate(zip(*X, strict=True)):
        for s in (one * (a + b) / 2 for a, b in pairwise(sorted(set(xs)))):
            sides = [[i for i, x in enumerate(xs) if (x > s) == right] for right in (False, True)]
            w = one / 2 if slip == "unweighted" else one * len(sides[0]) / len(y)
            left, right = (gini([y[i] for i in side]) for side in sides)
            if min(map(len, sides)) >= min_leaf:
                options.append((gini(y) - w * left - (1 - w) * right, j, s, sides))
    options = options[::-1] if slip == "last tie" else options
    best = max(options, key=lambda option: option[0], default=None)
    if not (depth and gini(y) and best and (best[0] > 0 or slip == "no gain")):
        return max(y if slip == "first class" else sorted(y), key=y.count)
    a, b = (
        grown([X[i] for i in side], [y[i] for i in side], depth - 1, min_leaf, slip, one)
        for side in best[3]
    )
    return {"left": a, "right": b, "feature": best[1], "threshold": best[2]}


@task.right
def by_float_gain(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    return grown(X, y, max_depth, min_leaf)


@task.right
def in_fractions(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    return grown(X, y, max_depth, min_leaf, one=Fraction(1))


@task.right
def with_masks(X: Any, y: Any, max_depth: int, min_leaf: int) -> Any:
    import numpy as np

    def mass(labels: Any) -> Any:
        return len(labels) - (np.bincount(labels) ** 2).sum() / len(labels)

    X, y, options = np.array(X), np.array(y), []
    for j, column in enumerate(X.T):
        values = np.unique(column)
        for s in (values[1:] + values[:-1]) / 2:
            if min_leaf <= (column <= s).sum() <= len(y) - min_leaf:
                options.append((mass(y[column <= s]) + mass(y[column > s]), j, s))
    if max_depth == 0 or not options or min(options)[0] >= mass(y):
        return np.bincount(y).argmax()
    _, j, s = min(options)
    a, b = (with_masks(X[m], y[m], max_depth - 1, min_leaf) for m in (X[:, j] <= s, X[:, j] > s))
    return {"feature": j, "threshold": s, "left": a, "right": b}


@task.wrong(fails=[greedy])
def unweighted_children(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    """The two children count equally here. Weight each impurity by the child's number of rows."""
    return grown(X, y, max_depth, min_leaf, "unweighted", Fraction(1))


@task.wrong(fails=[limits])
def one_level_too_deep(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    """The tree is one level too deep. A node at depth max_depth is a leaf, and the root is at 0."""
    return grown(X, y, max_depth + 1, min_leaf)


@task.wrong(fails=[limits])
def min_leaf_ignored(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    """A split that leaves fewer than min_leaf rows on either side is no candidate."""
    return grown(X, y, max_depth, 1)


@task.wrong(fails=[ties])
def last_tie_wins(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    """A later feature or threshold must be strictly better to replace an earlier one."""
    return grown(X, y, max_depth, min_leaf, "last tie")


@task.wrong(fails=[ties])
def splits_without_gain(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    """Split only if the best score is strictly below the node's own impurity."""
    return grown(X, y, max_depth, min_leaf, "no gain")


@task.wrong(fails=[ties])
def first_class_wins(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    """In a tied leaf the smallest class wins, not the one that comes first in y."""
    return grown(X, y, max_depth, min_leaf, "first class")


task.worked(
    """
    Start from the node's own impurity as the score to beat, and go through the features and their
    thresholds in rising order. Accepting only a strictly lower score then settles both tie rules
    and the demand for a positive gain. A pure node needs no special case, as nothing beats 0.
    Each child is the same problem with fewer rows and one level less.

    The search is greedy: it never looks two splits ahead. On the four corners of XOR no single
    split gains anything, so the tree stays a leaf although depth 2 could fit every row.
    """
)
