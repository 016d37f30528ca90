"""Gradient boosting of stumps, for squared error and for binary cross-entropy."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import exp, fsum, log

from grader.reference.exact import Number, differences, total
from grader.reference.impurity import mean, prediction_mse
from grader.reference.splits import partition
from grader.reference.stumps import Stump, fit_stump


@dataclass(frozen=True)
class Stage:
    """One step: the residuals it began with, their stump, and the predictions and MSE after."""

    residuals: tuple[Fraction, ...]
    stump: Stump
    predictions: tuple[Fraction, ...]
    mse: Fraction


def baseline(ys: Sequence[Number]) -> tuple[Fraction, ...]:
    """The predictions before any step: the mean, for every row."""
    return (mean(ys),) * len(ys)


def residuals(ys: Sequence[Number], predictions: Sequence[Number]) -> tuple[Fraction, ...]:
    """Target minus prediction; given probabilities, cross-entropy's pseudo-residuals."""
    return differences(ys, predictions)


def corrected(
    xs: Sequence[Number], scores: Sequence[Number], stump: Stump, rate: Number
) -> tuple[Fraction, ...]:
    """The predictions or logits after adding `rate` times the stump."""
    shrunk = Stump(stump.threshold, Fraction(rate) * stump.left, Fraction(rate) * stump.right)
    return tuple(Fraction(score) + shrunk(x) for x, score in zip(xs, scores, strict=True))


def step(
    xs: Sequence[Number],
    ys: Sequence[Number],
    predictions: Sequence[Number],
    *,
    rate: Number,
    min_leaf: int,
) -> Stage:
    """Fit a stump to what `predictions` miss, and add `rate` times it."""
    missed = residuals(ys, predictions)
    stump = fit_stump(xs, missed, min_leaf=min_leaf)
    after = corrected(xs, predictions, stump, rate)
    return Stage(missed, stump, after, prediction_mse(ys, after))


def boost(
    xs: Sequence[Number], ys: Sequence[Number], *, rate: Number, steps: int, min_leaf: int
) -> list[Stage]:
    """The stages from the mean onwards: item 0 is step 1."""
    stages: list[Stage] = []
    for _ in range(steps):
        predictions = stages[-1].predictions if stages else baseline(ys)
        stages.append(step(xs, ys, predictions, rate=rate, min_leaf=min_leaf))
    return stages


def worse_rows(ys: Sequence[Number], before: Sequence[Number], after: Sequence[Number]) -> set[int]:
    """The rows, numbered from 1, whose squared error strictly rose."""
    errors = zip(residuals(ys, before), residuals(ys, after), strict=True)
    return {row for row, (old, new) in enumerate(errors, 1) if abs(new) > abs(old)}


def sigmoid(score: Number) -> float:
    """The probability that a logit stands for."""
    return 1 / (1 + exp(-score))


def logit(probability: Number) -> float:
    """The natural logarithm of the odds."""
    return log(probability / (1 - probability))


def cross_entropy(ys: Sequence[int], probabilities: Sequence[Number]) -> float:
    """The mean loss in nats, given each row's probability of class 1."""
    return -fsum(log(q if y else 1 - q) for y, q in zip(ys, probabilities, strict=True)) / len(ys)


def mean_stump(
    xs: Sequence[Number], ys: Sequence[int], probabilities: Sequence[Number], *, min_leaf: int
) -> Stump:
    """The correction to the logits whose leaves are means of the pseudo-residuals."""
    return fit_stump(xs, residuals(ys, probabilities), min_leaf=min_leaf)


def newton_stump(
    xs: Sequence[Number], ys: Sequence[int], probabilities: Sequence[Number], *, min_leaf: int
) -> Stump:
    """The same split as `mean_stump`, with leaves sum(y - q) / sum(q (1 - q))."""
    threshold = mean_stump(xs, ys, probabilities, min_leaf=min_leaf).threshold
    slopes = partition(xs, residuals(ys, probabilities), threshold)
    curvatures = partition(xs, [Fraction(q) * (1 - Fraction(q)) for q in probabilities], threshold)
    left, right = (total(g) / total(h) for g, h in zip(slopes, curvatures, strict=True))
    return Stump(threshold, left, right)


def corrected_probabilities(
    xs: Sequence[Number], probabilities: Sequence[Number], stump: Stump, rate: Number
) -> tuple[float, ...]:
    """The probabilities after adding `rate` times the stump to their logits."""
    return tuple(map(sigmoid, corrected(xs, [logit(q) for q in probabilities], stump, rate)))
