"""Spread calls over worker processes or a Dask cluster. A worker that dies costs only its call."""

import os
import pickle
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from grader.errors import GraderError
from grader.grading.workers.process import (
    WorkerDied,
    WorkerProcess,
    request_for,
    result_or_error,
    returned,
)
from grader.sandbox.limits import MB

Shared = TypeVar("Shared")
Tag = TypeVar("Tag")
Item = TypeVar("Item")
Out = TypeVar("Out")

AHEAD = 4  # items handed out for each worker, to keep it busy
MAX_BYTES = 128 * MB  # while this much is handed out, no further item is read
STARTS = 3  # tries to start a worker, after which the machine is taken to be at fault


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spread(
    function: Callable[[Shared, Item], Out],
    shared: Shared,
    items: Iterable[tuple[Tag, Item]],
    *,
    jobs: int | None = None,
) -> Iterator[tuple[Tag, Out]]:
    """As `Pool.try_each` in a pool of its own, but the first failure is raised."""
    with open_pool(shared, jobs=jobs, cwd=Path.cwd()) as pool:
        for tag, result in pool.try_each(function, items):
            yield tag, returned(result)


@contextmanager
def open_pool(
    shared: object, *, jobs: int | None, cwd: Path, scheduler: str | None = None
) -> Iterator["Pool | ThisProcess"]:
    """`shared` is sent once to each worker. With 0 jobs, the calls are made in this process."""
    if jobs == 0:
        yield ThisProcess(shared)
    elif scheduler:
        with _cluster(shared, scheduler) as cluster:
            yield cluster
    else:
        pool = LocalPool(shared, jobs or cores(), cwd)
        try:
            yield pool
        except BaseException:
            pool.kill()
            raise
        finally:
            pool.close()


class Pool(ABC):
    """Calls `function(shared, item)` elsewhere. It raises only if the whole pool has failed."""

    width: int

    def try_one(
        self, function: Callable[[Any, Item], Out], item: Item, timeout: float | None = None
    ) -> Out | Exception:
        """The result, or why there is none. Any thread may call this."""
        result: Out | Exception = self._result(self._submit(request_for(function, item), timeout))
        return result

    def try_each(
        self, function: Callable[[Any, Item], Out], items: Iterable[tuple[Tag, Item]]
    ) -> Iterator[tuple[Tag, Out | Exception]]:
        """Yield each result with its item's tag, as they finish. Items are read only as needed."""
        tags: dict[Future[Any], Tag] = {}
        sizes: dict[Future[Any], int] = {}

        def finished() -> Iterator[tuple[Tag, Out | Exception]]:
            done = wait(tags, return_when=FIRST_COMPLETED).done
            while done:
                future = done.pop()
                del sizes[future]
                yield tags.pop(future), self._result(future)

        for tag, item in items:
            request = result_or_error(request_for, function, item)
            del item  # or it would stay in memory while the next is read
            if isinstance(request, Exception):
                yield tag, request
                continue
            future = self._submit(request, None)
            tags[future], sizes[future] = tag, len(request)
            del request, future
            while len(tags) >= AHEAD * self.width or sum(sizes.values()) >= MAX_BYTES:
                yield from finished()
        while tags:
            yield from finished()

    @abstractmethod
    def _submit(self, request: bytes, timeout: float | None) -> Future[Any]: ...

    @abstractmethod
    def _result(self, future: Future[Any]) -> Any: ...


class ThisProcess:
    """Stands in for a `Pool`, for a process that is a worker already or has little to do."""

    def __init__(self, shared: object) -> None:
        self._shared = shared

    def try_one(
        self, function: Callable[[Any, Item], Out], item: Item, timeout: float | None = None
    ) -> Out | Exception:
        result: Out | Exception = result_or_error(function, self._shared, item)
        return result

    def try_each(
        self, function: Callable[[Any, Item], Out], items: Iterable[tuple[Tag, Item]]
    ) -> Iterator[tuple[Tag, Out | Exception]]:
        for tag, item in items:
            yield tag, self.try_one(function, item)
            del item


class LocalPool(Pool):
    """A thread waits for each busy worker. Workers start when they are needed.

    `ProcessPoolExecutor` would fail every waiting call when one worker dies.
    """

    def __init__(self, shared: object, width: int, cwd: Path) -> None:
        self.width, self._shared, self._cwd = width, shared, cwd
        self._threads = ThreadPoolExecutor(width)
        self._lock = threading.Lock()
        self._workers: set[WorkerProcess] = set()
        self._idle: list[WorkerProcess] = []
        self._open = True  # to new calls
        self._killed = False

    def kill(self) -> None:
        """End the calls that are running, and drop those that wait."""
        with self._lock:
            self._open, self._killed = False, True
            self._threads.shutdown(wait=False, cancel_futures=True)
            for worker in self._workers.difference(self._idle):
                worker.kill()

    def close(self) -> None:
        """Let the calls that were made finish, and end the workers."""
        with self._lock:
            self._open = False
        try:
            self._threads.shutdown()
        except KeyboardInterrupt:
            self.kill()
            raise
        for worker in self._workers:
            worker.stop()  # so that they all end at once
        for worker in self._workers:
            worker.close()

    def _submit(self, request: bytes, timeout: float | None) -> Future[Any]:
        with self._lock:
            if not self._open:
                raise _closed()
            return self._threads.submit(self._call, request, timeout)

    def _result(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except CancelledError:
            raise _closed() from None

    def _call(self, request: bytes, timeout: float | None) -> Any:
        worker = self._idle_worker() or self._new_worker()
        result = result_or_error(worker.call, request, timeout)
        with self._lock:
            self._idle.append(worker)
            if self._killed:
                raise _closed()
        return result

    def _idle_worker(self) -> WorkerProcess | None:
        """The one that worked last, which is the warmest."""
        with self._lock:
            if self._killed:
                raise _closed()
            while self._idle:
                worker = self._idle.pop()
                if worker.is_alive():
                    return worker
                self._workers.remove(worker)
                worker.close()
        return None

    def _new_worker(self) -> WorkerProcess:
        for _ in range(STARTS):
            with self._lock:
                if self._killed:
                    raise _closed()
                worker = WorkerProcess(self._cwd)
                self._workers.add(worker)
            try:
                worker.share(self._shared)
            except WorkerDied:
                with self._lock:
                    self._workers.remove(worker)
                worker.close()
            else:
                return worker
        raise WorkerDied


def _closed() -> GraderError:
    return GraderError("The workers have been closed, so this was not graded.")


class _Cluster(Pool):
    def __init__(self, client: Any, shared: object) -> None:
        self.width = sum(client.nthreads().values())
        # Unlike scattered data, a task's result is made again if its worker is lost.
        self._shared = client.submit(_same, shared)
        self._executor = client.get_executor(pure=False)

    def _submit(self, request: bytes, timeout: float | None) -> Future[Any]:
        future: Future[Any] = self._executor.submit(_answer, self._shared, request)
        return future

    def _result(self, future: Future[Any]) -> Any:
        from distributed import KilledWorker

        return WorkerDied() if isinstance(future.exception(), KilledWorker) else future.result()


@contextmanager
def _cluster(shared: object, address: str) -> Iterator[_Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise GraderError("--scheduler needs Dask: install the extra `cluster`.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise GraderError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
            yield _Cluster(client, shared)
        except TimeoutError as error:
            raise GraderError(f"The cluster at {address} failed: {error}") from None


def _answer(shared: object, request: bytes) -> Any:
    def call() -> Any:
        function, item = pickle.loads(request)
        return function(shared, item)

    return result_or_error(call)


def _same(value: Any) -> Any:
    return value
