"""A split that learns where missing values go."""

import math
import random
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import second_order

Values = list[float | None]
Rows = list[tuple[float, float]]
Split = tuple[float, str, float]

ROW = st.tuples(st.integers(-5, 5), st.sampled_from([1, 2, 0.5]))
VALUE = st.integers(-2, 6)


@st.composite
def nodes(draw: st.DrawFn, missing: st.SearchStrategy[int]) -> dict[str, Any]:
    xs: list[int | None] = [None] * draw(missing)
    xs += draw(st.lists(VALUE, min_size=2, max_size=2, unique=True))
    xs += draw(st.lists(VALUE, max_size=4))
    return {
        "xs": draw(st.permutations(xs)),
        "rows": [draw(ROW) for _ in xs],
        "lam": draw(st.sampled_from([1, 0, 2])),
    }


task = Task(
    "XGBoost: where missing values go",
    r"""
    XGBoost does not fill in missing values. Each split has a *default direction*, which all the
    rows with a missing value take, and learns it together with the threshold.

    Write `sparse_split(xs, rows, lam)`. `xs[i]` is the feature's value in row `i`, or `None` if it
    is missing, and `rows[i]` is that row's gradient and Hessian `(g, h)`, with $h > 0$. The values
    are not sorted and may repeat, and at least two known ones differ. They may be ints or floats.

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
    cases=nodes(st.integers(1, 3)),
    count=220,
    examples=[([1, 3, None, 6], [(-3, 1), (-3, 1), (4, 1), (2, 1)], 2)],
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


def expect_best(split: Split, xs: Values, rows: Rows, lam: float, *, with_gain: bool) -> None:
    threshold, direction, gain = split
    expect(direction in ("left", "right"), 'the direction must be "left" or "right".')
    gains = second_order.sparse_gains(xs, rows, lam)
    most = max(gains.values())
    best = [candidate for candidate in gains if gains[candidate] == most]
    advice = f"the threshold {float(best[0][0])} with the direction {best[0][1]!r} gains"
    expect(any(near((threshold, direction), x) for x in best), f"{advice} the most, {show(most)}.")
    expect(not with_gain or near(gain, most), f"that split is a best one, but gains {show(most)}.")


@task.check(points=1, cases=nodes(st.just(0)), count=120)
def nothing_missing(sparse_split: Submitted, xs: Values, rows: Rows, lam: float) -> None:
    """With nothing missing, it finds a best threshold and its gain."""
    expect_best(sparse_split(xs, rows, lam), xs, rows, lam, with_gain=True)


HARD: list[dict[str, Any]] = [
    {"xs": [0.25, 1.5, None], "rows": [(-2, 1), (2, 1), (2, 1)], "lam": 0.5},
    {"xs": [1, 2, None], "rows": [(2, 1), (2, 1), (2, 1)], "lam": 1},
    {"xs": [0, 2, None], "rows": [(-2, 1), (2, 1), (2, 1)], "lam": 1},
    {"xs": [1, 2, 3, None], "rows": [(1, 1), (-2, 1), (1, 1), (0, 1)], "lam": 2},
]


@task.check(points=2, always=HARD)
def best_pair(sparse_split: Submitted, xs: Values, rows: Rows, lam: float) -> None:
    """With missing values, it finds a best threshold and direction."""
    expect_best(sparse_split(xs, rows, lam), xs, rows, lam, with_gain=False)


@task.check(points=1, always=HARD)
def its_gain(sparse_split: Submitted, xs: Values, rows: Rows, lam: float) -> None:
    """It returns their gain too."""
    expect_best(sparse_split(xs, rows, lam), xs, rows, lam, with_gain=True)


def splits_of(xs: Values, rows: Rows, lam: float) -> Iterator[Split]:
    for low, high in pairwise(sorted({x for x in xs if x is not None})):
        for direction in ("left", "right"):
            sides: dict[str, Rows] = {"left": [], "right": []}
            for x, row in zip(xs, rows, strict=True):
                sides[direction if x is None else "left" if x <= low else "right"].append(row)
            after = sum(node_score(side, lam) for side in sides.values())
            yield (low + high) / 2, direction, (after - node_score(rows, lam)) / 2


def gain_of(split: Split) -> float:
    return split[2]


@task.right
def last_tie_wins(xs: Values, rows: Rows, lam: float) -> Split:
    return sorted(splits_of(xs, rows, lam), key=gain_of)[-1]


@task.right
def with_numpy(xs: Values, rows: Rows, lam: float) -> list[Any]:
    import numpy as np

    x, (g, h) = np.array(xs, dtype=float), np.array(rows).T
    values = np.unique(x[~np.isnan(x)])
    cuts = (values[1:] + values[:-1]) / 2
    masks = np.array([~(x > cuts[:, None]), x <= cuts[:, None]])
    after = (masks @ g) ** 2 / (masks @ h + lam) + (~masks @ g) ** 2 / (~masks @ h + lam)
    side, cut = np.unravel_index(after.argmax(), after.shape)
    return [cuts[cut], ["left", "right"][side], (after.max() - g.sum() ** 2 / (h.sum() + lam)) / 2]


@task.right
def two_exact_sweeps(xs: Values, rows: Rows, lam: float) -> tuple[Fraction, str, Fraction]:
    known = sorted((x, *row) for x, row in zip(xs, rows, strict=True) if x is not None)
    G, H = (Fraction(sum(column)) for column in zip(*rows, strict=True))
    found, penalty = [], Fraction(lam)
    for direction, sweep in (("right", known), ("left", known[::-1])):
        a = b = Fraction(0)
        for (x, g, h), (following, _, _) in pairwise(sweep):
            a, b = a + Fraction(g), b + Fraction(h)
            if x != following:
                after = a**2 / (b + penalty) + (G - a) ** 2 / (H - b + penalty)
                found.append((after, Fraction(x + following) / 2, direction))
    after, threshold, direction = max(found)
    return threshold, direction, (after - G**2 / (H + penalty)) / 2


@task.wrong(fails=[best_pair, its_gain])
def always_right(xs: Values, rows: Rows, lam: float) -> Split:
    """The missing rows only ever go right. Try each threshold with them on the left too."""
    return max((split for split in splits_of(xs, rows, lam) if split[1] == "right"), key=gain_of)


@task.wrong(fails=[best_pair, its_gain])
def always_left(xs: Values, rows: Rows, lam: float) -> Split:
    """The missing rows only ever go left. Try each threshold with them on the right too."""
    return max((split for split in splits_of(xs, rows, lam) if split[1] == "left"), key=gain_of)


@task.wrong(fails=[best_pair, its_gain])
def missing_rows_dropped(xs: Values, rows: Rows, lam: float) -> Split:
    """The missing rows are dropped. They end in one of the leaves, so they count in the gain."""
    known = [row for x, row in zip(xs, rows, strict=True) if x is not None]
    return max(splits_of([x for x in xs if x is not None], known, lam), key=gain_of)


@task.wrong(fails=[best_pair, its_gain])
def threshold_first(xs: Values, rows: Rows, lam: float) -> Split:
    """The threshold is fixed before the direction. The missing rows can change which is best."""
    threshold = missing_rows_dropped(xs, rows, lam)[0]
    return max((split for split in splits_of(xs, rows, lam) if split[0] == threshold), key=gain_of)


@task.wrong(fails=[nothing_missing, best_pair])
def zero_is_missing(xs: Values, rows: Rows, lam: float) -> Split:
    """The value 0 is taken for missing. `if x` is false for 0 too: test `x is None`."""
    return max(splits_of([x or None for x in xs], rows, lam), key=gain_of)


@task.wrong(fails=[nothing_missing, its_gain])
def no_half(xs: Values, rows: Rows, lam: float) -> Split:
    """The gain is twice too large: the factor 1/2 is missing."""
    threshold, direction, gain = max(splits_of(xs, rows, lam), key=gain_of)
    return threshold, direction, 2 * gain


@task.wrong(fails=[nothing_missing, best_pair])
def positive_gains_only(xs: Values, rows: Rows, lam: float) -> tuple[Any, ...]:
    """Nothing is found unless a gain is positive. Start the search from minus infinity, not 0."""
    best = max(splits_of(xs, rows, lam), key=gain_of)
    return best if gain_of(best) > 0 else (None, None, 0)


@task.self_check
def order_does_not_matter(sparse_split: Submitted, rng: random.Random) -> None:
    xs = rng.sample([0, 1, 1, 4, None, None], 6)
    rows = [(rng.randint(-5, 5), 1) for _ in xs]
    gains = sparse_split(xs, rows, 1)[2], sparse_split(xs[::-1], rows[::-1], 1)[2]
    assert math.isclose(*gains, abs_tol=1e-9), "reversing the rows changed the best gain."


task.worked("""
    The missing rows move as one block, so they only double the number of candidates. The threshold
    and the direction must be chosen together, because the block changes the sums of the side that
    it joins. If a value tends to be missing for a reason, the tree can use that. Filling the gaps
    with a typical value would hide it.
    """)
