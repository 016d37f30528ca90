"""The same simulated class, graded by `nbgrader autograde` and by us."""

import csv
import json
from datetime import timedelta
from pathlib import Path
from textwrap import indent
from types import SimpleNamespace
from warnings import catch_warnings

import nbgrader
import pytest
from nbconvert import HTMLExporter
from nbgrader.server_extensions.formgrader.handlers import template_path

from grader import files
from grader.notebooks.cells import bare, notebook
from tests.ordinary import (
    HIDE,
    SOLVE,
    Ordinary,
    answer,
    check,
    given,
    manual,
    new_course,
    task,
)

pytestmark = pytest.mark.thorough  # nbgrader starts a kernel for each student

GUIDE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"
CONFIG = """
    import os
    here = os.path.dirname(__file__)
    c.CourseDirectory.source_directory = "master"
    c.CourseDirectory.release_directory = "handed out"
    c.CourseDirectory.submitted_directory = "inbox"
    c.CourseDirectory.autograded_directory = "marked"
    c.CourseDirectory.feedback_directory = "returned"
    c.CourseDirectory.db_url = f"sqlite:///{here}/marks.db"
    c.CourseDirectory.ignore.append("*.private")
    c.IncludeHeaderFooter.header = "header.ipynb"
    c.IncludeHeaderFooter.footer = "footer.ipynb"
    c.Autograde.exclude_overwriting = {"ps": ["theirs.py"]}
    c.AssignLatePenalties.plugin_class = "hourly.Hourly"
    c.Execute.timeout = 5
    c.IgnorePattern.enabled = True
    c.IgnorePattern.pattern = "progress"
"""
HOURLY = """
from nbgrader.plugins import BasePlugin
class Hourly(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late / 3600
"""
BESIDE = {
    "data/rows.csv": "x,y\n1,2\n2,4\n3,9\n",
    "tools.py": "def close(a, b):\n    return abs(a - b) < 1e-9\n",
    "theirs.py": "N = 0\n",
    "plan.private": "",
    "autotests.yml": (GUIDE / "autotests.yml").read_text(),
}
UNITTEST = """
    import io, unittest
    class Cases(unittest.TestCase):
        def test_it(self):
            self.assertEqual(double(2), 4)
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(Cases)
    assert unittest.TextTestRunner(io.StringIO()).run(suite).wasSuccessful()
"""
FIRST = [
    given("setup", "%matplotlib inline\nimport numpy as np, pandas as pd, tools, sys, os"),
    given("read", "import matplotlib.pyplot as plt\nrows = pd.read_csv('data/rows.csv')"),
    answer("mean", SOLVE.format("mean = rows.y.mean()")),
    check("with_helper", "assert tools.close(mean, 5)"),
    answer("spread", "spread = None\n" + SOLVE.format("spread = np.ptp(rows.y)")),
    check("with_numpy", "np.testing.assert_allclose(spread, 7)"),
    answer("draw", SOLVE.format("ax = rows.plot(x='x')")),
    check("plot", "assert ax.get_xlabel() == 'x'\nax.figure"),
    answer("save", SOLVE.format("os.makedirs('out/empty')\nrows.head(2).to_csv('out/top.csv')")),
    check("shell", "lines = !cat out/top.csv\n!rm data/rows.csv\nassert len(lines) == 3"),
    check("bash", "%%bash\ntest -f out/top.csv"),
    manual("why", "Because."),
    task("tidy", "Keep the code tidy."),
]
SECOND = [
    given("imports", "import multiprocessing as mp, os, sys, time"),
    check("passed_on", "assert os.listdir('out/empty') == []\nopen('out/top.csv')"),
    check("removed", "assert not os.path.exists('data/rows.csv')"),
    check("ignored", "assert not os.path.exists('plan.private')"),
    check("header", "assert FROM_HEADER and os.environ['NBGRADER_EXECUTION'] == 'autograde'"),
    check("own_module", "import theirs\nassert theirs.N == 1"),
    answer("double", "def double(x):\n" + indent(SOLVE.format("return 2 * x"), "    ")),
    check("history", "assert '2 * x' in _i and 'def double' in In[-2]"),
    check("hidden", "assert double(1) == 2\n" + HIDE.format("assert double(-7351) == -14702")),
    check("all_hidden", HIDE.format("assert double(0.5) == 1")),
    check("partial", "sum(double(x) == 2 * x for x in (-1, 1, 2)) / 3", 1),
    check("semicolon", "0.5;"),
    check("negative", "-1"),
    check("text", "'0.5'"),
    check("prints_as_number", "type('Score', (), {'__repr__': lambda _: '0.25'})()"),
    check("timed", "%%time\nassert double(-1) == -2\n0.5"),
    check("captured", "%%capture\nassert double(-1) == -2"),
    check("quiet_unittest", UNITTEST),
    check("loud_unittest", "unittest.main(argv=[''], exit=False);"),
    check("stderr", "if double(-1) != -2: print('no', file=sys.stderr)"),
    check("stderr_of_program", "if double(-1) != -2: os.system('echo no >&2; sleep 1')"),
    check("harmless", "print('progress', file=sys.stderr)"),
    check("harmless_and_not", "for x in 'progress', 'no': print(x, file=sys.stderr, flush=True)"),
    check("pool", "with mp.Pool(2) as p: assert p.map(double, [-1]) == [-2]"),
    check("reads_notebook", "assert 'def double' in open('second.ipynb').read()"),
    check("slow", "assert double(99) == 198"),
    check("after_slow", "assert double(3) == 6"),
    manual("by_hand", SOLVE.format("print(1)"), "code"),
    manual("left_blank", SOLVE.format("print(1)"), "code"),
]
THIRD = [  # nbgrader runs this one to write its tests
    answer("squares", SOLVE.format("squares = [1, 4]")),
    check("auto", "### AUTOTEST squares\n### HASHED AUTOTEST sum(squares)", 2),
]
RIGHT = {
    "squares": "squares = [x * x for x in (1, 2)]",
    "mean": "mean = rows.y.mean()",
    "spread": "spread = 7",
    "draw": "ax = rows.plot(x='x')",
    "save": "os.makedirs('out/empty')\nrows.head(2).to_csv('out/top.csv')",
    "why": "It follows from the rows.",
    "double": "def double(x):\n    return 2 * x",
    "by_hand": "print(2)",
}
WRONG = {
    "squares": "squares = [4, 1]",
    "mean": "mean = rows.y.median()",
    "spread": "spread = (",
    "draw": "ax = rows.plot(x='y')",
    "double": "def double(x):\n    if x == 99: time.sleep(99)\n    return abs(x + x)",
}


