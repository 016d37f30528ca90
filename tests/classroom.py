"""A real course to test in, and ways to act as its students and staff."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from grader import files
from grader.course.autograde import Options, autograde
from grader.course.init import init
from grader.notebooks.cells import dumps
from grader.store.folder import Course

BIN = Path(sys.executable).parent
TIGHT = "\n[limits]\ncell_seconds = 1.5\ncall_seconds = 0.3\nmemory_mb = 300\n"


class Classroom:
    def __init__(self, root):
        self.root = root

    def notebook(self, name="tasks", step="solutions", assignment="trees"):
        """An issued notebook, with each cell's source as one string."""
        notebook = json.loads((self.root / step / assignment / f"{name}.ipynb").read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
        return notebook

    def hand_in(self, student, content, name="tasks.ipynb", assignment="trees"):
        """`content` is a notebook, text or bytes."""
        path = self.root / "submitted" / student / assignment / name
        files.write(path, dumps(content) if isinstance(content, dict) else content)
        return path

    def hand_in_solutions(self, student, assignment="trees"):
        for path in (self.root / "solutions" / assignment).glob("*.ipynb"):
            self.hand_in(student, path.read_bytes(), path.name, assignment)

    def grade(self, assignment="trees", **options):
        """Grade in this process, which saves starting workers. Returns outcomes by student."""
        course = Course(self.root)
        students = course.students("submitted", assignment)
        outcomes = autograde(course, assignment, students, Options(**{"jobs": 0, **options}))
        return {outcome.student: outcome for outcome in outcomes}

    def result(self, student, assignment="trees"):
        path = self.root / "autograded" / student / assignment / "results.json"
        return json.loads(path.read_bytes())

    def scores(self, student, assignment="trees"):
        return {q: x["score"] for q, x in self.result(student, assignment)["questions"].items()}

    def page(self, student, name="tasks", assignment="trees"):
        return (self.root / "feedback" / student / assignment / f"{name}.html").read_text()

    def run(self, program, *args, check=True, **options):
        """Run `grader` or `nbgrader` as a user does."""
        options = {"cwd": self.root, "capture_output": True, "text": True, **options}
        done = subprocess.run([BIN / program, *map(str, args)], **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done


def edited(notebook, **sources):
    """A copy of `notebook` in which the cells with these ids hold new text."""
    assert sources.keys() <= {cell["id"] for cell in notebook["cells"]}
    cells = [x | {"source": sources.get(x["id"], x["source"])} for x in notebook["cells"]]
    return notebook | {"cells": cells}


def seeded(root):
    """Give a course-to-be a secret, so that every run of the tests draws the same variants."""
    files.write(root / ".grader" / "secret", "the same in every run")
    return root


@pytest.fixture(scope="session")
def built_course(tmp_path_factory, worker_id):
    """A course with `trees` built, made once for all test processes. Do not change it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "built"
    with FileLock(f"{root}.lock"):
        if not root.exists():
            draft = init(seeded(root.with_suffix(".draft")), ["trees"]).root
            with (draft / "course.toml").open("a") as settings:
                settings.write(TIGHT)
            draft.rename(root)
    return root


@pytest.fixture
def classroom(built_course, tmp_path):
    return Classroom(Path(shutil.copytree(built_course, tmp_path / "course")))
