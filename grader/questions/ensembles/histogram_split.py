"""The best split of a node whose histogram comes from a subtraction."""

import random
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import histograms

Bins = list[tuple[float, float]]
Cut = tuple[int, float] | None

FILLED = st.tuples(st.integers(-6, 6), st.sampled_from([1, 2, 3, 0.5]))
EMPTY = st.just((0, 0))


@st.composite
def families(draw: st.DrawFn, own: st.SearchStrategy[tuple[float, float]]) -> dict[str, Any]:
    bins = draw(st.lists(st.tuples(own, FILLED | EMPTY), min_size=2, max_size=6))
    return {
        "parent": [(g + other_g, h + other_h) for (g, h), (other_g, other_h) in bins],
        "sibling": [sibling for _, sibling in bins],
        "lam": draw(st.sampled_from([1, 0, 2])),
    }


task = Task(
    "A split by histogram subtraction",
    r"""
    A node's rows are shared out between its two children. So the libraries build a histogram only
    for the smaller child, and get the other child's without looking at any row.

    Write `histogram_split(parent, sibling, lam)`, which finds the best split of **that other
    child**. `parent` and `sibling` are the histograms of its parent and its sibling for one
    feature: lists of gradient and Hessian sums `(G, H)` over the same bins. Every row has $h > 0$,
    so a bin is empty exactly when its $H$ is 0.

    - Cut $k$ sends the first $k$ bins left and the others right. It is allowed only if it leaves
      some of the child's rows on each side.
    - Its gain is that of `split_gain` with $\gamma = 0$, where each bin counts as one row. You may
      call your `split_gain`.

    Return `(k, gain)` for the allowed cut with the largest gain, even if it is not positive. If
    several tie, return any of them. If no cut is allowed, return `None`.
    """,
    cases=families(FILLED),
    count=170,
    examples=[([(-3, 2), (1, 3), (5, 3)], [(1, 1), (3, 2), (1, 1)], 2)],
)


def bins_score(bins: Bins, lam: float) -> float:
    return sum(G for G, H in bins) ** 2 / (sum(H for G, H in bins) + lam)


@task.solution
def histogram_split(parent: Bins, sibling: Bins, lam: float) -> Cut:
    """Return (number of bins sent left, gain) for the parent's other child, or None."""
    bins = [(G - g, H - h) for (G, H), (g, h) in zip(parent, sibling, strict=True)]
    best = None
    for k in range(1, len(bins)):
        left, right = bins[:k], bins[k:]
        if any(H > 0 for G, H in left) and any(H > 0 for G, H in right):
            gain = (bins_score(left, lam) + bins_score(right, lam) - bins_score(bins, lam)) / 2
            if best is None or gain > best[1]:
                best = (k, gain)
    return best


def expect_best(cut: Cut, parent: Bins, sibling: Bins, lam: float, *, with_gain: bool) -> None:
    bins = histograms.subtract(parent, sibling)
    gains, held = histograms.cut_gains(bins, lam), f"the child's bins hold {show(bins)}"
    if not gains:
        expect(cut is None, f"{held}, so no cut is allowed and the result is None.")
        return
    k = max(gains, key=gains.__getitem__)
    best = f"{held}, and the best allowed cut is {k}, which gains {show(gains[k])}."
    expect(cut and gains.get(cut[0]) == gains[k], best)
    if cut and with_gain:
        expect(near(cut[1], gains[k]), f"that cut is a best one, but gains {show(gains[k])}.")


@task.check(points=2)
def best_cut(histogram_split: Submitted, parent: Bins, sibling: Bins, lam: float) -> None:
    """It finds a best cut when the child has rows in every bin."""
    expect_best(histogram_split(parent, sibling, lam), parent, sibling, lam, with_gain=False)


@task.check(points=1)
def its_gain(histogram_split: Submitted, parent: Bins, sibling: Bins, lam: float) -> None:
    """It returns that cut's gain too."""
    expect_best(histogram_split(parent, sibling, lam), parent, sibling, lam, with_gain=True)


@task.check(
    points=1,
    cases=families(FILLED | EMPTY),
    always=[
        {"parent": [(1, 1), (2, 1)], "sibling": [(1, 1), (0, 0)], "lam": 1},
        {"parent": [(1, 1), (2, 1)], "sibling": [(0, 0), (2, 1)], "lam": 0},
        {"parent": [(0, 0), (2, 1), (2, 1)], "sibling": [(0, 0)] * 3, "lam": 1},
    ],
)
def empty_bins(histogram_split: Submitted, parent: Bins, sibling: Bins, lam: float) -> None:
    """It copes with empty bins, and returns None when no cut is allowed."""
    expect_best(histogram_split(parent, sibling, lam), parent, sibling, lam, with_gain=True)


def minus(parent: Bins, sibling: Bins) -> Bins:
    return [(G - g, H - h) for (G, H), (g, h) in zip(parent, sibling, strict=True)]


