"""A question's data files, and the folder in which its code finds them.

    questions/NAME/public/train.csv   is handed out, and is read as "train.csv"
    questions/NAME/hidden/test.csv    stays with the judge, and is read as "hidden/test.csv"

The files travel with the question as bytes, so a worker needs no disk of the course's.
"""

import atexit
import hashlib
import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, gettempdir, mkdtemp

from grader.errors import GraderError

PUBLIC, HIDDEN = "public", "hidden"
TEMPORARY_PREFIX, LOCK = "grader-data-", "lock"

_one_folder_at_a_time = threading.RLock()  # threads share their working directory


@dataclass(frozen=True)
class DataFile:
    name: str  # the relative path by which code reads it
    digest: str
    hidden: bool
    origin: Path = field(compare=False, repr=False)
    content: bytes = field(compare=False, repr=False)


def data_file(name: str, origin: Path, content: bytes, *, hidden: bool = False) -> DataFile:
    return DataFile(name, digest_of(content), hidden, origin, content)


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def data_folders(question: Path) -> tuple[Path, Path]:
    """Where the public and the hidden files of this question file are kept."""
    folder = question.with_suffix("")
    return folder / PUBLIC, folder / HIDDEN


def data_beside(question: Path) -> tuple[DataFile, ...]:
    public, hidden = data_folders(question)
    handed_out = [
        data_file(path.relative_to(public).as_posix(), path, path.read_bytes())
        for path in files_in(public)
    ]
    kept = [
        data_file(path.relative_to(hidden.parent).as_posix(), path, path.read_bytes(), hidden=True)
        for path in files_in(hidden)
    ]
    return (*handed_out, *kept)


def files_in(folder: Path) -> list[Path]:
    """All but what Python, editors and version control leave there."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [x for x in folders if not x.startswith((".", "__pycache__"))]
        found += [Path(parent, x) for x in names if not (x.startswith(".") or x.endswith("~"))]
    return sorted(filter(Path.is_file, found))


def in_one_folder(files: Iterable[DataFile]) -> tuple[DataFile, ...]:
    """Each file once. Names that differ only in case are one name on most students' machines."""
    by_name: dict[str, DataFile] = {}
    for file in files:
        if (first := by_name.setdefault(file.name.casefold(), file)) != file:
            raise _clash(first, file)
    for name, file in by_name.items():
        for folder in map(str, PurePosixPath(name).parents):
            if folder in by_name:
                raise _clash(by_name[folder], file)
    return tuple(by_name.values())


def _clash(first: DataFile, second: DataFile) -> GraderError:
    return GraderError(
        f"{first.origin} and {second.origin} differ, but one assignment would have both as "
        f"{first.name}. Rename or delete one."
    )


@contextmanager
def reading(files: tuple[DataFile, ...], course: Path | None) -> Iterator[None]:
    """Work in a folder that holds `files`. Other relative paths still lead into the `course`."""
    if not files:
        yield
        return
    with _one_folder_at_a_time, chdir(_intact_folder(files, course)):
        yield


def _intact_folder(files: tuple[DataFile, ...], course: Path | None) -> Path:
    """Under a server that runs for weeks, the system may clear out temporary files."""
    with suppress(FileNotFoundError):
        folder, contents = _folder_with(files, course)
        if all(map(os.path.lexists, contents)):
            return folder
    for remembered in (_folder_with, _saved, _temporary):
        remembered.cache_clear()
    return _folder_with(files, course)[0]


@cache
def _folder_with(files: tuple[DataFile, ...], course: Path | None) -> tuple[Path, list[Path]]:
    """A new folder, and all that was put in it."""
    folder = Path(mkdtemp(dir=_temporary()))
    for file in files:
        if course and not _is_a_questions(file) and (course / file.name).is_file():
            continue  # the instructor's own may hold more than the one in source/, such as labels
        (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.name).hardlink_to(_saved(file))
    if course:
        _link_the_rest(course, folder)
    return folder, [Path(parent, x) for parent, a, b in os.walk(folder) for x in (*a, *b)]


def _is_a_questions(file: DataFile) -> bool:
    return file.hidden or file.origin.as_posix().endswith(f"/{PUBLIC}/{file.name}")


@cache
def _saved(file: DataFile) -> Path:
    """Written once a process, however many questions read it. None may change it for the next."""
    path = Path(mkdtemp(dir=_temporary()), "content")
    path.write_bytes(file.content)
    path.chmod(0o400)
    return path


@cache
def _temporary() -> Path:
    """Only its owner can enter it. It is locked until the process ends, and then removed."""
    from filelock import FileLock  # slow to import, and most questions have no files

    _remove_abandoned()
    stack = ExitStack()
    atexit.register(stack.close)
    folder = Path(stack.enter_context(TemporaryDirectory(prefix=TEMPORARY_PREFIX)))
    stack.enter_context(FileLock(folder / LOCK, thread_local=False))
    return folder


def _remove_abandoned() -> None:
    """A process that was killed has left its folder, and no longer holds the lock."""
    from filelock import FileLock

    for folder in Path(gettempdir()).glob(f"{TEMPORARY_PREFIX}*"):
        with suppress(OSError):  # it is locked, or another user's
            # With no lock file, or no subfolder yet, a free lock would prove nothing.
            was_locked = (folder / LOCK).is_file() and any(map(Path.is_dir, folder.iterdir()))
            if was_locked and not folder.is_symlink():
                with FileLock(folder / LOCK, blocking=False):
                    shutil.rmtree(folder)


def _link_the_rest(original: Path, folder: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # a cluster's worker has no course
        for path in original.iterdir():
            link = folder / path.name
            if not link.exists():
                link.symlink_to(path)
            elif link.is_dir() and path.is_dir():
                _link_the_rest(path, link)
