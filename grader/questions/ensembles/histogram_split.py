"""The best split of a node whose histogram comes from a subtraction."""

import random
from fractions import Fraction

from grader.authoring import (
    AnyOf,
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
from grader.reference import histograms, second_order
from grader.reference.second_order_errors import gain_error, is_harmless

Bins = list[tuple[float, float]]
Cut = tuple[int, float] | None
Family = tuple[Bins, Bins, float]
MOST_BINS, MOST_SHOWN = 64, 6


def emptied(draw: Draw, bins: Bins, share: float) -> Bins:
    return [(0, 0) if draw.random() < share else sums for sums in bins]


def family(draw: Draw, hessians: list[float], empty_share: float) -> Family:
    """Half of `hessians` are the child's, and half are its sibling's."""
    gradients = draw.numbers(len(hessians), summed=True, negative=draw.random() < 0.8)
    bins = list(zip(gradients, hessians, strict=True))
    child = emptied(draw, bins[::2], empty_share)
    sibling = emptied(draw, bins[1::2], draw.choice([0, 0.3, 0.7]))
    parent = [(G + g, H + h) for (G, H), (g, h) in zip(child, sibling, strict=True)]
    if draw.plain or not empty_share:
        parent = [(round(G, 8), round(H, 8)) for G, H in parent]
    return parent, sibling, draw.choice([0, 1, *draw.numbers(2, negative=False)])


def full_family(draw: Draw) -> Family:
    n = 2 * draw.size(2, MOST_BINS)
    return family(draw, draw.numbers(n, summed=True, negative=False, zero=False, smallest=1e-6), 0)


def sparse_family(draw: Draw) -> Family:
    """The Hessians add up exactly, so a total minus one side is 0 if the other side is empty."""
    n = 2 * draw.size(2, MOST_BINS)
    unit = 1 if draw.plain else draw.choice([1, 1, 2**-2, 2**-10, 2**-24])
    counts = draw.numbers(n, summed=True, negative=False, zero=False, whole=True)
    return family(draw, [count * unit for count in counts], draw.choice([0.2, 0.4, 0.7]))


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

    There are 2 to 64 bins. The numbers are ints or floats, up to a few million. In each node, the
    child too, a bin that is not empty has an $H$ of at least `1e-8`. A $G$ may have either sign or
    be 0, and `lam` is $\lambda \ge 0$.
    No denominator needs a guard, but adding `1e-12` to one costs no mark.
    """,
    cases=full_family,
    count=60,
    examples=[([(-3, 2), (1, 3), (5, 3)], [(1, 1), (3, 2), (1, 1)], 2)],
    forbid=READY_MADE,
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


task.worked("""
    Each of the parent's rows is in exactly one child, so in every bin the child's sums are the
    parent's minus the sibling's. That costs one subtraction a bin, however many rows there are.
    The gain needs only the sums on each side, so nothing is lost except the thresholds inside a
    bin. A cut with an empty side gains 0 without splitting anything, and would beat real cuts with
    negative gains if it were not skipped.
    """)


@task.require
def no_near_tie(parent: Bins, sibling: Bins, lam: float) -> bool:
    """Code may compare the gains, or the objectives that the cuts leave."""
    bins = histograms.subtract(parent, sibling)
    gains = histograms.cut_gains(bins, lam).values()
    starts = [Fraction(0), second_order.leaf_loss(bins, lam)] if gains else []
    return all(clear_lowest((start - gain for gain in gains), ties=True) for start in starts)


@task.require
def rounding_is_harmless(parent: Bins, sibling: Bins, lam: float) -> bool:
    bins = decimals(histograms.subtract(parent, sibling))
    filled = [k for k, (_, H) in enumerate(bins) if H]
    if not (best := histogram_split(parent, sibling, lam)):
        return True
    cuts = range(filled[0] + 1, filled[-1] + 1)
    error = max(gain_error(bins[:k], bins[k:], lam, parent + sibling) for k in cuts)
    total = sum(H for _, H in bins)
    ends_count = all(apart(total, total - bins[k][1]) for k in (filled[0], filled[-1]))
    return ends_count and is_harmless(error, best[1])


def is_best_cut(cut: Cut, parent: Bins, sibling: Bins, lam: float) -> None:
    bins = histograms.subtract(parent, sibling)
    gains = histograms.cut_gains(bins, lam)
    held = f"the child's bins hold {decimals(bins)}, so " if len(bins) <= MOST_SHOWN else ""
    if not gains:
        expect(cut is None, f"{held}no cut is allowed and the result should be None.")
        return
    most = max(gains.values())
    best = AnyOf(*(k for k in gains if gains[k] == most))
    expect_result(cut[0] if cut else None, best, called=f"{held}the cut")


def is_best_with_gain(cut: Cut, parent: Bins, sibling: Bins, lam: float) -> None:
    is_best_cut(cut, parent, sibling, lam)
    if cut:
        most = max(histograms.cut_gains(histograms.subtract(parent, sibling), lam).values())
        expect_result(cut[1], most, called="that cut is a best one, but its gain")


NO_ROWS = [(0, 0)] * 3
HARD = [
    ([(3, 2), (3, 2)], [(1, 1), (1, 1)], 2),
    ([(1, 1), (-2, 1), (1, 1)], NO_ROWS, 2),
    ([(2, 1), (2, 1), (2, 1)], NO_ROWS, 0),
    ([(1, 1), (0.5, 0.25), (-1.5, 2)], NO_ROWS, 1),
    ([(9e5, 0.0625), (8e5, 0.0625), (7e5, 0.0625)], NO_ROWS, 0.0625),  # gains far below 0
    ([(0.001, 1), (0.0002, 1), (-0.001, 1)], NO_ROWS, 1),  # the gains are close
    ([(0.001, 1), (-0.0002, 1), (-0.001, 1)], NO_ROWS, 1),
    ([(1_000_001, 1_000_001), (-1, 1)], [(1_000_000, 1_000_000), (0, 0)], 1),
]

best_cut = task.holds(
    "best_cut",
    "It finds a best cut when the child has rows in every bin.",
    is_best_cut,
    points=2,
    always=HARD,
)
its_gain = task.holds(
    "its_gain", "It returns that cut's gain too.", is_best_with_gain, points=1, always=HARD
)
empty_bins = task.holds(
    "empty_bins",
    "It copes with empty bins, and returns None when no cut is allowed.",
    is_best_with_gain,
    points=1,
    cases=sparse_family,
    always=[
        ([(1, 1), (2, 1)], [(1, 1), (0, 0)], 1),
        ([(1, 1), (2, 1)], [(0, 0), (2, 1)], 0),
        ([(1, 1), (2, 1)], [(1, 1), (2, 1)], 0),
        ([(0, 0), (2, 1), (2, 1)], NO_ROWS, 1),
        ([(1, 1e-7), (0, 0), (-1, 1e-7)], NO_ROWS, 1),
    ],
)


task.equivalent("Cut 0 has no rows on its left.", "range(1, len(bins)) -> range(0, len(bins))")
task.equivalent("A pair is never false.", "best is None -> not best")
task.equivalent("Any of the tied cuts is right.", "gain > best[1] -> gain >= best[1]")


@task.self_check
def no_rows_no_cut(histogram_split: Submitted, rng: random.Random) -> None:
    bins = [(rng.randint(-6, 6), rng.randint(1, 3)) for _ in range(3)]
    assert histogram_split(bins, bins, 1) is None, "the sibling took every row: no cut is allowed."


best_cut.catches(
    "splits_the_parent",
    "This is the parent's best cut. Take the sibling's sums away first.",
    {"(G - g, H - h)": "(G, H)"},
    also=[its_gain],
)
best_cut.catches(
    "hessians_not_subtracted",
    "Only the gradients are subtracted. The sibling's rows take their Hessians with them too.",
    {"H - h": "H"},
    also=[its_gain],
)
best_cut.catches(
    "index_of_last_bin",
    "k is one too small. It counts the bins on the left, and is not the last one's index.",
    {"(k, gain)": "(k - 1, gain)"},
    also=[its_gain],
)
best_cut.catches(
    "positive_gains_only",
    "Nothing is found unless a gain is positive. None is only for when no cut is allowed.",
    {"best is None or gain > best[1]": "gain > (best[1] if best else 0)"},
    also=[empty_bins],
)
its_gain.catches(
    "no_half",
    "The gain is twice too large: the factor 1/2 is missing.",
    {"/ 2": ""},
)
empty_bins.catches(
    "empty_side_allowed",
    "A cut with no rows on one side is tried. Skip it if either side's Hessians add up to 0.",
    {"any(H > 0 for G, H in left) and any(H > 0 for G, H in right)": "True"},
)
