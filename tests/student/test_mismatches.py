import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from grader.authoring import expect_result, near
from grader.authoring.checks import Unmet
from grader.student.plain import converted

TABLE = pd.DataFrame({"n": [1, 2], "mean": [0.5, np.nan]}, index=["a", "b"])
NUMBERED = TABLE.reset_index()
BY_RATE = pd.Series([0.9, 0.7], index=[1e-4, 1e-5])
GRID = np.array([[1.0, 2.0], [3.0, np.nan]])
DAYS = pd.Series(pd.to_datetime(["2024-01-01", None], utc=True))


@pytest.mark.parametrize(
    ("got", "wanted", "options"),
    [
        ([[1, 2], [3, None]], GRID, {}),
        (GRID * (1 + 1e-7), GRID, {"relative": 1e-6}),
        (GRID[::-1], GRID, {"any_order": True}),
        (np.array([0.5, 2]), [Fraction(1, 2), 2], {}),
        (np.array([0.5]), np.array([Fraction(1, 2)]), {}),
        (np.array([1 / 3]), np.float32([1 / 3]), {}),
        (np.array([1, 0]), np.array([True, False]), {}),
        ([], np.zeros((0, 3)), {}),
        (0.3, np.int64(3) / np.int64(10), {}),
        (TABLE[["mean", "n"]].convert_dtypes().rename_axis("key"), TABLE, {}),
        (TABLE[::-1], TABLE, {"any_order": True}),
        (TABLE.reset_index(drop=True), TABLE, {"ignore_index": True}),
        (NUMBERED[::-1].reset_index(drop=True), NUMBERED, {"any_order": True}),
        (np.longdouble([0.5]), np.array([0.5]), {}),
        (TABLE["n"].astype("category").rename("count"), TABLE["n"], {}),
        ({"a": 1, "b": 2}, TABLE["n"], {}),
        (TABLE["n"], {"a": 1, "b": 2}, {}),
        (DAYS.dt.tz_convert("Asia/Tokyo").dt.as_unit("ns"), DAYS, {}),
        ((GRID[::-1], [2, 1]), (GRID, [1, 2]), {"any_order": True}),
    ],
)
def test_another_form_of_the_right_result_passes(got, wanted, options):
    assert near(got, wanted, **options)


@pytest.mark.parametrize(
    ("got", "wanted", "options", "says"),
    [
        (np.ones((2, 1)), np.ones((2, 2)), {}, "should have shape (2, 2), not (2, 1)"),
        (1.0, np.ones(1), {}, "should be an array, not 1.0"),
        (np.nan_to_num(GRID), GRID, {}, "should have nan at [1, 1], not 0.0"),
        (np.array([2**62 + 1]), np.array([2**62]), {}, "at [0]"),
        (np.array(["1"]), np.array([1]), {}, "should have 1 at [0], not '1'"),
        (np.array([1e308]), np.array([np.inf]), {}, "should have inf at [0]"),
        (GRID[:, ::-1], GRID, {"any_order": True}, "lacks np.array([1.0, 2.0])"),
        ((1, GRID.T), (1, GRID), {}, "at [1], the result should have 2.0 at [0, 1], not 3.0"),
        (TABLE.assign(n=[1, 3]), TABLE, {}, "should have 2 in row 'b', column 'n', not 3"),
        (TABLE[["n"]], TABLE, {}, "lacks the column 'mean'"),
        (TABLE.assign(x=0), TABLE, {}, "should not have the column 'x'"),
        (TABLE[:1], TABLE, {}, "should have 2 rows, not 1"),
        (TABLE[::-1], TABLE, {}, "should have 'a' at position 0 of its index, not 'b'"),
        (TABLE[::-1], TABLE, {"ignore_index": True}, "1 in the row at position 0, column 'n'"),
        (TABLE.set_axis(["b", "a"]), TABLE, {"any_order": True}, "lacks a row labelled 'a'"),
        (BY_RATE.set_axis([1e-5, 1e-4]), BY_RATE, {"tolerance": 1e-3}, "position 0 of its index"),
        (BY_RATE.set_axis([1e-5, 1e-4]), BY_RATE, {"tolerance": 1e-3, "any_order": True}, "lacks"),
        (NUMBERED[::-1].reset_index(drop=True), NUMBERED, {}, "should have 'a' in row 0"),
        (np.longdouble([0.25]), np.array([0.5]), {}, "should have 0.5 at [0], not 0.25"),
        (
            NUMBERED.assign(n=[1, "2"])[::-1],
            NUMBERED,
            {"any_order": True},
            "'2' in column 'n', not 2",
        ),
        (TABLE[["n"]], TABLE["n"], {}, "should be a Series"),
        (DAYS.dt.tz_localize(None), DAYS, {}, "in row 0"),
        (np.array([1, 2, 2]), np.array([1, 1, 2]), {"any_order": True}, "lacks 1"),
    ],
)
def test_a_wrong_result_is_told_where_it_first_differs(got, wanted, options, says):
    with pytest.raises(Unmet) as unmet:
        expect_result(got, wanted, **options)
    assert says in unmet.value.message


def test_rows_are_matched_though_rounding_sorts_them_differently():
    rng = random.Random(0)
    for _ in range(30):
        wanted = np.array([[rng.choice([0, 5e-7, 1]), rng.randrange(4)] for _ in range(12)])
        noise = [[rng.uniform(-1e-12, 1e-12), 0] for _ in wanted]
        got = (wanted + noise)[rng.sample(range(12), 12)]
        assert near(got, wanted, any_order=True)
        got[0, 1] += 1
        assert not near(got, wanted, any_order=True)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("DataFrame", [{n: 0} for n in range(6000)]),
        ("DataFrame", [[0] * 6000] + [[0]] * 6000),
        ("DataFrame", dict.fromkeys(range(6000), 0) | {"long": np.zeros(6000)}),
        ("DataFrame", {n: pd.Series(0, range(n * 4000, n * 4000 + 4000)) for n in range(100)}),
        ("Series", {(n,): 0 for n in range(6000)} | {(0,) * 6000: 0}),
    ],
)
def test_a_small_result_is_not_padded_into_a_huge_table(kind, value):
    with pytest.raises(ValueError, match="too large"):
        converted(kind, value)


def test_one_long_text_does_not_widen_every_cell():
    texts = ["x" * 10_000] + ["a"] * 10_000
    array = converted("ndarray", texts)
    assert array.tolist() == texts
    assert array.nbytes < 10**6
