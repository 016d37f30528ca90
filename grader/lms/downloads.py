"""An LMS download, or a plain folder or zip, into `submitted/`."""

import errno
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import IO
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout

from grader.errors import GraderError
from grader.lms.archives import File, UnreadableFile, open_download
from grader.lms.layouts import Download, DownloadedSubmission, ExpectedNames, Parts, sort_out
from grader.lms.origins import Origin, load_origins, save_origins
from grader.lms.roster import unfit
from grader.lms.times import StatedTimes, match_times, read_times, set_time, time_of
from grader.store.attempts import TIMESTAMP, UNDATED, Attempts, HandIn
from grader.store.clock import SECRET, Clock
from grader.store.folder import Course
from grader.store.ids import id_set
from grader.store.issued import IssuedVariants

MAX_FILE_MB = 256
MAX_DEPTH = 32

_FLAGGED = "Canvas flags this work as late, but does not say by how much."
_UNTIMED = "The download does not say when this work was handed in."
_OWN_TIME = "These have the time that their folder's timestamp.txt gives: {}."
_REVERTED = (
    "These match an earlier attempt, and have its time again: {}. If this download is an old "
    "one, import the newest again."
)
_OLDER = "The download is older than the work already here, so it only goes to attempts/: {}."
_RETIMED = "These now have the time that the sheet gives: {}."
_EARLIER_STANDS = (
    "The same work was here before the time that the sheet gives, so its earlier time counts: {}. "
    "To change that, use `grader settle --handed-in`."
)


@dataclass(frozen=True)
class Imported:
    """Student ids by what the import did. `names` has those that the download gives.

    `corrected` has the new time of each submission that staff's own sheet dated differently.
    """

    new: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    undated: list[str] = field(default_factory=list)
    corrected: dict[str, datetime] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def import_download(
    course: Course,
    assignment: str,
    source: Path,
    *,
    times: Path | None = None,
    on_time: bool = False,
) -> Imported:
    """Copy each student's files to their folder in `submitted/`, keeping earlier attempts.

    `times` is a sheet of submission times. With `on_time`, a submission with no time and no
    late flag is on time.
    """
    sheet = read_times(times, course.settings) if times else None
    top, attempts = _above_students(course, assignment), course.root / "attempts"
    if top.resolve().is_relative_to(source.resolve()):
        raise GraderError(f"{source} holds {top} itself. Name the download's own folder.")
    expected = ExpectedNames(
        assignment,
        notebooks=_notebooks(course, assignment),
        students={
            *IssuedVariants(course, assignment).students,
            *(sheet.listed.rows if sheet else ()),
        },
    )
    with open_download(source) as files:
        download = sort_out(files, expected, zip_name=None if source.is_dir() else source.stem)
        if not download.submissions:
            raise _no_submissions(source, files, expected)
        origins = {student: each.origin for student, each in download.submissions.items()}
        stated = match_times(sheet, origins) if sheet else StatedTimes()
        with _workspace(top, attempts) as draft:
            known = load_origins(course, assignment)
            clock = Clock.of(course.config)
            importing = _Import(top, draft, clock, course.settings.zone, stated, on_time, known)
            present = id_set(course.students("submitted", assignment))
            for name, submission in download.submissions.items():
                student = present.spelling(name)
                folder = course.path("submitted", assignment, student)
                importing.take(
                    student, submission, Attempts(folder, attempts / student / assignment)
                )
            save_origins(course, assignment, importing.origins)
    notices = importing.imported.notices
    notices += [remark.format(", ".join(who)) for remark, who in importing.remarks.items()]
    notices += stated.notices + _things_to_check(download, dated=sheet is not None)
    return importing.imported


def _above_students(course: Course, assignment: str) -> Path:
    """The deepest folder that holds all submissions, whatever nbgrader's directory_structure."""
    marked = course.path("submitted", assignment, "\0")
    return next(folder for folder in marked.parents if "\0" not in str(folder))


