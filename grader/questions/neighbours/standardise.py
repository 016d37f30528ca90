"""Standardising features without looking at the test rows."""

import random
import statistics
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near
from grader.reference import scaling

Rows = list[tuple[float, ...]]
Both = tuple[list[list[float]], list[list[float]]]

VALUE = st.sampled_from([*range(10), -1, -3, 0.5, 2.25, 40, 100])


@st.composite
def tables(draw: st.DrawFn, *, constant: bool) -> dict[str, Rows]:
    # With 1, 2, 4 or 8 rows, every float formula gives a constant column a deviation of exactly 0.
    n = draw(st.sampled_from([2, 4, 8, 1]) if constant else st.integers(2, 7))
    column = st.lists(VALUE, min_size=n, max_size=n).filter(lambda c: constant or len(set(c)) > 1)
    columns = draw(st.lists(column, min_size=1 - constant, max_size=3))
    if constant:
        columns.insert(draw(st.integers(0, len(columns))), [draw(VALUE)] * n)
    test = draw(st.lists(st.tuples(*[VALUE] * len(columns)), min_size=1, max_size=4))
    return {"train": list(zip(*columns, strict=True)), "test": test}


task = Task(
    "Standardising features",
    r"""
    A distance is dominated by the feature with the largest numbers, unless all features are put on
    one scale. To **standardise** a feature, replace each value $v$ by

    $$z = \frac{v - m}{s}, \qquad m = \frac1n \sum_i v_i, \qquad
    s = \sqrt{\frac1n \sum_i (v_i - m)^2},$$

    where the sums run over that feature's $n$ **training** values. The test rows stand for data
    that has not arrived yet: they are transformed with the same $m$ and $s$, and play no part in
    finding them. If a feature is constant in the training rows, use $s = 1$. These are also the
    rules of scikit-learn's `StandardScaler`.

    Write `standardise(train, test)`. Both are non-empty lists of rows, each a tuple of numbers.
    Return the pair (training rows, test rows), standardised and unrounded, as lists or arrays.
    """,
    cases=tables(constant=False),
    count=120,
    examples=[([(1, 100), (5, 300)], [(4, 500)])],
)


@task.solution
def standardise(train: Rows, test: Rows) -> Both:
    """Return (train, test), both standardised with the training means and deviations."""
    columns = list(zip(*train, strict=True))
    means = [statistics.fmean(column) for column in columns]
    scales = [statistics.pstdev(column) or 1 for column in columns]

    def transform(rows: Rows) -> list[list[float]]:
        return [[(v - m) / s for v, m, s in zip(row, means, scales, strict=True)] for row in rows]

    return transform(train), transform(test)


task.worked(
    """
    Fit once, transform twice. The means and deviations are part of the model, so they come from the
    training rows alone. A test row then gets the same values whichever rows arrive with it, and a
    test row equal to a training row stays at distance 0 from it.
    """
)


def expect_rows(got: Any, train: Rows, rows: Rows, which: str) -> None:
    wanted = scaling.standardised(train, rows)
    shown = [[round(float(z), 4) for z in row] for row in wanted]
    expect(near(got, wanted, 1e-4), f"the {which} rows become {shown}, here rounded to 4 decimals.")
    why = f"the {which} rows are slightly off. Do not round them, and add no small number to s."
    expect(near(got, wanted), why, mistake="slightly_off")


@task.check(points=1.5, always=[{"train": [(0,), (4,)], "test": [(3,)]}])
def training_rows(standardise: Submitted, train: Rows, test: Rows) -> None:
    """The training rows are standardised, feature by feature."""
    expect_rows(standardise(train, test)[0], train, train, "training")


@task.check(points=1.5, always=[{"train": [(0,), (4,)], "test": [(3,)]}])
def unseen_rows(standardise: Submitted, train: Rows, test: Rows) -> None:
    """The test rows are transformed with the training rows' statistics."""
    expect_rows(standardise(train, test)[1], train, test, "test")


