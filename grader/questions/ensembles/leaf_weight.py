"""The value of a leaf in second-order boosting."""

import random

from grader.authoring import Draw, Submitted, Task
from grader.questions.libraries import READY_MADE
from grader.reference import second_order
from grader.reference.second_order_errors import is_harmless, weight_error

Rows = list[tuple[float, float]]
MOST_ROWS = 200


def drawn_rows(draw: Draw) -> Rows:
    n = draw.size(1, MOST_ROWS)
    hessians = draw.numbers(n, summed=True, negative=False, zero=False)
    return list(zip(draw.numbers(n, summed=True), hessians, strict=True))


task = Task(
    "XGBoost: the weight of a leaf",
    r"""
    Before it grows a tree, XGBoost finds two numbers for each row: the first and the second
    derivative of the row's loss with respect to its current prediction. They are the *gradient*
    $g_i$ and the *Hessian* $h_i > 0$. For the loss $\frac12(\hat y_i - y_i)^2$ they are
    $\hat y_i - y_i$ and 1.

    A leaf adds one number, its *weight* $w$, to the predictions of all its rows. To second order,
    and with a penalty $\lambda \ge 0$ on large weights, this changes the objective by

    $$\sum_i \left( g_i w + \frac12 h_i w^2 \right) + \frac12 \lambda w^2 .$$

    With $G$ and $H$ for the sums of the leaf's gradients and Hessians, this is lowest at
    $w = -G / (H + \lambda)$.

    Write `leaf_weight(rows, lam)`, which returns that weight. `rows` is a list of 1 to 200
    pairs `(g, h)`, which may repeat, and `lam` is $\lambda$. The numbers are ints or floats, up to
    about a million. Each Hessian is at least `1e-8`, and so is `lam` unless it is 0. A gradient may
    have either sign, and be 0 or as close to it as `1e-14`.
    No denominator needs a guard, but adding `1e-12` to one costs no mark.

    The leaves that the XGBoost library prints are this weight times the learning rate.
    """,
    cases=lambda draw: (drawn_rows(draw), draw.number(negative=False, zero=False)),
    count=120,
    examples=[([(-3, 1), (-2, 1), (-4, 1)], 1)],
    forbid=READY_MADE,
)


@task.solution
def leaf_weight(rows: Rows, lam: float) -> float:
    """Return the best weight for a leaf whose rows have these (gradient, Hessian) pairs."""
    G = sum(g for g, h in rows)
    H = sum(h for g, h in rows)
    return -G / (H + lam)


task.worked(r"""
    With $G = \sum_i g_i$ and $H = \sum_i h_i$, the objective is the parabola
    $Gw + \frac12(H + \lambda)w^2$. Its derivative $G + (H + \lambda)w$ is zero at

    $$w = -\frac{G}{H + \lambda}.$$

    For squared error and $\lambda = 0$ this is the mean residual. The penalty acts like $\lambda$
    more rows with residual 0, so it shrinks small leaves most.
    """)


task.reference(second_order.leaf_weight)


@task.require
def rounding_is_harmless(rows: Rows, lam: float) -> bool:
    return is_harmless(weight_error(rows, lam), leaf_weight(rows, lam))


unpenalised = task.compare(
    "unpenalised",
    "It finds the minimum when there is no penalty.",
    called="the weight",
    points=1,
    cases=lambda draw: (drawn_rows(draw), 0),
    always=[([(1, 2)], 0), ([(1, 1), (1, 1), (-2, 2)], 0), ([(1e-14, 1e-7)], 0)],
)
penalised = task.compare(
    "penalised",
    "It finds the minimum when there is a penalty.",
    called="the weight",
    points=2,
    always=[([(1, 2)], 2), ([(1, 1), (3, 2)], 1)],
)


@task.self_check
def penalty_shrinks(leaf_weight: Submitted, rng: random.Random) -> None:
    rows = [(rng.randint(1, 6), rng.choice([0.5, 1, 2])) for _ in range(3)]
    smaller = abs(leaf_weight(rows, 1)) > abs(leaf_weight(rows, 4))
    assert smaller, "a larger penalty should bring the weight closer to 0."


unpenalised.catches(
    "uphill",
    "The sign is reversed. The gradient points to where the loss rises, so step against it.",
    {"-G /": "G /"},
    also=[penalised],
)
unpenalised.catches(
    "counts_rows",
    "The rows are counted, which is right only if every Hessian is 1. Add the Hessians up.",
    {"sum(h for g, h in rows)": "len(rows)"},
    also=[penalised],
)
unpenalised.catches(
    "mean_of_steps",
    "This averages each row's own best step. Minimise the sum: add up first, then divide.",
    lambda rows, lam: sum(-g / (h + lam) for g, h in rows) / len(rows),
    also=[penalised],
)
penalised.catches(
    "no_penalty",
    "The penalty is left out. It adds to the curvature, and so pulls the weight towards 0.",
    {"(H + lam)": "H"},
)
penalised.catches(
    "penalty_for_each_row",
    "The penalty is added for every row. It stands outside the sum: a leaf pays it once.",
    {"H + lam": "H + lam * len(rows)"},
)
