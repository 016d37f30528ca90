"""Compare arrays and tables, and say where they first differ."""

import re
from collections.abc import Callable
from typing import Any

from grader.student.nearness import TOLERANCE, is_finite, near
from grader.student.plain import SCALARS, array_kind, converted, library_of
from grader.student.quoting import brief, is_default_index

Agree = Callable[[Any, Any], Any]  # which cells of two vectors are near


def mismatch(
    got: Any,
    wanted: Any,
    tolerance: float = TOLERANCE,
    relative: float | None = None,
    any_order: bool = False,
    ignore_index: bool = False,
) -> str | None:
    """How `got` first differs from an array or a table, in words that follow "the result".

    Missing values equal each other. Dtypes, the order of columns, and the names of a Series and
    of an index do not count.
    """
    import numpy as np

    kind = str(array_kind(wanted))
    if kind == "ndarray" and not wanted.ndim and type(got) in SCALARS:
        got = np.array(got)
    try:
        got = converted(kind, got)
    except ValueError:
        return f"should be {'an array' if kind == 'ndarray' else f'a {kind}'}, not {brief(got, 60)}"

    def agree(theirs: Any, ours: Any) -> Any:
        return _agreeing(theirs, ours, tolerance, relative)

    if kind == "ndarray":
        return _array_mismatch(np.asarray(got), np.asarray(wanted), agree, any_order)
    if any_order and kind == "DataFrame" and is_default_index(wanted.index):
        ignore_index = True  # it only numbers the rows. A Series' 0 and 1 may be classes
    return _table_mismatch(got, wanted, agree, any_order, ignore_index)


def _array_mismatch(got: Any, wanted: Any, agree: Agree, any_order: bool) -> str | None:
    import numpy as np

    if got.shape == (0,) == wanted.shape[:1]:  # a list of no rows has no width
        return None
    if got.shape != wanted.shape:
        return f"should have shape {wanted.shape}, not {got.shape}"
    if any_order and wanted.ndim and wanted.size:
        theirs, ours = (list(x.reshape(len(x), -1).T) for x in (got, wanted))
        row, _ = _unmatched_row(theirs, ours, [agree] * len(ours))
        return None if row is None else f"lacks {_cell_text(wanted[row])}"
    differing = np.flatnonzero(~agree(got.ravel(), wanted.ravel()))
    if not differing.size:
        return None
    place = tuple(map(int, np.unravel_index(differing[0], wanted.shape)))
    return f"should have {_cell_text(wanted[place])} at {list(place)}, not {_cell_text(got[place])}"


def _table_mismatch(
    got: Any, wanted: Any, agree: Agree, any_order: bool, ignore_index: bool
) -> str | None:
    if wanted.ndim == 1:
        places, theirs, ours = [""], [_cells(got)], [_cells(wanted)]
    else:
        places, theirs, ours = [], [], []
        left = list(got.items())
        for name, column in wanted.items():
            found = next((n for n, x in enumerate(left) if _same_cell(x[0], name, 0, 0)), None)
            if found is None:
                hint = ", which is in your index" if name in got.index.names else ""
                return f"lacks the column {_cell_text(name)}{hint}"
            places.append(f", column {_cell_text(name)}")
            theirs.append(_cells(left.pop(found)[1]))
            ours.append(_cells(column))
        if left:
            return f"should not have the column {_cell_text(left[0][0])}"
    if len(got) != len(wanted):
        return f"should have {len(wanted)} row{'s' * (len(wanted) != 1)}, not {len(got)}"
    levels = 0 if ignore_index or not len(wanted) else wanted.index.nlevels
    if levels and got.index.nlevels != levels:
        return (
            f"should have an index of {levels} level{'s' * (levels > 1)}, not {got.index.nlevels}"
        )
    theirs = [_cells(got.index.get_level_values(n)) for n in range(levels)] + theirs
    ours = [_cells(wanted.index.get_level_values(n)) for n in range(levels)] + ours
    tests = [_same_labels] * levels + [agree] * len(places)
    if any_order:
        row, spare = _unmatched_row(theirs, ours, tests) if ours else (None, [])
        if row is None:
            return None
        label = f" labelled {_cell_text(wanted.index[row])}" if levels else ""
        cells = (
            wanted.iloc[row] if wanted.ndim == 1 else {x: y.iloc[row] for x, y in wanted.items()}
        )
        lack = f"lacks a row{label} with {_cell_text(cells)}"
        n, nearest = _nearest_row([x[spare] for x in theirs], [x[[row]] for x in ours], tests)
        if n is None:
            return lack
        where = "as its label" if n < levels else f"in{places[n - levels][1:] or ' it'}"
        found_text, text = _cell_text(theirs[n][spare[nearest]]), _cell_text(ours[n][row])
        return f"{lack}. Your nearest row has {found_text} {where}, not {text}"
    differing = [(~same(a, b)).nonzero()[0] for same, a, b in zip(tests, theirs, ours, strict=True)]
    firsts = [(n >= levels, int(rows[0]), n) for n, rows in enumerate(differing) if rows.size]
    if not firsts:
        return None
    _, row, n = min(firsts)
    label = _cell_text(wanted.index[row])
    if n < levels:
        return (
            f"should have {label} at position {row} of its index, not {_cell_text(got.index[row])}"
        )
    where = f"row {label}" if levels else f"the row at position {row}"
    found_text = _cell_text(theirs[n][row])
    return (
        f"should have {_cell_text(ours[n][row])} in {where}{places[n - levels]}, not {found_text}"
    )


