"""Growing a classification tree greedily."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from grader.authoring import Draw, Task, apart, expect, near
from grader.questions.libraries import READY_MADE
from grader.reference import impurity, nested, splits, trees

Rows = Sequence[tuple[float, ...]]
Labels = Sequence[int]
Case = tuple[Rows, Labels, int, int]
Test = tuple[int, Fraction]  # a feature and a threshold
KEYS = {"feature", "threshold", "left", "right"}
MOST_ROWS, DEEPEST = 30, 35


def line(labels: Labels, max_depth: int = DEEPEST, min_leaf: int = 1) -> Case:
    return [(x,) for x in range(len(labels))], labels, max_depth, min_leaf


def table(draw: Draw) -> Case:
    n = draw.size(3, MOST_ROWS)
    return draw.table(n, draw.width(1, 12)), draw.labels(n, kind=int), DEEPEST, 1


def limited_table(draw: Draw) -> Case:
    X, y, _, _ = table(draw)
    min_leaf = draw.choice([1, 2, draw.randint(1, len(y) // 2 + 1)])
    return X, y, draw.choice([1, 2, 3, draw.randint(0, 8)]), min_leaf


def tied_table(draw: Draw) -> Case:
    """Few rows and values make for many ties."""
    n = draw.choice([2, 4] if draw.plain else [2, 3, 4, 4, 6, 8])
    values = [draw.numbers(draw.randint(2, 4)) for _ in range(draw.width(1, 12))]
    X = [tuple(map(draw.choice, values)) for _ in range(n)]
    y = draw.labels(n, kind=int)
    draw.require(len(set(y)) > 1 and ties_are_exact(X, y))
    return X, y, draw.choice([1, DEEPEST, DEEPEST]), 1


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

    There are at most 30 rows and 12 features. Values are of any sign, up to a million in size, and
    may repeat. There may be any number of classes, negative ones too. `max_depth` is at least 0,
    and `min_leaf` at least 1.

    Where rounding in floats could hide a tie between scores, either outcome is accepted.
    scikit-learn differs in two ways: it breaks ties between features at random, and it also makes
    splits that gain nothing.
    """,
    cases=table,
    count=40,
    examples=[([(1, 1), (4, 2), (2, 5), (3, 6), (5, 7)], [0, 2, 1, 1, 1], 2, 1)],
    forbid=READY_MADE,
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


def candidates(X: Rows, y: Labels, min_leaf: int) -> dict[Test, splits.Split[int]]:
    return {
        (feature, split.threshold): split
        for feature, xs in enumerate(zip(*X, strict=True))
        for split in splits.candidates(xs, y, impurity.gini, min_leaf=min_leaf)
    }


def children(X: Rows, y: Labels, test: Test) -> list[tuple[Rows, Labels]]:
    feature, threshold = test
    xs = [row[feature] for row in X]
    halves = splits.partition(xs, X, threshold), splits.partition(xs, y, threshold)
    return list(zip(*halves, strict=True))


def exact_in_floats(split: splits.Split[int]) -> bool:
    """Whether no way of writing the formula can round this split's score."""
    weight = Fraction(len(split.left), len(split.left + split.right))
    shares = [impurity.share(side, y) for side in (split.left, split.right) for y in side]
    return not split.score or all(p.denominator.bit_count() == 1 for p in (weight, *shares))


def ties_are_exact(X: Rows, y: Labels) -> bool:
    """Whether floats show every tie that is met while the tree grows."""
    options, own = candidates(X, y, 1), impurity.gini(y)
    lowest = min((split.score for split in options.values()), default=own)
    best = [test for test, split in options.items() if not apart(split.score, lowest)]
    exact = all(exact_in_floats(options[test]) for test in best)
    if not apart(lowest, own):
        return exact
    below = children(X, y, best[0])
    return (exact or len(best) == 1) and all(ties_are_exact(*child) for child in below)


def is_greedy(tree: Any, X: Rows, y: Labels, depth: int, min_leaf: int, path: str = "") -> None:
    """Follow the student's own choices, so that any way of settling a near tie passes."""
    at, own = f"tree{path}" if path else "the root", impurity.gini(y)
    options = candidates(X, y, min_leaf) if depth and own else {}
    lowest = min((split.score for split in options.values()), default=own)
    if lowest < own:
        feature, threshold = min(options, key=lambda test: options[test].score)
        wanted = f"{at} should split feature {feature} at {float(threshold):.12g}."
    else:
        why = "no allowed split lowers its impurity" if depth else "it is at max_depth"
        wanted = f"{at} should be a leaf of class {impurity.majority(y)}, as {why}."
    if not isinstance(tree, dict):
        commonest = [label for label in y if y.count(label) == max(map(y.count, y))]
        expect(not apart(lowest, own) and tree in commonest, wanted)
        return
    expect(set(tree) == KEYS, f"{at} must have just the keys feature, threshold, left and right.")
    best = [test for test, split in options.items() if not apart(split.score, lowest)]
    chosen = [test for test in best if near((tree["feature"], tree["threshold"]), test)]
    expect(chosen, wanted)
    for side, (rows, labels) in zip(("left", "right"), children(X, y, chosen[0]), strict=True):
        is_greedy(tree[side], rows, labels, depth - 1, min_leaf, f"{path}[{side!r}]")


