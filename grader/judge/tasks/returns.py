"""Fit what a student's function returned to the solution's return annotation.

Checks can then do arithmetic on it, and a crash in a check is known to be the author's fault.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from types import GenericAlias, NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from grader.authoring.annotations import (
    asks_for_arrays,
    dtype_asked,
    kind_asked,
    option_for,
    with_dtype,
    without_arrays,
)
from grader.authoring.parts import shape_of
from grader.sandbox.wire import LIMITS
from grader.student.answers import ROW, ROWS, Shape, describe
from grader.student.nearness import is_finite
from grader.student.plain import ARRAYS, Frame, Opaque, array_kind, converted
from grader.student.quoting import brief

KINDS: dict[Any, str] = {
    float: "number",
    Fraction: "number",
    int: "count",
    NoneType: "None",
    bool: "bool",
    str: "string",
    list: "list",
    tuple: "tuple",
    set: "set",
    frozenset: "set",
    dict: "dict",
    Frame: "DataFrame",
    Hashable: "single label",
}
NUMBERS = {bool, int, float, Fraction, NoneType}  # in an array, None is NaN
ALIKE_TIMES = (
    ("date", "datetime", "Timestamp"),
    ("timedelta", "Timedelta"),
    ("time",),
    ("Period",),
)


class Misfit(Exception):
    """`value` is not of the type `annotation`. `place` holds the subscripts that lead to it."""

    def __init__(self, annotation: Any, value: Any, place: str) -> None:
        self.annotation, self.value, self.place = annotation, value, place

    def explained(self, whole: Any) -> str:
        """What came back and what to return instead, for a function annotated with `whole`."""
        if isinstance(self.value, Opaque) and self.value.too_large:
            return f"that is over the limit of {LIMITS}. Return {_wanted(whole)} within it."
        found, wanted = _found(self.value), _wanted(whole)
        if self.place:
            belongs = _described(self.annotation)
            return f"at {self.place} it has {found}, not {belongs}. Return {wanted}."
        hint = " Is a `return` missing?" if self.value is None else ""
        return f"that is {found}. Return {wanted}.{hint}"


def fit(annotation: Any, value: Any, place: str = "") -> Any:
    """Return `value` with its lists, tuples, arrays and whole floats as `annotation` has them."""
    if not asks_for_arrays(annotation):
        return _fit(annotation, without_arrays(value), place)
    if asked := kind_asked(annotation):
        return _fit_array(annotation, asked, value, place)
    if get_origin(annotation) in (Union, UnionType):
        if option := option_for(get_args(annotation), value):
            with suppress(Misfit):
                return fit(option, value, place)
    elif array_kind(value) == "ndarray" and value.ndim:
        value = list(value)
    return _fit(annotation, value, place, fit)


def _fit(
    annotation: Any, value: Any, place: str, inner_fit: Callable[..., Any] | None = None
) -> Any:
    """`inner_fit` is for the items, if there are arrays among them."""
    inner_fit = inner_fit or _fit
    kind, args = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        misfits = []
        for option in args:
            try:
                return inner_fit(option, value, place)
            except Misfit as misfit:
                misfits.append(misfit)
        if inner := [misfit for misfit in misfits if misfit.place != place]:
            raise inner[0]
    elif kind in (float, Fraction, int, bool):
        if is_finite(value):
            if kind in (float, Fraction):
                return value
            if value == kind(value):
                return kind(value)
    elif kind in (list, tuple, set, frozenset):
        unordered = kind in (set, frozenset) and isinstance(value, frozenset)
        if unordered or isinstance(value, list | tuple):
            items = args if _is_fixed(kind, args) else (args[:1] or (Any,)) * len(value)
            if len(items) == len(value):
                return kind(
                    map(inner_fit, items, value, (f"{place}[{n}]" for n in range(len(value))))
                )
    elif kind is dict:
        if isinstance(value, dict):
            keys, items = args or (Any, Any)
            return {
                inner_fit(keys, key, f"{place}.keys()"): inner_fit(
                    items, item, f"{place}[{brief(key, 40)}]"
                )
                for key, item in value.items()
            }
    elif kind is Hashable or isinstance(kind, TypeVar):
        if isinstance(value, str | int | float | Fraction):
            return value
    elif kind in (str, NoneType):
        if isinstance(value, kind):
            return value
    elif inner_fit is fit and kind in (Sequence, Iterable, Mapping):
        return fit(GenericAlias(dict if kind is Mapping else list, args), value, place)
    elif not isinstance(value, Opaque):
        return value
    raise Misfit(annotation, value, place)


def _fit_array(annotation: Any, kind: str, value: Any, place: str) -> Any:
    if kind not in ARRAYS:
        if kind_asked(type(value)) in next(x for x in ALIKE_TIMES if kind in x):
            return value
        raise Misfit(annotation, value, place)
    with suppress(ValueError):
        array = converted(kind, value)
        if kind != "ndarray":
            return array
        if array.ndim:  # a single number would broadcast to any shape
            return with_dtype(annotation, _numeric(array))
    raise Misfit(annotation, value, place)


def _numeric(array: Any) -> Any:
    """An array of objects that are all numbers as one of numbers, on which NumPy can work."""
    if array.dtype != object:
        return array
    kinds = set(map(type, array.flat))
    if Opaque in kinds:
        raise ValueError("not plain data")
    with suppress(OverflowError):
        for dtype, allowed in (bool, {bool}), (int, {bool, int}), (float, NUMBERS):
            if kinds <= allowed:
                return array.astype(dtype)
    return array


def _is_fixed(kind: Any, args: tuple[Any, ...]) -> bool:
    return kind is tuple and bool(args) and ... not in args


def _wanted(annotation: Any) -> str:
    is_rows = shape_of(annotation, _single_result) in (ROW, ROWS)
    return _described(annotation) + (", or an array" if is_rows else "")


def _described(annotation: Any) -> str:
    words = describe(shape_of(annotation, _single_result))
    dtype = dtype_asked(annotation)
    return f"{words} of {dtype.__name__}" if dtype else words


def _single_result(annotation: Any) -> Shape:
    kind = get_origin(annotation) or annotation
    if kind in (Union, UnionType):
        return ("either", *(shape_of(option, _single_result) for option in get_args(annotation)))
    if asked := kind_asked(annotation):
        return (asked.replace("ndarray", "NumPy array"),)
    return (KINDS.get(Hashable if isinstance(kind, TypeVar) else kind, "plain value"),)


def _found(value: Any) -> str:
    if kind := array_kind(value):
        return (
            f"an array of shape {value.shape} and dtype {value.dtype}"
            if kind == "ndarray"
            else f"a {kind}"
        )
    if not isinstance(value, list | tuple | str | dict | frozenset):
        return brief(value, 60)
    kind = describe((KINDS[type(value)],))
    if isinstance(value, list | tuple):
        return f"{kind} of 1 item" if len(value) == 1 else f"{kind} of {len(value)} items"
    return kind
