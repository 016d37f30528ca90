"""Arrays, tables and dates, taken apart for the wire and put together again.

Each becomes a tag and a list of parts, which are plain data or simpler things of this kind. The
parts may be forged, so no text among them reaches NumPy or pandas unless it fits a pattern here.
"""

import datetime
import re
from contextlib import suppress
from math import prod
from numbers import Number
from typing import Any
from zoneinfo import ZoneInfo

from grader.student.plain import MAX_ITEMS, array_kind, library_of

MAX_AXES = 12
MAX_REGULAR = 5000  # dates in an index that keeps its frequency, which pandas is slow to confirm
TABLES = ("table", "series")
PIECES = (
    *("index", "range", "levels"),
    *("categories", "zoned", "periods", "intervals", "strings", "nullable"),
)

Parts = tuple[str, list[Any]]

_DTYPE = re.compile(
    r"b1|[iu][1248]|[fc](2|4|8|16|32)|[SU][1-9]\d{0,6}|[mM]8(\[\d{0,3}[a-zA-Z]{1,2}\])?"
)
_NULLABLE = re.compile(r"U?Int(8|16|32|64)|Float(32|64)|boolean")
_FREQUENCY = re.compile(r"-?\d{0,4}[A-Za-z]{1,4}(-[A-Z]{3})?")


class Piece:
    """An index or a column, which means something only as a part of a table."""

    __hash__ = None  # type: ignore[assignment]  # so pandas refuses a forged one as a name

    def __init__(self, tag: str, *parts: Any) -> None:
        self.tag, self.parts = tag, list(parts)


def work_of(tag: str, parts: list[Any]) -> int:
    """Roughly the microseconds that it takes to build, beyond those that its bytes pay for."""
    match tag, parts:
        case "array" | "objects", [_, shape]:
            _check_shape(shape)
            return 5 + (prod(filter(None, shape)) if 0 in shape else 0)  # as lists, it has rows
        case "range", [int(start), int(stop), int(step), _]:
            return 50 + len(range(start, stop, step)) // 10
        case "index", [column, _, str()]:
            return 50 + 20 * len(column.parts[0] if isinstance(column, Piece) else column)
        case "table", [list(columns), _, _]:
            return 100 + 20 * len(columns)
    return 50 if tag in PIECES or tag in TABLES else 5


def taken_apart(value: Any) -> Parts:
    """The tag "array" has a dtype and a shape, and the caller must send the bytes."""
    kind = array_kind(value)
    if kind == "ndarray":
        if value.ndim > MAX_AXES or (value.dtype == object and value.size > MAX_ITEMS):
            raise OverflowError
        if value.dtype == object:
            return "objects", [list(value.flat), list(value.shape)]
        return "array", [value.dtype.str[1:], list(value.shape)]
    if kind == "Series":
        return "series", [_column(value), _index(value.index), value.name]
    if kind == "DataFrame":
        columns = [_column(column) for _, column in value.items()]
        return "table", [columns, _index(value.index), _index(value.columns)]
    return (value.tag, value.parts) if isinstance(value, Piece) else _cell(value)


def as_numeric(items: list[Any], most: int) -> Any:
    """A list of up to `most` numbers, or of rows of them, as an array. None for any other."""
    import numpy as np

    row = items[0] if isinstance(items[0], list | tuple) else items[:1]
    if row and isinstance(row[0], Number | np.bool_) and len(items) * len(row) <= most:
        with suppress(ValueError):
            array = np.array(items)
            return array if array.dtype.kind in "biufc" else None
    return None


def _index(index: Any) -> Piece:
    kind = type(index).__name__
    if kind == "RangeIndex":
        return Piece("range", index.start, index.stop, index.step, index.name)
    if kind == "MultiIndex":
        levels = list(map(_index, index.levels))
        return Piece("levels", levels, list(index.codes), list(index.names))
    regular = kind in ("DatetimeIndex", "TimedeltaIndex") and len(index) <= MAX_REGULAR
    frequency = index.freqstr if regular and _FREQUENCY.fullmatch(index.freqstr or "") else None
    return Piece("index", _column(index), index.name, frequency)


