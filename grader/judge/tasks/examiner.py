"""Score a function on all of a task's stored cases.

A rehearsal with the model solution shows which calls each case makes, so that a student's
function can answer them in one batch. Outcomes are remembered by the replies: a class gives few
different ones, and so the exact reference is computed about once a case.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from grader.authoring.annotations import as_callback
from grader.authoring.checks import AuthorError
from grader.authoring.task import Check, Task, Wrong
from grader.judge.results import Mark, marked, with_line
from grader.judge.tasks.code import Code, Function, same_reply
from grader.judge.tasks.rehearsal import Trial, rehearse
from grader.judge.tasks.speed import SpeedCheck
from grader.judge.tasks.trials import TestedFunction
from grader.judge.tasks.wrong_solutions import Timed
from grader.sandbox.outcomes import Failure

RESEMBLANCE = 0.75  # the share of failures that must coincide for a mistake to be named
ALONE = "Your code does this. As the task says, that counts once you pass a main check too."
NOT_TIMED = "Speed is measured once your code passes another main check."


class Examiner:
    def __init__(self, task: Task, cases: Mapping[str, Sequence[str]]) -> None:
        """`cases` holds the encoded cases of each check, smallest first."""
        self.task = task
        self.trials = {c: [Trial(c, case) for case in cases[c.name]] for c in task.checks}
        rehearse(task, *self.trials.values())
        self._speed_checks = [SpeedCheck(check) for check in task.checks if check.speed]
        self._calls = {
            check: list(dict.fromkeys(call for trial in trials for call in trial.calls))
            for check, trials in self.trials.items()
        }

    def mark(
        self, code: Code, suspects: Mapping[str, Function] = {}, *, timed: bool = True
    ) -> dict[str, Mark]:
        """`suspects` maps the student's other functions that lost marks to right ones.

        Unless `timed`, the checks of speed are left out.
        """
        tested = TestedFunction(self.task, code)
        marks = {x: self._mark(tested, x, suspects) for x in self.task.checks if not x.speed}
        passed = [check for check, mark in marks.items() if mark["score"] and not check.law]
        if not passed:
            passed_laws = [check for check, mark in marks.items() if mark["score"]]
            marks |= {law: marked("uncounted", law.points, ALONE) for law in passed_laws}
        if timed:
            marks |= {x.check: self._time(tested, x, passed) for x in self._speed_checks}
        return {x.name: {**marks[x], "prompt": x.text} for x in self.task.checks if x in marks}

    def prove_speed(self) -> None:
        """Raise `AuthorError` if a check of speed could give marks that vary."""
        main = [check for check in self.task.checks if not (check.speed or check.law)]
        for speed in self._speed_checks:
            if not main:
                message = "a check of speed needs a main check beside it, on ordinary cases"
                raise AuthorError(message, defines=speed.check.name)
            speed.prove(self.trials[main[0]][0])

    def catches(self, code: Code) -> bool:
        """Whether `code` fails any case. It is called no further than that one."""
        tested = TestedFunction(self.task, code)
        for trial in self._all_trials:
            for call in trial.calls:
                tested.reply(call)
            if trial.outcome(tested):
                return True
        return False

    def _mark(self, tested: TestedFunction, check: Check, suspects: Mapping[str, Function]) -> Mark:
        self._fetch(tested, check)
        for trial in self.trials[check]:
            if mark := trial.outcome(tested):
                break
        else:
            return marked("correct", check.points)
        if "mistake" in mark:
            return mark
        timed_out = mark["verdict"] == "timeout"
        for name, right in () if timed_out else suspects.items():
            if isinstance(right, type):
                continue  # its objects could not be lent to the sandbox
            mended = TestedFunction(self.task, tested.code, {name: as_callback(right)})
            if not mended.trial(check, trial.case):
                why = f"The cause is your `{name}`: with a right one, this call passes."
                return _named(mark, f"wrong_{name}", why)
        wrong = self._resembled(tested, trial, timed_out)
        return _named(mark, wrong.name, wrong.message) if wrong else mark

    def _time(self, tested: TestedFunction, speed: SpeedCheck, passed: list[Check]) -> Mark:
        if not passed:
            return marked("untimed", speed.check.points, NOT_TIMED)
        mark = speed.mark(tested, self.trials[passed[0]][0])
        slow = [wrong for wrong in self.task.wrongs if list(wrong.fails) == [speed.check]]
        if slow and mark["verdict"] == "timeout":
            return _named(mark, slow[0].name, slow[0].message)
        return mark

    def _fetch(self, tested: TestedFunction, check: Check) -> None:
        """Get the check's foreseen replies in one batch, up to a call that ends the process."""
        calls = []
        for call in self._calls[check]:
            reply = tested.replies.get(call)
            if reply is None:
                calls.append(call)
            elif isinstance(reply, Failure) and reply.kind != "error":
                break
        replies = tested.code.call_many(self.task.name, calls)
        tested.replies.update(zip(calls, replies, strict=False))

    def _resembled(self, tested: TestedFunction, first: Trial, timed_out: bool) -> Wrong | None:
        """The known wrong solution that fails this check where the student's does, and alike.

        Wrong solutions run only on the checks that need them, as one may be slow on purpose.
        """
        scores = {}
        for wrong, theirs in self._wrong_functions.items():
            self._fetch(theirs, first.check)
            if first.calls and _alike(first, tested, theirs):
                here = _resemblance(self.trials[first.check], tested, theirs)
                if here >= RESEMBLANCE:
                    for check in self.task.checks:
                        self._fetch(tested, check)
                        self._fetch(theirs, check)
                    everywhere = _resemblance(self._all_trials, tested, theirs)
                    # All timeouts look alike, so one check does not tell their cause.
                    if (first.check in wrong.fails and not timed_out) or everywhere >= RESEMBLANCE:
                        scores[wrong] = (everywhere, here)
        return max(scores, key=scores.__getitem__, default=None)

    @cached_property
    def _all_trials(self) -> list[Trial]:
        return [trial for trials in self.trials.values() for trial in trials]

    @cached_property
    def _wrong_functions(self) -> dict[Wrong, TestedFunction]:
        return {x: TestedFunction(self.task, Timed(x.function)) for x in self.task.wrongs}


def _named(mark: Mark, name: str, why: str) -> Mark:
    return {**with_line(mark, why), "verdict": "mistake", "mistake": name}


def _resemblance(trials: list[Trial], one: TestedFunction, other: TestedFunction) -> float:
    """Of the trials that either fails, the share that both fail with the same results."""
    answered = [t for t in trials if t.calls and None not in (*t.replies(one), *t.replies(other))]
    failing = [t for t in answered if t.outcome(other) or t.outcome(one)]
    return sum(_alike(trial, one, other) for trial in failing) / max(1, len(failing))


def _alike(trial: Trial, one: TestedFunction, other: TestedFunction) -> bool:
    return all(map(same_reply, trial.replies(one), trial.replies(other)))
