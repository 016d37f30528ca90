"""A tree whose prediction may not fall as one feature rises."""

import random
from fractions import Fraction
from itertools import pairwise

from grader.authoring import Exercise, given
from grader.reference import second_order

Gradients = list[list[int]]
Weights = list[Fraction]

THRESHOLDS = [Fraction(3, 2), Fraction(5, 2), Fraction(7, 2)]


def uneven_gradients(rng: random.Random) -> Gradients:
    """A rise along x that one end spoils, with the two values of z far apart."""
    trend = rng.choice([(-6, 7, -1, -3), (3, 1, -7, 6)])
    apart = rng.choice([-3, 3])
    return [[g + shift + rng.randint(-2, 2) for g in trend] for shift in (apart, -apart)]


ex = Exercise(
    "A monotone constraint",
    r"""
    A model's prediction must never fall when $x$ rises and the other feature, $z$, stays the same.
    There is one row for each pair $(x, z)$. All the Hessians are 1, and these are the gradients:

    << table(["", "$x = 1$", "$x = 2$", "$x = 3$", "$x = 4$"], lines) >>

    With $\lambda = <<lam>>$, a node with the sums $G$ and $H$ has the weight $-G / (H + \lambda)$.
    XGBoost enforces the constraint with two rules.

    1. A split on $x$ is *allowed* only if its left child's weight is at most its right child's.
    2. After such a split, the mean of those two weights is a *bound*. A leaf further down on the
       left whose weight is above the bound gets the bound instead. So does one on the right whose
       weight is below it.

    The root is split at the allowed threshold $s$, out of 1.5, 2.5 and 3.5, that has the largest
    $G_L^2 / (H_L + \lambda) + G_R^2 / (H_R + \lambda)$. Rows with $x \le s$ go left. Then both of
    its children are split on $z$.
    """,
    gradients=given([[-2, 9, 3, -1], [-9, 4, -4, -5]], vary=uneven_gradients),
    lam=given(1, vary=[1, 2]),
)


def sides(gradients: Gradients, threshold: Fraction) -> list[list[tuple[int, int]]]:
    rows = [(x, g) for line in gradients for x, g in enumerate(line, 1)]
    return [[(g, 1) for x, g in rows if (x <= threshold) == left] for left in (True, False)]


def weights_at(gradients: Gradients, threshold: Fraction, lam: int) -> Weights:
    return [second_order.leaf_weight(side, lam) for side in sides(gradients, threshold)]


@ex.step
def lines(gradients: Gradients) -> list[list[object]]:
    return [[f"$z = {z}$", *line] for z, line in enumerate(gradients)]


@ex.step
def weights(gradients: Gradients, lam: int) -> dict[Fraction, Weights]:
    return {s: weights_at(gradients, s, lam) for s in THRESHOLDS}


@ex.step
def scores(gradients: Gradients, lam: int) -> dict[Fraction, Fraction]:
    return {
        s: -2 * sum((second_order.leaf_loss(side, lam) for side in sides(gradients, s)), Fraction())
        for s in THRESHOLDS
    }


@ex.part(points=1, possible=lambda allowed: allowed <= set(THRESHOLDS))
def allowed(weights: dict[Fraction, Weights]) -> set[Fraction]:
    """Which thresholds are allowed at the root?"""
    return {s for s, (left, right) in weights.items() if left <= right}


allowed.mistake(
    "sign_lost",
    "At these thresholds the weight falls. Mind the minus sign: weights oppose gradients.",
    lambda weights: {s for s, (left, right) in weights.items() if left >= right},
)


@ex.part(points=1, possible=lambda threshold: 1 <= threshold < 4)
def threshold(allowed: set[Fraction], scores: dict[Fraction, Fraction]) -> Fraction:
    """At which threshold is the root split?"""
    return max(sorted(allowed), key=scores.__getitem__)


threshold.mistake(
    "unconstrained",
    "This is the best split without the constraint, but its left weight is above its right.",
    lambda scores: max(scores, key=scores.__getitem__),
)


