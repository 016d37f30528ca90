"""Discrete AdaBoost, for labels and predictions of -1 and +1."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import log

from grader.reference.exact import Number, total


@dataclass(frozen=True)
class Round:
    """The position of the learner chosen, its weighted error, and the rows' next weights."""

    chosen: int
    error: Fraction
    weights: tuple[Fraction, ...]

    @property
    def alpha(self) -> float:
        """The learner's weight in the final vote."""
        return log((1 - self.error) / self.error) / 2


def weighted_error(
    predictions: Sequence[int], ys: Sequence[int], weights: Sequence[Number]
) -> Fraction:
    """The weight of the misclassified rows."""
    return total(w for h, y, w in zip(predictions, ys, weights, strict=True) if h != y)


def play_round(
    learners: Sequence[Sequence[int]], ys: Sequence[int], weights: Sequence[Number]
) -> Round:
    """Choose the first learner of least error, and reweight. `weights` add up to 1."""
    error, chosen = min((weighted_error(h, ys, weights), n) for n, h in enumerate(learners))
    # Multiplying by exp(±alpha) and normalising leaves half of the weight on the mistakes.
    # Written that way, the weights stay rational.
    rows = zip(learners[chosen], ys, weights, strict=True)
    after = (Fraction(w) / (2 * (1 - error if h == y else error)) for h, y, w in rows)
    return Round(chosen, error, tuple(after))
