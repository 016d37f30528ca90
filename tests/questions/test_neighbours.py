"""The assignment `neighbours`, against its published values and scikit-learn."""

import sys
from fractions import Fraction
from math import log

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.spatial import KDTree
from scipy.special import entr
from scipy.stats import binom
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.questions.panels.knn_batch import batch_in_lean_loops
from tests.questions.proving import calculation, marks, question, verdicts
from tests.questions.test_panels import PANELS


def module(name):
    question(name)
    return sys.modules[f"question_{name}"]


def floats(values):
    return [float(value) for value in values]


def nats(column):
    return entr(np.unique(column, return_counts=True)[1] / len(column)).sum()


def gain_in_nats(values, labels):
    return nats(values) + nats(labels) - nats([*map(str, zip(values, labels, strict=True))])


def targets(X, y, queries, k):
    return np.array(y)[KDTree(X).query(queries, [*range(1, k + 1)])[1]]


LIBRARY = {
    "knn_regress": lambda X, y, x, k: targets(X, y, x, k).mean(),
    "knn_batch": lambda X, y, test, k: [np.bincount(v).argmax() for v in targets(X, y, test, k)],
    "standardise": lambda train, test: [*map(StandardScaler().fit(train).transform, (train, test))],
    "entropy": lambda labels: nats(labels) / log(2) if labels else 0,
    "information_gain": lambda values, labels: gain_in_nats(values, labels) / log(2),
    "gain_ratio": lambda values, labels: gain_in_nats(values, labels) / (nats(values) or np.inf),
}


@pytest.mark.parametrize("name", LIBRARY)
def test_the_libraries_agree_with_the_references(name):
    for mark in marks(name, LIBRARY[name]).values():
        assert mark["verdict"] == "correct", mark


@pytest.mark.parametrize("name", LIBRARY)
def test_a_task_lists_three_right_and_three_wrong_solutions(name):
    [task] = question(name).tasks
    assert min(len(task.rights) + len(PANELS[name].RIGHT), len(task.wrongs)) >= 3


@pytest.mark.parametrize(
    "change", [lambda z: z.round(4), lambda z: z.round(6), lambda z: z / (1 + 1e-8)]
)
def test_standardised_rows_that_are_slightly_off_are_explained_as_such(change):
    found = marks("standardise", lambda *args: [*map(change, LIBRARY["standardise"](*args))])
    for check in ("training_rows", "unseen_rows"):
        assert found[check]["mistake"] == "slightly_off"
        assert "slightly off" in found[check]["message"]


def test_standardised_rows_that_are_far_off_are_not_called_slightly_off():
    found = marks("standardise", lambda train, test: (train, test))
    for mark in found.values():
        assert not mark["score"]
        assert "slightly off" not in mark["message"]


def test_the_public_example_is_the_published_mean():
    [task] = question("knn_regress").tasks
    assert task.model(*task.examples[0]) == 12


def test_noise_on_a_large_scale_gives_the_published_accuracies():
    assert module("scales").noise_accuracies(300) == approx([0.51, 0.83], abs=0.01)


@pytest.mark.parametrize(("dimensions", "ratio"), [(10, 3.8), (100, 1.43), (1000, 1.12)])
def test_farthest_over_nearest_is_as_published(dimensions, ratio):
    curse = module("curse")
    assert curse.farthest_over_nearest(curse.cube_distances(dimensions)) == approx(ratio, rel=0.02)


def test_the_moons_overfit_at_small_k_and_underfit_at_large_k():
    train, validation, models = module("choose_k").moon_models([1, 15, 199])
    small, middle, large = (model.score(*validation) for model in models.values())
    assert models[1].score(*train) == 1
    assert large < small < middle
    assert models[199].score(*train) < models[15].score(*train)


def test_leave_one_out_agrees_with_scikit_learn(seeds):
    for seed in (None, *seeds):
        s = calculation("choose_k", seed)
        X, y = np.c_[s["xs"]], np.array(s["ys"])
        wrong = {k: KNeighborsClassifier(k).fit(X, y).predict(None) != y for k in (1, 3, 5)}
        assert s["missed"] == set(np.flatnonzero(wrong[1]) + 1)
        assert s["errors"] == tuple(map(sum, wrong.values()))
        assert s["best"] == min(wrong, key=lambda k: sum(wrong[k]))


def test_scaling_by_hand_agrees_with_scikit_learn(seeds):
    for seed in (None, *seeds):
        s = calculation("scales", seed)
        scaler = StandardScaler().fit(s["rows"])
        rows, new = scaler.transform(s["rows"]), scaler.transform([s["new"]])
        assert floats(s["deviations"]) == approx(scaler.scale_)
        assert floats(s["z"]) == approx(new[0])
        assert floats(s["squares"]) == approx(((rows - new) ** 2).sum(axis=1))
        for part, X, x in (("nearest_raw", s["rows"], [s["new"]]), ("nearest", rows, new)):
            assert s[part] == NearestNeighbors(n_neighbors=1).fit(X).kneighbors(x)[1].item() + 1


def test_the_cube_answers_agree_with_a_simulation(seeds):
    points = np.random.default_rng(0).random((15, 100_000))
    for seed in (None, *seeds):
        s = calculation("curse", seed)
        cube = points[: s["d"]]
        inside = cube.max(axis=0) < float(s["edge"])
        outer = np.minimum(cube, 1 - cube).min(axis=0) < float(s["margin"])
        assert inside.mean() == approx(s["percent"] / 100, rel=0.1)
        assert outer.mean() == approx(float(s["outer"]), abs=0.01)


def test_the_watermelons_give_the_published_values():
    s, published = calculation("watermelon"), [0.108, 0.143, 0.141, 0.381, 0.289, 0.006]
    assert round(float(s["entropy"]), 3) == 0.998
    assert [round(gain, 3) for gain in floats(s["gains"])] == published
    assert (s["first"], s["binary"]) == ("texture", Fraction(175, 612))
    found = verdicts("watermelon", watermelon_entropy=0.998, watermelon_gains=published)
    assert found["watermelon_entropy"] == found["watermelon_gains"] == "correct"


def test_the_watermelons_agree_with_scikit_learn(seeds):
    for seed in (None, *seeds):
        s = calculation("watermelon", seed)
        X = pd.DataFrame(s["columns"])
        y = X.pop("good")
        gains = {name: mutual_info_score(X[name], y) for name in X}
        assert floats(s["gains"]) == approx([gain / log(2) for gain in gains.values()])
        assert s["first"] == max(gains, key=gains.get)
        assert float(s["ratio"]) == approx(gains[s["first"]] / nats(X[s["first"]]))
        assert floats(s["serial"]) == approx([nats(y) / log(2), nats(y) / log(len(y))])
        tree = DecisionTreeClassifier(max_depth=1).fit(pd.get_dummies(X), y).tree_
        assert float(s["binary"]) == approx(tree.impurity[1:] @ tree.n_node_samples[1:] / len(y))


def test_the_quiz_has_six_items_whose_numbers_are_binomial_chances(seeds):
    assert len(question("quiz").parts) == 6
    assert calculation("quiz")["gini"] == Fraction(3, 8)
    for seed in (None, *seeds):
        s = calculation("quiz", seed)
        assert float(s["gini"]) == approx(binom.pmf(1, 2, s["ones"] / (s["ones"] + s["zeros"])))
        assert float(s["omitted"]) == approx(binom.pmf(0, s["n"], 1 / s["n"]))


@pytest.mark.thorough
def test_a_lean_python_loop_misses_the_budget_of_knn_batch():
    assert marks("knn_batch", batch_in_lean_loops)["vectorised"]["score"] == 0
