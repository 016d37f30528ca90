"""Read an answer as a student typed it. The self-check and the judge both use this parser.

A shape is plain data, so that it can stand in a notebook:
`("number",)`, `("count",)`, `("word",)`, `("choice", *options)`, `("list", item)`,
`("tuple", *items)`, `("set", item)`, `("dict", key, value)`, `("formula", *variables)`, or one of
`ARRAYS`, as in `("Series",)` and `("Series", ANY_ORDER)`.

`describe` also names what a function must return. For that it takes `("either", *shapes)`,
`("None",)`, and any noun, as in `("string",)`.
"""

import math
import re
from fractions import Fraction
from typing import Any

from grader.student.plain import ARRAYS
from grader.student.quoting import brief

Shape = tuple[Any, ...]

ANY_ORDER = "any order"
ROW = ("list", ("number",))
ROWS = ("list", ROW)

DECIMAL = r"[+-]?(?:\d{1,40}(?:[.,]\d{0,40})?|[.,]\d{1,40})(?:e[+-]?\d{1,2})?"
NUMBER = re.compile(rf"({DECIMAL})(?:\s*/\s*({DECIMAL}))?\s*(%?)", re.ASCII | re.IGNORECASE)
GROUPED = re.compile(r"(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)", re.ASCII)
TYPESET = str.maketrans("−–—\u00a0\u2009\u202f", "---   ")
LOOKALIKES = str.maketrans("асе", "ace")  # Cyrillic


class Unreadable(ValueError):
    """The answer is there, but not in a form that has one clear meaning."""


def is_blank(value: Any) -> bool:
    """Whether `value` is still a stub."""
    if isinstance(value, list | tuple | frozenset) and value:
        return all(map(is_blank, value))
    return value is ... or value is None or (isinstance(value, str) and value.strip() == "...")


def read(shape: Shape, value: Any) -> Any:
    """Return plain `value` as a Fraction, int, str, Term or TableAnswer, or a collection."""
    kind, *inner = shape
    if value is ...:
        raise Unreadable("Part of it is still `...`.")
    if kind in ARRAYS:
        return _table(shape, value)
    if kind in ("list", "tuple"):
        if isinstance(value, frozenset):
            raise Unreadable("Order matters here and a set has none. Use ( ) instead of { }.")
        items = _items(inner[0], value)
        shapes = inner if kind == "tuple" else inner * len(items)
        if len(items) != len(shapes):
            raise _not(shape, value)
        return tuple(map(read, shapes, items))
    if kind == "set":
        return frozenset(read(inner[0], item) for item in _items(inner[0], value))
    if kind == "dict":
        return _mapping(shape, value)
    if isinstance(value, list | tuple | frozenset) and len(value) == 1:
        return read(shape, *value)
    if kind == "formula":
        return _formula(shape, value)
    return _number(shape, value) if kind in ("number", "count") else _word(shape, value)


def _items(item: Shape, value: Any) -> list[Any]:
    if isinstance(value, str) and item == ("count",):
        _refuse_unclear_comma(value, "Write {whole} for one number, or {apart} for several.")
    if isinstance(value, str) and item[0] in ("count", "choice"):
        return [word for word in re.split(r"""[\s,;(){}\[\]'"]+""", value) if word]
    if isinstance(value, str) and item == ("number",) and re.search(r",\s|;", value):
        return re.split(r",\s|;", value.strip().strip("()[]{}"))
    if value == {}:
        return []
    if not isinstance(value, list | tuple | frozenset):
        return [value]
    flat = value and not any(isinstance(x, list | tuple | frozenset) for x in value)
    return [value] if flat and item[0] == "tuple" else list(value)


def _mapping(shape: Shape, value: Any) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise _not(shape, value)
    entries = {read(shape[1], key): read(shape[2], item) for key, item in value.items()}
    if len(entries) < len(value):
        raise Unreadable("One key is given twice.")
    return {key: item for key, item in entries.items() if item != frozenset()}


