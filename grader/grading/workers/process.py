"""One worker: a new Python process that makes calls for this one, and leaves it as it was.

Grading sets timers, signal handlers and resource limits, and loading a course extends `sys.path`
and may change the umask. `multiprocessing` would import the caller's main module again, take the
hash seed from the caller's environment, and leave its resource tracker running.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import cloudpickle

from grader.errors import GraderError

T = TypeVar("T")

# Ctrl-C is the caller's to handle. Requests and replies leave stdin and stdout before anything can
# read or print. The caller's import path is taken, as this package may be found only through it.
BOOT = """\
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
from grader.grading.workers.process import serve
serve(requests, replies)
"""
STOP = pickle.dumps(None)  # closing the pipe would not do if the caller has forked
CLOSING_SECONDS = 30  # for a worker to close its sandboxes, after which it is killed
ORPHAN_SECONDS = 0.5  # how soon a busy worker notices that its caller was killed


class WorkerDied(GraderError):
    def __init__(self, message: str = "A worker was killed, perhaps for memory. Run this again."):
        super().__init__(message)


class WorkerProcess:
    """For one call at a time. Modules in `cwd` can be imported."""

    def __init__(self, cwd: Path) -> None:
        import_path = [str(Path(entry).absolute()) for entry in (*sys.path, str(cwd))]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOT, *import_path],
            cwd=cwd,
            env=os.environ | {"PYTHONHASHSEED": "0"},  # sets are ordered as in the sandbox
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def share(self, shared: object) -> None:
        """Call this first. Every later call gets `shared` as its first argument."""
        # Plain pickle cannot take a class that nbgrader's config file defines.
        self._exchange(cloudpickle.dumps(shared))

    def call(self, request: bytes, timeout: float | None = None) -> Any:
        """The result of a `request_for`, or the exception that it raised."""
        if timeout is None:
            return self._exchange(request)
        started, timer = time.monotonic(), threading.Timer(timeout, self.kill)
        timer.start()
        try:
            return self._exchange(request)
        except WorkerDied:
            if time.monotonic() - started < timeout:
                raise
            raise WorkerDied(f"It was stopped after {timeout:g} seconds. Grade it again.") from None
        finally:
            timer.cancel()
            timer.join()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def stop(self) -> None:
        """Ask it to end, and do not wait."""
        with suppress(OSError, ValueError), self._requests:  # it may be dead, or stopped already
            self._requests.write(STOP)

    def close(self) -> None:
        self.stop()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(CLOSING_SECONDS)
        self.kill()
        self._replies.close()

    def _exchange(self, request: bytes) -> Any:
        try:
            self._requests.write(request)
            self._requests.flush()
            return pickle.load(self._replies)
        except BaseException as error:
            self.kill()  # what is left of this reply would be taken for the next
            if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                raise WorkerDied from None
            raise


def request_for(function: Callable[[Any, Any], Any], item: object) -> bytes:
    """For `function(shared, item)`."""
    request: bytes = cloudpickle.dumps((function, item))  # it may come from a script's `__main__`
    return request


def in_new_process(function: Callable[..., T], *args: Any, cwd: Path) -> T:
    """Return `function(*args)`, or raise what it raised. The process has then ended."""
    with closing(WorkerProcess(cwd)) as worker:
        worker.share(args)
        return cast(T, returned(worker.call(request_for(_apply, function))))


def result_or_error(function: Callable[..., Any], *args: Any) -> Any:
    """The function's result, or the exception that it raised."""
    try:
        return function(*args)
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback cannot be sent to another process
        return error.with_traceback(None)


def returned(result: T | Exception) -> T:
    """Undo `result_or_error`."""
    if isinstance(result, Exception):
        raise result
    return result


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The worker's side of `WorkerProcess`."""

    def reply(value: object) -> None:
        pickle.dump(value, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    threading.Thread(target=_end_without, args=(os.getppid(),), daemon=True).start()
    with suppress(EOFError, BrokenPipeError), requests, replies:  # the caller was killed
        shared = pickle.load(requests)
        reply("ready")
        while request := pickle.load(requests):
            function, item = request
            reply(result_or_error(function, shared, item))
            del request, item  # or they would stay in memory while the next is read


def _end_without(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(ORPHAN_SECONDS)
    os._exit(1)


def _apply(args: tuple[Any, ...], function: Callable[..., T]) -> T:
    return function(*args)
