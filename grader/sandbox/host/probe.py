"""Find out whether this system can run student code, and confine it."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from grader.errors import GraderError
from grader.sandbox.host.launch import PATIENCE, environment, python_command
from grader.sandbox.unconfinable import Unconfinable

TRIAL = "from grader.sandbox.guest.trial import main; main()"


def refuse_unfit_machine(*, confine: bool) -> None:
    """Raise unless student code can run here and, if that is asked for, be confined."""
    if problem := why_no_code_runs():
        raise GraderError(problem)
    if confine and (problem := why_unconfined()):
        raise GraderError(
            f"Student code cannot be confined here. {problem} Grade on such a machine, in a Linux "
            "virtual machine or WSL 2, or on a cluster with --scheduler. Or, if you trust every "
            "submission with all your files, pass --no-sandbox."
        )


def why_no_code_runs() -> str | None:
    """Return why student code cannot run here even without confinement, or None if it can."""
    if hasattr(os, "fork"):
        return None
    return (
        "Student code cannot run on Windows, even with --no-sandbox: that needs Linux, such as "
        "WSL 2. Commands that run no student code work here."
    )


def why_unconfined() -> str | None:
    """Return why this system cannot confine student code, or None if it can."""
    if reason := why_no_code_runs():
        return reason
    if sys.platform != "linux":
        return "The sandbox needs Linux."
    try:
        _confine_a_process()
    except Unconfinable as error:
        return str(error)
    return None


@cache  # only a success is kept, since what was missing may since have been installed
def _confine_a_process() -> None:
    """What a kernel says that it supports is not always what it, or a parent, then allows."""
    try:
        with tempfile.TemporaryDirectory(prefix="grader-") as home:
            trial = subprocess.run(
                python_command(TRIAL),
                cwd=home,
                env=environment(Path(home), Path(home)),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=PATIENCE,
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unconfinable(f"A trial of the sandbox could not run: {error}.") from error
    if trial.returncode:
        *_, last_words = [f"exit status {trial.returncode}", *trial.stderr.splitlines()]
        raise Unconfinable(trial.stdout.strip() or f"A trial of the sandbox failed ({last_words}).")
