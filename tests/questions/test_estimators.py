"""The assignment `estimators`, against scikit-learn and other independent answers."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from grader.authoring.loading import BANK
from tests.questions.proving import calculation, question, verdicts
from tools.make_churn import SEED, write_tables

CHURN = BANK / "estimators" / "churn"
TABLES = ["public/churn.csv", "hidden/churn_test.csv"]
BAR = 0.85


def model(name):
    return question(name).tasks[0].model


@pytest.mark.parametrize("seed", range(3))
def test_the_boosting_classifier_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X, Z = rng.normal(size=(2, 40, 3))
    y = (X.sum(axis=1) + rng.normal(size=40) > 0.5).astype(int)
    ours = model("boosting_classifier")(8, 0.3).fit(X, y)
    theirs = GradientBoostingClassifier(n_estimators=8, learning_rate=0.3, max_depth=1).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(Z), theirs.predict_proba(Z))
    np.testing.assert_array_equal(ours.predict(Z), theirs.predict(Z))


def test_the_variance_of_a_forest_is_the_mean_of_its_covariance_matrix():
    covariances = np.full((10, 10), Fraction(6, 5))
    np.fill_diagonal(covariances, 6)
    assert calculation("forest_variance")["value"] == covariances.sum() / 10**2


def forest_verdicts(**answers):
    typed = {f"forest_variance_{part}": answer for part, answer in answers.items()}
    return list(verdicts("forest_variance", **typed).values())


def test_the_textbook_formulas_for_a_forest_are_right():
    found = forest_verdicts(
        total="B v (1 + (B - 1)ρ)", mean="rho*v + (1-rho)*v/B", fall="(1-rho)v/(2B)", value=1.68
    )
    assert found == ["correct"] * 4


@pytest.mark.parametrize(
    ("total", "mean", "fall", "value"),
    [
        ("B*v", "v/B", "v/(2B)", 0.6),
        ("B*v + B^2*rho*v", "v/B + rho*v", "v/(2B)", 1.8),
        ("B*rho*v", "rho*v/B", "rho*v/(2B)", 0.12),
    ],
)
def test_a_wrong_first_formula_costs_only_its_own_marks(total, mean, fall, value):
    first, *later = forest_verdicts(total=total, mean=mean, fall=fall, value=value)
    assert first != "correct"
    assert later == ["follow_through"] * 3


def test_the_churn_tables_are_those_that_their_generator_makes(tmp_path):
    write_tables(tmp_path, SEED)
    for name in TABLES:
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name), pd.read_csv(CHURN / name))


def accuracy(classifier, columns=None):
    train, test = (pd.read_csv(CHURN / name) for name in TABLES)
    columns = columns or list(train.columns.drop("left"))
    return classifier.fit(train[columns], train["left"]).score(test[columns], test["left"])


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(5))
def test_sensible_models_clear_the_bar_by_far_whatever_their_seed(seed):
    sensible = [
        DecisionTreeClassifier(random_state=seed),
        DecisionTreeClassifier(max_depth=3, random_state=seed),
        RandomForestClassifier(10, random_state=seed),
        GradientBoostingClassifier(n_estimators=30, subsample=0.5, random_state=seed),
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(StandardScaler(), KNeighborsClassifier(1 + 10 * seed)),
    ]
    assert min(map(accuracy, sensible)) > BAR + 0.08


def test_trivial_models_miss_the_bar_by_far():
    columns = ["months", "bill", "complaints", "megabytes", "postcode"]
    scores = [accuracy(DecisionTreeClassifier(max_depth=3), [column]) for column in columns]
    scores += map(accuracy, [DummyClassifier(), KNeighborsClassifier()])
    assert max(scores) < BAR - 0.1
