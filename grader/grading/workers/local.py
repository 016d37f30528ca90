"""Local worker processes. One that dies costs only the item that it had taken.

Items and results wait in files, so neither side holds one twice, or blocks on the other. An item's
number goes down a pipe that all workers read, and a worker takes the item by renaming its file.
`ProcessPoolExecutor` would fail every waiting item, and could not say which one was to blame.
"""

import multiprocessing
import os
import pickle
import shutil
import signal
import struct
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, cast

from grader.errors import GraderError

IDLE_DEATHS = 3  # in a row for each worker, after which the machine is taken to be at fault

_NUMBER = struct.Struct("Q")  # of one size, so that each read takes exactly one
_SPAWN = multiprocessing.get_context("spawn")


class WorkerDied(GraderError):
    def __init__(self, message: str = "A worker was killed, perhaps for memory. Run this again."):
        super().__init__(message)


def result_or_error(function: Callable[..., Any], *args: Any) -> Any:
    """The function's result, or the exception that it raised."""
    try:
        return function(*args)
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback cannot be sent to another process
        return error.with_traceback(None)


class Workers:
    def __init__(self, folder: Path, width: int) -> None:
        self.width, self._folder = width, folder
        self._numbers, self._offers = _SPAWN.Pipe(duplex=False)
        self._processes: dict[Connection, BaseProcess] = {}
        self._waiting: set[int] = set()
        self._idle_deaths = 0

    def submit(self, number: int, item: Any) -> int:
        """Return the item's size in bytes."""
        size = _store(self._folder / str(number), item)
        self._waiting.add(number)
        self._offer(number)
        return size

    def finished(self) -> Iterator[tuple[int, Any]]:
        """Wait until a worker finishes an item or dies, and yield any results that this settles."""
        for line in cast(list[Connection], wait(self._processes)):
            try:
                number, error = line.recv()
            except EOFError:
                yield from self._replace(line)
                continue
            self._waiting.remove(number)
            self._idle_deaths = 0
            yield number, error or result_or_error(_take, self._folder / f"{number}.result")

    def kill(self) -> None:
        for process in self._processes.values():
            process.kill()

    def close(self) -> None:
        self._offers.close()
        for line, process in self._processes.items():
            process.join()
            line.close()
        self._numbers.close()

    def _offer(self, number: int) -> None:
        os.write(self._offers.fileno(), _NUMBER.pack(number))
        if len(self._processes) < min(self.width, len(self._waiting)):
            ours, theirs = _SPAWN.Pipe(duplex=False)
            process = _SPAWN.Process(target=_serve, args=(self._folder, self._numbers, theirs))
            with theirs:
                process.start()
            self._processes[ours] = process

    def _replace(self, line: Connection) -> list[tuple[int, WorkerDied]]:
        process = self._processes.pop(line)
        process.join()
        line.close()
        lost = [x for x in self._waiting if _taken(self._folder, x, process.pid).exists()]
        self._waiting.difference_update(lost)
        self._idle_deaths += not lost
        if self._idle_deaths >= IDLE_DEATHS * self.width:
            raise WorkerDied
        for number in sorted(self._waiting):  # it may have read a number and not taken the item
            self._offer(number)
        for number in lost:
            _taken(self._folder, number, process.pid).unlink()
        return [(number, WorkerDied()) for number in lost]


@contextmanager
def local_workers(function: Callable[..., Any], shared: Any, width: int) -> Iterator[Workers]:
    os.environ["PYTHONHASHSEED"] = "0"  # known wrong solutions must order sets as the sandbox does
    with tempfile.TemporaryDirectory(prefix="grader-") as folder:
        _store(Path(folder, "shared"), (function, shared))
        workers = Workers(Path(folder), width)
        try:
            yield workers
        except BaseException:
            workers.kill()
            raise
        finally:
            workers.close()


def _serve(folder: Path, numbers: Connection, line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.set_inheritable(line.fileno(), False)  # its closing is how our death is noticed
    threading.Thread(target=_end_with_parent, args=(folder,), daemon=True).start()
    function, shared = _load(folder / "shared")

    def call(path: Path) -> Any:
        return function(shared, _load(path))

    while offer := os.read(numbers.fileno(), _NUMBER.size):
        [number] = _NUMBER.unpack(offer)
        try:
            taken = (folder / str(number)).rename(_taken(folder, number, os.getpid()))
        except FileNotFoundError:  # it was offered twice
            continue
        stored = result_or_error(_store, folder / f"{number}.result", result_or_error(call, taken))
        with suppress(BrokenPipeError):
            line.send((number, stored if isinstance(stored, Exception) else None))
        taken.unlink(missing_ok=True)


def _end_with_parent(folder: Path) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)


def _taken(folder: Path, number: int, worker: int | None) -> Path:
    return folder / f"{number}.taken-by-{worker}"


def _store(path: Path, value: Any) -> int:
    try:
        with path.open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
            return file.tell()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def _take(path: Path) -> Any:
    try:
        return _load(path)
    finally:
        path.unlink()
