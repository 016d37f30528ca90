from fractions import Fraction

from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from grader.reference import boosting
from grader.reference.impurity import share
from grader.reference.stumps import best_stumps

XS, RATE = range(7), Fraction(2, 5)
COLUMN = [[x] for x in XS]
SETTINGS = {"learning_rate": 0.4, "max_depth": 1, "min_samples_leaf": 2, "random_state": 0}


def untied(residuals: tuple[Fraction, ...]) -> bool:
    """Scikit-learn breaks ties by rounding error, so only untied fits can be compared."""
    return len(best_stumps(XS, residuals, min_leaf=2)) == 1


@given(st.lists(st.integers(-9, 9), min_size=7, max_size=7))
def test_every_stage_predicts_as_scikit_learn_does(ys: list[int]) -> None:
    stages = boosting.boost(XS, ys, rate=RATE, steps=3, min_leaf=2)
    assume(all(untied(stage.residuals) for stage in stages))
    model = GradientBoostingRegressor(n_estimators=3, **SETTINGS).fit(COLUMN, ys)
    for stage, theirs in zip(stages, model.staged_predict(COLUMN), strict=True):
        assert list(map(float, stage.predictions)) == approx(theirs, abs=1e-9)


@given(st.lists(st.integers(0, 1), min_size=7, max_size=7))
def test_a_newton_step_predicts_as_scikit_learn_does(ys: list[int]) -> None:
    before = [share(ys)] * 7
    assume(untied(boosting.residuals(ys, before)))
    stump = boosting.newton_stump(XS, ys, before, min_leaf=2)
    model = GradientBoostingClassifier(n_estimators=1, **SETTINGS).fit(COLUMN, ys)
    after = boosting.corrected_probabilities(XS, before, stump, RATE)
    assert after == approx(model.predict_proba(COLUMN)[:, 1])


def test_a_row_is_worse_only_if_its_error_strictly_grows() -> None:
    assert boosting.worse_rows([0, 0, 0], before=[1, 1, 1], after=[-1, -2, 0]) == {2}
