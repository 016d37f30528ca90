"""Run an author's wrong solution within the time that a student's function would have."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from grader.authoring.time_limits import OutOfTime, limited, student_limits
from grader.judge.tasks.code import Function, Reply, Trusted
from grader.sandbox.outcomes import Failure


class Timed(Trusted):
    """`share` is how much of a student's time it gets."""

    def __init__(self, function: Function, share: float = 1) -> None:
        super().__init__(function)
        self.ran_out = False
        limits = student_limits()
        self._call_seconds = share * limits.call_seconds
        self._cell_seconds = share * limits.cell_seconds

    def call_many(self, name: str, calls: Sequence[str]) -> list[Reply]:
        """As in the sandbox, a timeout ends the list, and the list has a limit of its own."""
        replies: list[Reply] = []
        start, whole = time.thread_time(), 2 * self._cell_seconds
        for call in calls:
            if time.thread_time() - start > whole:
                reply: Reply = self._timeout("Together, the calls", whole)
            else:
                reply = self._within(self._call_seconds, partial(self._call_one, name, call))
            replies.append(reply)
            if isinstance(reply, Failure) and reply.kind == "timeout":
                break
        return replies

    def call(
        self, name: str, args: Sequence[Any], *, replacing: Mapping[str, Function] = {}
    ) -> Reply:
        seconds = self._cell_seconds if any(map(callable, args)) else self._call_seconds
        return self._within(seconds, partial(super().call, name, args, replacing=replacing))

    def _call_one(self, name: str, call: str) -> Reply:
        [reply] = super().call_many(name, [call])
        return reply

    def _within(self, seconds: float, call: Callable[[], Reply]) -> Reply:
        try:
            with warnings.catch_warnings(action="ignore"), limited(seconds):
                return call()
        except OutOfTime:
            return self._timeout("It", seconds)

    def _timeout(self, who: str, seconds: float) -> Failure:
        self.ran_out = True
        return Failure("timeout", f"{who} took more than {seconds:.3g} s.")
