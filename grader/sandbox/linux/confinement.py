"""Prepared once in the server, entered by each child. Linux only."""

import ctypes
import os
import signal
import socket
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from grader.sandbox.linux import libc
from grader.sandbox.linux.paths import allow_own_process, build_ruleset
from grader.sandbox.linux.syscalls import PR_SET_NO_NEW_PRIVS, build_filters
from grader.sandbox.protocol import LISTENER

CHILDREN_PER_RULESET = 100
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_READ_SEARCH = 1 << 2


class Confinement:
    def __init__(self, scratch: Path, hidden: Sequence[Path], readable: Sequence[Path]) -> None:
        self._build = partial(build_ruleset, scratch, hidden, readable)
        self._ruleset = self._build()
        self._children = 0
        self._filter, self._last_filter = build_filters()
        libc.call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        _drop_capabilities()

    def before_fork(self) -> None:
        """Each child adds rules for its own /proc files to the shared ruleset, and they pile up."""
        self._children += 1
        if self._children % CHILDREN_PER_RULESET == 0:
            self._ruleset.close()
            self._ruleset = self._build()

    def enter(self, line: socket.socket) -> None:
        """Confine this process for good, and send the supervisor its listener."""
        libc.call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        libc.call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        with closing(self._ruleset):
            allow_own_process(self._ruleset)
            self._ruleset.restrict()
        listener = self._filter.load_with_listener()
        socket.send_fds(line, [LISTENER], [listener])
        os.close(listener)
        self._last_filter.load()


def _drop_capabilities() -> None:
    """Root keeps only the right to read, in case Python belongs to another user.

    Landlock still decides what is read, and under no_new_privs an exec brings nothing back.
    """
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()  # effective, permitted and inheritable, low words first
    libc.call("capget", header, sets)
    kept = sets[1] & CAP_DAC_READ_SEARCH
    libc.call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))
