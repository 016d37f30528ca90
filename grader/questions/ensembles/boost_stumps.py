"""Gradient boosting of stumps for squared error, with early stopping."""

from fractions import Fraction
from itertools import pairwise
from statistics import fmean
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near
from grader.reference import boosting, impurity, stopping

Rows = list[tuple[float, float]]
Result = tuple[int, list[float]]
MARGIN = 1e-7  # far above the rounding of floats on these small numbers


def case(train: Rows, valid: Rows, rate: float, max_steps: int, patience: int) -> dict[str, Any]:
    return {"arguments": (train, valid, rate, max_steps, patience)}


def exact(
    train: Rows, valid: Rows, rate: float, max_steps: int
) -> tuple[list[boosting.Stage], list[Fraction]]:
    (xs, ys), (held_xs, held_ys) = zip(*train, strict=True), zip(*valid, strict=True)
    stages = boosting.boost(xs, ys, rate=rate, steps=max_steps, min_leaf=1)
    return stages, stopping.validation_losses(held_xs, held_ys, impurity.mean(ys), stages, rate)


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


def has_no_close_call(case: dict[str, Any]) -> bool:
    """One tie broken the other way would change every later loss."""
    train, valid, rate, max_steps, _ = case["arguments"]
    xs, start = [x for x, _ in train], fmean(y for _, y in train)
    residuals = [y - start for _, y in train]
    for _ in range(max_steps):
        stumps = sorted(fitted_stumps(xs, residuals))
        if len(stumps) < 2 or stumps[1][0] - stumps[0][0] < MARGIN:
            return False
        _, s, a, b = stumps[0]
        residuals = [r - rate * (a if x <= s else b) for x, r in zip(xs, residuals, strict=True)]
    losses = sorted(curve(train, valid, rate, max_steps))
    return all(b - a > MARGIN for a, b in pairwise(losses))


def cases(steps: st.SearchStrategy[int], patience: st.SearchStrategy[int]) -> Any:
    row = st.tuples(st.integers(0, 7), st.integers(-4, 9))
    train, valid = st.lists(row, min_size=3, max_size=7), st.lists(row, min_size=1, max_size=3)
    rate = st.sampled_from([0.5, 1.0, 0.25, 0.75])
    return st.builds(case, train, valid, rate, steps, patience).filter(has_no_close_call)


task = Task(
    "Gradient boosting with early stopping",
    r"""
    Write `boost_stumps(train, valid, rate, max_steps, patience)`. Both `train` and `valid` are
    lists of `(x, y)` pairs in any order, and `train` has at least two different values of `x`.
    Numbers may be ints or floats.

    At step 0 the model $F$ predicts the mean training target everywhere. Each further step:

    1. Finds the training residuals $y - F(x)$ of the current model.
    2. Fits a stump $h$ to them. Rows with $x \le s$ go left, and each leaf predicts its mean
       residual. Of the midpoints of neighbouring distinct training values, $s$ is the one with the
       least squared error. No hidden case depends on how you break a tie here.
    3. Replaces $F$ by $F + \text{rate} \cdot h$.

    Record the mean squared error (MSE) on `valid` at step 0 and after every step. A step *improves*
    if its MSE is strictly below all earlier ones. Stop as soon as `patience` steps in a row have
    not improved (`patience >= 1`), or after `max_steps` steps.

    Return `(best step, list of all recorded MSEs)`. The best step is the last one that improved, or
    0 if none did. scikit-learn's `GradientBoostingRegressor` fits the same stumps, but its own
    early stopping splits off the validation rows itself, demands a minimum improvement, and keeps
    the steps after the best one.
    """,
    cases=cases(st.integers(1, 4), st.just(9)),
    count=100,
    examples=[([(1, 0), (2, 0), (3, 8), (4, 8)], [(0, 1), (5, 7)], 0.5, 10, 2)],
)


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


def rounded(losses: Any) -> list[float]:
    return [round(float(loss), 6) for loss in losses]


def expect_stop(got: Result, arguments: tuple[Any, ...]) -> None:
    best, losses = stopping.stop_early(exact(*arguments[:4])[1], arguments[4])
    message = f"the best step is {best}, and the recorded MSEs are about {rounded(losses)}."
    expect(near(got, (best, losses)), message)


PAIR: Rows = [(0, 0), (2, 8)]


@task.check(
    points=3,
    always=[
        case(PAIR, [(1, 1)], 0.5, 2, 9),
        case(PAIR, [(2, 9)], 0.25, 1, 9),
        case([(0.25, 0.5), (0.75, 3)], [(0.625, 1.5)], 0.5, 1, 9),
    ],
)
def validation_curve(boost_stumps: Submitted, arguments: tuple[Any, ...]) -> None:
    """With patience to spare, it records the right validation MSEs."""
    wanted = exact(*arguments[:4])[1]
    expect(near(boost_stumps(*arguments)[1], wanted), f"the MSEs are about {rounded(wanted)}.")


