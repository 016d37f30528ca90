"""Enforce a task's `forbid`. `grader.student.bans` has the rule."""

from collections.abc import Callable, Sequence

from grader.authoring.task import Task
from grader.grading.generated.calls import ObservedCalls
from grader.judge.results import Mark, marked, mistakes_in
from grader.sandbox.host.session import Session

MISTAKE = "forbidden_library"
# These run as cells, so that a child that replaces a dead one watches too.
START = "get_ipython().watch_ban({!r}, {!r})"
STOP = "get_ipython().end_ban_watch()"


def breach_of(
    name: str, forbid: Sequence[str], session: Session, examine: Callable[[ObservedCalls], object]
) -> str | None:
    """How the answer `name` breaks the ban when `examine` calls it, if it does.

    Watched calls are slow, so their results must not be marked.
    """
    if not forbid:
        return None
    started = session.run(START.format(name, list(forbid)), keep_going=True)
    if not started.value:
        return None
    incidents = list(started.incidents)
    if not incidents:
        calls = ObservedCalls(session)
        examine(calls)
        incidents = calls.incidents
    session.run(STOP, keep_going=True)
    return next((x.lack.name for x in incidents if x.lack and x.lack.kind == "forbidden"), None)


def forfeited(task: Task, breach: str) -> dict[str, Mark]:
    return {
        check.name: {
            **marked("mistake", check.points, breach),
            "mistake": MISTAKE,
            "prompt": check.text,
        }
        for check in task.checks
    }


def is_forfeited(marks: dict[str, Mark]) -> bool:
    return MISTAKE in mistakes_in(marks)
