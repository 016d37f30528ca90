"""Our machine is not their mistake: one table of answers, in a generated and an ordinary course."""

import json
import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

import grader
from grader import files
from grader.grading.holds.causes import PYTHON
from grader.notebooks.cells import bare
from grader.submissions.history import History, history_of
from tests.classroom import edited
from tests.ordinary import HIDE, SOLVE, answer, check, manual, new_course
from tests.submissions.damage import new_classroom, worked

RIGHT = "1 - sum((labels.count(x) / len(labels)) ** 2 for x in set(labels)) if labels else 0"
NEWER = "3.99"


def gini(line="pass", result=RIGHT):
    return f"def gini(labels):\n    {line}\n    return {result}\n"


@dataclass(frozen=True)
class Work:
    """The answer's cell, a cell added above it, and what the saved notebook says of their run."""

    code: str
    above: str = ""
    counts: tuple = (1, 2, 3)  # of the added cell, the answer and its test
    raised: tuple = ("", "", "")
    python: str = NEWER


CLEARED = {"counts": (None, None, None), "python": ""}
ABSENT = (
    "`absent_bars` is not installed. Install it and grade again. "
    "If it is the student's own file, it was not handed in: add it instead."
)
BARS = gini("list(bar(labels))")
CAUGHT = "try: {}\nexcept ImportError: print('Install it.')"
HELD = {
    "import caught": (Work(gini("absent_bars.x"), CAUGHT.format("import absent_bars")), ABSENT),
    "import caught and no record": (
        Work(BARS, CAUGHT.format("from absent_bars import bar"), **CLEARED),
        ABSENT,
    ),
    "star caught": (Work(BARS, CAUGHT.format("from absent_bars import *")), ABSENT),
    "other failure caught": (
        Work(BARS, "import numpy as np\ntry: bar = np.ones(1).old\nexcept Exception: pass"),
        "library versions",
    ),
    "library": (Work("from absent_bars import bar\n" + BARS), ABSENT),
    "library installed above": (
        Work(BARS, "!pip install absent_bars\nfrom absent_bars import bar"),
        ABSENT,
    ),
    "library and no record": (Work("from absent_bars import bar\n" + BARS, **CLEARED), ABSENT),
    "library in the function": (Work(gini("import absent_bars"), **CLEARED), ABSENT),
    "library by a star": (Work(BARS, "from absent_bars import *"), ABSENT),
    "library like a slip": (Work(gini("nunpy.x"), "import nunpy"), "`nunpy` is not installed"),
    "removed function": (Work(gini("np.trapz([1])"), "import numpy as np"), "no `numpy.trapz`"),
    "removed function and no record": (
        Work(gini("np.trapz([1])"), "import numpy as np", **CLEARED),
        "no `numpy.trapz`",
    ),
    "removed name like a slip": (Work(gini("np.Inf"), "import numpy as np"), "no `numpy.Inf`"),
    "removed constant and no record": (
        Work(gini("np.NaN"), "import numpy as np", **CLEARED),
        "no `numpy.NaN`",
    ),
    "later function": (
        Work(gini("later(labels)"), "from itertools import later", **CLEARED),
        f"Python {PYTHON} has no `itertools.later`",
    ),
    "removed method": (Work(gini("np.ones(1).ptp()"), "import numpy as np"), "library versions"),
    "removed method, outside the function": (
        Work("import numpy as np\nspan = np.ones(1).ptp()\n" + gini("bool(span)")),
        "library versions",
    ),
    "removed method, after an early return": (
        Work(gini("if not labels: return 0\n    np.ones(1).ptp()"), "import numpy as np"),
        "library versions",
    ),
    "path on Colab": (Work(gini("bool(rows)"), "rows = open('/content/a.csv')"), "its path"),
    "path on Windows": (Work(gini("bool(rows)"), r"rows = open(r'C:\a.csv')"), "its path"),
    "removed option": (
        Work(gini("np.percentile([1], 5, old=1)"), "import numpy as np"),
        "library versions",
    ),
    "file not handed in": (Work(gini("bool(rows)"), "rows = open('mine.csv')"), "not handed in"),
    "module not handed in": (Work("# see mine.py\nfrom mine import gini"), "not handed in"),
    "refusal swallowed": (
        Work(gini("try: socket.socket()\n    except OSError: return -1"), "import socket"),
        "the network",
    ),
}
if sys.version_info < (3, 12):
    QUOTES = 'd = {"a": 1}\nprint(f"{d["a"]}")\n'
    HELD |= {
        "newer syntax": (Work(gini() + QUOTES, python="3.13"), "Python newer than 3.11"),
        "newer syntax and no record": (Work(gini() + QUOTES, **CLEARED), "Python newer than 3.11"),
        "batched": (Work(gini("itertools.batched"), "import itertools"), "`itertools.batched`"),
    }

