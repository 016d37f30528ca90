from fractions import Fraction

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier

from grader.reference.adaboost import play_round, weighted_error


def test_rounds_are_scikit_learns_with_half_its_alpha(seeds):
    for rng in map(np.random.default_rng, seeds):
        X = rng.normal(size=(24, 2))
        y = np.where(X.sum(axis=1) + rng.normal(size=24) > 0, 1, -1)
        model = AdaBoostClassifier(n_estimators=5, random_state=0).fit(X, y)
        weights, vote = [Fraction(1, 24)] * 24, np.zeros(24)
        for n, stump in enumerate(model.estimators_):
            played = play_round([stump.predict(X)], y, weights)
            assert played.error == pytest.approx(model.estimator_errors_[n])
            assert 2 * played.alpha == pytest.approx(model.estimator_weights_[n])
            weights, vote = played.weights, vote + played.alpha * stump.predict(X)
        assert np.sign(vote).tolist() == model.predict(X).tolist()


def test_the_first_best_learner_is_chosen_and_left_no_better_than_a_coin():
    learners, ys = [[-1, 1, 1], [1, 1, 1], [1, -1, -1]], [1, 1, -1]
    played = play_round(learners, ys, [0.5, 0.25, 0.25])
    assert (played.chosen, sum(played.weights)) == (1, 1)
    assert weighted_error(learners[1], ys, played.weights) == Fraction(1, 2)
