import numpy as np
import shap
from pytest import approx
from sklearn.tree import DecisionTreeRegressor

from grader.reference import shapley


def test_values_are_those_of_shaps_interventional_tree_explainer():
    rng = np.random.default_rng(0)
    for _ in range(5):
        X = rng.integers(0, 4, (30, 4)).astype(float)
        tree = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, rng.integers(0, 20, 30))
        point, background = X[0], X[1:6]
        game = shapley.interventional(lambda x, tree=tree: tree.predict([x])[0], point, background)
        explainer = shap.TreeExplainer(tree, background)
        assert float(game[()]) == approx(explainer.expected_value)
        ours = list(map(float, shapley.values(game)))
        assert ours == approx(explainer.shap_values(point), abs=1e-5)
