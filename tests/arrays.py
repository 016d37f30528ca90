"""Arrays and tables of every kind, for the tests that they arrive unchanged."""

import datetime
import random
from fractions import Fraction

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

DTYPES = "bool int8 uint16 int64 uint64 float16 float32 float64 complex128 U3 S2 M8[D] M8[ns] m8[s]"
ARRAYS = hnp.arrays(
    st.sampled_from(DTYPES.split()), hnp.array_shapes(min_dims=0, min_side=0, max_side=3)
)
DAYS = pd.to_datetime(["2024-03-31", "2024-10-27 00:30:00.25", None], format="ISO8601")
ZONE = datetime.timezone(datetime.timedelta(hours=5, minutes=30))
LABELS = [
    pd.Series([3, -1, 2**62]),
    pd.Series([0.1, -0.0, np.nan, np.inf, 1e-300]),
    pd.Series([1, 200], dtype="uint8"),
    pd.Series([0.1, np.nan], dtype="float32"),
    pd.Series([True, False]),
    pd.Series(["a", "", "кот\t'\n", "nan", None]),
    pd.Series(["a", None], dtype="string"),
    pd.Series([1, None, 2**62 + 1], dtype="Int64"),
    pd.Series([0.5, None], dtype="Float64"),
    pd.Series([True, None], dtype="boolean"),
    pd.Series(["a", "b"], dtype=object),
    pd.Series([datetime.date(2024, 2, 29), None]),
    pd.Series(pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True)),
    pd.Series(pd.Categorical([10, 2, None])),
    pd.cut(pd.Series([1, 5, 50]), [0, 2.5, 10]),
    pd.Series(pd.interval_range(0, 3, closed="left")),
    pd.Series(DAYS),
    pd.Series(DAYS.as_unit("ns") + pd.Timedelta(1)),
    pd.Series(DAYS.tz_localize("UTC")),
    pd.Series(DAYS.tz_localize("UTC").tz_convert("Europe/Berlin")),
    pd.Series(DAYS.tz_localize(ZONE)),
    pd.Series(DAYS - DAYS[1]),
    pd.Series(DAYS.to_period("M")),
]
TIMES = [DAYS[1], DAYS[1].to_pydatetime(), DAYS[1].time(), datetime.timedelta(-1, 5), pd.NaT]
COLUMNS = [
    *LABELS,
    pd.Series([1, "a", None, 2.5, np.nan, pd.NA, (1, 2), [3], Fraction(1, 3)]),
    pd.Series(TIMES, dtype=object),
    pd.Series([1 + 2j, np.nan]),
]
NAMES = [None, "id", 0, ("a", 1)]


def drawn_table(seed):
    """A Series or a DataFrame."""
    rng = random.Random(seed)

    def cells(kinds, n):
        kind = rng.choice(kinds)
        return kind.iloc[rng.choices(range(len(kind)), k=n)]

    def index(n):
        match rng.randrange(7):
            case 0:
                return pd.RangeIndex(n)
            case 1:
                return pd.RangeIndex(9, 9 - 2 * n, -2, name=rng.choice(NAMES))
            case 2:
                return pd.date_range("2024-01-01", periods=n, freq=rng.choice(["D", "MS", "2h"]))
            case 3:
                return pd.MultiIndex.from_arrays(
                    [cells(LABELS, n), cells(LABELS, n)], names=["a", None]
                )
            case 4:
                return pd.Index(rng.sample(["x", "y", "z", "w"], n))
        labels = cells(LABELS, n)
        return pd.Index(labels, dtype=labels.dtype, name=rng.choice(NAMES))

    rows, width = rng.randrange(5), rng.randrange(5)
    if rng.random() < 0.3:
        return cells(COLUMNS, rows).set_axis(index(rows)).rename(rng.choice(NAMES))
    columns = {n: cells(COLUMNS, rows).reset_index(drop=True) for n in range(width)}
    table = pd.DataFrame(columns, index=range(rows))
    return table.set_axis(index(rows)).set_axis(index(width), axis=1)


def assert_same(got, wanted, **options):
    assert type(got) is type(wanted)
    if isinstance(wanted, np.ndarray):
        np.testing.assert_array_equal(got, wanted, strict=True)
    elif isinstance(wanted, pd.Series):
        pd.testing.assert_series_equal(got, wanted, check_exact=True, **options)
    else:
        pd.testing.assert_frame_equal(got, wanted, check_exact=True, **options)
