"""The best single split for squared error."""

import random
from itertools import pairwise
from statistics import fmean
from typing import Any

from grader.authoring import AnyOf, Draw, Submitted, Task, clear_lowest, expect, expect_result, near
from grader.questions.libraries import READY_MADE
from grader.reference import impurity, splits

Fit = tuple[float, float, float, float] | None
Case = tuple[list[float], list[float], int]
MOST_ROWS = 120


def rows(draw: Draw) -> tuple[list[float], list[float]]:
    n = draw.size(2, MOST_ROWS)
    return draw.numbers(n), draw.numbers(n, summed=True)


def gainful_rows(draw: Draw) -> Case:
    """Having no candidate, and gaining nothing, belong to the other checks."""
    xs, ys = rows(draw)
    best = splits.best_split(xs, ys, impurity.mse)
    draw.require(best and best.score < impurity.mse(ys))
    return xs, ys, 1


def limited_rows(draw: Draw) -> Case:
    xs, ys = rows(draw)
    half = len(xs) // 2
    return xs, ys, draw.choice([2, draw.randint(1, half), draw.randint(1, half), half, half + 1])


def tied_rows(draw: Draw) -> Case:
    """The outer cuts tie. Their means and variances are whole, so that floats tie too."""
    xs = draw.numbers(4, unique=True)
    outer, inner = (9 * draw.randint(-3, 3) for _ in range(2))
    return xs, [inner if min(xs) < x < max(xs) else outer for x in xs], 1


task = Task(
    "A regression stump",
    r"""
    A *stump* is a tree with one split. Rows with $x \le s$ go left and the others go right, and
    each leaf predicts the mean target of its rows.

    Write `regression_stump(xs, ys, min_leaf)`. The candidates for $s$ are the midpoints of
    neighbouring distinct values of `xs` that leave at least `min_leaf` rows on each side. Choose
    the one whose stump has the least mean squared error (MSE) over all the rows, even if it is no
    better than not splitting. On a tie choose the smaller threshold. Where rounding in floats
    could hide a tie, any of the tied thresholds is accepted.

    Return `(threshold, left mean, right mean, MSE)`, or `None` if there is no candidate. There are
    1 to 120 rows, and `min_leaf` is at least 1. `xs` may be unsorted and may repeat values. `xs`
    and `ys` hold ints or floats of any sign, up to ten million in size.
    """,
    cases=gainful_rows,
    count=80,
    examples=[([1, 2, 3, 4], [4, 6, 8, 10], 1), ([5, 1, 2], [9, 0, 3], 2)],
    forbid=READY_MADE,
)


def squared_error(targets: list[float]) -> float:
    prediction = fmean(targets)
    return sum((y - prediction) ** 2 for y in targets)


