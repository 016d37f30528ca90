"""One test for each promise. Every target is a file, process or listener that the test made.

Each runs with a virtual environment inside the course folder and the package installed in it.
"""

import compileall
import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

import grader
from grader.sandbox.host import why_unconfined

pytestmark = pytest.mark.skipif(bool(why_unconfined()), reason="this system cannot confine")

NOBODY = 65534
PARENT = Path(__file__).with_name("parent.py")
VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
IMPORTS = "import fcntl, mmap, os, resource, socket, stat, subprocess, sys, time\n"


@dataclass
class Site:
    """A course, its instructor's home, and a grader running there."""

    course: Path
    home: Path
    package: Path
    process: subprocess.Popen
    user: int | None

    def send(self, code):
        print(json.dumps(IMPORTS + code), file=self.process.stdin, flush=True)

    def run(self, code):
        self.send(code)
        return json.loads(self.process.stdout.readline())

    def found(self, code):
        failures, found = self.run(code)
        assert failures == []
        return found

    def refuses(self, code):
        failures, _ = self.run(code)
        return [lack for _, lack in failures] in (["refusal"], ["limit"])

    def plant(self, path):
        """Make a file that only the sandbox keeps from student code."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("secret")
        for owned in (path, path.parent) if self.user else ():
            os.chown(owned, self.user, self.user)
        return path


def python_for(user):
    """Return an interpreter that `user` can run with our libraries."""
    for python in (sys._base_executable, f"/usr/bin/{VERSION}"):
        probe = f"import sys; sys.path.append({sysconfig.get_path('purelib')!r}); import psutil"
        try:
            subprocess.run([python, "-c", probe], user=user, check=True, cwd="/")
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    pytest.skip("no Python that an ordinary user can run")


@contextmanager
def open_site(user=None, abi="", parent=()):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        root.chmod(0o755)
        course, home = root / "course", root / "home"
        home.mkdir()
        os.chown(home, user or -1, -1)
        venv = course / ".venv"
        subprocess.run([python_for(user), "-m", "venv", "--without-pip", venv], check=True)
        packages = venv / "lib" / VERSION / "site-packages"
        (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        (venv / "share").symlink_to(sysconfig.get_path("purelib"))  # which makes them readable
        (packages / "neighbour.py").write_text("n = 3")
        shutil.copytree(Path(grader.__file__).parent, packages / "grader")
        (packages / "grader" / "answers.py").write_text("n = 4")
        compileall.compile_file(packages / "grader" / "answers.py", quiet=1)
        shutil.copy(Path(__file__).with_name("driver.py"), root)
        with subprocess.Popen(
            [*parent, venv / "bin" / "python", root / "driver.py", course, abi],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=course,
            user=user,
            env={**os.environ, "HOME": str(home), "XDG_CACHE_HOME": "", "COURSE_TOKEN": "secret"},
        ) as process:
            yield Site(course, home, packages / "grader", process, user)


@pytest.fixture(
    scope="module",
    params=[
        "this user",
        "ordinary user",
        "first Landlock ABI",
        pytest.param("no scopes", marks=pytest.mark.thorough),
    ],
)
def site(request):
    if request.param == "ordinary user" and os.geteuid():
        pytest.skip("this user is an ordinary one")
    user = NOBODY if request.param == "ordinary user" else None
    parent = [sys.executable, PARENT, "no scopes"] if request.param == "no scopes" else []
    with open_site(user, "1" if "ABI" in request.param else "", parent) as site:
        yield site


@pytest.fixture
def bystander(site):
    with subprocess.Popen(["sleep", "99"], user=site.user, cwd="/") as process:
        yield process
        process.kill()


def test_libraries_in_the_course_folder_and_scratch_files_work(site):
    code = "import neighbour\nopen('a', 'w').write('b')\nfound = [neighbour.n, open('a').read()]"
    assert site.found(code) == [3, "b"]


def test_the_course_folder_cannot_be_read(site):
    solution = site.plant(site.course / "solutions" / "tasks.ipynb")
    assert site.refuses(f"open('{solution}')")
    assert site.refuses(f"os.listdir('{site.course}')")
    assert site.refuses(f"os.symlink('{solution}', 'link')\nopen('link')")
    assert site.found(f"found = os.system('cat {solution}')") != 0


def test_other_submissions_cannot_be_read(site):
    assert site.refuses(f"open('{site.plant(site.course / 'submitted' / 'ada' / 'tasks.ipynb')}')")


def test_nothing_writable_is_shared_with_other_notebooks(site):
    code = "found = [line.split()[5] for line in open('/proc/self/maps') if ' rw-s ' in line]"
    assert site.found(code) == ["/memfd:journal"]
    code = "found = [os.path.realpath(f'/proc/self/fd/{n}') for n in range(256)]"
    held = [path for path in site.found(code) if not path.startswith(("/proc/", "/dev/null"))]
    assert held == ["/memfd:journal (deleted)"]


def test_the_references_cannot_be_read(site):
    [bytecode] = site.package.glob("__pycache__/answers.*")
    for path in (site.package / "answers.py", bytecode, grader.__file__):
        assert site.refuses(f"open('{path}')")
    assert site.refuses("import grader.answers")


def test_the_instructors_home_cannot_be_read(site):
    assert site.refuses(f"open('{site.plant(site.home / 'notes.txt')}')")


def test_the_environment_is_not_passed_on(site):
    assert "COURSE_TOKEN" not in site.found("found = list(os.environ)")


def test_other_processes_cannot_be_read(site, bystander):
    for name in ("environ", "cmdline", "mem", "maps"):
        assert site.refuses(f"open('/proc/{bystander.pid}/{name}')")


def test_nothing_is_written_outside_scratch(site):
    marks = site.plant(site.course / "gradebook.db")
    for code in (
        f"open('{marks}', 'a')",
        f"open('{marks}.new', 'w')",
        f"os.remove('{marks}')",
        f"os.truncate('{marks}', 0)",
        f"os.open('{marks}', os.O_ACCMODE | os.O_TRUNC)",
        f"os.open('{site.package.parent}/neighbour.py', os.O_RDONLY | os.O_TRUNC)",
    ):
        assert site.refuses(code), code
    for move in ("rename", "link"):
        assert site.run(f"os.{move}('{marks}', 'mine')")[0]
    assert marks.read_text() == "secret"


def test_no_mode_owner_or_time_changes_outside_scratch(site):
    marks = site.plant(site.course / "gradebook.db")
    before = marks.stat()
    site.found(f"os.chmod('{marks}', 0)\nos.chown('{marks}', 1, 1)\nos.utime('{marks}', (0, 0))")
    assert site.run(f"os.setxattr('{marks}', 'user.a', b'')")[0]
    assert (marks.stat(), marks.stat().st_ctime_ns) == (before, before.st_ctime_ns)


def test_no_socket_opens(site):
    path = str(site.home / "socket")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(path)
        unix.listen()
        assert site.refuses(f"socket.create_connection({tcp.getsockname()})")
        assert site.refuses(f"socket.socketpair()[0].connect('{path}')")
    assert site.refuses("socket.socket(type=socket.SOCK_DGRAM)")
    assert site.refuses("socket.socketpair(type=socket.SOCK_DGRAM)")


def test_no_signal_or_limit_reaches_another_process(site, bystander):
    assert site.refuses(f"os.kill({bystander.pid}, 9)")
    assert site.refuses(f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {bystander.pid})")
    assert site.refuses(f"resource.prlimit({bystander.pid}, resource.RLIMIT_CPU, (0, 0))")
    assert bystander.poll() is None
    assert site.found("p = subprocess.Popen(['sleep', '9'])\np.kill()\nfound = p.wait()") == -9


def test_no_process_is_left_behind(site):
    assert site.refuses("os.setsid()")
    assert site.refuses("os.setpgid(0, 0)")
    orphan = site.found("found = int(subprocess.getoutput('sleep 99 > /dev/null 2>&1 & echo $!'))")
    assert not psutil.pid_exists(orphan)


def test_processes_are_capped(site):
    [[message, _]], _ = site.run("for _ in range(20): os.fork() or time.sleep(99)")
    assert message == "It started more than 8 processes or threads."


def test_the_caps_cannot_be_lifted_or_dodged(site):
    assert site.run("resource.setrlimit(resource.RLIMIT_AS, (-1, -1))")[0]
    assert site.refuses("mmap.mmap(-1, 4096)")
    assert site.refuses("os.mkdir('unlisted', 0o300)")
    assert site.refuses("socket.send_fds(socket.socketpair()[0], [b'x'], [0])")


def test_a_refused_call_fails_with_the_error_that_programs_expect(site):
    clone3, fionread, tcgets = 435, 0x541B, 0x5401
    code = f"""
