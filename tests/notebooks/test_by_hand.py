"""Essays and code cells that staff mark, from the question's file to the feedback page."""

import json

import pytest
from bs4 import BeautifulSoup

from grader.authoring.loading import QuestionFile, load
from grader.errors import GraderError
from grader.notebooks.cells import bare, role_of
from grader.notebooks.layout import names_by_hand
from tests.authoring.test_guide import EXAMPLES, course_with, fault
from tests.classroom import TIGHT, edited
from tests.term import new_term

OPINION = """
from grader.authoring import Exercise

ex = Exercise("An opinion", "Trees overfit.")
ex.written("Why?", points=2, rubric="RUBRIC-TEXT", model="MODEL-TEXT")
"""
SQUARES = """
import matplotlib.pyplot as plt

from grader.authoring import Exercise, given

ex = Exercise("Squares", "Take the first <<n>> squares.", n=given(4, vary=range(3, 9)))


def model_plot(n: int) -> None:
    plt.plot([x * x for x in range(n)], label="MODEL-TEXT")


ex.code("Plot all <<n>>.", points=3, rubric="- RUBRIC-TEXT\\n- Axes.", model=model_plot)
ex.written("What shape?", points=1, rubric="RUBRIC-TEXT", model="MODEL-TEXT")
ex.code("Print the last.", points=1, rubric="RUBRIC-TEXT", model="print(<<n>>**2)  # MODEL-TEXT")
ex.written("Why?", points=1, rubric="RUBRIC-TEXT", model="MODEL-TEXT")


@ex.part(points=2)
def last(n: int) -> int:
    "Which is the last?"
    return n * n
"""
PLOT = "import matplotlib.pyplot as plt\nplt.plot([0, 1, 4, 9])\nprint('drawn', 6 * 7)"
CRASHES = {
    "raises": "1 / 0",
    "no_python": "plot the squares(",
    "dies": "import os\nos._exit(1)",
}
BY_HAND = ["squares_code", "squares_text", "squares_code_2", "squares_text_2"]


def with_cell_below(notebook, name, source):
    cells = list(notebook["cells"])
    cells.insert([x["id"] for x in cells].index(name) + 1, bare("code", source, "added"))
    return notebook | {"cells": cells}


def unlabelled(notebook):
    cells = [bare(x["cell_type"], x["source"], f"c{n}") for n, x in enumerate(notebook["cells"])]
    return notebook | {"cells": cells}


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    term = new_term(tmp_path_factory)
    (term.root / "questions/opinion.py").write_text(OPINION)
    (term.root / "questions/squares.py").write_text(SQUARES)
    term.change("course.toml", '["leaf"]', '["opinion", "squares"]')
    term.change("course.toml", 'tasks = ["leaf_value"]', TIGHT.replace("1.5", "3"))
    term.grader("build")
    blank = edited(term.notebook("exercises", "release"), squares="squares_last = 16")
    work = {name: edited(blank, squares_code=code) for name, code in CRASHES.items()}
    work |= {
        "blank": blank,
        "plots": edited(blank, squares_code=PLOT, opinion_text="They are deep."),
        "beside": with_cell_below(blank, "squares_code_2", "print(4 * 4)"),
        "unlabelled": unlabelled(edited(blank, squares_code_2="print(4 * 4)")),
        "lacks": edited(blank, squares_code_2="import library_for_plots"),
    }
    for student, notebook in work.items():
        term.hand_in(student, notebook, "exercises.ipynb")
    term.grade()
    return term


def waiting(term, student):
    return {cell for (who, cell), row in term.gradebook().items() if who == student and row[2]}


def feedback(term, student):
    return BeautifulSoup(term.page(student, "exercises"), "html.parser")


def outputs(term, student, name):
    path = term.root / "autograded" / student / "trees/exercises.ipynb"
    return next(x["outputs"] for x in json.loads(path.read_bytes())["cells"] if x["id"] == name)


