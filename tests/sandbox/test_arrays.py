"""Arrays and tables cross the wire unchanged, and its decoder trusts nothing."""

import base64
import json
import random
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from grader.sandbox.arrays import Piece
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
from grader.sandbox.wire import (
    MAX_ARRAY_BYTES,
    WireError,
    decode,
    decode_own,
    encode,
    encode_result,
)
from grader.student.nearness import near
from grader.student.plain import Frame, plain
from grader.student.quoting import brief
from tests.arrays import ARRAYS, assert_same, drawn_table

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|removed in a future)")


def crossed(value):
    text = encode(value, arrays=True)
    assert text.isascii()
    assert "\n" not in text
    return decode(text, arrays=True)


@settings(max_examples=60, derandomize=True)
@given(ARRAYS)
def test_an_array_crosses_unchanged_and_can_be_written_to(array):
    [(got,)] = crossed([(array,)])
    assert_same(got, array)
    assert got.flags.writeable


@pytest.mark.parametrize(
    "seeds", [range(40), pytest.param(range(40, 250), marks=pytest.mark.thorough)]
)
def test_a_table_crosses_unchanged(seeds):
    for seed in seeds:
        table = drawn_table(seed)
        got = crossed({"table": table})["table"]
        assert_same(got, table)
        assert near(got, table), seed
        assert near(got[::-1], table, any_order=True), seed


def test_views_and_other_byte_orders_keep_their_values():
    array = np.arange(24).reshape(4, 6)
    for view in array.T, array[::2, ::-3], array.astype(">i8"), np.broadcast_to(array, (2, 4, 6)):
        assert_same(decode_own(encode(view, arrays=True)), view.astype(int))


def test_a_table_can_be_changed_in_place():
    table = crossed(pd.DataFrame({"x": [1.0], "n": pd.array([1], "Int8"), "s": ["a"]}))
    table.iloc[0] = [2.0, 2, "b"]
    assert table.iloc[0].tolist() == [2.0, 2, "b"]


def test_a_reader_that_asks_for_no_arrays_gets_what_the_first_release_gave():
    table = pd.DataFrame({"x": [1, 2]}, index=[5, 3])
    value = [np.eye(2), np.float32([0.1]), np.array(3), np.zeros((2, 0)), table, table["x"]]
    wanted = [[[1, 0], [0, 1]], [0.1], 3, [[], []], {"x": [1, 2]}, [1, 2]]
    for text in encode(value), encode(value, arrays=True):
        assert decode(text) == wanted
        assert type(decode(text)[4]) is Frame


