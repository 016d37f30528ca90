"""The seccomp filter. It closes what Landlock leaves open, as far back as Landlock's first ABI.

It is an allowlist, so calls that the kernel gains later and x32 numbers are refused unseen.
"""

import errno
import fcntl
import mmap
import os
import socket
import termios
from collections.abc import Iterator
from contextlib import suppress

import seccompy
from seccompy import Action, ArgCmp, CmpOp, Filter, FilterFlag
from seccompy.syscalls import syscall_nr

ALLOWED = """
    read write close fstat newfstatat statx stat lstat lseek mprotect munmap brk mremap madvise
    futex poll ppoll select pselect6 pread64 pwrite64 readv writev preadv pwritev preadv2 pwritev2
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait rt_sigsuspend sigaltstack
    access faccessat faccessat2 pipe pipe2 dup dup2 dup3 close_range msync mincore membarrier
    pause nanosleep clock_nanosleep getitimer setitimer alarm restart_syscall sched_yield
    time times gettimeofday clock_gettime clock_getres getrusage getrlimit sysinfo uname getcpu
    getpid gettid getppid getpgrp getuid geteuid getgid getegid getgroups getresuid getresgid
    execve exit exit_group wait4 waitid arch_prctl set_tid_address set_robust_list rseq getrandom
    sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max
    sched_get_priority_min getpriority get_mempolicy
    getdents getdents64 getcwd chdir fchdir readlink readlinkat statfs fstatfs fadvise64
    creat rename renameat renameat2 rmdir link linkat unlink unlinkat symlink symlinkat
    ftruncate flock fsync fdatasync sendfile copy_file_range
    epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt seccomp
"""
# Landlock does not govern these. They report success so that `shutil.copy` works.
IGNORED = """
    chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat
"""
UNSUPPORTED = """
    fallocate setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr
    flistxattr removexattr lremovexattr fremovexattr
"""
REFUSED = """
    socket connect bind listen setsid setpgid truncate ptrace mknod mknodat tkill
    socketpair mmap open openat mkdir mkdirat umask clone fcntl prctl prlimit64 sched_setaffinity
"""
SUPERVISED = "fork vfork kill tgkill"

CLONE_NAMESPACES = 0x7E020000
CLONE_PARENT = 0x8000
CLONE_FILES, CLONE_THREAD = 0x400, 0x10000
PR_SET_NAME, PR_GET_NAME, PR_SET_NO_NEW_PRIVS = 15, 16, 38


def build_filters() -> tuple[Filter, Filter]:
    """Return the main filter, and one to add once its listener has been sent to the supervisor.

    The second stops descriptors from being parked in a socket, where no disk count finds them.
    """
    flags = FilterFlag.NEW_LISTENER
    if seccompy.flag_supported(FilterFlag.WAIT_KILLABLE_RECV):
        flags |= FilterFlag.WAIT_KILLABLE_RECV
    # On ENOSYS libc falls back from clone3 and openat2, whose arguments no filter can read.
    main = Filter(Action.ERRNO | errno.ENOSYS, flags=flags)
    for number in _numbers(ALLOWED):
        main.allow(number)
    for name, conditions in _allowed_with():
        for number in _numbers(name):
            main.allow(number, args=conditions)
    for number in _numbers(SUPERVISED):
        main.notify(number)
    # A thread with a descriptor table of its own would hide open files from the disk count.
    shape = CLONE_NAMESPACES | CLONE_PARENT | CLONE_THREAD
    main.notify("clone", args=[_bits(0, shape, 0)])
    main.notify("clone", args=[_bits(0, shape | CLONE_FILES, CLONE_THREAD | CLONE_FILES)])
    answers = {IGNORED: 0, UNSUPPORTED: errno.ENOTSUP, REFUSED: errno.EPERM, "ioctl": errno.ENOTTY}
    for names, answer in answers.items():
        for number in _numbers(names):
            main.errno(number, answer)
    last = Filter(Action.ALLOW)
    last.errno("sendmsg", errno.EPERM)
    last.errno("seccomp", errno.EPERM)
    for each in (main, last):
        _ = each.program  # compiled once here, not in every child
    return main, last


def _allowed_with() -> Iterator[tuple[str, list[ArgCmp]]]:
    # Before ABI 3, Landlock lets a file that is not opened for writing be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        yield name, [_bits(flags, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY)]
        yield name, [_bits(flags, os.O_ACCMODE, os.O_WRONLY)]
        yield name, [_bits(flags, os.O_ACCMODE, os.O_RDWR)]
    # A folder that its owner cannot list would hide files from the disk count.
    yield "mkdir", [_bits(1, 0o700, 0o700)]
    yield "mkdirat", [_bits(2, 0o700, 0o700)]
    yield "umask", [_bits(0, 0o700, 0)]
    # Shared anonymous memory outlives its mapping, so no cap would see it.
    yield "mmap", [_bits(3, mmap.MAP_SHARED, 0)]
    yield "mmap", [_bits(3, mmap.MAP_ANONYMOUS, 0)]
    # asyncio needs a pair. A datagram pair could still send to any address.
    yield "socketpair", [_int(0, socket.AF_UNIX), _bits(1, 0xF, socket.SOCK_STREAM)]
    yield "prlimit64", [_int(0, 0)]
    yield "sched_setaffinity", [_int(0, 0)]
    for option in (PR_SET_NAME, PR_GET_NAME, PR_SET_NO_NEW_PRIVS):
        yield "prctl", [_int(0, option)]
    for command in "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW".split():  # noqa: SIM905
        yield "fcntl", [_int(1, getattr(fcntl, f"F_{command}"))]
    for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.FIONREAD):
        yield "ioctl", [_int(1, request)]


def _bits(index: int, mask: int, value: int) -> ArgCmp:
    return ArgCmp(index, CmpOp.MASKED_EQ, value, mask)


def _int(index: int, value: int) -> ArgCmp:
    return _bits(index, 0xFFFFFFFF, value)


def _numbers(names: str) -> Iterator[int]:
    for name in names.split():
        with suppress(ValueError):  # aarch64 lacks the older calls
            yield syscall_nr(name)
