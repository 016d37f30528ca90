"""How much one person may send, how often, and how slowly.

Nothing is counted by address, since a whole class may share one.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import anyio
from starlette.requests import Request
from starlette.types import Message
from token_bucket import Limiter, MemoryStorage

from grader.web.refusals import HttpRefusal

KB, MB = 1024, 1024 * 1024
FORM_BYTES = 64 * KB
AT_ONCE = 8  # requests of one person
SILENCE_SECONDS = 30
BODY_SECONDS = 600


@dataclass(frozen=True)
class Rate:
    """`burst` requests at once, and after that `per_minute`."""

    per_minute: float
    burst: int


USUAL_RATE = Rate(per_minute=300, burst=100)


class RateLimit:
    def __init__(self, rate: Rate) -> None:
        self._limiter = Limiter(rate.per_minute / 60, rate.burst, MemoryStorage())
        self._seconds = math.ceil(60 / rate.per_minute)

    def count(self, person: str) -> None:
        if not self._limiter.consume(person):
            raise _too_fast(self._seconds)


class OpenRequests:
    """Keeps one person from taking all of the server's threads, or its disk for uploads."""

    def __init__(self) -> None:
        self._open: Counter[str] = Counter()

    @contextmanager
    def one_more(self, person: str) -> Iterator[None]:
        if self._open[person] >= AT_ONCE:
            raise _too_fast(1)
        self._open[person] += 1
        try:
            yield
        finally:
            self._open[person] -= 1


class LimitedBody:
    """Receives a request's body within limits, and notes when the last of it came.

    Starlette's own limit answers in bare text, and does not watch the time.
    """

    def __init__(self, request: Request, max_bytes: int) -> None:
        self._receive, self._max_bytes, self._size = request.receive, max_bytes, 0
        self._deadline = anyio.current_time() + BODY_SECONDS
        self.arrived = datetime.now(UTC)
        self._refuse_above_limit(int(request.headers.get("content-length", 0)))

    async def __call__(self) -> Message:
        try:
            with anyio.fail_after(min(SILENCE_SECONDS, self._deadline - anyio.current_time())):
                message = await self._receive()
        except TimeoutError:
            raise HttpRefusal(408, headers={"Connection": "close"}) from None
        self.arrived = datetime.now(UTC)
        self._size += len(message.get("body", b""))
        self._refuse_above_limit(self._size)
        return message

    def _refuse_above_limit(self, size: int) -> None:
        if size > self._max_bytes >= MB:
            limit = self._max_bytes // MB
            raise HttpRefusal(413, f"Nothing was saved. You can send at most {limit} MB at a time.")
        if size > self._max_bytes:
            raise HttpRefusal(413)


def _too_fast(seconds: int) -> HttpRefusal:
    return HttpRefusal(429, headers={"Retry-After": str(seconds)})
