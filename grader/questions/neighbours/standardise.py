"""Standardising features without looking at the test rows."""

import random
import statistics
from typing import Any

from grader.authoring import Draw, Submitted, Task, expect, expect_result, near
from grader.questions.libraries import READY_MADE
from grader.reference import scaling

Rows = list[tuple[float, ...]]
Both = tuple[list[list[float]], list[list[float]]]
MOST_ROWS = 130


def varying(draw: Draw, n: int, extra: int, least: float = 0.02) -> list[float]:
    """`n` training values with a deviation over `least`, and then `extra` test values."""
    while True:
        column = draw.numbers(n + extra, summed=True, smallest=1e-4)
        # Under a larger mean, the one-pass variance loses too many digits.
        if statistics.pstdev(column[:n]) > max(least, abs(statistics.fmean(column[:n])) / 30):
            return column


def parted(columns: list[list[float]], n: int) -> tuple[Rows, Rows]:
    rows = list(zip(*columns, strict=True))
    return rows[:n], rows[n:]


def varying_features(draw: Draw) -> tuple[Rows, Rows]:
    n, extra = draw.size(2, MOST_ROWS), draw.randint(1, draw.size(1, 30))
    return parted([varying(draw, n, extra) for _ in range(draw.width())], n)


def constant_features(draw: Draw) -> tuple[Rows, Rows]:
    """Rounding leaves a constant feature a deviation far below 1e-9, whatever the formula.

    It is a small decimal, or else a whole number in as many rows as floats divide by exactly.
    """
    whole, extra = draw.plain or draw.random() < 0.5, draw.randint(1, 3)
    n = 2 ** (draw.size(1, 40).bit_length() - 1) if whole else draw.size(2, 40)

    def constant() -> list[float]:
        value = draw.number(whole=True) if whole else draw.randint(-9, 9) / 1000
        return [value] * n + draw.choices([value, *draw.numbers(2)], k=extra)

    def column() -> list[float]:
        # At a deviation of 1e-4, np.isclose would take the variance for 0.
        return constant() if n == 1 or draw.random() < 0.3 else varying(draw, n, extra, 2e-4)

    columns = [constant(), *(column() for _ in range(draw.width(0, 8)))]
    return parted(draw.sample(columns, len(columns)), n)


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

    Each list has up to 130 rows of 1 to 20 features. The values are ints or floats of any sign, up
    to a million in size. A feature is constant if its training values are all equal; any other has
    $s > 10^{-4}$. Take care: in floats, the $s$ of three equal decimals may come out just above 0.
    """,
    cases=varying_features,
    count=80,
    examples=[([(1, 100), (5, 300)], [(4, 500)])],
    forbid=READY_MADE,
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
    test row equal to a training row stays at distance 0 from it. `pstdev` works in exact fractions,
    so it gives a constant feature exactly 0. With NumPy, compare the column's `min` and `max`.
    """
)


def expect_rows(got: Any, train: Rows, rows: Rows, which: str, tolerance: float = 1e-9) -> None:
    wanted = scaling.standardised(train, rows)
    expect_result(got, wanted, called=f"the {which} rows", tolerance=1e-4)
    why = f"the {which} rows are slightly off. Do not round them, and add no small number to s."
    expect(near(got, wanted, tolerance), why, mistake="slightly_off")


def is_centred(result: Both, train: Rows, test: Rows) -> None:
    """The other checks see to the last digits, which a guard may move where s is small."""
    expect_rows(result[0], train, train, "training", tolerance=1e-6)
    expect_rows(result[1], train, test, "test", tolerance=1e-6)


FIXED = [
    ([(0,), (4,)], [(3,)]),
    ([(0,), (4,)], [(0.5,), (1000,), (-1000,)]),
    ([(0,), (1,), (3,)], [(1,)]),
    ([(0,)] * 99 + [(1,)], [(n,) for n in range(130)]),
]
training_rows = task.holds(
    "training_rows",
    "The training rows are standardised, feature by feature.",
    lambda result, train, test: expect_rows(result[0], train, train, "training"),
    points=1.5,
    always=FIXED,
)
unseen_rows = task.holds(
    "unseen_rows",
    "The test rows are transformed with the training rows' statistics.",
    lambda result, train, test: expect_rows(result[1], train, test, "test"),
    points=1.5,
    always=FIXED,
)
constant_feature = task.holds(
    "constant_feature",
    "A feature that is constant in the training rows is centred, but not scaled.",
    is_centred,
    points=1,
    cases=constant_features,
    always=[
        ([(2,)], [(3,)]),
        ([(0.003,)] * 3, [(1,)]),
        ([(0,), (0.0004,)], [(0,)]),
        ([(999_996,), (1_000_000,)], [(999_999,)]),
    ],
)


@task.self_check
def equal_rows_stay_equal(standardise: Submitted, rng: random.Random) -> None:
    train = [(a, rng.randint(0, 9) + 10 * a) for a in range(4)]
    new_train, new_test = standardise(train, train[:2])
    gaps = [abs(a - b) for a, b in zip(new_train[0], new_test[0], strict=True)]
    assert max(gaps) < 1e-9, "the first rows of train and test are equal, and must stay equal."


unseen_rows.catches(
    "own_statistics",
    "The test rows are scaled by their own statistics, so equal rows no longer end up equal.",
    lambda train, test: (standardise(train, train)[0], standardise(test, test)[0]),
)
training_rows.catches(
    "pooled_statistics",
    "The test rows leak into the means and deviations. Compute them from the training rows.",
    {"zip(*train, ": "zip(*train, *test, "},
    also=[unseen_rows],
)
training_rows.catches(
    "sample_deviation",
    "The variance is divided by n - 1, as in pandas and statistics.stdev. Divide by n.",
    {"pstdev": "stdev"},
    also=[unseen_rows],
)
training_rows.catches(
    "divided_by_variance",
    "The values are divided by the variance. Take its square root first.",
    {"pstdev": "pvariance"},
    also=[unseen_rows],
)
constant_feature.catches(
    "divides_by_zero",
    "A constant feature has deviation 0. Divide by 1 instead.",
    {" or 1": ""},
)
constant_feature.catches(
    "constant_feature_erased",
    "A constant feature may differ in a test row. Centre it, but do not set it to 0.",
    {" or 1": " or float('inf')"},
)


@task.wrong(fails=[constant_feature])
def zero_over_zero(train: Rows, test: Rows) -> Any:
    """A constant feature has deviation 0, and 0 / 0 is nan in NumPy. Divide by 1 instead."""
    import numpy as np

    means, scales = np.mean(train, axis=0), np.std(train, axis=0)
    with np.errstate(all="ignore"):
        return (train - means) / scales, (test - means) / scales


@task.wrong(fails=[constant_feature])
def deviation_compared_with_zero(train: Rows, test: Rows) -> Any:
    """Rounding leaves this constant feature an s just above 0. Test if its values are all equal."""
    import numpy as np

    means, scales = np.mean(train, axis=0), np.std(train, axis=0)
    scales[scales == 0] = 1
    return (train - means) / scales, (test - means) / scales
