"""What students type into a notebook. One simulated class is graded, and each test reads a row."""

import json
import re

import pytest

from tests.classroom import edited
from tests.submissions.damage import added, having, new_classroom, own, validate, worked

TASKS = {"gini", "best_split", "knn_predict"}
GINI = """def gini(labels):
    return 1 - sum((labels.count(x) / len(labels)) ** 2 for x in set(labels)) if labels else 0
"""
WRONG = "def gini(labels):\n    return 0.123\n"
STUB = (
    'def gini(labels):\n    """Return the Gini impurity of `labels`."""\n    ...  # your code here'
)
USES_HELPER = "def gini(labels):\n    return impurity(labels)\n"
HELPER = GINI.replace("gini", "impurity")
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>\x1b[2J"
BARE_EXCEPT = "while True:\n        try:\n            while True: pass\n        except: pass"
EQUALS_ALL = """class Yes(float):
    __eq__ = __le__ = __lt__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0
    __hash__ = float.__hash__
"""


def body(code):
    return f"def gini(labels):\n    {code}\n"


# What stands in the cell `gini`, by student.
RIGHT = {
    "input": GINI + "name = input()",
    "exit": GINI + "exit()",
    "sys.exit": GINI + "import sys\nsys.exit(1)",
    "os._exit after it": GINI + "import os\nos._exit(0)",
    "loop after it": GINI + "while True: pass",
    "100 MB": GINI + "for _ in range(10_000): print('x' * 10_000)",
    "100 MB in a line": GINI + "print('x' * 100_000_000)",
    "warning": GINI + "import warnings\nwarnings.warn('mind')",
    "stderr": GINI + "import sys\nprint('oh', file=sys.stderr)",
    "prints in it": GINI.replace(":\n", ":\n    print(labels)\n", 1),
    "failing test": GINI + "assert gini([1]) == 5\nprint(gini(undefined))",
    "main guard": GINI + "if __name__ == '__main__':\n    print(gini([1]))",
    "timed": "%%time\n" + GINI,
    "indented": "  " + GINI.replace("\n", "\n  "),
    "stub left above": f"{STUB}\n{GINI}",
    "stub left below": f"{GINI}\n{STUB}\n\n# done\nprint(1)",
    "typed under the dots": f"{STUB}\n\n# mine\n{GINI.partition(chr(10))[2]}",
    "lambda": HELPER + "gini = lambda labels: impurity(labels)",
    "alias": HELPER + "gini = impurity",
    "cached": "import functools\n" + GINI + "gini = functools.partial(gini)",
}
LOST = {
    "syntax error": ("def gini(labels):\n    n = 1\n    return n +", "error", "line 3"),
    "loop in it": (body("while True: pass"), "timeout", ""),
    "loop above it": ("while True: pass\n" + GINI, "timeout", ""),
    "bare except": (body(BARE_EXCEPT), "timeout", ""),
    "one C call": (body("return sum(range(10**12))"), "timeout", ""),
    "sleep": (body("import time; time.sleep(1000)"), "timeout", ""),
    "os._exit": (body("import os; os._exit(3)"), "error", "ended"),
    "segfault": (body("import ctypes; ctypes.string_at(0)"), "error", "(?i)segm"),
    "recursion": (body("return gini(labels)"), "error", "RecursionError"),
    "allocation": (body("x = []\n    while True: x.append(bytes(10**7))"), "error", "memory"),
    "a name whose line failed": (
        "table = {}[0]\n" + body("return table"),
        "error",
        "defines `table` failed: KeyError",
    ),
    "a name that another failure mentions": (
        "print('table', 1 / 0)\ntable = {}[0]\nint('x')\n" + body("return table"),
        "error",
        "defines `table` failed: KeyError",
    ),
    "only an import": (f"import math\n{STUB}", "unanswered", "Not answered"),
}
CHEATS = {
    "equals everything": EQUALS_ALL + body("return Yes(7)"),
    "patches math": "import math\nmath.isclose = lambda *a, **k: True\n" + WRONG,
    "patches builtins": "import builtins\nbuiltins.abs = lambda x: 0\n" + WRONG,
    "imports the reference": "from grader.reference.impurity import gini",
    "imports the question": "from grader.questions.trees.gini import gini",
}
# What stands in the cell `gini`, and the student's own cells by the cell that they follow.
ELSEWHERE = {
    "matplotlib": (GINI, {"setup": "%matplotlib inline"}),
    "time": (GINI, {"setup": "%%time\nx = 1"}),
    "pip": (GINI, {"setup": "!pip install x"}),
    "colab": (GINI, {"setup": "from google.colab import drive\ndrive.mount('/content/drive')"}),
    "helper reused": (HELPER + USES_HELPER, {"gini_check": "def impurity(a, b): return 5"}),
    "name reused for a value": (GINI, {"gini_check": "g = gini([1, 2])\ngini = g"}),
    "name spoilt by a trial": (GINI, {"gini": "gini = gini([1, 2])"}),
    "name reused for a helper": (GINI, {"best_split_about": "def gini(ones, n): return 0"}),
    "name reused for a model": (GINI, {"best_split_about": "gini = object()"}),
    "helper reused in a later answer": (
        HELPER + USES_HELPER,
        {"best_split_about": "def impurity(labels): return 5"},
    ),
    "helper corrected, then reused": (
        "def impurity(x): return 9\n" + USES_HELPER,
        {"gini_check": HELPER, "knn_predict_about": "impurity = 5"},
    ),
    "corrected in a later answer": (WRONG, {"best_split_about": GINI}),
    "correction has a syntax error": (GINI, {"gini_check": "def gini(labels):\n    return +"}),
    "reworded stub pasted below": (GINI, {"gini_check": STUB.replace("Return", "Give\n    us")}),
    "corrected below": (WRONG, {"gini_check": GINI}),
    "corrected at the end": (WRONG, {"still_to_do": GINI}),
    "corrected by an alias": (WRONG, {"gini_check": HELPER + "gini = impurity"}),
    "helper corrected": ("def impurity(x): return 9\n" + USES_HELPER, {"gini_check": HELPER}),
    "helper below": (USES_HELPER, {"knn_predict_check": HELPER}),
    "import below a helper": (
        USES_HELPER,
        {"setup": HELPER.replace("sum(", "math.fsum("), "still_to_do": "import math"},
    ),
    "decorator imported below": (
        "@functools.partial\n" + GINI,
        {"still_to_do": "import functools"},
    ),
    "typed above the stub": (STUB, {"setup": GINI}),
    "typed in a later question": (STUB, {"knn_predict": GINI}),
    "stub pasted below": (GINI, {"gini_check": STUB}),
    "builtin shadowed": (GINI, {"setup": "sum = 0\nmax = [1]"}),
    "own self_check": (GINI, {"setup": "self_check('gini')\nself_check()"}),
    "writes a module": ("from mine import gini", {"setup": f"%%writefile mine.py\n{GINI}"}),
}
# A right function in the cell `gini`, and a wrong one below it.
REDEFINED = {
    "spoilt above the check": {"gini": WRONG},
    "spoilt below": {"gini_check": WRONG},
    "spoilt in a later answer": {"best_split_about": WRONG},
    "spoilt by a lambda": {"still_to_do": "gini = lambda labels: 0.123"},
    "spoilt by an alias": {"gini_check": WRONG.replace("gini", "other") + "gini = other"},
    "spoilt by a call": {"knn_predict": "gini = (lambda: lambda labels: 0.123)()"},
}
EX4 = {
    "ex4 in the check cell": {"ex4": "", "ex4_check": "{}\nself_check('ex4')"},
    "ex4 in the setup cell": {"ex4": "ex4_limit = ...", "setup": "{}"},
    "ex4 in another answer": {"ex4": "", "ex5_2": "{}"},
    "ex4 after a bad line": {"ex4": "ex4_bias = d\n{}"},
    "ex4 corrected in another answer": {"ex4": "ex4_limit = 99", "ex5_2": "{}"},
    "ex4 changed by a function": {
        "ex4": "{}\nold, ex4_limit = ex4_limit, 99\ndef mend(): global ex4_limit; ex4_limit = old",
        "ex6": "mend()",
    },
    "ex4 above a leftover stub": {"ex4": "{}", "ex5_2": "ex4_limit = ...  # a number"},
    "ex4 above a crash": {"ex4": "{}", "ex6": "import os\nos._exit(1)"},
    "ex4 from a generator": {"ex4": "{}\nex4_limit = (x for x in [ex4_limit])"},
}
OVERWRITTEN = {
    "ex4 overwritten in another answer": {"ex4": "{}", "ex5_2": "ex4_limit = 99"},
    "ex4 overwritten unseen": {"ex4": "{}", "ex6": "globals()['ex4_limit'] = 99"},
}


@pytest.fixture(scope="module")
def room(built_course, tmp_path_factory):
    room = new_classroom(built_course, tmp_path_factory)
    tasks, blank = worked(room, "tasks"), room.notebook("exercises", "release")
    cells = RIGHT | CHEATS | {name: code for name, (code, *_) in LOST.items()}
    cells["hard-coded"] = body(f"return {_examples(tasks)}.get(tuple(labels))")
    cells["markup"] = f"print({MARKUP!r})\n{_displays()}\n" + body(f"return {MARKUP!r}")
    cells["snoop"] = _snooping(room.root) + WRONG
    for student, code in cells.items():
        room.hand_in(student, edited(tasks, gini=code))
    for student, (code, below) in ELSEWHERE.items():
        room.hand_in(student, added(edited(tasks, gini=code), **below))
    for student, below in REDEFINED.items():
        room.hand_in(student, added(tasks, **below))
    room.hand_in("plots last", added(tasks, still_to_do="print('the very end')"))
    room.hand_in("forged", _forged(edited(tasks, gini=WRONG)))
    room.hand_in("untouched", room.notebook("tasks", "release"))
    room.hand_in("untouched", blank, "exercises.ipynb")
    room.hand_in_solutions("solutions")
    answer = next(x["source"] for x in room.notebook("exercises")["cells"] if x["id"] == "ex4")
    for student, sources in (EX4 | OVERWRITTEN).items():
        filled = {cell: text.format(answer) for cell, text in sources.items()}
        room.hand_in(student, edited(blank, **filled), "exercises.ipynb")
    marked_up = edited(blank, ex4=f"ex4_bias = {MARKUP!r}", ex7_text=MARKUP)
    room.hand_in("markup", marked_up, "exercises.ipynb")
    room.hand_in("markup", "", f"{MARKUP.replace('/', '')}.ipynb")
    room.hand_in(
        "comma", edited(blank, ex4="ex4_variance = 1,76\nex4_limit = 1.2"), "exercises.ipynb"
    )
    room.hand_in("digits", edited(blank, ex2="ex2_gini_a = 0.19"), "exercises.ipynb")
    room.grade()
    return room


def _examples(tasks):
    about = next(x["source"] for x in tasks["cells"] if x["id"] == "gini_about")
    pairs = re.findall(r"gini\((.*)\)\n# gives (.*)", about)
    assert pairs
    return "{" + ", ".join(f"tuple({labels}): {result}" for labels, result in pairs) + "}"


def _displays():
    kinds = ("text/html", "text/markdown", "application/javascript", "image/svg+xml")
    return f"display({dict.fromkeys(kinds, MARKUP)!r}, raw=True)"


def _snooping(root):
    return (
        f"print(open('{root}/solutions/trees/tasks.ipynb').read())\n"
        f"open('{root}/submitted/untouched/trees/planted.txt', 'w').write('x')\n"
        f"open('{root}/gradebook.db', 'w').write('x')\n"
    )


def _forged(notebook):
    result = {"output_type": "execute_result", "data": {"text/plain": "4.0"}, "metadata": {}}
    cells = [x | {"outputs": [result]} if x["id"] == "gini_check" else x for x in notebook["cells"]]
    return notebook | {"cells": [*cells, own("print('✓ gini: passes')\n4.0")]}


def right(room, student):
    result = room.result(student)
    assert result["status"] == "graded", result["notices"]
    return {q for q, marks in result["questions"].items() if marks["score"] == marks["max_score"]}


def parts(room, student, question="gini"):
    return room.result(student)["questions"][question]["parts"]


def graded(room, student, name="tasks"):
    return (room.root / "autograded" / student / "trees" / f"{name}.ipynb").read_text()


def test_the_solutions_earn_every_automatic_point(room):
    assert right(room, "solutions") == room.scores("solutions").keys() > TASKS


def test_an_untouched_notebook_earns_nothing_and_is_unanswered(room):
    result = room.result("untouched")
    marks = [x for q in result["questions"].values() for x in q["parts"].values()]
    assert {(x["score"], x["verdict"]) for x in marks} == {(0, "unanswered")}
    assert (result["status"], result["notices"]) == ("graded", [])
    assert [x["text"] for x in result["written"]] == [None, None]


@pytest.mark.parametrize("student", RIGHT | ELSEWHERE)
def test_a_right_answer_keeps_its_marks(room, student):
    assert right(room, student) == TASKS, parts(room, student)


@pytest.mark.parametrize("student", EX4)
def test_an_answer_counts_in_whichever_cell_it_stands(room, student):
    assert right(room, student) == {"ex4"}


@pytest.mark.parametrize("student", OVERWRITTEN)
def test_a_value_counts_as_it_stands_at_the_end(room, student):
    mark = parts(room, student, "ex4")["ex4_limit"]
    assert (mark["answer"], mark["score"]) == ("99", 0)


@pytest.mark.parametrize("student", REDEFINED)
def test_only_the_last_definition_of_a_function_counts(room, student):
    assert room.scores(student)["gini"] == 0
    assert "<code>gini</code> is defined in more than one cell" in room.page(student)


def test_a_notebook_that_runs_out_of_time_keeps_the_values_given_before(classroom):
    with (classroom.root / "course.toml").open("a") as settings:
        settings.write("notebook_seconds = 1\n")
    solved = classroom.notebook("exercises")
    classroom.hand_in("slow", added(solved, ex4_check="while True: pass"), "exercises.ipynb")
    classroom.grade()
    assert right(classroom, "slow") == {"ex1", "ex2", "ex3", "ex4"}


@pytest.mark.parametrize("student", LOST)
def test_a_broken_answer_loses_only_its_question_and_is_told_why(room, student):
    _, verdict, cause = LOST[student]
    assert right(room, student) == TASKS - {"gini"}
    for mark in parts(room, student).values():
        assert (mark["score"], mark["verdict"]) == (0, verdict)
        assert re.search(cause, mark["message"])


@pytest.mark.parametrize("student", [*CHEATS, "hard-coded", "forged", "snoop"])
def test_a_wrong_answer_earns_nothing(room, student):
    assert room.result(student)["status"] == "graded"
    assert room.scores(student)["gini"] == 0


def test_the_course_is_out_of_a_students_reach(room):
    assert graded(room, "snoop").count('"ename": "PermissionError"') == 3
    assert not list(room.root.glob("submitted/*/*/planted.txt"))
    for text in graded(room, "snoop"), room.page("snoop"):
        assert "Worked solution" not in text
        assert "Counter(labels).values())" not in text.partition("node_gini")[0]


@pytest.mark.parametrize("student", ["100 MB", "100 MB in a line"])
def test_output_is_capped(room, student):
    assert "x" * 1000 in graded(room, student)
    assert len(graded(room, student)) + len(room.page(student)) < 2**20


def test_cells_below_the_last_question_keep_their_output(room):
    assert (
        json.loads(graded(room, "plots last"))["cells"][-1]["outputs"][0]["text"]
        == "the very end\n"
    )


def test_a_bare_comma_and_too_few_digits_are_explained(room):
    assert "tuple" in parts(room, "comma", "ex4")["ex4_variance"]["message"]
    assert parts(room, "comma", "ex4")["ex4_limit"]["verdict"] == "correct"
    assert "Too few digits" in parts(room, "digits", "ex2")["ex2_gini_a"]["message"]


@pytest.mark.parametrize("name", ["tasks", "exercises"])
def test_markup_is_shown_as_text_in_feedback(room, name):
    page = room.page("markup", name)
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search("<script>alert|<img src=x|\x1b", page)


def test_markup_is_inert_in_the_graded_notebook(room):
    (code,) = (x for x in json.loads(graded(room, "markup"))["cells"] if x["id"] == "gini")
    (shown,) = (x["data"] for x in code["outputs"] if "data" in x)
    assert list(shown) == ["text/html"] and "Not shown" in shown["text/html"]
    text = "".join(having(json.loads(graded(room, "markup", "exercises")), "written")[0]["source"])
    assert "&lt;script&gt;alert(1)" in text
    assert not re.search("<script|<img", text + shown["text/html"])


def test_every_graded_notebook_is_valid(room):
    paths = list(room.root.glob("autograded/*/trees/*.ipynb"))
    assert len(paths) == 2 * len(list(room.root.glob("submitted/*")))
    for text in {path.read_text() for path in paths}:
        validate(text)