@ex.part(points=1)
def bound(gradients: Gradients, threshold: Fraction, lam: int) -> Fraction:
    """Find the bound."""
    left, right = weights_at(gradients, threshold, lam)
    return (left + right) / 2


@bound.mistake
def root_weight(gradients: Gradients, lam: int) -> Fraction:
    """This is the root's own weight. The bound is the plain mean of its two children's weights."""
    return second_order.leaf_weight([(g, 1) for line in gradients for g in line], lam)


@ex.step
def free(gradients: Gradients, threshold: Fraction, lam: int) -> Weights:
    lefts, rights = zip(*(weights_at([line], threshold, lam) for line in gradients), strict=True)
    return [*lefts, *rights]


@ex.part(points=2)
def leaves(free: Weights, bound: Fraction) -> list[Fraction]:
    """Give the four final leaf weights in this order: left with $z = 0$, left with $z = 1$, right
    with $z = 0$, right with $z = 1$."""
    return second_order.monotone_leaves(free[:2], free[2:], bound)


leaves.mistake(
    "not_clipped",
    "These are the weights before the second rule. Compare each one with the bound.",
    lambda free: free,
)


@leaves.mistake
def clipped_backwards(free: Weights, bound: Fraction) -> Weights:
    """The bound is applied the wrong way round. It caps the left side, not the right."""
    clipped = second_order.monotone_leaves(free[2:], free[:2], bound)
    return clipped[2:] + clipped[:2]


ex.choice(
    "sum",
    "Every tree of a boosted model obeys the constraint. What follows for the whole model?",
    right="At any fixed $z$, its prediction never falls as $x$ rises.",
    wrong={
        "Of any two rows, the one with the larger $x$ never gets less.": (
            "The two rows may differ in z too, and the effect of z is not constrained."
        ),
        "At any fixed $z$, each step up in $x$ raises its prediction.": (
            "Trees are flat between their thresholds, so the prediction may stay the same."
        ),
        "Nothing, as later trees may undo the order of earlier ones.": (
            "A later tree could do so only by falling somewhere, which it may not."
        ),
    },
    points=1,
)


@ex.require
def a_real_choice(allowed: set[Fraction], weights: dict[Fraction, Weights]) -> bool:
    return len(allowed) == 2 and all(left != right for left, right in weights.values())


@ex.require
def no_close_scores(scores: dict[Fraction, Fraction]) -> bool:
    return all(high - low > Fraction(1, 2) for low, high in pairwise(sorted(scores.values())))


@ex.require
def worth_splitting(gradients: Gradients, threshold: Fraction, lam: int) -> bool:
    left, right = sides(gradients, threshold)
    return second_order.gain(left, right, lam) > 0


@ex.require
def no_lucky_guess(bound: Fraction) -> bool:
    return bound not in (0, 1, Fraction(1, 2))


@ex.step
def candidates(
    weights: dict[Fraction, Weights], allowed: set[Fraction], scores: dict[Fraction, Fraction]
) -> list[list[object]]:
    return [
        [float(s), *weights[s], "yes" if s in allowed else "no", f"{float(scores[s]):.2f}"]
        for s in THRESHOLDS
    ]


ex.worked(r"""
    << table(["$s$", "left weight", "right weight", "allowed", "score"], candidates) >>

    The best score belongs to a split that is not allowed, so the root takes the better of the other
    two, $s = <<threshold|decimal>>$. The mean of its weights is the bound, $<<bound|tex>>$.

    Splitting on $z$ gives the weights $<<free|tex|join(",\\ ")>>$. With the first two held at or
    below the bound and the last two at or above it, they are $<<leaves|tex|join(",\\ ")>>$.

    The first rule alone would not be enough, as later splits could lift a leaf on the left above
    one on the right. With the bound between the two sides they cannot. A sum of functions that
    never fall in $x$ never falls in $x$ either, so the whole model obeys the constraint.
    """)
