"""Solutions written apart from the questions' own, as students write them. They are model-labelled.

`panels/<function>.py` has the lists `RIGHT` and `WRONG` for the task of that name. `FORBIDDEN`
ones use a library that a student may not, and `SLOW` ones may miss a budget: both still give the
right results, and so check the references.
"""

from importlib import import_module
from pathlib import Path

import pytest

from grader.authoring.loading import bank
from tests.questions.proving import marks, question

QUESTIONS = {task.name: name for name in bank() for task in question(name).tasks}
PANELS = {
    path.stem: import_module(f"tests.questions.panels.{path.stem}")
    for path in sorted(Path(__file__).with_name("panels").glob("*.py"))
}

pytestmark = [
    pytest.mark.thorough,
    pytest.mark.filterwarnings("ignore"),  # wrong code divides by zero
]


def each(kind):
    return [
        pytest.param(task, code, id=f"{task}-{code.__name__}")
        for task, panel in PANELS.items()
        for code in getattr(panel, kind, ())
    ]


def lost(task, code):
    return [x for x in marks(QUESTIONS[task], code, task).values() if x["verdict"] != "correct"]


@pytest.mark.parametrize(("task", "code"), each("RIGHT"))
def test_a_right_solution_gets_full_marks(task, code):
    assert lost(task, code) == []


@pytest.mark.parametrize(("task", "code"), each("WRONG"))
def test_a_wrong_solution_loses_marks(task, code):
    assert lost(task, code)


@pytest.mark.parametrize(("task", "code"), each("FORBIDDEN") + each("SLOW"))
def test_a_solution_that_breaks_a_rule_agrees_with_the_reference(task, code):
    [found] = [x for x in question(QUESTIONS[task]).tasks if x.name == task]
    results = marks(QUESTIONS[task], code, task)
    assert {results[x.name]["verdict"] for x in found.checks if not x.speed} == {"correct"}
