"""A parent process that imposes another system's condition, and then runs a command under it."""

import errno
import subprocess
import sys

import pyseccomp as scmp

CONDITIONS = {
    # WSL 2's mirrored networking. The listener stays open for as long as this process lives.
    "listener": (scmp.NOTIFY, "acct"),
    # RHEL 9 reports its ABI, but rejects a ruleset that has the third mask, that of scopes.
    "no scopes": (scmp.ERRNO(errno.EINVAL), "landlock_create_ruleset", scmp.Arg(1, scmp.GT, 16)),
    "no Landlock": (scmp.ERRNO(errno.ENOSYS), "landlock_create_ruleset"),
    "no seccomp": (scmp.ERRNO(errno.ENOSYS), "seccomp"),
    "Landlock does nothing": (scmp.ERRNO(0), "landlock_restrict_self"),
    "Landlock fails": (scmp.ERRNO(errno.E2BIG), "landlock_restrict_self"),
}

if __name__ == "__main__":
    condition, *command = sys.argv[1:]
    imposed = scmp.SyscallFilter(scmp.ALLOW)
    imposed.add_rule(*CONDITIONS[condition])
    imposed.load()
    sys.exit(subprocess.call(command))
