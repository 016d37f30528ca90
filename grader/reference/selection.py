"""Scoring, stacking and searching for models."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count

from grader.reference.exact import Number


def roc_auc(labels: Sequence[int], scores: Sequence[Number]) -> Fraction:
    """The share of pairs of a 1 and a 0 in which the 1 scores higher; a tie counts half."""
    rows = list(zip(labels, scores, strict=True))
    pairs = [(a, b) for one, a in rows if one == 1 for zero, b in rows if zero == 0]
    return Fraction(sum(2 * (a > b) + (a == b) for a, b in pairs), 2 * len(pairs))


def training_rows(folds: Sequence[int]) -> list[set[int]]:
    """For each row, the indices of the rows that its out-of-fold prediction is fitted on."""
    return [{i for i, other in enumerate(folds) if other != own} for own in folds]


def hit_chance(share: Fraction, trials: int) -> Fraction:
    """The chance that at least one of the independent trials falls in a region of this share."""
    return 1 - (1 - share) ** trials


def trials_needed(share: Fraction, chance: Fraction) -> int:
    """The fewest trials that hit the region with at least this chance."""
    if not (0 < share <= 1 and chance < 1):
        raise ValueError("no number of trials is enough")
    return next(trials for trials in count() if hit_chance(share, trials) >= chance)
