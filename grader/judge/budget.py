"""Count the steps of an author's code, to stop it on a student's values or after it was mutated.

Steps are counted and not timed, so that load changes nothing. Only the work inside one C call
cannot be counted, and there generous limits on CPU time and memory stand in.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from grader.authoring import time_limits

T = TypeVar("T")

STEPS_A_SECOND = 200_000  # far fewer than any machine does, so counting ends a loop first
SPARE_MEMORY = 2**30
ADDRESS_SPACE = Path("/proc/self/statm")


class RanOut(BaseException):
    """The budget is spent. An `except Exception` in the author's code does not catch this."""


class Budget:
    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> bool:
        """Raise `RanOut` if the steps are not left. Returns True, to stand in a condition."""
        self.left -= steps
        if self.left < 0:
            raise RanOut
        return True

    def weigh(self, value: Any) -> Any:
        """Pay for a huge number or sequence, as one step on it can take any time."""
        if type(value) is int:
            self.spend((value.bit_length() // 1024) ** 2)
        elif type(value) is Fraction:
            self.weigh(value.numerator)
            self.weigh(value.denominator)
        elif isinstance(value, list | tuple | str):
            self.spend((len(value) // 4096) ** 2)
        return value

    def run(self, function: Callable[[], T]) -> T:
        """Call `function`, and pay a step for each line of Python that it runs."""

        def trace(frame: FrameType, event: str, value: Any) -> Any:
            if event == "line":
                self.spend(1)
            elif event == "return":
                self.weigh(value)
            elif frame.f_globals is vars(time_limits):
                return None  # how often it looks in depends on the load
            return trace

        before = sys.gettrace()
        with self.limits():
            sys.settrace(trace)
            try:
                return function()
            finally:
                sys.settrace(before)

    @contextmanager
    def limits(self) -> Iterator[None]:
        """Limit time and memory, for sleeps and the work inside C calls."""
        with ExitStack() as undo:
            _limit_memory(undo)
            try:
                with time_limits.limited(1 + self.left / STEPS_A_SECOND):
                    yield
            except (MemoryError, time_limits.OutOfTime):
                raise RanOut from None


def _limit_memory(undo: ExitStack) -> None:
    if sys.platform == "linux":
        import resource  # Windows has none

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        limit = int(ADDRESS_SPACE.read_bytes().split()[0]) * resource.getpagesize() + SPARE_MEMORY
        if soft == resource.RLIM_INFINITY or limit < soft:
            resource.setrlimit(resource.RLIMIT_AS, (limit, hard))
            undo.callback(resource.setrlimit, resource.RLIMIT_AS, (soft, hard))
