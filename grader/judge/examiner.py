"""Score a function on all of a task's stored cases.

A rehearsal with the model solution shows which calls each case makes, so that a student's
function can answer them in one batch. Outcomes are remembered by the replies: a class gives few
different ones, and so the exact reference is computed about once a case.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.authoring.checks import AuthorError
from grader.authoring.task import Check, Task, Wrong
from grader.judge.code import Code, Function, Reply, Trusted, same_reply
from grader.judge.results import Mark, marked
from grader.judge.trials import Attempt
from grader.sandbox.outcomes import Failure

REMEMBERED = 40  # outcomes a trial
SMALL = 10_000  # characters in a reply that is worth remembering
RESEMBLANCE = 0.75  # the share of failures that must coincide for a mistake to be named
ALONE = "Your function does this. As the task says, that counts once you pass a main check too."


@dataclass(eq=False)
class Trial:
    check: Check
    case: str
    calls: tuple[str, ...] = ()  # none are foreseen where student code calls back
    outcomes: dict[tuple[Reply | None, ...], Mark | None] = field(default_factory=dict)

    def replies(self, attempt: Attempt) -> tuple[Reply | None, ...]:
        return tuple(map(attempt.replies.get, self.calls))

    def outcome(self, attempt: Attempt) -> Mark | None:
        replies = self.replies(attempt)
        if replies in self.outcomes:
            return self.outcomes[replies]
        outcome = attempt.trial(self.check, self.case)
        foreseen = all(exchange.call in self.calls for exchange in attempt.exchanges)
        small = all(isinstance(reply, str) and len(reply) < SMALL for reply in replies)
        if self.calls and foreseen and small and len(self.outcomes) < REMEMBERED:
            self.outcomes[replies] = outcome
        return outcome


class Examiner:
    def __init__(self, task: Task, cases: Mapping[str, Sequence[str]]) -> None:
        """`cases` holds the encoded cases of each check, smallest first."""
        self.task = task
        self.trials = {c: [Trial(c, case) for case in cases[c.name]] for c in task.checks}
        model = Attempt(task, Trusted(task.model))
        for trials in self.trials.values():
            _rehearse(model, trials)
        self._calls = {
            check: list(dict.fromkeys(call for trial in trials for call in trial.calls))
            for check, trials in self.trials.items()
        }

    def mark(self, code: Code, suspects: Mapping[str, Function] = {}) -> dict[str, Mark]:
        """`suspects` maps the student's other functions that lost marks to right ones."""
        attempt = Attempt(self.task, code)
        marks = {check: self._mark(attempt, check, suspects) for check in self.task.checks}
        if not any(mark["score"] for check, mark in marks.items() if not check.law):
            marks |= {c: marked("uncounted", c.points, ALONE) for c in marks if marks[c]["score"]}
        return {check.name: {**mark, "prompt": check.text} for check, mark in marks.items()}

    def catches(self, code: Code) -> bool:
        """Whether `code` fails any case. It is called no further than that one."""
        attempt = Attempt(self.task, code)
        for trial in self._all_trials:
            for call in trial.calls:
                attempt.reply(call)
            if trial.outcome(attempt):
                return True
        return False

    def _mark(self, attempt: Attempt, check: Check, suspects: Mapping[str, Function]) -> Mark:
        self._fetch(attempt, check)
        for trial in self.trials[check]:
            if mark := trial.outcome(attempt):
                break
        else:
            return marked("correct", check.points)
        if mark["verdict"] == "timeout" or "mistake" in mark:
            return mark
        for name, right in suspects.items():
            if not Attempt(self.task, attempt.code, {name: right}).trial(check, trial.case):
                why = f"The cause is your `{name}`: with a right one, this call passes."
                return _named(mark, f"wrong_{name}", why)
        wrong = self._resembled(attempt, trial)
        return _named(mark, wrong.name, wrong.message) if wrong else mark

    def _fetch(self, attempt: Attempt, check: Check) -> None:
        """Get the check's foreseen replies in one batch, up to a call that ends the process."""
        calls = []
        for call in self._calls[check]:
            reply = attempt.replies.get(call)
            if reply is None:
                calls.append(call)
            elif isinstance(reply, Failure) and reply.kind != "error":
                break
        replies = attempt.code.call_many(self.task.name, calls)
        attempt.replies.update(zip(calls, replies, strict=False))

    def _resembled(self, attempt: Attempt, first: Trial) -> Wrong | None:
        """The known wrong solution that fails this check where the student's does, and alike."""
        scores = {}
        for wrong, theirs in self._wrong_attempts.items():
            if first.calls and _alike(first, attempt, theirs):
                here = _resemblance(self.trials[first.check], attempt, theirs)
                if here >= RESEMBLANCE:
                    for check in self.task.checks:
                        self._fetch(attempt, check)
                    everywhere = _resemblance(self._all_trials, attempt, theirs)
                    if first.check in wrong.fails or everywhere >= RESEMBLANCE:
                        scores[wrong] = (everywhere, here)
        return max(scores, key=scores.__getitem__, default=None)

    @cached_property
    def _all_trials(self) -> list[Trial]:
        return [trial for trials in self.trials.values() for trial in trials]

    @cached_property
    def _wrong_attempts(self) -> dict[Wrong, Attempt]:
        attempts = {
            wrong: Attempt(self.task, Trusted(wrong.function)) for wrong in self.task.wrongs
        }
        for attempt in attempts.values():
            for check in self.task.checks:
                self._fetch(attempt, check)
        return attempts


def _rehearse(model: Attempt, trials: list[Trial]) -> None:
    for trial in trials:
        if mark := model.trial(trial.check, trial.case):
            assert isinstance(model.code, Trusted)
            message = f"the solution fails `{trial.check.name}`. {mark['message']}"
            raise model.code.error or AuthorError(message, defines=trial.check.name)
        calls = [exchange.call for exchange in model.exchanges]
        if None in calls:
            return
        trial.calls = tuple(filter(None, calls))
        trial.outcomes[trial.replies(model)] = None


def _named(mark: Mark, name: str, why: str) -> Mark:
    return {**mark, "verdict": "mistake", "mistake": name, "message": f"{mark['message']}\n{why}"}


def _resemblance(trials: list[Trial], one: Attempt, other: Attempt) -> float:
    """Of the trials that either fails, the share that both fail with the same results."""
    answered = [t for t in trials if t.calls and None not in t.replies(one)]
    failing = [t for t in answered if t.outcome(other) or t.outcome(one)]
    return sum(_alike(trial, one, other) for trial in failing) / max(1, len(failing))


def _alike(trial: Trial, one: Attempt, other: Attempt) -> bool:
    return all(map(same_reply, trial.replies(one), trial.replies(other)))
