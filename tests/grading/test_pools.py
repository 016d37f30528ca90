"""Marks do not depend on where, or under what load, they are computed."""

import multiprocessing
import operator
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from grader.course.autograde import Options, autograde
from grader.course.simulate import simulate_class
from grader.errors import GraderError
from grader.grading.workers.pools import MAX_BYTES, open_pool, spread
from grader.grading.workers.process import WorkerDied
from grader.store.folder import Course
from tests.classroom import BIN, Classroom

GUIDE = (Path(__file__).parents[2] / "docs" / "cluster.md").read_text()


@pytest.fixture(scope="module")
def graded(built_course, tmp_path_factory):
    """A simulated class with mistakes and a loop, and its marks from one job."""
    room = Classroom(Path(shutil.copytree(built_course, tmp_path_factory.mktemp("class") / "c")))
    simulate_class(Course(room.root), "trees", 12)
    return room, marks(room, room.grade(jobs=1))


def marks(room, students):
    results = {student: room.result(student) for student in students}
    assert {result["status"] for result in results.values()} == {"graded"}
    return {
        (student, name): (mark["verdict"], mark["score"])
        for student, result in results.items()
        for question in result["questions"].values()
        for name, mark in question["parts"].items()
    }


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.thorough
def test_two_jobs_under_heavy_load_give_the_same_marks(graded):
    room, alone = graded
    busy = sys.executable, "-c", "while True: pass"
    with running(*busy), running(*busy), running(*busy):
        assert marks(room, room.grade(jobs=2, force=True)) == alone


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl for a certificate")
@pytest.mark.thorough
def test_a_tls_cluster_that_loses_a_worker_gives_the_same_marks(graded, tmp_path):
    room, alone = graded
    certificate, exports = re.findall(r"(?s)```sh\n((?:openssl|export).*?)```", GUIDE)
    script = f"{certificate}{exports}env -0"
    listed = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, check=True)
    env = dict(line.split("=", 1) for line in listed.stdout.decode().split("\0") if line)
    dask = {"env": env, "cwd": tmp_path, "stderr": subprocess.PIPE}
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with running(
        BIN / "dask", "scheduler", "--protocol", "tls", "--port", "0", *local, **dask
    ) as head:
        address = next(m[0] for line in head.stderr if (m := re.search(r"tls://[\d.:]+", line)))
        worker = BIN / "dask", "worker", address, "--nthreads", "1", "--no-nanny", *local
        with running(*worker, **dask) as doomed, running(*worker, **dask) as survivor:
            for each in (doomed, survivor):
                next(line for line in each.stderr if "Registered to" in line)
            code = (
                "import os, sys; from pathlib import Path; from tests.grading.test_pools import *\n"
                "grade_and_kill(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))"
            )
            shutil.rmtree(room.root / "autograded")
            client = [sys.executable, "-c", code, room.root, address, str(doomed.pid)]
            subprocess.run(client, env=env, cwd=Path(__file__).parents[2], check=True, timeout=200)
            assert doomed.wait() == -signal.SIGKILL
    assert marks(room, {student for student, _ in alone}) == alone


def grade_and_kill(root, address, victim):
    """Run in a process of its own, as Dask reads its TLS settings when it is imported."""
    course, finished = Course(root), []

    def advance():
        finished.append(True)
        if len(finished) == 3:
            os.kill(victim, signal.SIGKILL)

    students = course.students("submitted", "trees")
    autograde(course, "trees", students, Options(scheduler=address), advance)


def test_a_worker_that_dies_stops_the_run_with_a_message():
    with pytest.raises(GraderError, match="worker was killed"):
        list(spread(operator.call, os._exit, [("tag", 1)], jobs=1))


def test_a_death_or_an_error_costs_only_its_own_item():
    calls = {n: partial(abs, -n) for n in range(20)}
    calls |= {3: partial(os._exit, 1), 4: partial(int, "x"), 5: threading.Lock().locked}
    with open_pool(operator.call, jobs=2, cwd=Path.cwd()) as pool:
        results = dict(pool.try_each(operator.call, calls.items()))
    failed = {n: results.pop(n) for n in (3, 4, 5)}
    assert results == {n: n for n in calls if n not in failed}
    assert [type(failed[3]), type(failed[4])] == [WorkerDied, ValueError]
    assert isinstance(failed[5], Exception)


class Fatal:
    def __reduce__(self):
        return os._exit, (1,)


def test_workers_that_cannot_start_stop_the_run():
    with (
        open_pool(Fatal(), jobs=1, cwd=Path.cwd()) as pool,
        pytest.raises(GraderError, match="worker was killed"),
    ):
        list(pool.try_each(operator.add, [("tag", 1)]))


def test_a_failure_spares_the_other_children_of_this_process():
    other = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(60,))
    other.start()
    try:
        with pytest.raises(ValueError, match="invalid literal"):
            list(spread(operator.call, int, [("tag", "x")], jobs=1))
        other.join(0.1)
        assert other.is_alive()
    finally:
        other.kill()


def test_no_item_is_read_while_a_large_one_is_out():
    read = []
    items = ((read.append(n), bytes(MAX_BYTES)) for n in range(2))
    assert [len(read) for _ in spread(operator.call, len, items, jobs=4)] == [1, 2]


@pytest.mark.thorough
def test_a_stuck_call_delays_no_other_and_ends_with_the_pool():
    with ThreadPoolExecutor() as threads:
        with suppress(KeyboardInterrupt), open_pool(operator.call, jobs=2, cwd=Path.cwd()) as pool:
            stuck = threads.submit(pool.try_one, operator.call, partial(time.sleep, 600))
            idle = psutil.Process(pool.try_one(operator.call, os.getpid))
            assert pool.try_one(operator.call, partial(print, "no reply", flush=True)) is None
            assert not stuck.done()
            raise KeyboardInterrupt
        with pytest.raises(GraderError, match="closed"):
            stuck.result(10)
    assert not idle.is_running()


def test_a_worker_that_died_while_idle_costs_no_call():
    with open_pool(operator.call, jobs=1, cwd=Path.cwd()) as pool:
        worker = pool.try_one(operator.call, os.getpid)
        os.kill(worker, signal.SIGKILL)
        os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        assert pool.try_one(operator.call, partial(abs, -1)) == 1
