"""What the cases written into the tasks catch, whatever a course's secret draws."""

import inspect

import pytest

from grader.judge.code import Trusted
from grader.judge.examiner import Examiner
from grader.questions.ensembles import boost_stumps
from grader.sandbox.wire import encode
from tests.questions.proving import question


def failures(name, code):
    [task] = question(name).tasks
    fixed = {check.name: [encode(case) for case in check.always] for check in task.checks}
    marks = Examiner(task, fixed).mark(Trusted(code)).values()
    return [mark for mark in marks if mark["verdict"] != "correct"]


def model(name):
    return question(name).tasks[0].model


def each_float(change, value):
    if isinstance(value, list | tuple):
        return type(value)(each_float(change, item) for item in value)
    return change(value) if isinstance(value, float) else value


@pytest.mark.parametrize(
    "place",
    [
        "predict_tree.X",
        "grow_tree.X",
        "regression_stump.xs",
        "regression_stump.ys",
        "boost_stumps.train",
        "boost_stumps.valid",
        "out_of_bag.predictions",
        "out_of_bag.y",
        "sparse_split.xs",
        "histogram.xs",
        "histogram.edges",
        "permutation_importance.X",
    ],
)
def test_cutting_an_argument_to_integers_loses_marks(place):
    name, parameter = place.split(".")

    def truncating(*args):
        given = inspect.signature(model(name)).bind(*args).arguments
        return model(name)(**given | {parameter: each_float(int, given[parameter])})

    assert not failures(name, model(name))
    assert failures(name, truncating)


def test_rounding_the_scores_of_an_auc_loses_marks():
    assert failures("roc_auc", lambda y, s: model("roc_auc")(y, [round(x, 3) for x in s]))


def test_a_difference_too_small_to_show_is_explained():
    def rounding(train, test):
        return each_float(lambda z: z * (1 - 1e-8), model("standardise")(train, test))

    assert {mark["mistake"] for mark in failures("standardise", rounding)} == {"slightly_off"}


def test_no_stopping_step_hangs_on_rounding():
    # Two training rows have one threshold and dyadic means, so floats are exact there.
    longer = [case for case in boost_stumps.stops_in_time.always if len(case["arguments"][0]) > 2]
    assert longer and all(map(boost_stumps.has_no_close_call, longer))
