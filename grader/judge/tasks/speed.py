"""Time a solution against the model, on large inputs that are made from seeds.

Both are timed in CPU seconds, on one thread, one straight after the other, so that load and the
machine move both alike. The model runs here, where no student's code can see it. A student's
process is timed from outside and for the whole request, as it could do its work while it pretends
to decode. What passing the data costs the model is allowed on top.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from grader.authoring.checks import AuthorError
from grader.authoring.draws import Draw, Rejected
from grader.authoring.task import Check
from grader.judge.cases.candidates import encoded
from grader.judge.results import Mark, marked
from grader.judge.tasks.code import Function, Trusted
from grader.judge.tasks.rehearsal import Trial, rehearse
from grader.judge.tasks.trials import TestedFunction
from grader.judge.tasks.wrong_solutions import Timed
from grader.sandbox.objects import as_function

ATTEMPTS = 5  # the most, each on a new input, so that a remembered result is of no use
MARGIN = 2  # a time within this factor of the budget is close. Past it, the code is cut off
TRANSFER = 3  # how many times the model's cost of passing the data is allowed, as it varies
REQUEST_SECONDS = 0.01  # allowed for the request itself
LEAST_SECONDS = 0.03  # in a budget
MOST_DRAWS = 100  # for one input


@dataclass(frozen=True)
class ModelTime:
    computing: float
    passing_data: float


@dataclass(frozen=True)
class Pace:
    """`share` is the part of its budget that a solution used. `fault` is a wrong result's mark."""

    share: float
    fault: Mark | None = None


class SpeedCheck:
    def __init__(self, check: Check) -> None:
        assert check.speed
        self.check, self.speed, self.task = check, check.speed, check.task
        self._trials: dict[int, Trial] = {}

    def mark(self, tested: TestedFunction, warm_up: Trial) -> Mark:
        """`warm_up` is a small trial, in which a new process can import what it needs."""
        pace = self._pace(tested, warm_up)
        if pace.fault:
            return pace.fault
        if pace.share <= 1:
            return marked("correct", self.check.points)
        message = (
            f"On a large input it needs more than {self.speed.times:g} times the processor time "
            "of our solution."
        )
        return marked("timeout", self.check.points, message)

    def prove(self, warm_up: Trial) -> None:
        """Raise `AuthorError` unless each declared solution is well clear of the budget."""
        name = self.check.name

        def pace_of(solution: Function) -> Pace:
            return self._pace(TestedFunction(self.task, Timed(solution)), warm_up)

        if self.speed.times * self._time_model(self._trial(0)).computing < LEAST_SECONDS:
            message = f"the budget of `{name}` is under {LEAST_SECONDS} s, too short to measure"
            raise AuthorError(f"{message}. Make its input larger", defines=name)
        for right in (self.task.model, *self.task.rights):
            if pace_of(right).share > 1 / MARGIN:
                message = f"`{right.__name__}` uses over half of the budget of `{name}`"
                cure = "so its mark could vary. Raise `times`"
                raise AuthorError(f"{message}, {cure}", defines=name)
        for wrong in self.task.wrongs:
            if list(wrong.fails) == [self.check]:
                pace = pace_of(wrong.function)
                if not pace.fault and pace.share < MARGIN:
                    message = f"`{wrong.name}` needs less than twice the budget of `{name}`"
                    cure = "so its mark could vary. Lower `times`, or make the input larger"
                    raise AuthorError(f"{message}, {cure}", defines=wrong.name)

    def _pace(self, tested: TestedFunction, warm_up: Trial) -> Pace:
        """Each side's least time counts, as noise only ever adds to it."""
        tested.code.call_many(self.task.name, warm_up.calls)
        first = ATTEMPTS * tested.code.take_turn(f"{self.task.name} {self.check.name}")
        least = budget = inf
        for trial in map(self._trial, range(first, first + ATTEMPTS)):
            model = self._time_model(trial)
            allowed = self.speed.times * model.computing
            allowed += TRANSFER * model.passing_data + REQUEST_SECONDS
            replies, seconds = tested.code.timed(self.task.name, trial.calls, MARGIN * allowed)
            least, budget = min(least, seconds), min(budget, allowed)
            if seconds < MARGIN * allowed:
                tested.replies.update(zip(trial.calls, replies, strict=False))
                if fault := trial.outcome(tested):
                    return Pace(least / budget, fault)
            if not 1 / MARGIN <= least / budget < MARGIN:
                break
        return Pace(least / budget)

    def _trial(self, number: int) -> Trial:
        """Rehearsing it also warms the model up."""
        if number not in self._trials:
            trial = Trial(replace(self.check, speed=None), self._input(number))
            rehearse(self.task, [trial])
            if not trial.calls:
                message = f"`{self.check.name}` times the code, so it cannot pass it a function"
                raise AuthorError(message, defines=self.check.name)
            self._trials[number] = trial
        return self._trials[number]

    def _input(self, number: int) -> str:
        for index in range(MOST_DRAWS):
            with suppress(Rejected):
                draw = Draw(f"{self.task.name}/{self.check.name}/{number}/{index}")
                return encoded(self.check, self.speed.cases(draw))
        raise AuthorError(f"`{self.check.name}` has no case", defines=self.check.name)

    def _time_model(self, trial: Trial) -> ModelTime:
        model, computing = as_function(self.task.model), 0.0

        def clocked(*args: Any) -> Any:
            nonlocal computing
            start = time.thread_time()
            result = model(*args)
            computing += time.thread_time() - start
            return result

        code = TestedFunction(self.task, Trusted(clocked)).code
        _, whole = code.timed(self.task.name, trial.calls, None)
        return ModelTime(computing, whole - computing)
