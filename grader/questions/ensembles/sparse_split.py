"""A split that learns where missing values go."""

import math
import random
from itertools import pairwise

from grader.authoring import AnyOf, Draw, Submitted, Task, clear_lowest, expect, expect_result
from grader.questions.libraries import READY_MADE
from grader.reference import second_order
from grader.reference.second_order_errors import gain_error, is_harmless

Values = list[float | None]
Rows = list[tuple[float, float]]
Split = tuple[float, str, float]
Node = tuple[Values, Rows, float]
MOST_ROWS = 50


def node(draw: Draw, known: int, missing: int) -> Node:
    values, n = draw.numbers(known, unique=draw.random() < 0.4), known + missing
    draw.require(len(set(values)) > 1)
    gradients = draw.numbers(n, summed=True, negative=draw.random() < 0.8)
    hessians = draw.numbers(n, summed=True, negative=False, zero=False, smallest=1e-6)
    lam = draw.choice([0, 1, *draw.numbers(2, negative=False)])
    return draw.sample(values + [None] * missing, n), [*zip(gradients, hessians, strict=True)], lam


def full_node(draw: Draw) -> Node:
    return node(draw, draw.size(2, MOST_ROWS), 0)


def sparse_node(draw: Draw) -> Node:
    n = draw.size(3, MOST_ROWS)
    missing = draw.choice([1, 1 + n // 5, draw.randint(1, n - 2)])
    return node(draw, n - missing, missing)


task = Task(
    "XGBoost: where missing values go",
    r"""
    XGBoost does not fill in missing values. Each split has a *default direction*, which all the
    rows with a missing value take, and learns it together with the threshold.

    Write `sparse_split(xs, rows, lam)`. `xs[i]` is the feature's value in row `i`, or `None` if it
    is missing, and `rows[i]` is that row's gradient and Hessian `(g, h)`, with $h > 0$. The values
    are not sorted and may repeat, and at least two known ones differ. There are up to 50 rows.
    The numbers are ints or floats, from `1e-8` to about a million in size. Values and gradients may
    have either sign or be 0, and `lam` is $\lambda \ge 0$.
    No denominator needs a guard, but adding `1e-12` to one costs no mark.

    - The thresholds are the midpoints of neighbouring distinct known values. A known value goes
      left if $x \le s$.
    - Try each threshold twice: with the missing rows on the `"left"`, and on the `"right"`.
    - A candidate's gain is that of `split_gain` with $\gamma = 0$, over all the rows. You may call
      your `split_gain`.

    Return `(threshold, direction, gain)` for the largest gain, even if it is not positive. If
    several candidates tie, as both directions do when nothing is missing, return any of them.

    The XGBoost library sends $x \lt s$ left, and also tries a split that only separates the
    missing rows from the known ones. Leave that one out.
    """,
    cases=sparse_node,
    count=100,
    examples=[([1, 3, None, 6], [(-3, 1), (-3, 1), (4, 1), (2, 1)], 2)],
    forbid=READY_MADE,
)


def node_score(rows: Rows, lam: float) -> float:
    return sum(g for g, h in rows) ** 2 / (sum(h for g, h in rows) + lam)


@task.solution
def sparse_split(xs: Values, rows: Rows, lam: float) -> Split:
    """Return the best (threshold, "left" or "right" for missing values, gain)."""
    known = [(x, row) for x, row in zip(xs, rows, strict=True) if x is not None]
    missing = [row for x, row in zip(xs, rows, strict=True) if x is None]
    candidates = []
    for low, high in pairwise(sorted({x for x, row in known})):
        threshold = (low + high) / 2
        left = [row for x, row in known if x <= threshold]
        right = [row for x, row in known if x > threshold]
        for direction, a, b in [("left", left + missing, right), ("right", left, right + missing)]:
            gain = (node_score(a, lam) + node_score(b, lam) - node_score(rows, lam)) / 2
            candidates.append((threshold, direction, gain))
    return max(candidates, key=lambda candidate: candidate[2])


task.worked("""
    The missing rows move as one block, so they only double the number of candidates. The threshold
    and the direction must be chosen together, because the block changes the sums of the side that
    it joins. If a value tends to be missing for a reason, the tree can use that. Filling the gaps
    with a typical value would hide it.
    """)


@task.require
def no_near_tie(xs: Values, rows: Rows, lam: float) -> bool:
    """Code may compare the gains, or the objectives that the splits leave."""
    gains = second_order.sparse_gains(xs, rows, lam).values()
    starts = 0, second_order.leaf_loss(rows, lam)
    return all(clear_lowest((start - gain for gain in gains), ties=True) for start in starts)


@task.require
def rounding_is_harmless(xs: Values, rows: Rows, lam: float) -> bool:
    sides = second_order.sparse_sides(xs, rows).values()
    error = max(gain_error(left, right, lam, rows) for left, right in sides)
    return is_harmless(error, sparse_split(xs, rows, lam)[2])


def is_best_pair(split: Split, xs: Values, rows: Rows, lam: float) -> None:
    expect(split[1] in ("left", "right"), 'the direction must be "left" or "right".')
    gains = second_order.sparse_gains(xs, rows, lam)
    most = max(gains.values())
    best = AnyOf(*(pair for pair in gains if gains[pair] == most))
    expect_result(split[:2], best, called="the threshold and the direction")


def is_best_split(split: Split, xs: Values, rows: Rows, lam: float) -> None:
    is_best_pair(split, xs, rows, lam)
    most = max(second_order.sparse_gains(xs, rows, lam).values())
    expect_result(split[2], most, called="that split is a best one, but its gain")


HARD = [
    ([0.25, 1.5, None], [(-2, 1), (2, 1), (2, 1)], 0.5),
    ([1, 2, None], [(2, 1), (2, 1), (2, 1)], 1),
    ([1, 2, None], [(0, 1), (0, 1), (0, 1)], 1),
    ([0, 2, None], [(-2, 1), (2, 1), (2, 1)], 1),
    ([1, 2, 3, None], [(1, 1), (-2, 1), (1, 1), (0, 1)], 2),
    ([1, 2, None], [(9e5, 0.0625), (8e5, 0.0625), (7e5, 0.0625)], 0.0625),  # gains far below 0
    ([1, 2, None], [(0.001, 1), (-0.001, 1), (0.0002, 1)], 1),  # the gains are close
    ([1, 2, None], [(0.001, 1), (-0.001, 1), (-0.0002, 1)], 1),
]

nothing_missing = task.holds(
    "nothing_missing",
    "With nothing missing, it finds a best threshold and its gain.",
    is_best_split,
    points=1,
    cases=full_node,
    count=60,
    always=[
        ([0, 2], [(-2, 1), (2, 1)], 1),
        ([1, 2], [(2, 1), (2, 1)], 2),
        ([1, 2, 3], [(0, 1), (0, 1), (0, 1)], 0),
        ([*range(MOST_ROWS)], [(0, 1)] * (MOST_ROWS - 1) + [(5, 1)], 1),
    ],
)
best_pair = task.holds(
    "best_pair",
    "With missing values, it finds a best threshold and direction.",
    is_best_pair,
    points=2,
    always=HARD,
)
its_gain = task.holds(
    "its_gain", "It returns their gain too.", is_best_split, points=1, always=HARD
)


task.equivalent(
    "No value lies on a midpoint.",
    "x <= threshold -> x < threshold",
    "x > threshold -> x >= threshold",
)


@task.self_check
def order_does_not_matter(sparse_split: Submitted, rng: random.Random) -> None:
    xs = rng.sample([0, 1, 1, 4, None, None], 6)
    rows = [(rng.randint(-5, 5), 1) for _ in xs]
    gains = sparse_split(xs, rows, 1)[2], sparse_split(xs[::-1], rows[::-1], 1)[2]
    assert math.isclose(*gains, abs_tol=1e-9), "reversing the rows changed the best gain."


nothing_missing.catches(
    "zero_is_missing",
    "The value 0 is taken for missing. `if x` is false for 0 too: test `x is None`.",
    lambda xs, rows, lam: sparse_split([x or None for x in xs], rows, lam),
    also=[best_pair],
)
nothing_missing.catches(
    "no_half",
    "The gain is twice too large: the factor 1/2 is missing.",
    {"node_score(rows, lam)) / 2": "node_score(rows, lam))"},
    also=[its_gain],
)
nothing_missing.catches(
    "positive_gains_only",
    "Nothing is found unless a gain is positive. Start the search from minus infinity, not 0.",
    {"candidates = []": "candidates = [(None, None, 0)]"},
    also=[best_pair],
)
best_pair.catches(
    "always_right",
    "The missing rows only ever go right. Try each threshold with them on the left too.",
    {'("left", left + missing, right), ': ""},
    also=[its_gain],
)
best_pair.catches(
    "always_left",
    "The missing rows only ever go left. Try each threshold with them on the right too.",
    {', ("right", left, right + missing)': ""},
    also=[its_gain],
)


@task.wrong(fails=[best_pair, its_gain])
def missing_rows_dropped(xs: Values, rows: Rows, lam: float) -> Split:
    """The missing rows are dropped. They end in one of the leaves, so they count in the gain."""
    known = [row for x, row in zip(xs, rows, strict=True) if x is not None]
    return sparse_split([x for x in xs if x is not None], known, lam)


@task.wrong(fails=[best_pair, its_gain])
def threshold_first(xs: Values, rows: Rows, lam: float) -> Split:
    """The threshold is fixed before the direction. The missing rows can change which is best."""
    threshold = missing_rows_dropped(xs, rows, lam)[0]
    sides: Values = [None if x is None else int(x > threshold) for x in xs]
    return threshold, *sparse_split(sides, rows, lam)[1:]