def _column(column: Any) -> Any:
    dtype, cells = column.dtype, column.array
    kind = type(dtype).__name__
    if library_of(type(dtype)) == "numpy":
        return column.to_numpy()
    if kind == "CategoricalDtype":
        return Piece("categories", cells.codes, _index(dtype.categories), bool(dtype.ordered))
    if kind == "DatetimeTZDtype":
        instants = cells.tz_convert(None).to_numpy()
        return Piece("zoned", instants, _zone_name(dtype.tz))
    if kind == "PeriodDtype":
        return Piece("periods", cells.asi8, cells.freqstr)
    if kind == "IntervalDtype":
        return Piece("intervals", _index(cells.left), _index(cells.right), cells.closed)
    if kind == "StringDtype":
        return Piece("strings", cells.to_numpy(object, na_value=None), dtype.name)
    if _NULLABLE.fullmatch(dtype.name):
        return Piece("nullable", cells.to_numpy(dtype.numpy_dtype, na_value=0), cells.isna())
    return column.to_numpy()  # sparse, or Arrow's: the cells are the same


def _cell(value: Any) -> Parts:
    kind = type(value).__name__
    match kind:
        case "date" | "time":
            return kind, [value.isoformat()]
        case "datetime":
            naive = value.replace(tzinfo=None).isoformat()
            return kind, [naive, value.fold, _zone_name(value.tzinfo)]
        case "timedelta":
            return kind, [value.days, value.seconds, value.microseconds]
        case "Timestamp":
            return kind, [int(value.asm8.view("i8")), value.unit, _zone_name(value.tzinfo)]
        case "Timedelta":
            return kind, [int(value.asm8.view("i8")), value.unit]
        case "Period":
            return kind, [value.ordinal, value.freqstr]
        case "Interval":
            return kind, [value.left, value.right, value.closed]
    return kind, []


def _zone_name(zone: Any) -> str | int | None:
    """A zone's name, or else its offset in seconds."""
    if zone is None:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return name or int((zone.utcoffset(None) or datetime.timedelta()).total_seconds())


def _zone(name: Any) -> datetime.tzinfo | None:
    """Given text, pandas would open any file that "dateutil/..." names."""
    if isinstance(name, int):
        return datetime.timezone(datetime.timedelta(seconds=name))
    return None if name is None else ZoneInfo(name)


def byte_count(dtype: Any, shape: Any) -> int:
    """The length of an array's data. Raises ValueError for an array that we never send."""
    _check_shape(shape)
    if not _DTYPE.fullmatch(dtype):
        raise ValueError("unknown dtype")
    width = int(dtype[1:].partition("[")[0]) * (4 if dtype[0] == "U" else 1)
    return width * int(prod(shape))


def _check_shape(shape: Any) -> None:
    is_short = type(shape) is list and len(shape) <= MAX_AXES
    if not (is_short and all(type(length) is int and length >= 0 for length in shape)):
        raise ValueError("impossible shape")


def array_from(dtype: str, shape: list[int], data: memoryview) -> Any:
    import numpy as np

    if dtype[0] in "bU":
        unit, largest = ("u1", 1) if dtype == "b1" else ("u4", 0x10FFFF)
        if np.frombuffer(data, unit).max(initial=0) > largest:
            raise ValueError("impossible bytes")
    return np.frombuffer(data, dtype).reshape(shape).copy()


def put_together(tag: str, parts: list[Any]) -> Any:
    """The reverse of `taken_apart`. Forged parts may raise any exception."""
    match tag, parts:
        case "objects", [list(cells), shape]:
            import numpy as np

            _check_shape(shape)
            return np.fromiter(cells, object, len(cells)).reshape(shape)
        case "date" | "time", [str(text)]:
            return getattr(datetime, tag).fromisoformat(text)
        case "datetime", [str(text), int(fold), zone]:
            return datetime.datetime.fromisoformat(text).replace(fold=fold, tzinfo=_zone(zone))
        case "timedelta", [int(days), int(seconds), int(microseconds)]:
            return datetime.timedelta(days, seconds, microseconds)
    return _pandas_cell(tag, parts)


