"""Writing files so that a kill or a full disk never leaves half of one."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def write(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """Replace `path` in one step. A link or a read-only file in its place is replaced too."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)
    try:
        if mode is not None:
            draft.touch(0o600)
            draft.chmod(mode)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        # A write that finds the disk full names no file.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def append(path: Path, paragraph: str) -> None:
    """Add to a file of the user's. It keeps its bytes and its mode, and a link to it stays one."""
    if not path.exists():
        write(path, paragraph)
        return
    before = path.read_bytes()
    gap = b"\n" if before.endswith(b"\n") else b"\n\n"
    mode = stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR
    write(path.resolve(), before + gap + paragraph.encode(), mode)
