"""What is carried when the author says nothing of what is possible."""

from fractions import Fraction

import pytest

from grader.authoring import Exercise, between, expect, given
from grader.authoring.calculation import Calculation
from grader.authoring.checks import AuthorError
from grader.judge.parts.marking import mark_parts
from grader.judge.parts.proofs import prove_parts

ex = Exercise("A chain", "", rows=given(7))


@ex.part(points=1)
def share(rows: int) -> Fraction:
    """Two of the rows."""
    return Fraction(2, rows)


@ex.part(points=1)
def rest(share: Fraction, rows: int) -> Fraction:
    """A ninth of the others, squared."""
    return rows * (1 - share / 9) ** 2


@ex.part(points=1)
def scaled(rest: Fraction) -> list[Fraction]:
    """Its multiples."""
    return [100 * rest, 200 * rest, 300 * rest]


@ex.part(points=1)
def total(scaled: list[Fraction]) -> Fraction:
    """Their sum, and five."""
    return sum(scaled) + 5


@ex.part(points=1)
def above(rest: Fraction) -> int:
    """A whole number at most three above the rest."""
    return int(rest) + 1


@above.accepts
def is_just_above(above: int, rest: Fraction) -> None:
    expect(rest < above <= rest + 3, "It is not just above.")


@ex.part(points=1)
def power(above: int) -> int:
    """Three to that power."""
    return 3**above


def verdicts(**answers):
    marks = mark_parts(Calculation(ex, {}), {f"_{name}": x for name, x in answers.items()})
    return [marks[f"_{name}"]["verdict"] for name in answers]


@pytest.mark.parametrize("digits", [4, 12])
def test_work_after_a_slip_may_go_on_from_the_written_or_the_exact_value(digits):
    exact = 7 * (1 - 5 / 9) ** 2
    multiples = [n * round(exact, digits) for n in (100, 200, 300)]
    found = verdicts(share=5, rest=round(exact, 4), scaled=multiples)
    assert found == ["wrong", "follow_through", "follow_through"]


def test_a_second_slip_is_carried_like_the_first():
    assert verdicts(share=5, rest=2, scaled=[200, 400, 600]) == ["wrong", "wrong", "follow_through"]


def test_a_rule_is_applied_to_the_students_own_values():
    assert verdicts(rest=1.5, above=3, power=27) == ["wrong", "follow_through", "follow_through"]
    assert verdicts(rest=1.5, above=5) == ["wrong", "wrong"]


def test_an_answer_that_a_rule_accepts_or_refuses_is_built_on():
    assert verdicts(above=9, power=3**9) == ["correct", "correct"]
    assert verdicts(above=9, power=3**7) == ["correct", "wrong"]
    assert verdicts(above=2, power=9) == ["wrong", "follow_through"]


def test_a_zero_is_carried_only_where_it_leaves_work():
    assert verdicts(share=0, rest=7) == verdicts(rest=0, scaled=[0, 0, 0]) == ["wrong", "wrong"]
    assert verdicts(share=1, rest="448/81") == ["wrong", "follow_through"]


@pytest.mark.parametrize(("scaled", "total"), [([0, 0, 0], 5), ([4], 9)])
def test_a_list_of_zeros_or_a_remnant_of_a_list_is_not_carried(scaled, total):
    assert verdicts(scaled=scaled, total=total) == ["wrong", "wrong"]


def test_nothing_is_computed_from_an_absurdly_large_value():
    assert verdicts(above=10**99, power=5) == ["wrong", "wrong"]


def test_verify_refuses_a_right_answer_that_is_not_possible():
    exercise = Exercise("A share", "")

    @exercise.part(points=1, possible=between(0, 1))
    def percent() -> Fraction:
        """In percent."""
        return Fraction(40)

    with pytest.raises(AuthorError, match="`possible` is false of 40"):
        prove_parts(exercise, seeds=1)
