"""List the files in a folder or a zip. No link is followed, and ignored names are never seen."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

MB = 2**20
MAX_INDEX_MB = 64

# No tool puts a space after the dot, but Moodle does for a student whose first name is ".".
_IGNORED = re.compile(
    r"\.[^ ].*|.*Zone\.Identifier"
    r"|__MACOSX|__pycache__|node_modules|site-packages|Thumbs\.db|desktop\.ini",
    re.DOTALL,
)
_UTF8_NAME = 0x800
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class UnreadableFile(Exception):
    """One file cannot be read; the others may be sound."""


class BadFile(UnreadableFile):
    def __init__(self, file: "File", cause: str) -> None:
        """`cause` completes the sentence "The file ..."."""
        super().__init__(f"{file} {cause}")
        self.cause = cause


class BadZip(Exception):
    """No file of a zip can be read. Completes the sentence "The file ..."."""


class DamagedZip(BadZip):
    """It is cut short, or is no zip at all."""


class _UnusualMethod(Exception):
    """`zipfile` unpacks only stored and deflated files within a bound on memory."""


@dataclass(frozen=True, slots=True)
class File:
    """`opener` is None for a link, a device or anything else that is not an ordinary file."""

    parts: tuple[str, ...]
    size: int
    opener: Callable[[], IO[bytes]] | None

    def __str__(self) -> str:
        return repr("/".join(self.parts))  # escapes whatever a terminal would act on

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.opener is None:
            raise BadFile(self, "is a link or a device, and those are not followed")
        try:
            with self.opener() as stream:
                yield stream
        except _UnusualMethod:
            raise BadFile(self, "is packed with an unusual method, not with Deflate") from None
        except OSError as error:
            raise BadFile(self, f"cannot be opened ({error.strerror})") from error
        except _DAMAGE as error:
            raise BadFile(self, "is damaged or encrypted, and cannot be opened") from error

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, MB), b"")

    def read(self) -> bytes:
        whole = io.BytesIO()  # unlike a join, it never holds the file twice
        whole.writelines(self.chunks())
        return whole.getvalue()


@dataclass(frozen=True, slots=True)
class Subfolder:
    parts: tuple[str, ...]
    path: Path


def entries(folder: Path, above: tuple[str, ...] = ()) -> Iterator[File | Subfolder]:
    """What lies directly in `folder`. `above` is put before each name."""
    with os.scandir(folder) as listing:
        for entry in listing:
            if _IGNORED.fullmatch(entry.name):
                continue
            path = Path(entry.path)
            parts = (*above, _composed(escaped(entry.name)))
            if entry.is_dir(follow_symlinks=False):
                yield Subfolder(parts, path)
            elif entry.is_file(follow_symlinks=False):
                yield File(parts, entry.stat().st_size, partial(_open_file, path))
            else:
                yield File(parts, 0, None)


def walk(root: Path) -> Iterator[File]:
    """The files below `root`. A folder that cannot be listed appears as an unreadable file."""
    folders = [Subfolder((), root)]
    while folders:
        folder = folders.pop()
        try:
            for entry in entries(folder.path, folder.parts):
                if isinstance(entry, Subfolder):
                    folders.append(entry)
                else:
                    yield entry
        except OSError:
            if folder.path == root:
                raise
            yield File((*folder.parts, "*"), 0, partial(_open_file, folder.path))


def members(stream: IO[bytes]) -> Iterator[File]:
    """The files in a zip. They can be read for as long as `stream` is open."""
    try:
        archive = zipfile.ZipFile(_SmallIndex(stream))
    except _DAMAGE as error:
        raise DamagedZip(f"is a zip that cannot be opened ({error})") from error
    for member in archive.infolist():
        name = _name(member).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if ".." in parts or re.match(r"/.|[A-Za-z]:/", name):
            raise BadZip(f"is a zip with a path that leaves its folder, {name[:200]!r}")
        if parts and not name.endswith("/") and not any(map(_IGNORED.fullmatch, parts)):
            ordinary = stat.S_IFMT(member.external_attr >> 16) != stat.S_IFLNK
            opener = partial(_open_member, archive, member) if ordinary else None
            yield File(parts, member.file_size, opener)


def escaped(name: str) -> str:
    """The name with its bytes that are not UTF-8 escaped, so that it can be shown and stored."""
    return os.fsencode(name).decode(errors="backslashreplace")


class _SmallIndex:
    """A stream that refuses one huge read.

    `zipfile` reads and parses a zip's whole index at once, before its entries can be counted.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = -1, /) -> bytes:
        if size > MAX_INDEX_MB * MB:
            raise BadZip(f"is a zip whose list of files is over the limit of {MAX_INDEX_MB} MB")
        return self._stream.read(size)


def _name(member: zipfile.ZipInfo) -> str:
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # many zip writers store UTF-8 without setting the flag
            return _composed(member.filename.encode("cp437").decode())
    return _composed(member.filename)


def _composed(name: str) -> str:
    """macOS writes й as two characters, and a roster or a student's code has it as one."""
    return unicodedata.normalize("NFC", name)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _UnusualMethod
    return archive.open(member)


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")
