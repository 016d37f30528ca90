"""The fork server. It is started by exec and sees no student code, so it holds no secret."""

import gc
import json
import os
import random
import resource
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import psutil

from grader.sandbox import scratch
from grader.sandbox.guest.journal import Journal
from grader.sandbox.guest.requests import Guest
from grader.sandbox.guest.semaphores import allow_multiprocessing
from grader.sandbox.guest.shell import start_shell
from grader.sandbox.guest.warmup import warm_up
from grader.sandbox.limits import MB, Limits
from grader.sandbox.protocol import FORK, OUT_OF_MEMORY

if TYPE_CHECKING:
    from grader.sandbox.linux.confinement import Confinement

OPEN_FILES = 256
JUPYTER_RECURSION_LIMIT = 3000


class Server:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._control = socket.socket(fileno=settings["control"])
        self._control.set_inheritable(False)
        self._limits = Limits(**settings["limits"])
        self._child = 0
        self._shell = start_shell()
        allow_multiprocessing()
        warm_up(self._shell, settings["modules"])
        self._confinement = _confinement(settings["hidden"]) if settings["confine"] else None
        sys.setrecursionlimit(JUPYTER_RECURSION_LIMIT)
        sys.dont_write_bytecode = True
        sys.argv = [""]
        # As in IPython, a file beside the notebook cannot stand in for the standard library.
        installed = (n for n, path in enumerate(sys.path) if path.endswith("-packages"))
        sys.path.insert(next(installed, 0), "")
        # A course may have a module of its own by this name.
        for name in [name for name in sys.modules if name.partition(".")[0] == "grader"]:
            del sys.modules[name]
        np.random.seed(0)
        gc.collect()
        gc.freeze()  # a collection in a child would copy every page it looks at
        self._memory = psutil.Process().memory_info()

    def serve(self) -> None:
        """Return when the trusted side hangs up or dies."""
        try:
            self._send(self._memory.rss)
            while True:
                order, descriptors, _, _ = socket.recv_fds(self._control, 1, 2)
                if not order:
                    return
                self._send(self._fork(*descriptors) if order == FORK else self._reap())
        finally:
            self._reap()

    def _send(self, number: int) -> None:
        self._control.sendall(number.to_bytes(8, signed=True))

    def _fork(self, connection: int, shared: int) -> int:
        if self._confinement:
            self._confinement.before_fork()
        self._child = os.fork()
        if not self._child:
            self._become_child(connection, shared)
        with suppress(OSError):
            os.setpgid(self._child, self._child)
        os.close(connection)
        os.close(shared)
        return self._child

    def _reap(self) -> int:
        """End the child's group, and return its exit status.

        Until this is asked for, a dead child stays a zombie, so that its pid is not reused.
        """
        child, self._child = self._child, 0
        if not child:
            return 0
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)
        _, status = os.waitpid(child, 0)
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-child, 0)
        return os.waitstatus_to_exitcode(status)

    def _become_child(self, connection: int, shared: int) -> NoReturn:
        status = 1
        try:
            os.setpgid(0, 0)
            self._control.close()
            journal = Journal(connection, shared)
            os.close(shared)
            self._limit()
            random.seed(0)
            greeting = socket.socket(fileno=connection)
            if self._confinement:
                self._confinement.enter(greeting)
            os.set_inheritable(greeting.detach(), False)
            os.dup2(1, 2)  # until here, the server's log
            Guest(self._shell, journal).serve()
        except MemoryError:
            status = OUT_OF_MEMORY
        except BaseException as error:
            os.write(2, f"{error!r}\n".encode())
        finally:
            os._exit(status)

    def _limit(self) -> None:
        caps = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_NOFILE: OPEN_FILES,
            resource.RLIMIT_FSIZE: self._limits.disk_mb * MB,
        }
        if sys.platform == "linux":
            caps[resource.RLIMIT_AS] = self._memory.vms + self._limits.memory_mb * MB
        for kind, cap in caps.items():
            _, hard = resource.getrlimit(kind)
            allowed = cap if hard == resource.RLIM_INFINITY else min(cap, hard)
            resource.setrlimit(kind, (allowed, allowed))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # Python ignores it


def _confinement(hidden: list[str]) -> "Confinement":
    from grader.sandbox.linux.confinement import Confinement

    return Confinement(Path.cwd(), [*map(Path, hidden)], [Path(os.environ["MPLCONFIGDIR"])])


def main() -> NoReturn:
    home = Path.cwd().parent
    try:
        with suppress(ConnectionError):
            Server(json.loads(sys.argv[1])).serve()
    except Exception as error:
        os.write(2, f"{error!r}\n".encode())
    finally:
        scratch.remove(home)
        os._exit(0)
