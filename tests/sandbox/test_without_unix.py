"""Without Unix's modules and calls, as on Windows, all that runs no student code works."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.classroom import Classroom

# As sitecustomize, this also reaches the workers that a command starts.
HIDE_UNIX = """
import builtins, os, select, signal, socket, sys, types
import filelock, platformdirs, psutil  # on Windows these load other backends

for name, module in list(sys.modules.items()):
    if name.startswith("filelock") and hasattr(module, "os"):
        module.os = types.SimpleNamespace(**vars(os))
for name in "fcntl grp pty pwd resource syslog termios tty pyseccomp".split():
    sys.modules[name] = None
for module, names in {
    os: '''fork forkpty register_at_fork killpg getpgid setpgid setsid getuid geteuid getgid getegid
        chown fchown fchmod pread pwrite mkfifo memfd_create sched_getaffinity setxattr fwalk
        O_DIRECTORY O_NOFOLLOW O_NONBLOCK O_PATH O_CLOEXEC O_ACCMODE''',
    signal: "SIGKILL SIGALRM SIGVTALRM SIGXFSZ SIGHUP SIGUSR1 alarm setitimer",
    socket: "AF_UNIX send_fds recv_fds",
    select: "poll",
}.items():
    for name in names.split():
        delattr(module, name)

def import_as_on_windows(name, globals=None, *args, usual=__import__, **options):
    if name == "pwd" and globals["__name__"].startswith("nbgrader"):
        return None  # what nbgrader sets it to there
    return usual(name, globals, *args, **options)

builtins.__import__ = import_as_on_windows
"""
IMPORT_THE_TRUSTED_SIDE = """
import grader.course.autograde
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
with Sandbox(Limits(), hidden=[], confine=False) as sandbox, sandbox.session() as session:
    session.run("1", keep_going=True)
"""
PLAINLY = "Student code cannot run on Windows"


@pytest.fixture
def without_unix(tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(HIDE_UNIX)
    return os.environ | {"PYTHONPATH": str(folder)}


def test_the_sandbox_imports_and_says_that_it_runs_nothing(without_unix):
    command = [sys.executable, "-c", IMPORT_THE_TRUSTED_SIDE]
    done = subprocess.run(command, env=without_unix, capture_output=True, text=True)
    assert f"SandboxError: {PLAINLY}" in done.stderr


@pytest.mark.thorough
def test_a_course_is_made_and_handed_out(without_unix, tmp_path):
    Classroom(tmp_path).run("grader", "init", "course", env=without_unix)
    classroom = Classroom(tmp_path / "course")
    classroom.run("grader", "build", env=without_unix)
    (tmp_path / "roster.csv").write_text("id\nada\n")
    classroom.run("grader", "variants", "trees", "--roster", "../roster.csv", env=without_unix)
    shutil.make_archive(tmp_path / "download", "zip", classroom.root / "variants" / "trees", "ada")
    classroom.run("grader", "import", "trees", "../download.zip", env=without_unix)
    assert (classroom.root / "submitted" / "ada" / "trees" / "tasks.ipynb").exists()


@pytest.mark.thorough
def test_marks_from_another_machine_are_published(without_unix, classroom):
    classroom.hand_in_solutions("ada")
    classroom.grade()
    page = classroom.page("ada")
    shutil.rmtree(classroom.root / "feedback")
    for command in ("feedback", "report", "export"):
        classroom.run("grader", command, "trees", env=without_unix)
    assert classroom.page("ada") == page
    assert (classroom.root / "reports" / "trees" / "report.html").exists()
    assert "ada" in (classroom.root / "reports" / "trees" / "grades.csv").read_text()


@pytest.mark.thorough
def test_grading_refuses_plainly(without_unix, classroom):
    classroom.hand_in_solutions("ada")
    done = classroom.run("grader", "autograde", "trees", env=without_unix, check=False)
    assert done.returncode == 1
    assert PLAINLY in done.stderr
    assert not (classroom.root / "autograded" / "ada").exists()


@pytest.mark.thorough
def test_grading_without_the_sandbox_says_why_it_cannot(without_unix, classroom):
    classroom.hand_in_solutions("ada")
    done = classroom.run(
        "grader", "autograde", "trees", "--no-sandbox", env=without_unix, check=False
    )
    assert done.returncode == 1 and PLAINLY in done.stderr
    assert "Traceback" not in done.stderr
