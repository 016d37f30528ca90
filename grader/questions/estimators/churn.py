"""A model scored on hidden rows. `tools/make_churn.py` makes the two synthetic tables."""

import random

import numpy as np
import pandas as pd

from grader.authoring import Submitted, Task, expect

TEST = pd.read_csv("hidden/churn_test.csv")
BAR = 0.85

task = Task(
    "Predict who leaves",
    """
    `churn.csv`, beside this notebook, describes 600 customers of a phone company. The data are
    synthetic: a program made them up. No value is missing.

    | Column | Holds |
    |---|---|
    | `months` | How long they have been a customer |
    | `bill` | Their monthly bill |
    | `complaints` | How often they complained last year |
    | `megabytes` | The data that they used last month |
    | `postcode` | Where they live |
    | `left` | 1 if they then left the company, and else 0 |

    Fit any model, with your own classes or with scikit-learn. Write `predict_churn(customers)`,
    which takes a DataFrame with all these columns but `left`, and returns 0 or 1 for each row.

    We call it on 1,000 other customers from the same source, and it must be right for **at least
    85%** of them. Estimate your accuracy on rows that you did not fit to: a good model gets over
    95%. A call has only a few seconds, so fit the model in the same cell, above the function, and
    set its `random_state` if it has one.
    """,
    cases=lambda draw: (TEST.drop(columns="left"),),
    count=1,
)


FEATURES = ["months", "bill", "complaints", "megabytes"]
TRAIN = pd.read_csv("churn.csv")
WEIGHTS = np.linalg.lstsq(TRAIN[FEATURES].assign(intercept=1), TRAIN["left"])[0]


@task.solution
def predict_churn(customers: pd.DataFrame) -> np.ndarray:
    """Return 1 for each customer who will leave, and 0 for each who will stay."""
    scores = customers[FEATURES].assign(intercept=1) @ WEIGHTS
    return np.where(scores > 0.5, 1, 0)


task.worked(
    """
    Many models clear the bar: a forest, boosting, logistic regression, or a least-squares fit to
    the classes as here. No single column does, as those who leave have a high bill *for the data
    that they use*. Nearest neighbours need the columns on one scale, or `megabytes` alone decides
    who is near. A postcode is a name and not a quantity, so it is left out.
    """
)


@task.check(points=4)
def accurate(predict_churn: Submitted, customers: pd.DataFrame) -> None:
    """At least 85% of the hidden customers are predicted rightly."""
    predicted = np.ravel(predict_churn(customers))
    expect(len(predicted) == len(customers), "Return one prediction for each row.")
    expect(set(predicted.tolist()) <= {0, 1}, "Return the classes 0 and 1, not probabilities.")
    accuracy = np.mean(predicted == TEST["left"].to_numpy())
    advice = "Use several columns, and put them on one scale if your model measures distances."
    expect(accuracy >= BAR, f"Your accuracy is {accuracy:.1%}. {advice}")


@task.self_check
def fits_the_public_rows(predict_churn: Submitted, rng: random.Random) -> None:
    rows = pd.read_csv("churn.csv").sample(200, random_state=0).reset_index(drop=True)
    left = rows.pop("left").tolist()
    predicted = np.ravel(predict_churn(rows)).tolist()
    assert len(predicted) == len(left), "it must return one prediction for each row."
    assert set(predicted) <= {0, 1}, "it must return the classes 0 and 1, not probabilities."
    accuracy = np.mean(np.equal(predicted, left))
    assert accuracy >= 0.8, f"it is right for only {accuracy:.0%} of 200 rows of churn.csv."


accurate.catches(
    "nobody_leaves",
    "This predicts that nobody leaves, which is the baseline that a model must beat.",
    lambda customers: [0] * len(customers),
)
