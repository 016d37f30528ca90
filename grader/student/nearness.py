"""Compare results that floats may have rounded. The self-check and the judge both do it so."""

from fractions import Fraction
from typing import Any

TOLERANCE = 1e-9


def near(
    got: Any, wanted: Any, tolerance: float = TOLERANCE, relative: float | None = None
) -> bool:
    """Whether two plain values agree, with lists and tuples alike.

    A number may be off by `tolerance`, plus `relative` times the wanted number. `relative` is 1e-9
    unless `tolerance` is smaller. Between two ints it is left out, as nothing was rounded.
    """
    if relative is None:
        relative = min(tolerance, TOLERANCE)
    if isinstance(wanted, list | tuple):
        alike = isinstance(got, list | tuple) and len(got) == len(wanted)
        pairs = zip(got, wanted, strict=True) if alike else ()
        return alike and all(near(a, b, tolerance, relative) for a, b in pairs)
    if isinstance(wanted, dict):
        alike = isinstance(got, dict) and got.keys() == wanted.keys()
        return alike and all(near(got[key], wanted[key], tolerance, relative) for key in wanted)
    if got == wanted:
        return True
    if not (is_finite(got) and is_finite(wanted)):
        return False
    if not (isinstance(got, int) and isinstance(wanted, int)):
        tolerance += relative * abs(wanted)
    return bool(abs(got - wanted) <= tolerance)


def is_finite(value: Any) -> bool:
    return isinstance(value, int | float | Fraction) and -1e100 < value < 1e100
