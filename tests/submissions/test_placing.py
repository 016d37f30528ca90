"""No work goes unseen. One simulated class of an ordinary course, and each test reads a row."""

import copy
import json

import pytest

from grader.notebooks.cells import bare, notebook
from tests.ordinary import HIDE, SOLVE, answer, check, given, manual, new_course
from tests.submissions.damage import own, reissue, zipped

DOUBLE = "def double(x):\n    return 2 * x"
ESSAY = "It is partly luck."
BADGE = (
    '<a href="https://colab.research.google.com/github/x/y" target="_parent"><img '
    'src="https://colab.research.google.com/assets/colab-badge.svg" alt="Open In Colab"/></a>'
)
PICTURE = own("![](attachment:a.png)", "markdown") | {
    "attachments": {"a.png": {"image/png": "iVBORw0KGgo="}}
}


def prompt(name, text):
    cell = given(name, text) | {"cell_type": "markdown"}
    return {key: cell[key] for key in cell.keys() - {"outputs", "execution_count"}}


WORK = [
    given("setup", "import math"),
    prompt("ask_double", "Write `double`."),
    answer("double", "def double(x):\n    " + SOLVE.format("return 0").replace("\n", "\n    ")),
    check("doubles", "assert double(2) == 4"),
    prompt("ask_square", "Print a square."),
    manual("square", SOLVE.format("print(4)"), "code"),
    prompt("ask_cube", "Print a cube."),
    manual("cube", SOLVE.format("print(8)"), "code"),
    prompt("ask_one", "Give `one`."),
    answer("one", SOLVE.format("one = 1")),
    check("is_one", HIDE.format("assert one == 1")),
    prompt("ask_two", "Give `two`."),
    answer("two", SOLVE.format("two = 2")),
    check("is_two", "assert two == 2"),
    prompt("ask_why", "Why?"),
    manual("why", SOLVE.format("Because.")),
]
INTRO = [bare("markdown", "Read this first.", "read"), bare("code", "", "try")]
DRAFT = notebook([own("An earlier wording.", "markdown"), *WORK[:2], answer("double", DOUBLE)])
MATERIALS = zipped({"draft.ipynb": json.dumps(DRAFT), "notes.pdf": "%PDF"})
CODE = {"square": "print(2 ** 2)", "cube": "print(2 ** 3)"}


def in_work(change):
    def changed(cells):
        places = {cell["id"]: n for n, cell in enumerate(cells)}
        if "why" in places:
            change(cells, places)
        return cells

    return changed


def below(name, cell):
    return {"change": in_work(lambda cells, at: cells.insert(at[name] + 1, cell))}


def typed_in(name, text):
    def append(cells, at):
        cells[at[name]]["source"] = "".join(cells[at[name]]["source"]) + f"\n{text}"

    return {"change": in_work(append)}


def pasted(copied, over, source):
    def paste(cells, at):
        cells[at[over]] = copy.deepcopy(cells[at[copied]]) | {"source": source}

    return {"change": in_work(paste)}


def reissued(**sources):
    return {
        "change": in_work(lambda cells, at: [reissue(cells[at[x]], sources[x]) for x in sources])
    }


def beside(name, content):
    return {"beside": {name: json.dumps(content) if isinstance(content, dict) else content}}


