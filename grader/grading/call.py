"""The call by which another program grades one submission."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from grader.errors import GraderError
from grader.grading.assignment import Assignment
from grader.grading.records import Assessment, failure_reason
from grader.grading.workers.process import in_new_process


def grade(
    assignment: Assignment,
    submission: str | os.PathLike[str] | Mapping[str, bytes],
    *,
    student: str = "",
) -> Assessment:
    """Grade a folder, or files by their relative paths, and record nothing.

    `student` decides which variant is their own. The work is done in a new process, which has
    ended when this returns, so the caller's process stays as it was.
    """
    if not isinstance(student, str):
        raise GraderError(f"A student's id is text, as in submitted/, and not {student!r}.")
    if isinstance(submission, Mapping):
        with TemporaryDirectory(prefix="grader-") as temporary:
            return grade(assignment, _saved(submission, Path(temporary)), student=student)
    folder = Path(submission).absolute()
    if not folder.is_dir():
        raise GraderError(f"{folder} is not a folder. Give a submission's folder, or its files.")
    return in_new_process(_grade, assignment, folder, student, cwd=assignment.course_folder)


def _saved(files: Mapping[str, bytes], parent: Path) -> Path:
    """Read from a folder, the files meet the same limits as any other submission's."""
    folder = parent.resolve() / "submission"
    folder.mkdir()
    for name, data in files.items():
        if PurePath(name).anchor or ".." in PurePath(name).parts:
            raise GraderError(f"The file {name!r} lies outside the submission. Rename it.")
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        except (OSError, TypeError, ValueError) as error:
            raise GraderError(f"The file {name!r} cannot be saved for grading: {error}") from error
    return folder


def _grade(assignment: Assignment, folder: Path, student: str) -> Assessment:
    # Every command imports this package, and only those that grade should pay for these imports.
    from grader.grading.assess import assess
    from grader.grading.read import read_submission
    from grader.sandbox.host import why_no_code_runs, why_unconfined
    from grader.submissions.finding import find_notebooks
    from grader.submissions.gathering import gather

    if problem := why_no_code_runs():
        raise GraderError(problem)
    if assignment.confine and (problem := why_unconfined()):
        raise GraderError(f"Student code cannot be confined here. {problem}")
    try:
        found = find_notebooks(gather(folder), assignment.issued, (), assignment.handout)
        return assess(assignment, read_submission(assignment, student, found))
    except Exception as error:
        return Assessment(
            student=student,
            assignment=assignment.name,
            variant_codes="",
            content="",
            reasons=[failure_reason("graded", error)],
        )
