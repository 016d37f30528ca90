"""The files in a zip or a folder, listed within limits and without following a link."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from grader.errors import GraderError

MAX_ENTRIES = 100_000
MAX_INDEX_MB = 24
MAX_UNPACKED_GB = 50

_CHUNK = 2**20
_UTF8_NAME = 0x800
_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints", ".git"}
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class Unreadable(Exception):
    """One file cannot be read; the rest of the download may be sound."""


@dataclass(frozen=True, slots=True)
class File:
    """`opener` is None for a link, a device or anything else that is not an ordinary file."""

    parts: tuple[str, ...]
    size: int
    opener: Callable[[], IO[bytes]] | None

    def __str__(self) -> str:
        return repr("/".join(self.parts))  # escapes whatever a terminal would act on

    def chunks(self) -> Iterator[bytes]:
        if self.opener is None:
            raise Unreadable(f"{self} is not an ordinary file")
        try:
            with self.opener() as stream:
                yield from iter(partial(stream.read, _CHUNK), b"")
        except _DAMAGE as error:
            raise Unreadable(f"{self} is damaged, encrypted or closed to you") from error


@contextmanager
def open_download(source: Path) -> Iterator[list[File]]:
    """Every file of a zip or folder, in order of name. One that is past a limit is refused."""
    with ExitStack() as stack:
        try:
            if source.is_dir():
                entries = walk(source)
            else:
                stream = stack.enter_context(_SmallIndex(io.FileIO(source)))
                entries = _members(stack.enter_context(zipfile.ZipFile(stream)), source)
            files = list(islice(entries, MAX_ENTRIES + 1))
        except OSError as error:
            raise GraderError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
        except _DAMAGE as error:
            raise GraderError(
                f"{source} is neither a folder nor a whole zip file. Download it again."
            ) from error
        if len(files) > MAX_ENTRIES:
            raise _too_large(source, f"{MAX_ENTRIES:,} files")
        if sum(file.size for file in files) > MAX_UNPACKED_GB * 2**30:
            raise _too_large(source, f"{MAX_UNPACKED_GB} GB unpacked")
        yield sorted((file for file in files if not is_litter(file)), key=lambda file: file.parts)


def walk(root: Path) -> Iterator[File]:
    """The files below `root`. A folder that cannot be listed appears as an unreadable file."""
    folders: list[tuple[Path, tuple[str, ...]]] = [(root, ())]
    while folders:
        folder, above = folders.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    path, parts = Path(entry.path), (*above, _composed(entry.name))
                    if entry.is_dir(follow_symlinks=False):
                        folders.append((path, parts))
                    elif entry.is_file(follow_symlinks=False):
                        yield File(parts, entry.stat().st_size, partial(_open_file, path))
                    else:
                        yield File(parts, 0, None)
        except OSError:
            if folder == root:
                raise
            yield File((*above, "*"), 0, partial(_open_file, folder))


def is_litter(file: File) -> bool:
    return not _LITTER.isdisjoint(file.parts) or file.parts[-1].startswith("._")


class _SmallIndex(io.BufferedReader):
    """`zipfile` reads and parses a zip's whole index at once, before its entries can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_INDEX_MB * 2**20:
            raise _too_large(Path(self.name), f"{MAX_INDEX_MB} MB for its list of files")
        return super().read(size)


def _too_large(source: Path, limit: str) -> GraderError:
    return GraderError(f"{source} is over the limit of {limit}. Import it in several parts.")


def _members(archive: zipfile.ZipFile, source: Path) -> Iterator[File]:
    for member in archive.infolist():
        name = _name(member).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if ".." in parts or re.match(r"/.|[A-Za-z]:/", name):
            raise GraderError(
                f"{source} holds {name!r}, a path that leaves its folder, so nothing was imported. "
                "Remove that entry or download the zip again."
            )
        if parts and not name.endswith("/"):
            ordinary = stat.S_IFMT(member.external_attr >> 16) != stat.S_IFLNK
            opener = partial(_open_member, archive, member) if ordinary else None
            yield File(parts, member.file_size, opener)


def _name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # many zip writers store UTF-8 without setting the flag
            return _composed(member.filename.encode("cp437").decode())
    return _composed(member.filename)


def _composed(name: str) -> str:
    """macOS writes й as two characters, and a roster has it as one."""
    return unicodedata.normalize("NFC", name)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(  # zipfile unpacks the other methods without a bound on memory
            f"{member.filename!r} is not compressed with Deflate, so unpack the zip first"
        )
    return archive.open(member)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")
