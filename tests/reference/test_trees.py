from operator import lt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from grader.reference.pruning import risk
from grader.reference.trees import (
    CLASSIFICATION,
    REGRESSION,
    Leaf,
    grow,
    leaf_at,
    leaves,
    predict,
    route,
)

Rows = list[tuple[tuple[int, int], int]]
small = st.integers(0, 4)
tables = st.lists(st.tuples(st.tuples(small, small), small), min_size=2, max_size=14)


@given(tables, st.integers(1, 3), st.booleans())
def test_the_first_split_is_as_good_as_scikit_learns(rows: Rows, least: int, regress: bool) -> None:
    points, ys = zip(*rows, strict=True)
    criterion = REGRESSION if regress else CLASSIFICATION
    model = DecisionTreeRegressor if regress else DecisionTreeClassifier
    theirs = model(max_depth=1, min_samples_leaf=least, random_state=0).fit(points, ys).tree_
    their_risk = (theirs.impurity * theirs.n_node_samples)[theirs.children_left < 0].sum() / len(ys)
    ours = grow(points, ys, criterion, max_depth=1, min_leaf=least)
    assert float(risk(ours, criterion.impurity)) == pytest.approx(their_risk, abs=1e-9)


@given(tables, st.integers(0, 3))
def test_each_leaf_holds_exactly_the_rows_routed_to_it(rows: Rows, depth: int) -> None:
    points, ys = zip(*rows, strict=True)
    tree = grow(points, ys, max_depth=depth)
    for path, leaf in leaves(tree).items():
        assert len(path) <= depth
        assert leaf.targets == tuple(y for point, y in rows if route(tree, point) == path)


def test_a_split_without_gain_is_not_made() -> None:
    assert grow([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0]) == Leaf((0, 1, 1, 0), 0)


def test_a_point_on_the_threshold_goes_left_unless_told_otherwise() -> None:
    tree = grow([(1,), (2,)], [5, 7], REGRESSION)
    assert predict(tree, (1.5,)) == 5
    assert predict(tree, (1.5,), goes_left=lt) == 7


def test_a_path_may_stop_at_a_node_but_not_pass_a_leaf() -> None:
    tree = grow([(1,), (2,)], [5, 7], REGRESSION)
    assert leaf_at(tree, "").value == 6
    with pytest.raises(KeyError, match="past a leaf"):
        leaf_at(tree, "LL")
