"""The Landlock ruleset: read Python and the system's libraries, write only in scratch."""

import os
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import grader
from grader.sandbox.linux.landlock import Access, Ruleset

READ_FILE = Access.READ_FILE | Access.EXECUTE
SCRATCH = (
    (Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE | Access.REFER)
    | (Access.READ_DIR | Access.MAKE_DIR | Access.REMOVE_DIR)
    | (Access.MAKE_REG | Access.MAKE_SYM | Access.REMOVE_FILE)
)
SYSTEM = """
    /dev/random /dev/urandom /dev/zero
    /etc/fonts /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/os-release /etc/timezone
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu /sys/fs/cgroup/cpu.max
    /sys/fs/cgroup/cpu/cpu.cfs_period_us /sys/fs/cgroup/cpu/cpu.cfs_quota_us /var/cache/fontconfig
"""


def build_ruleset(scratch: Path, hidden: Sequence[Path], readable: Sequence[Path]) -> Ruleset:
    """A library folder inside a hidden one stays readable; a hidden one inside it does not."""
    roots = {path.resolve() for path in (*_libraries(), *readable)}
    hidden = [path.resolve() for path in hidden]
    packages = {Path(grader.__file__).resolve().parent}
    for root in roots:
        for pattern in ("grader", "python*/*-packages/grader"):
            packages.update(path.resolve() for path in root.glob(pattern))
    ruleset = Ruleset()
    for root in roots:
        for path, access in _around(root, hidden, [*packages]):
            with suppress(FileNotFoundError, PermissionError):
                ruleset.allow(path, access)
    ruleset.allow("/dev/null", Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE)
    ruleset.allow(scratch, SCRATCH)
    return ruleset


def allow_own_process(ruleset: Ruleset) -> None:
    """scikit-learn finds its thread pools in `maps`; psutil reads the others."""
    for name in ("maps", "stat", "statm", "status"):
        # Left open: procfs would forget the inode, and the rule with it.
        os.open(f"/proc/self/{name}", os.O_PATH)
        ruleset.allow(f"/proc/self/{name}", Access.READ_FILE)


def _libraries() -> Iterator[Path]:
    """Not `sys.path`: an editable install puts a whole checkout there."""
    for prefix in ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix, sys.base_exec_prefix):
        for name in ("bin", "lib", "lib64", "libexec", "share"):
            yield Path(prefix, name)
    yield Path(sys.prefix, "pyvenv.cfg")
    yield Path(sys.executable)
    if site.ENABLE_USER_SITE:
        yield Path(site.getusersitepackages())
    yield from map(Path, SYSTEM.split())


def _around(
    path: Path, hidden: Sequence[Path], packages: Sequence[Path]
) -> Iterator[tuple[Path, Access]]:
    """Landlock can only allow, so a folder is left out by allowing each of its siblings."""
    hidden = [secret for secret in hidden if secret.is_relative_to(path)]
    packages = [secret for secret in packages if secret.is_relative_to(path)]
    if path in hidden or path in packages:
        return
    with suppress(PermissionError):
        if path.is_symlink():
            return
        if not hidden and not packages:
            yield path, READ_FILE | Access.READ_DIR if path.is_dir() else READ_FILE
            return
        if not hidden:
            yield path, Access.READ_DIR  # imports list the folder that holds our package
        for entry in path.iterdir() if path.is_dir() else ():
            yield from _around(entry, hidden, packages)
