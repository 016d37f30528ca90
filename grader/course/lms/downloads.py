"""An LMS download, or a plain folder or zip, into `submitted/`."""

import errno
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import IO
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout

from grader.course.deadlines import parse_time
from grader.course.lms.archives import File, Unreadable, open_download
from grader.course.lms.attempts import TIMESTAMP, UNDATED, Attempts
from grader.course.lms.layouts import Parts, Submission, sort_out
from grader.course.lms.roster import System, read_class_sheet, unfit
from grader.errors import GraderError

MAX_FILE_MB = 256
MAX_DEPTH = 32

_TIME_COLUMNS = ("Last modified (submission)", "submitted at", "timestamp", "time")
_FLAGGED = "Canvas flags this work as late, but does not say by how much."
_UNTIMED = "The download does not say when this work was handed in."
_OWN_TIME = "These have the time that their folder's timestamp.txt gives: {}."
_REVERTED = (
    "These match an earlier attempt, and have its time again: {}. If this download is an old "
    "one, import the newest again."
)


@dataclass(frozen=True)
class Imported:
    """Student ids by what the import did. `names` has those that the download gives."""

    new: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    undated: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def import_download(
    source: Path,
    *,
    assignment: str,
    submitted: Path,
    attempts: Path,
    zone: ZoneInfo,
    times: Path | None = None,
    on_time: bool = False,
) -> Imported:
    """Copy each student's files to `submitted/<id>/<assignment>/`, keeping earlier attempts.

    `times` is a sheet that dates the work. With `on_time`, work with no time or flag is on time.
    """
    stated = _read_times(times, zone) if times else {}
    if submitted.resolve().is_relative_to(source.resolve()):
        raise GraderError(f"{source} holds {submitted} itself. Name the download's own folder.")
    with open_download(source) as files:
        zip_name = None if source.is_dir() else source.stem
        download = sort_out(files, assignment=assignment, zip_name=zip_name) if files else None
        if download is None or not download.submissions:
            raise GraderError(
                f"{source} holds no submissions. Give a download from Canvas or Moodle, or a "
                "folder or zip with a folder, notebook or zip for each student, named by their id."
            )
        with _workspace(submitted, attempts) as draft:
            run = _Run(download.system, draft, zone, stated, on_time)
            for student, submission in download.submissions.items():
                place = Attempts(submitted / student / assignment, attempts / student / assignment)
                run.take(student, submission, place)
    notices = run.imported.notices
    notices += [remark.format(", ".join(who)) for remark, who in run.remarks.items()]
    if download.unowned:
        unowned = ", ".join(map(str, download.unowned))
        notices.append(f"No student's, so not imported: {unowned}.")
    return run.imported


def _read_times(path: Path, zone: ZoneInfo) -> dict[str, datetime]:
    listed = read_class_sheet(path)
    if (column := listed.sheet.column(*_TIME_COLUMNS)) is None:
        raise GraderError(f"{path} has no column of submission times. Head that column: time.")
    times = {}
    for student, row in listed.rows.items():
        try:
            if row.cells[column].strip() not in ("", "-"):
                times[student] = parse_time(row.cells[column], zone)
        except GraderError as error:
            raise listed.sheet.error(row, str(error)) from error
    return times


@contextmanager
def _workspace(submitted: Path, attempts: Path) -> Iterator[Path]:
    """A place for drafts, hidden from nbgrader but on the same disk, for one import at a time."""
    hidden = submitted / ".importing"
    try:
        attempts.mkdir(parents=True, exist_ok=True)
        with FileLock(attempts / ".lock", timeout=0):
            try:
                yield hidden / ".draft"
            finally:
                shutil.rmtree(hidden, ignore_errors=True)
    except Timeout as error:
        raise GraderError(f"Another import is writing to {submitted}. Wait for it.") from error
    except OSError as error:
        raise GraderError(
            f"Cannot write {error.filename or submitted}: {error.strerror}. No work is lost. "
            "Put that right and import again."
        ) from error


@dataclass(frozen=True)
class _Run:
    """One import, a student at a time. `remarks` gathers the students to whom a notice applies."""

    system: System
    draft: Path
    zone: ZoneInfo
    times: Mapping[str, datetime]
    on_time: bool
    imported: Imported = field(default_factory=Imported)
    remarks: dict[str, list[str]] = field(default_factory=dict)

    def take(self, student: str, submission: Submission, place: Attempts) -> None:
        imported = self.imported
        try:
            if problem := unfit(student):
                raise Unreadable(f"the id {problem}")
            if place.current.parent.is_symlink() or place.current.parent.is_file():
                raise Unreadable(f"{place.current.parent} is a link or a file, not a folder")
            remark = self._write_draft(student, submission)
        except Unreadable as error:
            imported.notices.append(f"{student!r} is not imported: {error}. Add the work by hand.")
            return
        outcome = place.hand_in(self.draft)
        if (place.current / UNDATED).exists() and not (place.current / TIMESTAMP).exists():
            imported.undated.append(student)
        if submission.name:
            imported.names[student] = submission.name
        if outcome == "unchanged":
            imported.unchanged.append(student)
            return
        (imported.new if outcome == "new" else imported.updated).append(student)
        if remark := _REVERTED if outcome == "reverted" else remark:
            self.remarks.setdefault(remark, []).append(student)

    def _write_draft(self, student: str, submission: Submission) -> str | None:
        """Copy the files and date them. Returns the remark on where the date comes from."""
        shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir(parents=True)
        time, remark = self.times.get(student), None
        for path, file in submission.files:
            if file.opener is None:
                self._note(student, f"{file} is a link or a device, and is left out")
            elif file.size > MAX_FILE_MB * 2**20:
                self._note(student, f"{file} is over {MAX_FILE_MB} MB, and is left out")
            elif self.system == "plain" and path == (TIMESTAMP,):
                if not time and (time := self._stated_time(student, file)):
                    remark = _OWN_TIME
            else:
                with self._create(student, path, file) as copy:
                    copy.writelines(file.chunks())
        if not any(self.draft.iterdir()):
            raise Unreadable("there is no file to copy")
        if time:
            (self.draft / TIMESTAMP).write_text(f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC")
        elif submission.late or not (self.on_time or self.system == "canvas"):
            (self.draft / UNDATED).write_text(_FLAGGED if submission.late else _UNTIMED)
        return remark

    def _stated_time(self, student: str, file: File) -> datetime | None:
        try:
            return parse_time(next(file.chunks(), b"")[:100].decode(errors="replace"), self.zone)
        except GraderError as error:
            self._note(student, f"{file} is left out. {str(error).removesuffix('.')}")
            return None

    def _create(self, student: str, path: Parts, file: File) -> IO[bytes]:
        """A new file under the student's own name, or a plain one where that cannot be had."""
        # A timestamp.txt that a student uploads must not date their work.
        if path[0].lower() not in (TIMESTAMP, UNDATED, ".", "..") and len(path) <= MAX_DEPTH:
            target = self.draft.joinpath(*path)
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                return target.open("xb")
            except OSError as error:
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
        tail = re.sub(r"[^\w.-]", "_", path[-1])[-50:]
        spare = next(p for n in count(2) if not (p := self.draft / f"{n}-{tail}").exists())
        self._note(student, f"{file} cannot keep its name, and is saved as {spare.name}")
        return spare.open("xb")

    def _note(self, student: str, event: str) -> None:
        self.imported.notices.append(f"{student}: {event}.")
