"""One round of discrete AdaBoost."""

import math
import random
from fractions import Fraction
from itertools import pairwise

from grader.authoring import (
    Draw,
    Submitted,
    Task,
    apart,
    clear_lowest,
    decimals,
    expect,
    expect_result,
)
from grader.questions.libraries import READY_MADE
from grader.reference import adaboost

Learners = list[list[int]]
Result = tuple[int, float, list[float]]
MOST_ROWS, MOST_LEARNERS, LEAST_ERROR = 120, 30, 1e-6
ROOM = 2e-8  # for the tiny constant that many add before dividing by the error


def row_weights(draw: Draw, n: int) -> list[float]:
    """Round shares, or equal ones as in the first round, or very uneven ones as in a late one."""
    kind = "round" if draw.plain else draw.choice(["round", "round", "equal", "close", "uneven"])
    if kind == "round":
        wholes = [8, 10, 16] if draw.plain else [16, 32, 100, 256, 1024, 10**6]
        whole = draw.choice([x for x in wholes if x > n])
        cuts = sorted(draw.sample(range(1, whole), n - 1))
        return [(high - low) / whole for low, high in pairwise([0, *cuts, whole])]
    decades = {"equal": 0, "close": 1e-4, "uneven": 8}[kind]
    sizes = [10 ** -draw.uniform(0, decades) for _ in range(n)]
    return [size / math.fsum(sizes) for size in sizes]