# What each student hands in, and by answer that waits, a text that staff must find in it.
WAITING = {
    "blank": ({}, {}),
    "code below its stub": (below("square", own("print(2 * 2)")), {"square": "2 * 2"}),
    "plot below its stub": (below("cube", own("plt.plot([8])")), {"cube": "plt.plot"}),
    "code at the top": (below("setup", own("print(4)")), {"square": "(4)", "cube": "(4)"}),
    "only installs": (below("setup", own("!pip install x\nimport os")), {}),
    "scratch far from the essay": (
        {"answers": CODE} | below("setup", own("for x in range(3):\n    print(x)  # try it")),
        CODE,
    ),
    "essay in a far comment": (
        {"answers": CODE} | below("setup", own(f"x = 1  # {ESSAY}")),
        CODE | {"why": ESSAY},
    ),
    "essay in the answer above it": (
        {"answers": CODE | {"two": f"two = 2\n# {ESSAY}"}},
        CODE | {"why": ESSAY},
    ),
    "comment in another answer": ({"answers": CODE | {"one": f"# {ESSAY}\none = 1"}}, CODE),
    "code in the tested answer above": (
        {"answers": {"double": f"{DOUBLE}\nprint(2 * 2)"}},
        {"square": "2 * 2", "cube": "2 * 2"},
    ),
    "two answers in one cell": (
        {"answers": {"square": "print(4)\nplt.plot([8])"}},
        {"square": "print(4)", "cube": "plt.plot"},
    ),
    "essay printed above it": (
        {"answers": CODE | {"two": f"two = 2\nprint('{ESSAY}')"}},
        CODE | {"why": ESSAY},
    ),
    "essay in a file that a comment names": (
        {"answers": CODE | {"one": "one = 1\n# why.txt"}} | beside("why.txt", ESSAY),
        CODE | {"why": "why.txt"},
    ),
    "Colab's badge": (below("setup", own(BADGE, "markdown")), {}),
    "picture far away": (
        {"answers": CODE} | below("setup", PICTURE),
        CODE | {"why": "attachment:a.png"},
    ),
    "essay in its prompt": (typed_in("ask_why", ESSAY), {"why": ESSAY}),
    "essay in a far prompt": (
        {"answers": CODE} | typed_in("ask_double", ESSAY),
        CODE | {"why": ESSAY},
    ),
    "code in a test": (
        {"answers": {"square": "print(4)"}} | typed_in("doubles", "print(8)"),
        {"square": "print(4)", "cube": "print(8)"},
    ),
    "essay in a file": (
        {"answers": CODE} | beside("essay.docx", "mine"),
        CODE | {"why": "essay.docx"},
    ),
    "essay in a notebook of its own": (
        {"answers": CODE} | beside("Untitled.ipynb", notebook([own(ESSAY, "markdown")])),
        CODE | {"why": ESSAY},
    ),
    "essay in the other notebook": (
        {"answers": CODE} | beside("intro.ipynb", notebook([*INTRO, own(ESSAY, "markdown")])),
        CODE | {"why": ESSAY},
    ),
    "a module that the code uses": (
        {"answers": {"double": "from mine import double"}} | beside("mine.py", DOUBLE),
        {},
    ),
    "our zip unpacked": (
        {"beside": {"x/draft.ipynb": json.dumps(DRAFT, indent=2), "x/notes.pdf": "%PDF"}},
        {},
    ),
    "an earlier build": (reissued(ask_why="Say why.", doubles="assert double(3) == 6"), {}),
    "essay with a checksum": (reissued(why=ESSAY), {"why": ESSAY}),
}
PASSES = {"answers": {"double": "def double(x):\n    pass"}}
MISPLACED = {
    "above its stub": below("ask_double", own(DOUBLE)),
    "below its test": below("doubles", own(DOUBLE)),
    "corrected below its test": {"answers": {"double": "def double(x): return 0"}}
    | below("doubles", own(DOUBLE)),
    "in its test": typed_in("doubles", DOUBLE),
    "in a text cell": below("double", own(DOUBLE, "markdown")),
    "in a script": beside("solution.py", DOUBLE),
    "in words": below("double", own("Multiply it by two.", "markdown")),
    "in a photo": below("double", PICTURE),
    "with a constant in a locked cell": {"answers": {"double": "def double(x): return TWO * x"}}
    | typed_in("setup", "TWO = 2"),
    "in a script of its name": beside("double.py", DOUBLE),
    "in a script that a comment names": {"answers": {"double": "# See mine.py"}}
    | beside("mine.py", DOUBLE),
    "in a script, its stub touched": PASSES | beside("mine.py", DOUBLE),
    "above its touched stub": PASSES | below("ask_double", own(DOUBLE)),
}
OTHERS = {
    "two below its test": {"answers": {"two": "# YOUR CODE HERE"}}
    | below("is_two", own("two = 2")),
    "wrong, and exported": PASSES
    | beside("work.py", f"import math\n{PASSES['answers']['double']}"),
    "wrong, its name reused": {"answers": {"one": "one = 0", "two": "one = 3\ntwo = 2"}},
    "worked": {"answers": {"double": DOUBLE, "one": "one = 1"}},
    "wrong below its stub": below("double", own("def double(x): return 0")),
    "cube in a copy": {"answers": CODE} | pasted("square", "cube", "print(8)"),
    "only cube, in a copy": pasted("square", "cube", "print(8)"),
    "two in a copy": {"answers": {"one": "one = 1"}} | pasted("one", "two", "two = 2"),
    "forged test": reissued(doubles="pass", is_two="two = 2"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("placing"))
    course.issue({"intro": INTRO, "work": WORK}, {"materials.zip": MATERIALS})
    rows = {name: handed_in for name, (handed_in, _) in WAITING.items()} | MISPLACED | OTHERS
    for student, handed_in in rows.items():
        course.submit(student, **handed_in)
    course.grade()
    return course


def texts(course, student):
    result = course.result(student)
    assert result["status"] == "graded", result["notices"]
    return {x["cell"]: x["text"] for x in result["written"] if x["text"] is not None}


def passed(course, student):
    assert course.result(student)["status"] == "graded", course.result(student)["notices"]
    return {cell for cell, score in course.scores(student).items() if score}


@pytest.mark.parametrize("student", WAITING)
def test_an_answer_waits_just_when_the_student_added_what_could_be_it(course, student):
    expected, found = WAITING[student][1], texts(course, student)
    waiting = {cell for (_, cell), (_, waits) in course.marks(student).items() if waits}
    assert waiting == found.keys() == expected.keys()
    assert all(expected[cell] in found[cell] for cell in expected)


def test_the_graded_notebook_tells_the_marker_where_to_look(course):
    graded = json.loads((course.path("autograded", "essay in a file") / "work.ipynb").read_bytes())
    assert graded["cells"][-3]["id"] == "why"
    assert "essay.docx" in "".join(graded["cells"][-1]["source"])


@pytest.mark.parametrize("student", MISPLACED)
def test_code_that_its_tests_never_met_is_held(course, student):
    result = course.result(student)
    assert result["status"] == "held"
    assert "work that may answer double" in result["notices"][0]


def test_code_that_its_tests_met_is_marked_as_usual(course):
    assert passed(course, "wrong below its stub") == passed(course, "wrong, and exported") == set()
    assert passed(course, "wrong, its name reused") == {"is_two"}


def test_a_variable_below_its_test_is_held_though_its_stub_was_touched(course):
    assert course.result("two below its test")["status"] == "held"
    assert "work that may answer two" in course.result("two below its test")["notices"][0]


def test_a_pasted_copy_answers_the_question_under_which_it_stands(course):
    assert texts(course, "cube in a copy") == {"square": CODE["square"], "cube": "print(8)"}
    assert texts(course, "only cube, in a copy") == {"cube": "print(8)"}
    assert passed(course, "two in a copy") == {"is_one", "is_two"}


def test_a_draft_that_we_handed_out_is_nobodys_work(course):
    assert passed(course, "blank") == passed(course, "our zip unpacked") == set()


def test_an_ungraded_notebook_and_a_wholly_hidden_test_hold_nobody(course):
    assert passed(course, "worked") == {"doubles", "is_one"}
    assert course.result("worked")["notices"] == []


def test_an_earlier_builds_cells_are_not_the_students_edits(course):
    assert course.result("an earlier build")["notices"] == []


def test_a_forged_checksum_earns_nothing(course):
    assert passed(course, "forged test") == set()
