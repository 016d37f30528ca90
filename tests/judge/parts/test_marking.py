from fractions import Fraction

import pytest

from grader.authoring import Exercise, between, given
from grader.authoring.calculation import Calculation
from grader.judge.parts.marking import mark_parts

ex = Exercise("A leaf", "", ones=given(1), rows=given(3))
ex.name = "q"


@ex.part(points=1, possible=between(0, 1))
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


odds.mistake("one_over", "It is ten over it.", lambda share: 1 / share)

ex.choice("true", "Which?", right=["x", "y"], wrong={"z": "It is not so."}, points=1)
SHEET = Calculation(ex, {"true_order": [2, 0, 1]})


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


def test_a_possible_value_is_carried_however_far_off():
    assert verdicts(0.001, 10_000) == verdicts(0.8, 12.5) == ("wrong", "follow_through")


def test_an_impossible_value_is_not_carried_and_the_student_is_told():
    assert verdicts(4, 2.5) == verdicts(-0.5, -20) == verdicts(0, 5) == ("wrong", "wrong")
    assert "your q_share" in mark_parts(SHEET, {"q_share": 4, "q_odds": 2.5})["q_odds"]["message"]


def test_a_mistake_on_top_of_a_slip_is_named():
    assert mark_parts(SHEET, {"q_share": 0.4, "q_odds": 2.5})["q_odds"]["mistake"] == "one_over"


def test_an_earlier_right_answer_rules_a_mistake_out():
    assert verdicts("1/3", 15) == ("correct", "wrong")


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


def matching(pairs, answer):
    exercise = Exercise("Pairs", "")
    exercise.match("pairs", "Match.", pairs=pairs, distractors=["spare"], points=3)
    order = list(range(len(set(pairs.values())) + 1))
    return mark_parts(Calculation(exercise, {"pairs_order": order}), {"_pairs": answer})["_pairs"]


@pytest.mark.parametrize(
    ("letters", "verdict", "score", "says"),
    [
        ("abcde", "correct", 3, ""),
        ("abcdf", "partial", 2.4, "item 5"),
        ("aacde", "partial", 2.4, "item 2"),
        ("ab", "partial", 1.2, "item 3, item 4, item 5"),
        ("bcdea", "wrong", 0, "item 1"),
        ("aaaaa", "wrong", 0, "One letter"),
        ("abcdfa", "partial", 2.4, "no item 6"),
    ],
)
def test_a_matching_earns_its_points_pair_by_pair(letters, verdict, score, says):
    mark = matching(dict(zip("VWXYZ", "vwxyz", strict=True)), dict(enumerate(letters, 1)))
    assert (mark["verdict"], mark["score"]) == (verdict, score)
    assert says in mark["message"]
    assert "Each right pair earns" in mark["prompt"]


def test_one_letter_earns_nothing_even_where_it_fits_most_items():
    assert matching({"X": "x", "Y": "x", "Z": "z"}, dict.fromkeys((1, 2, 3), "a"))["score"] == 0
    assert matching({"X": "x", "Y": "x"}, dict.fromkeys((1, 2), "a"))["score"] == 3