@task.check(
    points=2,
    cases=cases(st.integers(3, 6), st.integers(1, 3)),
    always=[
        case(PAIR, [(0, 5)], 0.5, 3, 1),
        case(PAIR, [(0, 0)], 0.5, 3, 1),
        case([(0, 0), (1, 5), (2, 1)], [(2, 0)], 0.5, 5, 2),
        case([(0, 0), (1, 1), (2, 5)], [(1, 3)], 1.0, 5, 2),
    ],
)
def stops_in_time(boost_stumps: Submitted, arguments: tuple[Any, ...]) -> None:
    """It stops at the right step, and names the best one."""
    expect_stop(boost_stumps(*arguments), arguments)


# All numbers are dyadic and there is one threshold, so equal losses are equal in floats.
PLATEAUS = [
    case(PAIR, [(0, 1)], 1.0, 5, 2),
    case(PAIR, [(0, 3)], 0.5, 4, 1),
    case([(1, 3), (2, 3)], [(1, 5)], 0.5, 4, 2),
]


@task.check(points=1, count=0, always=PLATEAUS)
def plateaus(boost_stumps: Submitted, arguments: tuple[Any, ...]) -> None:
    """An equal MSE is no improvement."""
    expect_stop(boost_stumps(*arguments), arguments)


def curve(
    train: Rows, valid: Rows, rate: Any, steps: int, slip: str = "", one: Any = 1.0
) -> list[Any]:
    def predict(x: float, stumps: list[Any]) -> Any:
        x += MARGIN * (slip == "equal goes right")
        return start + rate * sum(a if x <= s else b for _, s, a, b in stumps)

    start = one * sum(y for _, y in train) / len(train) * (slip != "from zero")
    stumps: list[Any] = []
    for _ in range(steps):
        residuals = [y - predict(x, [] if slip == "stale" else stumps) for x, y in train]
        stumps.append(min(fitted_stumps([x for x, _ in train], residuals)))
    errors = [[(y - predict(x, stumps[:n])) ** 2 for x, y in valid] for n in range(steps + 1)]
    return [sum(each) / len(valid) for each in errors]


def stopped(losses: list[Any], patience: int, slip: str = "") -> Result:
    best = waited = 0
    for step in range(1, len(losses)):
        record = losses[step - 1 if slip == "previous" else best]
        if losses[step] < record or (slip == "equal" and losses[step] == record):
            best, waited = step, 0
        elif (waited := waited + 1) >= patience:
            return best, losses[: step + 1]
    return best, losses


@task.right
def cut_afterwards(train: Rows, valid: Rows, rate: float, max_steps: int, patience: int) -> Result:
    return stopped(curve(train, valid, rate, max_steps), patience)


@task.right
def in_fractions(train: Rows, valid: Rows, rate: float, max_steps: int, patience: int) -> Result:
    return stopped(curve(train, valid, Fraction(rate), max_steps, one=Fraction(1)), patience)


@task.right
def with_numpy(train: Rows, valid: Rows, rate: float, max_steps: int, patience: int) -> Any:
    import numpy as np

    (x, y), (u, v) = np.array(train, float).T, np.array(valid, float).T
    r, e, cuts = y - y.mean(), v - y.mean(), (np.unique(x)[1:] + np.unique(x)[:-1]) / 2
    losses = [np.mean(e**2)]
    while len(losses) <= min(max_steps, int(np.argmin(losses)) + patience):
        s = max(cuts, key=lambda s: sum(r[m].sum() ** 2 / m.sum() for m in (x <= s, x > s)))
        a, b = rate * r[x <= s].mean(), rate * r[x > s].mean()
        r, e = r - np.where(x <= s, a, b), e - np.where(u <= s, a, b)
        losses.append(np.mean(e**2))
    return np.argmin(losses), np.array(losses)


@task.wrong(fails=[validation_curve])
def stale_residuals(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """Every step fits the same stump here. Compute the residuals anew from the current model."""
    return stopped(curve(train, valid, rate, steps, "stale"), patience)


@task.wrong(fails=[validation_curve])
def no_shrinkage(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """The whole stump is added here. Multiply it by the rate first."""
    return stopped(curve(train, valid, 1, steps), patience)


@task.wrong(fails=[validation_curve])
def starts_from_zero(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """The model starts from the mean of the training targets, not from 0."""
    return stopped(curve(train, valid, rate, steps, "from zero"), patience)


@task.wrong(fails=[validation_curve])
def training_loss(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """This is the training MSE, which never rises. Only held-out rows can show overfitting."""
    return stopped(curve(train, train, rate, steps), patience)


@task.wrong(fails=[validation_curve])
def equal_goes_right(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """A validation row can lie exactly on a threshold, and then goes left."""
    return stopped(curve(train, valid, rate, steps, "equal goes right"), patience)


@task.wrong(fails=[stops_in_time])
def one_step_late(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """It stops one step late. Stop when the count reaches patience, not when it passes it."""
    return stopped(curve(train, valid, rate, steps), patience + 1)


@task.wrong(fails=[stops_in_time])
def previous_step(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """To improve, a step must beat the best MSE so far, not just the one before it."""
    return stopped(curve(train, valid, rate, steps), patience, "previous")


@task.wrong(fails=[plateaus])
def equal_improves(train: Rows, valid: Rows, rate: float, steps: int, patience: int) -> Result:
    """A step that only equals the best MSE has not improved."""
    return stopped(curve(train, valid, rate, steps), patience, "equal")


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
