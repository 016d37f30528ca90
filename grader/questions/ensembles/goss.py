"""LightGBM's gradient-based one-side sampling."""

import random
from fractions import Fraction

from grader.authoring import Exercise, between, given
from grader.reference import goss

ROWS, LEFT = 10, 6


def signed_sizes(rng: random.Random) -> list[int]:
    return [size * rng.choice([-1, 1]) for size in rng.sample(range(1, 15), ROWS)]


ex = Exercise(
    "LightGBM: sampling by gradient",
    r"""
    *Gradient-based one-side sampling* (GOSS) grows a tree on a part of the rows. These are the
    gradients of ten rows:

    << table(["row"] + range(1, 11)|list, [["gradient"] + gradients]) >>

    1. The <<top>> rows with the largest absolute gradients are **kept**, each with weight 1.
    2. Of the others, <<other>> are **drawn** at random. To do so, go through the shuffled row
       numbers <<shuffled>> and take the first <<other>> that are not kept.
    3. The drawn rows all get the same weight, such that their weights add up to the number of rows
       that they were drawn from. The remaining rows are dropped.

    A candidate split sends rows 1 to 6 left. Its gain needs their gradient sum $G_L$, which GOSS
    estimates by the weighted sum over those of them that are kept or drawn.

    The LightGBM library ranks the rows by the absolute value of gradient times Hessian. Here every
    Hessian is 1.
    """,
    gradients=given([3, -12, 1, -4, 6, 2, 9, -5, 7, -8], vary=signed_sizes),
    top=given(2, vary=[2, 3]),
    other=given(3, vary=[2, 3, 4]),
    shuffled=given(
        [7, 5, 8, 2, 1, 10, 4, 9, 3, 6], vary=lambda rng: rng.sample(range(1, ROWS + 1), ROWS)
    ),
)


def on_left(rows: set[int]) -> set[int]:
    return {row for row in rows if row <= LEFT}


@ex.part(points=1, possible=between(1, ROWS))
def kept(gradients: list[int], top: int) -> set[int]:
    """Which rows are kept?"""
    return goss.kept(gradients, top)


kept.mistake(
    "signs_kept",
    "The rows are ranked with their signs. A large negative gradient is a large error too.",
    lambda gradients, top: goss.kept([g - min(gradients) for g in gradients], top),
)


@ex.step
def drawn(shuffled: list[int], kept: set[int], other: int) -> set[int]:
    return goss.drawn(shuffled, kept, other)


@ex.part(points=1, possible=between(0))
def weight(top: int, other: int) -> Fraction:
    """What weight does a drawn row get?"""
    return goss.weight(ROWS, top, other)


weight.mistake(
    "stands_for_all_rows",
    "The drawn rows stand only for the rows that were not kept. Kept ones count for themselves.",
    lambda other: Fraction(ROWS, other),
)
weight.mistake(
    "stands_for_dropped_rows",
    "The drawn rows stand for themselves as well as for the dropped ones.",
    lambda top, other: goss.weight(ROWS - other, top, other),
)
weight.mistake(
    "chance_of_a_draw",
    "This is a row's chance of being drawn. The rarer the draw, the larger the weight must be.",
    lambda top, other: 1 / goss.weight(ROWS, top, other),
)


@ex.part(points=2)
def estimate(gradients: list[int], kept: set[int], drawn: set[int], weight: Fraction) -> Fraction:
    """Find the estimate of $G_L$."""
    return goss.estimate(gradients, on_left(kept), on_left(drawn), weight)


@estimate.mistake
def unweighted(gradients: list[int], kept: set[int], drawn: set[int]) -> Fraction:
    """The drawn rows count once each. Multiply their gradients by their weight."""
    return goss.estimate(gradients, on_left(kept), on_left(drawn), Fraction(1))


@estimate.mistake
def all_weighted(
    gradients: list[int], kept: set[int], drawn: set[int], weight: Fraction
) -> Fraction:
    """The kept rows are weighted up too. They were certain to be there, so their weight is 1."""
    return goss.estimate(gradients, [], on_left(kept | drawn), weight)


estimate.mistake(
    "both_sides",
    "This is the estimate for the whole node. Use only the rows that go left.",
    lambda gradients, kept, drawn, weight: goss.estimate(gradients, kept, drawn, weight),
)


@ex.part(points=1)
def average(gradients: list[int]) -> Fraction:
    """What is the mean of that estimate over all possible shuffles?"""
    return Fraction(sum(gradients[:LEFT]))


ex.choice(
    "why",
    "Why are the rows with large gradients kept, instead of being sampled like the others?",
    right="They would add the most noise to the sums if chance decided on them.",
    wrong={
        "No weights could make the estimated sums right on average otherwise.": (
            "A uniform sample with suitable weights is right on average too. Think of its spread."
        ),
        "They are the rows that the current model already predicts best.": (
            "A large gradient means that the loss is still steep: the row is predicted badly."
        ),
        "They are the rows whose labels are the least likely to be wrong.": (
            "A wrongly labelled row tends to have a large gradient, and GOSS keeps it too."
        ),
    },
    points=1,
)


@ex.require
def every_kind_goes_left(kept: set[int], drawn: set[int]) -> bool:
    return bool(on_left(kept) and on_left(drawn))


@ex.require
def no_lucky_guess(estimate: Fraction, average: Fraction) -> bool:
    return estimate != average and not {estimate, average} & {0, 1}


@ex.step
def left_sums(gradients: list[int], kept: set[int], drawn: set[int]) -> list[int]:
    return [sum(gradients[row - 1] for row in on_left(rows)) for rows in (kept, drawn)]


ex.worked(r"""
    By absolute gradient, rows <<kept>> are kept. The shuffle then gives the drawn rows <<drawn>>.
    These <<other>> stand for the <<10 - top>> that were not kept, so each weighs $<<weight|tex>>$.

    Among rows 1 to 6, the kept gradients add up to $<<left_sums[0]>>$ and the drawn ones to
    $<<left_sums[1]>>$. The estimate is
    $<<left_sums[0]>> + <<weight|tex>> \cdot (<<left_sums[1]>>) = <<estimate|tex>>$.

    A row that is not kept is drawn with probability $<<(1 / weight)|tex>>$, which its weight
    cancels. On average every row therefore counts once, and the mean estimate is the true sum,
    $G_L = <<average>>$. That would hold for a uniform sample too. What GOSS gains is a smaller
    variance, as only the small terms are left to chance.
    """)
