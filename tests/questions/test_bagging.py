from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingRegressor, VotingClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.questions.proving import calculation, question


def solution(name):
    return question(name).tasks[0].model


def calculations(name, seeds):
    return [calculation(name, seed) for seed in (None, *seeds)]


def test_majorities_have_the_published_accuracies():
    answers = calculation("voters")
    got = [round(float(chance), 3) for chance in (answers["five"], *answers["many"])]
    assert got == [0.683, 0.753, 0.846, 0.979]


def test_majorities_are_binomial_tails(seeds):
    for answers in calculations("voters", seeds):
        sizes, p = np.array([5, *answers["crowds"]]), float(answers["accuracy"])
        assert [answers["five"], *answers["many"]] == pytest.approx(binom.sf(sizes // 2, sizes, p))
        assert answers["poor_five"] == pytest.approx(binom.sf(2, 5, float(answers["poor"])))


def test_omission_agrees_with_a_count_of_all_bootstraps():
    answers, bootstraps = calculation("omission"), list(map(set, product(range(6), repeat=6)))
    assert answers["omitted"] == pytest.approx(np.mean([0 not in rows for rows in bootstraps]))
    assert answers["distinct"] == pytest.approx(np.mean(list(map(len, bootstraps))))
    assert answers["needed"] == 12


def test_the_trees_needed_are_the_fewest_that_reach_the_target(seeds):
    for answers in calculations("omission", seeds):
        counts = [answers["trees"], answers["needed"] - 1, answers["needed"]]
        covered, short, enough = binom.sf(0, counts, float(answers["omitted"]))
        assert answers["covered"] == pytest.approx(covered)
        assert short < answers["target"] <= enough


def test_the_published_probabilities_vote_0_and_average_to_1():
    answers = calculation("soft_voting")
    assert (answers["hard"], answers["soft"]) == ((Fraction(1, 3), 0), (Fraction(66, 100), 1))


class Says(DummyClassifier):
    def __init__(self, percent=0):
        super().__init__()
        self.percent = percent

    def fit(self, X, y):
        return super().fit(X, y, sample_weight=[100 - self.percent, self.percent])


def test_votes_are_scikit_learns(seeds):
    for answers in calculations("soft_voting", seeds):
        models = [(str(n), Says(int(100 * p))) for n, p in enumerate(answers["probabilities"])]
        kinds = {"hard": None, "soft": None, "weighted": answers["weights"]}
        for part, weights in kinds.items():
            voting = "hard" if part == "hard" else "soft"
            vote = VotingClassifier(models, voting=voting, weights=weights).fit([[0], [0]], [0, 1])
            support = vote.transform([[0]]).mean() if part == "hard" else None
            support = support or vote.predict_proba([[0]])[0, 1]
            assert answers[part] == pytest.approx((support, vote.predict([[0]])[0]))
        assert sum(answers["probabilities"][:2]) + answers["tipping_point"] == 1.5


def root_score(X, y):
    tree = DecisionTreeClassifier(max_depth=1).fit(X, y).tree_
    return np.average(tree.impurity[1:], weights=tree.n_node_samples[1:])


def test_the_forests_and_extra_trees_scores_are_scikit_learns(seeds):
    for answers in calculations("forest_split", seeds):
        X, y = np.transpose(answers["columns"]), np.array(answers["labels"])
        rows, offered = np.subtract(answers["bootstrap"], 1), np.subtract(answers["offered"], 1)
        feature, threshold = answers["root"]
        assert answers["score"] == pytest.approx(root_score(X[rows][:, offered], y[rows]))
        sides = X[rows][:, [feature - 1]] <= float(threshold)
        assert answers["score"] == pytest.approx(root_score(sides, y[rows]))

        tried = X[:, offered]
        cuts = tried.min(axis=0) + np.array(answers["draws"], float) * np.ptp(tried, axis=0)
        scores = [root_score((tried <= cuts)[:, [j]], y) for j in (0, 1)]
        assert answers["extra_thresholds"] == pytest.approx(cuts)
        assert answers["extra_scores"] == pytest.approx(scores)
        assert answers["extra_feature"] == answers["offered"][np.argmin(scores)]


def test_the_line_has_the_published_oob_error_and_coverage():
    stumps = [(3, 0, 10 / 3), (2.5, 0, 3), (4.5, 2 / 3, 4)]
    predictions = [[a if x <= s else b for x in range(1, 7)] for s, a, b in stumps]
    bootstraps = [[0, 0, 1, 3, 4, 5], [0, 1, 2, 2, 5, 5], [1, 1, 3, 4, 5, 5]]
    oob, mse = solution("out_of_bag")(predictions, bootstraps, [0, 0, 2, 2, 4, 4])
    assert (oob.count(None), mse) == (2, pytest.approx(47 / 36))


def test_oob_predictions_are_scikit_learns_but_for_its_zeros():
    X, y = np.c_[:30], np.random.default_rng(0).integers(1, 50, 30)
    bag = BaggingRegressor(DecisionTreeRegressor(max_depth=2), 4, oob_score=True, random_state=0)
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        bag.fit(X, y)
    predictions = [tree.predict(X) for tree in bag.estimators_]
    oob, _ = solution("out_of_bag")(predictions, bag.estimators_samples_, y)
    assert [p or 0 for p in oob] == pytest.approx(bag.oob_prediction_)


def test_the_worked_examples_of_importance_hold():
    for name, wanted in ("impurity_importance", [0.6, 0, 0.4]), ("permutation_importance", [6, 0]):
        [task] = question(name).tasks
        assert task.model(*task.examples[0]) == pytest.approx(wanted)
