"""XGBoost's leaves and splits, from the gradients and Hessians of the loss."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from grader.reference.exact import Number, total
from grader.reference.splits import midpoints

Derivatives = Sequence[Number]
"""The gradient and the Hessian of one row, or their sums over several."""

Sums = tuple[Fraction, Fraction]


def sums(rows: Sequence[Derivatives]) -> Sums:
    """G and H."""
    return total(g for g, _ in rows), total(h for _, h in rows)


def leaf_weight(rows: Sequence[Derivatives], lam: Number) -> Fraction:
    """The w that minimises G w + (H + lam) w² / 2."""
    g, h = sums(rows)
    return -g / (h + Fraction(lam))


def leaf_loss(rows: Sequence[Derivatives], lam: Number) -> Fraction:
    """That minimum."""
    g, h = sums(rows)
    return -g * g / (2 * (h + Fraction(lam)))


def gain(
    left: Sequence[Derivatives], right: Sequence[Derivatives], lam: Number, gamma: Number = 0
) -> Fraction:
    """How much a split lowers the loss, less `gamma` for the extra leaf."""
    after = leaf_loss(left, lam) + leaf_loss(right, lam) + Fraction(gamma)
    return leaf_loss([*left, *right], lam) - after


def sparse_sides(
    xs: Sequence[Number | None], rows: Sequence[Derivatives]
) -> dict[tuple[Fraction, str], tuple[list[Derivatives], list[Derivatives]]]:
    """The left and right rows of each threshold, with each side for those whose x is None."""
    known = [(x, row) for x, row in zip(xs, rows, strict=True) if x is not None]
    missing = [row for x, row in zip(xs, rows, strict=True) if x is None]
    values = sorted({x for x, _ in known})
    sides = {}
    for low, threshold in zip(values, midpoints(values), strict=False):
        left = [row for x, row in known if x <= low]
        right = [row for x, row in known if x > low]
        sides[threshold, "left"] = left + missing, right
        sides[threshold, "right"] = left, right + missing
    return sides


def sparse_gains(
    xs: Sequence[Number | None], rows: Sequence[Derivatives], lam: Number
) -> dict[tuple[Fraction, str], Fraction]:
    """The gain of each of those splits."""
    return {split: gain(*sides, lam) for split, sides in sparse_sides(xs, rows).items()}


def monotone_leaves(
    left: Iterable[Fraction], right: Iterable[Fraction], bound: Fraction
) -> list[Fraction]:
    """The weights below a rising split, clipped so that `bound` separates its two sides."""
    return [min(weight, bound) for weight in left] + [max(weight, bound) for weight in right]
