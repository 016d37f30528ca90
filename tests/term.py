"""A course of three small questions, cheap enough to live through a term's events in."""

import base64
import contextlib
import io
import json
import random
import re
import shutil
import sqlite3
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from PIL import Image

from grader import cli
from grader.authoring.loading import load
from grader.course.build import build
from grader.course.init import STARTERS, TEMPLATES, new_question
from grader.course.simulate import filled, simulate
from grader.grading import assess
from grader.store.folder import Course
from grader.store.issued import IssuedVariants
from tests.classroom import Classroom, seeded

SETTINGS = """\
timezone = "Europe/Berlin"

[assignments.trees]
title = "Trees"
# deadline

[assignments.trees.notebooks]
exercises = ["leaf"]
tasks = ["leaf_value"]
"""
DEADLINE = 'due = "2027-03-01 23:59"\nlate = { percent_per_day = 10, grace_minutes = 5 }'
ESSAY = '\nex.written("Why?", points=4, rubric="RUBRIC-TEXT", model="MODEL-TEXT")\n'
# Its right answer depends on a module, and a student's on the setup cell and a data file too.
SCALE = """\
import sys
from pathlib import Path

from grader.authoring import Exercise, given

sys.path.insert(0, str(Path(__file__).parent))
from factors import FACTOR

ex = Exercise("Scale", "Scale <<size>>.", size=given(2, vary=range(3, 90)))
ex.setup("unit = 1")


@ex.part(points=2)
def scaled(size: int) -> int:
    "How large?"
    return FACTOR * size
"""
FULL = {"leaf": 3, "leaf_value": 2}

_template = []


def new_term(tmp_path_factory):
    """`leaf` is an exercise with a written answer, `leaf_value` a task, and `spare` unused."""
    if not _template:
        root = tmp_path_factory.mktemp("template")
        for name, template in STARTERS.items():
            shutil.copy(TEMPLATES / template, root / name)
        (root / "course.toml").write_text(SETTINGS)
        course = Course(seeded(root))
        new_question(course, "task", "leaf_value")
        new_question(course, "exercise", "spare")
        leaf = new_question(course, "exercise", "leaf")
        leaf.write_text(leaf.read_text().replace("range(2, 12)", "range(2, 15)") + ESSAY)
        build(course, ["trees"])
        _template.append(root)
    return Term(shutil.copytree(_template[0], tmp_path_factory.mktemp("term") / "course"))


