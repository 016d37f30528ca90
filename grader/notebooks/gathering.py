"""Collect the files of one submission. Nothing is changed, and no link is followed."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

MB = 2**20
MAX_FILE = 128 * MB
MAX_TOTAL = 256 * MB
MAX_FILES = 5_000
MAX_DEPTH = 20  # folders
MAX_ZIPS = 2  # a zip inside a zip
MAX_NAME = 255  # bytes, as on disk
MAX_PATH = 2_000
IGNORED = {"__MACOSX", "__pycache__", "node_modules", "site-packages"}
TOO_DEEP = f"lies more than {MAX_DEPTH} folders deep"
RECEIPTS = ("timestamp.txt", "submission_secret.txt", "undated.txt")  # from exchange or import


@dataclass
class Bundle:
    """Files by relative path, and why each of the others was left out."""

    files: dict[str, bytes] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    size: int = 0

    @property
    def digest(self) -> str:
        sums = [(name, hashlib.sha256(data).hexdigest()) for name, data in self.files.items()]
        return hashlib.sha256(ascii((sums, self.left_out)).encode()).hexdigest()

    def admits(self, name: str, size: int) -> bool:
        if name.count("/") > MAX_DEPTH:
            self.left_out[name] = TOO_DEEP
        elif len(path := name.encode()) > MAX_PATH or max(map(len, path.split(b"/"))) > MAX_NAME:
            self.left_out[name] = "has too long a name"
        elif size > MAX_FILE:
            self.left_out[name] = f"is larger than {MAX_FILE // MB} MB"
        elif self.size + size > MAX_TOTAL:
            self.left_out[name] = f"takes the submission past {MAX_TOTAL // MB} MB"
        else:
            self.size += size
        return name not in self.left_out

    def has_room(self, container: str, entries: int) -> bool:
        if len(self.files) + len(self.left_out) + entries > MAX_FILES:
            self.left_out[container] = f"takes the submission past {MAX_FILES:,} files"
        return container not in self.left_out


def gather(folder: Path, *, unzip: int = MAX_ZIPS) -> Bundle:
    bundle = Bundle()
    if folder.is_symlink() or folder.parent.is_symlink():
        bundle.left_out[f"{folder.name}/"] = "is a link, and links are not followed"
    else:
        with _opening(bundle, "./"):
            _walk(bundle, folder, "", unzip)
    return bundle


@contextmanager
def _opening(bundle: Bundle, name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        bundle.left_out[name] = f"cannot be opened ({error.strerror})"


def _walk(bundle: Bundle, folder: Path, prefix: str, unzip: int) -> None:
    with os.scandir(folder) as listing:
        entries = list(islice((x for x in listing if not _ignored(x.name)), MAX_FILES + 1))
    if not bundle.has_room(prefix or "./", len(entries)):
        return
    for entry in sorted(entries, key=lambda x: (x.is_dir(follow_symlinks=False), *_first(x.name))):
        # A name from another system's encoding could be neither shown nor stored.
        name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
        with _opening(bundle, name):
            if not (entry.is_dir(follow_symlinks=False) or entry.is_file(follow_symlinks=False)):
                bundle.left_out[name] = "is a link or a device, and those are not followed"
            elif entry.is_file():
                if bundle.admits(name, entry.stat().st_size):
                    _keep(bundle, name, Path(entry).read_bytes(), unzip)
            elif name.count("/") < MAX_DEPTH:
                _walk(bundle, Path(entry), f"{name}/", unzip)
            else:
                bundle.left_out[f"{name}/"] = TOO_DEEP


def _keep(bundle: Bundle, name: str, data: bytes, unzip: int) -> None:
    bundle.files[name] = data
    if not (name.lower().endswith((".zip", ".ipynb")) and data.startswith(b"PK")):
        return
    if not unzip:
        bundle.left_out[name] = "is a zip inside too many other zips"
    elif bundle.has_room(name, data.count(b"PK\x01\x02")):
        try:
            _unpack(bundle, name, zipfile.ZipFile(io.BytesIO(data)), unzip - 1)
        except Exception as error:  # zipfile raises a dozen kinds on damaged input
            bundle.left_out[name] = f"is a zip that cannot be opened ({error})"


def _unpack(bundle: Bundle, name: str, archive: zipfile.ZipFile, unzip: int) -> None:
    members = {PurePosixPath(x.filename.replace("\\", "/")): x for x in archive.infolist()}
    if any(path.is_absolute() or ".." in path.parts for path in members):
        bundle.left_out[name] = "is a zip with a path that leaves its folder"
        return
    for path in sorted(members, key=lambda x: _first(str(x))):
        member, inner = members[path], f"{name}/{path}"
        if (
            not path.parts
            or member.filename.endswith(("/", "\\"))
            or any(map(_ignored, path.parts))
        ):
            continue
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile cannot unpack the other methods within a bound.
            bundle.left_out[inner] = "is packed with an unusual method"
        elif bundle.admits(inner, member.file_size):
            with archive.open(member) as stream:
                _keep(bundle, inner, stream.read(member.file_size), unzip)


def _ignored(name: str) -> bool:
    return name.startswith(".") or name in IGNORED or name.endswith("Zone.Identifier")


def _first(name: str) -> tuple[bool, str]:
    """Notebooks come first, so that a large data file cannot crowd the work out."""
    return ".ipynb" not in name.lower() and name not in RECEIPTS, name
