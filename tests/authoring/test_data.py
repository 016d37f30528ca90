"""Data files, public and hidden, used as docs/data.md says."""

import os
import pickle
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from grader import files
from grader.authoring import loading
from grader.authoring.data import data_file, reading
from grader.authoring.loading import blaming, load
from grader.course.assignments import load_assignment
from grader.course.build import build
from grader.course.built_files import strays
from grader.course.copy import copy_question
from grader.course.init import STARTERS, TEMPLATES
from grader.errors import GraderError
from grader.grading import grade
from grader.grading.assignment import calculation_of
from grader.grading.variants import Variant
from grader.judge.cases.candidates import encoded
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.examiner import Examiner
from grader.store.fingerprint import of_notebooks, of_question
from grader.store.folder import Course
from tests.classroom import edited, seeded
from tests.term import Term

GUIDE = (Path(__file__).parents[2] / "docs" / "data.md").read_text()
EXAMPLES = dict(re.findall(r"(?s)```python\n# questions/(\w+)\.py\n(.*?)```", GUIDE))
TOKEN = "7310562"  # the last digits of every hidden feature
READER = """\
from pathlib import Path
from grader.authoring import Exercise
ex = Exercise("Read", "Read it.")
@ex.part(points=1)
def value() -> int:
    "What does the file hold?"
    return int(Path({path!r}).read_text())
"""
SCORER = """\
from pathlib import Path
import numpy as np
from grader.authoring import Task, expect
SECRET = int(Path("hidden/n.txt").read_text())
task = Task("Echo", "Echo it.", cases=lambda draw: (SECRET,), count=1)
@task.solution
def echo(n: int) -> int:
    "Return n."
    return n
task.compare("compared", "It is right.", points=1)
task.holds("tested", "It is right.", lambda got, n: np.testing.assert_equal(got, n), points=1)
task.holds("own", "It is right.", lambda got, n: expect(got == n, "Our own words."), points=1)
"""


def course_of(root, tree, **assignments):
    tables = (f"[assignments.{name}.notebooks]\nwork = {x}\n" for name, x in assignments.items())
    for name, text in {"course.toml": "".join(tables), **tree}.items():
        files.write(root / name, text)
    shutil.copy(TEMPLATES / STARTERS["nbgrader_config.py"], root / "nbgrader_config.py")
    return Course(seeded(root))


def value_of(file):
    with blaming(file):
        return calculation_of(file, Variant())["value"]


def table(rows, digits=""):
    rng = random.Random(rows)
    labels = [rng.randrange(2) for _ in range(rows)]
    lines = [[*(f"{rng.gauss(2 * y, 1):.2f}{digits}" for _ in range(4)), str(y)] for y in labels]
    return "\n".join(["x0,x1,x2,x3,y", *map(",".join, lines)])


@pytest.mark.parametrize(
    ("place", "path"),
    [
        ("questions/q/public/sub/n.txt", "sub/n.txt"),
        ("questions/q/hidden/n.txt", "hidden/n.txt"),
        ("source/a/n.txt", "n.txt"),
    ],
)
def test_a_file_travels_with_its_question_and_an_edit_is_noticed(tmp_path, place, path):
    root, seen, start = tmp_path / "course", set(), Path.cwd()
    for number in (1, 2):
        tree = {"questions/q.py": READER.format(path=path), place: str(number)}
        course = course_of(root, tree, a=["q"])
        file = course.question("q")
        seen |= {of_question(course, file), of_notebooks(course, course.question_list("a"))}
        shutil.rmtree(root)
        assert value_of(pickle.loads(pickle.dumps(file))) == number
    assert len(seen) == 4
    assert Path.cwd() == start


def test_a_path_from_the_courses_folder_works_beside_data_files(tmp_path):
    tree = {"questions/q.py": READER.format(path="data/n.txt"), "data/n.txt": "5"}
    course = course_of(tmp_path, tree | {"source/a/data/other.txt": ""}, a=["q"])
    assert value_of(course.question("q")) == 5


def test_a_file_in_the_courses_folder_is_read_before_the_students_one_of_that_name(tmp_path):
    tree = {"questions/q.py": READER.format(path="data/n.txt"), "data/n.txt": "5"}
    course = course_of(tmp_path, tree | {"source/a/data/n.txt": "0"}, a=["q"])
    assert value_of(course.question("q")) == 5
    files.write(tmp_path / "questions/r.py", READER.format(path="data/n.txt"))
    files.write(tmp_path / "questions/r/public/data/n.txt", "7")
    assert value_of(course.question("r")) == 7


