"""Gradient boosting of stumps for squared error, with early stopping."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any

from grader.authoring import Draw, Task, apart, clear_lowest
from grader.questions.libraries import READY_MADE
from grader.reference import boosting, impurity, splits, stopping

Rows = list[tuple[float, float]]
Case = tuple[Rows, Rows, float, int, int]
Result = tuple[int, list[float]]
MOST_ROWS = 40


def problem(draw: Draw, n: int) -> tuple[Rows, Rows, float]:
    """`n` training rows, some validation rows and a rate."""
    rows = n + draw.size(1, MOST_ROWS // 2)
    xs = draw.numbers(rows, smallest=1e-6)
    ys = draw.numbers(rows, summed=True, smallest=1e-4)
    draw.require(len(set(xs[:n])) > 1)
    if draw.random() < 0.3:  # a trend, so that the validation error falls for longer
        ys = [sorted(ys)[sorted(xs).index(x)] if draw.random() < 0.8 else ys[0] for x in xs]
    if draw.random() < 0.2:
        xs[-1] = float(draw.choice(splits.midpoints(xs[:n])))
    rates = [0.5, 0.25, 1] if draw.plain else [0.001, 0.01, 0.1, 0.1, 0.3, 0.5, 0.75, 0.9, 1.0]
    pairs = list(zip(xs, ys, strict=True))
    return pairs[:n], pairs[n:], draw.choice(rates)


def full_runs(draw: Draw) -> Case:
    n = draw.size(2, MOST_ROWS)
    steps = draw.randint(1, 2 if draw.plain else 4)
    return *problem(draw, n), steps, steps + draw.choice([1, 5, 100])


def stopped_runs(draw: Draw) -> Case:
    """Only a few rows get many steps, so that slow code has time."""
    n = draw.size(3, MOST_ROWS // 2)
    steps = draw.randint(3, 5 if draw.plain or n > 12 else 16)
    return *problem(draw, n), steps, draw.randint(1, draw.choice([2, 3, steps]))


task = Task(
    "Gradient boosting with early stopping",
    r"""
    Write `boost_stumps(train, valid, rate, max_steps, patience)`. Both `train` and `valid` are
    lists of `(x, y)` pairs in any order, and `train` has at least two different values of `x`.
    There are up to 40 training rows and 1 to 20 validation rows. Their numbers are ints or floats
    of any sign, up to a million in size, and may repeat. The `rate` is above 0 and at most 1, and
    `max_steps` is from 1 to 120.

    At step 0 the model $F$ predicts the mean training target everywhere. Each further step:

    1. Finds the training residuals $y - F(x)$ of the current model.
    2. Fits a stump $h$ to them. Rows with $x \le s$ go left, and each leaf predicts its mean
       residual. Of the midpoints of neighbouring distinct training values, $s$ is the one with the
       least squared error. No hidden case depends on how you break a tie here.
    3. Replaces $F$ by $F + \text{rate} \cdot h$.

    Record the mean squared error (MSE) on `valid` at step 0 and after every step. A step *improves*
    if its MSE is strictly below all earlier ones. Stop as soon as `patience` steps in a row have
    not improved (`patience >= 1`), or after `max_steps` steps. In no hidden case does rounding
    in floats decide whether a step improves.

    Return `(best step, list of all recorded MSEs)`. The best step is the last one that improved, or
    0 if none did. scikit-learn's `GradientBoostingRegressor` fits the same stumps, but its own
    early stopping splits off the validation rows itself, demands a minimum improvement, and keeps
    the steps after the best one.
    """,
    cases=full_runs,
    count=40,
    examples=[([(1, 0), (2, 0), (3, 8), (4, 8)], [(0, 1), (5, 7)], 0.5, 10, 2)],
    forbid=READY_MADE,
)


def fitted_stumps(xs: list[float], targets: list[Any]) -> list[tuple[Any, float, Any, Any]]:
    """(squared error, threshold, left mean, right mean) for every midpoint."""
    stumps = []
    for low, high in pairwise(sorted(set(xs))):
        left = [t for x, t in zip(xs, targets, strict=True) if x <= low]
        right = [t for x, t in zip(xs, targets, strict=True) if x > low]
        a, b = sum(left) / len(left), sum(right) / len(right)
        error = sum((t - a) ** 2 for t in left) + sum((t - b) ** 2 for t in right)
        stumps.append((error, (low + high) / 2, a, b))
    return stumps


@task.solution
def boost_stumps(train: Rows, valid: Rows, rate: float, max_steps: int, patience: int) -> Result:
    """Return (the best step, the validation MSE at step 0 and after each step taken)."""
    start = fmean(y for _, y in train)
    model = {x: start for x, _ in train + valid}
    best, losses = 0, [fmean((y - start) ** 2 for _, y in valid)]
    for step in range(1, max_steps + 1):
        residuals = [y - model[x] for x, y in train]
        _, threshold, left, right = min(fitted_stumps([x for x, _ in train], residuals))
        for x in model:
            model[x] += rate * (left if x <= threshold else right)
        losses.append(fmean((y - model[x]) ** 2 for x, y in valid))
        if losses[step] < losses[best]:
            best = step
        if step - best == patience:
            break
    return best, losses


task.worked(
    r"""
    The residual $y - F(x)$ is the negative gradient of $\frac12 (y - F(x))^2$, so adding a stump
    that imitates the residuals is a step downhill. Keep the current prediction for every $x$, the
    validation ones too, but let only the training rows choose the stump.

    Remembering the best step is enough for the stopping rule: `step - best` is the number of steps
    in a row that have not improved.

    In the example each step halves the distance to the training targets, so the prediction at
    $x = 0$ goes 4, 2, 1, 0.5, 0.25. The validation target there is 1. Step 2 hits it, steps 3 and
    4 move away, and a patience of 2 ends the run while the training error is still falling.
    """
)


def exact_run(
    train: Rows, valid: Rows, rate: float, max_steps: int
) -> tuple[list[boosting.Stage], list[Fraction]]:
    (xs, ys), (held_xs, held_ys) = zip(*train, strict=True), zip(*valid, strict=True)
    stages = boosting.boost(xs, ys, rate=rate, steps=max_steps, min_leaf=1)
    return stages, stopping.validation_losses(held_xs, held_ys, impurity.mean(ys), stages, rate)


@task.reference
def exact(
    train: Rows, valid: Rows, rate: float, max_steps: int, patience: int
) -> tuple[int, Sequence[Fraction]]:
    return stopping.stop_early(exact_run(train, valid, rate, max_steps)[1], patience)


def has_clear_stump(stage: boosting.Stage, xs: list[float]) -> bool:
    """Whether its threshold wins clearly, both by the error left and by the gain."""
    errors = [split.score for split in splits.candidates(xs, stage.residuals, impurity.mse)]
    before = impurity.mse(stage.residuals)
    return clear_lowest(errors) and clear_lowest(error - before for error in errors)


def has_clear_side(x: float, threshold: Fraction) -> bool:
    """Whether `x` keeps its side in 32-bit floats, in which scikit-learn's trees hold it."""
    if x == threshold:
        return threshold.denominator <= 8 and abs(threshold) < 10_000
    return abs(x - threshold) > 2e-7 + 1e-6 * abs(x)


