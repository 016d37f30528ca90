"""The area under the ROC curve, by counting pairs."""

import random

from grader.authoring import Draw, Submitted, Task
from grader.questions.libraries import READY_MADE
from grader.reference import selection

Labels = list[int]
Scores = list[float]
MOST_ROWS = 200


def labelled(draw: Draw, scores: Scores) -> tuple[Labels, Scores]:
    labels = draw.labels(len(scores), among=[0, 1])
    draw.require(len(set(labels)) == 2)
    return labels, scores


def distinct_rows(draw: Draw) -> tuple[Labels, Scores]:
    return labelled(draw, draw.numbers(draw.size(2, MOST_ROWS), unique=True))


def tied_rows(draw: Draw) -> tuple[Labels, Scores]:
    n = draw.size(2, MOST_ROWS)
    return labelled(draw, draw.choices(draw.numbers(draw.randint(1, n - 1)), k=n))


task = Task(
    "ROC-AUC by pairs",
    """
    A classifier gives each row a score, and a higher score should mean class 1. The *area under
    the ROC curve* measures how well the scores rank the rows. Take every pair of one row of class 1
    and one row of class 0. The pair counts 1 if the row of class 1 has the higher score, one half
    if the scores are equal, and 0 otherwise. The AUC is the mean over these pairs.

    Write `roc_auc(labels, scores)`. The labels are 0 and 1, and both occur. There are up to 200
    rows, in any order. The scores are ints or floats of any sign, up to a million in size. Two
    scores that are very close still differ.
    """,
    cases=distinct_rows,
    count=60,
    examples=[([0, 1, 0, 1, 1], [0.25, 0.75, 0.625, 0.5, 1.0])],
    forbid=READY_MADE,
)


@task.solution
def roc_auc(labels: Labels, scores: Scores) -> float:
    """Return the share of (class 1, class 0) pairs ranked rightly, a tie counting half."""
    ones = [score for label, score in zip(labels, scores, strict=True) if label == 1]
    zeros = [score for label, score in zip(labels, scores, strict=True) if label == 0]
    wins = sum(one > zero for one in ones for zero in zeros)
    ties = sum(one == zero for one in ones for zero in zeros)
    return (wins + ties / 2) / (len(ones) * len(zeros))


task.worked("""
    Separate the scores by class and compare every pair. The AUC is thus the chance that a random
    row of class 1 outscores a random row of class 0, with a coin deciding ties. A constant score
    gets exactly one half.

    Only the order of the scores matters, so the AUC says nothing about whether they are good
    probabilities. For large data, sorting once and adding up ranks gives the same number faster.
    scikit-learn has it as `roc_auc_score`.
    """)


task.reference(selection.roc_auc)

distinct_scores = task.compare(
    "distinct_scores",
    "It gives the AUC when all the scores differ.",
    called="the mean over the pairs",
    points=2,
    always=[([0, 1], [1, 2]), ([1, 0], [1, 2]), ([0, 1], [0.0001, 0.0002])],
)
tied_scores = task.compare(
    "tied_scores",
    "It gives the AUC when some scores are equal.",
    called="the mean over the pairs",
    points=2,
    cases=tied_rows,
    always=[([0, 1], [0.5, 0.5]), ([1, 0], [0.5, 0.5])],
)


@task.self_check
def only_the_order_matters(roc_auc: Submitted, rng: random.Random) -> None:
    labels, scores = [0, 1, 0, 1, 1], [rng.randint(0, 4) / 4 for _ in range(5)]
    change = roc_auc(labels, scores) - roc_auc(labels, [8 * score + 1 for score in scores])
    assert abs(change) < 1e-9, "stretching the scores kept their order, but changed the result."


tied_scores.catches(
    "ties_lose",
    "A pair with equal scores counts nothing here. It should count one half.",
    {"wins + ties / 2": "wins"},
)
tied_scores.catches(
    "ties_win",
    "A pair with equal scores counts in full here. It should count one half.",
    {"ties / 2": "ties"},
)
tied_scores.catches(
    "ties_by_position",
    "Equal scores are ranked by their place in the list. They should share their mean rank.",
    lambda labels, scores: roc_auc(
        labels, [sorted(scores).index(s) + scores[:i].count(s) for i, s in enumerate(scores)]
    ),
)
distinct_scores.catches(
    "classes_swapped",
    "This is 1 minus the AUC. A pair is right when its row of class 1 has the higher score.",
    {"one > zero": "one < zero"},
    also=[tied_scores],
)
distinct_scores.catches(
    "never_below_half",
    "An AUC below one half is turned round. Scores that rank the rows backwards should get it.",
    lambda labels, scores: 0.5 + abs(roc_auc(labels, scores) - 0.5),
    also=[tied_scores],
)
distinct_scores.catches(
    "scores_made_labels",
    "The scores are cut at 0.5 first, which loses their order. Compare the scores themselves.",
    lambda labels, scores: roc_auc(labels, [score >= 0.5 for score in scores]),
    also=[tied_scores],
)
distinct_scores.catches(
    "all_pairs",
    "The count is divided by all pairs of rows. Only pairs with one row of each class count.",
    {"len(ones) * len(zeros)": "len(labels) * (len(labels) - 1) / 2"},
    also=[tied_scores],
)
