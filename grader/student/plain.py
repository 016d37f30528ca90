"""Reduce whatever student code produced to plain data."""

import numbers
import re
from collections.abc import Iterator, Mapping, MappingView, Sequence, Sized
from collections.abc import Set as AbstractSet
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

MAX_ITEMS = 200_000
MAX_DEPTH = 40
MAX_PADDED = 30_000_000  # cells or letters, once short rows or texts are filled out to the longest
SCALARS = frozenset({type(None), type(...), bool, int, float, str, Fraction})
ARRAYS = ("ndarray", "Series", "DataFrame")
# What the cells and labels of a table may hold besides plain data
TIMES = ("date", "time", "datetime", "timedelta", "Timestamp", "Timedelta", "Period")
CELLS = (*TIMES, "Interval", "NAType", "NaTType")


class Opaque:
    """Stands for a value that is not plain data. It equals nothing but itself."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    @property
    def too_large(self) -> bool:
        return ", too large" in self.text


class Frame(dict[Any, Any]):
    """A DataFrame's columns. It is a dict, which a message can call by its right name."""


def plain(value: object, *, arrays: bool = False) -> Any:
    """Return `value` as scalars, lists, tuples, frozensets, dicts and `Opaque`s.

    Subclasses lose their methods, so an object that claims to equal everything gains nothing.
    With `arrays`, NumPy's arrays, pandas' tables and dates stay as they are.
    """
    if type(value) in SCALARS:
        return value
    try:
        return _reduce(value, MAX_DEPTH, [MAX_ITEMS], arrays)
    except OverflowError:
        return Opaque(f"<{type(value).__name__}, too large or too deeply nested>")
    except Exception:
        return Opaque(f"<{type(value).__name__} object>")


def _reduce(value: Any, depth: int, room: list[int], arrays: bool) -> Any:
    """`room[0]` is the number of items still allowed, shared by all levels of the value."""
    if type(value) in SCALARS or type(value) is Opaque:
        return value
    if not depth:
        raise OverflowError

    def each(items: Any) -> list[Any]:
        taken = list(islice(items, room[0] + 1))
        room[0] -= len(taken)
        if room[0] < 0:
            raise OverflowError
        return [x if type(x) in SCALARS else _reduce(x, depth - 1, room, arrays) for x in taken]

    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return tuple(each(value))
    if isinstance(value, float):
        return float(value)
    library = library_of(type(value))
    if arrays and _stays(value):
        return value
    if library == "numpy" and isinstance(value, numbers.Real) and value.dtype.kind == "f":  # type: ignore[attr-defined]
        return float(str(value))  # the text is the shortest for the float's own width
    if library == "pandas" and hasattr(value, "columns"):
        if value.size > room[0]:
            raise OverflowError
        value = value.iloc[:, ~value.columns.duplicated(keep="last")]  # or pandas prints a warning
        return Frame(_reduce(value.to_dict("list"), depth - 1, room, arrays))
    if library in ("numpy", "pandas") and hasattr(value, "tolist"):
        if value.size > room[0]:
            raise OverflowError
        if value.dtype.kind == "f" and value.dtype.itemsize < 8:
            value = value.astype(str).astype(float)
        return _reduce(value.tolist(), depth - 1, room, arrays)
    if isinstance(value, str):
        return str.__str__(value)[:]
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal) and re.fullmatch(r"-?[\d.]{1,80}", str(value)):
        return Fraction(value)
    if library == "sympy" and _has_rows(value):
        if len(value) > room[0]:
            raise OverflowError
        return each(value.tolist())
    if library == "sympy" and hasattr(value, "__len__"):  # a vector, a tuple or a finite set
        return frozenset(each(value)) if hasattr(value, "is_FiniteSet") else each(value)
    if isinstance(value, Decimal) or (library == "sympy" and value.is_number):
        return float(value)
    if library == "sympy" and value.free_symbols:
        return str(value)
    if isinstance(value, Mapping):
        return dict(zip(each(value), each(value.values()), strict=True))
    if isinstance(value, AbstractSet) and not isinstance(value, MappingView):
        return frozenset(each(value))
    if isinstance(value, Sequence | Iterator | MappingView) and not isinstance(value, bytes):
        return each(value)
    return Opaque(f"<{type(value).__name__} object>")


def _has_rows(value: Any) -> bool:
    """Of SymPy's values. It writes a vector as a matrix of one column or row."""
    shape = value.shape if hasattr(value, "tolist") else ()
    return len(shape) > 1 and not (getattr(value, "is_Matrix", False) and 1 in shape)


def library_of(kind: Any) -> str:
    return str(getattr(kind, "__module__", "")).partition(".")[0]


def array_kind(value: object) -> str | None:
    """Which of `ARRAYS` this is, found without importing their libraries."""
    for kind in type(value).__mro__:
        if kind.__name__ in ARRAYS and library_of(kind) in ("numpy", "pandas"):
            return kind.__name__
    return None


def _stays(value: Any) -> bool:
    if array_kind(value) == "ndarray":  # masked and structured arrays are better off as lists
        return value.dtype.kind in "biufcmMSUO" and not hasattr(value, "mask")
    is_cell = type(value).__name__ in CELLS and library_of(type(value)) in ("datetime", "pandas")
    return is_cell or array_kind(value) is not None


def converted(kind: str, value: Any) -> Any:
    """`value` as that one of `ARRAYS`. Raises ValueError if it has no such form."""
    found = array_kind(value)
    if found == kind:
        return value
    if not (found or isinstance(value, list | tuple | dict)):
        raise ValueError(f"a single value is no {kind}")
    if kind == "ndarray":
        return _as_ndarray(
            list(zip(*value.values(), strict=True)) if type(value) is Frame else value
        )
    if found not in (None, "ndarray"):
        raise ValueError(f"a {found} is no {kind}")
    import pandas as pd

    try:
        if not found and _padded_size(kind, value) > MAX_PADDED:
            raise ValueError(f"it would make too large a {kind}")
        return getattr(pd, kind)(list(value) if isinstance(value, tuple) else value)
    except Exception as error:  # pandas has many ways to refuse
        raise ValueError(str(error)) from None


def _padded_size(kind: str, value: Any) -> int:
    """The most cells and labels that pandas could make of a list or a dict, by filling gaps."""
    items = list(value.values() if isinstance(value, dict) else value)
    keys = {key for x in items if isinstance(x, dict) for key in x}
    labels = [*keys, *(value if isinstance(value, dict) else ())]
    levels = max((len(x) for x in labels if isinstance(x, tuple)), default=1)
    if kind == "Series":
        return len(labels) * levels
    series = [x for x in items if array_kind(x) == "Series"]
    unaligned = sum(len(x) for x in series if not x.index.equals(series[0].index))
    longest = max((len(x) for x in items if isinstance(x, Sized)), default=1)
    return len(labels) * levels + len(items) * (len(keys) + unaligned + longest)


def _as_ndarray(value: Any) -> Any:
    import numpy as np

    if isinstance(value, dict):
        raise ValueError("a dict is no ndarray")
    if array_kind(value) or not _has_text(value):
        return np.array(value)
    # NumPy would turn numbers beside text into text, and give each text the room of the longest.
    cells = np.array(value, dtype=object)
    if not all(isinstance(x, str) for x in cells.flat):
        return cells
    longest = max(map(len, cells.flat), default=0)
    return cells if cells.size * longest > MAX_PADDED else cells.astype(str)


def _has_text(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(_has_text(x) for x in value if type(x) not in (int, float))
    return isinstance(value, str) or (array_kind(value) == "ndarray" and value.dtype.kind in "SU")
