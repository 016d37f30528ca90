"""`nbgrader autograde` and `generate_feedback`, which are also what Formgrader's buttons run."""

import glob
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbgrader.converters import Autograde, BaseConverter, NbGraderException
from nbgrader.utils import temp_attrs

from grader.course.assignments import can_grade
from grader.course.buttons.context import course_of
from grader.course.buttons.process import autograde_in_new_process
from grader.course.feedback import write_feedback
from grader.errors import GraderError
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from grader.store.kinds import kind_of
from grader.store.results import ResultStore

Start = Callable[[BaseConverter], None]


def start_autograde(original: Start, converter: Autograde) -> None:
    _start(original, converter, "submitted", _autograde)


def start_feedback(original: Start, converter: BaseConverter) -> None:
    _start(original, converter, "autograded", _write_feedback)


def capture_log(original: Callable[..., dict[str, Any]], app: Any, *args: str) -> dict[str, Any]:
    """Formgrader shows `error` as a traceback, which adds nothing to a message of ours."""
    said = original(app, *args)
    if getattr(app, "failure_is_logged", False):
        del said["error"]
    return said


def _start(
    original: Start,
    converter: BaseConverter,
    step: str,
    convert: Callable[[BaseConverter, Course, str, list[str]], None],
) -> None:
    """Convert the work found at `step`. What only nbgrader can grade is left to `original`."""
    coursedir = converter.coursedir
    try:
        course = course_of(converter)
        course.prepare_to_write()
        tables = Tables(course.db_url)
        with tables.transaction():
            known = {row["name"] for row in tables.select("assignment")}.union(course.generated)
        named = _matching(coursedir.assignment_id, known)
        found = {x: _matching(coursedir.student_id, course.students(step, x)) for x in named}
        if not any(found.values()):
            place = course.path(step, coursedir.assignment_id, coursedir.student_id)
            raise GraderError(
                f"There is no {place} for an assignment in the gradebook. Check the name, and "
                "that the assignment is generated and the work is collected and graded."
            )
        for assignment, students in found.items():
            if students and can_grade(course, tables, assignment):
                # We have no result to make a page of for these students, but nbgrader has.
                kind = kind_of(course, assignment)
                theirs = kind.graded_by_nbgrader(tables) if step == "autograded" else set()
                for student in sorted(theirs.intersection(students)):
                    with temp_attrs(
                        coursedir, assignment_id=assignment, student_id=glob.escape(student)
                    ):
                        original(converter)
                if ours := [student for student in students if student not in theirs]:
                    folders = [course.path(step, assignment, student) for student in ours]
                    _run_hook(converter, converter.run_pre_convert_hook, folders)
                    convert(converter, course, assignment, ours)
                    _run_hook(converter, converter.run_post_convert_hook, folders)
            elif students:
                with temp_attrs(coursedir, assignment_id=assignment):
                    original(converter)
    except GraderError as error:
        converter.log.error("%s", error)
        converter.failure_is_logged = True
        raise NbGraderException(str(error)) from None


def _autograde(converter: Autograde, course: Course, assignment: str, students: list[str]) -> None:
    if not converter.create_student:
        _refuse_strangers(course, students)
    if not course.option("Execute", "enabled", True):
        raise GraderError("Saved outputs earn no marks in this course. Leave out --no-execute.")
    for x in autograde_in_new_process(course, assignment, students, force=converter.force):
        if x.status == "graded":
            converter.log.info("%s is graded, with %g automatic points.", x.student, x.score)
        else:
            converter.log.warning("%s is %s: %s", x.student, x.status, " ".join(x.notices))


def _write_feedback(
    converter: BaseConverter, course: Course, assignment: str, students: list[str]
) -> None:
    with course.locked():
        store = ResultStore(course, assignment)
        summary = write_feedback(store, students)
    converter.log.info("Wrote feedback for %d of %d.", summary.written, len(students))
    if summary.ungraded:
        raise GraderError(f"No page written for {', '.join(summary.ungraded)}. {store.ungraded}")


def _refuse_strangers(course: Course, students: list[str]) -> None:
    tables = Tables(course.db_url)
    with tables.transaction():
        enrolled = {row["id"] for row in tables.select("student")}
    if strangers := [student for student in students if student not in enrolled]:
        raise GraderError(
            f"The gradebook has no student {', '.join(strangers)}, and Autograde.create_student "
            "is off. Add them with `nbgrader db student add`."
        )


def _matching(pattern: str, names: Collection[str]) -> list[str]:
    """nbgrader takes patterns, but a button sends a plain id, which may look like one."""
    return [pattern] if pattern in names else sorted(x for x in names if fnmatchcase(x, pattern))


def _run_hook(converter: BaseConverter, hook: Callable[[], None], folders: list[Path]) -> None:
    """The course's own hooks run once for each submission, as they do under nbgrader."""
    for folder in folders:
        converter.notebooks = sorted(map(str, folder.glob("*.ipynb")))
        hook()
