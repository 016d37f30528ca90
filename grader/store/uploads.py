"""Uploads as they arrived, and how far each has got. What is written here survives a power cut.

Each step leaves a file of its own in the upload's folder, so no two processes write one file.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from grader.errors import GraderError
from grader.store.ids import composed
from grader.submissions.gathering import RECEIPTS

Step = Literal[
    "arrival",
    "plan",  # what filing is about to do
    "filing",  # the plan, once it is carried out
    "result",
    "receipt",
    "feedback",  # the student was shown the result
]
MAX_STEM, MAX_SUFFIX = 180, 20  # bytes of a file's name
_UNSHOWABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Upload:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def arrived(self) -> datetime:
        return datetime.fromisoformat(self._arrival["time"])

    @property
    def sizes(self) -> dict[str, int]:
        """By the name of each file."""
        return dict(self._arrival["sizes"])

    @property
    def accepts_penalty(self) -> bool:
        return bool(self._arrival["accepts_penalty"])

    def contents(self) -> dict[str, bytes]:
        return {name: (self.files / name).read_bytes() for name in self.sizes}

    def has(self, step: Step) -> bool:
        return self._path(step).exists()

    def read(self, step: Step) -> Any:
        """None until that step is done."""
        with suppress(FileNotFoundError):
            return json.loads(self._path(step).read_bytes())
        return None

    def write(self, step: Step, value: object = True) -> None:
        draft = self.folder / f".{step}.part"
        _write(draft, json.dumps(value, default=datetime.isoformat).encode())
        draft.replace(self._path(step))
        _sync(self.folder)

    def rename(self, step: Step, to: Step) -> None:
        self._path(step).replace(self._path(to))
        _sync(self.folder)

    def forget(self, step: Step) -> None:
        self._path(step).unlink(missing_ok=True)

    def _path(self, step: Step) -> Path:
        return self.folder / f"{step}.json"

    @cached_property
    def _arrival(self) -> Any:
        return self.read("arrival")


@dataclass(frozen=True)
class UploadStore:
    """A course's uploads, by assignment, student and number."""

    folder: Path

    def add(
        self,
        assignment: str,
        student: str,
        files: Mapping[str, bytes],
        arrived: datetime,
        *,
        accepts_penalty: bool,
    ) -> Upload:
        """All of it is stored, or none. Add one student's uploads one at a time."""
        home = self._home(assignment, student)
        number = max((x.number for x in self.of(assignment, student)), default=0) + 1
        arrival = {
            "time": arrived.astimezone(UTC).isoformat(),
            "sizes": {x: len(files[x]) for x in files},
            "accepts_penalty": accepts_penalty,
        }
        contents = {f"files/{name}": data for name, data in files.items()}
        draft = home / ".arriving"
        write_folder(draft, contents | {"arrival.json": json.dumps(arrival).encode()})
        upload = Upload(draft.rename(home / str(number)))
        sync_folders(home, up_to=self.folder.parent)
        return upload

    def of(self, assignment: str, student: str) -> list[Upload]:
        """Oldest first."""
        home = self._home(assignment, student)
        numbers = sorted(int(name) for name in _names(home) if name.isdecimal())
        return [self.one(assignment, student, number) for number in numbers]

    def one(self, assignment: str, student: str, number: int) -> Upload:
        return Upload(self._home(assignment, student) / str(number))

    def assignments(self) -> list[str]:
        return _names(self.folder)

    def without(self, step: Step, assignment: str, student: str) -> list[Upload]:
        return [upload for upload in self.of(assignment, student) if not upload.has(step)]

    def students_without(self, step: Step, assignment: str) -> list[str]:
        """Those who have an upload that has not got as far as `step`."""
        students = _names(self.folder / assignment)
        return [student for student in students if self.without(step, assignment, student)]

    def _home(self, assignment: str, student: str) -> Path:
        for name in (assignment, student):
            if name in ("", ".", "..") or "/" in name or "\0" in name:
                raise GraderError(f"{name!r} cannot name a student or an assignment.")
        return self.folder / assignment / composed(student)


def with_safe_names(files: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """Each file under a name of its own, with no folder, that is not one of our receipts'."""
    named: dict[str, bytes] = {}
    for given, data in files:
        named[free_name(safe_name(given), [*named, *RECEIPTS])] = data
    return named


def safe_name(given: str) -> str:
    """The last part of any path, as a name that a file can have and a page can show."""
    name = composed(_UNSHOWABLE.sub("_", re.split(r"[/\\]", given)[-1])).strip()
    path = PurePosixPath(name)
    name = _cut(path.stem, MAX_STEM) + _cut(path.suffix, MAX_SUFFIX)
    return name if name.strip(".") else "file"


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, numbered as a browser would if a file or folder among the `taken` paths has it."""
    used = {path.partition("/")[0] for path in taken}
    path, number = PurePosixPath(name), 1
    while name in used:
        number += 1
        name = f"{path.stem} ({number}){path.suffix}"
    return name


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder` anew, for the caller to rename. If that fails, none of it is left."""
    shutil.rmtree(folder, ignore_errors=True)
    try:
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            _write(folder / name, data)
        for inner in {parent for name in files for parent in PurePosixPath(name).parents}:
            _sync(folder / inner)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def sync_folders(folder: Path, *, up_to: Path) -> None:
    """A power cut keeps a name only if its folder was synced, and each new folder above it."""
    for each in (folder, *folder.parents):
        if each.exists():
            _sync(each)
        if up_to.is_relative_to(each):
            return


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write(path: Path, data: bytes) -> None:
    path.write_bytes(data)
    _sync(path)


def _names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
