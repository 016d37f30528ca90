"""`grader variants --seed`: a new assignment with another's questions and new numbers."""

from grader import files
from grader.course.build import build
from grader.errors import GraderError
from grader.store.folder import Course
from grader.store.settings import add_assignment


def add_resit(course: Course, original: str, name: str, seed: int) -> None:
    """Add `name` to course.toml, and build it."""
    if course.path("source", name).exists():
        raise GraderError(f"There already is an assignment {name!r}. Choose another name.")
    with course.locked():
        add_assignment(course.root, name, like=course.settings.assignments[original], seed=seed)
        course.reload_settings()
        for path, data in course.supporting(original).items():
            files.write(course.path("source", name) / path, data)
        build(course, [name])
