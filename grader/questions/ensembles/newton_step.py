"""One step of boosting for two classes, with mean leaves and with Newton leaves."""

import random
from collections.abc import Callable
from fractions import Fraction

from grader.authoring import Exercise, between, given
from grader.reference.boosting import cross_entropy, sigmoid
from grader.reference.impurity import mean
from grader.reference.splits import partition
from grader.reference.stumps import best_stumps, fit_stump

XS = range(1, 7)
HALF = Fraction(1, 2)
Numbers = tuple[Fraction, ...]
Pair = tuple[Fraction, Fraction]
Update = Callable[[Fraction], float]


def some_labels(rng: random.Random) -> list[int]:
    return rng.sample([0, 1] * 3, 6)


def some_probabilities(rng: random.Random) -> list[Fraction]:
    return [Fraction(n, 10) for n in rng.sample(range(1, 10), 3)]


ex = Exercise(
    "Boosting for two classes",
    r"""
    Six rows have one feature $x$ and a class $y$:

    <<table(["$x$", 1, 2, 3, 4, 5, 6], [["$y$"] + labels])>>

    The model keeps a *logit* $F(x)$, and gives class 1 the probability $q = 1/(1 + e^{-F(x)})$. A
    row's loss is its cross-entropy in nats: $-\ln q$ if $y = 1$, and $-\ln(1 - q)$ if $y = 0$.
    Half of the rows are of class 1, so the model starts from $F = 0$ everywhere.

    A step fits a stump $h$ to the *pseudo-residuals* $y - q$ by least squares, with at least 2 rows
    in a leaf. The threshold $s$ is a midpoint of neighbouring values, $x \le s$ goes left, and a
    tie goes to the smaller threshold. Then $F$ becomes $F + <<rate|decimal>>\,h$.
    There are two ways to set the value of a leaf from its rows:

    - a **mean leaf** is the mean of $y - q$;
    - a **Newton leaf** is $\sum (y - q) / \sum q(1 - q)$. scikit-learn's
      `GradientBoostingClassifier` uses these.
    """,
    labels=given([0, 0, 1, 0, 1, 1], vary=some_labels),
    rate=given(Fraction(2, 5), vary=[Fraction(n, 10) for n in range(2, 9)]),
    later_labels=given([1, 1, 0], vary=[[1, 1, 0], [1, 0, 0], [0, 1, 1], [0, 1, 0]]),
    later=given([Fraction(n, 10) for n in (5, 8, 1)], vary=some_probabilities),
)


@ex.step
def residuals(labels: list[int]) -> Numbers:
    return tuple(y - HALF for y in labels)


residuals.mistake(
    "gradient_not_negated",
    "The sign is reversed: q − y is the gradient, and the step goes against it.",
    lambda labels: tuple(HALF - y for y in labels),
)
residuals.mistake(
    "logit_subtracted",
    "The pseudo-residual subtracts the probability from the label, not the logit.",
    lambda labels: tuple(map(Fraction, labels)),
)


@ex.part(points=1, possible=between(1, len(XS)))
def threshold(residuals: Numbers) -> Fraction:
    """Find the threshold of the first step's stump."""
    return fit_stump(XS, residuals, min_leaf=2).threshold


threshold.mistake(
    "other_end",
    "Compare the squared errors of all allowed thresholds. If two tie, the smaller one wins.",
    lambda residuals: 2 * mean(XS) - fit_stump(XS, residuals, min_leaf=2).threshold,
)


@ex.require
def leaves_differ_in_size(threshold: Fraction) -> bool:
    return threshold != mean(XS)


@ex.step
def tied(residuals: Numbers) -> list[Fraction]:
    return [stump.threshold for stump in best_stumps(XS, residuals, min_leaf=2)]


@ex.part(points=1)
def mean_leaves(residuals: Numbers, threshold: Fraction) -> Pair:
    """Give that stump's mean leaves as (left, right), before they are multiplied by the rate."""
    left, right = partition(XS, residuals, threshold)
    return mean(left), mean(right)


@ex.step
def update(rate: Fraction) -> Update:
    return lambda leaf: sigmoid(rate * leaf)


@update.mistake
def added_to_the_probability(rate: Fraction) -> Update:
    """The correction is added to the logit, and only then turned into a probability."""
    return lambda leaf: float(HALF + rate * leaf)


update.mistake(
    "no_shrinkage", "The whole leaf is added here. Multiply it by the rate first.", lambda: sigmoid
)


