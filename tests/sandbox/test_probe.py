"""A system that cannot confine is found out before grading, and the cause is named."""

import ctypes.util
import subprocess
import sys
from pathlib import Path

import pytest

from grader.sandbox.host import Sandbox, SandboxError, launch, probe, why_unconfined
from grader.sandbox.limits import Limits

PARENT = Path(__file__).with_name("parent.py")
PROBE = "from grader.sandbox.host import why_unconfined; print(why_unconfined())"
SESSION = """
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
with Sandbox(Limits(), hidden=[]) as sandbox, sandbox.session() as session:
    session.run("1", keep_going=True)
"""
needs_confinement = pytest.mark.skipif(bool(why_unconfined()), reason="this system cannot confine")


def under(condition, *command, **options):
    command = [sys.executable, PARENT, condition, *command]
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can confine")
def test_a_system_with_all_that_is_needed_passes_so_the_promises_are_not_skipped():
    landlock_abi = ctypes.CDLL(None).syscall(444, None, 0, 1)
    unfiltered = "Seccomp:\t0" in Path("/proc/self/status").read_text()
    if not (landlock_abi > 0 and unfiltered and ctypes.util.find_library("seccomp")):
        pytest.skip("this system may lack something")
    assert why_unconfined() is None


@needs_confinement
@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("listener", "networkingMode=nat"),
        ("no Landlock", "needs Landlock"),
        ("no seccomp", "needs seccomp"),
        ("Landlock does nothing", "does not apply them"),
        ("Landlock fails", "Argument list too long"),
    ],
)
def test_the_probe_names_the_cause(condition, cause):
    assert cause in under(condition, sys.executable, "-c", PROBE).stdout


@needs_confinement
def test_a_kernel_that_rejects_scopes_passes_the_probe():
    assert under("no scopes", sys.executable, "-c", PROBE).stdout == "None\n"


@needs_confinement
@pytest.mark.thorough
def test_a_session_under_a_listener_names_the_cause():
    last_line = under("listener", sys.executable, "-c", SESSION).stderr.splitlines()[-1]
    assert "SandboxError: A program that started this one already holds" in last_line


@needs_confinement
@pytest.mark.thorough
def test_under_a_listener_grading_refuses_and_holds_nobody(classroom):
    classroom.hand_in_solutions("ada")
    grader = Path(sys.executable).with_name("grader")
    done = under("listener", grader, "autograde", "trees", cwd=classroom.root)
    assert done.returncode == 1
    assert "seccomp listener" in done.stderr
    assert not (classroom.root / "autograded" / "ada").exists()


@needs_confinement
def test_a_missing_libseccomp_says_what_to_install(monkeypatch):
    hide = "import ctypes.util; ctypes.util.find_library = lambda name: None\n"
    monkeypatch.setattr(launch, "IMPORT_PACKAGE", hide + launch.IMPORT_PACKAGE)
    probe._confine_a_process.cache_clear()
    with (
        Sandbox(Limits(), hidden=[]) as sandbox,
        sandbox.session() as session,
        pytest.raises(SandboxError, match=r"^The sandbox needs .*apt install libseccomp2"),
    ):
        session.run("1", keep_going=True)