@task.solution
def regression_stump(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """Return (threshold, left mean, right mean, MSE) of the best stump, or None."""
    best = None
    for low, high in pairwise(sorted(set(xs))):
        threshold = (low + high) / 2
        left = [y for x, y in zip(xs, ys, strict=True) if x <= threshold]
        right = [y for x, y in zip(xs, ys, strict=True) if x > threshold]
        if min(len(left), len(right)) < min_leaf:
            continue
        mse = (squared_error(left) + squared_error(right)) / len(ys)
        if best is None or mse < best[3]:
            best = (threshold, fmean(left), fmean(right), mse)
    return best


def best_fits(xs: list[float], ys: list[float], min_leaf: int) -> list[Any]:
    tied = splits.minimisers(xs, ys, impurity.mse, min_leaf=min_leaf)
    return [(s.threshold, impurity.mean(s.left), impurity.mean(s.right), s.score) for s in tied]


@task.require
def no_near_tie(xs: list[float], ys: list[float], min_leaf: int) -> bool:
    """Right code may compare the MSEs, or what each stump takes off the mean square."""
    scores = [split.score for split in splits.candidates(xs, ys, impurity.mse, min_leaf=min_leaf)]
    square = impurity.mse(ys) + impurity.mean(ys) ** 2
    return all(clear_lowest([x - base for x in scores], ties=True) for base in (0, square))


@task.require
def no_cancellation(xs: list[float], ys: list[float], min_leaf: int) -> bool:
    """Running sums cannot give nine digits of a small result from large targets."""
    size = max(map(abs, ys))
    return size <= 10 or all(
        min(abs(left), abs(right)) > size / 1000 and mse > size**2 / 100
        for _, left, right, mse in best_fits(xs, ys, min_leaf)
    )


def is_best(result: Fit, xs: list[float], ys: list[float], min_leaf: int) -> None:
    if fits := best_fits(xs, ys, min_leaf):
        expect_result(result, AnyOf(*fits), called="the best stump")
    else:
        expect(result is None, "no threshold is a candidate here, so the result is None.")


def is_smallest_best(result: Fit, xs: list[float], ys: list[float], min_leaf: int) -> None:
    wanted = float(best_fits(xs, ys, min_leaf)[0][0])
    expect(result and near(result[0], wanted), f"the smallest best threshold is {wanted:.12g}.")


least_error = task.holds(
    "least_error",
    "With `min_leaf` 1, it finds the best threshold, its leaves and its MSE.",
    is_best,
    points=3,
    always=[
        ([1, 0], [0, 3], 1),
        ([0, 0, 0, 1], [0, 1, 5, 9], 1),
        ([0, 1, 2, 3], [0, 4, 0, 5], 1),
        ([0, 1, 2], [0, 1, 4], 1),
        ([0.25, 0.75, 1.5], [0.5, 2.25, 2.75], 1),
        ([1, 2, 3], [0, 1, 2.0002], 1),
        ([1, 2, 3], [0, 0.001, 0.003], 1),
        ([1, 1, 2], [-3e6, 4e6, 9e6], 1),
    ],
)
leaf_size = task.holds(
    "leaf_size",
    "It keeps to `min_leaf`, and returns `None` exactly when no candidate is left.",
    is_best,
    points=1,
    cases=limited_rows,
    count=60,
    always=[
        ([3], [1], 1),
        ([2, 2], [0, 1], 1),
        ([0, 1], [0, 1], 2),
        ([0, 1, 2, 3], [9, 0, 0, 1], 2),
    ],
)
ties = task.holds(
    "ties",
    "A tie goes to the smaller threshold, even when no split lowers the MSE.",
    is_smallest_best,
    points=1,
    cases=tied_rows,
    count=25,
    always=[
        ([0, 2, 3, 5], [3, 3, 3, 3], 1),
        ([1, 1, 2, 2], [0, 2, 0, 2], 1),
    ],
)

task.equivalent("A stump is a tuple of four, which is never false.", "best is None -> not best")
task.equivalent(
    "No value lies on a midpoint.",
    "x <= threshold -> x < threshold",
    "x > threshold -> x >= threshold",
)


@task.right
def by_running_sums(xs: list[float], ys: list[float], min_leaf: int) -> Any:
    import numpy as np

    order = np.argsort(xs)
    x, y, n = np.array(xs)[order], np.array(ys, dtype=float)[order], len(xs)
    sizes, sums = np.arange(1, n), np.cumsum(y)[:-1]
    allowed = (x[1:] > x[:-1]) & (sizes >= min_leaf) & (n - sizes >= min_leaf)
    if not allowed.any():
        return None
    left, right = sums / sizes, (y.sum() - sums) / (n - sizes)
    mse = (y**2).mean() - sizes / n * left**2 - (1 - sizes / n) * right**2
    i = np.where(allowed, mse, np.inf).argmin()
    return np.array([(x[i] + x[i + 1]) / 2, left[i], right[i], mse[i]])


least_error.catches(
    "unweighted_leaves",
    "The two leaves count equally here. A leaf with more rows must weigh more in the MSE.",
    {"for y in targets)": "for y in targets) / len(targets)", "/ len(ys)": "/ 2"},
)
least_error.catches(
    "summed_error",
    "This is the sum of the squared errors. Divide it by the number of rows.",
    {" / len(ys)": ""},
)
least_error.catches(
    "median_leaves",
    "The median suits absolute error. Squared error is least at the mean.",
    {"import fmean": "import median as fmean"},
)
least_error.catches(
    "data_value_as_threshold",
    "The threshold lies halfway between two neighbouring values, not on one of them.",
    {"(low + high) / 2": "low"},
)
leaf_size.catches(
    "min_leaf_ignored",
    "A threshold that leaves fewer than min_leaf rows on either side is no candidate.",
    {"< min_leaf": "< 1"},
)
least_error.catches(
    "min_leaf_off_by_one",
    "A leaf of exactly min_leaf rows is allowed.",
    {"< min_leaf": "<= min_leaf"},
    also=[leaf_size],
)
ties.catches(
    "last_tie_wins",
    "A later threshold must be strictly better to replace an earlier one.",
    {"mse < best[3]": "mse <= best[3]"},
)


@task.self_check
def a_clean_step_is_fitted_exactly(regression_stump: Submitted, rng: random.Random) -> None:
    xs, edge = rng.sample(range(6), 6), rng.randrange(5)
    fit = regression_stump(xs, [7 * (x > edge) for x in xs], 1)
    assert fit and abs(fit[3]) < 1e-9, "one threshold fits these rows with no error."


task.worked(
    r"""
    Within a leaf, the constant with the least squared error is the mean, and its MSE is the leaf's
    variance (dividing by the number of rows). So a stump's MSE is
    $(n_L \operatorname{Var}_L + n_R \operatorname{Var}_R)/n$. For the targets 4, 6, 8, 10 one leaf
    has MSE 5, and the split in the middle brings it down to 1.

    Going through the *distinct* values in rising order never cuts between equal values, and
    replacing the best stump only by a strictly better one leaves a tie with the smaller threshold.
    """
)
