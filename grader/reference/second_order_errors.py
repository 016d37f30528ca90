"""How far right float code can be from an exact leaf weight or gain, to first order."""

from collections.abc import Sequence

from grader.reference.exact import Number
from grader.reference.second_order import Derivatives

ROUNDING = 1e-15  # the error of a sum, as a share of the sizes of its terms
GUARD = 1e-12  # what cautious code adds to a denominator
HARMLESS = 1e-10  # a tenth of the error that a result may have


def is_harmless(error: float, result: Number) -> bool:
    return error <= HARMLESS * (1 + abs(float(result)))


def weight_error(rows: Sequence[Derivatives], lam: Number) -> float:
    g_error, h_error = _sum_errors(rows, lam)
    return (g_error + _weight_size(rows, lam) * h_error) / float(sum(h for _, h in rows) + lam)


def gain_error(
    left: Sequence[Derivatives],
    right: Sequence[Derivatives],
    lam: Number,
    whole: Sequence[Derivatives],
) -> float:
    """The sums of a side may be found by subtraction from those of `whole`."""
    g_error, h_error = _sum_errors(whole, lam)
    weights = [_weight_size(rows, lam) for rows in (left, right, [*left, *right])]
    return sum(w * g_error + w * w * h_error / 2 for w in weights)


def _weight_size(rows: Sequence[Derivatives], lam: Number) -> float:
    return abs(float(sum(g for g, _ in rows) / (sum(h for _, h in rows) + lam)))


def _sum_errors(rows: Sequence[Derivatives], lam: Number) -> tuple[float, float]:
    """Those of G and of H + lam."""
    g_size, h_size = sum(abs(float(g)) for g, _ in rows), sum(h for _, h in rows) + lam
    return ROUNDING * g_size, GUARD + ROUNDING * h_size
