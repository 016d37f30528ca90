"""Count the bytes in a scratch folder while student code may be running. No link is followed."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.sandbox.linux.inotify import Changes

ENTRY_BYTES = 4096  # so that empty files count too
MAX_DEPTH = 64
# Ending a watch takes the kernel milliseconds, so one starts only once counting has cost more.
ENTRIES_BEFORE_WATCHING = 10_000

Parts = tuple[str, ...]  # an entry's path, from the scratch folder down


class DiskUse:
    def __init__(self, folder: Path, cap: int) -> None:
        """Counting stops once it passes `cap`."""
        self._folder, self._cap = folder, cap
        self._sizes: dict[Parts, int] = {}
        self._total = 0
        self._entries_counted = 0
        self._may_watch = sys.platform == "linux"
        self._changes: Changes | None = None

    def count(self) -> int:
        """Look at every entry."""
        if self._changes:
            self._changes.take()
        elif self._may_watch and self._entries_counted >= ENTRIES_BEFORE_WATCHING:
            self._start_watching()
        self._sizes = {}
        self._total = 0
        self._count_folder(str(self._folder), None, ())
        self._entries_counted += len(self._sizes)
        return self._total

    def update(self) -> int:
        """Look only at the entries that changed, if the kernel can say which those are."""
        changed = self._changes.take() if self._changes else None
        if changed is None or self._total > self._cap:
            return self.count()
        if all(map(self._count_again, changed)) and self._total <= self._cap:
            return self._total
        return self.count()

    def close(self) -> None:
        if self._changes:
            self._changes.close()
        self._changes = None
        self._may_watch = False

    def _start_watching(self) -> None:
        from grader.sandbox.linux.inotify import Changes

        with suppress(OSError):  # the user has no watches left, so every entry is counted
            self._changes = Changes()

    def _count_folder(self, name: str, parent: int | None, parts: Parts) -> None:
        if len(parts) >= MAX_DEPTH:
            self._total += self._cap + 1
            return
        with ExitStack() as held:
            try:
                folder = held.enter_context(_open_folder(name, parent))
            except OSError:  # removed, or swapped for a link, since it was listed
                return
            self._watch(folder, parts)  # before listing it, so that no change falls in between
            with suppress(FileNotFoundError), os.scandir(folder) as entries:
                for entry in entries:
                    self._count_entry(folder, (*parts, entry.name))
                    if self._total > self._cap:
                        break

    def _watch(self, folder: int, parts: Parts) -> None:
        if self._changes:
            try:
                self._changes.watch(folder, parts)
            except OSError:  # the user has no watches left
                self.close()

    def _count_entry(self, parent: int, parts: Parts) -> bool:
        """Return False for a file that has other names too, which grow with it unannounced."""
        try:
            found = os.stat(parts[-1], dir_fd=parent, follow_symlinks=False)
        except FileNotFoundError:
            self._forget(parts)
            return True
        self._record(parts, found)
        if stat.S_ISDIR(found.st_mode):
            self._count_folder(parts[-1], parent, parts)
            return True
        return found.st_nlink <= 1

    def _count_again(self, parts: Parts) -> bool:
        """Return whether this accounts for the whole change."""
        with ExitStack() as held:
            parent = None
            try:
                for name in (str(self._folder), *parts[:-1]):
                    parent = held.enter_context(_open_folder(name, parent))
            except OSError:  # its folder is gone too
                self._forget(parts)
                return True
            assert parent is not None
            if parts[:-1]:
                self._record(parts[:-1], os.fstat(parent))  # a folder grows with its entries
            return self._count_entry(parent, parts)

    def _record(self, parts: Parts, found: os.stat_result) -> None:
        size = max(ENTRY_BYTES, found.st_size)
        self._total += size - self._sizes.get(parts, 0)
        self._sizes[parts] = size

    def _forget(self, parts: Parts) -> None:
        self._total -= self._sizes.pop(parts, 0)


@contextmanager
def _open_folder(name: str, parent: int | None) -> Iterator[int]:
    descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
