"""The self-check as it stands in a released notebook."""

import json
import linecache
import re
import shutil
import subprocess
import traceback
from functools import cache
from pathlib import Path

import pytest

from grader.authoring.data import reading
from grader.authoring.loading import bank, find
from grader.notebooks.compose import compose
from tests.classroom import Classroom
from tests.questions.proving import calculation, question

PASSES = "passes the public checks"
GINI = "def gini(labels):\n    return sum(a != b for a in labels for b in labels) / {}\n"
RIGHT = GINI.format("max(len(labels), 1) ** 2")


@cache
def forms(*names):
    return compose("course", "Course", "sheet", [calculation(name) for name in names], "shared")


def code_of(notebook, *roles):
    cells = notebook["cells"]
    return [x["source"] for x in cells if x["metadata"]["exact_grader"]["role"] in roles]


def opened(*questions, form="release"):
    """The variables of a notebook once it has been run, without its checks."""
    notebook, names = getattr(forms(*questions), form), {"__name__": "__main__"}
    for code in [code_of(notebook, "tool")[0], *code_of(notebook, "setup", "answer")]:
        exec(code, names)
    return names


@pytest.fixture
def check(capsys):
    def check(name, typed):
        names = opened(name)
        exec(compile(typed, "cell", "exec"), names)
        names["self_check"](name)
        return capsys.readouterr()

    return check


def asked(name):
    exercise = question(name)
    return [*map(exercise.variable, exercise.parts), *(task.name for task in exercise.tasks)]


@pytest.mark.parametrize("name", bank())
def test_every_stub_is_reported_as_unanswered(name, check):
    out, err = check(name, "")
    assert out == ""
    assert err.splitlines() == [f"✗ {x}: not answered yet" for x in asked(name)]


@pytest.mark.parametrize("name", bank())
def test_the_solution_and_every_listed_right_one_pass(name, capsys):
    public = tuple(x for x in find(name).data if not x.hidden)
    with reading(public, None):
        names = opened(name, form="solution")
    others = [{task.name: right} for task in question(name).tasks for right in task.rights]
    for other in [{}, *others]:
        names |= other
        with reading(public, None):
            names["self_check"](name)
        out, err = capsys.readouterr()
        assert err == "", other
        assert out.count("• ") == len(asked(name))


def test_a_wrong_number_is_read_back_like_a_right_one_and_gets_no_tick(check):
    out, _ = check("ex2", "ex2_gini_a = '3/16'; ex2_gini_b = 0.9")
    assert out == "• ex2_gini_a: read as 3/16\n• ex2_gini_b: read as 0.9\n"


def test_an_unreadable_answer_is_told_what_is_expected(check):
    _, err = check("ex2", "ex2_gini_a = 0,25; ex2_better = 'C'")
    assert "Write decimals with a point" in err
    assert """Expected one of "A", "B", but found 'C'""" in err


@pytest.mark.parametrize(
    "habit", ["from numpy import *", "list = str = type = print = map = re = Fraction = near = 0"]
)
def test_names_that_a_student_reuses_do_not_break_it(habit, check):
    assert "ex1_shares: read as (0, 1/2)" in check("ex1", f"{habit}\nex1_shares = 0, 0.5").out
    assert "not answered" in check("gini", habit).err


def test_its_cell_is_a_few_lines_in_an_editor_that_folds_nothing():
    lines = code_of(forms(*bank()).release, "tool")[0].splitlines()
    assert len(lines) < 15
    assert sum(len(line) > 100 for line in lines) == 1


def test_it_can_be_set_up_again_after_a_student_has_reused_built_in_names(capsys):
    names = opened("gini")
    exec(f"from re import *\nexec = globals = 0\n{RIGHT}", names)
    exec(code_of(forms("gini").release, "tool")[0], names)
    names["self_check"]("gini")
    assert PASSES in capsys.readouterr().out


def test_a_traceback_shows_its_lines():
    with pytest.raises(TypeError) as caught:
        opened("gini")["self_check"](["gini"])
    linecache.checkcache()
    last = traceback.extract_tb(caught.tb)[-1]
    assert last.filename == "<self_check selfcheck>"
    assert last.line == "elif question not in questions:"


