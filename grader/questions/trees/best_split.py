"""The threshold on one feature with the lowest weighted Gini impurity."""

import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from typing import Any

from grader.authoring import (
    AnyOf,
    Draw,
    Submitted,
    Task,
    clear_lowest,
    decimals,
    expect,
    expect_result,
    near,
)
from grader.questions.libraries import READY_MADE
from grader.reference import impurity, splits

Rows = tuple[list[float], list[Any]]
Result = tuple[float | None, float]
MOST_ROWS = 150


def gainful(draw: Draw, xs: list[float], ys: list[Any]) -> Rows:
    """Splits that gain nothing have a check of their own."""
    best = splits.best_split(xs, ys, impurity.gini)
    draw.require(best and best.score < impurity.gini(ys))
    return xs, ys


def sorted_rows(draw: Draw) -> Rows:
    n = draw.size(2, MOST_ROWS)
    return gainful(draw, sorted(draw.numbers(n, unique=True)), draw.labels(n, among=[0, 1]))


def repeated_rows(draw: Draw) -> Rows:
    n = draw.size(4, MOST_ROWS)  # most tables of three rows cannot tell two mistakes apart
    xs = sorted(draw.choices(draw.numbers(1 + n // 3, unique=True), k=n))
    return gainful(draw, xs, draw.labels(n, among=[0, 1]))


def shuffled_rows(draw: Draw) -> Rows:
    n = draw.size(2, MOST_ROWS)
    return gainful(draw, draw.numbers(n), draw.labels(n))


def tied_rows(draw: Draw) -> Rows:
    """Every value has the same labels, so all thresholds tie and none gains anything."""
    values = draw.numbers(draw.choice([2, 4] if draw.plain else [2, 3, 4, 8]), unique=True)
    labels = draw.labels(draw.choice([1, 2, 4]))
    return [x for x in values for _ in labels], labels * len(values)


def equal_rows(draw: Draw) -> Rows:
    n = draw.size(1, MOST_ROWS)
    return [draw.number()] * n, draw.labels(n)


task = Task(
    "The best split",
    r"""
    Row `i` has the feature value `xs[i]` and the class `ys[i]`. A threshold $s$ sends the rows with
    $x \le s$ to the left and the others to the right. With $n_L$ and $n_R$ rows on the two sides,
    whose Gini impurities ($1 - \sum_c p_c^2$) are $G_L$ and $G_R$, its **weighted Gini** is

    $$\frac{n_L G_L + n_R G_R}{n_L + n_R}.$$

    Write `best_split(xs, ys)`, which returns the pair `(threshold, weighted Gini)` for the
    threshold with the lowest weighted Gini. You may call your `gini`.

    - The thresholds to try are the midpoints between neighbouring **distinct** values of `xs`.
    - Of equally good thresholds, return the smallest. Where rounding in floats could hide a tie,
      any of the tied thresholds is accepted.
    - Return a threshold even if the labels are all alike or no split lowers the impurity.
    - Only if all of `xs` are equal is there no threshold: return `(None, gini(ys))`.

    There are 1 to 150 rows. `xs` holds ints or floats of any sign, up to a million in size, in any
    order. There may be any number of classes, whose labels are all integers or all strings.
    """,
    cases=sorted_rows,
    count=80,
    examples=[([1, 2, 4, 7], [0, 0, 1, 1]), ([5, 1, 5, 3], list("abbb")), ([2, 2], [0, 1])],
    forbid=READY_MADE,
)


def node_gini(labels: list[Any]) -> float:
    return 1 - sum((count / len(labels)) ** 2 for count in Counter(labels).values())


def weighted_gini(left: list[Any], right: list[Any]) -> float:
    return (len(left) * node_gini(left) + len(right) * node_gini(right)) / len(left + right)


def score_at(threshold: float, xs: list[float], ys: list[Any]) -> float:
    left = [y for x, y in zip(xs, ys, strict=True) if x <= threshold]
    return weighted_gini(left, [y for x, y in zip(xs, ys, strict=True) if x > threshold])


@task.solution
def best_split(xs: list[float], ys: list[Any]) -> Result:
    """Return (threshold, weighted Gini) of the best split, or (None, gini(ys)) if there is none."""
    best: Result = None, node_gini(ys)
    for low, high in pairwise(sorted(set(xs))):
        threshold = (low + high) / 2
        score = score_at(threshold, xs, ys)
        if best[0] is None or score < best[1]:
            best = threshold, score
    return best


task.worked(
    """
    `sorted(set(xs))` gives the distinct values in order, so no threshold falls between equal
    values. The first threshold is always taken, even if it gains nothing; a later one must be
    strictly better, which leaves a tie to the smallest. `node_gini` is the Gini impurity.
    """
)


@task.require
def no_near_tie(xs: list[float], ys: list[Any]) -> bool:
    scores = [split.score for split in splits.candidates(xs, ys, impurity.gini)]
    return clear_lowest(scores, ties=True)


def is_best(result: Result, xs: list[float], ys: list[Any]) -> None:
    tied = splits.minimisers(xs, ys, impurity.gini)
    first, (threshold, score) = tied[0], result
    wanted = f"the result should be {decimals((first.threshold, first.score))}."
    if threshold in xs and near(score, first.score) and xs == sorted(set(xs)):
        expect(False, f"{wanted} Cut halfway between two values.", mistake="value_for_midpoint")
    if near(result, (None, first.score)) and first.score == impurity.gini(ys):
        expect(False, f"{wanted} It counts although it gains nothing.", mistake="needs_a_gain")
    if threshold is not None and xs.count(threshold) > 1 and 0 <= score < first.score - 1e-9:
        expect(False, f"{wanted} Equal values stay together.", mistake="cuts_between_equal_values")
    expect_result(result, AnyOf(*((split.threshold, split.score) for split in tied)))


def exact_in_floats(split: splits.Split[Any]) -> bool:
    """Whether no way of writing the formula can round this split's score."""
    weight = Fraction(len(split.left), len(split.left + split.right))
    shares = [impurity.share(side, y) for side in (split.left, split.right) for y in side]
    return not split.score or all(p.denominator.bit_count() == 1 for p in (weight, *shares))


def is_smallest_best(result: Result, xs: list[float], ys: list[Any]) -> None:
    is_best(result, xs, ys)
    tied = splits.minimisers(xs, ys, impurity.gini)
    if all(map(exact_in_floats, tied)):
        wanted = tied[0].threshold, tied[0].score
        why = f"that ties with a smaller threshold: {decimals(wanted)}."
        expect(near(result, wanted), why)


def is_unsplit(result: Result, xs: list[float], ys: list[Any]) -> None:
    wanted = None, impurity.gini(ys)
    why = f"no threshold separates equal values, so the result should be {decimals(wanted)}."
    expect(result[0] is None, why, mistake="threshold_for_equal_values")
    expect(near(result, wanted), why)


sorted_values = task.holds(
    "sorted_values",
    "The threshold and its weighted Gini are right for sorted, distinct values.",
    is_best,
    points=2,
    always=[([1, 2], [0, 1]), ([1, 2, 3], [0, 1, 0])],
)
repeated_values = task.holds(
    "repeated_values",
    "Rows with equal values stay on the same side.",
    is_best,
    points=1,
    cases=repeated_rows,
    count=60,
    always=[([1, 1, 2], [0, 1, 1]), ([1, 1, 2], [1, 0, 0])],
)
any_rows = task.holds(
    "any_rows",
    "Rows may come in any order, with any labels.",
    is_best,
    points=1,
    cases=shuffled_rows,
    count=100,
    always=[([2, 1], [0, 1]), ([1, 3, 2], [0, 1, 0])],
)
tied_thresholds = task.holds(
    "tied_thresholds",
    "A tie goes to the smallest threshold, even when no split lowers the impurity.",
    is_smallest_best,
    points=1,
    cases=tied_rows,
    count=40,
    always=[
        ([1, 2, 3], [0, 0, 0]),
        ([*range(1, 9)], [0, 0, 1, 0, 1, 1, 0, 0]),
        ([7, 3, 1, 6, 8, 2, 5, 4], [0, 1, 0, 1, 0, 0, 1, 0]),
        ([*range(1, 9)], [0, 0, 1, 0, 0, 0, 1, 0]),
        ([1, 1, 2, 2, 3, 3, 4, 4], [0, 1] * 4),
    ],
)
no_threshold = task.holds(
    "no_threshold",
    "If all values are equal, the result is `(None, gini(ys))`.",
    is_unsplit,
    points=1,
    cases=equal_rows,
    count=25,
    always=[([1], [0]), ([1, 1], [0, 1])],
    law=True,
)


task.equivalent(
    "No value lies on a midpoint.",
    "x <= threshold -> x < threshold",
    "x > threshold -> x >= threshold",
)


@task.self_check
def threshold_separates_rows(best_split: Submitted, rng: random.Random) -> None:
    xs, ys = rng.sample(range(20), 6), rng.choices([0, 1], k=6)
    assert best_split(xs, ys)[0] not in (None, *xs), "the threshold must lie between two values."


FIRST_SCORE, RESULT = "None, node_gini(ys)", "return best"
WEIGHTED = "(len(left) * node_gini(left) + len(right) * node_gini(right)) / len(left + right)"

sorted_values.catches(
    "returns_the_gain",
    "That is the gain, the fall in impurity. Return the weighted Gini that is left.",
    {RESULT: "return best if best[0] is None else (best[0], node_gini(ys) - best[1])"},
)
sorted_values.catches(
    "negated_score",
    "An impurity is never negative. If you negate it to maximise, change the sign back.",
    {RESULT: "return best if best[0] is None else (best[0], -best[1])"},
)
sorted_values.catches(
    "value_for_midpoint",
    "That is the last value on the left. The threshold lies halfway to the next value.",
    {"(low + high) / 2": "low"},
)
sorted_values.catches(
    "unweighted_children",
    "Both sides count the same here. Weight each side by its share of the rows.",
    {WEIGHTED: "(node_gini(left) + node_gini(right)) / 2"},
)
sorted_values.catches(
    "children_added_up",
    "The two impurities are simply added here. Weight each side by its share of the rows.",
    {WEIGHTED: "node_gini(left) + node_gini(right)"},
)
repeated_values.catches(
    "cuts_between_equal_values",
    "No threshold can part two rows with the same value. Skip cuts between equal values.",
    lambda xs, ys: best_cut(sorted(zip(xs, ys, strict=True), key=lambda row: row[0]), equal=True),
)
any_rows.catches(
    "midpoints_of_unsorted_values",
    "The midpoints come from neighbours in the list. Sort the distinct values first.",
    {"pairwise(sorted(set(xs)))": "[(a, b) for a, b in pairwise(xs) if a != b]"},
)
any_rows.catches(
    "assumes_sorted",
    "Neighbours in the list need not be neighbours in value. Sort the rows by value first.",
    lambda xs, ys: best_cut(list(zip(xs, ys, strict=True)), equal=False),
)
tied_thresholds.catches(
    "needs_a_gain",
    "A split that gains nothing is still a split. Do not start from the parent's impurity.",
    {"best[0] is None or ": ""},
)
tied_thresholds.catches(
    "last_tie_wins",
    "The last of the tied thresholds wins. Replace the best only by a strictly better one.",
    {"score < best[1]": "score <= best[1]"},
)
no_threshold.catches(
    "no_split_scores_zero",
    "Rows that cannot be split are as mixed as before. Return their own impurity, not 0.",
    {FIRST_SCORE: "None, 0"},
)
no_threshold.catches(
    "no_split_scores_one",
    "With no threshold to try, your starting score of 1 comes back. Return the rows' impurity.",
    {FIRST_SCORE: "None, 1"},
)
no_threshold.catches(
    "no_split_scores_infinity",
    "With no threshold to try, your starting score comes back. Return the rows' impurity.",
    {FIRST_SCORE: "None, float('inf')"},
)


def best_cut(rows: list[tuple[float, Any]], *, equal: bool) -> Result:
    """The best cut between neighbours in the list: those that differ or, with `equal`, any."""
    xs, ys = [x for x, _ in rows], [y for _, y in rows]
    cuts = [i for i in range(1, len(xs)) if equal or xs[i - 1] != xs[i]]
    found: list[Result] = [((xs[i - 1] + xs[i]) / 2, weighted_gini(ys[:i], ys[i:])) for i in cuts]
    return min(found, key=lambda result: result[1], default=(None, node_gini(ys)))
