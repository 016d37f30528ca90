"""Audits of a written plan for comparing models. Any plan passes whose choices fit together."""

from collections.abc import Set
from typing import Literal, get_args

from grader.reference.audits import Flaw

Column = Literal[
    "price", "discount", "past_orders", "channel", "region", "support_calls", "returned"
]
Role = Literal["training", "validation", "test", "all"]
Missing = Literal["drop_row", "own_category", "overall_mode", "training_mode"]
Unseen = Literal["all_zeros", "drop_row", "rare_category", "refit_with_it"]
Metric = Literal["accuracy", "average_precision", "neg_brier_score", "neg_log_loss", "roc_auc"]

COLUMNS = get_args(Column)
FOR_SPLITTING = ("customer", "time")
FAMILIES = 4
METRICS = {
    "ranking": ("roc_auc", "average_precision"),
    "probabilities": ("neg_log_loss", "neg_brier_score"),
}
STOPPED_ON_SCORED_ROWS = Flaw(
    "stopped_on_scored_fold",
    "Early stopping on the scored fold picks the number of trees that suits those very rows, a "
    "favour that no other family gets. Stop on a part of the training rows.",
)
STOPPED_ON_TEST = Flaw(
    "stopped_on_test", "Early stopping is a choice, and the test rows may inform no choice."
)


def design(design: tuple[str, str]) -> Flaw | None:
    question, split = design
    if question == "new" and split != "by_customer":
        return Flaw(
            "random_folds_over_groups",
            "This split puts one customer on both sides, so it does not measure new customers.",
        )
    if question == "future" and split != "by_time":
        return Flaw(
            "trained_on_the_future",
            "This split trains on orders later than those it scores, which no forecast can do.",
        )
    return None


def metric(metric: str, purpose: str) -> Flaw | None:
    if metric == "accuracy":
        return Flaw("accuracy", "Accuracy judges one threshold, and favours the commoner class.")
    if metric not in METRICS[purpose]:
        return Flaw(
            "metric_misses_purpose",
            "Some metrics judge only the order of the predictions, and others their values as "
            "probabilities. This one is not of the kind that the shop's use calls for.",
        )
    return None


def roles(roles: tuple[str, str, str]) -> Flaw | None:
    preparing, choosing, reporting = roles
    if preparing != "training":
        return Flaw("prepared_on_scored_rows", "Scaling is fitted, so scored rows stay out of it.")
    if choosing != "validation":
        why = "Training rows reward memorising, and test rows are spent once they inform a choice."
        return Flaw("chosen_on_wrong_rows", why)
    if reporting != "test":
        return Flaw("selection_maximum", "Rows that fitted or chose the winner flatter it.")
    return None


def inputs(inputs: Set[str]) -> Flaw | None:
    return leaking(inputs) or (Flaw(None, "Name at least three.") if len(inputs) < 3 else None)


def leaking(inputs: Set[str]) -> Flaw | None:
    if "returned" in inputs:
        return Flaw("label_as_input", "The label itself is among the inputs.")
    if "support_calls" in inputs:
        return Flaw(
            "post_outcome_column",
            "support_calls is a post-outcome column: it is filled in after the prediction is due, "
            "and partly because of the return. No split can repair that.",
        )
    if not inputs.isdisjoint(FOR_SPLITTING):
        return Flaw(
            "splitting_column_as_input",
            "customer and time are for splitting only. As inputs they let a model memorise who "
            "ordered and when.",
        )
    return None


def categories(categories: tuple[str, str]) -> Flaw | None:
    if "drop_row" in categories:
        return Flaw("rows_dropped", "Every order needs a prediction, the awkward ones too.")
    if {"overall_mode", "refit_with_it"} & set(categories):
        return Flaw("prepared_on_scored_rows", "That lets scored rows shape the preprocessing.")
    return None


def plan(plan: tuple[int, int], budget: int) -> Flaw | None:
    folds, settings = plan
    if min(plan) < 2:
        return Flaw(None, "Plan at least two folds and two settings.")
    if FAMILIES * folds * settings + 1 > budget:
        why = "That breaks the budget. Count every family, setting and fold, and the final test."
        return Flaw("broken_budget", why)
    if FAMILIES * folds * (settings + 1) + 1 <= budget:
        return Flaw(
            None, "That is within the budget, but with these folds it allows more settings."
        )
    return None


def stopping(stopping: str) -> Flaw | None:
    return {
        "scored_fold": STOPPED_ON_SCORED_ROWS,
        "test_rows": STOPPED_ON_TEST,
        "fitted_rows": Flaw("stopped_on_fitted_rows", "The loss on fitted rows keeps falling."),
    }.get(stopping)


def resources(resources: Set[str], limit: str) -> Flaw | None:
    if "test_score" in resources:
        return Flaw("retuned_after_test", "Only the winner may meet the test rows.")
    if limit not in resources:
        return Flaw("limit_not_measured", "None of these measures what the shop is short of.")
    return None
