"""Compare results that floats may have rounded. The self-check and the judge both do it so."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from grader.student.plain import SCALARS, array_kind, library_of, plain

TOLERANCE = 1e-9
COLLECTIONS = (list, tuple, dict)


def near(
    got: Any,
    wanted: Any,
    tolerance: float = TOLERANCE,
    relative: float | None = None,
    any_order: bool = False,
    ignore_index: bool = False,
) -> bool:
    """Whether two values agree, with lists, tuples and arrays alike.

    A number may be off by `tolerance`, plus `relative` times the wanted number. `relative` is 1e-9
    unless `tolerance` is smaller. Between two ints it is left out, as nothing was rounded.
    `any_order` frees the order of the rows of a table, an array or the outermost list, and
    `ignore_index` the labels of a table's rows.
    """
    if type(got) not in SCALARS or type(wanted) not in SCALARS:
        return _near_whole(got, wanted, tolerance, relative, any_order, ignore_index)
    return got == wanted or _near_number(got, wanted, tolerance, relative)


def _near_whole(
    got: Any,
    wanted: Any,
    tolerance: float,
    relative: float | None,
    any_order: bool,
    ignore_index: bool,
) -> bool:
    """`near`, where one side is more than a plain number or word."""

    def agree(theirs: Any, ours: Any) -> bool:
        return near(theirs, ours, tolerance, relative, any_order, ignore_index)

    if type(wanted) not in COLLECTIONS:
        if array_kind(wanted):
            from grader.student.mismatches import mismatch

            return mismatch(got, wanted, tolerance, relative, any_order, ignore_index) is None
        wanted = _unwrapped(wanted, None)
    if type(got) not in COLLECTIONS:
        got = _unwrapped(got, wanted)
    if isinstance(wanted, (list, tuple)):
        if not isinstance(got, (list, tuple)) or len(got) != len(wanted):
            return False
        if any_order and isinstance(wanted, list):
            return _pair_off(
                got,
                wanted,
                partial(near, tolerance=tolerance, relative=relative, ignore_index=ignore_index),
            )
        return all(map(agree, got, wanted))
    if isinstance(wanted, dict):
        alike = isinstance(got, dict) and got.keys() == wanted.keys()
        return alike and all(agree(got[key], wanted[key]) for key in wanted)
    if "NAType" in (type(got).__name__, type(wanted).__name__):  # it is neither equal nor not
        return got is wanted
    return bool(got == wanted) or _near_number(got, wanted, tolerance, relative)


def _near_number(got: Any, wanted: Any, tolerance: float, relative: float | None) -> bool:
    if not (is_finite(got) and is_finite(wanted)):
        return False
    if not (isinstance(got, int) and isinstance(wanted, int)):
        tolerance += (min(tolerance, TOLERANCE) if relative is None else relative) * abs(wanted)
    return bool(abs(got - wanted) <= tolerance)


def is_finite(value: Any) -> bool:
    return isinstance(value, int | float | Fraction) and -1e100 < value < 1e100


def _unwrapped(value: Any, wanted: Any) -> Any:
    """An array, an index or one of NumPy's numbers, as plain data."""
    if array_kind(value) == "Series" and isinstance(wanted, dict) and value.index.is_unique:
        return value.to_dict()
    if array_kind(value) == "DataFrame":
        return plain(value)
    is_theirs = array_kind(value) or library_of(type(value)) in ("numpy", "pandas")
    return value.tolist() if is_theirs and hasattr(value, "tolist") else value


def _pair_off(got: Any, wanted: Any, agree: Callable[[Any, Any], bool]) -> bool:
    left = list(got)
    for item in wanted:
        place = next((n for n, other in enumerate(left) if agree(other, item)), None)
        if place is None:
            return False
        del left[place]
    return True
