import math
import sys
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import shap
from pytest import approx
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from tests.questions.proving import calculation, marks, question
from tests.questions.test_panels import PANELS


def test_the_auc_is_proved_on_three_other_right_and_three_wrong_solutions():
    [task] = question("roc_auc").tasks
    assert min(len(task.rights + PANELS["roc_auc"].RIGHT), len(task.wrongs)) >= 3


def test_scikit_learns_auc_agrees_with_the_reference():
    assert all(mark["score"] for mark in marks("roc_auc", roc_auc_score).values())


def test_the_out_of_fold_solution_gives_cross_val_predicts_column():
    def ridge(train_xs, train_ys, new_xs):
        return Ridge().fit(np.c_[train_xs], train_ys).predict(np.c_[new_xs])

    xs, ys, folds = [3, 1, 4, 1, 5, 9, 2], [2, 7, 1, 8, 2, 8, 1], [2, 0, 1, 1, 0, 2, 1]
    theirs = cross_val_predict(Ridge(), np.c_[xs], ys, cv=PredefinedSplit(folds))
    assert question("out_of_fold").tasks[0].model(ridge, xs, ys, folds) == approx(theirs)


@pytest.mark.parametrize(
    "arguments",
    [([], [], [1]), ([1], [], [1]), ([[1]], [0], [[1]]), (None, 3, "x"), ([{}], [0], [1])],
)
def test_a_malformed_fit_is_the_students_error(arguments):
    results = marks("out_of_fold", lambda fit_predict, *_: fit_predict(*arguments)).values()
    assert all(not mark["score"] and "fit_predict" in mark["message"] for mark in results)


def test_the_default_shapley_values():
    s = calculation("shapley")
    assert (s["base"], s["singles"], s["pairs"]) == (6, (15, 10, 6), (18, 20, 10))
    assert s["values"] == (Fraction(38, 3), Fraction(31, 6), Fraction(25, 6))


def test_every_variants_shapley_values_are_shaps(seeds):
    corners = list(product((0, 1), repeat=3))
    for seed in (None, *seeds):
        s = calculation("shapley", seed)
        a, b, c, d = s["leaves"]
        tree = DecisionTreeRegressor().fit(corners, [a, a, a, a, b, b, c, d])
        explainer = shap.TreeExplainer(tree, np.array(s["background"], float))
        assert explainer.expected_value == approx(float(s["base"]))
        assert explainer.shap_values(np.ones(3)) == approx(list(map(float, s["values"])), abs=1e-5)


def test_the_default_random_search():
    s = calculation("random_search")
    assert (round(float(s["chance"]), 3), s["needed"], s["log_share"]) == (0.651, 29, 0.25)


def test_logarithms_give_every_variants_number_of_draws(seeds):
    for s in (calculation("random_search", seed) for seed in seeds):
        assert s["needed"] == math.ceil(math.log(1 - s["wanted"]) / math.log(1 - s["share"]))


def test_the_moons_comparison_gives_the_published_figures():
    question("moons")
    with threadpool_limits(1):
        *_, searches, winner, test_auc = sys.modules["question_moons"].moons_comparison()
    means = {name: round(search.best_score_, 4) for name, search in searches.items()}
    assert means == {"tree": 0.8739, "forest": 0.9680, "boosting": 0.9613, "scaled SVM": 0.9863}
    assert (winner, round(test_auc, 4)) == ("scaled SVM", 0.9989)
