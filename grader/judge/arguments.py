"""The values that the judge hands to a check, a solution or a student's function."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from grader.authoring.annotations import (
    annotations_of,
    argument,
    array_parameters,
    as_annotated,
    as_callback,
    asks_for_arrays,
    encoded_call,
    example_of,
    functions_of,
    keywords_as_annotated,
    task_has_arrays,
)
from grader.authoring.task import Function, Task
from grader.sandbox.wire import decode, has_arrays

__all__ = [
    "as_annotated",
    "as_callback",
    "asks_for_arrays",
    "case_values",
    "encoded_call",
    "example_of",
    "keywords_as_annotated",
    "task_has_arrays",
]


def case_values(task: Task, function: Function, names: Iterable[str], case: str) -> dict[str, Any]:
    """Those of an encoded case's values that `function` takes by these `names`.

    Each is as `function` annotates it or, failing that, as the solution does.
    """
    values: dict[str, Any] = decode(case, arrays=True)
    solutions = _asked_by(task.model)
    if not (has_arrays(case) or solutions or array_parameters(function)):
        return values
    own = {name: x for name, x in annotations_of(function).items() if x is not Any}
    asked = solutions | own
    return {x: argument(asked.get(x), values[x], x) for x in names if x in values}


@cache
def _asked_by(model: Function) -> dict[str, Any]:
    return {k: x for function in functions_of(model) for k, x in array_parameters(function).items()}
