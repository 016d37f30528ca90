"""Exercises 1 to 6: the default answers, follow-through and the supply of variants."""

import pytest

from grader.judge.parts.marking import mark_parts
from tests.questions.proving import calculation, verdicts

DEFAULTS = {
    "ex1": {
        "leaves": ("LL", "R"),
        "shares": (0, 1),
        "classes": (0, 1),
        "equal_goes": "left",
        "stump_share": 0.5,
        "stump_class": 0,
    },
    "ex2": {"gini_a": "3/16", "gini_b": "7/16", "better": "A", "gini_c": 0.3, "gini_d": "5/14"},
    "ex3": {
        "costs_low": (0.3, 0.325, 0.31875),
        "choice_low": "full",
        "costs_high": (0.36, 0.365, 0.33875),
        "choice_high": "root",
    },
    "ex4": {"variance": 1.76, "limit": 1.2},
    "ex5": {
        "oob_rows": [2, 6],
        "members": {1: [3], 2: [4], 3: [1, 3], 4: [2], 5: [2], 6: [4]},
        "needed": [(4, 2), (4, 6)],
        "threshold": 2,
        "coverage": 1,
        "mse": "28/27",
    },
    "ex6": {
        "residuals": (-1.2, -1.2, -0.4, -0.4, 1.6, 1.6),
        "threshold": 4.5,
        "predictions": (0.88, 0.88, 2.08, 2.08, 3.04, 3.04),
        "mse": "1064/1875",
        "worse_rows": [],
        "worse_rows_next": [3, 4],
        "pseudo_residual": 0.8,
        "added_to": "logit",
    },
}
each_exercise = pytest.mark.parametrize("name", DEFAULTS)


def marked(name, **answers):
    """The verdicts on the parts that were answered."""
    marks = verdicts(name, **{f"{name}_{part}": answer for part, answer in answers.items()})
    return [marks[f"{name}_{part}"] for part in answers]


def share_earned(worked, answers):
    exercise = worked.exercise
    marks = mark_parts(worked, {f"{exercise.name}_{part}": x for part, x in answers.items()})
    return sum(mark["score"] for mark in marks.values()) / exercise.points


@each_exercise
def test_the_default_answers_are_correct(name):
    assert set(marked(name, **DEFAULTS[name])) == {"correct"}


def test_the_variance_is_half_of_the_four_points_of_ex4():
    assert calculation("ex4").exercise.points == 4
    assert share_earned(calculation("ex4"), {"variance": 1.76}) == 0.5


@pytest.mark.parametrize(
    ("variable", "answer", "mistake"),
    [
        ("ex1_leaves", ("R", "R"), "strict_comparison"),
        ("ex1_leaves", ("L", "R"), "stops_early"),
        ("ex1_shares", (1, 0), "share_of_class_0"),
        ("ex1_equal_goes", "right", "strict_comparison"),
        ("ex2_gini_c", 0.24, "unweighted_mean"),
        ("ex2_gini_a", "3/8", "plain_sum"),
        ("ex2_gini_a", "1/8", "uses_error_rate"),
        ("ex2_gini_a", "3/32", "one_class_term"),
        ("ex2_gini_a", "9/32", "reports_gain"),
        ("ex3_costs_low", (0.3, 0.325, 0.225), "error_rate_as_risk"),
        ("ex3_costs_low", (0.2, 0.225, 0.21875), "charges_splits"),
        ("ex3_costs_low", (0.5, 0.425, 0.31875), "charges_all_nodes"),
        ("ex3_costs_low", (0.3, 2.2, 3.6), "risk_not_normalised"),
        ("ex4_variance", 0.8, "independent"),
        ("ex4_variance", 7.04, "read_as_deviation"),
        ("ex4_variance", 2, "drops_one_minus_rho"),
        ("ex4_variance", 1.28, "pairs_counted_once"),
        ("ex5_threshold", 3.5, "repeats_dropped"),
        ("ex5_threshold", 4.5, "larger_tied_threshold"),
        ("ex5_mse", "56/27", "strict_comparison"),
        ("ex5_mse", "119/72", "mean_of_trees_mses"),
        ("ex5_mse", "191/54", "new_rows_filled_with_0"),
        ("ex6_residuals", (-2, -2, 0, 0, 2, 2), "stale_residuals"),
        ("ex6_predictions", (0.4, 0.4, 1.6, 1.6, 4, 4), "no_shrinkage"),
        ("ex6_mse", "532/1875", "half_loss"),
        ("ex6_pseudo_residual", -0.8, "gradient_sign"),
    ],
)
def test_a_mistake_is_named(variable, answer, mistake):
    marks = mark_parts(calculation(variable[:3]), {variable: answer})
    assert (marks[variable]["score"], marks[variable].get("mistake")) == (0, mistake)