@ex.part(points=1, possible=between(0, 1))
def probabilities(update: Update, mean_leaves: Pair) -> tuple[float, float]:
    """Give $q$ after the step with mean leaves, as (left, right)."""
    return update(mean_leaves[0]), update(mean_leaves[1])


@ex.part(points=1)
def loss(labels: list[int], threshold: Fraction, probabilities: Pair) -> float:
    """Find the mean loss of the six rows after the step with mean leaves."""
    return cross_entropy(labels, [probabilities[x > threshold] for x in XS])


@loss.mistake
def losses_summed(labels: list[int], threshold: Fraction, probabilities: Pair) -> float:
    """This is the sum of the rows' losses. Divide it by their number."""
    return len(labels) * cross_entropy(labels, [probabilities[x > threshold] for x in XS])


@ex.part(points=1)
def newton_leaves(mean_leaves: Pair) -> Pair:
    """Give the first stump's Newton leaves as (left, right), again before the rate."""
    curvature = HALF * (1 - HALF)
    return mean_leaves[0] / curvature, mean_leaves[1] / curvature


@ex.part(points=1)
def newton_probabilities(update: Update, newton_leaves: Pair) -> tuple[float, float]:
    """Give $q$ as (left, right), had the step used Newton leaves."""
    return update(newton_leaves[0]), update(newton_leaves[1])


@ex.step
def slopes(later_labels: list[int], later: list[Fraction]) -> Numbers:
    return tuple(y - q for y, q in zip(later_labels, later, strict=True))


@ex.step
def curvatures(later: list[Fraction]) -> Numbers:
    return tuple(q * (1 - q) for q in later)


@ex.require
def later_leaf_moves(slopes: Numbers) -> bool:
    return sum(slopes) != 0


@ex.part(points=1)
def later_leaf(slopes: Numbers, curvatures: Numbers) -> Fraction:
    """In another run, a leaf holds three rows with the labels <<later_labels>> and the current
    probabilities <<later|decimal>>. Find its Newton value, before the rate.
    """
    return mean(slopes) / mean(curvatures)


later_leaf.mistake(
    "mean_of_ratios",
    "This averages each row's own ratio. Add up the top and the bottom first, then divide.",
    lambda slopes, curvatures: mean([g / h for g, h in zip(slopes, curvatures, strict=True)]),
)
later_leaf.mistake(
    "starting_curvature",
    "q(1 − q) is 1/4 only while q is 1/2. Use each row's current probability.",
    lambda slopes: 4 * mean(slopes),
)


ex.choice(
    "why",
    "What does the denominator $\\sum q(1 - q)$ of a Newton leaf measure?",
    right="How sharply the leaf's loss curves as its logit moves.",
    wrong={
        "How steeply the leaf's loss falls as its logit moves.": "The slope is in the numerator.",
        "How many of the leaf's rows are classified wrongly.": "It does not involve the labels.",
        "How much loss the leaf's rows have before the step.": (
            "A confidently wrong row has a large loss, yet its q(1 − q) is near 0."
        ),
    },
    points=1,
)

ex.worked(
    r"""
    At $F = 0$ every $q$ is $\frac12$, so the pseudo-residuals are $<<residuals|tex|join(", ")>>$
    and the mean loss is $\ln 2 \approx 0.6931$. Of the allowed thresholds 2.5, 3.5 and 4.5, the
    squared error is least at <<tied|decimal|join(" and ")>>, so $s = <<threshold|decimal>>$.

    The mean leaves are $<<mean_leaves[0]|tex>>$ and $<<mean_leaves[1]|tex>>$. Times the rate, they
    give the logits $<<(rate * mean_leaves[0])|decimal>>$ and $<<(rate * mean_leaves[1])|decimal>>$,
    and so the probabilities <<probabilities|decimal|join(" and ")>>. Averaging $-\ln q$ for the
    rows of class 1 and $-\ln(1 - q)$ for the others gives <<loss|decimal>>.

    As a function of the logit, a row's loss has the slope $q - y$ and the curvature $q(1 - q)$. A
    Newton leaf is the lowest point of the parabola with the leaf's total slope and curvature. Here
    every curvature is $\frac14$, so the Newton leaves are four times the mean leaves:
    $<<newton_leaves[0]|tex>>$ and $<<newton_leaves[1]|tex>>$. They give the probabilities
    <<newton_probabilities|decimal|join(" and ")>>.

    In the other run the curvatures differ from row to row, and the value is
    $<<slopes|sum|decimal>> / (<<curvatures|decimal|join(" + ")>>) \approx <<later_leaf|decimal>>$.
    """
)
