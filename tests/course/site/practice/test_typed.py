from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.authoring.table_answers import laid_out_like, same_table
from grader.course.site.practice.typed import LONGEST, value_of
from grader.student.answers import Unreadable, read

NUMBER, COUNT, WORD, FORMULA = ("number",), ("count",), ("word",), ("formula", "x", "y")
NUMBERS, PAIR, COUNTS = ("list", NUMBER), ("tuple", NUMBER, NUMBER), ("set", COUNT)
PAIRS, MEMBERS = ("set", ("tuple", COUNT, COUNT)), ("dict", COUNT, COUNTS)
SHARES, LETTERS = ("dict", WORD, NUMBER), ("list", ("choice", "A", "B"))
HALF, QUARTER = F(1, 2), F(1, 4)


def as_read(shape, text, like=None):
    return read(shape, value_of(shape, text, like))


@pytest.mark.parametrize(
    ("shape", "texts", "wanted"),
    [
        (NUMBER, ["0.25", "0,25", " 1 / 4", "25%", '"1/4"', "Fraction(1, 4)", "0.5**2"], QUARTER),
        (NUMBER, ["−0,5", "-1/2", "1 - 3/2", "(-0.5)"], -HALF),
        (COUNT, ["12", "12.0", "3*4"], 12),
        (
            NUMBERS,
            ["0,5; 0,25", "0,5, 0,25", "0,5 0,25", "[0.5,0.25]", "1 / 2 1/4"],
            (HALF, QUARTER),
        ),
        (NUMBERS, ["1,2,3", "(1, 2, 3,)", "1\t2\t3", "1 2 3", "1;2;3", "1, 1 + 1, 3"], (1, 2, 3)),
        (NUMBERS, ["1 -2", "1,-2"], (1, -2)),
        (NUMBERS, ["1,-2,3", "1,-2,3,"], (1, -2, 3)),
        (NUMBERS, ["1 - 2", "[-1]"], (-1,)),
        (PAIR, ["1,5", "(1, 5)", "1 5"], (1, 5)),
        (PAIR, ["(1+1)/4, (1)/(4)", "Fraction(1, 2), Fraction(1, 4)"], (HALF, QUARTER)),
        (COUNTS, ["{2, 6}", "6 2", "2,6", "[2; 6]"], {2, 6}),
        (COUNTS, ["{}", "set()", "∅", "[ ]"], set()),
        (
            PAIRS,
            ["{(1, 2), (3, 4)}", "(1,2),(3,4)", "(1, 2) (3, 4)", "1, 2; 3, 4"],
            {(1, 2), (3, 4)},
        ),
        (PAIRS, ["(1, 2)", "{(1, 2)}", "1 2"], {(1, 2)}),
        (MEMBERS, ["{1: {4, 7}, 2: {5}}", "1: 4, 7\r\n2: 5", "1: 4, 7, 2: 5"], {1: {4, 7}, 2: {5}}),
        (SHARES, ['{"a": 0.5, "b": 1/4}', "a: 0,5, b: 0,25"], {"a": HALF, "b": QUARTER}),
        (LETTERS, ["A, B", "a b", "['A','B']"], ("A", "B")),
        (("list", WORD), ["new york, rome", "“New York”; Rome"], ("new york", "rome")),
    ],
)
def test_an_answer_is_read_however_a_student_would_type_it(shape, texts, wanted):
    assert [as_read(shape, text) for text in texts] == [wanted] * len(texts)


def test_formulas_keep_their_own_commas_and_spaces():
    found = as_read(("tuple", FORMULA, FORMULA), "max(x, y), (x + 1) (y + 1)")
    assert found == (read(FORMULA, "max(x, y)"), read(FORMULA, "(x + 1)(y + 1)"))


@pytest.mark.parametrize(
    ("shape", "text"),
    [
        (NUMBER, "1,000"),
        (NUMBER, "1 1/2"),
        (NUMBER, "1 000"),
        (NUMBER, "1/(1-1)"),
        (NUMBER, "9**9**9**9"),
        (NUMBER, "__import__('os').getpid()"),
        (NUMBER, "1" * (LONGEST + 1)),
        (NUMBERS, "1,5"),
        (PAIR, "1, 2, 3"),
        (MEMBERS, "1: 2\n1: 3"),
        (MEMBERS, "1, 2"),
    ],
)
def test_what_has_no_single_meaning_is_sent_back(shape, text):
    with pytest.raises(Unreadable):
        as_read(shape, text)


BY_CITY = pd.DataFrame({"mean": [0.5, 2], "n": [3, 4]}, pd.Index(["New York", "Rome"], name="city"))
TABLES = [
    (np.array([0.5, 2]), ["0,5 2", "[0.5, 2]", "1/2\n2"]),
    (np.array([[1, 2], [3, 4]]), ["1 2\n3 4", "[[1, 2], [3, 4]]", "1, 2; 3, 4", "1|2\n3|4"]),
    (np.array([[1, 2]]), ["1 2", "[[1, 2]]"]),
    (pd.Series([1, 2, 3]), ["1\n2\n3", "1, 2, 3"]),
    (pd.Series([1, 2]), ["1\n2", "1, 2"]),
    (pd.Series({"a": 0.5, "7": 2}), ["a: 1/2\n7: 2", "a 0,5\n7 2"]),
    (
        pd.Series([1, 2], pd.to_datetime(["2027-01-01", "2027-01-02"])),
        ["2027-01-01: 1\n2027-01-02: 2"],
    ),
    (
        BY_CITY,
        ["city, mean, n\nNew York, 0,5, 3\nRome, 2, 4", "mean\tn\nNew York\t.5\t3\nRome\t2\t4"],
    ),
]


@pytest.mark.parametrize(("table", "texts"), TABLES)
def test_a_table_is_typed_row_by_row(table, texts):
    shape = (type(table).__name__,)
    wanted = read(shape, table)
    for text in texts:
        assert same_table(laid_out_like(as_read(shape, text, table), wanted), wanted, F(0)), text


PIECES = [*"012,,.;:()[]{}/-^ \n\t|'ax", "nan", "1e99", "...", "n", "\x00", "٣"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_sent_back_with_a_reason(text):
    shapes = [NUMBER, NUMBERS, PAIR, PAIRS, MEMBERS, SHARES, LETTERS, ("list", FORMULA)]
    tables = [TABLES[1][0], TABLES[5][0], BY_CITY]
    for shape, like in [*((x, None) for x in shapes), *(((type(x).__name__,), x) for x in tables)]:
        try:
            as_read(shape, text, like)
        except Unreadable as error:
            assert str(error).strip().endswith((".", "?"))
