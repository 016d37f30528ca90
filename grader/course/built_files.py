"""What a build may delete, overwrite and release. People keep files of their own in its folders."""

from collections.abc import Collection
from pathlib import Path

from grader.errors import GraderError
from grader.notebooks.compose import STAMP_PATTERN
from grader.store.folder import Course


def refuse_to_overwrite(folder: Path, notebooks: Collection[str]) -> None:
    for path in (folder / f"{name}.ipynb" for name in notebooks):
        if path.is_file() and path.stat().st_size and not _stamp(path):
            raise GraderError(
                f"{path} was not made by `grader build`, which would overwrite it. Move it away, "
                "or give the notebook in course.toml another name."
            )


def remove_dropped(folder: Path, assignment: str, notebooks: Collection[str]) -> None:
    """Delete the notebooks of earlier builds. A person's copy has another name than its stamp."""
    for path in folder.glob("*.ipynb"):
        if path.stem not in notebooks and _stamp(path) == (assignment, path.stem):
            path.unlink()


def withdraw_copies(course: Course, assignment: str) -> None:
    """Take out of release/ the files with answers that an earlier build copied from source/."""
    source, release = (course.path(step, assignment) for step in ("source", "release"))
    for name in course.notebook_copies(assignment):
        path = release / name
        if path.is_file() and path.read_bytes() == (source / name).read_bytes():
            path.unlink()


def strays(course: Course, assignment: str) -> list[Path]:
    """Files in release/ that no build put there, or that have since left source/."""
    folder = course.path("release", assignment)
    built = {path.name for path in course.path("source", assignment).glob("*.ipynb")}
    found = {*course.supporting(assignment, "release"), *(x.name for x in folder.glob("*.ipynb"))}
    found |= course.notebook_copies(assignment, "release").keys()
    return [folder / name for name in sorted(found - built - course.supporting(assignment).keys())]


def _stamp(path: Path) -> tuple[str, str] | None:
    """The assignment and notebook that this file was built as."""
    found = STAMP_PATTERN.search(path.read_text(encoding="utf-8", errors="replace"))
    return (found[1], found[2]) if found else None
