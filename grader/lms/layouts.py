"""Whose each file of a download is, going by the names that Canvas, Moodle or a person gave."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.lms.archives import File
from grader.lms.origins import Origin
from grader.lms.roster import System

Parts = tuple[str, ...]

DEFAULT_TEAM = "0"  # Moodle's id for those in no group, which it leaves out of their folder's name

_CANVAS_FILE = r"_(?:(?P<upload>\d+)_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})" + _CANVAS_FILE, re.DOTALL
)
_CANVAS = re.compile(r"(?P<name>[^ .]*?)(?P<late>_LATE)?_(?P<id>\d+)" + _CANVAS_FILE, re.DOTALL)
# Canvas removes a number between underscores from a name, but not one at its end. So the group
# "Lab A_1" gives laba_1_501_9001_x.ipynb, in which the user is 501 and not 1.
_CANVAS_NUMBERED = re.compile(
    r"(?P<name>(?:(?!_\d+_)[^ .])*_\d+)(?P<late>)_(?P<id>\d+)" + _CANVAS_FILE, re.DOTALL
)
_CANVAS_QUIZ = re.compile(
    r"(?P<name>(?:(?!_\d+_(?!question_))[-\w])*?)(?P<id>\d+)_question_\d+_(?P<upload>\d+)_(?P<file>.+)",
    re.DOTALL,
)
_MOODLE = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[^_]+_?(?P<file>.*)", re.DOTALL
)
_DATE = re.compile(r"20\d\d(0[1-9]|1[0-2])[0-3]\d")
_NOTEBOOK_OR_ZIP = re.compile(r"(.+?)\.(?:ipynb(?:\.\w+)?|zip)", re.IGNORECASE | re.DOTALL)
_COPY = re.compile(r"( ?\(\d+\)|-copy\d+)+$")


@dataclass
class DownloadedSubmission:
    """One student's files, each with the path that the student gave it."""

    origin: Origin
    late: bool = False
    files: list[tuple[Parts, File]] = field(default_factory=list)


@dataclass(frozen=True)
class Download:
    """`unsure` maps a student to the other id that the names of their files could mean."""

    submissions: dict[str, DownloadedSubmission] = field(default_factory=dict)
    unowned: list[File] = field(default_factory=list)
    unsure: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ExpectedNames:
    """What the course knows of an assignment. `students` may be empty or incomplete."""

    assignment: str
    notebooks: Collection[str]
    students: Collection[str]

    def is_notebook(self, name: str) -> bool:
        """Whether a file is named as a notebook that was handed out, and so not by an id."""
        named = _NOTEBOOK_OR_ZIP.fullmatch(name)
        stem = named and named[1] not in self.students and _COPY.sub("", named[1].casefold())
        return stem in {notebook.casefold() for notebook in self.notebooks}


@dataclass(frozen=True)
class _Reading:
    """One way to read a file's path: whose the file is, and what they named it."""

    student: str
    path: Parts
    origin: Origin
    late: bool = False
    rival: str | None = None


Reader = Callable[[Parts], _Reading | None]


def sort_out(files: list[File], expected: ExpectedNames, *, zip_name: str | None) -> Download:
    """Group the files by student, in the one layout that fits the download."""
    depth = _wrapping(files, zip_name, expected)
    paths = [file.parts[depth:] for file in files]
    read = _reader(paths, expected)
    download = Download()
    for file, path in zip(files, paths, strict=True):
        if (reading := read(path)) is None:
            download.unowned.append(file)
            continue
        submission = download.submissions.setdefault(
            reading.student, DownloadedSubmission(reading.origin)
        )
        submission.origin = max(submission.origin, reading.origin, key=lambda origin: origin.upload)
        submission.late |= reading.late
        submission.files.append((reading.path, file))
        if reading.rival:
            download.unsure[reading.student] = reading.rival
    for submission in download.submissions.values():
        if all(path[:-1][:1] == (expected.assignment,) for path, _ in submission.files):
            submission.files = [(path[1:], file) for path, file in submission.files]
    return download


def _wrapping(files: list[File], zip_name: str | None, expected: ExpectedNames) -> int:
    """How many folders, each alone in its parent, were put around the whole class."""
    depth = 0
    while files and depth < 8 and all(len(file.parts) > depth + 1 for file in files):
        lone, *others = {file.parts[depth] for file in files}
        inside = [file.parts[depth + 1 :] for file in files]
        if others or _MOODLE.fullmatch(lone):
            break
        named_so = lone == zip_name and not _is_one_submission(inside, expected)
        if not (named_so or lone == expected.assignment or _is_class(inside)):
            break
        depth += 1
    return depth


