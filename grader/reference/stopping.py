"""Watching a boosted model on held-out rows, and stopping early. Step 0 is the starting mean."""

from collections.abc import Sequence
from fractions import Fraction

from grader.reference.boosting import Stage, corrected
from grader.reference.exact import Number
from grader.reference.impurity import prediction_mse


def validation_losses(
    xs: Sequence[Number], ys: Sequence[Number], start: Number, stages: Sequence[Stage], rate: Number
) -> list[Fraction]:
    """The MSE on these rows of the constant `start`, and then after each stage."""
    predictions = [(Fraction(start),) * len(xs)]
    for stage in stages:
        predictions.append(corrected(xs, predictions[-1], stage.stump, rate))
    return [prediction_mse(ys, each) for each in predictions]


def stop_early(losses: Sequence[Fraction], patience: int) -> tuple[int, Sequence[Fraction]]:
    """The best step, and the losses seen until `patience` steps in a row failed to beat it."""
    best = 0
    for step, loss in enumerate(losses):
        if loss < losses[best]:
            best = step
        if step - best == patience:
            return best, losses[: step + 1]
    return best, losses