def _number(shape: Shape, value: Any) -> Fraction | int:
    if isinstance(value, tuple) and value and all(type(x) in (int, float) for x in value):
        raise Unreadable(
            f"Expected {describe(shape)}, but found {brief(value)}. Python reads a bare comma as "
            "a tuple. Write decimals with a point, as in 0.25, and a thousand as 1000."
        )
    if isinstance(value, str):
        _refuse_unclear_comma(value, "Write {whole} for thousands, or use a point for decimals.")
    if isinstance(value, float) and math.isfinite(value):
        number = Fraction(repr(value))
    elif isinstance(value, int | Fraction):
        number = Fraction(value)
    elif isinstance(value, str) and (match := NUMBER.fullmatch(value.translate(TYPESET).strip())):
        top, bottom = (Fraction((text or "1").replace(",", ".")) for text in match.group(1, 2))
        if shape == ("count",) and "," in value:  # "2,0" may be two numbers
            raise _not(shape, value)
        if not bottom:
            raise Unreadable("It divides by zero.")
        number = top / bottom / (100 if match[3] else 1)
    else:
        raise _not(shape, value)
    if abs(number) > 10**100 or number.denominator > 10**400:
        raise Unreadable("That number has too many digits.")
    if shape == ("number",):
        return number
    if number.denominator != 1:
        raise _not(shape, value)
    return int(number)


def _formula(shape: Shape, value: Any) -> Any:
    from grader.student.formulas import NotAFormula, number_term, parse_formula

    if type(value) in (int, float, Fraction):
        return number_term(Fraction(_number(("number",), value)))
    if not isinstance(value, str):
        raise _not(shape, value)
    try:
        return parse_formula(value, shape[1:])
    except NotAFormula as error:
        raise Unreadable(str(error)) from None


def _table(shape: Shape, value: Any) -> Any:
    from grader.student.tables import NotATable, read_table

    try:
        return read_table(shape[0], value, any_order=ANY_ORDER in shape)
    except NotATable as error:
        raise (Unreadable(str(error)) if error.args else _not(shape, value)) from None


def _refuse_unclear_comma(text: str, advice: str) -> None:
    """Some write a thousand as 1,000, and others write one that way."""
    if match := GROUPED.search(text):
        typed = match[0][:40]
        advice = advice.format(whole=typed.replace(",", ""), apart=typed.replace(",", ", "))
        raise Unreadable(f"The comma in {typed} can be read in two ways. {advice}")


def _word(shape: Shape, value: Any) -> str:
    if isinstance(value, str) or (isinstance(value, int) and abs(value) < 10**9):
        typed = str(value).strip().casefold()
        if shape == ("word",):
            return typed
        for option in shape[1:]:
            if option.casefold() in (typed, typed.strip("().").translate(LOOKALIKES)):
                return str(option)
    raise _not(shape, value)


def _not(shape: Shape, value: Any) -> Unreadable:
    return Unreadable(f"Expected {describe(shape)}, but found {brief(value)}.")


def describe(shape: Shape, *, many: bool = False) -> str:
    """Name a shape in words, such as "a set of whole numbers"."""
    kind, *inner = shape
    if kind == "choice":
        return ("choices from " if many else "one of ") + ", ".join(f'"{x}"' for x in inner)
    if kind == "formula":
        return f"{'formulas' if many else 'a formula'} in quotes, using {', '.join(inner)}"
    if kind in ARRAYS:
        noun = "NumPy array" if kind == "ndarray" else kind
        order = ", with rows in any order" if ANY_ORDER in inner else ""
        return (f"{noun.removesuffix('s')}s" if many else f"a {noun}") + order
    if kind == "either":
        return " or ".join(describe(option, many=many) for option in inner)
    if kind == "None":
        return "None"
    noun = "whole number" if kind == "count" else kind
    rest = ""
    if shape == ROWS:
        rest = " of rows"
    elif kind == "dict" and inner:
        rest = f" from {describe(inner[0], many=True)} to {describe(inner[1], many=True)}"
    elif len(set(inner)) > 1:
        rest = f" ({'; then '.join(map(describe, inner))})"
    elif inner:
        size = f"{len(inner)} " if kind == "tuple" else ""
        rest = f" of {size}{describe(inner[0], many=True)}"
    return f"{noun}s{rest}" if many else f"a {noun}{rest}"


def show(value: Any) -> str:
    """Write a value as a person would: 3/16, 0.188, {2, 6}."""
    if isinstance(value, Fraction):
        decimal = 10**30 % value.denominator == 0
        if value.denominator > (16 if decimal else 10**6):
            return f"{float(value):.10g}"
        return str(value) if value.denominator not in (5, 10) else str(float(value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{show(k)}: {show(value[k])}" for k in _ordered(value)) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(map(show, _ordered(value))) + "}"
    if isinstance(value, list | tuple):
        return "(" + ", ".join(map(show, value)) + ")"
    return str(value)


def _ordered(items: Any) -> list[Any]:
    return sorted(items, key=lambda x: (0, x) if isinstance(x, int | Fraction) else (1, show(x)))
