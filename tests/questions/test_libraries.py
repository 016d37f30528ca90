from fractions import Fraction
from importlib import import_module
from itertools import combinations, product

import numpy as np
import pytest
import xgboost

from tests.questions.panels.histogram_split import last_tie_wins
from tests.questions.proving import calculation, marks, question

TASKS = "leaf_weight split_gain sparse_split histogram histogram_split ordered_statistics"
ANSWERS = {
    "goss": {"kept": {2, 7}, "weight": Fraction(8, 3), "estimate": 12, "average": -4},
    "bundling": {"members": {"A", "B", "D"}, "merged": (2, 7, 3, 0, 1, 0, 5, 6)},
    "leafwise": {"order": tuple("ACGNB"), "gain": 94, "level_gain": 75, "limited_gain": 85},
    "oblivious": {"indices": (3, 1, 5), "predictions": (-1, 2, 9), "unreachable": {4, 6}},
    "monotone": {
        "allowed": {2.5, 3.5},
        "threshold": 3.5,
        "bound": Fraction(13, 14),
        "leaves": (-2.5, Fraction(13, 14), Fraction(13, 14), 2.5),
    },
}


def calculations(name, seeds):
    return [calculation(name, seed) for seed in (None, *seeds)]


@pytest.mark.parametrize("name", ANSWERS)
def test_the_default_answers(name):
    assert {part: calculation(name)[part] for part in ANSWERS[name]} == ANSWERS[name]


@pytest.mark.parametrize("name", TASKS.split())
def test_a_task_is_proved_on_three_other_right_and_three_wrong_solutions(name):
    [task] = question(name).tasks
    panel = import_module(f"tests.questions.panels.{name}")
    assert min(len(task.rights) + len(panel.RIGHT), len(task.wrongs)) >= 3


def test_either_of_two_tied_cuts_is_accepted():
    [task] = question("histogram_split").tasks
    first, last = task.model, last_tie_wins
    symmetric = ([(1, 1), (-2, 1), (1, 1)], [(0, 0)] * 3, 2)
    assert (first(*symmetric)[0], last(*symmetric)[0]) == (1, 2)
    for code in (first, last):
        assert all(mark["score"] for mark in marks("histogram_split", code).values())


def test_the_goss_estimate_averages_to_the_true_sum(seeds):
    for s in calculations("goss", seeds):
        draws = list(combinations(set(range(1, 11)) - s["kept"], s["other"]))
        estimates = [s.having({"drawn": set(rows)})["estimate"] for rows in draws]
        assert sum(estimates) / len(draws) == s["average"]


def test_every_member_can_be_read_back_from_its_bundle(seeds):
    for s in calculations("bundling", seeds):
        columns = [s["columns"][name] for name in sorted(s["members"])]
        meanings = [(j, x) for j, column in enumerate(columns) for x in range(1, max(column) + 1)]
        for row, number in enumerate(s["merged"]):
            filled = [(j, column[row]) for j, column in enumerate(columns) if column[row]]
            assert filled == ([meanings[number - 1]] if number else [])


def test_leaf_wise_order_agrees_with_a_search_over_numbered_nodes(seeds):
    for s in calculations("leafwise", seeds):
        gains, split = dict(enumerate(s["numbers"], 1)), []
        for _ in range(5):
            ready = [n for n in gains if n not in split and (n == 1 or n // 2 in split)]
            split.append(max(ready, key=gains.get))
        assert s["order"] == tuple(chr(ord("A") + n - 1) for n in split)
        assert s["level_gain"] == sum(s["numbers"][:5])


def test_unreachable_leaves_are_those_that_no_real_point_gets(seeds):
    for s in calculations("oblivious", seeds):
        grid = np.array(list(product(np.arange(0, 10, 0.5), repeat=2)))
        bits = np.array([grid[:, feature] > threshold for feature, threshold in s["tests"]])
        reached = np.packbits(bits, axis=0, bitorder="little")[0]
        assert s["unreachable"] == set(range(8)) - set(reached.tolist())


def test_the_monotone_root_is_xgboosts_and_the_leaves_never_fall(seeds):
    data = xgboost.DMatrix(np.tile([1.0, 2, 3, 4], 2)[:, None], nthread=1)
    settings = {"eta": 1, "max_depth": 1, "monotone_constraints": "(1)", "tree_method": "exact"}
    for s in calculations("monotone", seeds):
        derivatives = np.ravel(s["gradients"]).astype(float), np.ones(8)
        own = {**settings, "lambda": s["lam"], "nthread": 1}
        model = xgboost.train(own, data, 1, obj=lambda *_, d=derivatives: d)
        nodes = model.trees_to_dataframe()
        assert nodes.Split[0] == s["threshold"]
        assert nodes.Gain[1:].mean() == pytest.approx(float(s["bound"]), abs=1e-5)
        assert max(s["leaves"][:2]) <= min(s["leaves"][2:])
