"""The published values for the grid and the line."""

import math
from fractions import Fraction as F
from functools import partial
from itertools import product

from pytest import approx

from grader.reference import bagging, boosting, pruning
from grader.reference.impurity import entropy, gini, mean, mse, weighted
from grader.reference.splits import candidates
from grader.reference.stumps import Stump
from grader.reference.trees import Node, grow, leaves, route

GRID = list(product(range(1, 5), repeat=2))
X1, X2 = zip(*GRID, strict=True)
CLASSES = [int(point not in {(1, 1), (1, 2)}) for point in GRID]
TREE = grow(GRID, CLASSES, max_depth=2, min_leaf=2)

XS, YS = range(1, 7), (0, 0, 2, 2, 4, 4)
BOOTSTRAPS = ((1, 1, 2, 4, 5, 6), (1, 2, 3, 3, 6, 6), (2, 2, 4, 5, 6, 6))
BINARY, HALVES = (0, 0, 1, 0, 1, 1), [F(1, 2)] * 6


def test_the_grids_root_splits_score_as_published() -> None:
    splits = [*candidates(X1, CLASSES, gini), *candidates(X2, CLASSES, gini)]
    assert gini(CLASSES) == F(7, 32)
    assert [s.threshold for s in splits] == [1.5, 2.5, 3.5] * 2
    assert [s.score for s in splits] == [F(1, 8), F(3, 16), F(5, 24), F(5, 24), F(3, 16), F(5, 24)]
    nats = [weighted(partial(entropy, base=math.e), s.left, s.right) for s in splits]
    assert nats == approx([0.17329, 0.28117, 0.33792, 0.35571, 0.28117, 0.33792], abs=5e-6)


def test_the_grid_grows_the_published_tree() -> None:
    assert isinstance(TREE, Node) and isinstance(TREE.left, Node)
    tests = [(node.feature, node.threshold) for node in (TREE, TREE.left)]
    assert tests == [(0, F(3, 2)), (1, F(5, 2))]
    targets = {path: leaf.targets for path, leaf in leaves(TREE).items()}
    assert targets == {"LL": (0, 0), "LR": (1, 1), "R": (1,) * 12}
    assert [route(TREE, point) for point in [(1.5, 2.5), (1.5001, 2.5)]] == ["LL", "R"]


def test_pruning_the_grid_switches_to_the_root_at_7_64() -> None:
    full, stump, root = pruning.subtrees(TREE)
    assert [pruning.risk(tree) for tree in (full, stump, root)] == [0, F(1, 8), F(7, 32)]
    assert pruning.pruning_path(TREE) == [(0, full), (F(7, 64), root)]


def test_one_new_label_moves_the_root_and_the_smaller_feature_wins_the_tie() -> None:
    classes = [int(point not in {(1, 1), (1, 2), (2, 1)}) for point in GRID]
    tree = grow(GRID, classes, max_depth=2, min_leaf=2)
    assert isinstance(tree, Node) and (tree.feature, tree.threshold) == (0, F(5, 2))
    assert [candidates(xs, classes, gini)[1].score for xs in (X1, X2)] == [F(15, 64)] * 2


def test_bagging_the_line_scores_as_published() -> None:
    stumps = bagging.bag(XS, YS, BOOTSTRAPS, min_leaf=2)
    assert stumps == [
        Stump(F(3), F(0), F(10, 3)),
        Stump(F(5, 2), F(0), F(3)),
        Stump(F(9, 2), F(2, 3), F(4)),
    ]
    members = bagging.oob_members(BOOTSTRAPS, 6)
    assert bagging.oob_coverage(members) == F(4, 6)
    assert bagging.oob_mse(YS, bagging.oob_predictions(XS, stumps, members)) == F(47, 36)
    own = [bagging.own_oob_mse(XS, YS, *pair) for pair in zip(stumps, BOOTSTRAPS, strict=True)]
    assert mean(own) == F(55, 27)


def test_boosting_the_line_scores_as_published() -> None:
    stages = boosting.boost(XS, YS, rate=F(2, 5), steps=3, min_leaf=2)
    assert [stage.stump.threshold for stage in stages] == [2.5, 4.5, 4.5]
    assert mse(YS) == F(8, 3)
    assert [stage.mse for stage in stages] == [F(104, 75), F(1064, 1875), F(12776, 46875)]


def test_the_binary_step_scores_as_published() -> None:
    stump = boosting.mean_stump(XS, BINARY, HALVES, min_leaf=2)
    assert stump == Stump(F(5, 2), F(-1, 2), F(1, 4))
    after = boosting.corrected_probabilities(XS, HALVES, stump, F(2, 5))
    assert after == approx([0.450166] * 2 + [0.524979] * 4, abs=5e-7)
    assert boosting.cross_entropy(BINARY, HALVES) == approx(0.693147, abs=5e-7)
    assert boosting.cross_entropy(BINARY, after) == approx(0.645644, abs=5e-7)
    assert boosting.newton_stump(XS, BINARY, HALVES, min_leaf=2) == Stump(F(5, 2), F(-2), F(1))
