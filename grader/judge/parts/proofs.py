"""Prove that an exercise gives right answers full marks, and wrong ones what it declares."""

from typing import Any

from grader.authoring.calculation import Calculation, as_typed
from grader.authoring.checks import AuthorError
from grader.authoring.exercise import Exercise, TextBlock
from grader.authoring.guessing import FEWEST_PARTS, GUESSWORK
from grader.authoring.parts import Computation, Part
from grader.authoring.table_answers import has_doubtful_labels
from grader.authoring.template import render
from grader.authoring.vetting import draw, objection
from grader.judge.parts.marking import mark_parts
from grader.judge.results import mistakes_in, score_of
from grader.sandbox.wire import decode, encode
from grader.student.answers import show
from grader.student.plain import ARRAYS
from grader.student.tables import TableAnswer


def prove_parts(exercise: Exercise, seeds: int) -> None:
    """Raise `AuthorError` at the first promise that does not hold."""
    calculation = Calculation(exercise, {})
    if unfair := objection(calculation):
        raise AuthorError(f"the default numbers are unfair: {unfair.reason}", near=unfair.near)
    _prove_no_answer_shown(exercise)
    _prove_labels_clear(calculation)
    _prove_variant(calculation)
    _prove_no_guessing(calculation)
    for seed in range(seeds if exercise.parts else 0):
        _prove_variant(Calculation(exercise, decode(encode(draw(exercise, str(seed))))))


def typed(calculation: Calculation) -> dict[str, Any]:
    """The calculation's answers, as they would come out of a notebook."""
    variable = calculation.exercise.variable
    return {
        variable(part): decode(
            encode(as_typed(answer), arrays=True), arrays=part.shape[0] in ARRAYS
        )
        for part, answer in calculation.answers().items()
    }


def _prove_labels_clear(calculation: Calculation) -> None:
    for part, answer in calculation.answers().items():
        if isinstance(answer, TableAnswer) and has_doubtful_labels(answer.value):
            message = (
                f"`{part.name}` is a Series labelled 0, 1, …, and nothing says whether those "
                'count. If they do, name the index: `.rename_axis("class")`. If they only number '
                'the rows, name the Series: `.rename("score")`'
            )
            raise AuthorError(message, defines=part.name)


class _Unsolved(Calculation):
    """Raises if a text names a part, which would show its answer. Steps may still use parts."""

    def __getitem__(self, name: str) -> Any:
        if isinstance(self.exercise.steps.get(name), Part):
            message = f"a text shows the answer to `{name}`. If that is meant, show a step"
            raise AuthorError(message, near=f"<<{name}")
        return super().__getitem__(name)

    def apply(self, computation: Computation) -> Any:
        return Calculation(self.exercise, {}).apply(computation)


def _prove_no_answer_shown(exercise: Exercise) -> None:
    unsolved = _Unsolved(exercise, {})
    render(exercise.statement, unsolved)
    for block in exercise.blocks:
        if isinstance(block, Part):
            block.prompt(unsolved)
        elif isinstance(block, TextBlock):
            render(block.text, unsolved)


def _prove_variant(calculation: Calculation) -> None:
    render(calculation.exercise.solution, calculation)
    for part, answer in calculation.answers().items():
        if not calculation.allows(part, answer):
            message = f"`possible` is false of {show(answer)}, a right answer to `{part.name}`"
            raise AuthorError(message, near=f"def {part.name}(")
    for name, mark in mark_parts(calculation, typed(calculation)).items():
        if mark["verdict"] != "correct":
            raise AuthorError(f"the right answer to `{name}` is marked wrong: {mark['message']}")
    for mistake in calculation.exercise.mistakes:
        marks = mark_parts(calculation, typed(calculation.mistaken(mistake)))
        if mistake.name not in mistakes_in(marks):
            message = f"`{mistake.name}` is not recognised, but taken for {mistakes_in(marks)}"
            raise AuthorError(message, near=mistake.near)


def _prove_no_guessing(calculation: Calculation) -> None:
    if len(calculation.exercise.parts) < FEWEST_PARTS:
        return
    for constant in (0, 1, 0.5):
        marks = mark_parts(calculation, dict.fromkeys(typed(calculation), constant))
        if score_of(marks) > GUESSWORK * calculation.exercise.points:
            raise AuthorError(f"answering {constant} everywhere earns {score_of(marks)} points")
