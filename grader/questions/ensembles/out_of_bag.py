"""Out-of-bag predictions and their error."""

import random
from fractions import Fraction
from statistics import fmean

from grader.authoring import Draw, Submitted, Task
from grader.questions.libraries import READY_MADE
from grader.reference import bagging, impurity

Table = list[list[float]]
Bootstraps = list[list[int]]
Forest = tuple[Table, Bootstraps, list[float]]
Result = tuple[list[float | None], float | None]
MOST_ROWS, MOST_TREES = 100, 40


def forest_on(draw: Draw, bootstraps: Bootstraps) -> Forest:
    rows = len(bootstraps[0])
    y, *predictions = map(list, draw.points(1 + len(bootstraps), rows, summed=True))
    if draw.random() < 0.3:
        y = draw.numbers(rows, summed=True)
    if draw.random() < 0.2:  # code must not take its type from the first tree
        predictions[0] = [round(p) for p in predictions[0]]
    return predictions, bootstraps, y


def covered_forests(draw: Draw) -> Forest:
    """Every row has a tree that may not draw it."""
    rows, trees = draw.size(2, MOST_ROWS), draw.width(2, MOST_TREES)
    barred = draw.choices(range(trees), k=rows)
    pools = [[row for row in range(rows) if barred[row] != tree] for tree in range(trees)]
    draw.require(all(pools))
    return forest_on(draw, [draw.choices(pool, k=rows) for pool in pools])


def any_forests(draw: Draw) -> Forest:
    rows, trees = draw.size(1, MOST_ROWS), draw.width(1, MOST_TREES)
    return forest_on(draw, [draw.choices(range(rows), k=rows) for _ in range(trees)])


task = Task(
    "Out-of-bag predictions",
    """
    In bagging, each tree is fitted on a *bootstrap*: rows drawn with replacement. A row that the
    bootstrap never drew is *out of bag* (OOB) for that tree, and so can test it.

    Write `out_of_bag(predictions, bootstraps, y)` for regression. Rows and trees are given by their
    positions in the lists, from 0. `predictions[t][i]` is what tree `t` predicts for row `i`,
    `bootstraps[t]` lists the rows drawn for tree `t`, and `y[i]` is the target of row `i`.
    Predictions and targets are ints or floats of any sign, up to a million in size. There are 1 to
    100 rows and 1 to 40 trees, and a bootstrap has as many draws as there are rows. Return a pair:

    1. A list with each row's OOB prediction: the mean over the trees for which the row is out of
       bag, or `None` if there is no such tree.
    2. The mean squared error (MSE) of those predictions over the rows that have one, or `None` if
       no row has one.

    scikit-learn's `oob_prediction_` differs: it holds 0 for a row with no such tree, and warns.
    """,
    cases=covered_forests,
    count=60,
    examples=[([[1, 2, 6], [3, 5, 8]], [[0, 0, 1], [0, 0, 0]], [2, 4, 9])],
    forbid=READY_MADE,
)


@task.solution
def out_of_bag(predictions: Table, bootstraps: Bootstraps, y: list[float]) -> Result:
    """Return (each row's OOB prediction or None, the MSE over the rows that have one)."""
    oob = []
    for row in range(len(y)):
        unseen = [tree for tree, drawn in enumerate(bootstraps) if row not in drawn]
        oob.append(fmean(predictions[tree][row] for tree in unseen) if unseen else None)
    errors = [(p - target) ** 2 for p, target in zip(oob, y, strict=True) if p is not None]
    return oob, fmean(errors) if errors else None


task.worked(
    """
    Go row by row, not tree by tree: each row has its own small ensemble, made of the trees that
    never drew it. Average first and square afterwards. The mean of the trees' own errors would
    describe a single tree, and miss what averaging gains.

    In the example, both trees drew row 0, so it has no prediction. Row 1 is out of bag for tree 1
    only, which says 5, and row 2 for both, which average 7. The MSE over those two rows is
    $((4 - 5)^2 + (9 - 7)^2)/2 = 2.5$.
    """
)