def stripped(cells):
    return [bare(x["cell_type"], x["source"], f"new-{n}") for n, x in enumerate(cells)]


def contents(root, *names):
    paths = [path for name in names for path in (root / name, *(root / name).rglob("*"))]
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    ours = new_course(tmp_path_factory.mktemp("ordinary"), CONFIG)
    files.write(ours.root / "hourly.py", HOURLY)
    for name, cell in ("header", bare("code", "FROM_HEADER = 1", "h")), ("footer", given("f", "1")):
        files.write(ours.root / f"{name}.ipynb", json.dumps(notebook([cell])))
    ours.issue({"first": FIRST, "second": SECOND, "third": THIRD}, BESIDE)
    late = {"timestamp.txt": "2027-03-01 15:00:00 UTC"}
    ours.submit("right", RIGHT, beside=late | {"theirs.py": "N = 1"})
    ours.submit("wrong", WRONG, beside=late | {"tools.py": "close = lambda a, b: True"})
    ours.submit("blank", without=["first.ipynb", "third.ipynb"])
    with ours.gradebook() as book, catch_warnings(action="ignore"):  # nbgrader's, of SQLAlchemy
        book.update_or_create_assignment("ps", duedate="2027-03-01 12:00:00 UTC")
        book.add_student("right")
        book.add_submission("ps", "right").extension = timedelta(hours=2)
        book.db.commit()
    theirs = ours.twin()
    theirs.nbgrader("autograde", "ps")
    ours.submit("stripped", RIGHT, beside={"theirs.py": "N = 1"}, change=stripped)
    own = "master", "handed out", "inbox", "nbgrader_config.py", "hourly.py"
    before = contents(ours.root, *own)
    outcomes = ours.grade()
    unchanged = contents(ours.root, *own) == before
    return SimpleNamespace(ours=ours, theirs=theirs, outcomes=outcomes, unchanged=unchanged)


@pytest.mark.parametrize("student", ["right", "wrong", "blank"])
def test_every_cell_gets_nbgraders_mark(graded, student):
    assert graded.outcomes[student].status == "graded", graded.outcomes[student].notices
    assert graded.ours.marks(student) == graded.theirs.marks(student)


