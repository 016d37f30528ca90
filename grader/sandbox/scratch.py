"""The one folder that student code can write. No link in it is ever followed."""

import itertools
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

GIVEN_AT = 10**9  # a given file's time, by which a child tells that it is unchanged


def fill(folder: Path, files: Mapping[str, bytes]) -> None:
    """`folder` must be empty, with no student code running. A folder's name ends in a slash."""
    for name, data in files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError(f"{name!r} would leave the scratch folder")
        path = folder / name
        if name.endswith("/"):
            path.mkdir(parents=True, exist_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (GIVEN_AT, GIVEN_AT))


def empty(folder: Path) -> None:
    """No student code may be running. Subfolders move to the top, so any depth is removed."""
    fresh = (folder / f"deep-{number}" for number in itertools.count())
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        for entry in list(current.iterdir()):
            if not stat.S_ISDIR(entry.lstat().st_mode):
                entry.unlink()
                continue
            entry.chmod(0o700)
            if current != folder:
                entry = entry.rename(next(path for path in fresh if not os.path.lexists(path)))
            waiting.append(entry)
        if current != folder:
            current.rmdir()


def remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        empty(folder)
        folder.rmdir()
