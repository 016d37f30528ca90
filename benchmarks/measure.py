"""Run a command and count the time and memory of every process that it starts. Linux only."""

import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    memory: float = 0  # the peak of the summed proportional set sizes, in MB

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.cpu + other.cpu, self.wall + other.wall, max(self.memory, other.memory))

    def each_further(self, one: "Cost", size: int) -> "Cost":
        """The cost of each submission after the first, if this is that of `size` of them."""
        return Cost((self.cpu - one.cpu) / (size - 1), (self.wall - one.wall) / (size - 1))


def run(folder: Path, program: str, *args: object) -> Cost:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that orphans are counted
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    peak, over = [0.0], threading.Event()
    watcher = threading.Thread(target=_watch, args=(peak, over))
    watcher.start()
    with tempfile.TemporaryFile() as log:
        cpu, start = _cpu(), time.perf_counter()
        command = [str(BIN / program), *map(str, args)]
        code = subprocess.call(command, cwd=folder, env=environment, stdout=log, stderr=log)
        wall = time.perf_counter() - start
        over.set()
        watcher.join()
        with suppress(ChildProcessError):
            while True:
                os.wait()
        if code:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()[-3000:]}")
    return Cost(_cpu() - cpu, wall, peak[0])


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]


def _cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _watch(peak: list[float], over: threading.Event) -> None:
    while not over.wait(0.5):
        peak[0] = max(peak[0], memory_of_children())


def memory_of_children() -> float:
    """Their summed proportional set sizes, in MB."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20
