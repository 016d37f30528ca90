"""A run that is killed, runs out of disk, or meets another."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from grader.store.folder import Course
from tests.classroom import BIN
from tests.term import Term, new_term

pytestmark = pytest.mark.thorough  # each grades a class in new processes

# Kills the whole run just before its nth step that changes a file or the gradebook.
KILLED = """
import itertools, os, signal, sys, sqlalchemy
from grader import cli
from grader.course import recording

fatal, steps = int(sys.argv.pop()), itertools.count(1)
def step(*_):
    if next(steps) == fatal:
        os.killpg(0, signal.SIGKILL)

recording.BATCH = 2
sys.addaudithook(lambda event, _: event == "os.rename" and step())
sqlalchemy.event.listen(sqlalchemy.Engine, "commit", step)
try:
    cli.main()
finally:
    print(next(steps) - 1)
"""


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    """A marked class in which work has been changed and added, and one extension granted."""
    term = new_term(tmp_path_factory)
    term.set_deadline()
    for student in ("s1", "s2", "s3"):
        term.submit(student, at="2027-03-03 12:00:00 UTC")
    term.grade()
    for student in ("s1", "s2", "s3"):
        term.mark(student, 3, "Nearly.")
    term.change("course.toml", "due =", 'extensions = { s1 = "2027-03-09" }\ndue =')
    term.submit("s2", leaf_text="Other words.")
    term.submit("s3", kind="mistaken")
    term.submit("s4", kind="blank")
    term.submit("s5", {"tasks.ipynb": "{"})
    return term


def copy(term, place):
    return Term(shutil.copytree(term.root, place))


def state(term):
    assert term.sql("PRAGMA integrity_check") == [("ok",)]
    return term.gradebook(), term.files("autograded", "feedback", "submitted")


def run_until(term, step):
    command = [sys.executable, "-c", KILLED, "autograde", "trees", "--jobs", "1", str(step)]
    return subprocess.run(command, cwd=term.root, capture_output=True, start_new_session=True)


@pytest.fixture(scope="module")
def unbroken(before, tmp_path_factory):
    term = copy(before, tmp_path_factory.mktemp("unbroken") / "course")
    done = run_until(term, 0)
    assert done.returncode == 0, done.stderr
    term.steps = int(done.stdout.split()[-1])
    assert term.totals().items() > {"s1": 8, "s2": None, "s4": 0, "s5": None}.items()
    return term


def test_a_killed_run_resumes_to_the_same_gradebook_and_files(before, unbroken, tmp_path):
    kills = 20
    for step in random.Random(0).sample(range(1, unbroken.steps + 1), kills):
        term = copy(before, tmp_path / str(step))
        assert run_until(term, step).returncode == -signal.SIGKILL
        term.grade()
        assert state(term) == state(unbroken), step


def test_a_full_disk_says_so_and_the_next_run_finishes(before, unbroken, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=8m disk {disk}"
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", *mount.split()]).returncode:
        pytest.skip("a small disk needs user namespaces")
    script = f"""{mount} && cp -r {before.root} {disk}/course && cd {disk}/course || exit
        head -c 60k /dev/zero > ../room; cat /dev/zero > ../filling 2> /dev/null; rm ../room
        {BIN}/grader autograde trees --jobs 1; code=$?; cp -r . {tmp_path}/course; exit $code"""
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "No space left" in done.stderr or "disk is full" in done.stderr
    term = Term(tmp_path / "course")
    term.grade()
    assert state(term) == state(unbroken)


def test_a_second_run_waits_for_the_first_and_for_formgrader(before, unbroken, tmp_path):
    term = copy(before, tmp_path / "course")
    command = [BIN / "grader", "autograde", "trees", "--jobs", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with closing(sqlite3.connect(term.root / "gradebook.db")) as formgrader:
        with Course(term.root).locked():
            runs = [subprocess.Popen(command, cwd=term.root, **pipes) for _ in "12"]
            assert all("Waiting for another" in run.stderr.readline() for run in runs)
            formgrader.execute("UPDATE student SET email = 'kept'")
        with pytest.raises(subprocess.TimeoutExpired):
            runs[0].wait(0.5)
        formgrader.commit()
    said = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert sum("5 unchanged" in text for text in said) == 1
    assert state(term) == state(unbroken)
    assert term.sql("SELECT email FROM student WHERE id = 's1'") == [("kept",)]
