"""Tell the files that may hold answers from the data that is handed out beside notebooks."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePath

from grader.notebooks.compose import STAMP
from grader.submissions.walking import MB, BadZip, File, UnreadableFile, members

# Every built notebook has the first, and every question file one of the others.
SIGNS = (STAMP.encode(), b"grader.authoring", b"from grader import authoring")
# Every command looks at these files, so an archive's data is unpacked only up to these limits.
MAX_UNPACKED, MAX_MEMBERS = 4 * MB, 200
MAX_NESTING = 3
OPENERS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def may_hold_answers(name: str, data: bytes) -> bool:
    """Whether this is a copy of a built notebook or of a question file, or an archive with one."""
    return ".ipynb" in PurePath(name).name.lower() or _has_sign(data, MAX_NESTING)


def _has_sign(data: bytes, nesting: int) -> bool:
    if any(sign in data for sign in SIGNS):
        return True
    return nesting > 0 and any(_has_sign(inner, nesting - 1) for inner in _unpacked(data))


def _unpacked(data: bytes) -> Iterator[bytes]:
    """What can be read of a zip's files, or the start of a compressed file such as a .tar.gz."""
    stream = io.BytesIO(data)
    with suppress(BadZip, OSError, EOFError, zlib.error, lzma.LZMAError):
        if data.startswith(b"PK"):
            for file in _worth_reading(list(members(stream))):
                with suppress(UnreadableFile):
                    yield file.read()
        for start in filter(data.startswith, OPENERS):
            with OPENERS[start](stream) as unpacking:
                yield unpacking.read(MAX_UNPACKED)


def _worth_reading(files: list[File]) -> Iterator[File]:
    """All that are named as notebooks or modules, and as many others as the limits allow."""
    room, count = MAX_UNPACKED, 0
    for file in files:
        if {".ipynb", ".py"}.intersection(PurePath(file.parts[-1].lower().rstrip("~")).suffixes):
            yield file
        elif file.size <= room and count < MAX_MEMBERS:
            room, count = room - file.size, count + 1
            yield file
