"""Tell a student which of their lines raised, and nothing about the machine."""

import json
import linecache
import os
import sys
from dataclasses import astuple
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from traceback import walk_tb

from grader.sandbox.guest.lacks import NoInput, lack_of
from grader.sandbox.outcomes import Lack
from grader.sandbox.protocol import FAILURE, OUT_OF_MEMORY

CELL_PREFIX = "<cell "
MAX_FRAMES = 12
MAX_TEXT = 500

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
    lack = lack_of(error)
    if isinstance(error, SyntaxError) and str(error.filename).startswith(CELL_PREFIX):
        frames.append((str(error.filename), error.lineno or 1, "<module>"))
        text = str(error.msg)
        lack = Lack("syntax")
    shown = tuple(frame for frame, _ in groupby(frames))[-MAX_FRAMES:]
    name = "EOFError" if isinstance(error, NoInput) else type(error).__name__
    undefined = str(error.name or "") if isinstance(error, NameError) else ""
    return _format(name[:MAX_TEXT], text[:MAX_TEXT], shown, lack, undefined[:MAX_TEXT])


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except BaseException:
        return ""


@lru_cache(maxsize=256)
def _format(
    name: str, text: str, frames: tuple[Frame, ...], lack: Lack | None, undefined: str
) -> str:
    text = _without_paths(text)
    lines = []
    for file, line, function in frames:
        lines.append(f"Line {line}" + ("" if function == "<module>" else f", in {function}"))
        lines.append("    " + linecache.getline(file, line).strip()[:200])
    lines.append(f"{name}: {text}" if text else name)
    message = " ".join(lines[-1].split()) + (f" (line {frames[-1][1]})" if frames else "")
    trace = "\n".join(lines)
    return FAILURE + json.dumps([name, text, message, trace, lack and astuple(lack), undefined])


def _without_paths(text: str) -> str:
    for folder in _FOLDERS:
        text = text.replace(folder + os.sep, "")
    return text.replace(_SCRATCH, ".")


_SCRATCH = str(Path.cwd())
_FOLDERS = sorted({_SCRATCH, sys.prefix, *filter(None, sys.path)}, key=len, reverse=True)
