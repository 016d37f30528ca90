"""What a download said about each submission, kept so that the export can tell whose it is."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from grader.lms.roster import System
from grader.store.folder import Course, read_store, write_store


@dataclass(frozen=True)
class Origin:
    """`name` is a student's or a group's, as the LMS spelt it in the names of the files."""

    system: System
    name: str = ""
    quiz: bool = False
    upload: int = 0  # Canvas's id of the newest file; these rise with time
    repeated: bool = False  # the same files had been uploaded before
    latest: str = ""  # ISO time of the last such upload; lateness goes by the first


def load_origins(course: Course, assignment: str) -> dict[str, Origin]:
    stored = read_store(_path(course, assignment)).get("students", {})
    return {student: Origin(**fields) for student, fields in stored.items()}


def save_origins(course: Course, assignment: str, origins: Mapping[str, Origin]) -> None:
    students = {student: asdict(origin) for student, origin in origins.items()}
    write_store(_path(course, assignment), {"students": students})


def _path(course: Course, assignment: str) -> Path:
    return course.private / "origins" / f"{assignment}.json"