def test_assignments_that_give_a_question_different_files_keep_their_own_cases(tmp_path):
    tree = {f"source/{name}/n.txt": text for name, text in zip("abc", "121", strict=True)}
    tree["questions/q.py"] = READER.format(path="n.txt")
    course = course_of(tmp_path, tree, a=["q"], b=["q"], c=["q"])
    a, b, c = (course.question_list(name).files[0] for name in "abc")
    assert [value_of(file) for file in (a, b, c)] == [1, 2, 1]
    assert a.cases_for == c.cases_for != b.cases_for


def test_students_with_the_same_numbers_share_one_reading_of_a_file(tmp_path):
    tree = {"questions/q.py": READER.format(path="n.txt"), "questions/q/public/n.txt": "1"}
    file = course_of(tmp_path, tree).question("q")
    assert value_of(file) == 1
    assert calculation_of(file, Variant())["value"] == 1  # here, n.txt could not be found


READS_AND_WAITS = """\
from pathlib import Path
from grader.authoring.data import data_file, reading
with reading((data_file("hidden/labels", Path(), b"1"),), None):
    print(flush=True)
    input()
    assert Path("hidden/labels").read_text() == "1"
"""


def test_a_killed_process_leaves_its_files_only_until_the_next_one_reads_any(tmp_path):
    def reader():
        process = subprocess.Popen(
            [sys.executable, "-c", READS_AND_WAITS],
            env=os.environ | {"TMPDIR": str(tmp_path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        process.stdout.readline()
        return process

    unknown = tmp_path / "grader-data-with-no-lock"
    (unknown / "in use").mkdir(parents=True)
    living, killed = reader(), reader()
    killed.kill()
    killed.communicate()
    assert len(list(tmp_path.iterdir())) == 3
    for process in (reader(), living):
        process.communicate(b"\n")
        assert process.returncode == 0
    assert list(tmp_path.iterdir()) == [unknown]


@pytest.mark.parametrize("lost", ["hidden/n", "own", ".."])
def test_files_that_the_system_has_cleared_out_are_written_again(tmp_path, lost):
    given = (data_file("hidden/n", Path(), b"1", hidden=True),)
    (tmp_path / "own").write_text("2")
    with reading(given, tmp_path):
        path = Path(os.path.normpath(Path.cwd() / lost))
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    with reading(given, tmp_path):
        assert [Path(name).read_text() for name in ("hidden/n", "own")] == ["1", "2"]


def test_a_missing_file_is_reported_with_where_to_put_it(tmp_path):
    course = course_of(tmp_path, {"questions/q.py": READER.format(path="n.txt")})
    with pytest.raises(GraderError, match=r"(?s)q\.py, line 7: .*n\.txt.*questions/q/public/"):
        value_of(course.question("q"))


@pytest.mark.parametrize(
    ("other", "text", "says"),
    [
        ("questions/r/public/n.txt", "3", "differ"),
        ("questions/r/public/N.TXT", "3", "differ"),
        ("questions/r/public/n.txt/inner", "3", "differ"),
        ("questions/r/hidden/labels", "3", "differ"),
        ("source/a/n.txt", "3", "differ"),
        ("source/a/renamed", "2", "the same as"),
        ("questions/r/public/renamed", "2", "the same as"),
        ("source/a/hidden/more", "3", "its folder says hidden"),
        ("questions/r/public/r.py", READER, "holds a notebook or a question"),
    ],
)
def test_a_clash_or_a_leak_is_refused_before_anything_is_released(tmp_path, other, text, says):
    tree = {f"questions/{name}.py": READER.format(path="n.txt") for name in "qr"}
    tree |= {"questions/q/public/n.txt": "1", "questions/q/hidden/labels": "2", other: text}
    with pytest.raises(GraderError, match=says) as refusal:
        build(course_of(tmp_path, tree, a=["q", "r"]), ["a"])
    assert other in str(refusal.value)
    assert not (tmp_path / "release").exists()


def test_a_bundled_question_brings_its_files_and_so_does_its_copy(tmp_path, monkeypatch):
    tree = {"q.py": READER.format(path="hidden/n"), "q/hidden/n": "4", "q/public/rows": "5"}
    for name, text in tree.items():
        files.write(tmp_path / "bank/topic" / name, text)
    monkeypatch.setattr(loading, "BANK", tmp_path / "bank")
    course = course_of(tmp_path / "course", {}, a=["q"])
    assert value_of(course.question("q")) == 4
    assert [x.name for x in course.public_files("a")] == ["rows"]
    copy_question(course, "q")
    shutil.rmtree(tmp_path / "bank")
    assert value_of(course.question("q")) == 4
    assert [x.name for x in course.public_files("a")] == ["rows"]


def _raises(n):
    raise ValueError(n)


@pytest.mark.parametrize("code", [lambda n: 0, lambda n: -n, lambda n: [n], _raises])
def test_no_failed_check_shows_a_hidden_value(tmp_path, code):
    tree = {"questions/q.py": SCORER, "questions/q/hidden/n.txt": TOKEN}
    [task] = load(course_of(tmp_path, tree).question("q")).tasks
    cases = {check.name: [encoded(check, (int(TOKEN),))] for check in task.checks}
    marks = Examiner(task, cases).mark(Trusted(code))
    assert not any(mark["score"] for mark in marks.values())
    assert TOKEN not in str(marks)
    assert ("raised ValueError" in marks["own"]["message"]) == (code is _raises)


@pytest.mark.thorough
def test_copies_follow_their_originals_and_a_file_that_is_hidden_is_withdrawn(tmp_path):
    tree = {"questions/q.py": READER.format(path="n.txt"), "source/a/own.txt": "own"}
    tree |= {"questions/q/public/n.txt": "1", "questions/q/public/labels": "2"}
    course, term = course_of(tmp_path, tree, a=["q"]), Term(tmp_path)
    build(course, ["a"])
    shutil.rmtree(course.private / "built", ignore_errors=True)  # a clone has no .grader/
    files.write(tmp_path / "questions/q/public/n.txt", "3")
    files.write(tmp_path / "questions/q/hidden/labels", "2")
    (tmp_path / "questions/q/public/labels").unlink()
    (tmp_path / "source/a/own.txt").rename(tmp_path / "questions/q/hidden/own.txt")
    build(course, ["a"])
    steps = ("source", "release", "solutions")
    built = term.files(*steps)
    assert {x: built[x] for x in built if "work" not in x} == {f"{x}/a/n.txt": b"3" for x in steps}
    assert strays(course, "a") == []
    term.run("nbgrader", "generate_assignment", "a", "--force")
    assert term.files("release").keys() == {"release/a/n.txt", "release/a/work.ipynb"}


@pytest.mark.thorough
def test_the_examples_are_proved_and_grade_a_class_without_a_leak(tmp_path):
    tree = {f"questions/{name}.py": code for name, code in EXAMPLES.items()}
    tree |= {f"questions/{name}/public/train.csv": table(200) for name in EXAMPLES}
    tree["questions/classify/hidden/test.csv"] = table(60, TOKEN)
    root = course_of(tmp_path / "course", tree).root
    term = Term(root)
    assert "Proved: classify, leavers" in term.grader("verify", "--seeds", 4)
    course_of(root, {}, a=[*EXAMPLES])
    term.grader("build")
    (root / "roster.csv").write_text("id\nada")
    term.grader("variants", "a", "--roster", "roster.csv")

    solved = term.notebook("work", assignment="a")
    mean = "leavers_mean = df[df.y == 1].x0.mean()"
    bodies = {
        "guesses": "return [0] * len(rows)",
        "raises": "raise ValueError(rows)",
        "looks": "return list(pd.read_csv('hidden/test.csv').y)",
    }
    term.hand_in("right", edited(solved, leavers=mean), "work.ipynb", "a")
    term.hand_in("right", table(9), "train.csv", "a")
    for student, body in bodies.items():
        work = edited(
            solved, leavers="leavers_mean = df.x0.mean()", classify=f"def predict(rows): {body}"
        )
        term.hand_in(student, work, "work.ipynb", "a")
    term.run("grader", "autograde", "a", "--jobs", 1)
    term.grader("feedback", "a", "--solutions")
    term.grader("report", "a")
    assert term.scores("right", "a") == {"leavers": 1, "classify": 3}
    assert all(term.scores(x, "a") == {"leavers": 0, "classify": 0} for x in bodies)
    assert "Your accuracy is" in term.page("guesses", "work", "a")
    shown = term.files("source", "release", "solutions", "variants", "autograded", "feedback")
    assert [name for name, content in shown.items() if TOKEN.encode() in content] == []

    assignment = load_assignment(root, "a")
    for folder in ("questions", "source", "release"):
        shutil.rmtree(root / folder)
    assert grade(assignment, root / "submitted/right/a").score == 4
