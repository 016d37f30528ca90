"""System calls that Python's `os` does not offer. Linux only."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    """Call a function of the C library that returns -1 and sets `errno` when it fails."""
    # `syscall` and `prctl` read a whole word for each number, and ctypes would pass half of one.
    words = [ctypes.c_long(x) if isinstance(x, int) else x for x in arguments]
    result: int = getattr(_libc, function)(*words)
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result
