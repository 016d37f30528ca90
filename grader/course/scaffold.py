"""Start a course, or a question in one."""

import keyword
import re
from pathlib import Path

from grader import files
from grader.course.building import build
from grader.course.folder import CONFIG, Course, default_db_url
from grader.errors import GraderError

TEMPLATES = Path(__file__).parent / "templates"
STARTERS = {"course.toml": "course.toml", CONFIG: f"{CONFIG}.txt", ".gitignore": "gitignore.txt"}


def init(folder: Path, only: list[str] | None = None) -> Course:
    """Make a course, and build the bundled assignments or `only` some of them."""
    default_db_url(folder.resolve())  # refuses an unusable path before anything is written
    for name in ("course.toml", CONFIG):
        if (folder / name).exists():
            raise GraderError(
                f"{folder} already has a {name}. Choose another folder or, to finish an "
                "interrupted `grader init`, run `grader build` there."
            )
    for name, template in STARTERS.items():
        if not (folder / name).exists():
            files.write(folder / name, (TEMPLATES / template).read_bytes())
    course = Course(folder)
    build(course, only or course.generated)
    return course


def new_question(course: Course, kind: str, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII) or keyword.iskeyword(name):
        raise GraderError(
            f"{name!r} cannot name a question. Use a Python name, such as leaf_value."
        )
    path = course.root / "questions" / f"{name}.py"
    if path.exists():
        raise GraderError(f"{path} already exists. Choose another name.")
    files.write(path, (TEMPLATES / f"{kind}.py.txt").read_text().replace("NAME", name))
    return path
