"""The best single split for squared error."""

import random
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import fmean, median, pvariance
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import impurity, splits, stumps

Fit = tuple[float, float, float, float] | None
Case = dict[str, Any]


def case(rows: Sequence[tuple[float, float]], min_leaf: int = 1) -> Case:
    return {"xs": [x for x, _ in rows], "ys": [y for _, y in rows], "min_leaf": min_leaf}


def hump(xs: Sequence[int], base: int, height: int) -> Case:
    """Two tied cuts whose means and variances are whole, so that floats tie too."""
    return case([(x, base + 3 * height * (min(xs) < x < max(xs))) for x in xs])


ROW = st.tuples(st.integers(-3, 8), st.integers(-6, 9))
ROWS = st.lists(ROW, min_size=2, max_size=4) | st.lists(ROW, min_size=4, max_size=12)
HUMPS = st.builds(hump, st.permutations([1, 2, 4, 7]), st.integers(-4, 4), st.integers(-2, 2))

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

    Return `(threshold, left mean, right mean, MSE)`, or `None` if there is no candidate. There is
    at least one row. `xs` may be unsorted and may repeat values. Numbers may be ints or floats.
    """,
    cases=st.builds(case, ROWS),
    count=150,
    examples=[([1, 2, 3, 4], [4, 6, 8, 10], 1), ([5, 1, 2], [9, 0, 3], 2)],
)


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
        mse = (len(left) * pvariance(left) + len(right) * pvariance(right)) / len(ys)
        if best is None or mse < best[3]:
            best = (threshold, fmean(left), fmean(right), mse)
    return best


def expect_best(got: Fit, xs: list[float], ys: list[float], min_leaf: int) -> None:
    best = splits.minimisers(xs, ys, impurity.mse, min_leaf=min_leaf)
    if not best:
        expect(got is None, "no threshold is a candidate here, so the result is None.")
        return
    chosen = next((split for split in best if got and near(got[0], split.threshold)), best[0])
    wanted = (chosen.threshold, *map(impurity.mean, (chosen.left, chosen.right)), chosen.score)
    expect(near(got, wanted), f"the best stump is {show(wanted)}.")


@task.check(
    points=3,
    always=[
        case([(1, 0), (0, 3)]),
        case([(0, 0), (0, 1), (0, 5), (1, 9)]),
        case([(0, 0), (1, 4), (2, 0), (3, 5)]),
        case([(0, 0), (1, 1), (2, 4)]),
        case([(0.25, 0.5), (0.75, 2.25), (1.5, 2.75)]),
    ],
)
def least_error(regression_stump: Submitted, xs: list[float], ys: list[float]) -> None:
    """With `min_leaf` 1, it finds the best threshold, its leaves and its MSE."""
    expect_best(regression_stump(xs, ys, 1), xs, ys, 1)


@task.check(
    points=1,
    cases=st.builds(case, ROWS, st.integers(2, 4)),
    always=[case([(3, 1)]), case([(0, 0), (1, 1)], 2), case([(0, 9), (1, 0), (2, 0), (3, 1)], 2)],
)
def leaf_size(regression_stump: Submitted, xs: list[float], ys: list[float], min_leaf: int) -> None:
    """It keeps to `min_leaf`, and returns `None` exactly when no candidate is left."""
    expect_best(regression_stump(xs, ys, min_leaf), xs, ys, min_leaf)


@task.check(points=1, cases=HUMPS, count=30, always=[hump([0, 2, 3, 5], 2, 0)])
def ties(regression_stump: Submitted, xs: list[float], ys: list[float]) -> None:
    """A tie goes to the smaller threshold."""
    got, wanted = regression_stump(xs, ys, 1), stumps.fit_stump(xs, ys, min_leaf=1).threshold
    expect(got and near(got[0], wanted), f"the smallest best threshold is {show(wanted)}.")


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


@task.right
def in_fractions(xs: list[float], ys: list[float], min_leaf: int) -> Any:
    rows, fits = sorted(zip(xs, ys, strict=True)), []
    for cut in range(min_leaf, len(rows) - min_leaf + 1):
        if rows[cut - 1][0] < rows[cut][0]:
            a, b = (Fraction(sum(y for _, y in s)) / len(s) for s in (rows[:cut], rows[cut:]))
            error = sum((Fraction(y) - (a, b)[i >= cut]) ** 2 for i, (_, y) in enumerate(rows))
            fits.append([Fraction(rows[cut - 1][0] + rows[cut][0]) / 2, a, b, error / len(rows)])
    return min(fits, key=lambda fit: fit[3], default=None)


@task.right
def by_weighted_variances(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    return min(all_fits(xs, ys, min_leaf), key=lambda fit: fit[3], default=None)


def all_fits(
    xs: list[float],
    ys: list[float],
    min_leaf: int,
    leaf: Callable[[list[float]], float] = fmean,
    weighted: bool = True,
) -> list[tuple[float, float, float, float]]:
    fits = []
    for s in ((a + b) / 2 for a, b in pairwise(sorted(set(xs)))):
        left = [y for x, y in zip(xs, ys, strict=True) if x <= s]
        right = [y for x, y in zip(xs, ys, strict=True) if x > s]
        if min(len(left), len(right)) >= min_leaf:
            a, b, share = leaf(left), leaf(right), len(left) / len(ys) if weighted else 0.5
            errors = fmean((y - a) ** 2 for y in left), fmean((y - b) ** 2 for y in right)
            fits.append((s, a, b, share * errors[0] + (1 - share) * errors[1]))
    return fits


def lowest(fits: list[tuple[float, float, float, float]]) -> Fit:
    return min(fits, key=lambda fit: round(fit[3], 9), default=None)


@task.wrong(fails=[least_error])
def unweighted_leaves(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """The two leaves count equally here. A leaf with more rows must weigh more in the MSE."""
    return lowest(all_fits(xs, ys, min_leaf, weighted=False))


@task.wrong(fails=[least_error])
def summed_error(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """This is the sum of the squared errors. Divide it by the number of rows."""
    return lowest([(s, a, b, mse * len(ys)) for s, a, b, mse in all_fits(xs, ys, min_leaf)])


@task.wrong(fails=[least_error])
def median_leaves(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """The median suits absolute error. Squared error is least at the mean."""
    return lowest(all_fits(xs, ys, min_leaf, leaf=median))


@task.wrong(fails=[least_error])
def data_value_as_threshold(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """The threshold lies halfway between two neighbouring values, not on one of them."""
    fit = lowest(all_fits(xs, ys, min_leaf))
    return fit and (max(x for x in xs if x <= fit[0]), *fit[1:])


@task.wrong(fails=[leaf_size])
def min_leaf_ignored(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """A threshold that leaves fewer than min_leaf rows on either side is no candidate."""
    return lowest(all_fits(xs, ys, 1))


@task.wrong(fails=[least_error, leaf_size])
def min_leaf_off_by_one(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """A leaf of exactly min_leaf rows is allowed."""
    return lowest(all_fits(xs, ys, min_leaf + 1))


@task.wrong(fails=[ties])
def last_tie_wins(xs: list[float], ys: list[float], min_leaf: int) -> Fit:
    """A later threshold must be strictly better to replace an earlier one."""
    return lowest(all_fits(xs, ys, min_leaf)[::-1])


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
