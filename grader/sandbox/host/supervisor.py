"""Decide the system calls that a filter cannot: new tasks, and signals. Linux only.

Only arguments passed by value are read, so the child cannot change them after the decision.
"""

import errno
import os
from contextlib import suppress

from grader.sandbox.host.usage import count_tasks, members, too_many_tasks
from grader.sandbox.limits import Limits
from grader.sandbox.linux import seccomp
from grader.sandbox.outcomes import Fatal

_SIGNALS = seccomp.number_of("kill"), seccomp.number_of("tgkill")


def decide(listener: int, group: int, limits: Limits) -> bool:
    """Answer one waiting call, and return whether it was let through as a signal."""
    # A caller that is interrupted or killed takes its question back.
    with suppress(OSError):
        call = seccomp.receive(listener)
        if call.number not in _SIGNALS:
            # Root ignores RLIMIT_NPROC.
            if count_tasks(members(group)) >= limits.processes:
                raise Fatal(too_many_tasks(limits))
        elif refusal := _refusal(call.first_argument, group):
            seccomp.refuse(listener, call, refusal)
            return False
        seccomp.let_through(listener, call)
        return call.number in _SIGNALS
    return False


def _refusal(target: int, group: int) -> int:
    try:
        inside = target in (0, -group) or (target > 0 and os.getpgid(target) == group)
    except ProcessLookupError:
        return errno.ESRCH
    return 0 if inside else errno.EPERM
