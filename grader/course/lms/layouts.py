"""Whose each file of a download is, going by the names that Canvas, Moodle or a person gave."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.course.lms.archives import File
from grader.course.lms.roster import System

Parts = tuple[str, ...]

_CANVAS_FILE = r"_(?:\d+_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
_CANVAS = (
    re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})" + _CANVAS_FILE, re.DOTALL),
    re.compile(r"(?P<name>[^ .]*?)(?P<late>_LATE)?_(?P<id>\d+)" + _CANVAS_FILE, re.DOTALL),
)
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[^_]+_?(?P<file>.*)", re.DOTALL)
_WORK = re.compile(r"(.+?)\.(?:ipynb(?:\.\w+)?|zip)", re.IGNORECASE | re.DOTALL)


@dataclass
class Submission:
    """One student's files, each with the path that the student gave it."""

    name: str = ""
    late: bool = False
    files: list[tuple[Parts, File]] = field(default_factory=list)


@dataclass(frozen=True)
class Download:
    system: System
    submissions: dict[str, Submission]
    unowned: list[File]


class _Claim(NamedTuple):
    student: str
    path: Parts
    name: str = ""
    late: bool = False


def sort_out(files: list[File], *, assignment: str, zip_name: str | None) -> Download:
    """Group the files by student, in the one layout that fits the download."""
    depth = _wrapping(files, zip_name)
    paths = [file.parts[depth:] for file in files]
    system, claim = _layout(paths)
    download = Download(system, {}, [])
    for file, path in zip(files, paths, strict=True):
        if (owner := claim(path)) is None:
            download.unowned.append(file)
            continue
        submission = download.submissions.setdefault(owner.student, Submission(owner.name))
        submission.late |= owner.late
        submission.files.append((owner.path, file))
    for submission in download.submissions.values():
        if all(path[:-1][:1] == (assignment,) for path, _ in submission.files):
            submission.files = [(path[1:], file) for path, file in submission.files]
    return download


def _wrapping(files: list[File], zip_name: str | None) -> int:
    """How many folders, each alone in its parent, were put around the whole class."""
    depth = 0
    while depth < 8 and all(len(file.parts) > depth + 1 for file in files):
        lone, *others = {file.parts[depth] for file in files}
        inside = [file.parts[depth + 1 :] for file in files]
        if others or _MOODLE.fullmatch(lone) or not (lone == zip_name or _is_class(inside)):
            break
        depth += 1
    return depth


def _is_class(paths: list[Parts]) -> bool:
    """Whether these are a class's files, and not those of a single student."""
    work = [path for path in paths if _WORK.fullmatch(path[-1])]
    folders = {path[0] for path in work if len(path) > 1}
    return _layout(paths)[0] != "plain" or (len(folders) > 1 and min(map(len, work)) > 1)


def _layout(paths: list[Parts]) -> tuple[System, Callable[[Parts], _Claim | None]]:
    if any(map(_moodle, paths)):
        return "moodle", _moodle
    # One ada_2027_03_final.ipynb in a plain folder does not make it Canvas's.
    others = {claim.student for path in paths if not _canvas(path) and (claim := _plain(path))}
    if sum(1 for path in paths if _canvas(path)) > len(others):
        return "canvas", _canvas
    students = {claim.student for claim in map(_plain, paths) if claim}

    def with_companions(path: Parts) -> _Claim | None:
        stem = PurePosixPath(path[0]).stem
        return _plain(path) or (_Claim(stem, path) if stem in students else None)

    return "plain", with_companions


def _canvas(path: Parts) -> _Claim | None:
    for pattern in _CANVAS if len(path) == 1 else ():
        if found := pattern.fullmatch(path[0]):
            own = (found["file"] or found["page"],)
            return _Claim(found["id"], own, found["name"], bool(found["late"]))
    return None


def _moodle(path: Parts) -> _Claim | None:
    found = _MOODLE.fullmatch(path[0])
    if found and (own := path[1:] or (found["file"],)) != ("",):
        return _Claim(found["id"], own, found["name"])
    return None


def _plain(path: Parts) -> _Claim | None:
    if len(path) > 1:
        return _Claim(path[0], path[1:])
    work = _WORK.fullmatch(path[0])
    return _Claim(work[1], path) if work else None
