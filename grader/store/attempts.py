"""Putting one student's work into `submitted/` by renames, so that a kill loses nothing."""

import hashlib
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from grader import files
from grader.submissions.copies import original_name
from grader.submissions.gathering import RECEIPTS
from grader.submissions.walking import UnreadableFile, walk

TIMESTAMP = "timestamp.txt"
UNDATED = "undated.txt"  # says why nobody knows yet whether, or by how much, the work is late

HandIn = Literal["new", "updated", "reverted", "unchanged"]


@dataclass(frozen=True, order=True)
class _File:
    """Equal to its own copy, since Canvas renames a second upload of `x.py` to `x-1.py`."""

    original_name: str
    digest: bytes
    name: str = field(compare=False)


@dataclass(frozen=True)
class Attempts:
    """One student's work on one assignment: the folder that is graded, and the earlier ones."""

    current: Path
    earlier: Path

    def is_current(self, draft: Path) -> bool:
        """Whether the folder `draft` holds the work that is graded now."""
        return _work(draft) == _work(self.current)

    def is_earlier(self, draft: Path) -> bool:
        return _work(draft) in map(_work, self.earlier.glob("*"))

    def keep_as_earlier(self, draft: Path) -> None:
        if not self.is_earlier(draft):
            self._keep(draft)

    def hand_in(self, draft: Path) -> HandIn:
        """Make the folder `draft` the current attempt, unless it holds the same work."""
        present = self.current.is_symlink() or self.current.exists()
        kept = self._numbers()
        work = _work(draft) if present or kept else None
        last = _work(self.current) if present else None
        if work is not None and last == work and not _is_renamed(last, work):
            if (self.current / UNDATED).exists() and not (draft / UNDATED).exists():
                _take_time(self.current, draft)
            return "unchanged"
        folders = [self.current] * present + [self.earlier / str(number) for number in kept]
        same = next((x for x in folders if work is not None and _work(x) == work), None)
        if same and not (same / UNDATED).exists():
            _take_time(draft, same)
        self.make_current(draft)
        if same and same != self.current:
            return "reverted"
        return "updated" if present or kept else "new"

    def make_current(self, draft: Path) -> None:
        """Whatever it holds, and with the time that it states."""
        if self.current.is_symlink() or self.current.exists():
            self._keep(self.current)
        self.current.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(self.current)

    def _numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self.earlier.glob("*") if path.name.isdecimal())

    def _keep(self, folder: Path) -> None:
        self.earlier.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, self.earlier / str(max(self._numbers(), default=0) + 1))


def _take_time(folder: Path, original: Path) -> None:
    if (original / TIMESTAMP).is_file() and not (original / TIMESTAMP).is_symlink():
        files.write(folder / TIMESTAMP, (original / TIMESTAMP).read_bytes())
    elif not (folder / UNDATED).exists():  # else it is staff's own, written since
        (folder / TIMESTAMP).unlink(missing_ok=True)
    (folder / UNDATED).unlink(missing_ok=True)


def _work(folder: Path) -> list[_File] | None:
    """None if the folder cannot be read whole."""
    if folder.is_symlink() or not folder.is_dir():
        return None
    found = []
    try:
        for file in walk(folder):
            if (name := "/".join(file.parts)) not in RECEIPTS:
                digest = hashlib.sha256()
                for chunk in file.chunks():
                    digest.update(chunk)
                found.append(_File(original_name(name), digest.digest(), name))
    except (UnreadableFile, OSError):
        return None
    return sorted(found)


def _is_renamed(old: list[_File], new: list[_File]) -> bool:
    """Whether a name differs that can move a mark. A notebook is found under a copy's name."""
    return any(
        now.name != before.name
        and (now.name == now.original_name or not now.name.endswith(".ipynb"))
        for before, now in zip(old, new, strict=True)
    )
