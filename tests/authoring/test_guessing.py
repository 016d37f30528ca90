from grader.authoring import Exercise
from grader.authoring.calculation import Calculation
from grader.authoring.vetting import draw
from grader.judge.parts.marking import mark_parts
from grader.judge.results import score_of


def four_choices(*wrong):
    ex = Exercise("Choices", "")
    for name in "wxyz":
        ex.choice(name, "Which?", right="Yes.", wrong=dict.fromkeys(wrong, "No."), points=1)
    return ex


def test_no_letter_is_right_in_more_than_a_quarter_of_a_new_variant():
    ex = four_choices("1", "2", "3")
    for seed in range(20):
        assert sorted(Calculation(ex, draw(ex, str(seed))).answers().values()) == list("abcd")


def test_an_exercise_that_cannot_avoid_a_repeated_letter_still_has_variants():
    ex = four_choices("1")
    assert len({str(draw(ex, str(seed))) for seed in range(20)}) > 5


def test_right_answers_that_are_all_alike_get_full_marks():
    stored = Calculation(four_choices("1"), {f"{name}_order": [0, 1] for name in "wxyz"})
    assert score_of(mark_parts(stored, {f"_{name}": "a" for name in "wxyz"})) == 4
