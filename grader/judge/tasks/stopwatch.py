"""Time an author's code in the conditions that a student's has in the sandbox."""

import gc
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

from grader.authoring.time_limits import OutOfTime, limited

T = TypeVar("T")


def clocked(function: Callable[[], T], cut_off: float | None) -> tuple[T | None, float]:
    """What `function` gives, or None if it is cut off, and its CPU seconds on one thread."""
    from threadpoolctl import threadpool_limits

    # The sandbox's collector looks only at the notebook's objects, while ours would look at all.
    collects = gc.isenabled()
    gc.disable()
    try:
        with threadpool_limits(1), limited(cut_off) if cut_off else nullcontext():
            start = time.thread_time()
            return function(), time.thread_time() - start
    except OutOfTime:
        return None, float("inf")
    finally:
        if collects:
            gc.enable()
