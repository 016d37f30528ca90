"""Landlock's three system calls. See landlock(7). Linux only."""

import errno
import os
import struct
from enum import IntFlag
from pathlib import Path

from grader.sandbox.linux import libc
from grader.sandbox.unconfinable import Unconfinable

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # on both x86-64 and AArch64
RULE_PATH_BENEATH = 1

# The masks of all that each ABI can deny: rights to files, rights to the network, and scopes.
DENIED_BY_ABI = {
    10: (0x1FFFF, 0xF, 0x3),
    9: (0x1FFFF, 0x3, 0x3),
    6: (0xFFFF, 0x3, 0x3),
    5: (0xFFFF, 0x3),
    4: (0x7FFF, 0x3),
    3: (0x7FFF,),
    2: (0x3FFF,),
    1: (0x1FFF,),
}


class Access(IntFlag):
    """The rights to files that some rule of ours grants."""

    EXECUTE = 1 << 0
    WRITE_FILE = 1 << 1
    READ_FILE = 1 << 2
    READ_DIR = 1 << 3
    REMOVE_DIR = 1 << 4
    REMOVE_FILE = 1 << 5
    MAKE_DIR = 1 << 7
    MAKE_REG = 1 << 8
    MAKE_SYM = 1 << 12
    REFER = 1 << 13
    TRUNCATE = 1 << 14


class Ruleset:
    """Denies all that this kernel can deny, apart from what `allow` grants."""

    def __init__(self) -> None:
        self._descriptor, self._denied = _create_strictest()

    def allow(self, path: Path | str, access: Access) -> None:
        """Grant `access` to a file, or to a folder and all that is in it."""
        target = os.open(path, os.O_PATH)
        try:
            rule = struct.pack("=Qi", access.value & self._denied, target)
            libc.call("syscall", ADD_RULE, self._descriptor, RULE_PATH_BENEATH, rule, 0)
        finally:
            os.close(target)

    def restrict(self) -> None:
        """Bind this thread, and all that it starts, for good. It must have set no_new_privs."""
        libc.call("syscall", RESTRICT_SELF, self._descriptor, 0)

    def close(self) -> None:
        os.close(self._descriptor)


def _create_strictest() -> tuple[int, int]:
    """Return a new ruleset's descriptor, and the rights to files that it denies.

    The kernel is not asked for its ABI, because some of RHEL 9's report 6 and then reject its
    scopes. Any ABI will do: the seccomp filter closes what the first one leaves open.
    """
    for masks in DENIED_BY_ABI.values():
        attributes = struct.pack(f"={len(masks)}Q", *masks)
        try:
            return libc.call("syscall", CREATE_RULESET, attributes, len(attributes), 0), masks[0]
        except OSError as error:
            if error.errno in (errno.ENOSYS, errno.EOPNOTSUPP, errno.EPERM):
                break
            if error.errno not in (errno.EINVAL, errno.E2BIG):  # an unknown right, or mask
                raise
    raise Unconfinable(
        "The sandbox needs Landlock: Linux 5.13 or later, with `landlock` in the kernel's `lsm=` "
        "list. A container must allow its three system calls."
    )
