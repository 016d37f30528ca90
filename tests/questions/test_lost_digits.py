"""Losing digits of an argument loses marks."""

import inspect

import pytest

from tests.questions.proving import marks, question


def failures(name, code):
    return [mark for mark in marks(name, code).values() if mark["verdict"] != "correct"]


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
