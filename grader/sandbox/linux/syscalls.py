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

from grader.sandbox.linux.seccomp import (
    ALLOW,
    NOTIFY,
    Filter,
    Rule,
    equals,
    fail_with,
    has_bits,
    is_int,
    is_none_of,
)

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
    sendto recvfrom recvmsg shutdown getsockname getpeername getsockopt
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
"""
SUPERVISED = "fork vfork kill tgkill"
# Afterwards, `sendmsg` could park descriptors in a socket, where no disk count finds them.
ONLY_WHILE_CONFINING = "sendmsg seccomp"
FCNTL_COMMANDS = "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW"
IOCTL_REQUESTS = termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.FIONREAD

CLONE_NAMESPACES = 0x7E020000
CLONE_PARENT = 0x8000
CLONE_FILES, CLONE_THREAD = 0x400, 0x10000
PR_SET_NAME, PR_GET_NAME, PR_SET_NO_NEW_PRIVS = 15, 16, 38


def build_filters() -> tuple[Filter, Filter]:
    """Return the main filter, and one to add once its listener has been sent to the supervisor.

    A call must pass both. libseccomp has one action for all that matches no rule, so the main
    filter says EPERM. Where both refuse, the kernel gives the error of the one loaded last.
    """
    rules = [
        Rule(ALLOW, ALLOWED),
        *_rules_on_arguments(),
        Rule(NOTIFY, SUPERVISED),
        Rule(fail_with(0), IGNORED),
        Rule(fail_with(errno.ENOTSUP), UNSUPPORTED),
    ]
    main = Filter([*rules, Rule(ALLOW, ONLY_WHILE_CONFINING)], otherwise=fail_with(errno.EPERM))
    left_to_main = [Rule(ALLOW, rule.calls) for rule in rules if rule.calls != "ioctl"]
    last = Filter(
        [
            *left_to_main,
            Rule(fail_with(errno.EPERM), REFUSED),
            Rule(fail_with(errno.EPERM), ONLY_WHILE_CONFINING),
            *(Rule(ALLOW, "ioctl", [equals(1, request)]) for request in IOCTL_REQUESTS),
            # Programs take this to mean that there is no terminal.
            *(Rule(fail_with(errno.ENOTTY), "ioctl", [x]) for x in is_none_of(1, IOCTL_REQUESTS)),
        ],
        # On ENOSYS libc falls back from clone3 and openat2, whose arguments no filter can read.
        otherwise=fail_with(errno.ENOSYS),
    )
    return main, last


def _rules_on_arguments() -> Iterator[Rule]:
    # Before ABI 3, Landlock lets a file that is not opened for writing be truncated.
    for call, flags in (("open", 1), ("openat", 2)):
        yield Rule(ALLOW, call, [has_bits(flags, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY)])
        yield Rule(ALLOW, call, [has_bits(flags, os.O_ACCMODE, os.O_WRONLY)])
        yield Rule(ALLOW, call, [has_bits(flags, os.O_ACCMODE, os.O_RDWR)])
    # A folder that its owner cannot list would hide files from the disk count.
    yield Rule(ALLOW, "mkdir", [has_bits(1, 0o700, 0o700)])
    yield Rule(ALLOW, "mkdirat", [has_bits(2, 0o700, 0o700)])
    yield Rule(ALLOW, "umask", [has_bits(0, 0o700, 0)])
    # Shared anonymous memory outlives its mapping, so no cap would see it.
    yield Rule(ALLOW, "mmap", [has_bits(3, mmap.MAP_SHARED, 0)])
    yield Rule(ALLOW, "mmap", [has_bits(3, mmap.MAP_ANONYMOUS, 0)])
    # asyncio needs a pair. A datagram pair could still send to any address.
    stream_pair = [is_int(0, socket.AF_UNIX), has_bits(1, 0xF, socket.SOCK_STREAM)]
    yield Rule(ALLOW, "socketpair", stream_pair)
    yield Rule(ALLOW, "prlimit64 sched_setaffinity", [is_int(0, 0)])
    for option in (PR_SET_NAME, PR_GET_NAME, PR_SET_NO_NEW_PRIVS):
        yield Rule(ALLOW, "prctl", [is_int(0, option)])
    for command in FCNTL_COMMANDS.split():
        yield Rule(ALLOW, "fcntl", [is_int(1, getattr(fcntl, f"F_{command}"))])
    for request in IOCTL_REQUESTS:
        yield Rule(ALLOW, "ioctl", [is_int(1, request)])
    # A thread with a descriptor table of its own would hide open files from the disk count.
    shape = CLONE_NAMESPACES | CLONE_PARENT | CLONE_THREAD
    yield Rule(NOTIFY, "clone", [has_bits(0, shape, 0)])
    yield Rule(NOTIFY, "clone", [has_bits(0, shape | CLONE_FILES, CLONE_THREAD | CLONE_FILES)])
