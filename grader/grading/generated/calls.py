"""The judge's calls to a student's function, with a note of what they met."""

from collections.abc import Mapping, Sequence
from typing import Any

from grader.judge.code import Function, Reply
from grader.sandbox.host.session import Session
from grader.sandbox.outcomes import Incident


class NotedCalls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._met: dict[Incident, None] = {}
        self._returned = self._failed = 0

    @property
    def mostly_failed(self) -> bool:
        """A function that cannot work here may still return early, as on an empty list."""
        return self._failed >= self._returned

    @property
    def incidents(self) -> list[Incident]:
        return list(self._met)

    def call_many(self, name: str, calls: Sequence[str]) -> list[Reply]:
        return self._noted(self._session.call_many(name, calls))

    def call(
        self, name: str, args: Sequence[Any], *, replacing: Mapping[str, Function] = {}
    ) -> Reply:
        return self._noted([self._session.call(name, args, replacing=replacing)])[0]

    def _noted(self, replies: list[Reply]) -> list[Reply]:
        for lack in self._session.take_lacks():
            self._met[Incident(None, lack)] = None
        for reply in replies:
            if isinstance(reply, str):
                self._returned += 1
            else:
                self._failed += 1
                # The cases are small, so only a runaway call meets a limit.
                self._met[Incident(reply, reply.lack if reply.kind == "error" else None)] = None
        return replies
