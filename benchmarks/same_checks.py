"""Our own checks as a peer's hidden test would run them: Hypothesis draws and shrinks live."""

from collections.abc import Callable
from typing import Any


def run_check(question: str, number: int, function: Callable[..., Any]) -> None:
    from copy import deepcopy

    from hypothesis import HealthCheck, Phase, given, settings

    from grader.questions import find, load

    check = load(find(question)).tasks[0].checks[number]

    def holds(case: Any) -> None:
        values = {**case, question: lambda *args: function(*deepcopy(args))}
        check.formula.function(*(values[name] for name in check.formula.needs))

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
        options(given(check.cases)(holds))()
