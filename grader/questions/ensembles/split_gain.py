"""The gain of a split in second-order boosting."""

import random

from grader.authoring import Draw, Submitted, Task
from grader.questions.libraries import READY_MADE
from grader.reference import second_order
from grader.reference.second_order_errors import ROUNDING, gain_error, is_harmless

Rows = list[tuple[float, float]]
MOST_ROWS = 150


def sides(draw: Draw) -> tuple[Rows, Rows]:
    n = draw.size(2, MOST_ROWS)
    hessians = draw.numbers(n, summed=True, negative=False, zero=False, smallest=1e-6)
    rows = list(zip(draw.numbers(n, summed=True), hessians, strict=True))
    cut = draw.choice([1, n - 1, *draw.choices(range(1, n), k=3)])
    return rows[:cut], rows[cut:]


def penalty(draw: Draw) -> float:
    return draw.number(negative=False, zero=False)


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
    There are up to 150 rows, which may repeat. The numbers are ints or floats, from `1e-8` to about
    a million in size. A gradient may have either sign or be 0, and `lam` and `gamma` may be 0.
    No denominator needs a guard, but adding `1e-12` to one costs no mark.

    The XGBoost library leaves out the factor $\frac12$. The gain that it prints is twice ours at
    $\gamma = 0$, and its `gamma` is twice our $\gamma$.
    """,
    cases=lambda draw: (*sides(draw), draw.number(negative=False), penalty(draw)),
    count=100,
    examples=[([(-4, 1), (-2, 1)], [(3, 1), (1, 1)], 2, 1)],
    forbid=READY_MADE,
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


task.worked(r"""
    The old leaf holds the rows of both sides, so $G = G_L + G_R$ and $H = H_L + H_R$. Before minus
    after is

    $$\frac12 \left( \frac{G_L^2}{H_L + \lambda} + \frac{G_R^2}{H_R + \lambda} -
    \frac{G^2}{H + \lambda} \right) - \gamma .$$

    Only one $\gamma$ remains, as the tree has one more leaf. With $\lambda > 0$ even the bracket
    can be negative: two leaves that want the same weight pay its penalty twice.
    """)


task.reference(second_order.gain)


@task.require
def rounding_is_harmless(left: Rows, right: Rows, lam: float, gamma: float) -> bool:
    error = gain_error(left, right, lam, left + right) + ROUNDING * gamma
    return is_harmless(error, split_gain(left, right, lam, gamma))


no_penalties = task.compare(
    "no_penalties",
    "It gives the gain when λ and γ are 0.",
    called="the gain",
    points=1,
    cases=lambda draw: (*sides(draw), 0, 0),
    always=[
        ([(1, 1)], [(3, 1)], 0, 0),
        ([(1, 1), (1, 1)], [(1, 1)], 0, 0),
        ([(1e-6, 1e-7)], [(-1, 1)], 0, 0),
    ],
)
weight_penalty = task.compare(
    "weight_penalty",
    "It gives the gain when only γ is 0.",
    called="the gain",
    points=1,
    cases=lambda draw: (*sides(draw), penalty(draw), 0),
    always=[([(2, 1)], [(2, 1)], 2, 0)],
)
both = task.compare(
    "both",
    "It gives the gain with both penalties.",
    called="the gain",
    points=1,
    always=[([(2, 1)], [(-2, 1)], 1, 3), ([(1, 1)], [(3, 1)], 0, 2)],
)


@task.self_check
def sides_can_swap(split_gain: Submitted, rng: random.Random) -> None:
    left, right = ([(rng.randint(-6, 6), rng.choice([0.5, 1, 2]))] * n for n in (2, 3))
    change = split_gain(left, right, 1, 1) - split_gain(right, left, 1, 1)
    assert abs(change) < 1e-9, "swapping the two sides changed the gain."


GAIN = "before - after"

no_penalties.catches(
    "no_half",
    "The factor 1/2 is missing. The library drops it, but the objective here has it.",
    {"-0.5 * G": "-G"},
    also=[weight_penalty, both],
)
no_penalties.catches(
    "parent_left_out",
    "The leaf before the split is left out. A gain compares the two new leaves with it.",
    {GAIN: "gamma - after"},
    also=[weight_penalty, both],
)
no_penalties.catches(
    "after_minus_before",
    "The sign is reversed. A split that lowers the objective has a positive gain.",
    {GAIN: "after - before"},
    also=[weight_penalty, both],
)
weight_penalty.catches(
    "parent_penalised_twice",
    "Adding the children's denominators counts λ twice. The parent is one leaf, with one λ.",
    {"left + right, lam": "left + right, 2 * lam"},
    also=[both],
)
weight_penalty.catches(
    "never_negative",
    "Negative gains are raised to 0. Return them as they are: they say that a split hurts.",
    {GAIN: "max(0, before - after)"},
    also=[both],
)
both.catches(
    "two_leaves_charged",
    "Both new leaves are charged γ, but the leaf that they replace was paying it too.",
    {GAIN: "before - after - gamma"},
)
both.catches(
    "price_halved",
    "γ is halved along with the rest. The factor 1/2 does not apply to it.",
    {"+ gamma": "+ gamma / 2"},
)
