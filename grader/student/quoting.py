"""Quote a value in a message, as code that rebuilds it."""

import re
from math import ceil, isfinite
from typing import Any

from grader.student.plain import SCALARS, array_kind, library_of

IMPORTS = {"np": "import numpy as np\n", "pd": "import pandas as pd\n"}


def brief(value: Any, limit: int = 200, *, cell: bool = False) -> str:
    """`as_code(value)`, cut to `limit` characters."""
    try:
        text = as_code(value, limit, cell=cell)
    except ValueError:  # an integer with thousands of digits
        return "a huge number"
    start = re.sub(r"frozenset\((\{[^{}]*\})\)", r"\1", text[:limit])
    return f"{start}…" if len(text) > limit else start


def imports_for(code: str) -> str:
    """The lines that must run before `code`, which `as_code` wrote."""
    return "".join(line for name, line in IMPORTS.items() if re.search(rf"\b{name}\.\w", code))


def as_code(value: Any, limit: int | None = None, *, cell: bool = False) -> str:
    """`repr(value)`, but with arrays, tables and dates as calls of `np` and `pd`.

    Only the first `limit` characters need be right. A `cell` is part of an array or a table.
    """
    kind = type(value)
    if cell and kind is float and not isfinite(value):
        return re.sub("(?=nan|inf)", "np.", repr(value))
    if cell and kind is complex:
        return f"complex{as_code((value.real, value.imag), cell=True)}"
    if kind in SCALARS:
        return repr(value)
    if kind in (list, tuple):
        items = ", ".join([as_code(x, limit, cell=cell) for x in value])
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    if kind is dict:
        pairs = (": ".join(as_code(x, limit, cell=cell) for x in pair) for pair in value.items())
        return "{" + ", ".join(pairs) + "}"
    if array_kind(value) == "ndarray":
        return _array_code(value, limit)
    if array_kind(value):
        return _table_code(value.iloc[:limit])
    if library_of(kind) in ("datetime", "pandas"):
        return _time_code(value)
    return as_code(_builtin(value), cell=True) if cell and hasattr(value, "item") else repr(value)


def _builtin(scalar: Any) -> Any:
    """The `item` of a long double is a long double."""
    return {"f": float, "c": complex}.get(scalar.dtype.kind, type(scalar).item)(scalar)


def _array_code(array: Any, limit: int | None) -> str:
    if limit and array.size > limit:
        for axis in reversed(range(array.ndim)):
            array = array[(slice(None),) * axis + (slice(limit),)]
            limit = ceil(limit / array.shape[axis])
    name = array.dtype.name if array.dtype.kind not in "SU" else array.dtype.str
    if not array.size:
        return f"np.empty({array.shape}, dtype={name!r})"
    if name == "object" and any(isinstance(x, list | tuple) or array_kind(x) for x in array.flat):
        return f"np.fromiter({_cells_code(array.flat)}, object).reshape{array.shape}"
    cells = (array.astype(str) if array.dtype.kind == "M" else array).tolist()
    if array.dtype.kind == "m":
        cells = array.astype("int64").tolist()
    dtype = "" if name in ("int64", "float64", "bool") else f", dtype={name!r}"
    return f"np.array({as_code(cells, cell=True)}{dtype})"


def _cells_code(cells: Any) -> str:
    return as_code(list(cells), cell=True)


def _table_code(table: Any) -> str:
    index = "" if is_default_index(table.index) else f", index={_index_code(table.index)}"
    if table.ndim == 1:
        return f"pd.Series({_column_code(table)}{index}{_name_code(table.name)})"
    names = table.columns
    named = names.name is None and names.is_unique and _is_inferred(names) and names.dtype != float
    columns = []
    for place, (name, column) in enumerate(table.items()):
        code = _column_code(column)
        if not (_is_inferred(column) or str(column.dtype) == "category"):
            code = f"pd.Series({code}{index})" if column.dtype == object else f"pd.array({code})"
            if column.dtype.kind in "iufc" and library_of(type(column.dtype)) == "numpy":
                code = _array_code(column.to_numpy(), None)
        columns.append(f"{as_code(name if named else place, cell=True)}: {code}")
    if not (columns or index):
        index = f", index=range({len(table)})"
    renamed = "" if named else f".set_axis({_index_code(names)}, axis=1)"
    return "pd.DataFrame({" + ", ".join(columns) + "}" + f"{index}){renamed}"


def is_default_index(index: Any) -> bool:
    is_range = type(index).__name__ == "RangeIndex"
    return is_range and (index.start, index.step, index.name) == (0, 1, None)


def _is_inferred(column: Any) -> bool:
    """Whether pandas gives the list of its cells the same dtype."""
    if str(column.dtype) == "str":
        return bool(column.notna().any())
    return len(column) > 0 and str(column.dtype) in ("int64", "float64", "bool")


def _column_code(column: Any) -> str:
    """The arguments that give a Series or an Index these cells."""
    dtype = column.dtype
    if str(dtype) == "category":
        options = f"categories={_index_code(dtype.categories)}" + ", ordered=True" * dtype.ordered
        return f"pd.Categorical({_cells_code(column)}, {options})"
    if dtype.kind == "M" and not hasattr(dtype, "tz"):
        column = [str(x).removesuffix(" 00:00:00") for x in column]
    elif _is_inferred(column):
        return _cells_code(column)
    return f"{_cells_code(column)}, dtype={str(dtype)!r}"


def _index_code(index: Any) -> str:
    if type(index).__name__ == "RangeIndex":
        return f"pd.{index!r}"
    if type(index).__name__ == "MultiIndex":
        levels = ", ".join(_index_code(index.get_level_values(n)) for n in range(index.nlevels))
        return f"pd.MultiIndex.from_arrays([{levels}])"
    if _is_inferred(index) and index.name is None:
        return _cells_code(index)
    arguments = _column_code(index) + _name_code(index.name)
    if index.dtype.kind in "mM" and index.freq:
        return f"pd.{type(index).__name__}({arguments}, freq={index.freqstr!r})"
    return f"pd.Index({arguments}{', tupleize_cols=False' * (index.dtype == object)})"


def _name_code(name: Any) -> str:
    return "" if name is None else f", name={as_code(name, cell=True)}"


def _time_code(value: Any) -> str:
    kind = type(value).__name__
    if kind in ("Timestamp", "datetime"):
        zone = f", tz={str(value.tzinfo)!r}" if value.tzinfo else ""
        return f"pd.Timestamp('{value}'{zone})" + ".to_pydatetime()" * (kind == "datetime")
    if kind in ("date", "time"):
        return f"pd.Timestamp('{value}').{kind}()"
    if kind == "timedelta":
        return f"pd.Timedelta(microseconds={value // value.resolution}).to_pytimedelta()"
    if kind == "Interval":
        return f"pd.Interval{as_code((value.left, value.right, value.closed), cell=True)}"
    if kind in ("Timedelta", "Period", "NaTType"):
        return f"pd.{value!r}"
    return "pd.NA" if kind == "NAType" else repr(value)
