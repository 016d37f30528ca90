"""However student code ends, only what depends on it is lost, and the cause is named."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from textwrap import indent

import psutil
import pytest

from grader.sandbox.host import Sandbox, SandboxError, why_unconfined
from grader.sandbox.limits import Limits
from grader.sandbox.wire import encode

pytestmark = pytest.mark.skipif(bool(why_unconfined()), reason="this system cannot confine")

HASTY = Limits(cell_seconds=0.2, call_seconds=0.1)
IMPORTS = "import ctypes, mmap, os, signal, tempfile, threading, time"
CPU, IDLE = "s of processor time", "slept or waited"
MEMORY, DISK, TASKS = "200 MB of memory", "4 MB of files", "8 processes or threads"
SLOW = {
    "loop": ("while True: pass", CPU),
    "loop in a bare except": ("while True:\n try:\n  while True: pass\n except: pass", CPU),
    "one C call": ("sum(range(10**15))", CPU),
    "loop in a forked process": ("os.wait() if os.fork() else sum(range(10**15))", CPU),
    "sleep": ("time.sleep(999)", IDLE),
    "short sleeps": ("while True: time.sleep(0.01)", IDLE),
    "stop": ("os.kill(0, signal.SIGSTOP)", IDLE),
}
FATAL = {
    "exit": ("os._exit(0)", "exit status 0"),
    "segfault": ("ctypes.string_at(0)", "Segmentation fault"),
    "own kill": ("os.kill(os.getpid(), 9)", "Killed"),
    "closed line": ("os.closerange(3, 256); os._exit(4)", "exit status 4"),
    "allocation": ("x = []\nwhile True: x.append(bytes(10**7))", MEMORY),
    "memory in many processes": (
        "os.fork(); os.fork(); x = b'x' * 7 * 10**7; time.sleep(99)",
        MEMORY,
    ),
    "one big file": ("open('f', 'wb').write(bytes(5 * 10**6))", DISK),
    "many files": (
        "for n in range(9): open(str(n), 'wb').write(bytes(10**6))\ntime.sleep(99)",
        DISK,
    ),
    "nameless files": (
        "fs = [tempfile.TemporaryFile() for _ in range(9)]\n"
        "for f in fs: f.write(bytes(10**6))\ntime.sleep(99)",
        DISK,
    ),
    "files held by a mapping": (
        "held = []\nfor _ in range(9):\n"
        " f = tempfile.TemporaryFile(); f.write(bytes(10**6)); n = os.dup(0); os.close(n)\n"
        " held.append(mmap.mmap(f.fileno(), 1)); os.close(n); f.close()\ntime.sleep(99)",
        DISK,
    ),
    "forks": ("for _ in range(20): os.fork() or time.sleep(99)", TASKS),
    "threads": (
        "for _ in range(20): threading.Thread(target=time.sleep, args=[99]).start()",
        TASKS,
    ),
}


@pytest.fixture(scope="module")
def hasty():
    with Sandbox(HASTY, hidden=[]) as sandbox:
        yield sandbox


def die_in_a_batch(sandbox, code):
    with sandbox.session() as session:
        session.run(
            f"{IMPORTS}\ndef g(n):\n if n == 1:\n{indent(code, '  ')}\n return n", keep_going=True
        )
        first, failure = session.call_many("g", [encode([n]) for n in range(3)])
        assert first == "0"
        assert session.call("g", [2]) == "2"
    return failure


@pytest.mark.parametrize("way", SLOW)
def test_a_call_that_never_ends_is_a_timeout(hasty, way):
    code, cause = SLOW[way]
    failure = die_in_a_batch(hasty, code)
    assert failure.kind == "timeout"
    assert cause in failure.message


@pytest.mark.parametrize("way", FATAL)
def test_a_fatal_call_is_a_crash(sandbox, way):
    code, cause = FATAL[way]
    failure = die_in_a_batch(sandbox, code)
    assert failure.kind == "crash"
    assert cause in failure.message


def test_endless_recursion_is_an_ordinary_error(session):
    session.run("def f(): return f()", keep_going=True)
    failure = session.call("f", [])
    assert failure.message.startswith("RecursionError")
    assert len(failure.traceback.splitlines()) == 3


def test_a_cell_keeps_what_came_before_its_fatal_statement(hasty):
    with hasty.session() as session:
        session.run("a = 1", keep_going=True)
        ran = session.run("b = 2\nprint('so far')\nwhile True: pass\nc = 3", keep_going=True)
        assert ran.outputs[0]["text"] == "so far\n"
        assert [failure.message for failure in ran.failures] == [f"It used more than 0.2 {CPU}."]
        assert session.read(["a", "b", "c"]) == {"a": 1, "b": 2}


def test_a_quick_cell_pays_for_its_own_files(session):
    write = "for n in 'abc': open(n, 'wb').write(bytes(2 * 10**6))"
    [failure] = session.run(f"a = 1\n{write}\nb = 2", keep_going=True).failures
    assert DISK in failure.message
    assert session.run("a", keep_going=True).value == 1


def test_a_value_that_hangs_costs_no_other(hasty):
    with hasty.session() as session:
        session.run("a, c = 1, 3\nb = (x for x in iter(int, 1) if x)", keep_going=True)
        found = session.read(["a", "b", "c"])
    assert (found["a"], found["b"].kind, found["c"]) == (1, "timeout", 3)


def test_a_batch_of_slow_calls_is_capped(hasty):
    with hasty.session() as session:
        session.run("def f(): sum(range(10**5))", keep_going=True)
        *done, failure = session.call_many("f", [encode([])] * 50_000)
    assert set(done) == {"null"}
    assert failure.message == f"Together, the calls used more than 0.4 {CPU}."


def test_the_notebooks_time_is_capped():
    limits = replace(HASTY, cell_seconds=30, notebook_seconds=0.2)
    with Sandbox(limits, hidden=[]) as sandbox, sandbox.session() as session:
        [failure] = session.run("while True: pass", keep_going=True).failures
        assert failure.message == "The notebook used up its 0.2 s in total."
        assert session.run("1", keep_going=True).failures == [failure]
        assert session.read(["a"]) == {"a": failure}


def test_time_in_the_judges_callback_is_not_the_students(hasty):
    with hasty.session() as session:
        session.run("def f(g): return [g(), g(), g()]", keep_going=True)
        assert session.call("f", [lambda: time.sleep(0.2)]) == "[null,null,null]"


def test_waiting_for_a_busy_processor_is_not_sleeping(hasty):
    pin = f"import os, time; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\n"
    busy = [sys.executable, "-S", "-c", pin + "while time.process_time() < 5: pass"]
    rivals = [subprocess.Popen(busy) for _ in range(5)]
    try:
        with hasty.session() as session:
            work = pin + "while time.process_time() < 0.15: pass"
            assert session.run(work, keep_going=True).failures == []
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.mark.parametrize("victim", ["os.getpid()", "os.getppid()"])
def test_a_kill_from_outside_is_our_fault_and_the_next_session_works(sandbox, victim):
    with sandbox.session() as session:
        process = psutil.Process(session.run(f"import os\n{victim}", keep_going=True).value)
        process.send_signal(signal.SIGKILL)
        with pytest.raises(SandboxError):
            session.run("import time\ntime.sleep(9)", keep_going=True)
    with sandbox.session() as session:
        assert session.run("1", keep_going=True).value == 1


def test_a_full_disk_is_our_fault(session, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: type("Usage", (), {"free": 0}))
    with pytest.raises(SandboxError, match="is full"):
        session.run("1", keep_going=True)


def test_a_server_that_cannot_start_is_our_fault(monkeypatch):
    monkeypatch.setattr("grader.sandbox.host.launch.BOOT", "import a_missing_library")
    with (
        Sandbox(HASTY, hidden=[]) as sandbox,
        sandbox.session() as session,
        pytest.raises(SandboxError, match="a_missing_library"),
    ):
        session.survey(["1"])


def test_limits_hold_without_confinement(tmp_path):
    (tmp_path / "note").write_text("7")
    with Sandbox(HASTY, hidden=[tmp_path], confine=False) as sandbox, sandbox.session() as session:
        ran = session.run(f"n = open('{tmp_path}/note').read()\nwhile True: pass", keep_going=True)
        assert [failure.kind for failure in ran.failures] == ["timeout"]
        assert session.read(["n"]) == {"n": "7"}
