"""The public checks of ex7 and ex8 reject a wrong form, and say nothing of the design."""

import random

import pytest

from grader.student.plain import plain
from tests.questions import test_ex7 as ex7
from tests.questions import test_ex8 as ex8
from tests.questions.proving import question

TASKS = {task.name: task for name in ("ex7", "ex8") for task in question(name).tasks}


def objection(function, code):
    [law] = TASKS[function].public_laws
    try:
        for seed in range(3):
            law(lambda *args: plain(code(*args)), random.Random(seed))
    except AssertionError as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("function", "code"),
    [
        *ex7.SOUND.values(),
        *(("compare", code) for code in ex8.SOUND),
        *((name, wrong.function) for name, task in TASKS.items() for wrong in task.wrongs),
    ],
)
def test_sound_and_leaky_designs_pass_alike(function, code):
    assert objection(function, code) is None


@pytest.mark.parametrize(
    ("function", "code", "said"),
    [
        ("target_encode", lambda c, y, train: [1 - label for label in y], "higher codes"),
        ("make_folds", lambda n, k, *_: [([True] * n, [False] * n)] * k, "not a mask"),
        ("make_folds", lambda n, k, *_: [([0], [n])] * k, "from 0 to 11"),
        ("tune", lambda *args: round(ex7.three_parts(*args)[0], 2), "no rounding"),
        ("tune", lambda score, settings, n: ex7.three_parts(score, settings[1:], n), "each of"),
        ("compare", lambda *args: ex8.design()(*args[:-1], 99), "on a budget of"),
        ("compare", ex8.design("no svm"), "grids['svm']"),
        ("compare", lambda *args: ex8.design()(*args)[:2], "(family, setting, score)"),
    ],
)
def test_a_slip_in_the_form_is_named(function, code, said):
    assert said in objection(function, code)
