import ast
import json
import re

import nbformat
import pytest
from nbgrader.utils import compute_checksum

from grader.authoring.annotations import example_of
from grader.authoring.calculation import Calculation
from grader.authoring.loading import QuestionFile, bank, load
from grader.notebooks.cells import OURS, dumps, role_of
from grader.notebooks.compose import compose
from grader.notebooks.examples import WIDTH
from grader.notebooks.layout import provided_names
from grader.sandbox.wire import decode
from grader.student.nearness import near
from grader.student.plain import plain
from tests.questions.proving import calculation, question

QUESTION = '''
from math import inf

from hypothesis import strategies as st

from grader.authoring import Exercise, Task, expect, given

ex = Exercise("Sums", "Take <<n>>.", n=given(2, vary=range(9)))


@ex.part(points=1)
def total(n: int) -> int:
    """Find the total."""
    return n + HIDDEN


@total.mistake
def slip(n: int) -> int:
    """A slip by HIDDEN."""
    return n - HIDDEN


@ex.demo
def show_double(n: int) -> int:
    """Look."""
    return 2 * n


task = ex.task(Task("Cap", "Write `cap`.", cases=st.just({"x": HIDDEN}), examples=[(inf,)]))


@task.solution
def cap(x: float) -> float:
    """Return `x`, capped."""
    return 1 if x == inf else HIDDEN


@task.check(points=1, always=[{"x": -HIDDEN}])
def is_capped(cap, x) -> None:
    """It caps."""
    expect(cap(x) == HIDDEN, "it is HIDDEN")


@task.wrong(fails=[is_capped])
def uncapped(x: float) -> float:
    """Not HIDDEN."""
    return x + HIDDEN


ex.written("Explain.", points=1, rubric="Look for HIDDEN.", model="It is HIDDEN.")
ex.code("Draw it.", points=1, rubric="Look for HIDDEN.", model="print(HIDDEN)")
ex.worked("It is <<total>>, by HIDDEN.")
'''


def own(hidden):
    code = QUESTION.replace("HIDDEN", str(hidden)).encode()
    exercise = load(QuestionFile("sums", f"sums{hidden}.py", code))
    return compose("course", "Course", "sheet", [Calculation(exercise, {})], "shared")


@pytest.fixture(scope="module")
def whole_bank():
    return compose("course", "Course", "sheet", [calculation(name) for name in bank()], "shared")


def sources(notebook, *roles):
    return [cell["source"] for cell in notebook["cells"] if role_of(cell) in roles]


def test_no_byte_of_a_release_depends_on_answers_cases_checks_or_rubric():
    """So it cannot hold a hash of them either."""
    one, other = own(1234), own(5678)
    assert dumps(one.solution) != dumps(other.solution)
    assert dumps(one.release) == dumps(other.release)


def test_released_cells_carry_only_known_metadata_and_their_own_checksum(whole_bank):
    notebook = nbformat.reads(dumps(whole_bank.release), 4)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        known = {"nbgrader", "id", "deletable", "editable", "jupyter", "cellView", OURS}
        assert cell.metadata.keys() <= known
        assert cell.metadata[OURS].keys() <= {
            "role",
            "question",
            "names",
            "prompt",
            "title",
            "number",
        }
        assert cell.metadata.nbgrader.checksum == compute_checksum(cell)
        assert not cell.get("outputs")


def test_a_release_names_no_check_or_other_solution_and_holds_no_rubric(whole_bank):
    text = "\n".join(cell["source"] for cell in whole_bank.release["cells"])
    defined = set(re.findall(r"def (\w+)", text))
    for exercise in map(question, bank()):
        for task in exercise.tasks:
            hidden = {x.__name__ for x in task.rights} | {x.name for x in task.checks + task.wrongs}
            public = provided_names(exercise) | {law.__name__ for law in task.public_laws}
            assert not (hidden - public) & defined
            assert not [x.name for x in task.wrongs if x.name not in public and x.message in text]
        for answer in exercise.by_hand:
            model = answer.model if isinstance(answer.model, str) else answer.model.__name__
            assert answer.rubric.strip()[:40] not in text
            assert model.strip()[-40:] not in text


def is_stub(statement):
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return all(map(is_stub, statement.body[bool(ast.get_docstring(statement)) :]))
    return ast.literal_eval(statement.value) is ...


def test_released_answer_cells_hold_nothing_but_stubs(whole_bank):
    for source in sources(whole_bank.release, "answer"):
        for statement in ast.parse(source).body:
            assert is_stub(statement), source


def test_the_release_folder_holds_only_notebooks_without_the_secret_or_a_case(built_course):
    paths = sorted(path for path in (built_course / "release").rglob("*") if path.is_file())
    assert [path.name for path in paths] == ["exercises.ipynb", "tasks.ipynb"]
    text = "".join(path.read_text() for path in paths)
    assert (built_course / ".grader" / "secret").read_text() not in text
    stored = json.loads((built_course / ".grader" / "cases" / "gini.json").read_bytes())
    labels = [decode(case)["labels"] for cases in stored["cases"].values() for case in cases]
    telling = [x for x in labels if len(x) > 6]
    assert telling
    assert not [x for x in telling if repr(x) in text]


def test_hints_in_stubs_fit_on_the_screen(whole_bank):
    lines = "\n".join(sources(whole_bank.release, "answer")).splitlines()
    assert not [line for line in lines if "#" in line and len(line) > WIDTH]


def test_every_example_can_be_pasted_into_a_cell():
    for name in bank():
        for task in (task for task in question(name).tasks if task.examples):
            release = compose("course", "Course", "sheet", [calculation(name)], "shared").release
            text = "\n".join(sources(release, "text"))
            [code] = re.findall(rf"For example:\n\n```python\n({task.name}\(.*?)```", text, re.S)
            names = {task.name: task.model}
            exec(sources(release, "setup")[0], names)
            calls = [eval(ast.unparse(x), names) for x in ast.parse(code).body]
            assert near(
                plain(calls, arrays=True), [example_of(task, args)[1] for args in task.examples]
            )


def test_long_code_that_is_only_to_be_run_is_folded_under_a_title(whole_bank):
    cells = [x for x in whole_bank.release["cells"] if role_of(x) == "demo"]
    for cell in [whole_bank.release["cells"][1], *cells]:
        assert cell["metadata"]["jupyter"] == {"source_hidden": True}
        assert cell["source"].startswith("#@title Run this cell")


def test_a_demonstration_shows_what_it_returns_and_leaves_no_name():
    [code], names = sources(own(1234).release, "demo"), {}
    *body, last = map(ast.unparse, ast.parse(code).body)
    exec("\n".join(body), names)
    assert eval(last, names) == 4
    assert names.keys() == {"__builtins__"}


def test_an_example_may_hold_infinity(capsys):
    names = {}
    for code in sources(own(1234).solution, "tool", "setup", "answer", "check"):
        exec(code, names)
    assert "cap: passes the public checks" in capsys.readouterr().out
