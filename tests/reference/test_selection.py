from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.dummy import DummyRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from grader.reference import selection


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(-3, 3)), max_size=12))
def test_auc_by_pairs_is_scikit_learns_area(rows):
    labels, scores = zip((0, 1), (1, 0), *rows, strict=True)
    assert float(selection.roc_auc(labels, scores)) == approx(roc_auc_score(labels, scores))


@given(st.lists(st.integers(0, 3), max_size=8))
def test_training_rows_are_those_of_cross_val_predict(folds):
    folds = [1, 0, *folds]
    ys = 2.0 ** np.arange(len(folds))
    theirs = cross_val_predict(DummyRegressor(), ys[:, None], ys, cv=PredefinedSplit(folds))
    assert [ys[list(rows)].mean() for rows in selection.training_rows(folds)] == approx(theirs)


def test_ten_trials_hit_the_best_tenth_with_the_published_chance():
    assert round(float(selection.hit_chance(Fraction(1, 10), 10)), 3) == 0.651


def test_the_chance_of_a_hit_is_the_share_of_searches_with_one():
    hits = sum(0 in search for search in product(range(5), repeat=4))
    assert selection.hit_chance(Fraction(1, 5), 4) == Fraction(hits, 5**4)


def test_reaching_the_chance_exactly_is_enough():
    assert selection.trials_needed(Fraction(1, 2), Fraction(3, 4)) == 2


def test_certainty_cannot_be_reached():
    with pytest.raises(ValueError, match="no number of trials"):
        selection.trials_needed(Fraction(1, 2), Fraction(1))