def by_the_rules(X: Rows, y: Labels, max_depth: int, min_leaf: int) -> Any:
    return nested.with_classes(trees.grow(X, y, max_depth=max_depth, min_leaf=min_leaf))


greedy = task.holds(
    "greedy",
    "With no limit in the way, every node takes the best split and every leaf the right class.",
    is_greedy,
    points=4,
    always=[
        *map(line, ([3], [1, 1], [0, 1, 0, 2], [0, 0, 1, 0, 1])),
        ([(0.25,), (0.75,), (-1.5,)], [0, 1, 0], DEEPEST, 1),
        line([0, 1] * 11),  # each split parts one row from the rest
        # In these two, the only split gains less than 0.0001.
        ([(0,)] * 8 + [(1,)] * 19, [0] * 3 + [1] * 5 + [0] * 7 + [1] * 12, DEEPEST, 1),
        ([(0,)] * 8 + [(1,)] * 15, [0] + [1] * 7 + [0] * 2 + [1] * 13, DEEPEST, 1),
    ],
)
limits = task.holds(
    "limits",
    "It keeps to `max_depth` and `min_leaf`, and stops no sooner than they demand.",
    is_greedy,
    points=2,
    cases=limited_table,
    always=[
        line([0, 1], 0),
        line([0, 1], 1, 2),
        line([0, 1, 1, 1], 1, 2),
        line([0, 1, 2], 1),
        line([0, 1] * 7, 11),
    ],
)
ties = task.compare(
    "ties",
    "Ties follow the rules, and a split that gains nothing is not made.",
    against=by_the_rules,
    called="the tree",
    points=1,
    cases=tied_table,
    count=40,
    always=[
        *(([(0,), (0,)], labels, 1, 1) for labels in ([1, 0], [1, 2], [8, 1], [2, 10], [1, -2])),
        ([(5, 0), (7, 1)], [0, 1], 1, 1),
        ([(0, 1, 3), (0, 2, 1)], [0, 1], 1, 1),
        ([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0], 2, 1),
        line([0, 0, 1, 0, 1, 1, 0, 0], 1),
        line([8, 1], 0),
    ],
)


@task.right
def with_masks(X: Any, y: Any, max_depth: int, min_leaf: int) -> Any:
    import numpy as np

    def mass(labels: Any) -> Any:
        return len(labels) - (np.unique(labels, return_counts=True)[1] ** 2).sum() / len(labels)

    X, y, options = np.array(X), np.array(y), []
    for j, column in enumerate(X.T):
        values = np.unique(column)
        for s in (values[1:] + values[:-1]) / 2:
            if min_leaf <= (column <= s).sum() <= len(y) - min_leaf:
                options.append((mass(y[column <= s]) + mass(y[column > s]), j, s))
    if max_depth == 0 or not options or min(options)[0] >= mass(y):
        classes, counts = np.unique(y, return_counts=True)
        return classes[counts.argmax()]
    _, j, s = min(options)
    a, b = (with_masks(X[m], y[m], max_depth - 1, min_leaf) for m in (X[:, j] <= s, X[:, j] > s))
    return {"feature": j, "threshold": s, "left": a, "right": b}


BETTER = "score < lowest - 1e-12"
SQUARES = "sum(((count / len(labels)) ** 2 for count in Counter(labels).values()))"

task.equivalent(
    "A constant added to every impurity changes no comparison.",
    *(f"1 - {SQUARES} -> {constant} - {SQUARES}" for constant in (0, 2)),
)
task.equivalent(
    "They differ only at near ties.",
    f"{BETTER} -> score <= lowest - 1e-12",
    "len(s) * node_gini([y[i] for i in s]) -> rounded(len(s) * node_gini([y[i] for i in s]))",
)
task.equivalent("All rows have the same length.", "X[0] -> X[-1]")
task.equivalent(
    "Both ranges are empty.",
    "len(X[0]) if max_depth > 0 else 0 -> len(X[0]) if max_depth > 0 else -1",
)
task.equivalent("A split is a tuple of four, which is never false.", "best is None -> not best")
task.equivalent("Repeats do not change which class is commonest.", "set(y) -> list(y)")

greedy.catches(
    "unweighted_children",
    "The two children count equally here. Weight each impurity by the child's number of rows.",
    {"len(s) * ": "len(y) / 2 * "},
)
limits.catches(
    "one_level_too_deep",
    "The tree is one level too deep. A node at depth max_depth is a leaf, and the root is at 0.",
    {"max_depth > 0": "max_depth >= 0"},
)
limits.catches(
    "min_leaf_ignored",
    "A split that leaves fewer than min_leaf rows on either side is no candidate.",
    {">= min_leaf": ">= 1"},
)
ties.catches(
    "last_tie_wins",
    "A later feature or threshold must be strictly better to replace an earlier one.",
    {BETTER: "score < lowest + (1e-12 if best else -1e-12)"},
)
ties.catches(
    "splits_without_gain",
    "Split only if the best score is strictly below the node's own impurity.",
    {BETTER: f"({BETTER} or (best is None and lowest > 0))"},
)
ties.catches(
    "first_class_wins",
    "In a tied leaf the smallest class wins, not the one that comes first in y.",
    {"sorted(set(y))": "y"},
)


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