def rounds(draw: Draw) -> tuple[Learners, list[int], list[float]]:
    n = draw.size(2, MOST_ROWS)
    y, weights = draw.labels(n, among=[-1, 1]), row_weights(draw, n)

    def mistakes() -> set[int]:
        return set(draw.sample(range(n), draw.randint(1, draw.choice([n // 2, n]))))

    def error(rows: set[int]) -> float:
        return math.fsum(weights[i] for i in rows)

    missed = [mistakes() for _ in range(draw.width(draw.randint(1, 3), MOST_LEARNERS - 1))]
    if draw.random() < 0.6:  # the best learner gets a rival whose error is close or equal
        best = min(missed, key=error)
        others = [best ^ {i} for i in range(n)] + [mistakes() for _ in range(20)]
        rival = min(others, key=lambda rows: (rows == best, abs(error(rows) - error(best))))
        missed.insert(draw.randint(0, len(missed)), rival)
    return [[-y[i] if i in rows else y[i] for i in range(n)] for rows in missed], y, weights


task = Task(
    "A round of AdaBoost",
    r"""
    AdaBoost keeps a weight $w_i$ for each training row, and each round adds one weak learner to a
    weighted vote. The labels $y_i$ and a learner's predictions $h_i$ are $-1$ or $+1$.

    Write `adaboost_round(learners, y, weights)`. Each item of `learners` is the list of one
    candidate's predictions for all the rows. The `weights` are positive and add up to 1. There are
    up to 120 rows and 30 learners, and some learners may be wrong on most rows, or on all.

    1. A learner's error $\varepsilon$ is the total weight of the rows that it gets wrong. Choose
       the learner with the least error, and the first of them on a tie. You may assume that this
       error is at least $10^{-6}$ and below $\frac12$. No hidden case has a tie that rounding in
       floats could hide.
    2. Its say in the vote is $\alpha = \frac12 \ln \frac{1 - \varepsilon}{\varepsilon}$.
    3. Multiply each $w_i$ by $e^{-\alpha y_i h_i}$, and rescale the weights to add up to 1.

    Return `(index of the chosen learner, alpha, new weights)`, with the index counted from 0. You
    may guard a division by adding up to $10^{-8}$, as $\alpha$ and the weights may be off by
    $2 \cdot 10^{-8} / \varepsilon$.

    scikit-learn's `AdaBoostClassifier` leaves out the $\frac12$ and raises only the weights of the
    mistakes. Its $\alpha$ is twice ours, and its row weights and predictions are the same.
    """,
    cases=rounds,
    count=120,
    examples=[([[1, 1, 1, 1], [1, -1, -1, -1]], [1, 1, -1, -1], [0.25, 0.25, 0.25, 0.25])],
    forbid=READY_MADE,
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


@task.require
def has_clear_choice(learners: Learners, y: list[int], weights: list[float]) -> bool:
    errors = [adaboost.weighted_error(h, y, weights) for h in learners]
    useful = LEAST_ERROR <= min(errors) < 0.5 and apart(min(errors), 0.5)
    exact_in_floats = all(Fraction(weight).denominator <= 1024 for weight in weights)
    return useful and clear_lowest(errors, ties=exact_in_floats)


def their_round(got: Result, learners: Learners, y: list[int], w: list[float]) -> adaboost.Round:
    """A tie broken the other way is charged once, by `choice`."""
    theirs = [learners[got[0]]] if got[0] in range(len(learners)) else []
    return adaboost.play_round([*theirs, *learners], y, w)


def has_first_best(got: Result, learners: Learners, y: list[int], weights: list[float]) -> None:
    wanted = adaboost.play_round(learners, y, weights)
    why = f"learner {wanted.chosen} is the first with the least error, {decimals(wanted.error)}."
    expect(got[0] == wanted.chosen, why)


def has_alpha(got: Result, learners: Learners, y: list[int], weights: list[float]) -> None:
    wanted = their_round(got, learners, y, weights)
    called = f"the least error is {decimals(wanted.error)}, so alpha"
    expect_result(got[1], wanted.alpha, called=called, tolerance=ROOM / wanted.error)


def has_weights(got: Result, learners: Learners, y: list[int], weights: list[float]) -> None:
    wanted = their_round(got, learners, y, weights)
    expect_result(got[2], wanted.weights, called="the new weights", tolerance=ROOM / wanted.error)


TINY = [
    ([[1, 1]], [1, -1], [0.75, 0.25]),
    ([[1, 1], [1, 1]], [1, -1], [0.75, 0.25]),
    ([[-1, -1], [1, 1]], [1, -1], [0.875, 0.125]),
    ([[1, -1, 1], [-1, 1, 1]], [1, 1, 1], [0.25, 0.25, 0.5]),
    ([[1, -1, 1], [-1, 1, 1]], [1, 1, 1], [0.000002, 0.000003, 0.999995]),
]

choice = task.holds(
    "choice",
    "It chooses the first learner of least weighted error.",
    has_first_best,
    points=1,
    always=TINY,
)
say = task.holds("say", "It gives the right `alpha`.", has_alpha, points=1, always=TINY)
reweighting = task.holds(
    "reweighting", "It gives the right new weights.", has_weights, points=2, always=TINY
)


task.equivalent(
    "Dividing by 1 or -1 is multiplying by it.",
    "-alpha * y[i] * learners[chosen][i] -> -alpha * y[i] / learners[chosen][i]",
    "-alpha * y[i] -> -alpha / y[i]",
)


@task.self_check
def weights_add_up_to_one(adaboost_round: Submitted, rng: random.Random) -> None:
    light = rng.randint(1, 7) / 16
    new = adaboost_round([[1, 1]], [1, -1], [1 - light, light])[2]
    assert abs(sum(new) - 1) < 1e-6, "the new weights must add up to 1."


choice.catches(
    "mistakes_counted",
    "Every row counts equally in this error. Add up the weights of the mistakes instead.",
    {"sum(weights[i] for i in rows if h[i] != y[i])": "sum(h[i] != y[i] for i in rows) / len(y)"},
    also=[say],
)
choice.catches(
    "last_tie_wins",
    "A later learner must be strictly better to replace an earlier one.",
    {"errors.index(error)": "len(errors) - 1 - errors[::-1].index(error)"},
)
say.catches(
    "half_left_out",
    "Alpha is twice too large. With both raising and lowering, it needs the factor 1/2.",
    {"error) / 2": "error)"},
    also=[reweighting],
)
reweighting.catches(
    "sign_reversed",
    "The mistakes lose weight here. They must gain it: check the sign in the exponent.",
    {"-alpha": "alpha"},
)
reweighting.catches(
    "right_rows_untouched",
    "With this alpha, the rows that are right must be lowered as the mistakes are raised.",
    {"-alpha * y[i] * learners[chosen][i]": "alpha * (y[i] != learners[chosen][i])"},
)
reweighting.catches(
    "not_rescaled",
    "The new weights do not add up to 1. Divide them by their sum.",
    {"weight / sum(raised)": "weight"},
)
