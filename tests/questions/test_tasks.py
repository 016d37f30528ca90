import pytest

from grader.sandbox.wire import decode
from tests.questions.panels.best_split import split_by_min
from tests.questions.proving import cases, marks, question
from tests.questions.task_mistakes import WRONG, unless
from tests.questions.test_panels import PANELS

TASKS = ["gini", "best_split", "knn_predict"]


@pytest.mark.parametrize("name", TASKS)
def test_a_task_is_tried_with_eight_right_solutions(name):
    [task] = question(name).tasks
    assert len([task.model, *task.rights, *PANELS[name].RIGHT]) >= 8


@pytest.mark.filterwarnings("ignore:Non-integer input passed to bincount")
@pytest.mark.parametrize(
    ("name", "mistake", "code"),
    [pytest.param(name, *pair, id=pair[0]) for name in WRONG for pair in WRONG[name]],
)
def test_a_mistake_written_another_way_is_named_with_a_small_call(name, mistake, code):
    found = marks(name, code).values()
    named = [mark for mark in found if mark.get("mistake") == mistake]
    assert named, [mark["message"] for mark in found if not mark["score"]]
    assert min(len(mark["call"]) for mark in named) < 120


@pytest.mark.parametrize("name", TASKS)
def test_a_task_stores_300_different_cases(name):
    assert len(set().union(*cases(name).values())) >= 300


def test_a_tie_that_floats_can_hide_may_go_either_way():
    table = {"xs": [*range(1, 9)], "ys": [0, 0, 1, 0, 0, 0, 1, 0]}
    assert table in map(decode, cases("best_split")["tied_thresholds"])
    later = unless(lambda *args: args == (*table.values(),), lambda *_: (6.5, 1 / 3), split_by_min)
    assert marks("best_split", later)["tied_thresholds"]["verdict"] == "correct"


@pytest.mark.parametrize(
    ("xs", "ys", "later", "wanted"),
    [
        ([*range(1, 9)], [0, 0, 1, 0, 1, 1, 0, 0], (6.5, 3 / 8), "(2.5, 0.375)"),
        ([7, 3, 1, 6, 8, 2, 5, 4], [0, 1, 0, 1, 0, 0, 1, 0], (6.5, 3 / 8), "(2.5, 0.375)"),
        ([1, 1, 2, 2, 3, 3, 4, 4], [0, 1] * 4, (2.5, 1 / 2), "(1.5, 0.5)"),
    ],
)
def test_a_tie_that_is_exact_in_floats_must_go_to_the_smallest(xs, ys, later, wanted):
    code = unless(lambda *args: args == (xs, ys), lambda *_: later, split_by_min)
    assert wanted in marks("best_split", code)["tied_thresholds"]["message"]
