import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from grader.reference.importances import impurity_importances, permutation_importances
from grader.reference.nested import from_nested, with_counts


def counted(tree, at=0):
    if tree.children_left[at] < 0:
        return [round(share * tree.n_node_samples[at]) for share in tree.value[at, 0]]
    left, right = counted(tree, tree.children_left[at]), counted(tree, tree.children_right[at])
    test = {"feature": tree.feature[at], "threshold": tree.threshold[at]}
    return test | {"left": left, "right": right}


def test_impurity_importances_are_scikit_learns(seeds):
    for rng in map(np.random.default_rng, seeds):
        X, y = rng.integers(0, 9, (30, 4)), rng.permutation(30) % 3
        model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y)
        tree = from_nested(counted(model.tree_))
        assert with_counts(tree, 3) == counted(model.tree_)
        assert impurity_importances(tree, 4) == pytest.approx(model.feature_importances_)


def test_a_lone_leaf_makes_no_feature_important():
    assert impurity_importances(from_nested([2, 1]), 2) == [0, 0]


def test_permutation_importances_are_scikit_learns_given_its_shuffles():
    rng = np.random.default_rng(0)
    X, y = np.c_[:12, rng.permutation(12), rng.permutation(12)], rng.integers(0, 20, 12)
    model, orders = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, y), []

    def score(model, rows, y):
        orders.append(rows[:, 0].tolist())
        return -np.mean((model.predict(rows) - y) ** 2)

    theirs = permutation_importance(model, X, y, scoring=score, n_repeats=3, random_state=0)
    # Column 0 holds the row numbers, so it shows the shuffles, which all columns share.
    ours = permutation_importances(
        lambda row: float(model.predict([row])[0]), X.tolist(), y.tolist(), orders[1:4]
    )
    assert ours == pytest.approx(theirs.importances_mean)
