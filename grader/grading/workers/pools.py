"""Spread calls of one function over local processes or a Dask cluster."""

import itertools
import os
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from grader.errors import GraderError
from grader.grading.workers.local import WorkerDied, Workers, local_workers, result_or_error
from grader.sandbox.limits import MB

Shared = TypeVar("Shared")
Tag = TypeVar("Tag")
Item = TypeVar("Item")
Out = TypeVar("Out")

AHEAD = 4  # items handed out for each worker, to keep it busy
MAX_BYTES = 128 * MB  # while this much is handed out, no further item is read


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
    """As `try_each`, but the first failure is raised."""
    with closing(try_each(function, shared, items, jobs=jobs)) as results:
        for tag, result in results:
            if isinstance(result, Exception):
                raise result
            yield tag, result


def try_each(
    function: Callable[[Shared, Item], Out],
    shared: Shared,
    items: Iterable[tuple[Tag, Item]],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Tag, Out | Exception], None, None]:
    """Yield `function(shared, item)`, or why it failed, with the item's tag, as they finish.

    `shared` is sent once to each worker, and tags are not sent. With 0 jobs, the calls are made
    in this process.
    """
    if jobs == 0:
        for tag, item in items:
            yield tag, result_or_error(function, shared, item)
            del item
        return
    tags: dict[int, Tag] = {}
    sizes: dict[int, int] = {}
    numbers = itertools.count()

    def finished(pool: Workers | _Cluster) -> Iterator[tuple[Tag, Out | Exception]]:
        for number, result in pool.finished():
            del sizes[number]
            yield tags.pop(number), result

    with (
        _cluster(function, shared, scheduler)
        if scheduler
        else local_workers(function, shared, jobs or cores())
    ) as pool:
        for tag, item in items:
            number = next(numbers)
            size = result_or_error(pool.submit, number, item)
            del item  # or it would stay in memory while the next is read
            if isinstance(size, Exception):
                yield tag, size
                continue
            tags[number], sizes[number] = tag, size
            while len(tags) >= AHEAD * pool.width or sum(sizes.values()) >= MAX_BYTES:
                yield from finished(pool)
        while tags:
            yield from finished(pool)


class _Cluster:
    def __init__(self, client: Any, function: Callable[..., Any], shared: Any) -> None:
        self.width: int = sum(client.nthreads().values())
        self._function = function
        # Unlike scattered data, a task's result is made again if its worker is lost.
        self._shared = client.submit(_same, shared)
        self._executor = client.get_executor(pure=False)
        self._waiting: dict[Future[Any], int] = {}

    def submit(self, number: int, item: Any) -> int:
        """Return the item's size in bytes."""
        packed = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        self._waiting[self._executor.submit(_call, self._function, self._shared, packed)] = number
        return len(packed)

    def finished(self) -> Iterator[tuple[int, Any]]:
        from distributed import KilledWorker

        for future in wait(self._waiting, return_when=FIRST_COMPLETED).done:
            killed = isinstance(future.exception(), KilledWorker)
            yield self._waiting.pop(future), WorkerDied() if killed else future.result()


@contextmanager
def _cluster(function: Callable[..., Any], shared: Any, address: str) -> Iterator[_Cluster]:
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
            yield _Cluster(client, function, shared)
        except TimeoutError as error:
            raise GraderError(f"The cluster at {address} failed: {error}") from None


def _call(function: Callable[..., Any], shared: Any, packed: bytes) -> Any:
    return result_or_error(lambda: function(shared, pickle.loads(packed)))


def _same(value: Any) -> Any:
    return value
