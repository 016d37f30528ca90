"""Stop an author's code that does not end, on a student's values or after it was mutated.

Steps are counted and not timed, so that load changes nothing. Only the work inside one C call
cannot be counted, and there generous limits on CPU time and memory stand in.
"""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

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
        """Limit CPU time and memory, for the work inside C calls."""
        with ExitStack() as undo:
            _limit_memory(undo)
            _limit_time(undo, 1 + self.left / STEPS_A_SECOND)
            try:
                yield
            except MemoryError:
                raise RanOut from None


def _limit_time(undo: ExitStack, seconds: float) -> None:
    def stop(*_: object) -> None:
        raise RanOut

    # Windows has no such timer, and only the main thread gets signals.
    if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
        handler = signal.signal(signal.SIGVTALRM, stop)
        undo.callback(signal.signal, signal.SIGVTALRM, handler)
        before = signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)
        undo.callback(signal.setitimer, signal.ITIMER_VIRTUAL, *before)


def _limit_memory(undo: ExitStack) -> None:
    if sys.platform == "linux":
        import resource  # Windows has none

        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        limit = int(ADDRESS_SPACE.read_bytes().split()[0]) * resource.getpagesize() + SPARE_MEMORY
        if soft == resource.RLIM_INFINITY or limit < soft:
            resource.setrlimit(resource.RLIMIT_AS, (limit, hard))
            undo.callback(resource.setrlimit, resource.RLIMIT_AS, (soft, hard))
