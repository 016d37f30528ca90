"""Make course-0.1.0.tar.xz: a course in mid-term, as release 0.1.0 left it.

The archive stands for what users have stored, so never make it with later code:

    mkdir ../old && git archive e611d28 | tar -x -C ../old
    cd ../old && PYTHONPATH="$PWD" python "$OLDPWD/tests/upgrade/make_course.py"
"""

import re
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import grader
from grader import files
from grader.course.init import STARTERS, TEMPLATES
from tests.classroom import Classroom, edited, seeded
from tests.ordinary import HIDE, SOLVE, Ordinary, answer, check, manual

SETTINGS = """\
[assignments.week1.notebooks]
homework = ["ex2", "ex7", "ex8", "gini", "dice", "clamp"]

[assignments.own.notebooks]
homework = ["dice", "clamp"]
"""
ASSIGNMENTS = ("week1", "own", "ps")
WRONG = {
    "clamp": "def clamp(values, top):\n    return [x for x in values if x <= top]",
    "dice": "dice_miss = 7",
}


def start(course):
    for name, template in STARTERS.items():
        files.write(course.root / name, (TEMPLATES / template).read_bytes())
    files.write(course.root / "course.toml", SETTINGS)
    guide = (Path(grader.__file__).parents[1] / "docs" / "questions.md").read_text()
    for name in ("questions/dice.py", "questions/clamp.py"):
        files.write(course.root / name, re.search(f"(?s)# {name}\n(.*?)```", guide)[1])
    files.write(course.root / "roster.csv", "id,name\nada,Ada\nbob,Bob\ncy,Cy\n")
    course.run("grader", "build")
    course.run("grader", "variants", "week1", "--roster", "roster.csv")


def hand_in(course, student, version, **changes):
    """The notebook that was issued to `version`, filled in from its worked solution."""
    course.run("grader", "solution", "week1", version)
    solved = course.notebook("homework", "reports/week1/solutions", version)
    roles = {"answer": lambda cell: cell["source"], "written": lambda cell: "It is partly luck."}
    answers = {
        cell["id"]: roles[role](cell)
        for cell in solved["cells"]
        if (role := cell["metadata"]["exact_grader"]["role"]) in roles
    }
    issued = course.notebook("homework", "variants/week1", version)
    course.hand_in(student, edited(issued, **answers | changes), "homework.ipynb", "week1")


def set_ordinary(root):
    cells = [
        answer(
            "double", "def double(x):\n    " + SOLVE.format("return 2 * x").replace("\n", "\n    ")
        ),
        check("doubles", "assert double(2) == 4\n" + HIDE.format("assert double(3) == 6"), 2),
        manual("why", SOLVE.format("Because.")),
    ]
    ordinary = Ordinary(root).issue({"problems": cells})
    ordinary.submit("ada", {"double": "def double(x): return x + x", "why": "It adds x twice."})
    ordinary.submit("bob", {"double": "def double(x): return x * x"})


def mark_by_hand(root, marks):
    """As Formgrader does."""
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{root}/gradebook.db", "course") as book:
        for place, score, comment in marks:
            grade = book.find_grade(*place)
            grade.manual_score, grade.needs_manual_grade = score, False
            if comment:
                book.find_comment(*place).manual_comment = comment
        book.db.commit()


def pack(root):
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        database.execute("VACUUM")
    for folder in ("reports/week1/solutions", ".grader/hypothesis"):
        shutil.rmtree(root / folder, ignore_errors=True)
    with tarfile.open(Path(__file__).with_name("course-0.1.0.tar.xz"), "w:xz") as archive:
        for path in sorted(x for x in root.rglob("*") if x.is_file()):
            assert str(root).encode() not in path.read_bytes(), path
            entry = tarfile.TarInfo(str(path.relative_to(root)))
            entry.size = path.stat().st_size
            with path.open("rb") as content:
                archive.addfile(entry, content)


def main(root):
    course = Classroom(seeded(root))
    start(course)
    hand_in(course, "ada", "ada")
    hand_in(course, "bob", "bob", **WRONG)
    hand_in(course, "cy", "ada")
    solved = course.notebook("homework", assignment="own")
    course.hand_in("ada", solved, "homework.ipynb", "own")
    course.hand_in("bob", edited(solved, **WRONG), "homework.ipynb", "own")
    set_ordinary(root)
    for assignment in ASSIGNMENTS:
        course.run("grader", "autograde", assignment)
    assert course.result("cy", "week1")["status"] == "held"
    course.run("grader", "settle", "week1", "cy", "--variant", "carried")
    marks = [
        ((cell, "homework", "week1", student), 1.5, f"Say why, {student}.")
        for student in ("ada", "bob", "cy")
        for cell in ("ex7_text", "ex8_text")
    ]
    marks.append((("clamp_check", "homework", "week1", "bob"), 0.5, None))
    marks.append((("why", "problems", "ps", "ada"), 1, "Half of it."))
    mark_by_hand(root, marks)
    for assignment in ASSIGNMENTS:
        course.run("grader", "feedback", assignment)
        course.run("grader", "export", assignment)
    pack(root)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
