"""Prove that a task gives right solutions full marks, and wrong ones what it declares."""

from collections.abc import Iterator
from typing import Any

from grader.authoring.checks import AuthorError
from grader.authoring.task import Task
from grader.judge.code import Function, Trusted
from grader.judge.examiner import Examiner
from grader.judge.results import Mark, mistakes_in
from grader.sandbox.wire import decode, encode

CONSTANTS: list[Any] = [None, 0, 1, 0.5, "a", [], [0], [[]], {}, (0, 0), (None, 0), ([], [])]


def prove_task(task: Task, examiner: Examiner) -> None:
    """Raise `AuthorError` at the first promise that does not hold."""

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
        named = mistakes_in({check.name: marks[check.name] for check in wrong.fails})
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
