"""Tell a clear decision from a near tie, which right float code may settle either way."""

from collections.abc import Iterable
from fractions import Fraction

# Twice what np.isclose takes for equal. That is the widest margin in common use.
ABSOLUTE, RELATIVE = 2e-8, 2e-5


def apart(one: float | Fraction, other: float | Fraction) -> bool:
    """Whether two computed numbers differ by more than any margin that right code uses."""
    a, b = float(one), float(other)
    return abs(a - b) > ABSOLUTE + RELATIVE * max(abs(a), abs(b))


def clear_lowest(scores: Iterable[float | Fraction], *, ties: bool = False) -> bool:
    """Whether the lowest score is `apart` from each other one or, with `ties`, equal to it."""
    ordered = sorted(scores)
    return all((ties and x == ordered[0]) or apart(x, ordered[0]) for x in ordered[1:])