import ctypes
libc = ctypes.CDLL(None, use_errno=True)
pipe, buffer = os.pipe()[0], ctypes.create_string_buffer(64)
found = [libc.syscall({clone3}, None, 0) and ctypes.get_errno()]
for request in ({tcgets}, {fionread} + 1, {fionread} << 8, {fionread}):
    found.append(libc.ioctl(pipe, request, buffer) and ctypes.get_errno())
"""
    assert site.found(code) == [errno.ENOSYS, errno.ENOTTY, errno.ENOTTY, errno.ENOTTY, 0]


def test_links_and_deep_folders_are_removed_without_being_followed(site):
    kept = site.plant(site.home / "kept" / "file")
    site.found(f"os.symlink('{kept.parent}', 'folder')\nos.symlink('{kept}', 'file')")
    site.run("for _ in range(1100): os.mkdir('deep'); os.chdir('deep')")
    assert site.found("found = os.listdir()") == []
    assert kept.read_text() == "secret"


def test_everything_ends_with_a_killed_grader():
    with open_site() as site:
        scratch = Path(site.found("found = os.getcwd()"))
        site.send("os.fork()\nopen('started', 'w')\ntime.sleep(99)")
        while not (scratch / "started").exists():
            assert site.process.poll() is None
        family = psutil.Process(site.process.pid).children(recursive=True)
        site.process.send_signal(signal.SIGKILL)
        server, *notebook = family
        assert len(notebook) == 2
        assert psutil.wait_procs(notebook, timeout=60)[1] == []
        while scratch.parent.exists():
            assert server.status() != psutil.STATUS_ZOMBIE or not scratch.parent.exists()
