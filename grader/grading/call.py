"""The way into grading, for the commands, the plug-ins and other programs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Self, TypeVar

from grader.errors import GraderError
from grader.grading.assignment import Assignment
from grader.grading.records import Assessment, Submission, failure_reason
from grader.grading.workers.pools import open_pool
from grader.grading.workers.process import returned
from grader.judge.results import Marks

Tag = TypeVar("Tag")
Files = str | os.PathLike[str] | Mapping[str, bytes]  # a folder, or files by their relative paths

# Every command imports this module, and only those that grade should pay for the judge and the
# sandbox. So those are imported inside the functions.


def grade(assignment: Assignment, submission: Files, *, student: str = "") -> Assessment:
    """As `Grader.grade`, in a worker that has ended when this returns."""
    with Grader([assignment], jobs=1) as grader:
        return grader.grade(assignment.name, submission, student=student)


class Grader:
    """Warm workers for assignments of one course. It records nothing, and threads may share it.

    The assignments are fixed, as a worker keeps the modules that their questions import. `cwd` is
    where the questions' code runs, by default the course's folder. `jobs=0` starts no worker, and
    is for a process of ours: it grades in the caller's thread, sets limits there and leaves a
    sandbox running.
    """

    def __init__(
        self,
        assignments: Iterable[Assignment],
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        cwd: Path | None = None,
    ) -> None:
        from grader.sandbox.host import refuse_unfit_machine

        listed = list(assignments)
        self._assignments = {assignment.name: assignment for assignment in listed}
        folders = {assignment.course_folder for assignment in listed}
        if len(folders) != 1 or len(self._assignments) < len(listed):
            raise GraderError("A Grader takes one or more assignments of one course, each once.")
        if jobs is not None and jobs < 0:
            raise GraderError(f"`jobs` is a number of workers, and cannot be {jobs}.")
        if not scheduler:
            refuse_unfit_machine(confine=any(assignment.confine for assignment in listed))
        self._stack = ExitStack()
        self._pool = self._stack.enter_context(
            open_pool(self._assignments, jobs=jobs, scheduler=scheduler, cwd=cwd or folders.pop())
        )

    def grade(
        self, assignment: str, submission: Files, *, student: str = "", timeout: float | None = None
    ) -> Assessment:
        """Wait for a free worker, and grade. `student` decides which variant is their own.

        The submission is held if its worker dies, or has not finished after `timeout` seconds.
        """
        if assignment not in self._assignments:
            names = ", ".join(self._assignments)
            raise GraderError(f"This Grader has no assignment {assignment!r}, but: {names}.")
        if not isinstance(student, str):
            raise GraderError(f"A student's id is text, as in submitted/, and not {student!r}.")
        if isinstance(submission, Mapping):
            with TemporaryDirectory(prefix="grader-") as temporary:
                saved = _saved(submission, Path(temporary))
                return self.grade(assignment, saved, student=student, timeout=timeout)
        folder = Path(submission).absolute()
        if not folder.is_dir():
            raise GraderError(
                f"{folder} is not a folder. Give a submission's folder, or its files."
            )
        found = self._pool.try_one(_read_and_assess, (assignment, folder, student), timeout)
        return _held(assignment, student, found) if isinstance(found, Exception) else found

    def assess(
        self, assignment: str, submission: Submission, *, timeout: float | None = None
    ) -> Assessment:
        """As `grade`, for a submission that is read already, with what a course knows of it."""
        found = self._pool.try_one(_assess, (assignment, submission), timeout)
        if isinstance(found, Exception):
            return _held(assignment, submission.student, found)
        return found

    def assess_values(
        self, assignment: str, submission: Submission, notebooks: Sequence[str]
    ) -> Mapping[str, Marks]:
        """By question, what these generated notebooks define, from a run with no hidden case."""
        return returned(self._pool.try_one(_assess_values, (assignment, submission, notebooks)))

    def assess_each(
        self, assignment: str, submissions: Iterable[tuple[Tag, Submission]]
    ) -> Iterator[tuple[Tag, Assessment | Exception]]:
        """For a class: each assessment, or why there is none, with its tag, as they finish."""
        # Unlike a loop, `map` keeps no submission in memory while the next is read.
        return self._pool.try_each(_assess, map(lambda x: (x[0], (assignment, x[1])), submissions))  # noqa: C417

    def close(self) -> None:
        """Let the calls that were made finish, and end the workers."""
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """After an exception, running calls are not waited for."""
        self._stack.__exit__(kind, error, traceback)


def _held(assignment: str, student: str, error: Exception) -> Assessment:
    return Assessment(
        student=student,
        assignment=assignment,
        variant_codes="",
        content="",
        reasons=[failure_reason("graded", error)],
        worth_retrying=True,
    )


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


def _read_and_assess(
    assignments: Mapping[str, Assignment], work: tuple[str, Path, str]
) -> Assessment:
    from grader.grading.read import read_submission
    from grader.submissions.finding import find_notebooks
    from grader.submissions.gathering import gather

    name, folder, student = work
    assignment = assignments[name]
    found = find_notebooks(gather(folder), assignment.issued, (), assignment.handout)
    return _assess(assignments, (name, read_submission(assignment, student, found)))


def _assess(assignments: Mapping[str, Assignment], work: tuple[str, Submission]) -> Assessment:
    from grader.grading.assess import assess

    name, submission = work
    return assess(assignments[name], submission)


def _assess_values(
    assignments: Mapping[str, Assignment], work: tuple[str, Submission, Sequence[str]]
) -> Mapping[str, Marks]:
    from grader.grading.assess import assess_values

    name, submission, notebooks = work
    return assess_values(assignments[name], submission, notebooks)
