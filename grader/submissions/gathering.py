"""Collect the files of one submission. Nothing is changed, and no link is followed."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO

from grader.submissions.walking import MB, BadFile, BadZip, File, Subfolder, entries, members

MAX_FILE = 128 * MB
MAX_TOTAL = 256 * MB
MAX_FILES = 5_000
MAX_DEPTH = 20  # folders
MAX_ZIPS = 2  # a zip inside a zip
MAX_NAME = 255  # bytes, as on disk
MAX_PATH = 2_000
TOO_DEEP = f"lies more than {MAX_DEPTH} folders deep"
RECEIPTS = ("timestamp.txt", "submission_secret.txt", "undated.txt")  # from exchange or import


@dataclass
class SubmittedFiles:
    """Files by relative path, and why each of the others was left out."""

    files: dict[str, bytes] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    size: int = 0

    @property
    def digest(self) -> str:
        sums = [(name, hashlib.sha256(data).hexdigest()) for name, data in self.files.items()]
        return hashlib.sha256(ascii((sums, self.left_out)).encode()).hexdigest()

    def excess(self, name: str, size: int) -> str | None:
        """The limit that this file would pass, if any."""
        if name.count("/") > MAX_DEPTH:
            return TOO_DEEP
        path = name.encode()
        if len(path) > MAX_PATH or max(map(len, path.split(b"/"))) > MAX_NAME:
            return "has too long a name"
        if size > MAX_FILE:
            return f"is larger than {MAX_FILE // MB} MB"
        if self.size + size > MAX_TOTAL:
            return f"takes the submission past {MAX_TOTAL // MB} MB"
        return None

    def admit(self, name: str, size: int) -> bool:
        """Count the file's size if it fits, or else note why it is left out."""
        if excess := self.excess(name, size):
            self.left_out[name] = excess
        else:
            self.size += size
        return not excess

    def admit_container(self, container: str, entries: int) -> bool:
        """Whether a folder or zip of so many entries fits. If not, note that it is left out."""
        if len(self.files) + len(self.left_out) + entries > MAX_FILES:
            self.left_out[container] = f"takes the submission past {MAX_FILES:,} files"
        return container not in self.left_out


def gather(folder: Path) -> SubmittedFiles:
    submission = SubmittedFiles()
    if any(map(os.path.islink, (folder, folder.parent))):  # `Path.is_symlink` can raise
        submission.left_out[f"{folder.name}/"] = "is a link, and links are not followed"
        return submission
    zips: dict[str, File] = {}
    for name, file in _files(submission, folder, ""):
        with _opening(submission, name):
            if _is_zip(name, file):
                zips[name] = file
                submission.files[name] = b""  # read later; the digest depends on this order
                with file.open() as stream:
                    _unpack(submission, name, stream, MAX_ZIPS - 1)
            elif submission.admit(name, file.size):
                submission.files[name] = file.read()
    for name, file in zips.items():
        _keep_packed(submission, name, file)
    return submission


@contextmanager
def _opening(submission: SubmittedFiles, name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        submission.left_out[name] = f"cannot be opened ({error.strerror})"
    except BadFile as error:
        submission.left_out[name] = error.cause
    except BadZip as cause:
        submission.left_out[name] = str(cause)


def _files(submission: SubmittedFiles, folder: Path, prefix: str) -> Iterator[tuple[str, File]]:
    listed: list[File | Subfolder] = []
    with _opening(submission, prefix or "./"):
        listed = list(islice(entries(folder), MAX_FILES + 1))
    if not submission.admit_container(prefix or "./", len(listed)):
        return
    for entry in sorted(
        listed, key=lambda x: (isinstance(x, Subfolder), *_reading_order(x.parts[0]))
    ):
        name = prefix + entry.parts[0]
        if isinstance(entry, File):
            yield name, entry
        elif name.count("/") < MAX_DEPTH:
            yield from _files(submission, entry.path, f"{name}/")
        else:
            submission.left_out[f"{name}/"] = TOO_DEEP


def _is_zip(name: str, file: File) -> bool:
    if not name.lower().endswith((".zip", ".ipynb")):
        return False
    with file.open() as stream:
        return stream.read(2) == b"PK"


def _unpack(submission: SubmittedFiles, name: str, stream: IO[bytes], inner_zips: int) -> None:
    listed = list(islice(members(stream), MAX_FILES + 1))
    if not submission.admit_container(name, len(listed)):
        return
    files = {"/".join(file.parts): file for file in listed}
    for path in sorted(files, key=_reading_order):
        file = files[path]
        inner = f"{name}/{path}"
        if not submission.admit(inner, file.size):
            continue
        with _opening(submission, inner):
            submission.files[inner] = file.read()
            if not _is_zip(inner, file):
                continue
            if not inner_zips:
                raise BadZip("is a zip inside too many other zips")
            _unpack(submission, inner, io.BytesIO(submission.files[inner]), inner_zips - 1)


def _keep_packed(submission: SubmittedFiles, name: str, file: File) -> None:
    """Keep the zip itself too, as code may open it.

    It may be large with files that we ignore, so it gets only the room that the others leave.
    """
    if not (excess := submission.excess(name, file.size)):
        submission.size += file.size
        with _opening(submission, name):
            submission.files[name] = file.read()
        return
    del submission.files[name]
    if not any(x.startswith(f"{name}/") and ".ipynb" in x.lower() for x in submission.files):
        submission.left_out.setdefault(name, excess)


def _reading_order(name: str) -> tuple[bool, str]:
    """Notebooks come first, so that a large data file cannot crowd the work out."""
    return ".ipynb" not in name.lower() and name not in RECEIPTS, name
