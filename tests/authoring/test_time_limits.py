"""No code of an author's can hang the grader."""

import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader.authoring import time_limits
from grader.authoring.checks import AuthorError
from grader.authoring.time_limits import OutOfTime, each_call_limited, limited
from grader.sandbox.limits import Limits


def loop():
    while True:
        pass


def forgiving_loop():
    while True:
        try:
            loop()
        except Exception:
            continue


def sleep():
    time.sleep(1000)


def backtrack():
    re.match("(a+)+b", "a" * 60)


def run_briefly(function):
    with limited(0.05):
        function()


@pytest.fixture
def short_cells(monkeypatch):
    monkeypatch.setattr(Limits, "cell_seconds", 0.25)
    with time_limits.under(Limits(cell_seconds=0.25, call_seconds=0.25)):
        yield


@pytest.mark.parametrize("endless", [loop, forgiving_loop, sleep, backtrack])
def test_endless_code_is_stopped_and_the_timers_are_left_as_they_were(endless):
    handler = signal.getsignal(signal.SIGALRM)
    with pytest.raises(OutOfTime):
        run_briefly(endless)
    assert signal.getsignal(signal.SIGALRM) == handler
    assert signal.getitimer(signal.ITIMER_PROF) == (0, 0)


def test_a_loop_is_stopped_in_a_thread_too_as_on_a_cluster():
    with ThreadPoolExecutor() as pool, pytest.raises(OutOfTime):
        pool.submit(run_briefly, loop).result()


def question(code, **names):
    exec(compile(code, "question.py", "exec"), names)
    return names["f"]


def test_the_limit_is_on_each_call_and_the_error_names_the_function(short_cells):
    wait = question("def f(seconds): time.sleep(seconds)", time=time)
    with each_call_limited(["question.py"]):
        for _ in range(10):
            wait(0.05)
    with pytest.raises(AuthorError, match="`f` did not end"), each_call_limited(["question.py"]):
        wait(1000)


def test_a_check_is_not_charged_for_the_time_of_a_students_code(short_cells):
    ask = question("def f(): return time.sleep(0.5) or 7", time=time)
    ask.__code__ = ask.__code__.replace(co_filename="session.py")
    ask.__globals__["__name__"] = "grader.sandbox.host.session"
    with each_call_limited(["question.py"]):
        assert question("def f(): return ask()", ask=ask)() == 7


@pytest.mark.thorough
def test_a_c_call_that_cannot_be_interrupted_ends_the_process_and_shows_its_line():
    code = """from grader.authoring import time_limits
time_limits.LAST_RESORT = 0.2
with time_limits.limited(0.1):
    sum(range(10**15))"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert ran.returncode == -signal.SIGPROF
    assert "line 4" in ran.stderr
