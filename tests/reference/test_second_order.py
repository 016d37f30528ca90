import json
from fractions import Fraction

import numpy as np
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from grader.reference import histograms, second_order

ROW = st.tuples(st.integers(-9, 9), st.sampled_from([0.5, 1, 2]))
ROWS = st.lists(ROW, min_size=1, max_size=5)
PENALTY = st.sampled_from([0, 1, 2.5])
FLOAT32 = {"rel": 1e-4, "abs": 1e-4}


def fitted(points, rows, lam, **settings):
    """XGBoost's tree for these gradients and Hessians."""
    settings = {"max_depth": 1, "tree_method": "exact", **settings}
    settings |= {"eta": 1, "lambda": lam, "min_child_weight": 0, "nthread": 1}
    data = xgboost.DMatrix(np.array(points, dtype=float).reshape(len(rows), -1), nthread=1)
    model = xgboost.train(settings, data, 1, obj=lambda *_: tuple(np.array(rows, float).T))
    return json.loads(model.get_dump(with_stats=True, dump_format="json")[0])


@given(ROWS, PENALTY)
def test_a_leaf_has_xgboosts_weight(rows, lam):
    theirs = fitted([0] * len(rows), rows, lam)["leaf"]
    assert theirs == approx(float(second_order.leaf_weight(rows, lam)), **FLOAT32)


@given(ROWS, ROWS, PENALTY, st.sampled_from([0, 0.3, 3.1]))
def test_xgboosts_gain_and_gamma_are_twice_ours(left, right, lam, gamma):
    tree = fitted([0] * len(left) + [1] * len(right), left + right, lam, gamma=2 * gamma)
    assert ("children" in tree) == (second_order.gain(left, right, lam, gamma) > 0)
    if "children" in tree:
        assert tree["gain"] == approx(float(2 * second_order.gain(left, right, lam)), **FLOAT32)


def test_missing_values_go_where_xgboost_sends_them():
    rng, directions = np.random.default_rng(0), set()
    for _ in range(60):
        xs = [None, None, 0, 5, *rng.integers(0, 6, 4).tolist()]
        rows = [(int(rng.integers(-9, 10)), int(rng.integers(1, 4))) for _ in xs]
        gains, tree = second_order.sparse_gains(xs, rows, 1), fitted(xs, rows, 1)
        missing_against_known = second_order.gain(rows[:2], rows[2:], 1)
        best = max(0, missing_against_known, *gains.values())
        assert tree.get("gain", 0) == approx(float(2 * best), **FLOAT32)
        if best > max(0, missing_against_known):
            direction = "left" if tree["missing"] == tree["yes"] else "right"
            assert gains[Fraction(tree["split_condition"]), direction] == best
            directions.add(direction)
    assert directions == {"left", "right"}


@given(st.lists(st.tuples(st.integers(0, 9), ROW, st.booleans()), min_size=1), PENALTY)
def test_a_subtracted_histogram_splits_as_xgboost_splits_the_binned_rows(table, lam):
    edges, table = [2, 4, 7], [(4, (1, 1), True), *table]
    own, sibling = ([(x, row) for x, row, side in table if side == mine] for mine in (True, False))
    parent, other = (
        histograms.histogram([x for x, _ in part], [row for _, row in part], edges)
        for part in (own + sibling, sibling)
    )
    gains = histograms.cut_gains(histograms.subtract(parent, other), lam)
    xs, rows = zip(*own, strict=True)
    tree = fitted(np.digitize(xs, edges, right=True), rows, lam, tree_method="hist")
    assert tree.get("gain", 0) == approx(float(2 * max([0, *gains.values()])), **FLOAT32)


def test_leaves_below_a_monotone_split_are_clipped_as_in_xgboost():
    rng, clipped = np.random.default_rng(0), 0
    points = [(0, 0), (0, 1), (1, 0), (1, 1)]
    for _ in range(150):
        rows = [(int(g), 1) for g in rng.integers(-9, 10, 4) + np.array([3, 3, -3, -3])]
        tree = fitted(points, rows, 1, max_depth=2, monotone_constraints="(1,0)")
        if tree.get("split") != "f0" or not all("children" in x for x in tree["children"]):
            continue
        left, right = (second_order.leaf_weight(side, 1) for side in (rows[:2], rows[2:]))
        free = [second_order.leaf_weight([row], 1) for row in rows]
        ours = second_order.monotone_leaves(free[:2], free[2:], (left + right) / 2)
        theirs = [leaf["leaf"] for child in tree["children"] for leaf in child["children"]]
        assert theirs == approx(list(map(float, ours)), **FLOAT32)
        clipped += ours != free
    assert clipped
