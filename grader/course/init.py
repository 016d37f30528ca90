"""Start a course, or a question in one."""

import keyword
import re
from pathlib import Path

from grader import files
from grader.authoring.loading import bank
from grader.course.build import build
from grader.course.built_files import STEPS
from grader.errors import GraderError
from grader.store.configuration import CONFIG, load_config
from grader.store.folder import Course, default_db_url
from grader.store.settings import load_settings

TEMPLATES = Path(__file__).parent / "templates"
STARTERS = {"course.toml": "course.toml", CONFIG: f"{CONFIG}.txt", ".gitignore": "gitignore.txt"}


def bundled_assignments() -> list[str]:
    return list(load_settings(TEMPLATES).assignments)


def init(folder: Path, only: list[str] | None = None) -> Course:
    """Make a course, and build the bundled assignments or `only` some of them."""
    default_db_url(folder.resolve())  # refuses an unusable path before anything is written
    for name in ("course.toml", CONFIG):
        if (folder / name).exists():
            raise GraderError(
                f"{folder} already has a {name}. Choose another folder or, to finish an "
                "interrupted `grader init`, run `grader build` there."
            )
    _refuse_to_overwrite(folder.resolve())
    _ignore_students_work(folder / ".gitignore")
    for name in (CONFIG, "course.toml"):
        files.write(folder / name, (TEMPLATES / STARTERS[name]).read_bytes())
    course = Course(folder)
    build(course, only or course.generated)
    return course


def _refuse_to_overwrite(folder: Path) -> None:
    config = load_config(folder)
    config.CourseDirectory.solution_directory = "solutions"  # as in the config that we will write
    course = Course(folder, config)
    for assignment in bundled_assignments():
        for step in STEPS:
            if any((taken := course.path(step, assignment)).glob("*")):
                raise GraderError(
                    f"{taken} is not empty, and the bundled assignment {assignment} would "
                    "overwrite it. Rename it, or choose another folder."
                )


def _ignore_students_work(gitignore: Path) -> None:
    present = gitignore.read_bytes().splitlines() if gitignore.exists() else []
    rules = (TEMPLATES / STARTERS[".gitignore"]).read_text("utf-8").splitlines()
    if missing := [rule for rule in rules if rule.encode() not in present]:
        files.append(gitignore, "\n".join([*missing, ""]))


def new_question(course: Course, kind: str, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII) or keyword.iskeyword(name):
        raise GraderError(
            f"{name!r} cannot name a question. Use a Python name, such as leaf_value."
        )
    path = course.root / "questions" / f"{name}.py"
    if path.exists():
        raise GraderError(f"{path} already exists. Choose another name.")
    if name in bank():
        raise GraderError(
            f"The bank has a question {name}, and this one would take its place in every "
            f"assignment. Choose another name or, to edit that one, run `grader copy {name}`."
        )
    course.prepare_to_write()
    files.write(path, (TEMPLATES / f"{kind}.py.txt").read_text("utf-8").replace("NAME", name))
    return path
