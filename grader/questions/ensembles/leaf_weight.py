"""The value of a leaf in second-order boosting."""

import random
from fractions import Fraction

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import second_order

Rows = list[tuple[float, float]]

ROWS = st.lists(
    st.tuples(st.integers(-6, 6), st.sampled_from([1, 2, 0.5, 0.25])), min_size=1, max_size=8
)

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

    Write `leaf_weight(rows, lam)`, which returns that weight. `rows` is a list of at least one
    pair `(g, h)`, and `lam` is $\lambda$.

    The leaves that the XGBoost library prints are this weight times the learning rate.
    """,
    cases=st.fixed_dictionaries({"rows": ROWS, "lam": st.sampled_from([1, 2, 0.5, 5])}),
    count=150,
    examples=[([(-3, 1), (-2, 1), (-4, 1)], 1)],
)


@task.solution
def leaf_weight(rows: Rows, lam: float) -> float:
    """Return the best weight for a leaf whose rows have these (gradient, Hessian) pairs."""
    G = sum(g for g, h in rows)
    H = sum(h for g, h in rows)
    return -G / (H + lam)


def expect_minimum(weight: float, rows: Rows, lam: float) -> None:
    wanted = second_order.leaf_weight(rows, lam)
    expect(near(weight, wanted), f"the objective is lowest at {show(wanted)}.")


@task.check(points=1, cases=st.fixed_dictionaries({"rows": ROWS, "lam": st.just(0)}))
def unpenalised(leaf_weight: Submitted, rows: Rows, lam: float) -> None:
    """It finds the minimum when there is no penalty."""
    expect_minimum(leaf_weight(rows, lam), rows, lam)


@task.check(points=2)
def penalised(leaf_weight: Submitted, rows: Rows, lam: float) -> None:
    """It finds the minimum when there is a penalty."""
    expect_minimum(leaf_weight(rows, lam), rows, lam)


@task.right
def with_numpy(rows: Rows, lam: float) -> float:
    import numpy as np

    g, h = np.array(rows).sum(axis=0)
    return float(-g / (h + lam))


@task.right
def with_fractions(rows: Rows, lam: float) -> Fraction:
    slope, curvature = Fraction(0), Fraction(lam)
    for g, h in rows:
        slope += Fraction(g)
        curvature += Fraction(h)
    return -slope / curvature


@task.right
def as_weighted_mean(rows: Rows, lam: float) -> float:
    mass = lam + sum(h for _, h in rows)
    return sum(h / mass * (-g / h) for g, h in rows)


@task.wrong(fails=[unpenalised, penalised])
def uphill(rows: Rows, lam: float) -> float:
    """The sign is reversed. The gradient points to where the loss rises, so step against it."""
    return sum(g for g, _ in rows) / (sum(h for _, h in rows) + lam)


@task.wrong(fails=[penalised])
def no_penalty(rows: Rows, lam: float) -> float:
    """The penalty is left out. It adds to the curvature, and so pulls the weight towards 0."""
    return -sum(g for g, _ in rows) / sum(h for _, h in rows)


@task.wrong(fails=[penalised])
def penalty_for_each_row(rows: Rows, lam: float) -> float:
    """The penalty is added for every row. It stands outside the sum: a leaf pays it once."""
    return -sum(g for g, _ in rows) / sum(h + lam for _, h in rows)


@task.wrong(fails=[unpenalised, penalised])
def counts_rows(rows: Rows, lam: float) -> float:
    """The rows are counted, which is right only if every Hessian is 1. Add the Hessians up."""
    return -sum(g for g, _ in rows) / (len(rows) + lam)


@task.wrong(fails=[unpenalised, penalised])
def mean_of_steps(rows: Rows, lam: float) -> float:
    """This averages each row's own best step. Minimise the sum: add up first, then divide."""
    return sum(-g / (h + lam) for g, h in rows) / len(rows)


@task.self_check
def penalty_shrinks(leaf_weight: Submitted, rng: random.Random) -> None:
    rows = [(rng.randint(1, 6), rng.choice([0.5, 1, 2])) for _ in range(3)]
    smaller = abs(leaf_weight(rows, 1)) > abs(leaf_weight(rows, 4))
    assert smaller, "a larger penalty should bring the weight closer to 0."


task.worked(r"""
    With $G = \sum_i g_i$ and $H = \sum_i h_i$, the objective is the parabola
    $Gw + \frac12(H + \lambda)w^2$. Its derivative $G + (H + \lambda)w$ is zero at

    $$w = -\frac{G}{H + \lambda}.$$

    For squared error and $\lambda = 0$ this is the mean residual. The penalty acts like $\lambda$
    more rows with residual 0, so it shrinks small leaves most.
    """)
