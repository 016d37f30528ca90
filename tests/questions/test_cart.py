import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from grader.reference import nested, pruning, trees
from tests.questions.proving import calculation, question

GRID = list(product(range(1, 5), repeat=2))
GRID_LABELS = [int(point not in [(1, 1), (1, 2)]) for point in GRID]


def solution(name):
    return question(name).tasks[0].model


def fitted(seed, **options):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 1000, (40, 3))
    y = np.digitize(X[:, 0] + X[:, 1] + rng.normal(0, 300, 40), [800, 1200])
    return X, y, DecisionTreeClassifier(random_state=0, **options).fit(X, y)


def plain_tree(model, leaf, at=0):
    tree = model.tree_
    if tree.children_left[at] < 0:
        return leaf([round(share * tree.n_node_samples[at]) for share in tree.value[at, 0]])
    return {
        "feature": int(tree.feature[at]),
        "threshold": float(tree.threshold[at]),
        "left": plain_tree(model, leaf, tree.children_left[at]),
        "right": plain_tree(model, leaf, tree.children_right[at]),
    }


def commonest(counts):
    return counts.index(max(counts))


def test_a_stump_takes_the_published_mse_from_5_to_1():
    assert np.var([4, 6, 8, 10]) == 5
    assert solution("regression_stump")([1, 2, 3, 4], [4, 6, 8, 10], 1) == (2.5, 5, 9, 1)


@pytest.mark.parametrize(
    ("xs", "wanted"),
    [
        ([1, 1, 2, 4, 5, 6], (3, 0, 10 / 3)),
        ([1, 2, 3, 3, 6, 6], (2.5, 0, 3)),
        ([2, 2, 4, 5, 6, 6], (4.5, 2 / 3, 4)),
    ],
)
def test_the_bootstraps_of_the_line_give_the_published_stumps(xs, wanted):
    ys = [(x - 1) // 2 * 2 for x in xs]
    assert solution("regression_stump")(xs, ys, 2)[:3] == pytest.approx(wanted)


def test_the_stump_is_scikit_learns(seeds):
    for rng in map(random.Random, seeds):
        xs, ys = rng.choices(range(12), k=14), rng.sample(range(10_000), 14)
        X, min_leaf = np.c_[xs], rng.randint(1, 3)
        model = DecisionTreeRegressor(max_depth=1, min_samples_leaf=min_leaf).fit(X, ys)
        mse = np.mean((model.predict(X) - ys) ** 2)
        wanted = (model.tree_.threshold[0], *model.tree_.value[1:].flat, mse)
        assert solution("regression_stump")(xs, ys, min_leaf) == pytest.approx(wanted)


def test_predictions_are_scikit_learns_even_on_a_threshold(seeds):
    for seed in seeds:
        X, _, model = fitted(seed)
        rows = [*X.tolist(), *([s] * 3 for s in model.tree_.threshold)]
        got = solution("predict_tree")(plain_tree(model, commonest), rows)
        assert got == model.predict(rows).tolist()


def test_the_grid_grows_the_published_tree():
    below = {"feature": 1, "threshold": 2.5, "left": 0, "right": 1}
    wanted = {"feature": 0, "threshold": 1.5, "left": below, "right": 1}
    assert solution("grow_tree")(GRID, GRID_LABELS, 2, 2) == wanted


def test_scikit_learns_trees_pass_the_check_on_limits_however_they_break_ties(seeds):
    [limits] = [c for c in question("grow_tree").tasks[0].checks if c.name == "limits"]
    identical = 0
    for seed in seeds:
        X, y, model = fitted(seed, max_depth=3, min_samples_leaf=3)
        theirs, case = plain_tree(model, commonest), (X.tolist(), y.tolist(), 3, 3)
        limits.computation.function(lambda *_, tree=theirs: tree, *case)
        identical += solution("grow_tree")(*case) == theirs
    assert 0 < identical < len(seeds)


def test_the_grid_is_pruned_to_its_root_from_the_published_alpha():
    full = nested.with_counts(trees.grow(GRID, GRID_LABELS), 2)
    assert solution("prune_tree")(full, 7 / 64 - 1e-6) == full
    assert solution("prune_tree")(full, 7 / 64) == [2, 14]


def test_pruning_follows_scikit_learns_path(seeds):
    for seed in seeds:
        X, y, model = fitted(seed, max_depth=4)
        full = plain_tree(model, list)
        alphas = [float(alpha) for alpha, _ in pruning.pruning_path(nested.from_nested(full))]
        theirs = model.cost_complexity_pruning_path(X, y).ccp_alphas
        assert np.abs(np.subtract.outer(alphas, theirs)).min(axis=0).max() < 1e-12
        assert np.abs(np.subtract.outer(alphas, theirs)).min(axis=1).max() < 1e-12
        for alpha in np.add(alphas, 1e-9):
            pruned = model.set_params(ccp_alpha=alpha).fit(X, y)
            assert solution("prune_tree")(full, alpha) == plain_tree(pruned, list)


def test_bias_variance_and_noise_add_up_to_the_published_3():
    answers = calculation("bias_variance")
    assert (answers["terms_a"], answers["mse_a"]) == ((1, 1, 1), 3)
    assert answers["terms_b"] == (9, Fraction(14, 3), 4)


def test_expected_errors_are_the_means_over_all_outcomes(seeds):
    def error(answers, at, trees):
        fits = np.zeros(1)
        for _ in range(trees):
            fits = np.add.outer(fits, answers[f"fits_{at}"]).ravel()
        truth, noise = answers[f"truth_{at}"], answers[f"noise_{at}"]
        return np.mean([(truth + sign * noise - fits / trees) ** 2 for sign in (-1, 1)])

    for answers in (calculation("bias_variance", seed) for seed in (None, *seeds)):
        assert answers["mse_a"] == pytest.approx(error(answers, "a", 1))
        assert answers["mse_averaged"] == pytest.approx(error(answers, "b", answers["trees"]))