def _notebooks(course: Course, assignment: str) -> set[str]:
    listed = course.settings.assignments.get(assignment)
    written = {path.stem for path in course.path("source", assignment).glob("*.ipynb")}
    return written.union(listed.notebooks if listed else ())


def _no_submissions(source: Path, files: list[File], expected: ExpectedNames) -> GraderError:
    if any(expected.is_notebook(file.parts[-1]) for file in files):
        return GraderError(
            f"{source} holds one student's notebooks, and does not say whose. Name it by their id, "
            "put it in a folder of its own, and import that folder."
        )
    return GraderError(
        f"{source} holds no submissions. Give a download from Canvas or Moodle, or a "
        "folder or zip with a folder, notebook or zip for each student, named by their id."
    )


def _things_to_check(download: Download, *, dated: bool) -> list[str]:
    notices = [
        f"Imported as user {student}'s, but the file's name could also mean user {other}. "
        "Check that in Canvas, and rename the folder if it does."
        for student, other in download.unsure.items()
    ]
    if not dated and any(x.origin.system == "moodle" for x in download.submissions.values()):
        notices.append(
            "Moodle's download includes drafts that were never submitted. Give the grading "
            "worksheet as --times to have them listed."
        )
    if download.unowned:
        notices.append(f"No student's, so not imported: {', '.join(map(str, download.unowned))}.")
    return notices


