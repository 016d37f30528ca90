from fractions import Fraction

import pytest

from grader.authoring import Exercise, given
from grader.authoring.sheet import Sheet
from grader.judge.parts import mark_parts

ex = Exercise("A leaf", "", ones=given(1), rows=given(3))
ex.name = "q"


@ex.part(points=1)
def share(ones: int, rows: int) -> Fraction:
    """The share."""
    return Fraction(ones, rows)


@share.mistake
def other_class(share: Fraction) -> Fraction:
    """That is the other class."""
    return 1 - share


@ex.part(points=2)
def odds(share: Fraction) -> Fraction:
    """Ten over the share."""
    return 10 / share


ex.choice("true", "Which?", right=["x", "y"], wrong={"z": "It is not so."}, points=1)
SHEET = Sheet(ex, {"true_order": [2, 0, 1]})


def verdicts(share, odds):
    marks = mark_parts(SHEET, {"q_share": share, "q_odds": odds})
    return marks["q_share"]["verdict"], marks["q_odds"]["verdict"]


def test_the_tolerance_includes_its_ends_and_nothing_beyond():
    assert [verdicts(..., x)[1] for x in (29.9995, 30.0005)] == ["correct"] * 2
    assert [verdicts(..., x)[1] for x in (29.99949, 30.00051)] == ["wrong"] * 2


def test_a_value_computed_from_an_accepted_rounded_one_is_right():
    assert verdicts(0.333, 10 / 0.333) == ("correct", "correct")
    assert verdicts(Fraction(1, 3), 10 / 0.333) == ("correct", "wrong")


def test_a_named_mistake_and_a_slip_are_followed_through():
    assert verdicts("2/3", 15) == ("mistake", "follow_through")
    assert verdicts(0.4, 25) == ("wrong", "follow_through")


def test_a_wild_guess_is_not_followed_through():
    assert verdicts(1, 10) == verdicts(0, 0) == ("wrong", "wrong")


def test_a_mistake_is_named_even_if_the_step_before_is_blank():
    assert verdicts(..., 15) == ("unanswered", "mistake")


def test_too_few_digits_has_its_own_message():
    assert "Too few digits" in mark_parts(SHEET, {"q_share": 0.33})["q_share"]["message"]
    assert "digits" not in mark_parts(SHEET, {"q_share": 0.35})["q_share"]["message"]


@pytest.mark.parametrize(
    ("ticked", "score"), [(["b", "c"], 1), ("C, b", 1), (["a", "b", "c"], 0), ("b", 0), ([], 0)]
)
def test_only_the_exact_set_of_true_statements_earns_points(ticked, score):
    assert mark_parts(SHEET, {"q_true": ticked})["q_true"]["score"] == score