WRONG = gini(result="0.123")
RAN_WRONG = {"raised": ("", "", "AssertionError")}
SLIPS = {
    "misspelt module": Work(gini("import nunpy"), **CLEARED),
    "misspelt function": Work(gini("math.sqtr(1)"), "import math", **CLEARED),
    "misspelt name": Work(gini("lables")),
    "invented function": Work(gini("math.avg"), "import math", raised=("", "", "AttributeError")),
    "invented in our Python": Work(
        gini("math.avg"), "import math", python=PYTHON, counts=(1, 3, 2)
    ),
    "library that they lacked too": Work(
        BARS, "from absent_bars import bar", raised=("ModuleNotFoundError", "", "NameError")
    ),
    "syntax error for them too": Work(gini("1 +"), raised=("", "SyntaxError", "NameError")),
    "syntax error and no record": Work(gini("1 +"), **CLEARED),
    "syntax error typed after the run": Work(gini("1 +")),
    "backslashes in a path": Work(gini(r"'C:\Users'"), **CLEARED),
    "raises on a hidden case": Work(gini("1 / len(labels)")),
    "spoilt after its test ran": Work(gini("labels.size"), counts=(1, 9, 3)),
    "uses a deleted cell": Work(gini("len(deleted)")),
    "uses a deleted cell, beside a caught import": Work(
        gini("len(deleted)"), CAUGHT.format("import absent_bars")
    ),
    "caught import that they lacked too": Work(
        BARS, CAUGHT.format("from absent_bars import bar"), raised=("", "", "NameError")
    ),
    "wrong": Work(WRONG, **RAN_WRONG),
    "wrong, beside a needless library": Work(
        gini("np.ones(1)", "0.123"), "import numpy as np\nimport absent_bars", **RAN_WRONG
    ),
    "wrong, on Colab": Work(
        WRONG, "from google.colab import drive\ndrive.mount('/content/drive')", **RAN_WRONG
    ),
    "wrong, with a fallback": Work(
        gini("bar(labels)", "0.123"),
        "try: from absent_bars import bar\nexcept ImportError: bar = list",
        **RAN_WRONG,
    ),
    "wrong, with a library that probes": Work(
        gini("import urllib3, importlib.metadata as m; m.version('numpy')", "0.123"), **RAN_WRONG
    ),
    "wrong, and async": Work(
        gini("asyncio.run(asyncio.sleep(0))", "0.1"), "import asyncio", **RAN_WRONG
    ),
}
FULL = {
    "needless library": Work(gini(), "import absent_bars"),
    "tqdm.auto": Work(
        gini("list(tqdm(labels[:1], disable=bool(labels)))"), "from tqdm.auto import tqdm"
    ),
    "store": Work(gini("kept"), "kept = 1\n%store kept\ndel kept\n%store -r kept"),
    "create_task": Work(
        gini("done"),
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0))\ndone = await task",
    ),
}
CLASS = {name: work for name, (work, _) in HELD.items()} | SLIPS | FULL


def saved(notebook, work, *, raises):
    """A self-check `raises` nothing, and names the error on stderr."""
    cells = edited(notebook, gini=work.code)["cells"]
    cells.insert([x["id"] for x in cells].index("gini"), bare("code", work.above, "above"))
    for name, count, error in zip(
        ("above", "gini", "gini_check"), work.counts, work.raised, strict=True
    ):
        output = {"output_type": "error", "ename": error}
        if name == "gini_check" and not raises:
            output = {"output_type": "stream", "name": "stderr", "text": f"✗ gini: raised {error}"}
        record = {"execution_count": count, "outputs": [output] if error else []}
        cells = [x | record if x["id"] == name else x for x in cells]
    return notebook | {"cells": cells, "metadata": {"language_info": {"version": work.python}}}


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    test = "assert gini([0, 1]) == 0.5\n" + HIDE.format("assert gini([]) == 0")
    cells = [answer("gini", SOLVE.format(gini())), check("gini_check", test)]
    return new_course(tmp_path_factory.mktemp("holds")).issue({"tasks": cells})


@pytest.fixture(
    scope="module", params=["ordinary", pytest.param("generated", marks=pytest.mark.thorough)]
)
def graded(request, tmp_path_factory):
    """By student, the outcome and whether the question has all its points."""
    if raises := request.param == "ordinary":
        room, assignment = request.getfixturevalue("ordinary"), "ps"
        notebook = room.notebook("tasks", "release", assignment)
    else:
        room = new_classroom(request.getfixturevalue("built_course"), tmp_path_factory)
        settings = room.root / "course.toml"
        settings.write_text(settings.read_text().partition("\n[limits]")[0])  # imports take time
        notebook, assignment = worked(room, "tasks"), "trees"
    for student, work in CLASS.items():
        room.hand_in(student, saved(notebook, work, raises=raises), assignment=assignment)
    found = {}
    for student, outcome in room.grade().items():
        marks = room.result(student)["questions"]["gini_check" if raises else "gini"]
        found[student] = outcome, marks["score"] == marks["max_score"]
    return found


@pytest.mark.parametrize("student", HELD)
def test_marks_lost_to_this_machine_hold_the_work_with_one_cause(graded, student):
    outcome, _ = graded[student]
    assert outcome.status == "held"
    [cause] = outcome.causes
    assert HELD[student][1] in cause


