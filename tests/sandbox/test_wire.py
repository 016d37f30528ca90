import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grader.sandbox.wire import MAX_BITS, MAX_BYTES, WireError, decode, encode
from grader.student.plain import MAX_DEPTH, Opaque

scalars = (
    st.sampled_from([None, ..., True, False])
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(st.characters(exclude_categories=()))
    | st.fractions()
)
keys = st.recursive(scalars, lambda key: st.tuples(key, key) | st.frozensets(key), max_leaves=4)
values = st.recursive(keys, lambda v: st.lists(v) | st.dictionaries(keys, v), max_leaves=8)
tags = st.sampled_from(["tuple", "set", "dict", "fraction", "opaque", "text", "ellipsis", "other"])
forgeries = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.floats() | st.text(max_size=2),
    lambda part: st.lists(part, max_size=3) | st.dictionaries(tags, part, max_size=2),
    max_leaves=8,
)


@given(values)
@example("\ud83d\ude00 is not \U0001f600")
@example([1, 1.0, True, Fraction(1), -0.0, 2**MAX_BITS - 1])
def test_a_value_comes_back_with_its_types(value):
    text = encode(value)
    assert text.isascii()
    assert "\n" not in text
    assert decode(text) == value
    assert encode(decode(text)) == text


def test_nan_and_numpy_values_cross():
    assert math.isnan(decode(encode(math.nan)))
    assert decode(encode(np.array([[1, 2]]))) == [[1, 2]]


def test_the_order_of_a_set_does_not_change_its_text():
    assert list({0, 8}) != list({8, 0})
    assert encode({0, 8}) == encode({8, 0})


def test_whatever_encodes_decodes_at_the_depth_limit():
    value = 1
    for _ in range(MAX_DEPTH):
        value = {0: value}
    assert decode(encode(value)) == value
    assert isinstance(decode(encode([value])), Opaque)


@pytest.mark.parametrize(
    "value",
    [object(), 2**MAX_BITS, Fraction(1, 2**MAX_BITS), "x" * MAX_BYTES],
    ids=["object", "int", "fraction", "text"],
)
def test_what_cannot_cross_becomes_opaque(value):
    assert isinstance(decode(encode(value)), Opaque)


def test_a_number_that_cannot_cross_is_opaque_among_others_too():
    small, big = decode(encode([1, -(2**MAX_BITS)]))
    assert (small, type(big)) == (1, Opaque)


MALFORMED = {
    "empty": "",
    "trailing": "1 2",
    "deep": "[" * 100_000 + "]" * 100_000,
    "just too deep": "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1),
    "long": json.dumps("x" * MAX_BYTES),
    "huge int": "9" * 1_000_000,
    "big int": f"[{2**MAX_BITS}]",
    "bare big int": f"{2**MAX_BITS}",
    "big negative int": f"[1,{-(2**MAX_BITS)}]",
    "zero denominator": '{"fraction":[1,0]}',
    "unhashable": '{"set":[[]]}',
    "no tag": "{}",
    "colliding keys": json.dumps({"set": [n * (2**61 - 1) for n in range(5000)]}),
}


@pytest.mark.parametrize("case", MALFORMED)
def test_malformed_text_is_refused(case):
    with pytest.raises(WireError):
        decode(MALFORMED[case])


@settings(max_examples=200)
@given(forgeries.map(json.dumps) | st.text('[]{}",:01.e-settupldic\\'))
def test_forged_text_is_refused_or_is_plain_data(text):
    try:
        value = decode(text)
    except WireError:
        return
    assert type(value).__module__ in ("builtins", "fractions", Opaque.__module__)
