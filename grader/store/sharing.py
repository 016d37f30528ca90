"""`CourseDirectory.groupshared`: all who are in the course folder's group can work in it."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

FOLDER = stat.S_ISGID | stat.S_IRWXG  # what is made inside takes the folder's group
FILE = stat.S_IRGRP | stat.S_IWGRP


def share_new_files() -> None:
    """Through the umask, which also reaches workers and the files that libraries write."""
    os.umask(os.umask(0o077) & ~stat.S_IRWXG)


def share_with_group(root: Path, private: Path, db_url: str) -> None:
    """Open to the group what the course holds, and all that is written from now on."""
    share_new_files()
    if not root.is_dir():
        return
    group = root.stat().st_gid
    if not (private.exists() and _is_shared(private.stat(), group)):
        private.mkdir(mode=0o700, exist_ok=True)
        # The private folder comes last: once it is shared, so is the rest.
        for path in (root, *_contents(root), *_contents(private), private):
            _share(path, group)
    if db_url.startswith("sqlite:///"):  # SQLite never lets the group write, whatever the umask
        gradebook = Path(db_url.removeprefix("sqlite:///"))
        if gradebook.parent.is_dir() and not gradebook.exists():
            gradebook.touch()
        _share(gradebook, group)


def _contents(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".")]  # such as .git
        yield from (Path(folder, name) for name in (*folders, *names))


def _share(path: Path, group: int) -> None:
    with suppress(PermissionError, FileNotFoundError):  # only its owner can change a file
        status = path.lstat()
        if not stat.S_ISLNK(status.st_mode) and not _is_shared(status, group):
            os.chown(path, -1, group)
            path.chmod(stat.S_IMODE(status.st_mode) | _rights(status))


def _is_shared(status: os.stat_result, group: int) -> bool:
    return status.st_gid == group and status.st_mode & _rights(status) == _rights(status)


def _rights(status: os.stat_result) -> int:
    return FOLDER if stat.S_ISDIR(status.st_mode) else FILE
