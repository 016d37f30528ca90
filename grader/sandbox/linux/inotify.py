"""Have the kernel say which entries of some folders have changed. See inotify(7). Linux only."""

import fcntl
import os
import struct
import sys
import termios
from collections.abc import Iterator

from grader.sandbox.linux import libc

MODIFY, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x40, 0x80, 0x100, 0x200
QUEUE_OVERFLOW, IS_FOLDER = 0x4000, 0x40000000
EVENT = struct.Struct("=iI4xI")  # watch, mask, length of the name that follows


class Changes:
    """An entry is named by the parts of its path, from the top folder down."""

    def __init__(self) -> None:
        self._descriptor = libc.call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
        self._folders: dict[int, tuple[str, ...]] = {}

    def watch(self, folder: int, parts: tuple[str, ...]) -> None:
        """`folder` is an open descriptor, so that no link can have taken its place."""
        events = MODIFY | MOVED_FROM | MOVED_TO | CREATE | DELETE
        path = b"/proc/self/fd/%d" % folder
        self._folders[libc.call("inotify_add_watch", self._descriptor, path, events)] = parts

    def take(self) -> set[tuple[str, ...]] | None:
        """Return the entries that changed since the last call, or None if any may have."""
        changed = set()
        for watch, mask, name in _parse(self._read()):
            if mask & QUEUE_OVERFLOW or (mask & IS_FOLDER and mask & (MOVED_FROM | MOVED_TO)):
                return None
            if name:
                changed.add((*self._folders[watch], name))
        return changed

    def close(self) -> None:
        os.close(self._descriptor)

    def _read(self) -> bytes:
        """Read only what is waiting now, since a writer may never pause."""
        waiting = fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4))
        size = int.from_bytes(waiting, sys.byteorder)
        return os.read(self._descriptor, size) if size else b""


def _parse(events: bytes) -> Iterator[tuple[int, int, str]]:
    end = 0
    while end < len(events):
        watch, mask, length = EVENT.unpack_from(events, end)
        start = end + EVENT.size
        end = start + length
        yield watch, mask, os.fsdecode(events[start:end].rstrip(b"\0"))
