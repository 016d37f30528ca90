"""What a build may delete, overwrite and release. People keep files of their own in its folders."""

from collections.abc import Collection
from pathlib import Path

from grader import files
from grader.authoring.data import HIDDEN
from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.notebooks.compose import STAMP_PATTERN
from grader.store.answer_files import may_hold_answers
from grader.store.folder import Course, write_store

STEPS = ("source", "release", "solution")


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
    built.update(course.supporting(assignment), course.data_copies(assignment))
    found = {path.name for path in folder.glob("*.ipynb")}
    found.update(course.names_beside_notebooks(assignment, "release"))
    return [folder / name for name in sorted(found - built)]


def refuse_leaks(course: Course, question_list: QuestionList) -> None:
    hidden = {x.digest: x for x in question_list.data if x.hidden and x.content}
    for file in course.public_files(question_list.assignment):
        if file.digest in hidden:
            problem = f"it is the same as {hidden[file.digest].origin}. Delete one of them"
        elif file.name.startswith(f"{HIDDEN}/"):
            problem = f"its folder says hidden. Move it to questions/<question>/{HIDDEN}/"
        elif may_hold_answers(file.name, file.content):
            problem = "it holds a notebook or a question. Move it away"
        else:
            continue
        raise GraderError(f"Students would get {file.origin}, but {problem}.")


def hand_out(course: Course, question_list: QuestionList) -> None:
    """Write the public files. nbgrader makes release/ from source/, so they go there too."""
    name = question_list.assignment
    public = course.public_files(name)
    source = course.path("source", name)
    copies = {x.name: x.digest for x in public if x.origin != source / x.name}
    for step in STEPS:
        folder = course.path(step, name)
        for earlier in course.data_copies(name, step):
            (folder / earlier).unlink()
        _withdraw_hidden(course, question_list, step)
        for file in public:
            if file.origin != folder / file.name:
                files.write(folder / file.name, file.content)
    if copies or course.data_copies_path(name).exists():
        write_store(course.data_copies_path(name), {"files": copies})


def _withdraw_hidden(course: Course, question_list: QuestionList, step: str) -> None:
    """A file that has been moved to hidden/ may have been released before."""
    if hidden := {x.content for x in question_list.data if x.hidden and x.content}:
        folder = course.path(step, question_list.assignment)
        for name in course.names_beside_notebooks(question_list.assignment, step):
            if (folder / name).read_bytes() in hidden:
                (folder / name).unlink()


def _stamp(path: Path) -> tuple[str, str] | None:
    """The assignment and notebook that this file was built as."""
    found = STAMP_PATTERN.search(path.read_text(encoding="utf-8", errors="replace"))
    return (found[1], found[2]) if found else None
