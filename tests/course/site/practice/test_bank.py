"""Every bundled exercise can be answered in a form."""

import pytest

from grader.authoring.loading import bank, find, load
from grader.course.site.practice.form import answer_in, fields_of
from grader.course.site.practice.variants import drawn, varying_parts
from grader.judge.parts.marking import mark_parts
from grader.judge.results import mistakes_in
from tests.course.site.practice.filling import STYLES, filled_in

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def exercises():
    return [exercise for name in bank() if (exercise := load(find(name))).parts]


def marks_of(calculation, filled):
    exercise = calculation.exercise
    values = {exercise.variable(x): answer_in(filled, calculation, x) for x in exercise.parts}
    return mark_parts(calculation, values)


@pytest.mark.parametrize("style", STYLES)
def test_right_answers_are_right_and_every_mistake_is_named(exercises, style):
    assert len(exercises) >= 28
    for exercise in exercises:
        calculation = drawn(exercise, style)
        filled = filled_in(calculation, style)
        verdicts = {mark["verdict"] for mark in marks_of(calculation, filled).values()}
        assert verdicts == {"correct"}, filled
        for mistake in exercise.mistakes:
            filled = filled_in(calculation.mistaken(mistake), style)
            assert mistake.name in mistakes_in(marks_of(calculation, filled)), filled


def test_every_false_statement_is_explained(exercises):
    for exercise in exercises:
        calculation = drawn(exercise, "statements")
        for part in (x for x in exercise.parts if f"{x.name} options" in exercise.givens):
            field, *others = fields_of(calculation, part)
            for letter in () if others else set(field.options) - set(calculation[part.name]):
                mark = marks_of(calculation, {field.name: [letter]})[field.name]
                assert mark["mistake"].startswith(f"{part.name}_option_")


def test_a_part_that_is_asked_while_it_earns_marks_has_several_answers(exercises):
    for exercise in exercises:
        others = [drawn(exercise, f"other {n}") for n in range(12)]
        for part in varying_parts(exercise):
            assert f"{part.name} options" not in exercise.givens
            assert len({repr(x[part.name]) for x in others}) > 1, exercise.variable(part)
