"""Runs commands under other system accounts. Start it as root in a private mount namespace.

The accounts exist only in that namespace, where /etc/passwd and /etc/group are replaced. The
argument is the folder with the replacements. Each line of input is [account, folder, command].
"""

import json
import os
import pwd
import stat
import subprocess
import sys
from pathlib import Path


def mount(*args, **options):
    subprocess.run(["mount", "--no-mtab", *map(str, args)], check=True, **options)


def expose(*needed):
    """Python may lie in a home that others cannot enter. Show them only Python in its place."""
    descriptors = {path: os.open(path, os.O_PATH) for path in needed}
    closed = {x for path in needed for x in path.parents if not x.stat().st_mode & stat.S_IXOTH}
    for folder in closed:
        if closed.isdisjoint(folder.parents):
            mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", folder)
    for path, descriptor in descriptors.items():
        if not path.exists():
            path.mkdir(parents=True)
            source = f"/proc/self/fd/{descriptor}"
            mount("--no-canonicalize", "--bind", source, path, pass_fds=[descriptor])


def main():
    assert os.readlink("/proc/self/ns/mnt") != os.readlink(f"/proc/{os.getppid()}/ns/mnt")  # noqa: PTH115
    os.umask(0o022)
    for name in ("passwd", "group"):
        mount("--bind", Path(sys.argv[1], name), f"/etc/{name}")
    repository = Path(__file__).parents[2]
    expose(*sorted({Path(x).resolve() for x in (sys.base_prefix, sys.prefix, repository)}))
    for line in sys.stdin:
        name, folder, command = json.loads(line)
        account = pwd.getpwnam(name)
        done = subprocess.run(
            command,
            cwd=folder,
            user=account.pw_uid,
            group=account.pw_gid,
            extra_groups=os.getgrouplist(name, account.pw_gid),
            env={"HOME": account.pw_dir, "PATH": f"{Path(sys.executable).parent}:{os.defpath}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        print(json.dumps([done.returncode, done.stdout + done.stderr]), flush=True)


if __name__ == "__main__":
    main()