def test_they_are_nbgraders_manually_graded_cells_and_only_parts_get_a_self_check(term):
    cells = term.notebook("exercises", "release")["cells"]
    graded = {
        x["id"]: x["metadata"]["nbgrader"] for x in cells if x["metadata"]["nbgrader"]["grade"]
    }
    assert {name: (x["solution"], x["cell_type"], x["points"]) for name, x in graded.items()} == {
        "opinion_text": (True, "markdown", 2),
        "squares_code": (True, "code", 3),
        "squares_text": (True, "markdown", 1),
        "squares_code_2": (True, "code", 1),
        "squares_text_2": (True, "markdown", 1),
        "squares_check": (False, "code", 2),
    }
    exercise = load(QuestionFile("squares", "squares.py", SQUARES.encode()))
    assert names_by_hand(exercise) == dict(zip(BY_HAND, exercise.by_hand, strict=True))


def test_rubrics_and_models_reach_the_solutions_and_not_the_student(term):
    solved = [x for x in term.notebook("exercises")["cells"] if role_of(x) == "written"]
    assert all("RUBRIC-TEXT" in x["source"] and "MODEL-TEXT" in x["source"] for x in solved)
    term.grader("feedback", "trees", "--solutions")
    for data in term.files("release", "feedback").values():
        assert b"RUBRIC-TEXT" not in data


def test_the_marker_and_the_student_see_what_the_code_printed_and_drew_here(term):
    printed, drawn = outputs(term, "plots", "squares_code")
    assert ("".join(printed["text"]), "image/png" in drawn["data"]) == ("drawn 42\n", True)
    work = feedback(term, "plots").select("section")[1].select_one(".work")
    assert "drawn 42" in work.text
    assert work.img["src"].startswith("data:image/png")


def test_a_question_that_is_only_an_essay_keeps_its_title_and_place_in_the_feedback(term):
    titles = [x.span.text for x in feedback(term, "plots").select("h2")]
    assert titles == ["1. An opinion", "2. Squares"]


def test_blank_answers_need_no_marker(term):
    assert waiting(term, "blank") == set()
    assert term.totals()["blank"] == 2


@pytest.mark.parametrize("student", ["beside", "unlabelled"])
def test_work_beside_the_cell_or_without_its_label_is_run_and_waits_for_a_marker(term, student):
    assert waiting(term, student) == {"squares_code_2"}
    assert "16" in feedback(term, student).select_one(".work").text


@pytest.mark.parametrize("student", CRASHES)
def test_a_crash_is_shown_and_costs_no_automatic_marks(term, student):
    assert (term.result(student)["status"], term.scores(student)) == ("graded", {"squares": 2})
    assert "squares_code" in waiting(term, student)
    [error] = outputs(term, student, "squares_code")
    assert error["traceback"][-1] in feedback(term, student).select_one(".work").text


@pytest.mark.thorough
def test_an_endless_loop_costs_no_automatic_marks(term):
    work = edited(term.notebook("exercises"), squares_code="while True: pass")
    term.hand_in("loops", work, "exercises.ipynb")
    term.grade()
    assert (term.result("loops")["status"], term.scores("loops")) == ("graded", {"squares": 2})


def test_code_that_needs_a_library_which_we_lack_is_held(term):
    assert term.result("lacks")["status"] == "held"


@pytest.mark.thorough
def test_nbgrader_reproduces_the_release_and_validates_the_solution(term, nbgrader):
    built = term.files("release")
    nbgrader(term.root, "generate_assignment", "trees", "--force")
    assert term.files("release") == built
    assert "Success" in nbgrader(term.root, "validate", "solutions/trees/exercises.ipynb")
    assert "not answered yet" in nbgrader(term.root, "validate", "release/trees/exercises.ipynb")


@pytest.mark.parametrize("model", ["None", "lambda: 1"])
def test_a_model_that_cannot_go_into_a_notebook_is_refused_at_its_line(model):
    code = f'{OPINION}ex.code("Draw.", points=1, rubric="Axes.", model={model})'
    with pytest.raises(GraderError, match="line 6: `model`"):
        load(QuestionFile("opinion", "opinion.py", code.encode()))


@pytest.mark.thorough
def test_the_guides_plot_is_proved_unless_its_model_fails(tmp_path):
    broken = EXAMPLES["spread"].replace("xlabel", "xlabl")
    course = course_with(tmp_path, spread=EXAMPLES["spread"], broken=broken)
    assert fault(course, "spread") is None
    assert "xlabl" in fault(course, "broken")
