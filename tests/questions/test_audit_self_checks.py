"""The public checks of ex7 reject a wrong form, and say nothing of the design."""

import random

import pytest

from grader.notebooks.cells import role_of
from grader.notebooks.layout import question_cells
from grader.student.plain import plain
from tests.questions import test_ex7 as ex7
from tests.questions.proving import calculation, question

TASKS = {task.name: task for task in question("ex7").tasks}


def objection(function, code):
    [law] = TASKS[function].public_laws
    try:
        for seed in range(3):
            law(lambda *args: plain(code(*args)), random.Random(seed))
    except (AssertionError, ValueError) as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("function", "code"),
    [
        *ex7.SOUND.values(),
        *((name, wrong.function) for name, task in TASKS.items() for wrong in task.wrongs),
    ],
)
def test_sound_and_leaky_designs_pass_alike(function, code):
    assert objection(function, code) is None


@pytest.mark.parametrize(
    ("function", "code", "said"),
    [
        ("target_encode", lambda c, y, train: [1 - label for label in y], "higher codes"),
        ("target_encode", lambda c, y, train: [y[i] for i in train], "60 codes came back"),
        ("target_encode", lambda c, y, train: [*y[1:], float("nan")], "row 69 is nan"),
        ("make_folds", lambda n, k, *_: [([True] * n, [False] * n)] * k, "not a mask"),
        ("make_folds", lambda n, k, *_: [([0], [n])] * k, "12 is not a row index"),
        ("tune", lambda *args: round(ex7.three_parts(*args)[0], 2), "unrounded"),
        ("tune", lambda score, given, n: ex7.three_parts(score, given[1:], n), "5 is never scored"),
        ("tune", lambda score, given, n: ex7.three_parts(score, range(4), n), "0 is not one of"),
        ("tune", lambda score, given, n: score(5, [True] * n, [False] * n), "masks"),
        ("tune", ex7.with_margin(lambda mean, top: mean > max(top, 0)), "None is not one of"),
    ],
)
def test_a_slip_in_the_form_is_named(function, code, said):
    assert said in objection(function, code)


def test_the_notebook_has_a_score_that_gives_what_the_self_checks_does():
    notebook = {}
    [setup] = [cell for cell in question_cells(calculation("ex7"), 7) if role_of(cell) == "setup"]
    exec(setup["source"], notebook)

    def tune(score, settings, n):
        scores = ex7.three_parts(score, settings, n)
        assert scores == ex7.three_parts(notebook[score.__name__], settings, n)
        return scores

    assert objection("tune", tune) is None