@task.require
def no_close_call(train: Rows, valid: Rows, rate: float, max_steps: int, patience: int) -> bool:
    """One decision made the other way would change all that follows."""
    stages, losses = exact_run(train, valid, rate, max_steps)
    recorded = stopping.stop_early(losses, patience)[1]
    taken, largest = stages[: len(recorded) - 1], max(abs(y) for _, y in train + valid)
    return (
        all(map(apart, recorded[1:], accumulate(recorded, min)))
        and (largest <= 10 or min(recorded) > (largest / 100) ** 2)  # or else digits cancel
        and all(has_clear_side(x, s.stump.threshold) for s in taken for x, _ in train + valid)
        and all(has_clear_stump(stage, [x for x, _ in train]) for stage in taken)
    )


PAIR: Rows = [(0, 0), (2, 8)]

validation_curve = task.compare(
    "validation_curve",
    "With patience to spare, it records the right validation MSEs.",
    part=1,
    called="the MSEs",
    points=3,
    always=[
        (PAIR, [(1, 1)], 0.5, 2, 9),
        (PAIR, [(2, 9)], 0.25, 1, 9),
        ([(0.25, 0.5), (0.75, 3)], [(0.625, 1.5)], 0.5, 1, 9),
        (PAIR, [(0, 0), (2, 9)], 0.015625, 120, 200),
    ],
)
stops_in_time = task.compare(
    "stops_in_time",
    "It stops at the right step, and names the best one.",
    called="the best step and the MSEs",
    points=2,
    cases=stopped_runs,
    count=60,
    always=[
        (PAIR, [(0, 5)], 0.5, 3, 1),
        (PAIR, [(0, 0)], 0.5, 3, 1),
        (PAIR, [(0, 0)], 1, 1, 1),
        (PAIR, [(0, 1)], 0.5, 5, 2),
        ([(0, 0), (1, 5), (2, 1)], [(2, 0)], 0.5, 5, 2),
        ([(0, 0), (1, 1), (2, 5)], [(1, 3)], 1.0, 5, 2),
        (PAIR, [(0, 3), (2, 5)], 0.015625, 120, 25),
    ],
)
# Every number on the way is exact in floats, so equal losses are equal there too. A guard such
# as 1e-12 in a mean leaves a little to fit, and fitting it must only raise the validation MSE.
plateaus = task.compare(
    "plateaus",
    "An equal MSE is no improvement.",
    called="the best step and the MSEs",
    points=1,
    count=0,
    always=[
        (PAIR, [(0, 1)], 1.0, 5, 2),
        (PAIR, [(2, 7)], 1.0, 4, 1),
        ([(1, 3), (2, 3)], [(1, 1)], 0.5, 4, 2),
        ([(1, 0), (2, 0), (3, 8), (4, 8)], [(0, 1), (5, 6)], 1.0, 4, 2),
    ],
)


validation_curve.catches(
    "stale_residuals",
    "Every step fits the same stump here. Compute the residuals anew from the current model.",
    {"[y - model[x] for": "[y - start for"},
)
validation_curve.catches(
    "no_shrinkage",
    "The whole stump is added here. Multiply it by the rate first.",
    {"rate * ": ""},
)
validation_curve.catches(
    "starts_from_zero",
    "The model starts from the mean of the training targets, not from 0.",
    {"fmean(y for _, y in train)": "0"},
)
validation_curve.catches(
    "training_loss",
    "This is the training MSE, which never rises. Only held-out rows can show overfitting.",
    lambda train, valid, *settings: boost_stumps(train, train, *settings),
)
validation_curve.catches(
    "equal_goes_right",
    "A validation row can lie exactly on a threshold, and then goes left.",
    {"x <= threshold": "x < threshold"},
)
stops_in_time.catches(
    "one_step_late",
    "It stops one step late. Stop when the count reaches patience, not when it passes it.",
    {"== patience": "> patience"},
)
stops_in_time.catches(
    "previous_step",
    "To improve, a step must beat the best MSE so far, not just the one before it.",
    {"losses[best]": "losses[step - 1]"},
)
plateaus.catches(
    "equal_improves",
    "A step that only equals the best MSE has not improved.",
    {"< losses[best]": "<= losses[best]"},
)
