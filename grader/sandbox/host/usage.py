"""Measure a child's process group from outside."""

import os
import re
import shutil
import stat
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.sandbox.host.disk import DiskUse
from grader.sandbox.limits import MB, Limits
from grader.sandbox.outcomes import Failure, Fatal, Lack, SandboxError

TICK = 0.05
LONGEST_TICK = 1.0  # a longer gap means that the grader itself was suspended


@dataclass(frozen=True)
class Spent:
    """Seconds on a processor, and seconds of neither running nor waiting for a processor."""

    cpu: float = 0
    idle: float = 0


def too_much_memory(limits: Limits) -> Failure:
    return Failure(
        "crash", f"It needed more than {limits.memory_mb} MB of memory.", lack=Lack("limit")
    )


def too_much_disk(limits: Limits) -> Failure:
    return Failure("crash", f"It wrote more than {limits.disk_mb} MB of files.", lack=Lack("limit"))


def too_many_tasks(limits: Limits) -> Failure:
    message = f"It started more than {limits.processes} processes or threads."
    return Failure("crash", message, lack=Lack("limit"))


def members(group: int) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group:
                found.append(psutil.Process(pid))
    return found


def count_tasks(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.num_threads()
    return total


def cpu_seconds(group: int) -> float:
    """All that the processes of a group have used, with their threads and their ended children."""
    total = 0.0
    for process in members(group):
        with suppress(OSError, psutil.Error):
            times = process.cpu_times()
            total += times.children_user + times.children_system
            if sys.platform == "linux":  # where /proc counts in hundredths of a second
                total += time.clock_gettime(~process.pid << 3 | 2)  # as `clock_getcpuclockid`
            else:
                total += times.user + times.system
    return total


class Meter:
    def __init__(self, group: int, limits: Limits, folder: Path, given: int, rss: int) -> None:
        """`given` bytes of files and `rss` bytes in each process are not the student's doing."""
        self._group, self._limits, self._folder = group, limits, folder
        self._disk = given + limits.disk_mb * MB
        self._files = DiskUse(folder, self._disk)
        self._shared_rss = rss
        self._unlinked_mapping = re.compile(rb" (\d+) +%b/.*\(deleted\)" % re.escape(bytes(folder)))
        self._queued: dict[str, float] = {}
        self._wall = self._ours = 0.0
        self._our_clock: float | None = None
        self._read_at = time.monotonic()
        self.spent = Spent()

    def due_in(self) -> float:
        return max(0, self._read_at + TICK - time.monotonic())

    def waited(self, seconds: float) -> None:
        """Only time in which the trusted side waits for the child can count as idle."""
        self._wall += min(seconds, LONGEST_TICK)

    def read(self) -> bool:
        """Update `spent`, raise `Fatal` past a cap, and return whether the child is alive."""
        processes = members(self._group)
        cpu = 0.0
        memory = 0
        alive = False
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                memory += max(0, process.memory_info().rss - self._shared_rss)
                alive |= process.pid == self._group and process.status() != psutil.STATUS_ZOMBIE
            for task in _entries(f"/proc/{process.pid}/task"):
                self._queued[task] = _queued(task) or self._queued.get(task, 0)
        # Our own queueing for a processor keeps the child waiting, and is not its idling.
        clock = _queued("/proc/thread-self")
        self._ours += max(0, clock - (self._our_clock or clock))
        self._our_clock = clock
        cpu = max(cpu, self.spent.cpu)
        self.spent = Spent(cpu, self._wall - cpu - sum(self._queued.values()) - self._ours)
        if memory > self._limits.memory_mb * MB:
            raise Fatal(too_much_memory(self._limits))
        if count_tasks(processes) > self._limits.processes:
            raise Fatal(too_many_tasks(self._limits))
        self._check_disk(self._unlinked(processes) + self._files.count())
        self._read_at = time.monotonic()
        return alive

    def check_disk(self) -> None:
        """Check the files that have names. It is quick enough to follow every request."""
        self._check_disk(self._files.update())

    def close(self) -> None:
        self._files.close()

    def _check_disk(self, used: int) -> None:
        if used > self._disk:
            raise Fatal(too_much_disk(self._limits))
        if shutil.disk_usage(self._folder).free < MB:
            raise SandboxError(f"The disk of {self._folder} is full. Free some and grade again.")

    def _unlinked(self, processes: list[psutil.Process]) -> int:
        """Count files that have no name left but still fill the disk."""
        sizes: dict[int, int] = {}
        mapped: set[int] = set()
        for process in processes:
            with suppress(OSError):
                maps = Path(f"/proc/{process.pid}/maps").read_bytes()
                if bytes(self._folder) in maps:  # a hundred times quicker than the pattern
                    mapped.update(map(int, self._unlinked_mapping.findall(maps)))
            for link in _entries(f"/proc/{process.pid}/fd"):
                with suppress(OSError):
                    if os.readlink(link).startswith(f"{self._folder}/"):  # noqa: PTH115
                        found = Path(link).stat()
                        if stat.S_ISREG(found.st_mode) and not found.st_nlink:
                            sizes[found.st_ino] = found.st_size
        # A file held only by a mapping cannot be measured, so it counts as the whole allowance.
        # The first is excused, as it may just be closing.
        unmeasured = max(0, len(mapped - sizes.keys()) - 1)
        return sum(sizes.values()) + unmeasured * self._disk


def _entries(folder: str) -> list[str]:
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder)]  # noqa: PTH208
    except OSError:
        return []


def _queued(task: str) -> float:
    """Seconds that a thread has been runnable without a processor."""
    try:
        return int(Path(task, "schedstat").read_bytes().split()[1]) / 1e9
    except (OSError, IndexError):
        return 0
