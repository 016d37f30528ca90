"""Tell a student which of their lines raised, and nothing about the machine."""

import errno
import json
import linecache
import os
import socket
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from traceback import walk_tb

from grader.sandbox.protocol import FAILURE, OUT_OF_MEMORY

CELL_PREFIX = "<cell "
MAX_FRAMES = 12
MAX_TEXT = 500
REFUSALS = errno.EACCES, errno.EPERM, errno.ENOSYS, errno.EMFILE, errno.ENOMEM

Frame = tuple[str, int, str]  # file, line, function


def failure_record(error: BaseException) -> str:
    """Return the journal's record of `error`. Running out of memory ends the child instead."""
    if isinstance(error, MemoryError):
        os._exit(OUT_OF_MEMORY)
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_code.co_filename.startswith(CELL_PREFIX)
    ]
    text = _text(error)
    if isinstance(error, SyntaxError) and str(error.filename).startswith(CELL_PREFIX):
        frames.append((str(error.filename), error.lineno or 1, "<module>"))
        text = str(error.msg)
    refused = any(map(_is_refusal, _chain(error)))
    shown = tuple(frame for frame, _ in groupby(frames))[-MAX_FRAMES:]
    return _format(type(error).__name__[:MAX_TEXT], text[:MAX_TEXT], shown, refused)


def _is_refusal(error: BaseException) -> bool:
    return isinstance(error, socket.gaierror) or (
        isinstance(error, OSError) and error.errno in REFUSALS
    )


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except BaseException:
        return ""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):  # a chain can be a cycle
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


@lru_cache(maxsize=256)
def _format(name: str, text: str, frames: tuple[Frame, ...], refused: bool) -> str:
    text = _without_paths(text)
    lines = []
    for file, line, function in frames:
        lines.append(f"Line {line}" + ("" if function == "<module>" else f", in {function}"))
        lines.append("    " + linecache.getline(file, line).strip()[:200])
    lines.append(f"{name}: {text}" if text else name)
    message = " ".join(lines[-1].split()) + (f" (line {frames[-1][1]})" if frames else "")
    return FAILURE + json.dumps([name, text, message, "\n".join(lines), refused])


def _without_paths(text: str) -> str:
    for folder in _FOLDERS:
        text = text.replace(folder + os.sep, "")
    return text.replace(_SCRATCH, ".")


_SCRATCH = str(Path.cwd())
_FOLDERS = sorted({_SCRATCH, sys.prefix, *filter(None, sys.path)}, key=len, reverse=True)
