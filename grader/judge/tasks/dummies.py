"""The results that a function could return without looking at its arguments."""

from collections.abc import Iterator
from typing import Any

from grader.authoring.annotations import example_of
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.trials import CallRecord, TestedFunction
from grader.sandbox.objects import number_of
from grader.sandbox.wire import decode, encode
from grader.student.plain import array_kind
from grader.student.scripts import run_script

CONSTANTS: list[Any] = [None, 0, 1, 0.5, "a", [], [0], [[]], {}, (0, 0), (None, 0), ([], [])]


def dummy_results(examiner: Examiner) -> list[Any]:
    """Simple constants, the examples' results, and right results with every number set to 0 or 1.

    The last two kinds fit the return annotation, whatever it is, and so reach the checks.
    """
    task = examiner.task
    shown = [example_of(task, args)[1] for args in task.examples]
    shown += [run_script(script, task.name, task.model) for script in task.scripts]
    replies = [x.reply for x in first_calls(examiner) if isinstance(x.reply, str)]
    right = [decode(reply, arrays=True) for reply in replies]
    uniform = [_uniform(x, number) for x in right if number_of(x) is None for number in (0, 1)]
    return list({encode(x, arrays=True): x for x in (*CONSTANTS, *shown, *uniform)}.values())


def first_calls(examiner: Examiner) -> Iterator[CallRecord]:
    """The calls that each check makes to the solution on its smallest case."""
    model = TestedFunction(examiner.task, Trusted(examiner.task.model))
    for check, trials in examiner.trials.items():
        model.trial(check, trials[0].case)
        yield from model.call_log


def _uniform(value: Any, number: int) -> Any:
    if isinstance(value, int | float):
        return type(value)(number)
    if isinstance(value, list | tuple):
        return type(value)(_uniform(item, number) for item in value)
    if isinstance(value, dict):
        return {key: _uniform(item, number) for key, item in value.items()}
    if array_kind(value) == "DataFrame":
        table = value.copy()
        for place in range(table.shape[1]):
            table.isetitem(place, _uniform(table.iloc[:, place], number))
        return table
    if array_kind(value) and value.dtype.kind in "biuf":
        array = value.copy()
        array[... if array_kind(value) == "ndarray" else slice(None)] = value.dtype.type(number)
        return array
    return value
