"""The area under the ROC curve, by counting pairs."""

import random
from fractions import Fraction
from itertools import groupby
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import selection

Labels = list[int]
Scores = list[float]


@st.composite
def samples(draw: st.DrawFn, scores: Scores, *, unique: bool) -> dict[str, Any]:
    drawn = draw(st.lists(st.sampled_from(scores), min_size=2, max_size=12, unique=unique))
    labels = [0, 1, *(draw(st.integers(0, 1)) for _ in drawn[2:])]
    return {"labels": draw(st.permutations(labels)), "scores": drawn}


task = Task(
    "ROC-AUC by pairs",
    """
    A classifier gives each row a score, and a higher score should mean class 1. The *area under
    the ROC curve* measures how well the scores rank the rows. Take every pair of one row of class 1
    and one row of class 0. The pair counts 1 if the row of class 1 has the higher score, one half
    if the scores are equal, and 0 otherwise. The AUC is the mean over these pairs.

    Write `roc_auc(labels, scores)`. The labels are 0 and 1, and both occur. The scores are any
    numbers, in any order.
    """,
    cases=samples([n / 4 for n in (*range(9), *range(-8, 0))], unique=True),
    count=130,
    examples=[([0, 1, 0, 1, 1], [0.25, 0.75, 0.625, 0.5, 1.0])],
)


@task.solution
def roc_auc(labels: Labels, scores: Scores) -> float:
    """Return the share of (class 1, class 0) pairs ranked rightly, a tie counting half."""
    ones = [score for label, score in zip(labels, scores, strict=True) if label == 1]
    zeros = [score for label, score in zip(labels, scores, strict=True) if label == 0]
    wins = sum(one > zero for one in ones for zero in zeros)
    ties = sum(one == zero for one in ones for zero in zeros)
    return (wins + ties / 2) / (len(ones) * len(zeros))


def expect_area(roc_auc: Submitted, labels: Labels, scores: Scores) -> None:
    wanted = selection.roc_auc(labels, scores)
    expect(near(roc_auc(labels, scores), wanted), f"the mean over the pairs is {show(wanted)}.")


@task.check(
    points=2, always=[{"labels": labels, "scores": [0.0001, 0.0002]} for labels in ([0, 1], [1, 0])]
)
def distinct_scores(roc_auc: Submitted, labels: Labels, scores: Scores) -> None:
    """It gives the AUC when all the scores differ."""
    expect_area(roc_auc, labels, scores)


@task.check(
    points=2,
    cases=samples([0, 0.25, 0.5, 1], unique=False),
    count=160,
    always=[{"labels": labels, "scores": [0.5, 0.5]} for labels in ([0, 1], [1, 0])],
)
def tied_scores(roc_auc: Submitted, labels: Labels, scores: Scores) -> None:
    """It gives the AUC when some scores are equal."""
    expect_area(roc_auc, labels, scores)


def margins(labels: Labels, scores: Scores) -> Scores:
    rows = list(zip(labels, scores, strict=True))
    return [a - b for one, a in rows if one for zero, b in rows if not zero]


def from_ranks(labels: Labels, ranks: Scores) -> float:
    ones = sum(labels)
    rank_sum = sum(rank for label, rank in zip(labels, ranks, strict=True) if label)
    return (rank_sum - ones * (ones + 1) / 2) / (ones * (len(labels) - ones))


@task.right
def with_numpy(labels: Labels, scores: Scores) -> Any:
    import numpy as np

    y, s = np.array(labels), np.array(scores)
    return (np.sign(np.subtract.outer(s[y == 1], s[y == 0])).mean() + 1) / 2


@task.right
def mean_ranks(labels: Labels, scores: Scores) -> float:
    rising = sorted(scores)
    return from_ranks(labels, [rising.index(s) + (rising.count(s) + 1) / 2 for s in scores])


@task.right
def trapezoids(labels: Labels, scores: Scores) -> Fraction:
    area = height = Fraction(0)
    for _, rows in groupby(sorted(zip(scores, labels, strict=True))[::-1], lambda row: row[0]):
        tied = [label for _, label in rows]
        rise = Fraction(tied.count(1), labels.count(1))
        area += Fraction(tied.count(0), labels.count(0)) * (height + rise / 2)
        height += rise
    return area


@task.wrong(fails=[tied_scores])
def ties_lose(labels: Labels, scores: Scores) -> float:
    """A pair with equal scores counts nothing here. It should count one half."""
    pairs = margins(labels, scores)
    return sum(margin > 0 for margin in pairs) / len(pairs)


@task.wrong(fails=[tied_scores])
def ties_win(labels: Labels, scores: Scores) -> float:
    """A pair with equal scores counts in full here. It should count one half."""
    pairs = margins(labels, scores)
    return sum(margin >= 0 for margin in pairs) / len(pairs)


@task.wrong(fails=[tied_scores])
def ties_by_position(labels: Labels, scores: Scores) -> float:
    """Equal scores are ranked by their place in the list. They should share their mean rank."""
    rising = sorted(range(len(scores)), key=scores.__getitem__)
    return from_ranks(labels, [rising.index(i) + 1 for i in range(len(scores))])


@task.wrong(fails=[distinct_scores, tied_scores])
def classes_swapped(labels: Labels, scores: Scores) -> float:
    """This is 1 minus the AUC. A pair is right when its row of class 1 has the higher score."""
    return 1 - mean_ranks(labels, scores)


@task.wrong(fails=[distinct_scores, tied_scores])
def never_below_half(labels: Labels, scores: Scores) -> float:
    """An AUC below one half is turned round. Scores that rank the rows backwards should get it."""
    return 0.5 + abs(mean_ranks(labels, scores) - 0.5)


@task.wrong(fails=[distinct_scores, tied_scores])
def scores_made_labels(labels: Labels, scores: Scores) -> float:
    """The scores are cut at 0.5 first, which loses their order. Compare the scores themselves."""
    return mean_ranks(labels, [score >= 0.5 for score in scores])


@task.wrong(fails=[distinct_scores, tied_scores])
def all_pairs(labels: Labels, scores: Scores) -> float:
    """The count is divided by all pairs of rows. Only pairs with one row of each class count."""
    count = mean_ranks(labels, scores) * len(margins(labels, scores))
    return count / (len(labels) * (len(labels) - 1) / 2)


@task.self_check
def only_the_order_matters(roc_auc: Submitted, rng: random.Random) -> None:
    labels, scores = [0, 1, 0, 1, 1], [rng.randint(0, 4) / 4 for _ in range(5)]
    change = roc_auc(labels, scores) - roc_auc(labels, [8 * score + 1 for score in scores])
    assert abs(change) < 1e-9, "stretching the scores kept their order, but changed the result."


task.worked("""
    Separate the scores by class and compare every pair. The AUC is thus the chance that a random
    row of class 1 outscores a random row of class 0, with a coin deciding ties. A constant score
    gets exactly one half.

    Only the order of the scores matters, so the AUC says nothing about whether they are good
    probabilities. For large data, sorting once and adding up ranks gives the same number faster.
    scikit-learn has it as `roc_auc_score`.
    """)
