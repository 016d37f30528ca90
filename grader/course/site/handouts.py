"""The files that one student is given for an assignment."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.course.variants import folder_of
from grader.store.folder import Course
from grader.store.issued import IssuedVariants

Whose = Literal[
    "everybody",  # the assignment has no variants
    "own",  # the student's, or their group's
    "shared",  # classmates have variants and this student has none, so the shared one counts
    "missing",  # the notebooks that would count are not there, and no others are given instead
]


@dataclass(frozen=True)
class StudentFiles:
    whose: Whose
    paths: dict[str, Path]  # by the name under which each is handed out, notebooks first

    def zipped(self, folder: str) -> bytes:
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            for name, path in self.paths.items():
                zipped.write(path, f"{folder}/{name}")
        return archive.getvalue()


def files_for(course: Course, assignment: str, student: str) -> StudentFiles:
    release = course.path("release", assignment)
    if course.is_generated(assignment):
        whose, folder = _notebook_folder(course, assignment, student)
        listed = course.settings.assignments[assignment].notebooks
        notebooks = [folder / f"{name}.ipynb" for name in listed]
    else:
        whose, notebooks = "everybody", sorted(release.glob("*.ipynb"))
    if whose == "missing" or not notebooks or not all(map(Path.is_file, notebooks)):
        return StudentFiles("missing", {})
    beside = {name: release / name for name in course.names_beside_notebooks(assignment, "release")}
    return StudentFiles(whose, {path.name: path for path in notebooks} | beside)


def _notebook_folder(course: Course, assignment: str, student: str) -> tuple[Whose, Path]:
    issued, release = IssuedVariants(course, assignment), course.path("release", assignment)
    if student in issued.students:
        return "own", folder_of(course, assignment, issued.students.spelling(student))
    if not issued.owners().may_use(student, issued.shared):
        return "missing", release
    return "shared" if issued.students else "everybody", release
