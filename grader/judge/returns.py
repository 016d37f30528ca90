"""Fit what a student's function returned to the solution's return annotation.

Checks can then do arithmetic on it, and a crash in a check is known to be the author's fault.
"""

from collections.abc import Hashable
from fractions import Fraction
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from grader.student.nearness import is_finite
from grader.student.plain import Opaque


class Misfit(Exception):
    """The value is not of the annotated type."""


def fit(annotation: Any, value: Any) -> Any:
    """Return `value` with its lists, tuples and whole floats as `annotation` has them."""
    kind, args = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        for option in args:
            try:
                return fit(option, value)
            except Misfit:
                pass
    elif kind in (float, Fraction, int, bool):
        if is_finite(value):
            if kind in (float, Fraction):
                return value
            if value == kind(value):
                return kind(value)
    elif kind in (list, tuple, set, frozenset):
        unordered = kind in (set, frozenset) and isinstance(value, frozenset)
        if unordered or isinstance(value, list | tuple):
            fixed = kind is tuple and args and ... not in args
            items = args if fixed else (args[:1] or (Any,)) * len(value)
            if len(items) == len(value):
                return kind(map(fit, items, value))
    elif kind is dict:
        if isinstance(value, dict):
            keys, items = args or (Any, Any)
            return {fit(keys, key): fit(items, item) for key, item in value.items()}
    elif kind is Hashable or isinstance(kind, TypeVar):
        if isinstance(value, str | int | float | Fraction):
            return value
    elif kind in (str, NoneType):
        if isinstance(value, kind):
            return value
    elif not isinstance(value, Opaque):
        return value
    raise Misfit


def describe(annotation: Any) -> str:
    """Name a return annotation in words."""
    kind, args = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return " or ".join(map(describe, args))
    if kind is tuple and args and ... not in args:
        return f"({', '.join(map(describe, args))})"
    if kind in (list, tuple, set, frozenset, dict):
        noun = {tuple: "list", frozenset: "set"}.get(kind, kind.__name__)
        items = [arg for arg in args if arg is not ...]
        return f"a {noun} in which each value is {describe(items[-1])}" if items else f"a {noun}"
    if kind is Hashable or isinstance(kind, TypeVar):
        return "a single label"
    words = {int: "a whole number", str: "a string", bool: "True or False", NoneType: "None"}
    return "a finite number" if kind in (float, Fraction) else words.get(kind, "plain data")
