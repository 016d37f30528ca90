"""Notice that a course has changed since a worker loaded it."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.errors import GraderError
from grader.store.configuration import CONFIG, config_files
from grader.store.dependencies import PACKAGE, files_used_by
from grader.store.issued import IssuedVariants
from grader.store.kinds import Kind


class CourseChanged(GraderError):
    """A worker keeps the modules that it has imported, so a new one must take over."""


class WatchedFiles:
    """Make it before anything of the course is read."""

    def __init__(self) -> None:
        self._started = time.time_ns()
        self._changed_at: dict[Path, int | None] = {}

    def add(self, kind: Kind) -> None:
        """Call it once the assignment is loaded, and still under the lock."""
        course = kind.course
        edited = {path: _changed_at(path) for path in _edited_by_staff(kind)}
        if any(self._started <= (x or 0) <= time.time_ns() for x in edited.values()):
            raise CourseChanged("The course changed while it was being loaded.")
        # These are written only under the lock, and perhaps by the loading itself.
        ours = [course.cases_path(file.name, file.cases_for) for file in kind.questions.files]
        ours += [IssuedVariants(course, kind.name).path, course.data_copies_path(kind.name)]
        self._changed_at = edited | {x: _changed_at(x) for x in ours} | self._changed_at

    def check(self) -> None:
        for path, changed_at in self._changed_at.items():
            if _changed_at(path) != changed_at:
                raise CourseChanged(f"{path} has changed.")


def _edited_by_staff(kind: Kind) -> Iterator[Path]:
    course = kind.course
    yield from (course.root / "course.toml", course.root / CONFIG, *config_files(course.root))
    folders = [course.path(step, kind.name) for step in ("source", "release")]
    yield from _trees([course.root / "questions", *folders])
    for file in kind.questions.files:
        yield from (x for x in files_used_by(file, course.root) if not x.is_relative_to(PACKAGE))


def _trees(tops: Iterable[Path]) -> Iterator[Path]:
    """A folder changes when a file is added to it or removed."""
    for top in tops:
        yield top
        for folder, folders, names in os.walk(top):
            folders[:] = [x for x in folders if x != "__pycache__" and not x.startswith(".")]
            yield from (Path(folder, x) for x in (*folders, *names) if not x.startswith("."))


def _changed_at(path: Path) -> int | None:
    """Unlike the time of modification, this cannot be kept by a copy or set back."""
    try:
        return path.stat().st_ctime_ns
    except OSError:
        return None