@pytest.mark.parametrize("student", SLIPS)
def test_a_plain_slip_is_graded(graded, student):
    outcome, full = graded[student]
    assert (outcome.status, full) == ("graded", False), outcome.notices


@pytest.mark.parametrize("student", FULL)
def test_what_works_in_jupyter_earns_full_marks_and_is_not_held(graded, student):
    outcome, full = graded[student]
    assert (outcome.status, full) == ("graded", True), outcome.notices


@pytest.fixture
def other(ordinary, tmp_path):
    """The ordinary course with no submissions."""
    course = new_course(tmp_path)
    source = json.loads((ordinary.path("source") / "tasks.ipynb").read_bytes())
    return course.issue({"tasks": source["cells"]})


@pytest.mark.thorough
def test_a_value_that_was_right_for_the_student_holds_unless_they_edited_the_test(other):
    notebook = saved(other.notebook("tasks", "release", "ps"), Work(WRONG), raises=True)
    other.hand_in("passed", notebook, assignment="ps")
    other.hand_in("edited", edited(notebook, gini_check="pass"), assignment="ps")
    assert {x.student: x.status for x in other.grade().values()} == {
        "passed": "held",
        "edited": "graded",
    }


@pytest.mark.thorough
def test_a_figure_that_only_this_machine_cannot_draw_holds_the_work(tmp_path):
    course = new_course(tmp_path).issue({"tasks": [manual("plot", SOLVE.format("1"), "code")]})
    course.submit("library", {"plot": "import absent_bars\nabsent_bars.plot()"})
    course.submit("slip", {"plot": "plto()"})
    course.submit("blank")
    assert {x.student: list(x.causes) for x in course.grade().values() if x.status == "held"} == {
        "library": [ABSENT]
    }


@pytest.mark.thorough
def test_feedback_gives_the_error_behind_an_undefined_name_and_names_a_changed_file(tmp_path):
    cells = [answer("load", SOLVE.format("rows = 1")), check("loaded", "assert rows")]
    course = new_course(tmp_path).issue({"tasks": cells}, {"a.csv": "1\n", "b.csv": "1\n"})
    course.submit("ada", {"load": "rows = 1 / 0"}, beside={"a.csv": "2\n", "b.csv": b"1\r\n"})
    course.grade()
    result = course.result("ada")
    assert "ZeroDivisionError" in result["questions"]["loaded"]["parts"]["loaded"]["message"]
    assert result["notices"] == ["a.csv is not as handed out. Code ran with the course's."]


@pytest.mark.thorough
def test_text_on_stderr_holds_if_the_student_saw_none(tmp_path):
    cells = [answer("gini", SOLVE.format(gini())), check("gini_check", "assert gini([]) == 0")]
    course = new_course(tmp_path).issue({"tasks": cells})
    code = gini("print(1, file=sys.stderr)")
    for student, said in ("quiet", ""), ("loud", "1"):
        work = Work(code, "import sys", raised=("", "", said))
        notebook = saved(course.notebook("tasks", "release", "ps"), work, raises=False)
        course.hand_in(student, notebook, assignment="ps")
    statuses = {x.student: x.status for x in course.grade().values()}
    assert statuses == {"quiet": "held", "loud": "graded"}


@pytest.mark.thorough
def test_the_summary_counts_a_cause_and_its_remedy_works(other, tmp_path):
    """The library is installed in an environment of the test's own."""
    venv, ours = tmp_path / "venv", sysconfig.get_path("purelib")
    subprocess.run([sys._base_executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = venv / "lib" / f"python{PYTHON}" / "site-packages"
    (packages / "libraries.pth").write_text(ours)
    (venv / "share").symlink_to(ours)  # which makes them readable
    notebook = other.notebook("tasks", "release", "ps")
    for student in ("library", "library installed above", "file not handed in"):
        other.hand_in(student, saved(notebook, CLASS[student], raises=True), assignment="ps")

    def autograde():
        command = [venv / "bin" / "python", "-c", "from grader.cli import main; main()"]
        env = os.environ | {"PYTHONPATH": str(Path(grader.__file__).parents[1])}
        command += ["autograde", "ps", "--jobs", "1"]
        return subprocess.check_output(command, cwd=other.root, env=env, text=True)

    said = autograde()
    assert f"\n2 held: {ABSENT}\n1 held: A file that the student had was not handed in." in said
    files.write(packages / "absent_bars.py", "bar = list")
    files.write(other.path("submitted", "file not handed in") / "mine.csv", "")
    assert "ps: 3 graded, 0 held, 0 refused. Mean automatic mark: 1.0." in autograde()


@pytest.mark.parametrize("junk", [None, 1, "x", [1, None], {"a": []}, [{"ename": [], "text": 1}]])
def test_a_damaged_record_is_read_as_far_as_it_goes(junk):
    cell = {"cell_type": "code", "outputs": junk, "metadata": junk, "execution_count": 4}
    assert history_of(cell, {"metadata": {"language_info": junk}}) == History(ran=True, count=4)


def test_colab_records_a_run_without_a_count():
    cell = {"cell_type": "code", "metadata": {"executionInfo": {"status": "ok"}}}
    assert history_of(cell, {}).ran