def test_the_comparison_covers_passes_and_failures(graded):
    right, wrong = graded.ours.scores("right"), graded.ours.scores("wrong")
    zeros = {"loud_unittest", "harmless_and_not", "left_blank"}
    assert {name for name in right if right[name] == 0} == zeros
    assert (wrong["partial"], wrong["slow"], wrong["after_slow"]) == (2 / 3, 0, 1)


def test_stripped_metadata_costs_nothing_though_the_stubs_read_alike(graded):
    assert graded.ours.marks("stripped") == graded.ours.marks("right")


def test_the_courses_files_stay_as_they_were(graded):
    assert graded.unchanged
    assert not (graded.ours.root / "course.toml").exists()


def test_nbgraders_export_shows_the_same_totals_and_late_penalties(graded):
    def exported(course):
        course.nbgrader("export")
        rows = csv.DictReader((course.root / "grades.csv").read_text().splitlines())
        return {row["student_id"]: row for row in rows if row["student_id"] != "stripped"}

    rows = exported(graded.ours)
    assert rows == exported(graded.theirs)
    assert [rows[x]["late_submission_penalty"] for x in ("right", "blank")] == ["3.0", "0.0"]


def test_our_export_leaves_blank_what_staff_have_still_to_mark(graded):
    assert "Left blank: right" in graded.ours.run("grader", "export", "ps").stdout


def test_formgrader_shows_the_cells_and_their_outputs(graded):
    exporter = HTMLExporter(template_name="formgrade", extra_template_basedirs=[template_path])
    resources = {"index": 0, "total": 1, "base_url": "", "submission_id": "x", "student": "right"}
    path = graded.ours.path("autograded", "right") / "first.ipynb"
    page, _ = exporter.from_filename(path, resources=resources)
    for text in ('id="with_numpy"', 'id="why"', 'id="tidy"', "image/png", RIGHT["why"]):
        assert text in page


def test_nbgraders_feedback_has_the_marks_and_no_hidden_test(graded):
    ours = graded.ours
    ours.nbgrader("generate_feedback", "ps", "--force", "--student", "wrong")
    page = (ours.path("feedback", "wrong") / "second.html").read_text()
    assert "Score: 0.0 / 1.0" in page
    assert "7351" not in page


@pytest.mark.parametrize("autotest", [False, True])
def test_the_quickstart_course_gets_nbgraders_marks(tmp_path, autotest):
    Ordinary(tmp_path).nbgrader("quickstart", "course", *["--autotest"] * autotest)
    ours = Ordinary(tmp_path / "course", "ps1").issue({})
    source = json.loads((ours.path("source") / "problem1.ipynb").read_bytes())["cells"]
    marks = [(cell["metadata"].get("nbgrader", {}), "".join(cell["source"])) for cell in source]
    ours.submit("right", {x["grade_id"]: text for x, text in marks if x.get("solution")})
    ours.submit("wrong", {"squares": "squares = lambda n: [1]"}, without=["problem2.ipynb"])
    theirs = ours.twin()
    theirs.nbgrader("autograde", "ps1")
    ours.run("grader", "autograde", "ps1", "--jobs", 1)
    for student in ("right", "wrong"):
        assert ours.marks(student) == theirs.marks(student)
    assert ours.scores("right")["correct_squares"] == 1


@pytest.mark.parametrize("program", ["grader", "nbgrader"])
def test_ordinary_and_generated_assignments_stand_in_one_course(classroom, program):
    cells = [
        answer("n", SOLVE.format("n = 1")),
        check("a", "assert n"),
        check("b", HIDE.format("1 / (n - 2)")),
    ]
    ordinary = Ordinary(classroom.root).issue({"old": cells})
    ordinary.submit("ada", {"n": "n = 2"})
    classroom.hand_in("ada", classroom.notebook())
    for assignment in ("ps", "trees"):
        if program == "grader":
            classroom.grade(assignment)
        else:
            ordinary.nbgrader("autograde", assignment)
    ordinary.nbgrader("generate_feedback", "ps", "--force")
    assert ordinary.scores("ada") == {"a": 1, "b": 0}
    assert (ordinary.path("feedback", "ada") / "old.html").exists()
    assert Ordinary(classroom.root, "trees").scores("ada")["gini_check"] > 0
