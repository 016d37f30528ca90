"""Make one call in a new Python process, and leave the caller's as it was.

Grading sets timers, signal handlers and resource limits, and loading a course extends `sys.path`
and may change the umask. `multiprocessing` would import the caller's main module again, take the
hash seed from the caller's environment, and leave its resource tracker running.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import cloudpickle

from grader.errors import GraderError

T = TypeVar("T")

# The caller's import path comes first, as this package itself may be found only through it.
BOOT = """\
import sys
_, folder, *sys.path[:] = sys.argv
from grader.grading.workers.process import answer
answer(folder)
"""


class ProcessFailed(GraderError):
    """The process was killed, or failed in a way that it has described on stderr."""


def in_new_process(function: Callable[..., T], *args: Any, cwd: Path) -> T:
    """Return `function(*args)`, or raise its `GraderError`. Modules in `cwd` can be imported."""
    import_path = [str(Path(entry).absolute()) for entry in (*sys.path, str(cwd))]
    environment = os.environ | {"PYTHONHASHSEED": "0"}  # sets are ordered as in the sandbox
    with TemporaryDirectory(prefix="grader-") as folder:
        # Plain pickle cannot take a class that nbgrader's config file defines.
        Path(folder, "request").write_bytes(cloudpickle.dumps((function, args)))
        command = [sys.executable, "-P", "-c", BOOT, folder, *import_path]
        done = subprocess.run(command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL)
        if done.returncode:
            raise ProcessFailed(
                f"The grader's process stopped with status {done.returncode}. Run this again."
            )
        reply: T | GraderError = pickle.loads(Path(folder, "reply").read_bytes())
    if isinstance(reply, GraderError):
        raise reply
    return reply


def answer(folder: str) -> None:
    """The new process's side of `in_new_process`."""
    function, args = pickle.loads(Path(folder, "request").read_bytes())
    try:
        reply = function(*args)
    except GraderError as error:
        reply = GraderError(str(error))
    Path(folder, "reply").write_bytes(pickle.dumps(reply))
