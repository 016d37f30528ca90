"""Finding splits from sums over bins instead of from single rows."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction

from grader.reference.exact import Number, differences
from grader.reference.second_order import Derivatives, Sums, gain, sums


def histogram(
    xs: Sequence[Number], rows: Sequence[Derivatives], edges: Sequence[Number]
) -> list[Sums]:
    """G and H of every bin. A value on an edge belongs to the bin below it."""
    bins: list[list[Derivatives]] = [[] for _ in range(len(edges) + 1)]
    for x, row in zip(xs, rows, strict=True):
        bins[bisect_left(edges, x)].append(row)
    return list(map(sums, bins))


def subtract(parent: Sequence[Derivatives], sibling: Sequence[Derivatives]) -> list[Derivatives]:
    """The histogram of the parent's other child."""
    return [differences(whole, part) for whole, part in zip(parent, sibling, strict=True)]


def cut_gains(bins: Sequence[Derivatives], lam: Number) -> dict[int, Fraction]:
    """The gain of sending the first k bins left, for each k that leaves rows on both sides."""
    return {
        k: gain(bins[:k], bins[k:], lam)
        for k in range(1, len(bins))
        if any(h for _, h in bins[:k]) and any(h for _, h in bins[k:])
    }
