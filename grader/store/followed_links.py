"""Set aside what nbgrader's stock `collect` made of a student's links.

It copies what a link points to, with staff's rights. A course has that `collect` until its config
names ours. Two signs remain: the link in the exchange, and the copy's time of last change, which
is that of its original to the nanosecond.
"""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.store.folder import Course
from grader.submissions.gathering import SubmittedFiles

DEFAULT_EXCHANGE = "/usr/local/share/nbgrader/exchange"
REASON = "was a link in the exchange, and links are not followed"


class FollowedLinks:
    def __init__(self, course: Course, assignment: str) -> None:
        self.course, self.assignment = course, assignment
        root = course.option("Exchange", "root", DEFAULT_EXCHANGE)
        root = course.option("ExchangeCollect", "root", root)
        self.inbound = course.root / root / course.id / "inbound"

    def without(self, student: str, submitted: SubmittedFiles) -> SubmittedFiles:
        """`submitted`, with the files that came through a link left out."""
        if not os.access(self.inbound, os.R_OK):
            return submitted
        folder = self.course.path("submitted", self.assignment, student)
        origins = [x for x in self._attempts[student] if _stamp(x) == _stamp(folder)]
        followed = {
            name
            for name in submitted.files
            for part in (PurePosixPath(name), *PurePosixPath(name).parents)
            if any(os.path.islink(x / part) for x in origins)  # noqa: PTH114
            or self._is_staffs(folder / part)
        }
        kept = {name: data for name, data in submitted.files.items() if name not in followed}
        left_out = submitted.left_out | dict.fromkeys(sorted(followed), REASON)
        return replace(submitted, files=kept, left_out=left_out)

    @cached_property
    def _attempts(self) -> dict[str, list[Path]]:
        attempts = defaultdict(list)
        for path in self.inbound.iterdir():
            attempts[path.name.rpartition(f"+{self.assignment}+")[0]].append(path)
        return attempts

    def _is_staffs(self, path: Path) -> bool:
        with suppress(OSError):  # it lies in a zip, or cannot be opened
            if originals := self._staffs_files.get(_signature(path)):
                data = path.read_bytes()
                return data not in self._released and data in map(Path.read_bytes, originals)
        return False

    @cached_property
    def _staffs_files(self) -> dict[tuple[int, int], list[Path]]:
        folders = [self.course.path(step, self.assignment) for step in ("source", "solution")]
        folders += [self.course.root / x for x in ("questions", "issued", "reports")]
        # An upload is the student's own, and its copy in submitted/ may bear the same time.
        private = set(self.course.private.glob("*")) - {self.course.uploads.folder}
        paths = [*private, *(x for folder in (*folders, *private) for x in folder.rglob("*"))]
        found = defaultdict(list)
        for path in filter(Path.is_file, paths):
            found[_signature(path)].append(path)
        return found

    @cached_property
    def _released(self) -> set[bytes]:
        folder = self.course.path("release", self.assignment)
        return {path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _signature(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _stamp(folder: Path) -> bytes:
    path = folder / "timestamp.txt"
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""
