"""Values that are not carried, what the student is told, and code that would not end."""

from fractions import Fraction

import pytest

from grader.authoring import Exercise, between, expect, given
from grader.authoring.calculation import Calculation
from grader.authoring.checks import AuthorError
from grader.authoring.loading import QuestionFile, load
from grader.errors import GraderError
from grader.judge.parts import follow_through
from grader.judge.parts.marking import mark_parts
from tests.questions.proving import calculation


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(follow_through, "STEPS", 20_000)


def dice(possible=None):
    ex = Exercise("Dice", "", sides=given(6))

    @ex.part(points=1, possible=possible)
    def miss(sides: int) -> Fraction:
        """One loss."""
        return 1 - Fraction(1, sides)

    @ex.part(points=1)
    def two(miss: Fraction) -> Fraction:
        """Two losses."""
        return miss**2

    @ex.part(points=1)
    def four(two: Fraction) -> Fraction:
        """Four losses."""
        return two**2

    @ex.part(points=1)
    def rolls(miss: Fraction) -> int:
        """The fewest rolls for an even chance."""
        n = 1
        while miss**n > Fraction(1, 2):
            n += 1
        return n

    @ex.part(points=1)
    def pips(rolls: int) -> int:
        """The most pips in them."""
        return sum(1 for _ in range(6 * rolls))

    miss.mistake("the_win", "That is the win.", lambda sides: Fraction(1, sides))
    two.mistake("the_rest", "That is the rest.", lambda miss: 1 - miss**2)
    return ex


def marks(ex, **answers):
    found = mark_parts(Calculation(ex, {}), {f"_{name}": x for name, x in answers.items()})
    return {name: found[f"_{name}"] for name in answers}


@pytest.mark.parametrize("possible", [None, between(0, 1)])
@pytest.mark.parametrize("miss", [5, 1, 1.0000000000000002])
def test_a_value_on_which_a_later_part_never_ends_gives_no_result(possible, miss):
    found = marks(dice(possible), miss=miss, rolls=3)["rolls"]
    assert found["score"] == 0
    assert "no result here" in found["message"]


def test_a_part_that_takes_many_steps_anyway_is_still_followed_through(monkeypatch):
    monkeypatch.setattr(follow_through, "STEPS", 10)
    assert marks(dice(), miss=0.9, rolls=7)["rolls"]["verdict"] == "follow_through"


def test_right_answers_are_marked_without_a_budget(monkeypatch):
    monkeypatch.delattr(follow_through, "Budget")
    found = marks(dice(), miss=0.8333, two=0.6944, rolls=4, pips=24)
    assert {mark["verdict"] for mark in found.values()} == {"correct"}


def test_a_rule_that_never_ends_is_the_authors_fault():
    ex = dice()

    @ex.steps["rolls"].accepts
    def halves_to_one(rolls):
        while rolls != 1:
            rolls //= 2
        expect(rolls, "No.")

    with pytest.raises(AuthorError, match="`rolls` cannot be marked"):
        marks(ex, rolls=-3)


@pytest.mark.parametrize(("miss", "then"), [(0, 0), (0, 1), (1, 0), (1, 1), (0.0001, 0)])
def test_a_chain_of_zeros_or_ones_earns_nothing(miss, then):
    found = marks(dice(), miss=miss, two=then, four=then, rolls=0, pips=0)
    assert [mark["score"] for mark in found.values()] == [0] * 5


@pytest.mark.parametrize(
    ("possible", "answers", "why"),
    [
        (between(0, 1), (2, 4), "is impossible (it must be from 0 to 1), so"),
        (between(0), (-2, 4), "is impossible (it must be at least 0), so"),
        (lambda miss, sides: miss < sides, (7, 49), "is impossible, so"),
        (None, (2000, 4_000_000), "is far too large"),
        (None, (1, 1), "hold the same value"),
        (None, (0, 0.0001), "leaves no work"),
    ],
)
def test_the_student_is_told_why_a_value_is_not_carried(possible, answers, why):
    found = marks(dice(possible), miss=answers[0], two=answers[1])["two"]
    assert found["score"] == 0
    assert "your _miss" in found["message"]
    assert why in found["message"]


@pytest.mark.parametrize("possible", [lambda x, sides: x < sides, lambda x, most=6: x < most, bool])
def test_possible_may_name_givens_after_the_answer(possible):
    assert marks(dice(possible), miss=3, two=9)["two"]["verdict"] == "follow_through"


@pytest.mark.parametrize("possible", ["lambda x, people: x < people", "lambda: True", "3"])
def test_a_possible_that_cannot_be_called_is_reported_with_its_line(possible):
    code = f"from grader.authoring import *\nExercise('', '').part(points=1, possible={possible})"
    with pytest.raises(GraderError, match=r"own\.py, line 2: `possible`"):
        load(QuestionFile("own", "own.py", code.encode()))


@pytest.mark.parametrize(
    ("a", "b", "named"),
    [
        (3 / 8, 3 / 8, None),
        (37.5, 37.5, None),
        (0.1, 0.2, "prefers_higher"),
    ],
)
def test_a_choice_is_put_down_to_a_mistake_only_if_the_written_values_agree(a, b, named):
    found = mark_parts(calculation("ex2"), {"ex2_gini_a": a, "ex2_gini_b": b, "ex2_better": "B"})
    assert found["ex2_better"].get("mistake") == named
