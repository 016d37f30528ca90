"""A course folder: its settings, nbgrader's directories and its lock."""

import glob
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from traitlets.config.loader import Config, LazyConfigValue

from grader import files
from grader.authoring.adapting import Adaptation
from grader.authoring.data import DataFile, data_file, digest_of, in_one_folder
from grader.authoring.loading import QuestionFile, find
from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.store.answer_files import may_hold_answers
from grader.store.configuration import CONFIG, load_config
from grader.store.deadlines import Deadline
from grader.store.ids import id_set
from grader.store.settings import load_settings
from grader.store.sharing import share_with_group
from grader.store.uploads import UploadStore
from grader.submissions.walking import escaped

PRIVATE = ".grader"
FORMAT = 1
LOCK_POLL = 0.01  # seconds. The server takes the lock for a few of these at a time
LOCK_PATIENCE = 1  # seconds, after which a command says what it waits for
NOT_COPIED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]  # nbgrader's default

_ESCAPE = re.compile(r"\\x([89a-f][0-9a-f])")


class Course:
    """Reads nbgrader's configuration without importing nbgrader, which alone takes seconds."""

    def __init__(self, folder: Path, config: Config | None = None) -> None:
        """Inside nbgrader, `folder` is the course's root and `config` is what nbgrader loaded."""
        folder = folder.resolve()
        signs = (CONFIG, "nbgrader_config.json", "course.toml", "source")
        if config is None and not any((folder / name).exists() for name in signs):
            raise GraderError(
                f"{folder} is not a course: it has no course.toml or {CONFIG}. "
                "Run this in the course's folder, or make one with `grader init DIR`."
            )
        self._folder = folder
        self.config = load_config(folder) if config is None else config
        self._directories = dict(self.config.CourseDirectory)
        self.root = folder / str(self._directories.get("root", "") if config is None else "")
        self.settings = load_settings(self.root)
        self.db_url = str(self._directories.get("db_url") or default_db_url(self.root))
        self.id = str(self._directories.get("course_id", ""))
        self.groupshared = bool(self._directories.get("groupshared"))

    def reload_config(self) -> None:
        self.config = load_config(self._folder)

    def reload_settings(self) -> None:
        self.settings = load_settings(self.root)

    def path(self, step: str, assignment: str, student: str = ".") -> Path:
        """Where nbgrader keeps an assignment at a step such as "source" or "autograded"."""
        structure = self._directories.get(
            "directory_structure", "{nbgrader_step}/{student_id}/{assignment_id}"
        )
        folder = self._directories.get(f"{step}_directory", step)
        place: str = structure.format(
            nbgrader_step=folder, student_id=student, assignment_id=assignment
        )
        path = self.root / place
        if step == "submitted" and _ESCAPE.search(student) and not os.path.lexists(path):
            return self.path(step, assignment, _unescaped(student))
        return path

    def students(self, step: str, assignment: str) -> list[str]:
        """Those who have a folder for `assignment` at `step`.

        No gradebook or sheet can hold an id that is not UTF-8, so its odd bytes are escaped.
        """
        head, _, tail = str(self.path(step, assignment, "\0")).partition("\0")
        suffix = tail.partition("/")[0]
        found = glob.glob(f"{glob.escape(head)}*{glob.escape(suffix)}")  # noqa: PTH207
        names = {path.removeprefix(head).removesuffix(suffix) for path in found}
        names = {escaped(name) for name in names if _may_exist(Path(head + name + tail))}
        return sorted(names - self.excluded)

    def as_in_submitted(self, assignment: str, student: str) -> str:
        """Work that came from macOS may be there under another spelling of the same id."""
        spellings = (unicodedata.normalize(form, student) for form in ("NFC", "NFD"))
        found = (x for x in spellings if self.path("submitted", assignment, x).exists())
        return next(found, student)

    def handed_in(self, assignment: str) -> list[str]:
        """Those who have work in submitted/, or an upload that is on its way there."""
        uploading = set(self.uploads.students_without("filing", assignment)) - self.excluded
        return sorted(id_set([*self.students("submitted", assignment), *uploading]))

    @property
    def uploads(self) -> UploadStore:
        return UploadStore(self.private / "uploads")

    @property
    def excluded(self) -> set[str]:
        """The students whom nbgrader's config leaves out of the course."""
        return set(self._directories.get("student_id_exclude", "").split(","))

    def submitters(self, assignment: str, wanted: Sequence[str] = ()) -> list[str]:
        """All who handed in, or the `wanted` ones as their folders spell them. Never empty."""
        students = self.handed_in(assignment)
        wanted = list(map(id_set(students).spelling, wanted))
        missing = [student for student in wanted if student not in students]
        if missing or not students:
            folder = self.path("submitted", assignment, missing[0] if missing else "<student>")
            raise GraderError(
                f"There is no {os.path.relpath(folder, self.root)}. Check the name, or collect or "
                "import the work."
            )
        return list(dict.fromkeys(wanted)) or students

    def unused_extensions(self, assignment: str) -> list[str]:
        """The ids that have an extension in course.toml and no work. They may be mistyped."""
        handed_in = id_set(self.students("submitted", assignment))
        return sorted(x for x in self.deadline(assignment).extensions if x not in handed_in)

    def option(self, section: str, name: str, default: Any) -> Any:
        """nbgrader's config may add to a default, as `c.CourseDirectory.ignore.append` does."""
        value = self.config[section].get(name, default)
        return value.get_value(default) if isinstance(value, LazyConfigValue) else value

    def supporting(self, assignment: str) -> dict[str, bytes]:
        """The instructor's own files beside the notebooks in source/, released as they are."""
        copies = self.data_copies(assignment)
        return {
            name: data
            for name, data in self._beside_notebooks(assignment).items()
            if name not in copies and not self._may_hold_answers(assignment, name, data)
        }

    def notebook_copies(self, assignment: str) -> dict[str, bytes]:
        """Copies and archives of notebooks and question files, which may hold answers."""
        found = self._beside_notebooks(assignment).items()
        return {x: data for x, data in found if self._may_hold_answers(assignment, x, data)}

    def data_copies(self, assignment: str, step: str = "source") -> set[str]:
        """The questions' public files as the last build copied them. An edited one is no copy."""
        folder = self.path(step, assignment)
        copied = read_store(self.data_copies_path(assignment)).get("files", {})
        return {
            name
            for name, digest in copied.items()
            if (path := folder / name).is_file() and digest_of(path.read_bytes()) == digest
        }

    def data_copies_path(self, assignment: str) -> Path:
        """It is kept in git with the copies, or a clone would take them for the instructor's."""
        return self.root / "issued" / "data" / f"{assignment}.json"

    def names_beside_notebooks(self, assignment: str, step: str) -> list[str]:
        folder = self.path(step, assignment)
        ignored = [*self.option("CourseDirectory", "ignore", NOT_COPIED), "*.ipynb"]
        paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
        return [
            str(path)
            for path in paths
            if not any(fnmatch(part, rule) for part in path.parts for rule in ignored)
        ]

    def _beside_notebooks(self, assignment: str) -> dict[str, bytes]:
        names = self.names_beside_notebooks(assignment, "source")
        return {name: (self.path("source", assignment) / name).read_bytes() for name in names}

    def _may_hold_answers(self, assignment: str, name: str, data: bytes) -> bool:
        return self.is_generated(assignment) and may_hold_answers(name, data)

    def is_generated(self, assignment: str) -> bool:
        listed = self.settings.assignments.get(assignment)
        return bool(listed and listed.notebooks)

    @property
    def generated(self) -> list[str]:
        return list(filter(self.is_generated, self.settings.assignments))

    def question_list(self, assignment: str) -> QuestionList:
        if not self.is_generated(assignment):
            raise GraderError(
                f"course.toml lists no notebooks for an assignment {assignment!r}. "
                f"It has: {', '.join(self.generated) or 'none'}."
            )
        found = self._questions_in(assignment)
        public = self._public_files(assignment, found)
        given = {file.name: self._with_files(file, assignment, public) for file in found}
        listed = self.settings.assignments[assignment].notebooks
        notebooks = {name: tuple(given[q] for q in listed[name]) for name in listed}
        due = self.deadline(assignment).due
        local_due = due and due.astimezone(self.settings.zone)
        return QuestionList(assignment, self.title(assignment), notebooks, local_due)

    def question(self, name: str) -> QuestionFile:
        """The question as the first assignment that lists it has it, or else on its own."""
        if assignment := self._first_to_list(name):
            return next(x for x in self.question_list(assignment).files if x.name == name)
        return self._adapted(name)

    def _adapted(self, name: str) -> QuestionFile:
        adaptation = self.settings.questions.get(name, Adaptation())
        return replace(find(name, self.root), adaptation=adaptation)

    def _questions_in(self, assignment: str) -> list[QuestionFile]:
        listed = self.settings.assignments[assignment].notebooks
        return [self._adapted(name) for names in listed.values() for name in names]

    def public_files(self, assignment: str) -> set[DataFile]:
        """All that students get beside generated notebooks: from source/ and from the questions."""
        return self._public_files(assignment, self._questions_in(assignment))

    def _public_files(self, assignment: str, questions: list[QuestionFile]) -> set[DataFile]:
        folder = self.path("source", assignment)
        own = [data_file(x, folder / x, data) for x, data in self.supporting(assignment).items()]
        brought = [x for question in questions for x in question.data]
        return {x for x in in_one_folder([*own, *brought]) if not x.hidden}

    def _with_files(
        self, file: QuestionFile, assignment: str, public: set[DataFile]
    ) -> QuestionFile:
        """A course's own question can read all that students get. A bundled one brings its own."""
        if not file.course:
            return file
        first = self._first_to_list(file.name) or assignment
        alike = first == assignment or self.public_files(first) == public
        data = sorted({*file.data, *public}, key=lambda x: x.name)
        return replace(file, data=tuple(data), cases_for="" if alike else assignment)

    def _first_to_list(self, question: str) -> str | None:
        for assignment in self.settings.assignments.values():
            if any(question in listed for listed in assignment.notebooks.values()):
                return assignment.name
        return None

    def title(self, assignment: str) -> str:
        listed = self.settings.assignments.get(assignment)
        return listed.title if listed else assignment

    def deadline(self, assignment: str) -> Deadline:
        listed = self.settings.assignments.get(assignment)
        return listed.deadline if listed else Deadline()

    @property
    def private(self) -> Path:
        """The folder for the secret and the hidden cases. Only uploads get here unlocked."""
        return self.root / PRIVATE

    def prepare_to_write(self) -> None:
        """Open the course to its group if it is shared, and make the private folder."""
        if self.groupshared:
            share_with_group(self.root, self.private, self.db_url)
        if not (self.private / ".gitignore").exists():
            self.private.mkdir(mode=0o700, exist_ok=True)
            files.write(self.private / ".gitignore", "*\n")  # so git ignores it in any repository

    def cases_path(self, question: str, cases_for: str = "") -> Path:
        return self.private / "cases" / cases_for / f"{question}.json"

    @contextmanager
    def locked(self, *, quietly: bool = False) -> Iterator[None]:
        """Only one command changes a course at a time. The system frees a killed one's lock."""
        self.prepare_to_write()
        try:
            self._lock.acquire(timeout=-1 if quietly else LOCK_PATIENCE, poll_interval=LOCK_POLL)
        except Timeout:
            print("Waiting for another grader command in this course to finish…", file=sys.stderr)
            self._lock.acquire(poll_interval=LOCK_POLL)
        try:
            yield
        finally:
            self._lock.release()

    @cached_property
    def _lock(self) -> FileLock:
        return FileLock(self.private / "lock", mode=0o660 if self.groupshared else 0o644)


def default_db_url(root: Path) -> str:
    """nbgrader does not quote the path. If we did, Formgrader would open another gradebook."""
    if odd := re.search(r"\?|%[0-9A-Fa-f]{2}", str(root)):
        raise GraderError(
            f"nbgrader cannot find a gradebook in {root}, because that path holds {odd[0]!r}. "
            "Rename the folder."
        )
    return f"sqlite:///{root}/gradebook.db"


def _unescaped(student: str) -> str:
    return _ESCAPE.sub(lambda byte: os.fsdecode(bytes.fromhex(byte[1])), student)


def _may_exist(path: Path) -> bool:
    """A folder that is closed to us may hold work, so its student must not vanish."""
    try:
        path.lstat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def read_store(path: Path) -> dict[str, Any]:
    """One of our own JSON files, or nothing if it is not there yet."""
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise GraderError(f"{path} is damaged ({error}). Restore it from a backup.") from None
    if stored.pop("format", FORMAT) != FORMAT:
        raise GraderError(f"{path} was written by a later version of grader. Upgrade.")
    return stored


def write_store(path: Path, stored: dict[str, Any]) -> None:
    files.write(path, json.dumps({"format": FORMAT, **stored}, indent=1) + "\n")
