"""The one digest of all that a result depends on. Under another fingerprint, a result is stale.

Late penalties and staff's marks are no part of it: they are read afresh each time. Nor is any
path or time, so a course keeps its fingerprints wherever it is copied.
"""

import hashlib
import platform
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from grader.authoring.data import files_in
from grader.authoring.loading import QuestionFile, blaming
from grader.grading.assignment import QuestionList
from grader.store.attempts import UNDATED
from grader.store.clock import Clock
from grader.store.decisions import Decision
from grader.store.dependencies import PACKAGE, files_used_by, library_folders
from grader.store.folder import Course
from grader.store.gradebook.cells import Cells
from grader.store.gradebook.late import Lateness
from grader.store.gradebook.tables import Tables
from grader.store.kinds import Kind
from grader.submissions.gathering import RECEIPTS, SubmittedFiles, gather

NBGRADER_OPTIONS: tuple[tuple[str, str, object], ...] = (
    ("Autograde", "exclude_overwriting", {}),
    ("Execute", "timeout", ""),
    ("ExecutePreprocessor", "timeout", ""),
    ("NotebookClient", "timeout", ""),
    ("IgnorePattern", "enabled", False),
    ("IgnorePattern", "pattern", ""),
)


class Fingerprints:
    """Of one assignment's submissions. It composes no notebook, and is quick enough for a page."""

    def __init__(self, kind: Kind, tables: Tables, cells: Cells, lateness: Lateness) -> None:
        course, saved = kind.course, kind.saved_tests(tables, cells)
        cases = [course.cases_path(file.name, file.cases_for) for file in kind.questions.files]
        released = gather(course.path("release", kind.name).resolve()).files
        self._kind, self._lateness = kind, lateness
        self._common = digest(
            of_notebooks(course, kind.questions),
            _of_files(filter(Path.exists, cases)),
            of_contents({x: released[x] for x in released if kind.decides_marks(x)}),
            sorted((x["notebook_id"], x["name"], x["locked"], x["source"] or "") for x in saved),
            # A cell that was taken out and put back has a new id, and has lost its marks.
            sorted((x["id"], x.get("max_score", 0)) for x in (*cells.graded, *cells.commented)),
            course.settings.limits,
            course.settings.zone.key,
            Clock.of(course.config),
            [course.option(*option) for option in NBGRADER_OPTIONS],
        )

    def of(self, student: str, submitted: SubmittedFiles, decision: Decision) -> str:
        undated = UNDATED in submitted.files and self._lateness.matters
        variants = self._kind.variants_open_to(student, any_code=bool(decision))
        return digest(self._common, submitted.digest, variants, decision.orders, undated)


def of_question(course: Course, file: QuestionFile) -> str:
    """Its code, and the modules and data that it uses or is given. Its cases come from these."""
    with blaming(file):
        return digest(file.digest, _of_files(files_used_by(file, course.root)), *file.data)


def of_notebooks(course: Course, question_list: QuestionList) -> str:
    """All that a generated assignment's notebooks are made from, but for their numbers."""
    questions = [
        (notebook, [(x.name, of_question(course, x), x.adaptation) for x in files])
        for notebook, files in question_list.notebooks.items()
    ]
    return digest(
        of_software(), questions, of_contents(course.supporting(question_list.assignment))
    )


@cache
def of_software() -> str:
    """Our own code, Python and every installed library, as a student may import any of them."""
    libraries = (x.name for folder in library_folders() for x in folder.glob("*.dist-info"))
    return digest(of_package(), platform.python_version(), sorted(libraries))


@cache
def of_package() -> str:
    """Our own code, but for the pages, which move no mark."""
    pages = (PACKAGE / "reports", PACKAGE / "web")
    ours = [x for x in files_in(PACKAGE) if not any(map(x.is_relative_to, pages))]
    return digest(_of_files(ours))


def of_work(submitted: SubmittedFiles) -> str:
    """The files that a student handed in, whenever that was."""
    files = {name: data for name, data in submitted.files.items() if name not in RECEIPTS}
    return SubmittedFiles(files, submitted.left_out).digest


def of_contents(files: Mapping[str, bytes]) -> str:
    return SubmittedFiles(dict(files)).digest


def digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _of_files(paths: Iterable[Path]) -> list[tuple[str, str]]:
    """Each file's name and content. The order of the paths tells files of one name apart."""
    hashed = [(x.name, hashlib.sha256(x.read_bytes()).hexdigest()) for x in sorted(paths)]
    return sorted(hashed, key=lambda file: file[0])