def _pandas_cell(tag: str, parts: list[Any]) -> Any:
    import numpy as np
    import pandas as pd

    match tag, parts:
        case "Timestamp", [int(count), "s" | "ms" | "us" | "ns" as unit, zone]:
            instant = pd.Timestamp(np.datetime64(count, unit))
            return instant if zone is None else instant.tz_localize("UTC").tz_convert(_zone(zone))
        case "Timedelta", [int(count), "s" | "ms" | "us" | "ns" as unit]:
            return pd.Timedelta(np.timedelta64(count, unit))
        case "Period", [int(ordinal), str(frequency)] if _FREQUENCY.fullmatch(frequency):
            return pd.Period(ordinal=ordinal, freq=frequency)
        case "Interval", [left, right, closed]:
            return pd.Interval(left, right, closed)
        case "NAType", []:
            return pd.NA
        case "NaTType", []:
            return pd.NaT
    raise ValueError("unknown tag")


def table_from(tag: str, parts: list[Any]) -> Any:
    """`put_together` for a table. `parts` hold its columns and indexes as `Piece`s."""
    import pandas as pd

    match tag, parts:
        case "series", [column, index, name]:
            cells = _column_from(column)
            return pd.Series(cells, _index_from(index), cells.dtype, name)
        case "table", [list(columns), index, names]:
            rows = _index_from(index)
            arrays = list(map(_column_from, columns))
            # Left alone, pandas would turn a column of objects into one of strings or dates.
            typed = [pd.Series(x, rows, object) if x.dtype == object else x for x in arrays]
            table = pd.DataFrame(dict(enumerate(typed)), rows)
            table.columns = _index_from(names)
            return table
    raise ValueError("unknown tag")


def _index_from(piece: Piece) -> Any:
    import pandas as pd

    match piece.tag, piece.parts:
        case "range", [int(start), int(stop), int(step), name]:
            return pd.RangeIndex(start, stop, step, name=name)
        case "levels", [list(levels), list(codes), list(names)]:
            levels, codes = list(map(_index_from, levels)), [_vector(x, "i") for x in codes]
            return pd.MultiIndex(levels, codes, names=names, verify_integrity=True)
        case "index", [column, name, frequency] if _FREQUENCY.fullmatch(frequency or "D"):
            cells = _column_from(column)
            index: Any = pd.Index(cells, cells.dtype, name=name, tupleize_cols=False)
            if frequency and cells.dtype.kind in "mM":
                with suppress(ValueError):  # a calendar with holidays of its own has no name
                    index.freq = frequency
            return index
    raise ValueError("unknown index")


def _column_from(piece: Any) -> Any:
    import pandas as pd

    if not isinstance(piece, Piece):
        return _vector(piece, "biufcmMSO")
    match piece.tag, piece.parts:
        case "categories", [codes, categories, bool(ordered)]:
            return pd.Categorical.from_codes(_vector(codes, "i"), _index_from(categories), ordered)
        case "zoned", [instants, str() | int() as zone]:
            dates = pd.array(_vector(instants, "M"))
            if ((dates.year < 2) | (dates.year > 9998)).any():
                raise ValueError("pandas cannot put such a year in a zone")
            return dates.tz_localize("UTC").tz_convert(_zone(zone))
        case "periods", [ordinals, str(frequency)] if _FREQUENCY.fullmatch(frequency):
            return pd.PeriodIndex.from_ordinals(_vector(ordinals, "i"), freq=frequency).array
        case "intervals", [left, right, closed]:
            return pd.IntervalIndex.from_arrays(_index_from(left), _index_from(right), closed).array
        case "strings", [cells, "str" | "string" as dtype]:
            return pd.array(_vector(cells, "O"), dtype)
        case "nullable", [cells, missing]:
            kinds = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray}
            make = kinds.get(cells.dtype.kind, pd.arrays.IntegerArray)
            return make(_vector(cells, "biuf"), _vector(missing, "b"))
    raise ValueError("unknown column")


def _vector(array: Any, kinds: str) -> Any:
    if array_kind(array) != "ndarray" or array.ndim != 1 or array.dtype.kind not in kinds:
        raise ValueError("impossible column")
    return array
