"""Compare arrays, Series and DataFrames that are answers to parts."""

from fractions import Fraction
from typing import Any

from grader.student.nearness import near
from grader.student.plain import array_kind
from grader.student.quoting import as_code
from grader.student.tables import TableAnswer, is_only_numbered

FLOAT_SLACK = 1e-12  # as a share of a cell: in floats, 0.188 is not quite within 0.0005 of 0.1875


def same_table(got: TableAnswer, wanted: TableAnswer, tolerance: Fraction) -> bool:
    return agree(got.value, wanted.value, tolerance, any_order=wanted.any_order)


def agree(got: Any, wanted: Any, tolerance: Fraction, *, any_order: bool = False) -> bool:
    """Whether two tables, or like pieces of them, agree."""
    bound = float(tolerance) * (1 + FLOAT_SLACK)
    return near(got, wanted, bound, FLOAT_SLACK, any_order, not labels_count(wanted))


def has_row_labels(table: Any) -> bool:
    """An index with no name that counts from 0 only numbers the rows."""
    if array_kind(table) not in ("Series", "DataFrame"):
        return False
    return table.index.name is not None or list(table.index) != list(range(len(table)))


def labels_count(wanted: Any) -> bool:
    """Whether an answer needs the row labels of `wanted`, or those are only pandas' numbering.

    Sorting or filtering a DataFrame leaves numbers that depend on the route taken. A Series has no
    other place for its keys, and they may be the classes 0 and 1.
    """
    if array_kind(wanted) == "DataFrame":
        return not is_only_numbered(wanted)
    if array_kind(wanted) == "Series":
        return has_row_labels(wanted) or type(wanted.index).__name__ != "RangeIndex"
    return False


def has_doubtful_labels(wanted: Any) -> bool:
    """Whether 0, 1, … may be its keys, as in `pd.Series({0: 3, 1: 1})`, or only number its rows.

    A Series that was taken from a table has a name, and one that was grouped has a named index.
    """
    return array_kind(wanted) == "Series" and wanted.name is None and not labels_count(wanted)


def laid_out_like(got: TableAnswer, wanted: TableAnswer) -> TableAnswer:
    """`got` with its group keys where `wanted` has them: in the index, or in columns."""
    theirs, ours = got.value, wanted.value
    if array_kind(ours) == "Series":
        theirs = _keyed_by(list(ours.index.names), theirs)
    elif array_kind(ours) == "DataFrame" and theirs.columns.is_unique:
        if _are_columns(theirs.index.names, of=ours, not_of=theirs):
            theirs = theirs.reset_index()
        if _are_columns(ours.index.names, of=theirs, not_of=ours):
            theirs = theirs.set_index(list(ours.index.names))
    return got if theirs is got.value else TableAnswer(theirs, as_code(theirs), got.any_order)


def oriented_like(got: TableAnswer, wanted: TableAnswer, typed: Any) -> TableAnswer:
    """A flat list, which is how a SymPy vector arrives, as the one row or column that is wanted."""
    theirs, ours = got.value, wanted.value
    is_flat = isinstance(typed, list) and array_kind(theirs) == "ndarray" and theirs.ndim == 1
    if not (is_flat and ours.shape in ((theirs.size, 1), (1, theirs.size))):
        return got
    theirs = theirs.reshape(ours.shape)
    return TableAnswer(theirs, as_code(theirs), got.any_order)


def _keyed_by(keys: list[Any], series: Any) -> Any:
    """The same keys and values, if it has them by name and only in another order."""
    names = [*series.index.names, series.name]
    are_named = all(isinstance(name, str) for name in (*keys, *names[:-1]))
    if not are_named or names[:-1] == keys or len(set(names)) < len(names):
        return series
    has_the_keys = set(keys) < set(names) and len(set(keys)) == len(keys) == len(names) - 1
    return series.reset_index().set_index(keys).iloc[:, 0] if has_the_keys else series


def _are_columns(names: list[Any], *, of: Any, not_of: Any) -> bool:
    wanted = set(of.columns) - set(not_of.columns)
    return len(set(names)) == len(names) and set(names) <= wanted


def for_author(value: Any) -> Any:
    """A table answer as its array or table: a copy, which the author's code may change."""
    return value.value.copy() if isinstance(value, TableAnswer) else value
