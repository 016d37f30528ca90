"""Reduce whatever student code produced to plain data."""

import numbers
import re
from collections.abc import Iterator, Mapping, MappingView, Sequence
from collections.abc import Set as AbstractSet
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

MAX_ITEMS = 200_000
MAX_DEPTH = 40
SCALARS = frozenset({type(None), type(...), bool, int, float, str, Fraction})


class Opaque:
    """Stands for a value that is not plain data. It equals nothing but itself."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


class Frame(dict[Any, Any]):
    """A DataFrame's columns. It is a dict, which a message can call by its right name."""


def plain(value: object) -> Any:
    """Return `value` as scalars, lists, tuples, frozensets, dicts and `Opaque`s.

    Subclasses lose their methods, so an object that claims to equal everything gains nothing.
    """
    if type(value) in SCALARS:
        return value
    try:
        return _reduce(value, MAX_DEPTH, [MAX_ITEMS])
    except OverflowError:
        return Opaque(f"<{type(value).__name__}, too large or too deeply nested>")
    except Exception:
        return Opaque(f"<{type(value).__name__} object>")


def _reduce(value: Any, depth: int, room: list[int]) -> Any:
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
        return [x if type(x) in SCALARS else _reduce(x, depth - 1, room) for x in taken]

    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return tuple(each(value))
    if isinstance(value, float):
        return float(value)
    library = type(value).__module__.partition(".")[0]
    if library == "numpy" and isinstance(value, numbers.Real) and value.dtype.kind == "f":  # type: ignore[attr-defined]
        return float(str(value))  # the text is the shortest for the float's own width
    if library == "pandas" and hasattr(value, "columns"):
        return Frame(_reduce(value.to_dict("list"), depth - 1, room))
    if library in ("numpy", "pandas") and hasattr(value, "tolist"):
        if value.size > room[0]:
            raise OverflowError
        if value.dtype.kind == "f" and value.dtype.itemsize < 8:
            value = value.astype(str).astype(float)
        return _reduce(value.tolist(), depth - 1, room)
    if isinstance(value, str):
        return str.__str__(value)[:]
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal) and re.fullmatch(r"-?[\d.]{1,80}", str(value)):
        return Fraction(value)
    if library == "sympy" and hasattr(value, "__len__"):  # a matrix, a tuple or a finite set
        return frozenset(each(value)) if hasattr(value, "is_FiniteSet") else each(value)
    if isinstance(value, Decimal) or (library == "sympy" and value.is_number):
        return float(value)
    if isinstance(value, Mapping):
        return dict(zip(each(value), each(value.values()), strict=True))
    if isinstance(value, AbstractSet) and not isinstance(value, MappingView):
        return frozenset(each(value))
    if isinstance(value, Sequence | Iterator | MappingView) and not isinstance(value, bytes):
        return each(value)
    return Opaque(f"<{type(value).__name__} object>")
