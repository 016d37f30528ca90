"""Our own checks as a peer's hidden test would run them: Hypothesis draws and shrinks live."""

from collections.abc import Callable
from typing import Any


def run_check(question: str, number: int, function: Callable[..., Any]) -> None:
    from copy import deepcopy

    from hypothesis import HealthCheck, Phase, assume, given, settings

    from grader.authoring import strategy
    from grader.authoring.loading import find, load
    from grader.judge.cases.candidates import encoded
    from grader.sandbox.wire import decode

    check = load(find(question)).tasks[0].checks[number]

    def holds(case: Any) -> None:
        values = {**decode(encoded(check, case)), question: lambda *args: function(*deepcopy(args))}
        for requirement in check.task.requirements if case not in check.always else ():
            assume(requirement.function(*(values[name] for name in requirement.needs)))
        check.computation.function(*(values[name] for name in check.computation.needs))

    for case in check.always:
        holds(case)
    if check.count:
        options = settings(
            max_examples=check.count,
            deadline=None,
            database=None,
            derandomize=True,
            report_multiple_bugs=False,
            phases=[Phase.generate, Phase.shrink],
            suppress_health_check=list(HealthCheck),
        )
        options(given(strategy(check.cases) if callable(check.cases) else check.cases)(holds))()
