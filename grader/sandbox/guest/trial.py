"""The probe's process. It confines itself as a notebook's does, and checks that this took hold."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

from grader.sandbox.unconfinable import Unconfinable


def main() -> None:
    """Exit with 0, or print what this system lacks."""
    try:
        from grader.sandbox.linux.confinement import Confinement  # fails if libseccomp is missing

        ours, theirs = socket.socketpair()
        with ours, theirs:
            Confinement(Path.cwd(), hidden=[], readable=[]).enter(ours)
            _expect_refusal("Landlock", lambda: os.open("/", os.O_RDONLY))
            _expect_refusal("seccomp", lambda: socket.socket(socket.AF_UNIX))
    except Unconfinable as error:
        print(error)
        sys.exit(1)


def _expect_refusal(guard: str, attempt: Callable[[], object]) -> None:
    try:
        attempt()
    except PermissionError:
        return
    raise Unconfinable(f"This system accepts the sandbox's {guard} rules, and does not apply them.")
