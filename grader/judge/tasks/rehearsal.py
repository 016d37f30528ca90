"""Foresee a check's calls with the model solution, and remember what replies lead to."""

from dataclasses import dataclass, field

from grader.authoring.checks import AuthorError
from grader.authoring.task import Check, Task
from grader.judge.results import Mark
from grader.judge.tasks.code import Reply, Trusted
from grader.judge.tasks.trials import TestedFunction

REMEMBERED = 40  # the most outcomes that one trial keeps
SMALL = 10_000  # characters in a reply that is worth remembering


@dataclass(eq=False)
class Trial:
    """One check on one case. `outcomes` remembers the mark that each set of replies led to."""

    check: Check
    case: str
    calls: tuple[str, ...] = ()  # none are foreseen where student code calls back
    outcomes: dict[tuple[Reply | None, ...], Mark | None] = field(default_factory=dict)

    def replies(self, tested: TestedFunction) -> tuple[Reply | None, ...]:
        return tuple(map(tested.replies.get, self.calls))

    def outcome(self, tested: TestedFunction) -> Mark | None:
        replies = self.replies(tested)
        if replies in self.outcomes:
            return self.outcomes[replies]
        outcome = tested.trial(self.check, self.case)
        foreseen = all(record.call in self.calls for record in tested.call_log)
        small = all(isinstance(reply, str) and len(reply) < SMALL for reply in replies)
        if self.calls and foreseen and small and len(self.outcomes) < REMEMBERED:
            self.outcomes[replies] = outcome
        return outcome


def rehearse(task: Task, *series: list[Trial]) -> None:
    """Run the model solution, to note which calls each trial makes. A series is one check's."""
    code = Trusted(task.model)
    model = TestedFunction(task, code)
    for trials in series:
        _rehearse(model, code, trials)


def _rehearse(model: TestedFunction, code: Trusted, trials: list[Trial]) -> None:
    for trial in trials:
        if mark := model.trial(trial.check, trial.case):
            message = f"the solution fails `{trial.check.name}`. {mark['message']}"
            raise code.error or AuthorError(message, defines=trial.check.name)
        calls = [record.call for record in model.call_log]
        if None in calls:
            return
        trial.calls = tuple(filter(None, calls))
        trial.outcomes[trial.replies(model)] = None