class Term(Classroom):
    def grader(self, *args, fails=False):
        """What the command prints. It runs in this process, where a traceback fails the test.

        `fails` may be None, if either is right.
        """
        said, code = io.StringIO(), None
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(said),
            mock.patch.object(sys, "argv", ["grader", *map(str, args)]),
            mock.patch("grader.grading.call.open_pool", _here),
        ):
            try:
                cli.main()
            except SystemExit as stop:
                code = stop.code
        assert fails in (None, bool(code)), f"{said.getvalue()}{code}"
        return said.getvalue() + str(code or "")

    def change(self, file, old, new):
        path = self.root / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def set_deadline(self):
        self.change("course.toml", "# deadline", DEADLINE)

    def add_scale(self):
        """Call `forget_questions` after a change to its module, and when the test ends."""
        (self.root / "questions/scale.py").write_text(SCALE)
        (self.root / "questions/factors.py").write_text("FACTOR = 1\n")
        (self.root / "source/trees/data.txt").write_text("1")
        self.change("course.toml", '["leaf"]', '["scale", "leaf"]')
        self.grader("build")

    def scaled(self, owner=""):
        """An answer to `scale` that is right while its three factors agree."""
        size = re.search(r"Scale (\d+)", str(self.work(owner)))
        typed = f"scale_scaled = {size and size[1]} * unit * int(open('data.txt').read())"
        return {"scale_scaled": typed}

    def issue(self, *students, options=()):
        (self.root / "roster.csv").write_text("\n".join(["id", *students]))
        return self.grader("variants", "trees", "--roster", "roster.csv", *options)

    def work(self, owner="", *, kind="right", assignment="trees", **answers):
        """By file name, the notebooks of a simulated student who has `owner`'s version."""
        course = Course(self.root)
        syllabus, register = course.question_list(assignment), IssuedVariants(course, assignment)
        code = (register.groups | register.students).get(owner, register.shared)
        notebooks = {
            name: simulate(syllabus, name, register.variant(code), kind, random.Random(0))
            for name in syllabus.notebooks
        }
        return {f"{name}.ipynb": filled(x, answers) for name, x in notebooks.items()}

    def submit(self, student, work=None, *, at=None, assignment="trees", **answers):
        work = work or self.work(student, assignment=assignment, **answers)
        for name, content in (work | ({"timestamp.txt": at} if at else {})).items():
            self.hand_in(student, content, name, assignment)

    def sql(self, query, *values):
        with contextlib.closing(sqlite3.connect(self.root / "gradebook.db")) as db, db:
            return db.execute(query, values).fetchall()

    def mark(self, student, score, comment=None, cell="leaf_text"):
        """Write what Formgrader writes."""
        where = """WHERE cell_id IN (SELECT id FROM base_cell WHERE name = ?) AND notebook_id IN (
            SELECT n.id FROM submitted_notebook n JOIN submitted_assignment a
            ON a.id = n.assignment_id WHERE student_id = ?)"""
        marked = "manual_score = ?, needs_manual_grade = 0"
        self.sql(f"UPDATE grade SET {marked} {where}", score, cell, student)
        self.sql(f"UPDATE comment SET manual_comment = ? {where}", comment, cell, student)

    def gradebook(self):
        """By student and cell: automatic and manual score, flag, comment, penalty and time."""
        rows = self.sql("""
            SELECT student_id, b.name, auto_score, manual_score, needs_manual_grade, manual_comment,
                late_submission_penalty, timestamp
            FROM grade g JOIN base_cell b ON b.id = g.cell_id
            JOIN submitted_notebook n ON n.id = g.notebook_id
            JOIN submitted_assignment a ON a.id = n.assignment_id
            LEFT JOIN base_cell s ON s.name = b.name AND s.notebook_id = b.notebook_id
                AND s.type = 'SolutionCell'
            LEFT JOIN comment c ON c.cell_id = s.id AND c.notebook_id = n.id""")
        return {row[:2]: row[2:] for row in rows}

    def totals(self):
        """Each student's exported mark, or None if it is left blank."""
        self.grader("export", "trees")
        rows = (self.root / "reports/trees/grades.csv").read_text().splitlines()[1:]
        return {x[0]: float(x[2]) if x[2] else None for x in (row.split(",") for row in rows)}

    def files(self, *folders):
        paths = (path for folder in folders for path in (self.root / folder).rglob("*"))
        return {str(x.relative_to(self.root)): x.read_bytes() for x in paths if x.is_file()}

    def register(self):
        return json.loads((self.root / "issued/trees.json").read_bytes())


def forget_questions():
    """As when a command ends, for the commands that run in this process."""
    load.cache_clear()
    for assessor in getattr(assess._local, "warm", ()):
        assessor.marker = assessor.assignment.new_marker()
    if module := sys.modules.pop("factors", None):
        folder = Path(module.__file__).parent
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)  # it tells edits only by seconds
        sys.path[:] = [entry for entry in sys.path if entry != str(folder)]


def with_picture(work, colour, cell="leaf_text"):
    """The notebooks, with a picture of one colour pasted into a written answer."""
    picture = io.BytesIO()
    Image.new("RGB", (4, 4), colour).save(picture, "PNG")
    pasted = {
        "source": "![](attachment:image.png)",
        "attachments": {"image.png": {"image/png": base64.b64encode(picture.getvalue()).decode()}},
    }
    return {
        name: notebook
        | {"cells": [x | pasted if x["id"] == cell else x for x in notebook["cells"]]}
        for name, notebook in work.items()
    }


def _here(shared, **_):
    def try_each(function, items):
        return ((tag, function(shared, item)) for tag, item in items)

    return contextlib.nullcontext(SimpleNamespace(try_each=try_each))
