from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from grader.student.quoting import as_code, brief, imports_for
from tests.arrays import ARRAYS, assert_same, drawn_table


def pasted(value):
    code, names = as_code(value), {"Fraction": Fraction}
    exec(imports_for(code), names)
    return eval(code, names)


@settings(max_examples=60, derandomize=True)
@given(ARRAYS)
def test_the_code_for_an_array_rebuilds_it(array):
    assert_same(pasted({"x": [array]})["x"][0], array)


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 300), marks=pytest.mark.thorough)]
)
def test_the_code_for_a_table_rebuilds_it(seeds):
    for seed in seeds:
        table = drawn_table(seed)
        assert_same(pasted(table), table)


def test_ordinary_values_read_as_a_person_would_write_them():
    table = pd.DataFrame({"city": ["Oslo", "Rome"], "n": [1.5, None]}, index=[4, 2])
    assert (
        as_code(table)
        == "pd.DataFrame({'city': ['Oslo', 'Rome'], 'n': [1.5, np.nan]}, index=[4, 2])"
    )
    assert as_code((np.eye(1),)) == "(np.array([[1.0]]),)"
    value = [1, (), {"a": (2.5, None)}, frozenset({1}), Fraction(1, 2)]
    assert as_code(value) == repr(value)


@pytest.mark.parametrize("shape", [(900,), (30, 30), (1, 900), (900, 1), (10, 9, 10)])
def test_a_long_array_is_cut_and_never_passes_for_a_shorter_one(shape):
    array = np.arange(900).reshape(shape)
    assert brief(array, 80) == as_code(array)[:80] + "…"
