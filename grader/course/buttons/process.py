"""Grade in a new process, as `grader autograde` does.

Formgrader's server runs for weeks. It would keep the modules that questions import as it first read
them, and a sandbox as it was first started.
"""

from pathlib import Path

from traitlets.config.loader import Config

from grader.course.autograde import Options, autograde
from grader.course.recording import SummaryLine
from grader.errors import GraderError
from grader.grading.workers.process import WorkerDied, in_new_process
from grader.store.folder import Course


def autograde_in_new_process(
    course: Course, assignment: str, students: list[str], *, force: bool
) -> list[SummaryLine]:
    options = Options(jobs=0 if len(students) == 1 else None, force=force)
    try:
        return in_new_process(
            _autograde, course.root, course.config, assignment, students, options, cwd=course.root
        )
    except WorkerDied:
        raise GraderError(
            f"Grading stopped early. The marks so far are kept. Run `grader autograde "
            f"{assignment}` to go on, or to see why."
        ) from None


def _autograde(
    root: Path, config: Config, assignment: str, students: list[str], options: Options
) -> list[SummaryLine]:
    return autograde(Course(root, config), assignment, students, options)
