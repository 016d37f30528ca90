"""Draw a task's hidden cases with Hypothesis. A seed alone does not reproduce them: store them."""

from collections.abc import Callable
from contextlib import suppress
from random import Random

import hypothesis
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from grader.authoring.checks import AuthorError
from grader.authoring.exercise import Exercise
from grader.authoring.task import Case, Check, Task
from grader.judge.code import Trusted
from grader.judge.trials import Attempt
from grader.sandbox.wire import encode

Cases = dict[str, list[str]]  # by check, encoded, smallest first

SEARCH = 3000  # examples tried for a wrong solution that no drawn case catches
TINY = 10  # a failure among the smallest tenth of the cases is not worth shrinking


def draw_cases(exercise: Exercise, seed: str) -> Cases:
    """Cases for all checks. Each known wrong solution has a small counterexample among them."""
    cases: Cases = {}
    for task in exercise.tasks:
        drawn: dict[tuple[int, int], set[str]] = {}
        for check in task.checks:
            key = id(check.cases), check.count
            if key not in drawn:
                drawn[key] = _generate(check, f"{seed}/{check.name}")
            cases[check.name] = sorted(drawn[key] | set(map(_encoded, check.always)), key=_size)
        for wrong in task.wrongs:
            for check in wrong.fails:
                _catch(task, wrong.function, check, cases[check.name], f"{seed}/{wrong.name}")
    return cases


def _generate(check: Check, seed: str) -> set[str]:
    found: set[str] = set()

    def enough(case: Case) -> bool:
        found.add(_encoded(case))
        return len(found) >= check.count

    if check.count:
        _find(check.cases, enough, seed, 4 * check.count, shrink=False)
    return found


def _catch(
    task: Task, wrong: Callable[..., object], check: Check, cases: list[str], seed: str
) -> None:
    attempt = Attempt(task, Trusted(wrong))
    first = next((n for n, case in enumerate(cases) if attempt.trial(check, case)), None)
    pasteable = all(exchange.call for exchange in attempt.exchanges)
    if not check.count or (first is not None and (first * TINY <= len(cases) or not pasteable)):
        return

    def fails(case: Case) -> bool:
        return attempt.trial(check, _encoded(case)) is not None

    if found := _find(check.cases, fails, seed, SEARCH if pasteable else 50, shrink=pasteable):
        cases[:] = sorted({*cases, _encoded(found)}, key=_size)


def _find(
    cases: SearchStrategy[Case], wanted: Callable[[Case], bool], seed: str, n: int, *, shrink: bool
) -> Case | None:
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=n,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, *[hypothesis.Phase.shrink] * shrink],
    )
    with suppress(NoSuchExample):
        return hypothesis.find(cases, wanted, settings=settings, random=Random(seed))
    return None


def _encoded(case: Case) -> str:
    text = encode(case)
    if not isinstance(case, dict) or '{"opaque":' in text:
        raise AuthorError(f"a case must be a dict of plain data, not {case!r}", near="cases=")
    return text


def _size(case: str) -> tuple[int, int, str]:
    return case.count(","), len(case), case
