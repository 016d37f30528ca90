"""Prove that a task gives right solutions full marks, and wrong ones what it declares."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

from grader.authoring.checks import AuthorError
from grader.authoring.task import Task, Wrong
from grader.judge.code import Function, Trusted
from grader.judge.examiner import Examiner
from grader.judge.fairness import LeftOut
from grader.judge.mutants import mutants_of
from grader.judge.results import Mark, mistakes_in
from grader.judge.trials import TestedFunction
from grader.sandbox.wire import decode, encode

CONSTANTS: list[Any] = [None, 0, 1, 0.5, "a", [], [0], [[]], {}, (0, 0), (None, 0), ([], [])]
ROUNDING = 0.15  # the share of the cases that a right solution may fail through rounding alone


def prove_task(task: Task, examiner: Examiner) -> None:
    """Raise `AuthorError` at the first promise that does not hold."""

    def marks_of(function: Function) -> dict[str, Mark]:
        return examiner.mark(Trusted(function))

    for right in (task.model, *task.rights):
        for name, mark in marks_of(right).items():
            if mark["verdict"] not in ("correct", "uncounted"):
                message = f"`{right.__name__}` fails `{name}`. {mark['message']}"
                raise AuthorError(message, defines=right.__name__)
    for wrong in task.wrongs:
        marks = _marks_of_wrong(wrong, examiner)
        for check in wrong.fails:
            if marks[check.name]["score"]:
                raise AuthorError(f"`{wrong.name}` passes `{check.name}`", defines=wrong.name)
        named = mistakes_in({check.name: marks[check.name] for check in wrong.fails})
        if not named or (wrong.name not in named and named <= {w.name for w in task.wrongs}):
            message = f"`{wrong.name}` is not recognised, but taken for {named or 'nothing'}"
            raise AuthorError(message, defines=wrong.name)
    if all(check.law for check in task.checks):
        raise AuthorError("laws count only beside a check that is no law", near="law=True")
    for constant, function in _constant_functions(task):
        for name, mark in marks_of(function).items():
            if mark["score"]:
                message = f"always returning {constant!r} passes `{name}`. Declare it `law=True`"
                raise AuthorError(message, defines=name)


def _marks_of_wrong(wrong: Wrong, examiner: Examiner) -> dict[str, Mark]:
    """Mark a wrong solution, or raise if it cannot take the task's arguments.

    Such a solution would fail every check, and be named as the cause of any student's TypeError.
    """
    signature = inspect.signature(wrong.function)
    refusals = []

    def call(*args: Any) -> Any:
        try:
            signature.bind(*args)
        except TypeError as error:
            refusals.append(error)
        return wrong.function(*args)

    marks = examiner.mark(Trusted(call))
    if refusals:
        wanted = ", ".join(examiner.task.arguments)
        message = f"`{wrong.name}` cannot take the task's arguments ({wanted}): {refusals[0]}"
        raise AuthorError(message, defines=wrong.name)
    return marks


def _constant_functions(task: Task) -> Iterator[tuple[Any, Function]]:
    shown = [task.model(*decode(encode(args))) for args in task.examples]
    for constant in (*CONSTANTS, *shown):
        yield constant, lambda *_, constant=constant: constant


def review_left_out(task: Task, left_out: Sequence[LeftOut]) -> Iterator[str]:
    """A remark on each right solution that cost the task some cases. Too many is an error."""
    rights = {right.__name__: right for right in (task.model, *task.rights)}
    checks = {check.name: check for check in task.checks}
    for failed in left_out:
        if failed["check"] not in checks:
            continue
        solution, share = failed["solution"], failed["share"]
        tested = TestedFunction(task, Trusted(rights[solution]))
        mark = tested.trial(checks[failed["check"]], failed["case"])
        remark = f"`{solution}` fails {share:.1%} of the drawn cases"
        example = mark["message"] if mark else ""
        if share > ROUNDING:
            cure = "Mend it or, if these are near ties, leave them out with `@task.require`"
            raise AuthorError(f"{remark}. {cure}. {example}", defines=solution)
        yield f"{remark}, which are left out. Is rounding the cause? {example}"


def review_mutants(task: Task, examiner: Examiner) -> Iterator[str]:
    """A remark on each mutant that the cases miss, and on each record that no longer holds."""
    survivors = []
    for mutant in mutants_of(task):
        try:
            if not examiner.catches(Trusted(mutant)) and mutant.applies:
                survivors.append(mutant.change)
        except Exception as error:
            crash = f"{type(error).__name__}: {error}"
            yield f"A check crashes on this mutant, and would hold it: {mutant.change} ({crash})"
    if unexplained := [change for change in survivors if change not in task.equivalents]:
        yield (
            f"`{task.name}` still gets full marks with each of these changes. Add a case that "
            "tells it apart or, if it is right too, say why with `task.equivalent(reason, change)`."
            + "".join(f"\n    {change}" for change in unexplained)
        )
    for change in task.equivalents:
        if change not in survivors:
            yield f"This is recorded as equivalent, but no such mutant survives: {change}"
