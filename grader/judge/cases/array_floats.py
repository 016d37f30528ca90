"""The floats in an array or a table, for `rounding` to look at and to move."""

from collections.abc import Callable
from typing import Any

from grader.student.plain import array_kind

MOST = 50_000  # different floats in an array that is moved. More are noise, which has no ties


def floats_in(value: Any) -> list[float]:
    """Each different one once. Narrower floats are left out, as a shift would not show in them."""
    if array_kind(value) == "DataFrame":
        return [x for _, column in value.items() for x in floats_in(column)]
    if not _has_floats(value):
        return []
    import numpy as np

    different = np.unique(_as_floats(value))
    return list(different.tolist()) if len(different) <= MOST else []


def with_floats_changed(change: Callable[[float], float], value: Any) -> Any:
    """A copy of `value`. The labels of a table stay as they are."""
    changed = value.copy()
    if array_kind(value) == "DataFrame":
        for place, (_, column) in enumerate(value.items()):
            changed.isetitem(place, with_floats_changed(change, column))
    elif different := floats_in(value):
        import numpy as np

        moved = np.array(list(map(change, different)))
        cells = moved[np.searchsorted(different, _as_floats(value))]
        if array_kind(value) == "ndarray":
            changed[...] = cells
        else:
            changed.iloc[:] = cells
    return changed


def _has_floats(value: Any) -> bool:
    return str(value.dtype).lower() == "float64"


def _as_floats(value: Any) -> Any:
    return value if array_kind(value) == "ndarray" else value.to_numpy(float, na_value=float("nan"))