def test_the_tie_rule_is_blamed_when_the_share_was_right():
    marks = mark_parts(calculation("ex1"), {"ex1_stump_share": 0.5, "ex1_stump_class": 1})
    assert marks["ex1_stump_class"]["mistake"] == "tie_to_class_1"


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("ex1", {"leaves": ("LR", "R"), "shares": (1, 1), "classes": (1, 1)}),
        ("ex1", {"leaves": ("R", "LL"), "stump_share": 1, "stump_class": 1}),
        ("ex1", {"stump_share": 0.504, "stump_class": 1}),
        ("ex1", {"stump_share": 0.6, "stump_class": 1}),
        ("ex2", {"gini_b": "1/32", "better": "B"}),
        ("ex3", {"costs_low": (0.3, 0.325, 0.225), "choice_low": "root"}),
        ("ex3", {"costs_low": (0.3, 0.325, 0.35), "costs_high": (0.36, 0.365, 0.37)}),
        ("ex5", {"oob_rows": [2], "needed": [(4, 2)], "coverage": "5/6", "mse": "47/45"}),
        ("ex5", {"threshold": 3.5, "mse": "55/54"}),
        (
            "ex6",
            {
                "residuals": (-2, -2, 0, 0, 2, 2),
                "threshold": 2.5,
                "predictions": (0.4, 0.4, 2.8, 2.8, 2.8, 2.8),
                "mse": 0.7467,
                "worse_rows": [3, 4],
            },
        ),
    ],
)
def test_one_error_is_paid_for_once(name, answers):
    first, *later = marked(name, **answers)
    assert first in ("wrong", "mistake")
    assert set(later) == {"follow_through"}


def test_a_second_error_does_not_follow_through():
    assert marked("ex1", leaves=("LR", "R"), shares=(0.5, 0.5)) == ["wrong", "wrong"]


def test_an_accepted_inexact_value_does_not_excuse_a_wrong_rule():
    assert marked("ex1", stump_share=0.5004, stump_class=1) == ["correct", "mistake"]
    assert marked("ex5", threshold=1.9996) == ["wrong"]


def test_the_runner_up_threshold_costs_one_point(seeds):
    for worked in (calculation("ex6", seed) for seed in seeds[:5]):
        runner_up = sorted(worked["trials"][0], key=lambda split: split.score)[1].threshold
        own = worked.having({"threshold": runner_up}).answers()
        assert share_earned(worked, {part.name: x for part, x in own.items()}) == 7 / 8


def test_the_better_split_follows_from_the_students_own_two_values():
    assert marked("ex2", gini_a=0.9, gini_b=0.05, better="B")[2] == "follow_through"
    assert marked("ex2", gini_a=0.02, gini_b=0.05, better="B")[2] == "mistake"
    assert marked("ex2", gini_a=9, gini_b=5, better="B")[2] == "wrong"


def test_a_student_whose_residuals_are_right_is_not_told_to_flip_their_sign():
    def named(residuals):
        values = {"ex6_residuals": residuals, "ex6_pseudo_residual": -0.8}
        return mark_parts(calculation("ex6"), values)["ex6_pseudo_residual"].get("mistake")

    right = DEFAULTS["ex6"]["residuals"]
    assert named(right) is named((*right[:5], 1.7)) is None
    assert named([-x for x in right]) == named(...) == "gradient_sign"


def test_a_mistake_is_named_although_a_later_answer_makes_up_for_it():
    marks = marked("ex2", gini_a="9/32", gini_b="1/32", better="A")
    assert marks == ["mistake", "mistake", "correct"]


def test_residuals_that_leave_nothing_to_split_are_not_carried():
    first = calculation("ex6")["first"].predictions
    assert set(marked("ex6", residuals=(0,) * 6, threshold=2.5, predictions=first)) <= {
        "wrong",
        "mistake",
    }


@each_exercise
def test_variants_are_plentiful(name, seeds):
    wanted, seen = 5 * len(seeds), set()  # 1,000 with --thorough
    for seed in range(2 * wanted):
        worked = calculation(name, seed)
        seen.add(tuple(worked[x] for x in worked.exercise.givens if not x.endswith("_order")))
        if len(seen) == wanted:
            break
    assert len(seen) == wanted
