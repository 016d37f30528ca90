"""The values of a case, as a check or a solution asks for them."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from grader.authoring.annotations import annotations_of, argument, array_parameters, functions_of
from grader.authoring.task import Function, Task
from grader.sandbox.wire import decode, has_arrays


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
