"""Whether right float code is safe on a drawn case."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from math import isfinite
from typing import Any, TypedDict

from grader.authoring.checks import AuthorError
from grader.authoring.task import Check, Task
from grader.judge.cases.candidates import size_of
from grader.judge.cases.rounding import has_rounded_number, shifted_copies
from grader.judge.tasks.arguments import case_values
from grader.judge.tasks.code import Trusted, same_reply
from grader.judge.tasks.trials import TestedFunction
from grader.sandbox.wire import decode
from grader.student.plain import array_kind

# If the author's right solutions differ by more than this on a case, a student's right solution
# may miss the tolerance of 1e-9 there.
HEADROOM = 1e-11
SHORT = 60  # values in a case


class LeftOut(TypedDict):
    """The cases that one right solution failed."""

    solution: str
    check: str
    case: str  # the smallest
    share: float  # of the cases that it was tried on


class Fairness:
    """Tries each case on the task's right solutions, and remembers those that they failed."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._solutions = {
            x.__name__: TestedFunction(task, Trusted(x)) for x in (task.model, *task.rights)
        }
        self._shifted = [TestedFunction(task, Trusted(x)) for x in shifted_copies(task.model)]
        self._verdicts: dict[tuple[Check, str], bool] = {}
        self._failures: dict[str, list[tuple[str, Check]]] = {}
        self._tried = Counter[str]()
        # A solution that is slightly off even on a simple case adds a small number on purpose,
        # so its being off on other cases is no sign of rounding.
        self._with_margin: set[str] = set()

    def allows(self, check: Check, case: str) -> bool:
        if (check, case) not in self._verdicts:
            self._verdicts[check, case] = self._is_required(case) and self._is_safe(check, case)
        return self._verdicts[check, case]

    def left_out(self) -> list[LeftOut]:
        found = []
        for name, failures in self._failures.items():
            case, check = min(failures, key=lambda failure: size_of(failure[0]))
            share = round(len(failures) / self._tried[name], 3)
            found.append(LeftOut(solution=name, check=check.name, case=case, share=share))
        return found

    def _is_required(self, case: str) -> bool:
        for requirement in self.task.requirements:
            values = case_values(self.task, requirement.function, requirement.needs, case)
            if missing := [name for name in requirement.needs if name not in values]:
                where = f"def {requirement.function.__name__}("
                raise AuthorError(f"a case does not give `{missing[0]}`", near=where)
            if not requirement.function(*(values[name] for name in requirement.needs)):
                return False
        return True

    def _is_safe(self, check: Check, case: str) -> bool:
        for name, tested in self._solutions.items():
            self._tried[name] += 1
            if tested.trial(check, case):
                if _is_simple(case):
                    return True  # not rounding but a fault, at which `grader verify` must stop
                self._failures.setdefault(name, []).append((case, check))
                return False
        strayed = {name for name in self._solutions if self._strays(name)} - self._with_margin
        if _is_simple(case):
            self._with_margin |= strayed
            return True
        return not strayed and not self._turns_on_rounding(check, case)

    def _turns_on_rounding(self, check: Check, case: str) -> bool:
        """Whether the model, just tried on this case, would fail it had rounding gone otherwise."""
        call_log = self._solutions[self.task.model.__name__].call_log
        replies = {x.call: x.reply for x in call_log if x.call and has_rounded_number(x.args)}
        return any(
            not all(same_reply(shifted.reply(call), reply) for call, reply in replies.items())
            and shifted.trial(check, case)
            for shifted in self._shifted
        )

    def _strays(self, solution: str) -> bool:
        """Whether its latest results were within tolerance of the model's, but past `HEADROOM`."""
        model, other = self._solutions[self.task.model.__name__], self._solutions[solution]
        return any(
            same_reply(ours.reply, theirs.reply)
            and not same_reply(ours.reply, theirs.reply, HEADROOM)
            for ours, theirs in zip(model.call_log, other.call_log, strict=False)
        )


def _is_simple(case: str) -> bool:
    """Whether the case is short, and has only small numbers that floats hold exactly."""
    values = list(islice(_single_values(decode(case, arrays=True)), SHORT + 1))
    numbers = [abs(x) for x in values if type(x) is int or (type(x) is float and isfinite(x))]
    return len(values) <= SHORT and all(x <= 100 and (128 * x) % 1 == 0 for x in numbers)


def _single_values(value: Any) -> Iterator[Any]:
    """All that `value` is made of. A fraction is two whole numbers; an empty list is one value."""
    if isinstance(value, Fraction):
        yield from value.as_integer_ratio()
    elif array_kind(value):
        cells = (
            value if array_kind(value) == "ndarray" else value.iloc[: SHORT + 1].to_numpy(object)
        )
        yield from _single_values(cells.flat[: SHORT + 1].tolist())
    elif isinstance(value, dict | list | tuple | frozenset) and value:
        for item in value.items() if isinstance(value, dict) else value:
            yield from _single_values(item)
    else:
        yield value