def allowed_cuts(bins: Bins) -> list[int]:
    filled = [k for k, (_, h) in enumerate(bins, 1) if h]
    return list(range(filled[0], filled[-1])) if filled else []


def best_of(cuts: list[int], bins: Bins, lam: float) -> Cut:
    after = {k: bins_score(bins[:k], lam) + bins_score(bins[k:], lam) for k in cuts}
    if not after:
        return None
    k = max(after, key=after.__getitem__)
    return k, (after[k] - bins_score(bins, lam)) / 2


@task.right
def last_tie_wins(parent: Bins, sibling: Bins, lam: float) -> Cut:
    bins = minus(parent, sibling)
    return best_of(allowed_cuts(bins)[::-1], bins, lam)


@task.right
def with_numpy(parent: Bins, sibling: Bins, lam: float) -> Any:
    import numpy as np

    g, h = np.cumsum(np.subtract(parent, sibling), axis=0).T
    allowed = np.flatnonzero((h > 0) & (h < h[-1]))
    if not allowed.size:
        return None
    a, b = g[allowed], h[allowed]
    after = a**2 / (b + lam) + (g[-1] - a) ** 2 / (h[-1] - b + lam)
    gains = (after - g[-1] ** 2 / (h[-1] + lam)) / 2
    return np.array([allowed[gains.argmax()] + 1, gains.max()])


@task.right
def exact_sweep(parent: Bins, sibling: Bins, lam: float) -> tuple[int, Fraction] | None:
    bins = [(Fraction(g), Fraction(h)) for g, h in minus(parent, sibling)]
    G, H, penalty = sum(g for g, _ in bins), sum(h for _, h in bins), Fraction(lam)
    found, a, b = [], Fraction(0), Fraction(0)
    for k, (g, h) in enumerate(bins, 1):
        a, b = a + g, b + h
        if h and b < H:
            after = a * a / (b + penalty) + (G - a) ** 2 / (H - b + penalty)
            found.append((k, (after - G * G / (H + penalty)) / 2))
    return max(found, key=lambda cut: cut[1], default=None)


@task.wrong(fails=[best_cut, its_gain])
def splits_the_parent(parent: Bins, sibling: Bins, lam: float) -> Cut:
    """This is the parent's best cut. Take the sibling's sums away first."""
    return best_of(allowed_cuts(parent), parent, lam)


@task.wrong(fails=[best_cut, its_gain])
def hessians_not_subtracted(parent: Bins, sibling: Bins, lam: float) -> Cut:
    """Only the gradients are subtracted. The sibling's rows take their Hessians with them too."""
    bins = minus(parent, [(g, 0) for g, _ in sibling])
    return best_of(allowed_cuts(bins), bins, lam)


@task.wrong(fails=[best_cut, its_gain])
def index_of_last_bin(parent: Bins, sibling: Bins, lam: float) -> Cut:
    """k is one too small. It counts the bins on the left, and is not the last one's index."""
    bins = minus(parent, sibling)
    cut = best_of(allowed_cuts(bins), bins, lam)
    return (cut[0] - 1, cut[1]) if cut else None


@task.wrong(fails=[empty_bins])
def empty_side_allowed(parent: Bins, sibling: Bins, lam: float) -> Cut:
    """A cut with no rows on one side is tried. Skip it if either side's Hessians add up to 0."""
    return best_of(list(range(1, len(parent))), minus(parent, sibling), lam)


@task.wrong(fails=[best_cut, empty_bins])
def positive_gains_only(parent: Bins, sibling: Bins, lam: float) -> Cut:
    """Nothing is found unless a gain is positive. None is only for when no cut is allowed."""
    bins = minus(parent, sibling)
    cut = best_of(allowed_cuts(bins), bins, lam)
    return cut if cut and cut[1] > 0 else None


@task.wrong(fails=[its_gain])
def no_half(parent: Bins, sibling: Bins, lam: float) -> Cut:
    """The gain is twice too large: the factor 1/2 is missing."""
    bins = minus(parent, sibling)
    cut = best_of(allowed_cuts(bins), bins, lam)
    return (cut[0], 2 * cut[1]) if cut else None


@task.self_check
def no_rows_no_cut(histogram_split: Submitted, rng: random.Random) -> None:
    bins = [(rng.randint(-6, 6), rng.randint(1, 3)) for _ in range(3)]
    assert histogram_split(bins, bins, 1) is None, "the sibling took every row: no cut is allowed."


task.worked("""
    Each of the parent's rows is in exactly one child, so in every bin the child's sums are the
    parent's minus the sibling's. That costs one subtraction a bin, however many rows there are.
    The gain needs only the sums on each side, so nothing is lost except the thresholds inside a
    bin. A cut with an empty side gains 0 without splitting anything, and would beat real cuts with
    negative gains if it were not skipped.
    """)
