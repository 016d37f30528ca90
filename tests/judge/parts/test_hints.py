from fractions import Fraction as F

import pytest

from grader.judge.parts.hints import hint
from grader.judge.parts.marking import mark_parts
from tests.questions.proving import calculation

THIRD, TOLERANCE = F(1, 3), F(1, 2000)


@pytest.mark.parametrize(
    ("answer", "right", "says"),
    [
        (F("0.4"), F(1), ""),
        (F("0.33"), THIRD, "Too few digits: 0.33. A number must be within 0.0005"),
        ((F(1), F("0.33")), (F(1), THIRD), "Too few digits in entry 2: 0.33."),
        ((F(2), F("0.33")), (F(1), THIRD), "Entry 1 is not right. Too few digits in entry 2"),
        ((1,), (1, 2), "It has 1 entry, and should have 2."),
        ((0,) * 5, (1,) * 5, "Entry 3 is not right. 2 more are off."),
        ({"a": F("0.3")}, {"a": THIRD}, "Too few digits in the value for the key a: 0.3."),
        ({1: 5, 3: 5}, {1: 5, 2: 5}, "It lacks the key 2. It should have nothing for the key 3."),
        ({4: frozenset({1, 2})}, {4: frozenset({1})}, "for the key 4 should not hold 2."),
        (frozenset({1}), frozenset({1, 2}), "It lacks a member."),
        (frozenset({F("0.33")}), frozenset({THIRD}), "Too few digits: 0.33. A number"),
    ],
)
def test_a_hint_names_the_culprit(answer, right, says):
    assert says in hint(answer, [right], TOLERANCE)


def test_after_a_slip_the_hint_goes_by_the_students_own_values():
    values = {"bias_variance_terms_b": (1, 1, 1), "bias_variance_mse_averaged": 2.14}
    marks = mark_parts(calculation("bias_variance"), values)
    assert "Too few digits" in marks["bias_variance_mse_averaged"]["message"]


def test_the_numbers_of_an_answer_are_shown_in_one_form():
    def shown(answer):
        return mark_parts(calculation("ex1"), {"ex1_shares": answer})["ex1_shares"]["answer"]

    assert shown((0.5, 0.88)) == "(0.5, 0.88)"
    assert shown(("1/2", "1/3")) == "(1/2, 1/3)"
