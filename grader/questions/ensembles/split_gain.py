"""The gain of a split in second-order boosting."""

import random
from fractions import Fraction

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import second_order

Rows = list[tuple[float, float]]

ROWS = st.lists(
    st.tuples(st.integers(-6, 6), st.sampled_from([1, 2, 0.5, 0.25])), min_size=1, max_size=5
)
SIDES = {"left": ROWS, "right": ROWS}
PENALTY = st.sampled_from([1, 2, 0.5, 5])

task = Task(
    "XGBoost: the gain of a split",
    r"""
    Take a leaf whose rows have gradients that add up to $G$ and Hessians that add up to $H$. With
    its best weight, and a price $\gamma \ge 0$ for being a leaf, it contributes

    $$-\frac12 \, \frac{G^2}{H + \lambda} + \gamma$$

    to the objective. A split replaces one leaf with two. Its *gain* is the objective before the
    split minus the objective after it, and may be negative.

    Write `split_gain(left, right, lam, gamma)`. `left` and `right` are the rows of the two new
    leaves, each a list of at least one pair `(g, h)` with $h > 0$; `lam` is $\lambda \ge 0$.

    The XGBoost library leaves out the factor $\frac12$. The gain that it prints is twice ours at
    $\gamma = 0$, and its `gamma` is twice our $\gamma$.
    """,
    cases=st.fixed_dictionaries({**SIDES, "lam": PENALTY, "gamma": PENALTY}),
    count=120,
    examples=[([(-4, 1), (-2, 1)], [(3, 1), (1, 1)], 2, 1)],
)


def leaf_objective(rows: Rows, lam: float, gamma: float) -> float:
    G = sum(g for g, h in rows)
    H = sum(h for g, h in rows)
    return -0.5 * G**2 / (H + lam) + gamma


@task.solution
def split_gain(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """Return how much the objective falls when a leaf is split into `left` and `right`."""
    before = leaf_objective(left + right, lam, gamma)
    after = leaf_objective(left, lam, gamma) + leaf_objective(right, lam, gamma)
    return before - after


def expect_gain(split_gain: Submitted, left: Rows, right: Rows, lam: float, gamma: float) -> None:
    wanted = second_order.gain(left, right, lam, gamma)
    expect(near(split_gain(left, right, lam, gamma), wanted), f"the gain is {show(wanted)}.")


@task.check(points=1, cases=st.fixed_dictionaries(SIDES))
def no_penalties(split_gain: Submitted, left: Rows, right: Rows) -> None:
    """It gives the gain when λ and γ are 0."""
    expect_gain(split_gain, left, right, 0, 0)


@task.check(points=1, cases=st.fixed_dictionaries({**SIDES, "lam": PENALTY}))
def weight_penalty(split_gain: Submitted, left: Rows, right: Rows, lam: float) -> None:
    """It gives the gain when only γ is 0."""
    expect_gain(split_gain, left, right, lam, 0)


@task.check(points=1)
def both(split_gain: Submitted, left: Rows, right: Rows, lam: float, gamma: float) -> None:
    """It gives the gain with both penalties."""
    expect_gain(split_gain, left, right, lam, gamma)


def score(rows: Rows, lam: float) -> float:
    return sum(g for g, _ in rows) ** 2 / (sum(h for _, h in rows) + lam)


def bracket(left: Rows, right: Rows, lam: float) -> float:
    return score(left, lam) + score(right, lam) - score(left + right, lam)


@task.right
def by_formula(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    return bracket(left, right, lam) / 2 - gamma


@task.right
def with_numpy(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    import numpy as np

    g, h = np.array([np.sum(rows, axis=0) for rows in (left, right, left + right)]).T
    return float(np.dot([0.5, 0.5, -0.5], g**2 / (h + lam)) - gamma)


@task.right
def from_exact_weights(left: Rows, right: Rows, lam: float, gamma: float) -> Fraction:
    losses = []
    for rows in (left + right, left, right):
        slope = Fraction(sum(g for g, _ in rows))
        curvature = Fraction(sum(h for _, h in rows) + lam)
        w = -slope / curvature
        losses.append(slope * w + curvature * w * w / 2)
    return losses[0] - losses[1] - losses[2] - Fraction(gamma)


@task.wrong(fails=[no_penalties, weight_penalty, both])
def no_half(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """The factor 1/2 is missing. The library drops it, but the objective here has it."""
    return bracket(left, right, lam) - gamma


@task.wrong(fails=[no_penalties, weight_penalty, both])
def parent_left_out(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """The leaf before the split is left out. A gain compares the two new leaves with it."""
    return (score(left, lam) + score(right, lam)) / 2 - gamma


@task.wrong(fails=[no_penalties, weight_penalty, both])
def after_minus_before(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """The sign is reversed. A split that lowers the objective has a positive gain."""
    return gamma - bracket(left, right, lam) / 2


@task.wrong(fails=[both])
def two_leaves_charged(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """Both new leaves are charged γ, but the leaf that they replace was paying it too."""
    return bracket(left, right, lam) / 2 - 2 * gamma


@task.wrong(fails=[both])
def price_halved(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """γ is halved along with the rest. The factor 1/2 does not apply to it."""
    return (bracket(left, right, lam) - gamma) / 2


@task.wrong(fails=[weight_penalty, both])
def parent_penalised_twice(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """Adding the children's denominators counts λ twice. The parent is one leaf, with one λ."""
    return (score(left, lam) + score(right, lam) - score(left + right, 2 * lam)) / 2 - gamma


@task.wrong(fails=[weight_penalty, both])
def never_negative(left: Rows, right: Rows, lam: float, gamma: float) -> float:
    """Negative gains are raised to 0. Return them as they are: they say that a split hurts."""
    return max(0, bracket(left, right, lam) / 2 - gamma)


@task.self_check
def sides_can_swap(split_gain: Submitted, rng: random.Random) -> None:
    left, right = ([(rng.randint(-6, 6), rng.choice([0.5, 1, 2]))] * n for n in (2, 3))
    change = split_gain(left, right, 1, 1) - split_gain(right, left, 1, 1)
    assert abs(change) < 1e-9, "swapping the two sides changed the gain."


task.worked(r"""
    The old leaf holds the rows of both sides, so $G = G_L + G_R$ and $H = H_L + H_R$. Before minus
    after is

    $$\frac12 \left( \frac{G_L^2}{H_L + \lambda} + \frac{G_R^2}{H_R + \lambda} -
    \frac{G^2}{H + \lambda} \right) - \gamma .$$

    Only one $\gamma$ remains, as the tree has one more leaf. With $\lambda > 0$ even the bracket
    can be negative: two leaves that want the same weight pay its penalty twice.
    """)
