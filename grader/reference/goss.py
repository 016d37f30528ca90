"""Gradient-based one-side sampling. Rows are numbered from 1."""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction

from grader.reference.exact import Number, total


def kept(gradients: Sequence[Number], count: int) -> set[int]:
    """The rows with the largest absolute gradients; a tie goes to the earlier row."""
    rows = range(1, len(gradients) + 1)
    return set(sorted(rows, key=lambda row: -abs(Fraction(gradients[row - 1])))[:count])


def drawn(shuffled: Iterable[int], kept: Collection[int], count: int) -> set[int]:
    """The first rows of a shuffle that are not kept anyway."""
    return set([row for row in shuffled if row not in kept][:count])


def weight(rows: int, kept: int, drawn: int) -> Fraction:
    """How many rows each drawn one stands for."""
    return Fraction(rows - kept, drawn)


def estimate(
    gradients: Sequence[Number], kept: Iterable[int], drawn: Iterable[int], weight: Fraction
) -> Fraction:
    """The sum of the gradients, as the sample has it."""
    certain, sampled = (total(gradients[row - 1] for row in rows) for rows in (kept, drawn))
    return certain + weight * sampled
