"""Say where a wrong array or table first differs, without saying what belongs there."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from grader.authoring.table_answers import agree, has_row_labels, labels_count
from grader.student.nearness import near
from grader.student.plain import array_kind
from grader.student.quoting import brief
from grader.student.tables import TableAnswer

LONGEST_LABEL = 60
MOST_SEARCHED = 300  # rows, as each is compared with every other


def table_hint(got: TableAnswer, wanted: TableAnswer, tolerance: Fraction) -> str:
    theirs, ours = got.value, wanted.value
    if array_kind(ours) == "DataFrame":
        if cause := _column_fault(theirs, ours):
            return cause
        if theirs.columns.is_unique and set(theirs.columns) == set(ours.columns):
            theirs = theirs[list(ours.columns)]
    if theirs.shape != ours.shape:
        if theirs.shape[1:] == ours.shape[1:] and theirs.ndim == ours.ndim:
            return f"It has too {'many' if len(theirs) > len(ours) else 'few'} rows."
        return f"It has shape {theirs.shape}, and should have {ours.shape}."
    if agree(theirs, ours, tolerance, any_order=True):
        return "It has the right rows, but in another order."
    if labels_count(ours) and (cause := _label_fault(theirs, ours)):
        return cause
    if wanted.any_order:
        if not (labels_count(ours) and ours.index.is_unique and theirs.index.is_unique):
            return _row_fault(theirs, ours, tolerance)
        ours = ours.reindex(theirs.index)
    elif labels_count(ours) and not near(list(theirs.index), list(ours.index)):
        if agree(theirs.to_numpy(), ours.to_numpy(), tolerance):
            return "It has the right values, but their labels are in another order."
        return "Its rows are in another order."
    return _cell_fault(theirs, ours, tolerance)


def _column_fault(theirs: Any, ours: Any) -> str | None:
    for name in ours.columns:
        if name not in list(theirs.columns):
            return f"It lacks the column {_text(name)}."
    for name in theirs.columns:
        if name not in list(ours.columns):
            return f"It should not have the column {_text(name)}."
    return None


def _label_fault(theirs: Any, ours: Any) -> str | None:
    if agree(theirs.index.to_numpy(), ours.index.to_numpy(), Fraction(0), any_order=True):
        return None
    if not has_row_labels(theirs):
        return "Its rows have lost their labels. Keep them as its index."
    known = set(ours.index)
    extra = [label for label in theirs.index if label not in known]
    return f"It should have no row {_text(extra[0])}." if extra else "It repeats a row's label."


def _row_fault(theirs: Any, ours: Any, tolerance: Fraction) -> str:
    """The first row that is like none of ours."""
    got, wanted = _cells(theirs).tolist(), _cells(ours).tolist()
    for place, row in enumerate(got if len(got) <= MOST_SEARCHED else ()):
        if not any(agree(_known(row), _known(other), tolerance) for other in wanted):
            return f"The row at position {place} is not right."
    return "Its rows are not the right ones, in any order."


def _cell_fault(theirs: Any, ours: Any, tolerance: Fraction) -> str:
    place = next(_differing(_cells(theirs), _cells(ours), tolerance), None)
    if place is None:
        return ""
    if array_kind(theirs) == "ndarray":
        where = f"at {list(place)}"
    else:
        row = _text(theirs.index[place[0]]) if labels_count(ours) else f"position {place[0]}"
        where = f"in row {row}" if labels_count(ours) else f"in the row at {row}"
        where += f", column {_text(theirs.columns[place[1]])}" if theirs.ndim == 2 else ""
    got, wanted = _cells(theirs)[place], _cells(ours)[place]
    found = f"The first cell that is not right is {where}, where you have {_text(got)}."
    if isinstance(wanted, float) and any(got == round(wanted, n) != 0 for n in range(1, 13)):
        return f"{found} It has too few digits: do not round."
    return found


def _differing(got: Any, wanted: Any, tolerance: Fraction) -> Iterator[tuple[int, ...]]:
    import numpy as np

    for place in np.ndindex(wanted.shape):
        if not agree(_known(got[place]), _known(wanted[place]), tolerance):
            yield place


def _cells(table: Any) -> Any:
    return table.astype(object) if array_kind(table) == "ndarray" else table.to_numpy(dtype=object)


def _known(cell: Any) -> Any:
    """The cell, or the cells of a row, with None for whatever marks a missing value."""
    if isinstance(cell, list):
        return list(map(_known, cell))
    return None if type(cell).__name__ in ("NAType", "NaTType") or cell != cell else cell


def _text(cell: Any) -> str:
    return brief(cell, LONGEST_LABEL, cell=True)
