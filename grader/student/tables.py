"""An array, a Series or a DataFrame as an answer."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from grader.student.plain import Opaque, array_kind, converted, plain
from grader.student.quoting import as_code

MOST_CELLS = 10_000
SHOWN = 400  # characters


class NotATable(ValueError):
    """The message says why, or is empty if the value is of another kind altogether."""


@dataclass(frozen=True, repr=False)
class TableAnswer:
    """Unlike its `value`, it can be hashed and compared with `==`. Its repr is its code."""

    value: Any = field(compare=False)
    code: str
    any_order: bool

    @cached_property
    def atoms(self) -> list[Any]:
        """Its cells, row by row: numbers as Fractions or ints, and all else as text."""
        return [_atom(plain(cell)) for cell in cells_of(self.value)]

    def __repr__(self) -> str:
        return self.code

    def __str__(self) -> str:
        return f"{self.code[:SHOWN]}…" if len(self.code) > SHOWN else self.code


def read_table(kind: str, value: Any, *, any_order: bool) -> TableAnswer:
    if isinstance(value, Opaque) and value.too_large:
        raise NotATable("It is far too large.")
    try:
        table = converted(kind, _with_dimensions_of(kind, value))
    except NotATable:
        raise
    except (ValueError, TypeError):  # a tuple of lists cannot be a label
        raise NotATable from None
    if table.size > MOST_CELLS:
        raise NotATable(f"It has {table.size:,} cells, and an answer has at most {MOST_CELLS:,}.")
    _refuse_odd_cells(table)
    return TableAnswer(table, as_code(table), any_order)


def _refuse_odd_cells(table: Any) -> None:
    for cell in cells_of(table):
        if cell is ...:
            raise NotATable("Part of it is still `...`.")
        if isinstance(cell, Opaque | list | dict | frozenset) or array_kind(cell):
            raise NotATable("Each cell must hold one number, text or date.")


def _with_dimensions_of(kind: str, value: Any) -> Any:
    """A Series says the same as a DataFrame of one column, or as its own `reset_index()`."""
    found = array_kind(value)
    if (kind, found) == ("Series", "DataFrame") and value.shape[1] == 1:
        return value.iloc[:, 0]
    if (kind, found) == ("Series", "DataFrame") and _may_have_keys_in_columns(value):
        _refuse_odd_cells(value)
        return value.set_index(list(value.columns[:-1])).iloc[:, 0]
    return value.to_frame() if (kind, found) == ("DataFrame", "Series") else value


def _may_have_keys_in_columns(frame: Any) -> bool:
    return bool(frame.shape[1] > 1 and frame.columns.is_unique and is_only_numbered(frame))


def is_only_numbered(frame: Any) -> bool:
    """Whether its index is what sorting and filtering leave of pandas' own numbering."""
    return frame.index.name is None and frame.index.dtype.kind in "iu"


def cells_of(table: Any) -> Any:
    return table.flat if array_kind(table) == "ndarray" else table.to_numpy(dtype=object).flat


def _atom(cell: Any) -> Any:
    if isinstance(cell, float) and math.isfinite(cell):
        return Fraction(repr(cell))
    return cell if isinstance(cell, int | Fraction) else str(cell)