def _is_class(paths: list[Parts]) -> bool:
    """Whether these are a class's files, and not those of a single student."""
    notebooks = [path for path in paths if _NOTEBOOK_OR_ZIP.fullmatch(path[-1])]
    folders = {path[0] for path in notebooks if len(path) > 1}
    return _system(paths) != "plain" or (len(folders) > 1 and min(map(len, notebooks)) > 1)


def _is_one_submission(paths: list[Parts], expected: ExpectedNames) -> bool:
    """Whether all notebooks lie at the top, under the names that they were handed out with."""
    notebooks = [path for path in paths if _NOTEBOOK_OR_ZIP.fullmatch(path[-1])]
    return bool(notebooks) and all(
        len(path) == 1 and expected.is_notebook(path[0]) for path in notebooks
    )


def _system(paths: list[Parts]) -> System:
    if any(map(_moodle, paths)):
        return "moodle"
    # One ada_2027_03_final.ipynb in a plain folder does not make it Canvas's.
    others = {reading.student for path in paths if not _canvas(path) and (reading := _plain(path))}
    return "canvas" if sum(1 for path in paths if _canvas(path)) > len(others) else "plain"


def _reader(paths: list[Parts], expected: ExpectedNames) -> Reader:
    system = _system(paths)
    if system == "moodle":
        return _moodle
    if system == "canvas":
        certain = {found[0].student for found in map(_canvas, paths) if len(found) == 1}
        known = certain.union(expected.students)
        return lambda path: _likeliest(_canvas(path), known, expected)
    if _is_one_submission(paths, expected):
        return lambda path: None

    def named_by_id(path: Parts) -> _Reading | None:
        return None if len(path) == 1 and expected.is_notebook(path[0]) else _plain(path)

    students = {reading.student for reading in map(named_by_id, paths) if reading}

    def with_companions(path: Parts) -> _Reading | None:
        stem = PurePosixPath(path[0]).stem
        companion = _Reading(stem, path, Origin("plain")) if stem in students else None
        return named_by_id(path) or companion

    return with_companions


def _canvas(path: Parts) -> list[_Reading]:
    """Each way to read the file's name as one that Canvas made.

    a_1_501_9001_x may come from user 1, or from user 501 in the group a_1.
    """
    if len(path) > 1:
        return []
    if quiz := _CANVAS_QUIZ.fullmatch(path[0]):
        origin = Origin("canvas", quiz["name"], quiz=True, upload=int(quiz["upload"]))
        return [_Reading(quiz["id"], (quiz["file"],), origin)]
    if anonymous := _CANVAS_ANONYMOUS.fullmatch(path[0]):
        return [_canvas_reading(anonymous)]
    readings = (_CANVAS.fullmatch(path[0]), _CANVAS_NUMBERED.fullmatch(path[0]))
    return [_canvas_reading(found) for found in readings if found]


def _canvas_reading(found: re.Match[str]) -> _Reading:
    origin = Origin("canvas", found["name"], upload=int(found["upload"] or 0))
    return _Reading(found["id"], (found["file"] or found["page"],), origin, bool(found["late"]))


def _likeliest(
    readings: list[_Reading], known: Collection[str], expected: ExpectedNames
) -> _Reading | None:
    """The reading whose user is known, or else a guess with the other id as its `rival`."""
    if len(readings) < 2:
        return readings[0] if readings else None
    first, numbered = readings
    if (first.student in known) != (numbered.student in known):
        return first if first.student in known else numbered
    if expected.is_notebook(first.path[0]) or 0 < numbered.origin.upload < 100:
        return first  # the number is part of the file's own name, as in 01_trees.ipynb
    guess, rival = (numbered, first) if _seems_a_group(first, numbered) else (first, numbered)
    return replace(guess, rival=rival.student)


def _seems_a_group(first: _Reading, numbered: _Reading) -> bool:
    """Whether the first number ends a group's name, and is not a user's id.

    Groups have small numbers or years, and an upload's id is nearly always above its user's.
    """
    number, upload = int(first.student), numbered.origin.upload
    if number > 9999 or _DATE.fullmatch(str(upload)):
        return False
    return number < 100 or upload == 0 or upload > int(numbered.student)


def _moodle(path: Parts) -> _Reading | None:
    found = _MOODLE.fullmatch(path[0])
    if found and (own := path[1:] or (found["file"],)) != ("",):
        return _Reading(found["id"] or DEFAULT_TEAM, own, Origin("moodle", found["name"]))
    return None


def _plain(path: Parts) -> _Reading | None:
    if len(path) > 1:
        return _Reading(path[0], path[1:], Origin("plain"))
    named = _NOTEBOOK_OR_ZIP.fullmatch(path[0])
    return _Reading(named[1], path, Origin("plain")) if named else None
