import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from grader.reference import growth


def gains_by_path(tree, node=0, path=""):
    """The fall in squared error at each split of a fitted tree."""
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0:
        return {}
    error = tree.impurity * tree.n_node_samples
    below = gains_by_path(tree, left, path + "L") | gains_by_path(tree, right, path + "R")
    return {path: error[node] - error[left] - error[right], **below}


@pytest.mark.parametrize("max_depth", [None, 2, 3])
def test_leaf_wise_growth_splits_the_nodes_that_scikit_learn_does(max_depth):
    rng = np.random.default_rng(0)
    for _ in range(10):
        X, y = rng.random((40, 1)), rng.random(40)
        gains = gains_by_path(DecisionTreeRegressor().fit(X, y).tree_)
        theirs = DecisionTreeRegressor(max_leaf_nodes=6, max_depth=max_depth).fit(X, y).tree_
        assert set(growth.leaf_wise(gains, 5, max_depth)) == set(gains_by_path(theirs))


def test_level_wise_growth_ignores_the_gains():
    assert growth.level_wise({"LL": 9, "R": 5, "L": 1, "": 2}, 3) == ["", "L", "R"]


def test_the_first_test_of_an_oblivious_tree_is_the_lowest_bit():
    tests = [(0, 3), (1, 5), (0, 6)]
    assert [growth.oblivious_index(tests, x) for x in [(4, 5), (3, 6), (7, 0)]] == [1, 2, 5]
