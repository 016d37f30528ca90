from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.metrics import log_loss

from grader.authoring import apart, clear_lowest
from grader.judge.parts.marking import mark_parts
from grader.reference import boosting, impurity, splits, stopping
from tests.questions.proving import calculation, question

LINE = list(zip(range(1, 7), [0, 0, 2, 2, 4, 4], strict=True))


def solution(name):
    return question(name).tasks[0].model


def test_the_worked_round_of_adaboost_holds():
    [task] = question("adaboost_round").tasks
    chosen, alpha, weights = task.model(*task.examples[0])
    assert (chosen, alpha) == (1, pytest.approx(np.log(3) / 2))
    assert weights == pytest.approx([1 / 6, 1 / 2, 1 / 6, 1 / 6])


def test_boosting_the_line_gives_the_published_errors():
    best, losses = solution("boost_stumps")(LINE, LINE, 0.4, 3, 1)
    assert (best, losses) == (3, pytest.approx([8 / 3, 104 / 75, 1064 / 1875, 12776 / 46875]))


def test_the_worked_run_stops_two_steps_after_its_best():
    [task] = question("boost_stumps").tasks
    assert task.model(*task.examples[0]) == (2, [9, 1, 0, 0.25, 0.5625])


def is_exact_in_floats(stage):
    numbers = *stage.residuals, *stage.predictions, stage.stump.left, stage.stump.right
    return all(1024 % number.denominator == 0 for number in numbers)


def test_no_fixed_case_has_a_stopping_step_that_hangs_on_rounding():
    [task] = question("boost_stumps").tasks
    for case in [*task.examples, *(case for check in task.checks for case in check.always)]:
        train, valid, rate, steps, patience = case
        xs, ys = zip(*train, strict=True)
        stages = boosting.boost(xs, ys, rate=rate, steps=steps, min_leaf=1)
        curve = stopping.validation_losses(
            *zip(*valid, strict=True), impurity.mean(ys), stages, rate
        )
        _, losses = stopping.stop_early(curve, patience)
        records = accumulate(losses, min)
        for step, (loss, record) in enumerate(zip(losses[1:], records, strict=False), 1):
            exact_tie = loss == record and all(map(is_exact_in_floats, stages[:step]))
            assert apart(loss, record) or exact_tie, (case, step)
            residuals = stages[step - 1].residuals
            errors = [split.score for split in splits.candidates(xs, residuals, impurity.mse)]
            assert clear_lowest(errors) or not any(residuals), (case, step)


def test_the_validation_curve_is_scikit_learns(seeds):
    for rng in map(np.random.default_rng, seeds):
        x, y = rng.integers(0, 20, 30), rng.normal(size=30)
        model = GradientBoostingRegressor(n_estimators=6, learning_rate=0.5, max_depth=1)
        stages = model.fit(np.c_[x[:20]], y[:20]).staged_predict(np.c_[x[20:]])
        wanted = [np.mean((y[20:] - p) ** 2) for p in (y[:20].mean(), *stages)]
        rows = list(zip(x.tolist(), y.tolist(), strict=True))
        best, losses = solution("boost_stumps")(rows[:20], rows[20:], 0.5, 6, 9)
        assert (best, losses) == (np.argmin(wanted), pytest.approx(wanted))


def test_the_binary_step_has_the_published_values():
    answers = calculation("newton_step")
    assert answers["threshold"] == 2.5
    assert (answers["mean_leaves"], answers["newton_leaves"]) == ((-0.5, 0.25), (-2, 1))
    assert answers["probabilities"] == pytest.approx((0.450166, 0.524979), abs=5e-7)
    assert answers["loss"] == pytest.approx(0.645644, abs=5e-7)
    assert answers["later_leaf"] == Fraction(6, 5)


def test_the_newton_step_is_scikit_learns(seeds):
    X = np.c_[1:7]
    for answers in (calculation("newton_step", seed) for seed in (None, *seeds)):
        rate, y = float(answers["rate"]), answers["labels"]
        model = GradientBoostingClassifier(
            n_estimators=1, learning_rate=rate, max_depth=1, min_samples_leaf=2
        ).fit(X, y)
        assert model.estimators_[0, 0].tree_.threshold[0] == answers["threshold"]
        ends = model.predict_proba([[1], [6]])[:, 1]
        assert answers["newton_probabilities"] == pytest.approx(ends)
        q = np.where(X[:, 0] <= answers["threshold"], *map(float, answers["probabilities"]))
        assert answers["loss"] == pytest.approx(log_loss(y, q))


def test_the_other_tied_threshold_is_charged_once():
    values = {"newton_step_threshold": 4.5, "newton_step_mean_leaves": (-0.25, 0.5)}
    marks = mark_parts(calculation("newton_step"), values)
    assert [marks[name]["verdict"] for name in values] == ["mistake", "follow_through"]
