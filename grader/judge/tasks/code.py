"""Where a function under examination runs: in a sandbox session or, if it is ours, right here."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from grader.judge.tasks.stopwatch import clocked
from grader.sandbox.callbacks import encoded_answer
from grader.sandbox.keeping import called
from grader.sandbox.objects import as_function
from grader.sandbox.outcomes import Failure, Refusal
from grader.sandbox.wire import WireError, decode, decode_own, encode, encode_result
from grader.student.nearness import TOLERANCE, near

Function = Callable[..., Any]
Reply = str | Failure


class Code(Protocol):
    """The calling side of `grader.sandbox.host.session.Session`."""

    def call_many(self, name: str, calls: Sequence[str]) -> list[Reply]: ...

    def call(
        self, name: str, args: Sequence[Any], *, replacing: Mapping[str, Function] = ...
    ) -> Reply: ...

    def timed(
        self, name: str, calls: Sequence[str], cut_off: float | None
    ) -> tuple[list[Reply], float]: ...

    def take_turn(self, key: str) -> int: ...


class Trusted:
    """An author's own function or class, whose values cross the same wire as a student's."""

    def __init__(self, function: Function) -> None:
        self.function = as_function(function)
        self.error: Exception | None = None

    def call_many(self, name: str, calls: Sequence[str]) -> list[Reply]:
        return [self._reply(decode_own(call)) for call in calls]

    def call(
        self, name: str, args: Sequence[Any], *, replacing: Mapping[str, Function] = {}
    ) -> Reply:
        return self._reply([_proxy(x) if callable(x) else _crossed(x) for x in args])

    def timed(
        self, name: str, calls: Sequence[str], cut_off: float | None
    ) -> tuple[list[Reply], float]:
        replies, seconds = clocked(lambda: [self._reply(decode_own(x)) for x in calls], cut_off)
        return replies or [], seconds

    def take_turn(self, key: str) -> int:
        return 0

    def _reply(self, args: Sequence[Any]) -> Reply:
        try:
            with warnings.catch_warnings(action="ignore"):  # wrong code may overflow on purpose
                return encode_result(called(self.function, args))
        except Exception as error:
            self.error = error
            kind = type(error).__name__
            return Failure("error", f"{kind}: {error}", name=kind)


def same_reply(one: Reply | None, other: Reply | None, tolerance: float = TOLERANCE) -> bool:
    """Whether two results are near, or two exceptions of one type."""
    if isinstance(one, Failure) and isinstance(other, Failure):
        return (one.kind, one.name) == (other.kind, other.name)
    if not (isinstance(one, str) and isinstance(other, str)):
        return False
    try:
        return one == other or near(decode(one, arrays=True), decode(other, arrays=True), tolerance)
    except WireError:
        return False


def _crossed(value: Any) -> Any:
    return decode(encode(value, arrays=True), arrays=True)


def _proxy(function: Function) -> Function:
    def call_back(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = _crossed([args, kwargs])
        try:
            return decode(encoded_answer(function, args, kwargs), arrays=True)
        except Refusal as refusal:
            raise ValueError(str(refusal)) from None

    return call_back
