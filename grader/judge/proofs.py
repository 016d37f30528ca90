"""Prove that a question gives right answers full marks, and wrong ones what it declares."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from grader.authoring.checks import AuthorError
from grader.authoring.exercise import Exercise, Text
from grader.authoring.parts import Formula, Part
from grader.authoring.sheet import Sheet
from grader.authoring.task import Task
from grader.authoring.template import render
from grader.authoring.vetting import draw, objection
from grader.judge.cases import Cases
from grader.judge.code import Function, Trusted
from grader.judge.examiner import Examiner
from grader.judge.parts import mark_parts
from grader.judge.results import Mark, score_of
from grader.sandbox.wire import decode, encode

CONSTANTS: list[Any] = [None, 0, 1, 0.5, "a", [], [0], [[]], {}, (0, 0), (None, 0), ([], [])]
GUESSWORK = Fraction(1, 4)  # the share of the points that one constant in every blank may earn


def prove(exercise: Exercise, cases: Cases, seeds: int) -> None:
    """Raise `AuthorError` at the first promise that does not hold."""
    sheet = Sheet(exercise, {})
    if reason := objection(sheet):
        raise AuthorError(
            f"the default numbers are unfair: {reason}", near=f"def {reason.split('`')[-2:][0]}("
        )
    _prove_no_answer_shown(exercise)
    _prove_parts(sheet)
    _prove_no_guessing(sheet)
    for seed in range(seeds if exercise.parts else 0):
        _prove_parts(Sheet(exercise, decode(encode(draw(exercise, str(seed))))))
    for task in exercise.tasks:
        _prove_task(task, Examiner(task, cases))


def typed(sheet: Sheet) -> dict[str, Any]:
    """The sheet's answers, as they would come out of a notebook."""
    variable = sheet.exercise.variable
    return {variable(part): decode(encode(answer)) for part, answer in sheet.answers().items()}


class _Unsolved(Sheet):
    """What a text for students may name. A step may still be computed from parts."""

    def __getitem__(self, name: str) -> Any:
        if isinstance(self.exercise.steps.get(name), Part):
            message = f"a text shows the answer to `{name}`. If that is meant, show a step"
            raise AuthorError(message, near=f"<<{name}")
        return super().__getitem__(name)

    def apply(self, formula: Formula) -> Any:
        return Sheet(self.exercise, {}).apply(formula)


def _prove_no_answer_shown(exercise: Exercise) -> None:
    unsolved = _Unsolved(exercise, {})
    render(exercise.statement, unsolved)
    for block in exercise.blocks:
        if isinstance(block, Part):
            block.prompt(unsolved)
        elif isinstance(block, Text):
            render(block.text, unsolved)


def _prove_parts(sheet: Sheet) -> None:
    render(sheet.exercise.solution, sheet)
    for name, mark in mark_parts(sheet, typed(sheet)).items():
        if mark["verdict"] != "correct":
            raise AuthorError(f"the right answer to `{name}` is marked wrong: {mark['message']}")
    for mistake in sheet.exercise.mistakes:
        marks = mark_parts(sheet, typed(sheet.mistaken(mistake)))
        if mistake.name not in _named(marks):
            message = f"`{mistake.name}` is not recognised, but taken for {_named(marks)}"
            raise AuthorError(message, near=f"def {mistake.name}(")


def _prove_no_guessing(sheet: Sheet) -> None:
    if len(sheet.exercise.parts) < 4:
        return  # with so few parts, one lucky blank is already a large share
    for constant in CONSTANTS[1:4]:
        marks = mark_parts(sheet, dict.fromkeys(typed(sheet), constant))
        if score_of(marks) > GUESSWORK * sheet.exercise.points:
            raise AuthorError(f"answering {constant} everywhere earns {score_of(marks)} points")


def _prove_task(task: Task, examiner: Examiner) -> None:
    def marks_of(function: Function) -> dict[str, Mark]:
        return examiner.mark(Trusted(function))

    for right in (task.model, *task.rights):
        for name, mark in marks_of(right).items():
            if not mark["score"]:
                message = f"`{right.__name__}` fails `{name}`. {mark['message']}"
                raise AuthorError(message, near=f"def {right.__name__}(")
    for wrong in task.wrongs:
        marks, where = marks_of(wrong.function), f"def {wrong.name}("
        for check in wrong.fails:
            if marks[check.name]["score"]:
                raise AuthorError(f"`{wrong.name}` passes `{check.name}`", near=where)
        named = _named({check.name: marks[check.name] for check in wrong.fails})
        if not named or (wrong.name not in named and named <= {w.name for w in task.wrongs}):
            message = f"`{wrong.name}` is not recognised, but taken for {named or 'nothing'}"
            raise AuthorError(message, near=where)
    for constant, function in _constant_functions(task):
        for name, mark in marks_of(function).items():
            if mark["score"]:
                message = f"always returning {constant!r} passes `{name}`. Declare it `law=True`"
                raise AuthorError(message, near=f"def {name}(")


def _constant_functions(task: Task) -> Iterator[tuple[Any, Function]]:
    shown = [task.model(*decode(encode(args))) for args in task.examples]
    for constant in (*CONSTANTS, *shown):
        yield constant, lambda *_, constant=constant: constant


def _named(marks: Mapping[str, Mark]) -> set[str]:
    return {mark["mistake"] for mark in marks.values() if "mistake" in mark}
