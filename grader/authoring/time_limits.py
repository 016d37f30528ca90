"""Stop an author's code that does not end.

The running thread is looked at ten times a second, so a call costs nothing extra. As for students,
what counts is processor time and sleep, and not the time that other programs take.
"""

import faulthandler
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from types import FrameType

from grader.authoring.checks import AuthorError
from grader.sandbox.limits import Limits

TICK = 0.1
ASLEEP = TICK / 50  # a thread that used less processor time between two ticks was waiting
LAST_RESORT = 60  # further seconds for code that cannot be interrupted. Then the process ends
SANDBOX = "grader.sandbox.host"


class OutOfTime(BaseException):
    """An `except Exception` in the author's code does not catch this."""


@dataclass
class _BlockLimit:
    seconds: float
    spent: float = 0

    def is_over_after(self, cost: float, frame: FrameType | None) -> bool:
        self.spent += cost
        return self.spent > self.seconds


@dataclass
class _CallLimit:
    """A limit on each call of a function from the files at `paths`."""

    seconds: float
    paths: Collection[str]
    spent: dict[FrameType, float] = field(default_factory=dict)  # the outermost call is last

    def is_over_after(self, cost: float, frame: FrameType | None) -> bool:
        before, self.spent = self.spent, {}
        while frame:
            if frame.f_globals.get("__name__", "").startswith(SANDBOX):
                cost = 0  # the callers are waiting for student code, which has its own limits
            elif frame.f_code.co_filename in self.paths:
                self.spent[frame] = before.get(frame, 0) + cost
            frame = frame.f_back
        return any(spent > self.seconds for spent in self.spent.values())


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.active: list[_BlockLimit | _CallLimit] = []  # only the last is charged
        self.limits = Limits()


_state = _ThreadState()


def student_limits() -> Limits:
    """The limits of the course whose questions are running."""
    return _state.limits


@contextmanager
def under(limits: Limits) -> Iterator[None]:
    """Run questions for a course that gives its students these limits."""
    before, _state.limits = _state.limits, limits
    try:
        yield
    finally:
        _state.limits = before


@contextmanager
def each_call_limited(paths: Collection[str]) -> Iterator[None]:
    """Raise `AuthorError` if a function from these files runs for longer than a cell may."""
    limits = student_limits()
    limit = _CallLimit(max(Limits.cell_seconds, limits.cell_seconds, limits.call_seconds), paths)
    try:
        with _applying(limit):
            yield
    except OutOfTime as stopped:
        names = [frame.f_code.co_name for frame in limit.spent]
        named = [f"`{name}`" for name in reversed(names) if name.isidentifier()]
        who = " calling ".join(list(dict.fromkeys(named))[:3]) or "this code"
        message = f"{who} did not end within {limit.seconds:g} s, and was stopped here"
        raise AuthorError(message).with_traceback(stopped.__traceback__) from None


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Raise `OutOfTime` in the block once it has taken `seconds`."""
    with _applying(_BlockLimit(seconds)):
        yield


@contextmanager
def _applying(limit: _BlockLimit | _CallLimit) -> Iterator[None]:
    active = _state.active
    depth = len(active)
    with ExitStack() as undo:
        if not active:
            # Windows has no such timer, and only the main thread gets signals.
            if (
                hasattr(signal, "setitimer")
                and threading.current_thread() is threading.main_thread()
            ):
                _tick_by_signal(undo, _Meter(active), limit.seconds)
            else:
                _tick_by_thread(undo, _Meter(active))
        try:
            active.append(limit)
            yield
        finally:
            del active[depth:]


class _Meter:
    """Charges the time of the thread that made it to that thread's innermost limit."""

    def __init__(self, active: list[_BlockLimit | _CallLimit]) -> None:
        self._active = active
        self._clock = _processor_clock()
        self._last = self._clock()

    def is_over(self, frame: FrameType | None) -> bool:
        before, self._last = self._last, self._clock()
        used = self._last - before
        cost = used if used > ASLEEP else TICK
        return any(limit.is_over_after(cost, frame) for limit in self._active[-1:])


def _processor_clock() -> Callable[[], float]:
    if not hasattr(time, "pthread_getcpuclockid"):
        return time.process_time
    clock = time.pthread_getcpuclockid(threading.get_ident())
    return lambda: time.clock_gettime(clock)


def _tick_by_signal(undo: ExitStack, meter: _Meter, seconds: float) -> None:
    """A signal also ends a sleep, and most long C calls.

    For the rest, a second timer prints the stack and ends the process, unless a tick puts it back.
    """

    def tick(_: int, frame: FrameType | None) -> None:
        if meter.is_over(frame):
            raise OutOfTime
        signal.setitimer(signal.ITIMER_PROF, seconds + LAST_RESORT)

    faulthandler.register(signal.SIGPROF, file=2, all_threads=False, chain=True)
    undo.callback(faulthandler.unregister, signal.SIGPROF)
    before = signal.setitimer(signal.ITIMER_PROF, seconds + LAST_RESORT)
    undo.callback(signal.setitimer, signal.ITIMER_PROF, *before)
    undo.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, tick))
    before = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
    undo.callback(signal.setitimer, signal.ITIMER_REAL, *before)


def _tick_by_thread(undo: ExitStack, meter: _Meter) -> None:
    """This ends loops of Python code, but waits for a sleep or a C call to return."""
    import ctypes

    watched, done = threading.get_ident(), threading.Event()

    def tick() -> None:
        while not done.wait(TICK):
            if meter.is_over(sys._current_frames().get(watched)):
                interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
                interrupt(ctypes.c_ulong(watched), ctypes.py_object(OutOfTime))

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    undo.callback(ticker.join)
    undo.callback(done.set)