def _last(*times: datetime | None) -> datetime | None:
    return max(filter(None, times), default=None)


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
class _Import:
    """One import, a student at a time. `remarks` gathers the students to whom a notice applies."""

    top: Path
    draft: Path
    clock: Clock
    zone: ZoneInfo
    stated: StatedTimes
    on_time: bool
    origins: dict[str, Origin]
    imported: Imported = field(default_factory=Imported)
    remarks: dict[str, list[str]] = field(default_factory=dict)

    def take(self, student: str, submission: DownloadedSubmission, place: Attempts) -> None:
        imported = self.imported
        try:
            self._check_place(student, place.current)
            remark = self._write_draft(student, submission)
        except UnreadableFile as error:
            imported.notices.append(f"{student!r} is not imported: {error}. Add the work by hand.")
            return
        time, latest = self._time(self.draft), self._latest(student, place)
        if self._is_older(student, submission.origin, place, time, latest):
            place.keep_as_earlier(self.draft)
            imported.unchanged.append(student)
            self._remark(_OLDER, student)
            return
        had_time = not (place.current / UNDATED).exists() or (place.current / TIMESTAMP).exists()
        change = place.hand_in(self.draft)
        self._record(student, submission.origin, change, place)
        if change == "unchanged":
            imported.unchanged.append(student)
            if had_time:
                self._retime(student, place.current)
        else:
            (imported.new if change == "new" else imported.updated).append(student)
            if remark := _REVERTED if change == "reverted" else remark:
                self._remark(remark, student)
        is_copy = change == "unchanged" and student not in imported.corrected
        self._keep_latest(student, place, _last(time, latest) if is_copy else time)
        if (place.current / UNDATED).exists() and not (place.current / TIMESTAMP).exists():
            imported.undated.append(student)

    def _check_place(self, student: str, folder: Path) -> None:
        if problem := unfit(student):
            raise UnreadableFile(f"the id {problem}")
        for above in folder.parents[: len(folder.parts) - len(self.top.parts) - 1]:
            if above.is_symlink() or above.is_file():
                raise UnreadableFile(f"{above} is a link or a file, not a folder")

    def _time(self, folder: Path) -> datetime | None:
        return time_of(folder, self.clock, self.zone)

    def _latest(self, student: str, place: Attempts) -> datetime | None:
        """When the current attempt was last uploaded. Its timestamp.txt has the first upload."""
        kept = self.origins[student].latest if student in self.origins else ""
        return _last(self._time(place.current), datetime.fromisoformat(kept) if kept else None)

    def _keep_latest(self, student: str, place: Attempts, time: datetime | None) -> None:
        if time and time != self._time(place.current):
            self.origins[student] = replace(self.origins[student], latest=time.isoformat())

    def _is_older(
        self,
        student: str,
        origin: Origin,
        place: Attempts,
        time: datetime | None,
        current: datetime | None,
    ) -> bool:
        """Whether the draft differs from the current attempt, and was handed in before it."""
        if not place.current.is_dir():
            return False
        if time and current and time != current:
            older = time < current
        elif origin.upload and student in self.origins:
            older = origin.upload < self.origins[student].upload
        else:  # an old download imported with a new sheet has the same time, so compare the files
            older = bool(time and current) and place.is_earlier(self.draft)
        return older and not place.is_current(self.draft)

    def _record(self, student: str, origin: Origin, change: HandIn, place: Attempts) -> None:
        repeated = change in ("updated", "reverted") and place.is_earlier(place.current)
        if change == "unchanged" and (before := self.origins.get(student)):
            repeated = before.repeated or origin.upload > before.upload > 0
            origin = replace(origin, upload=max(origin.upload, before.upload))
        self.origins[student] = replace(origin, repeated=repeated)
        if origin.name and not origin.quiz:
            self.imported.names[student] = origin.name

    def _retime(self, student: str, folder: Path) -> None:
        """Give an unchanged submission the sheet's time, unless that dates a repeated upload."""
        time, before = self.stated.times.get(student), self._time(folder)
        if time is None or time == before:
            return
        # Moodle's sheet gives the time of the last upload, and nothing in its download shows
        # whether the same files were uploaded before.
        may_be_copy = self.origins[student].repeated or (self.stated.by_moodle and before)
        if may_be_copy and (before is None or before < time):
            self._remark(_EARLIER_STANDS, student)
            return
        set_time(folder, time)
        self._remark(_RETIMED, student)
        if before and not self.stated.by_moodle:
            self.imported.corrected[student] = time

    def _write_draft(self, student: str, submission: DownloadedSubmission) -> str | None:
        """Copy the files and date them. Returns the remark on where the date comes from."""
        shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir(parents=True)
        origin, time, remark = submission.origin, self.stated.times.get(student), None
        for path, file in submission.files:
            if file.opener is None:
                self._note(student, f"{file} is a link or a device, and is left out")
            elif file.size > MAX_FILE_MB * 2**20:
                self._note(student, f"{file} is over {MAX_FILE_MB} MB, and is left out")
            elif origin.system == "plain" and path == (TIMESTAMP,):
                if not time and (time := self._stated_time(student, submission, file)):
                    remark = _OWN_TIME
            else:
                with self._create(student, path, file) as copy:
                    copy.writelines(file.chunks())
        if not any(self.draft.iterdir()):
            raise UnreadableFile("there is no file to copy")
        if time:
            set_time(self.draft, time)
        elif submission.late or not (
            self.on_time or (origin.system == "canvas" and not origin.quiz)
        ):
            (self.draft / UNDATED).write_text(_FLAGGED if submission.late else _UNTIMED)
        return remark

    def _stated_time(
        self, student: str, submission: DownloadedSubmission, file: File
    ) -> datetime | None:
        submitted = any(path == (SECRET,) for path, _ in submission.files)
        try:
            return self.clock.timestamp(next(file.chunks(), b""), self.zone, submitted=submitted)
        except GraderError as error:
            self._note(student, f"{file} is left out. {str(error).removesuffix('.')}")
            return None

    def _create(self, student: str, path: Parts, file: File) -> IO[bytes]:
        """A new file under the student's own name, or under a safe one if that is unusable."""
        # A timestamp.txt that a student uploads must not date their submission.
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

    def _remark(self, remark: str, student: str) -> None:
        self.remarks.setdefault(remark, []).append(student)

    def _note(self, student: str, event: str) -> None:
        self.imported.notices.append(f"{student}: {event}.")
