"""Decide the system calls that a filter cannot: new tasks, and signals. Linux only.

Only arguments passed by value are read, so the child cannot change them after the decision.
"""

import ctypes
import errno
import os
from contextlib import suppress

from seccompy.notify import Listener, RespFlag
from seccompy.syscalls import syscall_nr

from grader.sandbox.limits import Limits
from grader.sandbox.outcomes import Fatal
from grader.sandbox.usage import count_tasks, members, too_many_tasks

_SIGNALS = syscall_nr("kill"), syscall_nr("tgkill")


def decide(descriptor: int, group: int, limits: Limits) -> bool:
    """Answer one waiting call, and return whether it was let through as a signal."""
    # A caller that is interrupted or killed takes its question back.
    with Listener(os.dup(descriptor)) as listener, suppress(OSError):
        call = listener.recv()
        if call.nr not in _SIGNALS:
            # Root ignores RLIMIT_NPROC.
            if count_tasks(members(group)) >= limits.processes:
                raise Fatal(too_many_tasks(limits))
        elif refusal := _refusal(ctypes.c_int(call.args[0]).value, group):
            listener.respond(call.id, error=refusal)
            return False
        listener.respond(call.id, flags=RespFlag.CONTINUE)
        return call.nr in _SIGNALS
    return False


def _refusal(target: int, group: int) -> int:
    try:
        inside = target in (0, -group) or (target > 0 and os.getpgid(target) == group)
    except ProcessLookupError:
        return errno.ESRCH
    return 0 if inside else errno.EPERM
