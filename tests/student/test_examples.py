"""Examples with arrays, frames, classes and bans, in the statement and in the self-check."""

import ast
import re

import pytest

from grader.authoring.calculation import Calculation
from grader.authoring.loading import QuestionFile, load
from grader.notebooks.compose import compose
from grader.notebooks.examples import WIDTH
from tests.student.test_selfcheck import PASSES, code_of

HEAD = """
import numpy as np
import pandas as pd

from grader.authoring import Exercise, Expression, Task, between
"""
QUESTIONS = {
    "doubled": """
task = Task("Double", "", cases=lambda draw: ([[1]],), forbid=["statistics"],
    examples=[(np.arange(30).reshape(5, 6) / 4,), ([[1.0, np.nan]],)])

@task.solution
def doubled(x: np.ndarray) -> np.ndarray:
    "Return twice `x`."
    return x.dot(2)
task.compare("agrees", "It agrees.", points=1)
""",
    "totals": """
SALES = pd.DataFrame({
    "shop": pd.Categorical(["north", "south, east", "north"]),
    "day": pd.to_datetime(["2027-01-01", "2027-01-02", "2027-01-03"]),
    "sold": [1.5, 2, None],
})
task = Task("Totals", "", cases=lambda draw: (SALES,), examples=[(SALES,)])

@task.solution
def totals(sales: pd.DataFrame) -> pd.Series:
    "Return what each shop sold."
    return sales.groupby("shop")["sold"].sum()
task.compare("agrees", "It agrees.", points=1, any_order=True)
""",
    "mean": """
task = Task("Mean", "", cases=lambda draw: {"y": [1]}, forbid=["numpy.mean"],
    examples=["model = Mean().fit(np.array([1, 3]))\\nmodel.predict(2)"])

@task.solution
class Mean:
    "Predict the mean."

    def fit(self, y: np.ndarray) -> "Mean":
        "Return `self`."
        self.mean = sum(y) / len(y)
        return self

    def predict(self, n: int) -> np.ndarray:
        "Return the mean `n` times."
        return np.full(n, self.mean)

@task.check(points=1)
def runs(Mean, y) -> None:
    "It runs."
    Mean().fit(y)

@task.self_check
def chains(cls, rng):
    model = cls()
    assert model.fit(np.array([rng.random()])) is model, "`fit` must return `self`."
""",
    "broken": """
task = Task("Broken", "", cases=lambda draw: (1,), examples=[(1,)])

@task.solution
def broken(x: int) -> object:
    "Return an object."
    return object()
task.compare("agrees", "It agrees.", points=1)
""",
    "square": """
ex = Exercise("Square", "")
ex.variables(x=between(0, 1))

@ex.part(points=1)
def area(x: Expression) -> Expression:
    "What is its area?"
    return x * x
""",
    "count": """
ex = Exercise("Count", "")

@ex.part(points=1)
def sides() -> int:
    "How many sides?"
    return 4
""",
}


def forms(*names):
    files = [QuestionFile(x, f"{x}.py", (HEAD + QUESTIONS[x]).encode()) for x in names]
    return compose("course", "Course", "sheet", [Calculation(load(x), {}) for x in files], "shared")


def opened(notebook):
    names = {"__name__": "__main__"}
    for code in [code_of(notebook, "tool")[0], *code_of(notebook, "setup", "answer")]:
        exec(compile(code, "cell", "exec"), names)
    return names


@pytest.fixture
def check(capsys):
    def check(name, typed="", form="solution"):
        names = opened(getattr(forms(*QUESTIONS), form))
        exec(compile(typed, "cell", "exec"), names)
        names["self_check"](name)
        return capsys.readouterr()

    return check


@pytest.mark.parametrize("name", ["doubled", "totals", "mean"])
def test_a_stub_is_blank_and_the_solution_passes_beside_a_broken_example(name, check):
    assert "not answered yet" in check(name, form="release").err
    out, err = check(name)
    assert (PASSES in out, err) == (True, "")


def test_a_broken_example_is_called_ours(check):
    assert "was not tried, as our example does not run here" in check("broken").err


def test_rows_may_come_in_any_order_where_marking_allows_it(check):
    typed = "def totals(sales): return sales.groupby('shop').sold.sum()[::-1]"
    assert PASSES in check("totals", typed).out


@pytest.mark.parametrize(
    ("name", "typed", "told"),
    [
        ("doubled", "def doubled(x): return x.T", "should have shape (5, 6), not (6, 5)"),
        ("doubled", "def doubled(x): x * 2", "Is a `return` missing?"),
        (
            "doubled",
            "import statistics\ndef doubled(x): return x * statistics.mean([2])",
            "statistics",
        ),
        ("totals", "def totals(sales): return sales.sold", "should have 2 rows, not 3"),
        ("mean", "Mean.predict = lambda self, n: [0] * n", "    model.predict(2)\ngave [0, 0]"),
        ("mean", "Mean.fit = lambda self, y: 1 / 0", "raised ZeroDivisionError"),
        (
            "mean",
            "import copy\nfit = Mean.fit\nMean.fit = lambda s, y: copy.copy(fit(s, y))",
            "`self`",
        ),
        ("mean", "Mean = 3", "is 3, not a class"),
    ],
)
def test_a_fault_is_named(name, typed, told, check):
    assert told in check(name, typed).err


def test_examples_fit_the_screen_and_can_be_pasted_into_the_released_notebook():
    notebook = forms("doubled", "totals", "mean")
    names = opened(notebook.solution | {"cells": notebook.release["cells"][:3]})
    for name, code in zip(
        ("doubled", "totals", "Mean"), code_of(notebook.solution, "answer"), strict=True
    ):
        scope = {}
        exec(code, scope)
        names[name] = scope[name]
    blocks = re.findall(r"(?s)```python\n(.*?)```", "\n".join(code_of(notebook.release, "text")))
    assert len(blocks) == 3
    for block in blocks:
        exec(block, names)
        assert max(map(len, block.splitlines())) <= WIDTH


def test_the_statement_shows_the_ban_and_the_introduction_does_not_deny_it():
    allowed, forbidden = ("\n".join(code_of(forms(x).release, "text")) for x in ("doubled", "mean"))
    assert "`doubled` earns no marks if it or its helpers use `statistics`." in allowed
    assert "NumPy and `print` are welcome" in allowed
    assert "so is NumPy where the task does not forbid it" in forbidden


@pytest.mark.parametrize(
    ("name", "carried"),
    [
        ("count", {"answers"}),
        ("square", {"answers", "formulas"}),
        ("totals", {"examples"}),
        ("mean", {"examples", "scripts", "bans"}),
    ],
)
def test_a_notebook_carries_only_the_code_that_its_questions_need(name, carried, capsys):
    notebook = forms(name).solution
    [line] = re.findall(r"code, questions = (.*)", code_of(notebook, "tool")[0])
    modules = {x.rpartition(".")[2] for x in ast.literal_eval(line)[0]}
    assert modules & {"answers", "formulas", "tables", "examples", "scripts", "bans"} == carried
    opened(notebook)["self_check"](name)
    assert capsys.readouterr().err == ""
