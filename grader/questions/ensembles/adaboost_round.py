"""One round of discrete AdaBoost."""

import math
import random
from fractions import Fraction
from itertools import pairwise
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import adaboost

Learners = list[list[int]]
Result = tuple[int, float, list[float]]
TOLERANCE = 1e-6  # leaves room for the tiny constant that many add before dividing by the error


def case(learners: Learners, y: list[int], weights: list[float]) -> dict[str, Any]:
    return {"learners": learners, "y": y, "weights": weights}


@st.composite
def rounds(draw: st.DrawFn) -> dict[str, Any]:
    """Weights are in 32nds, so that tied errors tie in floats too."""
    cuts = sorted(draw(st.sets(st.integers(1, 31), min_size=2, max_size=6)))
    weights = [(b - a) / 32 for a, b in pairwise([0, *cuts, 32])]
    signs = st.lists(st.sampled_from([1, -1]), min_size=len(weights), max_size=len(weights))
    return case(draw(st.lists(signs, min_size=1, max_size=4)), draw(signs), weights)


def weak_but_useful(case: dict[str, Any]) -> bool:
    errors = [adaboost.weighted_error(h, case["y"], case["weights"]) for h in case["learners"]]
    return 0 < min(errors) < Fraction(1, 2)


task = Task(
    "A round of AdaBoost",
    r"""
    AdaBoost keeps a weight $w_i$ for each training row, and each round adds one weak learner to a
    weighted vote. The labels $y_i$ and a learner's predictions $h_i$ are $-1$ or $+1$.

    Write `adaboost_round(learners, y, weights)`. Each item of `learners` is the list of one
    candidate's predictions for all the rows. The `weights` are positive and add up to 1.

    1. A learner's error $\varepsilon$ is the total weight of the rows that it gets wrong. Choose
       the learner with the least error, and the first of them on a tie. You may assume that this
       error is strictly between 0 and $\frac12$.
    2. Its say in the vote is $\alpha = \frac12 \ln \frac{1 - \varepsilon}{\varepsilon}$.
    3. Multiply each $w_i$ by $e^{-\alpha y_i h_i}$, and rescale the weights to add up to 1.

    Return `(index of the chosen learner, alpha, new weights)`, with the index counted from 0.
    scikit-learn's `AdaBoostClassifier` leaves out the $\frac12$ and raises only the weights of the
    mistakes. Its $\alpha$ is twice ours, and its row weights and predictions are the same.
    """,
    cases=rounds().filter(weak_but_useful),
    count=120,
    examples=[([[1, 1, 1, 1], [1, -1, -1, -1]], [1, 1, -1, -1], [0.25, 0.25, 0.25, 0.25])],
)


@task.solution
def adaboost_round(learners: Learners, y: list[int], weights: list[float]) -> Result:
    """Return (index of the chosen learner, its alpha, the new row weights)."""
    rows = range(len(y))
    errors = [sum(weights[i] for i in rows if h[i] != y[i]) for h in learners]
    error = min(errors)
    chosen = errors.index(error)
    alpha = math.log((1 - error) / error) / 2
    raised = [weights[i] * math.exp(-alpha * y[i] * learners[chosen][i]) for i in rows]
    return chosen, alpha, [weight / sum(raised) for weight in raised]


TINY = [
    case([[1, 1]], [1, -1], [0.75, 0.25]),
    case([[1, 1], [1, 1]], [1, -1], [0.75, 0.25]),
    case([[-1, -1], [1, 1]], [1, -1], [0.875, 0.125]),
]


@task.check(points=1, always=TINY)
def choice(
    adaboost_round: Submitted, learners: Learners, y: list[int], weights: list[float]
) -> None:
    """It chooses the first learner of least weighted error."""
    wanted = adaboost.play_round(learners, y, weights)
    message = f"learner {wanted.chosen} is the first with the least error, {show(wanted.error)}."
    expect(adaboost_round(learners, y, weights)[0] == wanted.chosen, message)


def their_round(got: Result, learners: Learners, y: list[int], w: list[float]) -> adaboost.Round:
    """A tie broken the other way is charged once, by `choice`."""
    best = adaboost.play_round(learners, y, w)
    if got[0] in range(len(learners)):
        theirs = learners[got[0]]
        if adaboost.weighted_error(theirs, y, w) == best.error:
            return adaboost.play_round([theirs], y, w)
    return best


@task.check(points=1, always=TINY)
def say(adaboost_round: Submitted, learners: Learners, y: list[int], weights: list[float]) -> None:
    """It gives the right `alpha`."""
    got = adaboost_round(learners, y, weights)
    wanted = their_round(got, learners, y, weights)
    message = f"the error is {show(wanted.error)}, so alpha is {wanted.alpha:.6f}."
    expect(near(got[1], wanted.alpha, TOLERANCE), message)