@task.reference
def exact(
    predictions: Table, bootstraps: Bootstraps, y: list[float]
) -> tuple[list[Fraction | None], Fraction | None]:
    members = bagging.oob_members([[i + 1 for i in drawn] for drawn in bootstraps], len(y))
    means = {
        row: impurity.mean([tree[row - 1] for tree in bagging.drawn(predictions, trees)])
        for row, trees in members.items()
        if trees
    }
    return [means.get(row) for row in members], bagging.oob_mse(y, means) if means else None


@task.require
def no_cancellation(predictions: Table, bootstraps: Bootstraps, y: list[float]) -> bool:
    """A small mean or error that is left over from large numbers has few right digits."""
    largest = max(abs(p) for tree in predictions for p in tree)
    oob, mse = exact(predictions, bootstraps, y)
    clear_means = all(p is None or abs(p) > largest / 10_000 for p in oob)
    return largest <= 100 or (clear_means and (mse is None or mse > (largest / 100) ** 2))


TINY = [
    ([[1, 2], [3, 5]], [[0, 0], [1, 1]], [0, 0]),
    ([[0, 0], [0, 1]], [[0, 0], [1, 1]], [2, 0]),
    ([[1, 2], [3, 5]], [[0, 0], [1, 1]], [3, 2]),
    ([[1.5, 2.25], [0.75, 5]], [[0, 0], [1, 1]], [0.5, 2.5]),
    ([[1, 2], [3, 5], [4, 8]], [[0, 0], [1, 1], [1, 1]], [0, 1]),
]

averages = task.compare(
    "averages",
    "When every row is out of bag for some tree, the predictions are right.",
    part=0,
    called="the OOB predictions",
    points=2,
    always=TINY,
)
error = task.compare(
    "error",
    "When every row is out of bag for some tree, the MSE is right.",
    part=1,
    called="the OOB MSE",
    points=1,
    always=TINY,
)
uncovered = task.compare(
    "uncovered",
    "A row that every tree has seen gets `None`, and stays out of the MSE.",
    points=2,
    cases=any_forests,
    count=60,
    always=[([[1, 2]], [[1, 0]], [0, 0]), ([[1, 2]], [[0, 0]], [3, 5])],
)


@task.self_check
def seen_rows_do_not_matter(out_of_bag: Submitted, rng: random.Random) -> None:
    a, b = (out_of_bag([[rng.randint(1, 9), 2]], [[0, 0]], [4, 5]) for _ in range(2))
    assert a[1] == b[1], "the MSE changed with a tree's prediction for a row that it trained on."


averages.catches(
    "all_trees_used",
    "Every tree is averaged here. A tree that trained on a row must not predict it.",
    {" if row not in drawn": ""},
)
averages.catches(
    "in_bag_trees_used",
    "These are the trees that drew the row. A bootstrap lists the rows that are in the bag.",
    {"row not in drawn": "row in drawn"},
)
averages.catches(
    "divided_by_all_trees",
    "Divide a row's sum by the number of its own OOB trees, not by the number of all trees.",
    {" if unseen else": " * len(unseen) / len(predictions) if unseen else"},
)
error.catches(
    "zero_taken_for_none",
    "A prediction of 0 is dropped from the MSE. Test with `is None`, since 0 is false too.",
    {"if p is not None": "if p"},
)
uncovered.catches(
    "gaps_filled_with_zero",
    "A row with no OOB tree has no prediction. Filling in 0 invents an error for it.",
    {"if unseen else None": "if unseen else 0"},
)


@task.wrong(fails=[error])
def mean_of_the_trees_errors(predictions: Table, bootstraps: Bootstraps, y: list[float]) -> Result:
    """This scores single trees. Average a row's predictions first, and square its error after."""
    trees = zip(predictions, bootstraps, strict=True)
    errors = [e for p, drawn in trees if (e := out_of_bag([p], [drawn], y)[1]) is not None]
    return out_of_bag(predictions, bootstraps, y)[0], fmean(errors) if errors else None