def _cells(column: Any) -> Any:
    is_numeric = library_of(type(column.dtype)) == "numpy" and column.dtype.kind in "biufc"
    return column.to_numpy() if is_numeric else column.astype(object).to_numpy()


def _cell_text(cell: Any) -> str:
    return re.sub(r"\bnp\.(?=nan|inf)", "", brief(cell, 120, cell=True))


def _agreeing(got: Any, wanted: Any, tolerance: float, relative: float | None) -> Any:
    """Which cells of two vectors are near. `wanted` may have one cell, which stands for all."""
    import numpy as np

    kinds = {got.dtype.kind, wanted.dtype.kind}
    if kinds in ({"M"}, {"m"}):
        return (got == wanted) | (np.isnat(got) & np.isnat(wanted))
    if kinds == {"U"} or (kinds <= set("biu") and tolerance < 1):
        return got == wanted
    if not kinds <= set("biufc"):
        pairs = zip(got, np.broadcast_to(wanted, got.shape), strict=True)
        return np.array([_same_cell(a, b, tolerance, relative) for a, b in pairs], dtype=bool)
    if relative is None:
        relative = min(tolerance, TOLERANCE)
        if wanted.dtype.kind in "fc" and wanted.real.itemsize < 8:  # these hold fewer digits
            relative = 10 * float(np.finfo(wanted.dtype).resolution)
    wide, share = complex if "c" in kinds else float, 0 if kinds <= set("biu") else relative
    with np.errstate(all="ignore"):
        return np.isclose(got.astype(wide), wanted.astype(wide), share, tolerance, equal_nan=True)


def _same_labels(got: Any, wanted: Any) -> Any:
    """The tolerance is meant for the cells. Under it, one row could pass for another."""
    return _agreeing(got, wanted, TOLERANCE, None)


def _is_missing(cell: Any) -> bool:
    if type(cell).__name__ in ("NoneType", "NAType", "NaTType"):
        return True
    is_number = isinstance(cell, float) or getattr(cell, "shape", None) == ()
    return is_number and bool(cell != cell)


def _same_cell(got: Any, wanted: Any, tolerance: float, relative: float | None) -> bool:
    if type(got) is str and type(wanted) is str:
        return got == wanted
    if _is_missing(got) or _is_missing(wanted):
        return _is_missing(got) and _is_missing(wanted)
    if isinstance(got, tuple) and isinstance(wanted, tuple) and len(got) == len(wanted):
        return all(_same_cell(a, b, tolerance, relative) for a, b in zip(got, wanted, strict=True))
    return near(got, wanted, tolerance, relative)


def _unmatched_row(
    theirs: list[Any], ours: list[Any], tests: list[Agree]
) -> tuple[int | None, Any]:
    """The position of a row of our columns that theirs lack, if each row is matched once.

    With it come the positions of their rows that are left. `tests` has one for each column.
    """
    import numpy as np

    def matches(their_rows: Any, our_rows: Any) -> Any:
        columns = zip(tests, theirs, ours, strict=True)
        return np.all([agree(a[their_rows], b[our_rows]) for agree, a, b in columns], axis=0)

    # Sorting pairs nearly all rows at once. Rounding may part a few, which are then searched for.
    their_order, our_order = (np.lexsort(list(map(_sort_key, x))[::-1]) for x in (theirs, ours))
    unpaired = ~matches(their_order, our_order)
    left = their_order[unpaired]
    for row in np.sort(our_order[unpaired]):
        found = np.flatnonzero(matches(left, [row]))
        if not found.size:
            return int(row), left
        left = np.delete(left, found[0])
    return None, left


def _nearest_row(theirs: list[Any], row: list[Any], tests: list[Agree]) -> tuple[int | None, int]:
    """A column in which their row that is most like `row` differs, and that row's position.

    There is no column if that row has nothing in common with it.
    """
    import numpy as np

    agreeing = np.array([agree(a, b) for agree, a, b in zip(tests, theirs, row, strict=True)])
    nearest = int(agreeing.sum(axis=0).argmax())
    return int(agreeing[:, nearest].argmin()) if agreeing[:, nearest].any() else None, nearest


def _sort_key(cells: Any) -> Any:
    import numpy as np

    if cells.dtype == object:
        if not all(_is_missing(x) or is_finite(x) for x in cells):
            return np.array(["" if _is_missing(x) else str(x)[:100] for x in cells])
        cells = np.array([np.nan if _is_missing(x) else x for x in cells], dtype=float)
    with np.errstate(all="ignore"):
        return cells.real.astype(float).round(6) if cells.dtype.kind in "biufc" else cells
