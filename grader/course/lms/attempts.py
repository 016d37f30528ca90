"""Putting one student's work into `submitted/` by renames, so that a kill loses nothing."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from grader import files
from grader.course.lms.archives import Unreadable, is_litter, walk
from grader.notebooks.gathering import RECEIPTS

TIMESTAMP = "timestamp.txt"
UNDATED = "undated.txt"  # says why nobody knows yet whether, or by how much, the work is late

Outcome = Literal["new", "updated", "reverted", "unchanged"]

_NOT_WORK = {(name,) for name in RECEIPTS}


@dataclass(frozen=True)
class Attempts:
    """One student's work on one assignment: the folder that is graded, and the earlier ones."""

    current: Path
    earlier: Path

    def hand_in(self, draft: Path) -> Outcome:
        """Make the folder `draft` the current attempt, unless it holds the same work."""
        present = self.current.is_symlink() or self.current.exists()
        kept = sorted(int(path.name) for path in self.earlier.glob("*") if path.name.isdecimal())
        work = _work(draft) if present or kept else None
        if present and _work(self.current) == work:
            if (self.current / UNDATED).exists() and not (draft / UNDATED).exists():
                _take_time(self.current, draft)
            return "unchanged"
        folders = (self.earlier / str(number) for number in kept)
        same = next((folder for folder in folders if _work(folder) == work), None)
        if same and not (same / UNDATED).exists():
            _take_time(draft, same)
        if present:
            self.earlier.mkdir(parents=True, exist_ok=True)
            shutil.move(self.current, self.earlier / str(max(kept, default=0) + 1))
        self.current.parent.mkdir(exist_ok=True)
        draft.rename(self.current)
        return "reverted" if same else "updated" if present or kept else "new"


def _take_time(folder: Path, original: Path) -> None:
    if (original / TIMESTAMP).is_file() and not (original / TIMESTAMP).is_symlink():
        files.write(folder / TIMESTAMP, (original / TIMESTAMP).read_bytes())
    elif not (folder / UNDATED).exists():  # else it is staff's own, written since
        (folder / TIMESTAMP).unlink(missing_ok=True)
    (folder / UNDATED).unlink(missing_ok=True)


def _work(folder: Path) -> list[tuple[str, bytes]] | None:
    """Each file's type and digest. Names are left out: Canvas renames a second upload to x-1."""
    if folder.is_symlink() or not folder.is_dir():
        return None
    found = []
    for file in walk(folder):
        if file.parts in _NOT_WORK or is_litter(file):
            continue
        digest = hashlib.sha256()
        try:
            for chunk in file.chunks():
                digest.update(chunk)
        except Unreadable:
            return None
        found.append((PurePosixPath(file.parts[-1]).suffix.lower(), digest.digest()))
    return sorted(found)
