"""Compile seccomp filters with libseccomp, load them, and answer their listener. Linux only.

Loading and answering go straight to the kernel. libseccomp would compile the filter again in each
child that loads it, and `pyseccomp` can only answer in the process that did the loading.
"""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from grader.sandbox.linux import libc
from grader.sandbox.unconfinable import Unconfinable

try:
    import pyseccomp
except RuntimeError as error:
    raise Unconfinable(
        "The sandbox needs the libseccomp library. Install it with `apt install libseccomp2` or "
        "`dnf install libseccomp`."
    ) from error

ALLOW: int = pyseccomp.ALLOW
NOTIFY: int = pyseccomp.NOTIFY

SET_MODE_FILTER = 1
NEW_LISTENER, WAIT_KILLABLE_RECV = 1 << 3, 1 << 5
INSTRUCTION_BYTES = 8
API_WITH_NOTIFY = 5
BINARY_TREE = 2

# See seccomp_unotify(2).
RECEIVE, SEND = 0xC0502100, 0xC0182101
NOTIFICATION = struct.Struct("=Q8xi12xi44x")  # id, number of the call, its first argument
RESPONSE = struct.Struct("=Q8xiI")  # id, negated error, flags
CONTINUE = 1


@dataclass(frozen=True)
class Rule:
    """Take `action` on each of `calls`, if its arguments meet all the conditions."""

    action: int
    calls: str  # names, separated by white space
    conditions: Sequence[pyseccomp.Arg] = ()


@dataclass(frozen=True)
class Notification:
    """A system call that waits for an answer."""

    id: int
    number: int
    first_argument: int  # as a C `int`


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Filter:
    """Compiled once, so that loading it costs a child one system call."""

    def __init__(self, rules: Iterable[Rule], *, otherwise: int) -> None:
        code = _compile(rules, otherwise)
        self._program = _Program(len(code) // INSTRUCTION_BYTES, code)
        self._seccomp = number_of("seccomp")
        # Since Linux 5.19, a signal need not interrupt a call that is being decided.
        patient = NEW_LISTENER | WAIT_KILLABLE_RECV
        self._listener_flags = patient if self._kernel_knows(patient) else NEW_LISTENER

    def load(self) -> None:
        self._load(0, ctypes.byref(self._program))

    def load_with_listener(self) -> int:
        """Return the descriptor on which calls with the action `NOTIFY` arrive."""
        try:
            return self._load(self._listener_flags, ctypes.byref(self._program))
        except OSError as error:
            if error.errno == errno.EBUSY:
                raise Unconfinable(
                    "A program that started this one already holds a seccomp listener. Linux "
                    "allows only one, and the sandbox needs it to cap a notebook's processes. "
                    "In WSL 2, mirrored networking does this: set `networkingMode=nat` in "
                    "`.wslconfig` and run `wsl --shutdown`."
                ) from error
            if error.errno in (errno.ENOSYS, errno.EINVAL, errno.EPERM):
                raise Unconfinable(
                    "The sandbox needs seccomp filters with user notification, which this kernel "
                    f"or container refuses ({error.strerror})."
                ) from error
            raise

    def _load(self, flags: int, program: object) -> int:
        return libc.call("syscall", self._seccomp, SET_MODE_FILTER, flags, program)

    def _kernel_knows(self, flags: int) -> bool:
        """The kernel checks the flags before it finds that there is no program."""
        try:
            self._load(flags, None)
        except OSError as error:
            return error.errno == errno.EFAULT
        return False


def fail_with(error: int) -> int:
    """The action that skips a call. With 0, the call reports success."""
    return int(pyseccomp.ERRNO(error))


def has_bits(argument: int, mask: int, value: int) -> pyseccomp.Arg:
    return pyseccomp.Arg(argument, pyseccomp.MASKED_EQ, mask, value)


def is_int(argument: int, value: int) -> pyseccomp.Arg:
    """The kernel reads only the low half of an argument that is a C `int`."""
    return has_bits(argument, 0xFFFFFFFF, value)


def equals(argument: int, value: int) -> pyseccomp.Arg:
    return pyseccomp.Arg(argument, pyseccomp.EQ, value)


def is_none_of(argument: int, values: Sequence[int]) -> list[pyseccomp.Arg]:
    """Return conditions of which one is met by any other value. Each needs a rule of its own."""
    low, high = min(values), max(values)
    between = [value for value in range(low, high) if value not in values]
    return [
        pyseccomp.Arg(argument, pyseccomp.LT, low),
        pyseccomp.Arg(argument, pyseccomp.GT, high),
        *(equals(argument, value) for value in between),
    ]


def number_of(call: str) -> int:
    """Negative if this architecture lacks the call, or this libseccomp is older than it."""
    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, call))


def receive(listener: int) -> Notification:
    buffer = bytearray(NOTIFICATION.size)
    fcntl.ioctl(listener, RECEIVE, buffer)
    return Notification(*NOTIFICATION.unpack(buffer))


def let_through(listener: int, call: Notification) -> None:
    fcntl.ioctl(listener, SEND, RESPONSE.pack(call.id, 0, CONTINUE))


def refuse(listener: int, call: Notification, error: int) -> None:
    fcntl.ioctl(listener, SEND, RESPONSE.pack(call.id, -error, 0))


def _compile(rules: Iterable[Rule], otherwise: int) -> bytes:
    if pyseccomp.system_arch() & 0xFFFFFFFF not in (pyseccomp.Arch.X86_64, pyseccomp.Arch.AARCH64):
        raise Unconfinable("The sandbox needs a 64-bit Python on x86-64 or AArch64.")
    compiler = pyseccomp.SyscallFilter(otherwise)
    compiler.set_attr(pyseccomp.Attr.ACT_BADARCH, fail_with(errno.ENOSYS))
    try:
        pyseccomp.set_api(API_WITH_NOTIFY)  # whether the kernel has it shows on loading
        compiler.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, BINARY_TREE)
    except (OSError, NotImplementedError) as error:
        raise Unconfinable("The sandbox needs libseccomp 2.5 or later. Upgrade it.") from error
    for rule in rules:
        for number in map(number_of, rule.calls.split()):
            if number >= 0:
                compiler.add_rule(rule.action, number, *rule.conditions)
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        compiler.export_bpf(file)
        file.seek(0)
        return file.read()
