"""Whether right float code is safe on a drawn case."""

import re
from collections import Counter
from typing import TypedDict

from grader.authoring.checks import AuthorError
from grader.authoring.task import Check, Task
from grader.judge.candidates import size_of
from grader.judge.code import Trusted, same_reply
from grader.judge.rounding import has_rounded_number, shifted_copies
from grader.judge.trials import Attempt
from grader.sandbox.wire import decode

HEADROOM = 1e-11  # where a listed solution errs by more, an unlisted one may pass 1e-9
NUMBER = re.compile(r"\d[\d.]*(?:e[+-]\d+)?")
SHORT = 60  # values in a case


class LeftOut(TypedDict):
    """The cases that one right solution failed."""

    solution: str
    check: str
    case: str  # the smallest
    share: float  # of the cases that it was tried on


class Fairness:
    def __init__(self, task: Task) -> None:
        self.task = task
        self._attempts = {x.__name__: Attempt(task, Trusted(x)) for x in (task.model, *task.rights)}
        self._shifted = [Attempt(task, Trusted(x)) for x in shifted_copies(task.model)]
        self._verdicts: dict[tuple[Check, str], bool] = {}
        self._failures: dict[str, list[tuple[str, Check]]] = {}
        self._tried = Counter[str]()
        # Solutions that stray on a simple case add a small number. They say nothing of rounding.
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
        values = decode(case) if self.task.requirements else {}
        for requirement in self.task.requirements:
            if missing := [name for name in requirement.needs if name not in values]:
                where = f"def {requirement.function.__name__}("
                raise AuthorError(f"a case does not give `{missing[0]}`", near=where)
            if not requirement.function(*(values[name] for name in requirement.needs)):
                return False
        return True

    def _is_safe(self, check: Check, case: str) -> bool:
        for name, attempt in self._attempts.items():
            self._tried[name] += 1
            if attempt.trial(check, case):
                if _is_simple(case):
                    return True  # not rounding but a fault, at which `grader verify` must stop
                self._failures.setdefault(name, []).append((case, check))
                return False
        strayed = {name for name in self._attempts if self._strays(name)} - self._with_margin
        if _is_simple(case):
            self._with_margin |= strayed
            return True
        return not strayed and not self._turns_on_rounding(check, case)

    def _turns_on_rounding(self, check: Check, case: str) -> bool:
        """Whether the model, just tried on this case, would fail it had rounding gone otherwise."""
        exchanges = self._attempts[self.task.model.__name__].exchanges
        replies = {x.call: x.reply for x in exchanges if x.call and has_rounded_number(x.args)}
        return any(
            not all(same_reply(shifted.reply(call), reply) for call, reply in replies.items())
            and shifted.trial(check, case)
            for shifted in self._shifted
        )

    def _strays(self, solution: str) -> bool:
        """Whether its latest results were the model's, but only just."""
        model, other = self._attempts[self.task.model.__name__], self._attempts[solution]
        return any(
            same_reply(ours.reply, theirs.reply)
            and not same_reply(ours.reply, theirs.reply, HEADROOM)
            for ours, theirs in zip(model.exchanges, other.exchanges, strict=False)
        )


def _is_simple(case: str) -> bool:
    """Whether the case is short, and has only small numbers that floats hold exactly."""
    numbers = [float(x) for x in NUMBER.findall(case) if x.count(".") < 2]
    return case.count(",") < SHORT and all(x <= 100 and (128 * x).is_integer() for x in numbers)
