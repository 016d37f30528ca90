"""Spread calls of one function over local processes or a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from grader.errors import GraderError

Shared = TypeVar("Shared")
Tag = TypeVar("Tag")
Item = TypeVar("Item")
Out = TypeVar("Out")
Submit = Callable[[Any], "Future[Any]"]

AHEAD = (
    4  # items handed out for each worker: enough to keep it busy, few enough to keep memory flat
)

_bound: tuple[Callable[[Any, Any], Any], Any]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    function: Callable[[Shared, Item], Out],
    shared: Shared,
    items: Iterable[tuple[Tag, Item]],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Tag, Out]]:
    """Yield `function(shared, item)` with the item's tag, in the order in which they finish.

    `shared` is sent once to each worker, and tags stay here. With 0 jobs, so does the work.
    """
    if jobs == 0:
        yield from ((tag, function(shared, item)) for tag, item in items)
        return
    pool = _cluster(function, shared, scheduler) if scheduler else _local(function, shared, jobs)
    pending: dict[Future[Out], Tag] = {}

    def finished() -> Iterator[tuple[Tag, Out]]:
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            yield pending.pop(future), future.result()

    with pool as (submit, width):
        for tag, item in items:
            pending[submit(item)] = tag
            if len(pending) >= AHEAD * width:
                yield from finished()
        while pending:
            yield from finished()


@contextmanager
def _local(
    function: Callable[..., Any], shared: Any, jobs: int | None
) -> Iterator[tuple[Submit, int]]:
    width = jobs or cores()
    os.environ["PYTHONHASHSEED"] = "0"  # known wrong solutions must order sets as the sandbox does
    # Sent down a worker's pipe instead, it would block for ever if that worker died as it started.
    parcel = tempfile.NamedTemporaryFile(prefix="grader-")  # noqa: SIM115
    pickle.dump((function, shared), parcel)
    parcel.flush()
    pool = ProcessPoolExecutor(width, multiprocessing.get_context("spawn"), _start, (parcel.name,))
    try:
        yield (lambda item: pool.submit(_call, item)), width
    except BrokenProcessPool:
        raise GraderError("A worker was killed, perhaps for memory. Run this again.") from None
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        parcel.close()


def _start(parcel: str) -> None:
    global _bound
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _bound = pickle.loads(Path(parcel).read_bytes())
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    function, shared = _bound
    return function(shared, item)


@contextmanager
def _cluster(
    function: Callable[..., Any], shared: Any, address: str
) -> Iterator[tuple[Submit, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise GraderError("--scheduler needs Dask: install the extra `cluster`.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise GraderError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
            # Unlike scattered data, a task's result is made again if its worker is lost.
            held = client.submit(_same, shared)
            executor = client.get_executor(pure=False)
            width = sum(client.nthreads().values())
            yield (lambda item: executor.submit(function, held, item)), width
        except (TimeoutError, KilledWorker) as error:
            raise GraderError(f"The cluster at {address} failed: {error}") from None


def _same(value: Any) -> Any:
    return value
