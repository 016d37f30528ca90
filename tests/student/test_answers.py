"""The forms an answer may take, along the way it really goes: reduced, sent, then read."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.authoring.calculation import same
from grader.sandbox.wire import decode, encode
from grader.student.answers import Unreadable, is_blank, read, show
from grader.student.plain import plain
from grader.student.selfcheck import make_self_check

NUMBER, COUNT, LETTER = ("number",), ("count",), ("choice", "a", "B", "c")
ROWS, COSTS, PAIRS = ("set", COUNT), ("list", NUMBER), ("set", ("tuple", COUNT, COUNT))
MEMBERS = ("dict", COUNT, ROWS)
SHAPES = [NUMBER, COUNT, LETTER, ("word",), ROWS, COSTS, PAIRS, MEMBERS, ("tuple", LETTER, NUMBER)]


def sent(shape, value):
    """The self-check, which reads in place, must agree with the judge."""
    answer = read(shape, decode(encode(value)))
    assert read(shape, plain(value)) == answer
    return answer


def is_right(value, exact=Fraction(3, 16)):
    return same(sent(NUMBER, value), exact, Fraction(5, 10_000))


@pytest.mark.parametrize(
    "value",
    [
        *(Fraction(3, 16), 3 / 16, "3/16", "6/32", " 3 / 16 ", 0.1875, "0,1875", ".1875"),
        *("18.75%", "18,75\u00a0%", "1.875e-1", "−3/−16", [0.1875], Decimal("0.1875")),
        *(np.float64(0.1875), np.float32(0.1875), np.array(0.1875), np.array([[0.1875]])),
        *(sympy.Rational(3, 16), sympy.Float(0.1875), sympy.sqrt(9) / 16, pd.Series([0.1875])),
    ],
    ids=repr,
)
def test_every_form_of_a_number_is_read_exactly(value):
    assert sent(NUMBER, value) == Fraction(3, 16)


@pytest.mark.parametrize("form", [float, str, Decimal, np.float32, lambda x: np.float32([x])])
def test_the_tolerance_includes_its_ends_and_no_more(form):
    assert is_right(form("0.188")) and is_right(form("0.187"))
    assert not is_right(form("0.18801")) and not is_right(form("0.18699"))


def test_a_decimal_keeps_all_its_digits():
    assert not is_right(Decimal("0.18800000000000000000001"))


@pytest.mark.parametrize(
    ("shape", "forms", "answer"),
    [
        (NUMBER, ["−0.5", "–1/2", "-50%"], Fraction(-1, 2)),
        (COUNT, [3, 3.0, "3", np.int8(3), sympy.Integer(3), Fraction(6, 2), Decimal(3)], 3),
        (LETTER, ["b", " B ", "b)", "(b)", np.str_("b"), ["b"]], "B"),
        (LETTER, ["с", "С"], "c"),  # Cyrillic
        (("choice", "1", "2"), [2, "2"], "2"),
        (COSTS, [[1, 0.5], (1, "1/2"), np.array([1, 0.5]), pd.Series([1, 0.5])], (1, 0.5)),
        (COSTS, ["(1, 1/2)", "1; 0,5", sympy.Matrix([1, 0.5]), np.array([[1], [0.5]])], (1, 0.5)),
        (ROWS, [{6, 2}, [2, 6], (6, 2, 2), np.array([6, 2]), "{2, 6}", range(2, 7, 4)], {2, 6}),
        (ROWS, [sympy.FiniteSet(2, 6), {2: 0, 6: 0}.keys()], {2, 6}),
        (ROWS, [{}, [], (), set(), np.array([]), "{}", sympy.EmptySet], set()),
        (ROWS, [4, 4.0, "4", np.int64(4)], {4}),
        (("set", LETTER), [{"A", "c"}, "a, c", ["C ", "a"]], {"a", "c"}),
        (PAIRS, [{(4, 2)}, [[4, 2]], (4, 2), np.array([[4, 2]])], {(4, 2)}),
        (MEMBERS, [{1: 3, 2: []}, {"1": {3}}, {np.int64(1): [3], 2: {}}], {1: {3}}),
    ],
)
def test_forms_that_mean_the_same_are_read_alike(shape, forms, answer):
    assert [sent(shape, form) for form in forms] == [answer] * len(forms)


@pytest.mark.parametrize(
    ("shape", "value", "cause"),
    [
        (NUMBER, (0, 1875), "bare comma as a tuple"),
        (COUNT, (12, 345), "bare comma as a tuple"),
        (NUMBER, "1/0", "divides by zero"),
        (NUMBER, "__import__('os').getpid()", "Expected a number"),
        (NUMBER, "1+2", "Expected a number"),
        (NUMBER, float("nan"), "Expected a number"),
        (NUMBER, 1e300, "too many digits"),
        (NUMBER, Decimal("1e999999999"), "Expected a number"),
        (NUMBER, sympy.Symbol("x"), "Expected a number"),
        (COUNT, 2.5, "Expected a whole number"),
        (COUNT, "2,0", "Expected a whole number"),
        (LETTER, "a or c", "Expected one of"),
        (LETTER, ["a", "c"], "Expected one of"),
        (COSTS, {1, 2}, "Order matters"),
        (COSTS, [1, ...], "still `...`"),
        (COSTS, "1,2,3", "Expected a number"),
        (MEMBERS, {1: 3, "1": 4}, "given twice"),
    ],
)
def test_what_has_no_one_meaning_is_unreadable_and_says_why(shape, value, cause):
    with pytest.raises(Unreadable, match=cause):
        sent(shape, value)


@given(st.integers(1000, 10**12))
def test_a_comma_that_may_group_thousands_is_never_guessed_at(number):
    typed = f"{number:,}"
    numbers = [typed, f"-{typed}", f"{typed}/3", f"3/{typed}", f"{typed}%", f"{typed}.5", [typed]]
    forms = {
        NUMBER: numbers,
        COUNT: [typed],
        COSTS: [[1, typed], f"(2, {typed})", f"{typed}; 2", typed],
        ROWS: [{typed}, f"{{{typed}}}", f"2, {typed}", f"2,{typed},3"],
        MEMBERS: [{typed: 1}, {1: typed}],
    }
    for shape, values in forms.items():
        for value in values:
            with pytest.raises(Unreadable, match=f"comma in (2,)?{typed} .* Write 2?{number} "):
                sent(shape, value)


@pytest.mark.parametrize(
    "typed", ["0,1875", "0,188", "-0,188", ",188", "2,5", "1,3870", "1234,567"]
)
def test_a_comma_that_cannot_group_thousands_is_a_decimal_point(typed):
    assert sent(NUMBER, typed) == Fraction(typed.replace(",", "."))


def test_the_self_check_warns_of_a_decimal_comma_that_marking_would_not_read(capsys):
    questions = {"q": {"parts": {"q_a": NUMBER}, "tasks": {}, "by_hand": 0}}
    self_check = make_self_check(questions, {"q_a": "1,387"})
    self_check("q")
    assert "comma in 1,387" in capsys.readouterr().err
    self_check()
    assert "q_a" in capsys.readouterr().out


def test_commas_that_cannot_group_thousands_separate_whole_numbers():
    assert sent(ROWS, "{300,1,20,4}") == sent(ROWS, "1, 20, 300, 4") == {1, 20, 300, 4}


def test_a_stub_is_blank_and_an_empty_set_is_not():
    assert all(is_blank(plain(x)) for x in (..., None, "...", (..., ...), {...}))
    assert not any(is_blank(plain(x)) for x in (0, {}, [], (), set(), (1, ...)))


TEXT = st.text("0123456789.,/%e-−+ ;()[]{}aBс²٣_\n", max_size=12) | st.text(max_size=4)
LEAVES = st.one_of(
    TEXT,
    st.integers(),
    st.floats(),
    st.fractions(),
    st.decimals(),
    st.sampled_from([..., None, True, b"1", 1j, len]),
    st.sampled_from([5000, -5000]).map(lambda power: Fraction(10) ** power),
    st.just(5000).map(lambda power: 10**power),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.frozensets(TEXT | st.integers(), max_size=3)
        | st.dictionaries(TEXT | st.integers(), inner, max_size=3)
    ),
    max_leaves=6,
)


def test_any_value_is_read_or_called_unreadable(seeds):
    @settings(max_examples=10 * len(seeds))
    @given(st.builds(lambda x: lambda: x, VALUES))  # Hypothesis cannot print a huge integer
    def holds(value):
        for arrived in plain(value()), decode(encode(value())):
            assert is_blank(arrived) in (True, False)
            for shape in SHAPES:
                try:
                    answer = read(shape, arrived)
                except Unreadable as error:
                    assert 0 < len(str(error)) < 400
                else:
                    assert read(shape, answer) == answer
                    assert isinstance(show(answer), str)

    holds()