def test_it_leaves_one_name_behind_and_may_be_set_up_again():
    names = {}
    for _ in range(2):
        exec(code_of(forms("gini").release, "tool")[0], names)
    assert names.keys() == {"__builtins__", "self_check"}


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("def gini(labels): return 0.5", "gini([0, 1, 1, 1]) returned 0.5, not 0.375."),
        ("def gini(labels): len(labels)", "returned None, not 0.375. Is a `return` missing?"),
        (GINI.format("len(labels) ** 2"), "gini([]) raised ZeroDivisionError: division by zero"),
        ("def gini(labels):\n    n = 0\n    return 1 / n", "\n    line 3:"),
        ("def gini(labels): assert not labels", "raised AssertionError"),
        ("def gini(labels): raise SystemExit", "raised SystemExit"),
        ("def gini(): return 0", "raised TypeError"),
        ("gini = 0.375", "is 0.375, not a function"),
        (RIGHT[:-1] + " * (5 not in labels)", "is just as mixed, but got another result"),
        (RIGHT[:-1] + " if 5 not in labels else 'x'", "'x', which is not of the form asked for"),
    ],
)
def test_a_faulty_function_is_told_the_call_and_the_cause(typed, told, check):
    assert told in check("gini", typed).err


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("ex8", "def compare(evaluate, *_): return evaluate('tree', 3, ['price'], [0], [1]) / 0"),
        ("out_of_fold", "def out_of_fold(model, xs, ys, _): return model(xs, ys, xs)[0] / 0"),
    ],
)
def test_a_failing_call_with_a_function_in_it_can_be_pasted(name, typed, capsys):
    names = opened(name)
    exec(f"{typed}\nself_check({name!r})", names)
    [call] = re.findall(r"(?m)^✗ \w+: (.*) raised ZeroDivisionError", capsys.readouterr().err)
    with pytest.raises(ZeroDivisionError):
        eval(call, names)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("('New', ' by_customer')", ("new", "by_customer")),
        ("'future, by_time'", ("future", "by_time")),
        ("('newer', 'by_time')", None),
        ("...", None),
    ],
)
def test_other_cells_can_have_an_answer_as_it_is_read_for_marking(typed, read):
    names = opened("ex8")
    exec(f"ex8_design = {typed}", names)
    assert names["self_check"].answer("ex8_design") == read


def test_prints_and_warnings_show_for_the_examples_only_and_fail_nothing(check):
    chatty = "import sys\n" + RIGHT.replace("    ", "    print('hm', file=sys.stderr)\n    ")
    out, err = check("gini", chatty)
    assert (out.count("hm"), PASSES in out, err) == (3, True, "")


def test_the_last_cell_lists_what_is_left_by_the_number_in_its_heading(capsys):
    names = opened("gini", "ex2", "best_split")
    exec(RIGHT + "ex2_gini_a = ex2_gini_b = ex2_gini_c = ex2_gini_d = 0\nself_check()", names)
    assert capsys.readouterr().out.splitlines() == [
        f"• gini: {PASSES}. Marking tries many more cases.",
        *(f"• ex2_gini_{split}: read as 0" for split in "abcd"),
        "Still to do in question 2: ex2_better, ex2_reason",
        "Still to do in question 3: best_split",
    ]


def test_the_last_cell_says_why_an_answer_that_was_given_is_still_to_do(capsys):
    exec("def gini(labels): return labels['no']\nself_check()", opened("gini"))
    said = capsys.readouterr().out
    assert said.startswith("✗ gini: ") and "TypeError" in said
    assert said.endswith("Still to do in question 1: gini\n")


def test_a_misspelt_question_is_told_the_real_ones(capsys):
    opened("gini")["self_check"]("Gini")
    assert "Try one of: gini" in capsys.readouterr().out


def test_it_gives_no_marks_under_stock_nbgrader(check, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(RuntimeError, match="gives no marks"):
        check("gini", RIGHT)


def find_python(version):
    """pyenv puts a stand-in on the PATH that fails unless that version is selected."""
    found = [*Path.home().glob(f".pyenv/versions/{version}.*/bin/python")]
    for python in filter(None, [*found, shutil.which(f"python{version}")]):
        if subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    return pytest.skip(f"Python {version} is not installed")


@pytest.mark.parametrize("version", ["3.10", "3.12", "3.13"])
@pytest.mark.parametrize("name", ["exercises", "tasks"])
def test_it_needs_only_the_standard_library_of_any_recent_python(version, name, built_course):
    script = "import json, sys\nnames = {}\nfor cell in json.load(sys.stdin): exec(cell, names)"
    command = [find_python(version), "-I", "-S", "-X", "utf8", "-c", script]

    def run(step):
        notebook = Classroom(built_course).notebook(name, step)
        cells = json.dumps(code_of(notebook, "tool", "setup", "answer", "check"))
        return subprocess.run(command, input=cells, capture_output=True, text=True, check=True)

    solved, blank = run("solutions"), run("release")
    assert solved.stderr == ""
    assert "Every answer can be read" in solved.stdout
    # Each answer is shown by its own self-check, and again by the last.
    assert 2 * blank.stderr.count("not answered yet") == solved.stdout.count("• ") > 0


def test_the_last_self_check_shows_the_value_that_will_be_marked(capsys):
    names = opened("ex2")
    for typed, asked_for in (("A", "ex2"), ("B", None)):
        names["ex2_better"] = typed
        capsys.readouterr()
        names["self_check"](asked_for)
    assert capsys.readouterr().out.splitlines()[:2] == [
        "• ex2_better: read as B",
        "! ex2_better has changed since its own self-check, which said: read as A",
    ]