@task.check(
    points=1, cases=tables(constant=True), count=80, always=[{"train": [(2,)], "test": [(3,)]}]
)
def constant_feature(standardise: Submitted, train: Rows, test: Rows) -> None:
    """A feature that is constant in the training rows is centred, but not scaled."""
    new_train, new_test = standardise(train, test)
    expect_rows(new_train, train, train, "training")
    expect_rows(new_test, train, test, "test")


@task.self_check
def equal_rows_stay_equal(standardise: Submitted, rng: random.Random) -> None:
    train = [(a, rng.randint(0, 9) + 10 * a) for a in range(4)]
    new_train, new_test = standardise(train, train[:2])
    gaps = [abs(a - b) for a, b in zip(new_train[0], new_test[0], strict=True)]
    assert max(gaps) < 1e-9, "the first rows of train and test are equal, and must stay equal."


def rescaled(rows: Rows, basis: Rows, spread: Any = statistics.pstdev, flat: float = 1) -> Any:
    fitted = [(statistics.fmean(c), spread(c) or flat) for c in zip(*basis, strict=True)]
    return [[(v - m) / s for v, (m, s) in zip(row, fitted, strict=True)] for row in rows]


@task.right
def scaled_in_numpy(train: Rows, test: Rows) -> Any:
    import numpy as np

    means, scales = np.mean(train, axis=0), np.std(train, axis=0)
    scales[scales == 0] = 1
    return (train - means) / scales, (test - means) / scales


@task.right
def scaled_by_moments(train: Rows, test: Rows) -> Any:
    def spread(column: list[float]) -> Any:
        n = len(column)
        return (sum(v * v / n for v in column) - sum(v / n for v in column) ** 2) ** 0.5

    return [rescaled(train, train, spread), rescaled(test, train, spread)]


@task.right
def scaled_in_place(train: list[Any], test: list[Any]) -> Any:
    for j, column in enumerate(list(zip(*train, strict=True))):
        mean = statistics.mean(map(Fraction, column))
        scale = (sum((v - mean) ** 2 for v in column) / len(column)) ** 0.5 or 1
        for rows in (train, test):
            rows[:] = [(*row[:j], (row[j] - mean) / scale, *row[j + 1 :]) for row in rows]
    return train, test


@task.wrong(fails=[unseen_rows])
def own_statistics(train: Rows, test: Rows) -> Any:
    """The test rows are scaled by their own statistics, so equal rows no longer end up equal."""
    return rescaled(train, train), rescaled(test, test)


@task.wrong(fails=[training_rows, unseen_rows])
def pooled_statistics(train: Rows, test: Rows) -> Any:
    """The test rows leak into the means and deviations. Compute them from the training rows."""
    return rescaled(train, train + test), rescaled(test, train + test)


@task.wrong(fails=[training_rows, unseen_rows])
def sample_deviation(train: Rows, test: Rows) -> Any:
    """The variance is divided by n - 1, as in pandas and statistics.stdev. Divide by n."""
    return rescaled(train, train, statistics.stdev), rescaled(test, train, statistics.stdev)


@task.wrong(fails=[training_rows, unseen_rows])
def divided_by_variance(train: Rows, test: Rows) -> Any:
    """The values are divided by the variance. Take its square root first."""
    return rescaled(train, train, statistics.pvariance), rescaled(test, train, statistics.pvariance)


@task.wrong(fails=[constant_feature])
def divides_by_zero(train: Rows, test: Rows) -> Any:
    """A constant feature has deviation 0. Divide by 1 instead."""
    return rescaled(train, train, flat=0), rescaled(test, train, flat=0)


@task.wrong(fails=[constant_feature])
def zero_over_zero(train: Rows, test: Rows) -> Any:
    """A constant feature has deviation 0, and 0 / 0 is nan in NumPy. Divide by 1 instead."""
    import numpy as np

    means, scales = np.mean(train, axis=0), np.std(train, axis=0)
    with np.errstate(all="ignore"):
        return (train - means) / scales, (test - means) / scales


@task.wrong(fails=[constant_feature])
def constant_feature_erased(train: Rows, test: Rows) -> Any:
    """A constant feature may differ in a test row. Centre it, but do not set it to 0."""
    return rescaled(train, train), rescaled(test, train, flat=float("inf"))
