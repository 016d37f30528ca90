"""Write ordinary nbgrader courses, and run nbgrader itself on them."""

import json
import multiprocessing
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from textwrap import dedent

from grader import files
from grader.notebooks.cells import KERNEL, bare, notebook
from grader.store.folder import Course
from tests.classroom import BIN, Classroom

SOLVE = "### BEGIN SOLUTION\n{}\n### END SOLUTION"
HIDE = "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"


def _cell(name, source, kind="code", points=None, **flags):
    marks = dict.fromkeys(("grade", "solution", "locked", "task"), False) | flags
    marks |= {"grade_id": name, "schema_version": 3}
    marks |= {} if points is None else {"points": points}
    return bare(kind, dedent(source).strip(), name) | {"metadata": {"nbgrader": marks}}


def given(name, source):
    return _cell(name, source, locked=True)


def answer(name, source):
    return _cell(name, source, solution=True)


def check(name, source, points=1):
    return _cell(name, source, points=points, grade=True, locked=True)


def manual(name, source, kind="markdown"):
    return _cell(name, source, kind, 2, grade=True, solution=True)


def task(name, source):
    return _cell(name, source, "markdown", 3, task=True, locked=True)


class Ordinary(Classroom):
    """One assignment of a course that has no course.toml."""

    def __init__(self, root, assignment="ps"):
        self.root, self.assignment = root, assignment

    def path(self, step, student="."):
        return Course(self.root).path(step, self.assignment, student)

    def issue(self, notebooks, beside={}, kernel=KERNEL):  # noqa: B006
        for name, cells in notebooks.items():
            whole = notebook(cells) | {"metadata": {"kernelspec": kernel}}
            files.write(self.path("source") / f"{name}.ipynb", json.dumps(whole))
        for name, text in beside.items():
            files.write(self.path("source") / name, text)
        self.nbgrader("generate_assignment", self.assignment)
        return self

    def submit(self, student, answers={}, *, without=(), beside={}, change=list):  # noqa: B006
        """Hand in the release with `answers` by cell. `change` may rework each list of cells."""
        folder = shutil.copytree(self.path("release"), self.path("submitted", student))
        for path in folder.glob("*.ipynb"):
            whole = json.loads(path.read_bytes())
            for cell in whole["cells"]:
                name = cell["metadata"].get("nbgrader", {}).get("grade_id")
                cell["source"] = dedent(answers.get(name, "")).strip() or cell["source"]
            path.write_text(json.dumps(whole | {"cells": change(whole["cells"])}))
        for name in without:
            (folder / name).unlink()
        for name, text in beside.items():
            files.write(folder / name, text)

    def twin(self):
        """A copy for nbgrader to grade."""
        return Ordinary(shutil.copytree(self.root, self.root.with_name("twin")), self.assignment)

    def grade(self, **options):
        return super().grade(self.assignment, **options)

    def result(self, student):
        return json.loads((self.path("autograded", student) / "results.json").read_bytes())

    def nbgrader(self, *args):
        """nbgrader's command, in a fork, which saves importing it each time."""
        from nbgrader.apps.nbgraderapp import main

        def command():
            os.chdir(self.root)
            os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
            os.environ.pop("PYTEST_CURRENT_TEST", None)  # or ipykernel captures no descriptor
            sys.stdout = sys.stderr = log
            sys.argv = ["nbgrader", *args]
            main()

        with tempfile.TemporaryFile("w+") as log:
            process = multiprocessing.get_context("fork").Process(target=command)
            process.start()
            process.join()
            log.seek(0)
            assert process.exitcode == 0, log.read()

    @contextmanager
    def gradebook(self):
        from nbgrader.api import Gradebook

        with Gradebook(Course(self.root).db_url, Course(self.root).id or "default_course") as book:
            yield book

    def marks(self, student):
        """By notebook and cell, the automatic score and whether a person has to look."""
        with self.gradebook() as book:
            return {
                (each.name, grade.name): (grade.auto_score, grade.needs_manual_grade)
                for each in book.find_submission(self.assignment, student).notebooks
                for grade in each.grades
            }

    def scores(self, student):
        return {cell: score for (_, cell), (score, _) in self.marks(student).items()}


def new_course(folder, config=""):
    files.write(folder / "course" / "nbgrader_config.py", f"c = get_config()\n{dedent(config)}")
    course = Course(folder / "course")
    files.write(Path(course.db_url.removeprefix("sqlite:///")), _empty_gradebook())
    return Ordinary(course.root)


@cache
def _empty_gradebook():
    """Made once, as nbgrader starts alembic for it, which takes seconds."""
    with tempfile.TemporaryDirectory() as folder:
        Ordinary(folder).nbgrader("db", "student", "list")
        return Path(folder, "gradebook.db").read_bytes()