def test_plain_values_and_lists_made_of_arrays_need_no_library():
    code = f"""
import sys
from grader.authoring import near
from grader.judge.tasks.returns import fit
from grader.sandbox.wire import decode, encode
assert near(fit(list[float], decode({encode(np.ones(2), arrays=True)!r})), decode(encode([1, 1])))
assert not {{"numpy", "pandas"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.thorough
def test_a_formula_with_symbols_becomes_its_text():
    sympy = pytest.importorskip("sympy")
    assert plain([sympy.Symbol("s") / 2, sympy.sqrt(4)]) == ["s/2", 2]


@pytest.mark.parametrize(
    "value",
    [
        np.broadcast_to(0.0, 10**12),
        [np.zeros(MAX_ARRAY_BYTES // 16 + 1)] * 2,
        np.zeros((10**9, 0)),
        pd.DataFrame(index=range(10**12)),
        pd.Series(["a"] * 200_001),
    ],
    ids=["huge", "together", "no columns", "only an index", "strings"],
)
def test_a_value_past_the_limit_is_refused_whole(value):
    assert crossed(value).too_large


def test_a_result_that_is_too_long_as_a_list_of_rows_is_sent_as_an_array():
    text = encode_result([[0.5, 1]] * 70_000)
    assert decode(text, arrays=True).shape == (70_000, 2)
    assert decode(text).too_large


def forged(tagged, data=b""):
    return f"{json.dumps(tagged)}\t{base64.b64encode(data).decode()}"


EMPTY = {"array": ["f8", [0]]}
FORGERIES = {
    "pointers": forged({"array": ["O8", [1]]}, bytes(8)),
    "structure": forged({"array": ["i4,i4", [1]]}, bytes(8)),
    "too few bytes": forged({"array": ["f8", [2]]}, bytes(8)),
    "too many bytes": forged({"array": ["f8", [1]]}, bytes(9)),
    "negative length": forged({"array": ["f8", [-1]]}, bytes(8)),
    "endless empty rows": forged({"array": ["f8", [10**12, 0]]}),
    "endless empty strings": forged({"array": ["U0", [10**12]]}),
    "no character": forged({"array": ["U1", [1]]}, b"\xff" * 4),
    "no bool": forged({"array": ["b1", [1]]}, b"\2"),
    "endless index": forged(
        {"table": [[], {"range": [0, 10**12, 1, None]}, {"range": [0, 0, 1, None]}]}
    ),
    "a file for a zone": forged({"Timestamp": [0, "s", "dateutil//etc/localtime"]}),
    "a path for a zone": forged({"Timestamp": [0, "s", "../../../etc/localtime"]}),
    "a loose index": forged({"range": [0, 1, 1, None]}),
    "an index for a name": forged({"series": [EMPTY, *[{"range": [0, 0, 1, None]}] * 2]}),
    "a list for a name": forged({"series": [EMPTY, {"range": [0, 0, 1, None]}, []]}),
    "no base64": '{"array":["f8",[0]]}\t?',
}


@pytest.mark.parametrize("case", FORGERIES)
@pytest.mark.parametrize("arrays", [True, False])
def test_a_forged_array_is_refused(case, arrays):
    with pytest.raises(WireError):
        decode(FORGERIES[case], arrays=arrays)


def lists_in(tagged):
    if isinstance(tagged, list):
        yield tagged
    if isinstance(tagged, list | dict):
        for item in tagged.values() if isinstance(tagged, dict) else tagged:
            yield from lists_in(item)


def damaged(text, rng):
    """`text` with a byte changed, or with one part replaced by another or by a strange one."""
    head, _, tail = text.partition("\t")
    tagged, data = json.loads(head), bytearray(base64.b64decode(tail))
    places = [(x, n) for x in lists_in(tagged) for n in range(len(x))]
    if data and rng.random() < 0.4:
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 128, 255])
    else:
        (holder, place), (other, there) = rng.choices(places, k=2)
        strange = [None, -1, 0, 2**63, 10**30, 1.5, True, "", "M8", "f2", "UTC", "9999D", [], {}]
        holder[place] = json.loads(json.dumps(rng.choice([other[there], rng.choice(strange)])))
    return forged(tagged, data)


@pytest.mark.parametrize(
    ("seeds", "each"),
    [(range(20), 8), pytest.param(range(20, 70), 40, marks=pytest.mark.thorough)],
)
def test_damaged_text_is_refused_or_gives_a_value_that_the_judge_can_use(seeds, each):
    accepted = 0
    for seed in seeds:
        rng, table = random.Random(seed), drawn_table(seed)
        text = encode([table], arrays=True)
        for _ in range(each):
            forgery = damaged(text, rng)
            with suppress(WireError):
                decode(forgery)
                [value] = decode(forgery, arrays=True)
                accepted += 1
                assert Piece.__name__ not in brief(value, 5000)
                assert near(value, table, any_order=rng.random() < 0.5) in (True, False)
    assert 0 < accepted < len(seeds) * each


@pytest.mark.thorough
def test_a_large_array_crosses_a_real_sandbox_in_time_proportional_to_its_size():
    def seconds_for(size):
        array = np.random.default_rng(0).random(size)
        began = time.process_time()
        [reply] = session.call_many("negated", [encode([array], arrays=True)])
        got = decode(reply, arrays=True)
        spent = time.process_time() - began
        assert np.array_equal(got, -array)
        return spent

    with Sandbox(Limits(), hidden=[]) as sandbox, sandbox.session() as session:
        session.run("def negated(x):\n    x *= -1\n    return x", keep_going=True)
        small, large = (min(seconds_for(size) for _ in range(2)) for size in (300_000, 2_999_999))
    assert large < 30 * small