@task.check(points=2, always=TINY)
def reweighting(
    adaboost_round: Submitted, learners: Learners, y: list[int], weights: list[float]
) -> None:
    """It gives the right new weights."""
    got = adaboost_round(learners, y, weights)
    wanted = their_round(got, learners, y, weights).weights
    expect(near(got[2], wanted, TOLERANCE), f"the new weights are {show(wanted)}.")


@task.right
def with_numpy(learners: Learners, y: list[int], weights: list[float]) -> Any:
    import numpy as np

    margins = np.array(learners) * y
    errors = (1 - margins @ weights) / 2
    best = errors.argmin()
    alpha = 0.5 * np.log((1 - errors[best]) / (errors[best] + 1e-10))
    new = weights * np.exp(-alpha * margins[best])
    return best, alpha, new / new.sum()


@task.right
def half_for_the_mistakes(learners: Learners, y: list[int], weights: list[float]) -> Any:
    exact = list(map(Fraction, weights))
    missed = [[i for i in range(len(y)) if h[i] != y[i]] for h in learners]
    error, best = min((sum(exact[i] for i in rows), n) for n, rows in enumerate(missed))
    new = [w / 2 / (error if i in missed[best] else 1 - error) for i, w in enumerate(exact)]
    return [best, math.atanh(1 - 2 * error), new]


def played(
    learners: Learners, y: list[int], w: list[float], up: float, down: float, by: Any = None
) -> Result:
    """Mistakes are multiplied by exp(up * alpha) and the other rows by exp(down * alpha)."""
    errors = [sum((by or w)[i] for i in range(len(y)) if h[i] != y[i]) for h in learners]
    best = min(range(len(errors)), key=errors.__getitem__)
    alpha = (math.log(1 - errors[best]) - math.log(errors[best])) / 2
    factors = [math.exp(alpha * (up, down)[h == t]) for h, t in zip(learners[best], y, strict=True)]
    new = [weight * factor for weight, factor in zip(w, factors, strict=True)]
    return best, alpha, [weight / sum(new) for weight in new]


@task.right
def only_mistakes_raised(learners: Learners, y: list[int], weights: list[float]) -> Result:
    return played(learners, y, weights, 2, 0)


@task.wrong(fails=[choice, say])
def mistakes_counted(learners: Learners, y: list[int], weights: list[float]) -> Result:
    """Every row counts equally in this error. Add up the weights of the mistakes instead."""
    return played(learners, y, weights, 1, -1, by=[1 / len(y)] * len(y))


@task.wrong(fails=[choice])
def last_tie_wins(learners: Learners, y: list[int], weights: list[float]) -> Result:
    """A later learner must be strictly better to replace an earlier one."""
    best, alpha, new = played(learners[::-1], y, weights, 1, -1)
    return len(learners) - 1 - best, alpha, new


@task.wrong(fails=[say, reweighting])
def half_left_out(learners: Learners, y: list[int], weights: list[float]) -> Result:
    """Alpha is twice too large. With both raising and lowering, it needs the factor 1/2."""
    best, alpha, new = played(learners, y, weights, 2, -2)
    return best, 2 * alpha, new


@task.wrong(fails=[reweighting])
def sign_reversed(learners: Learners, y: list[int], weights: list[float]) -> Result:
    """The mistakes lose weight here. They must gain it: check the sign in the exponent."""
    return played(learners, y, weights, -1, 1)


@task.wrong(fails=[reweighting])
def right_rows_untouched(learners: Learners, y: list[int], weights: list[float]) -> Result:
    """With this alpha, the rows that are right must be lowered as the mistakes are raised."""
    return played(learners, y, weights, 1, 0)


@task.wrong(fails=[reweighting])
def not_rescaled(learners: Learners, y: list[int], weights: list[float]) -> Result:
    """The new weights do not add up to 1. Divide them by their sum."""
    best, alpha, new = played(learners, y, weights, 1, -1)
    return best, alpha, [weight / math.cosh(alpha) for weight in new]


@task.self_check
def weights_add_up_to_one(adaboost_round: Submitted, rng: random.Random) -> None:
    light = rng.randint(1, 7) / 16
    new = adaboost_round([[1, 1]], [1, -1], [1 - light, light])[2]
    assert abs(sum(new) - 1) < 1e-6, "the new weights must add up to 1."


task.worked(
    r"""
    The product $y_i h_i$ is $+1$ on a right row and $-1$ on a mistake, so one formula lowers the
    first kind by $e^{-\alpha}$ and raises the second by $e^{\alpha}$. The right rows then weigh
    $(1 - \varepsilon)e^{-\alpha}$ and the mistakes $\varepsilon e^{\alpha}$, and both equal
    $\sqrt{\varepsilon(1 - \varepsilon)}$.

    So after rescaling, the mistakes always hold exactly half of the weight. The learner just chosen
    is now no better than a coin, and the next round has to find something new. In the example
    $\varepsilon = \frac14$ and $\alpha = \frac12 \ln 3$: the one mistake gets $\frac12$, and the
    other three rows $\frac16$ each.
    """
)
