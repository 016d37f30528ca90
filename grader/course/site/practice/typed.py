"""Turn the text of a form's field into plain data, which is then read as a notebook's value is.

This only finds where entries begin and end. What an entry means is left to `student.answers`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from fractions import Fraction
from itertools import accumulate
from typing import Any

from grader.authoring.expressions import Expression
from grader.authoring.table_answers import has_row_labels
from grader.student.answers import NUMBER, TYPESET, Shape, Unreadable, describe, read
from grader.student.formulas import NotAFormula, parse_formula
from grader.student.plain import ARRAYS, array_kind
from grader.student.tables import cells_of

LONGEST = 4000  # characters
DEPTHS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
QUOTED = re.compile(r"""["'“„«‘]([^"'“”„«»‘’]*)["'”“»’]""")
FRACTION = re.compile(r"Fraction\(\s*(-?\d+)\s*,\s*(\d+)\s*\)")
NOTHING = ("", "set()", "∅")
# The first that occurs parts the entries. So a comma between digits is a decimal one if it can be.
SEPARATORS = (r"\s*[;\n][;\s]*", r"\s*\t\s*", r"\s*,\s+|\s+,")
SPACE, COMMA = r"(?<![/\s])\s+(?![/%\s])", ","
NUMERIC, COLLECTIONS = ("number", "count"), ("list", "tuple", "set", "dict")


def value_of(shape: Shape, text: str, like: Any = None) -> Any:
    """Raises `Unreadable`. A table takes its dimensions and the types of its labels from `like`."""
    if len(text) > LONGEST:
        raise Unreadable(f"An answer can have at most {LONGEST} characters.")
    text = FRACTION.sub(r"\1/\2", text.replace("\r", "")).strip()
    return _table(text, like) if shape[0] in ARRAYS else _value(shape, text)


def _value(shape: Shape, text: str) -> Any:
    kind, *inner = shape
    text = text.strip()
    if kind == "dict":
        return _mapping(shape, text)
    if kind == "tuple":
        entries = _entries(_unwrapped(text), inner, fixed=True)
        if len(entries) != len(inner):
            raise Unreadable(f"This needs {len(inner)} entries, and you gave {len(entries)}.")
        return tuple(map(_value, inner, entries))
    if kind in COLLECTIONS:
        return [_value(inner[0], entry) for entry in _members(inner[0], text)]
    text = _unquoted(text)
    return _number(text) if kind in NUMERIC else text


def _number(text: str) -> str | Fraction:
    """A notebook would work out `1 - 0.9**5`, so this does too."""
    if _is_number(text):
        return text
    try:
        return Expression(parse_formula(text, ()), ()).at()
    except NotAFormula:
        return text
    except ArithmeticError:
        raise Unreadable("That has no value as an ordinary number.") from None


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text.translate(TYPESET)))


def _members(item: Shape, text: str) -> list[str]:
    inside = _unwrapped(text)
    if inside in NOTHING:
        return []
    if item[0] in COLLECTIONS and DEPTHS.keys().isdisjoint(inside):  # commas are a member's own
        return _split(inside, SEPARATORS[0])
    return _entries(inside, [item])


def _mapping(shape: Shape, text: str) -> dict[Any, Any]:
    inside = _unwrapped(text)
    if inside in NOTHING:
        return {}
    # A value may hold commas without brackets, so one starts a pair only before a key.
    pairs = _split(inside, r"\n|[,;](?=(?:[^,:;\n]*|\s*\([^()]*\)\s*):)")
    entries = {}
    for pair in pairs:
        match _split(pair, ":"):
            case [key, value]:
                key, value = _value(shape[1], key), _value(shape[2], value.rstrip(",;"))
                entries[read(shape[1], key)] = value
            case _:
                raise Unreadable(f"Expected {describe(shape)}. Write each entry as key: value.")
    if len(entries) < len(pairs):
        raise Unreadable("One key is given twice.")
    return entries


def _entries(text: str, shapes: list[Shape], *, fixed: bool = False) -> list[str]:
    """With `fixed`, there is one shape for each entry. Otherwise all entries have the one shape."""
    kinds = {shape[0] for shape in shapes}
    text = text.removesuffix(",")
    if fixed and len(shapes) == 1:
        return [text]
    if not kinds & {"number", *COLLECTIONS}:
        separators: tuple[str, ...] = (SEPARATORS[0], COMMA)
    else:
        separators = SEPARATORS
    for separator in separators:
        if (entries := _split(text, separator)) != [text]:
            return entries
    words = _split(text, SPACE)
    are_numbers = all(map(_is_number, words))
    if len(words) > 1 and (are_numbers or kinds <= {"choice", *COLLECTIONS}):
        return words
    if not fixed and "," in text and _is_number(text):
        raise Unreadable(
            "That comma can be read in two ways. Put a space after it if it parts two numbers, "
            "or write the decimal with a point."
        )
    return _split(text, COMMA)


def _split(text: str, separator: str) -> list[str]:
    """Split at the separators that stand outside all brackets, and drop empty pieces."""
    depths, start, pieces = list(_depths(text)), 0, []
    for found in re.finditer(separator, text):
        if not depths[found.start()]:
            pieces.append(text[start : found.start()])
            start = found.end()
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]


def _depths(text: str) -> Iterator[int]:
    return accumulate(DEPTHS.get(character, 0) for character in text)


def _unwrapped(text: str) -> str:
    """Without a pair of brackets that holds all of it."""
    *inside, last = list(_depths(text)) or [0]
    return text[1:-1].strip() if inside and all(x > 0 for x in inside) and not last else text


def _unquoted(text: str) -> str:
    return match[1].strip() if (match := QUOTED.fullmatch(text)) else text


def _table(text: str, like: Any) -> Any:
    words = _words_in(like)
    if array_kind(like) == "ndarray":
        return _array(text, like.ndim, words)
    import pandas as pd

    if like.ndim == 1 and not has_row_labels(like) and ":" not in text:
        return pd.Series(_array(text, 1, words))
    rows = [_row(line, words) for line in _split(text, "\n")]
    header, *rows = [[None], *rows] if like.ndim == 1 else rows or [[]]
    widths = set(map(len, rows))
    if len(widths) != 1 or min(widths) < len(header):
        raise Unreadable("Write one row on each line, with as many cells in each as in the others.")
    labels = min(widths) - len(header)  # the cells of a row that have no heading
    table = pd.DataFrame([row[labels:] for row in rows], columns=header)
    if labels:
        table.index = pd.Index([tuple(row[:labels]) if labels > 1 else row[0] for row in rows])
    return table.squeeze(axis=1) if like.ndim == 1 else table


def _array(text: str, dimensions: int, words: dict[str, Any]) -> Any:
    if not dimensions:
        return _cell(text, words)
    if dimensions == 1:
        return _row(_unwrapped(text), words)
    return [_array(x, dimensions - 1, words) for x in _members(("list",), text)]


def _row(line: str, words: dict[str, Any]) -> list[Any]:
    """Unlike the entries of a list, cells may be words with only spaces between them."""
    line = re.sub(r"\||:\s", ";", line)
    spaced = _split(line, SPACE)
    is_plain = all(x in words or (_is_number(x) and not x.endswith(",")) for x in spaced)
    cells = spaced if is_plain and len(spaced) > 1 else _entries(line, [("number",)])
    return [_cell(x, words) for x in cells]


def _cell(text: str, words: dict[str, Any]) -> Any:
    text = _unquoted(text)
    if text in words:
        return words[text]
    with suppress(Unreadable):
        number = read(("number",), _number(text))
        return int(number) if number.denominator == 1 else float(number)
    return {"nan": float("nan"), "true": True, "false": False}.get(text.casefold(), text)


def _words_in(table: Any) -> dict[str, Any]:
    """The labels and cells that are text or dates, by how they are typed."""
    values = list(cells_of(table))
    for axis in getattr(table, "axes", ()):
        values += [*axis.names, *(x for n in range(axis.nlevels) for x in axis.unique(n))]
    words = (x for x in values if isinstance(x, str | date))
    return {str(x).removesuffix(" 00:00:00"): x for x in words}
