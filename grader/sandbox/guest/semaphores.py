"""Let `multiprocessing` work. Its semaphores live in /dev/shm, which all notebooks would share."""

import _multiprocessing  # type: ignore[import-not-found]
import errno
import fcntl
import multiprocessing
import multiprocessing.heap
import os
import select
import sys
import termios
import threading
import time
import weakref
from contextlib import suppress

RECURSIVE_MUTEX = 0
CORES = 2  # so that a pool's size, and with it a mark, does not depend on the machine


class SemLock:
    """A semaphore whose value is the number of bytes in a pipe. Only a fork can share it."""

    SEM_VALUE_MAX = 4096  # a pipe holds at least one page

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, forking: bool) -> None:
        if not forking:
            raise PermissionError(errno.EPERM, "processes can only be started by fork")
        self.kind, self.maxvalue, self.name = kind, min(maxvalue, self.SEM_VALUE_MAX), None
        self.handle, self._inlet = ends = os.pipe()
        for end in ends:
            os.set_blocking(end, False)
            weakref.finalize(self, os.close, end)
        os.write(self._inlet, bytes(min(value, self.maxvalue)))
        self._held = self._owner = 0

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        if self.kind == RECURSIVE_MUTEX and self._is_mine():
            self._held += 1
            return True
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            with suppress(BlockingIOError):
                os.read(self.handle, 1)
                self._held, self._owner = self._held + 1, threading.get_ident()
                return True
            left = None if deadline is None else max(0, deadline - time.monotonic())
            if not (block and select.select([self.handle], [], [], left)[0]):
                return False

    def release(self) -> None:
        if self.kind == RECURSIVE_MUTEX:
            if not self._is_mine():
                raise AssertionError("attempt to release recursive lock not owned by thread")
        elif self._get_value() >= self.maxvalue:
            raise ValueError("semaphore or lock released too many times")
        self._held -= 1
        if self.kind != RECURSIVE_MUTEX or not self._held:
            os.write(self._inlet, b"\0")

    __enter__ = acquire

    def __exit__(self, *error: object) -> None:
        self.release()

    def _get_value(self) -> int:
        return int.from_bytes(fcntl.ioctl(self.handle, termios.FIONREAD, bytes(4)), sys.byteorder)

    def _is_zero(self) -> bool:
        return not self._get_value()

    def _is_mine(self) -> bool:
        return self._held > 0 and self._owner == threading.get_ident()

    def _count(self) -> int:
        return self._held

    def _after_fork(self) -> None:
        self._held = 0


def allow_multiprocessing() -> None:
    vars(_multiprocessing).update(SemLock=SemLock)
    vars(os).update({name: lambda: CORES for name in vars(os) if name.endswith("cpu_count")})
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    if multiprocessing.get_all_start_methods()[0] != "fork":
        multiprocessing.set_start_method("fork", force=True)
