"""The judge's calls to a student's function, and what went wrong in them."""

from collections.abc import Mapping, Sequence
from typing import Any

from grader.judge.tasks.code import Function, Reply
from grader.sandbox.host.session import Session
from grader.sandbox.objects import OBJECT, STEPS_OF
from grader.sandbox.outcomes import Incident


class ObservedCalls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._incidents: dict[Incident, None] = {}
        self._returned = self._failed = 0

    @property
    def mostly_failed(self) -> bool:
        """Not "all": a function that cannot work here may still return early on an empty list."""
        return self._failed >= self._returned

    @property
    def incidents(self) -> list[Incident]:
        return list(self._incidents)

    def call_many(self, name: str, calls: Sequence[str]) -> list[Reply]:
        return self._observed(name, self._session.call_many(name, calls))

    def call(
        self, name: str, args: Sequence[Any], *, replacing: Mapping[str, Function] = {}
    ) -> Reply:
        return self._observed(name, [self._session.call(name, args, replacing=replacing)])[0]

    def timed(
        self, name: str, calls: Sequence[str], cut_off: float | None
    ) -> tuple[list[Reply], float]:
        replies, seconds = self._session.timed(name, calls, cut_off)
        is_cut_off = cut_off is not None and seconds >= cut_off
        return self._observed(name, [] if is_cut_off else replies), seconds

    def take_turn(self, key: str) -> int:
        return self._session.take_turn(key)

    def _observed(self, name: str, replies: list[Reply]) -> list[Reply]:
        for lack in self._session.take_lacks():
            self._incidents[Incident(None, lack)] = None
        for reply in replies:
            if isinstance(reply, str):
                self._returned += not (name.startswith(STEPS_OF) and _only_prepares(reply))
            else:
                self._failed += 1
                # The cases are small, so only a runaway call meets a limit.
                lacked = reply.lack if reply.kind == "error" else None
                self._incidents[Incident(reply, lacked)] = None
        return replies


def _only_prepares(reply: str) -> bool:
    """Whether a step gave an object or nothing, which is no sign that the class works here."""
    return reply == "null" or OBJECT in reply
