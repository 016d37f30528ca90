"""Out-of-bag predictions and their error."""

import random
from fractions import Fraction
from statistics import fmean
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import bagging, impurity

Table = list[list[int]]
Result = tuple[list[float | None], float | None]


def case(predictions: Table, bootstraps: Table, y: list[int]) -> dict[str, Any]:
    return {"predictions": predictions, "bootstraps": bootstraps, "y": y}


@st.composite
def forests(draw: st.DrawFn, *, covered: bool) -> dict[str, Any]:
    rows, trees = draw(st.integers(2, 6)), draw(st.integers(2, 4))
    values = st.lists(st.integers(-4, 9), min_size=rows, max_size=rows)
    bootstraps = []
    for tree in range(trees):
        allowed = [row for row in range(rows) if not covered or row % trees != tree]
        bootstraps.append(draw(st.lists(st.sampled_from(allowed), min_size=rows, max_size=rows)))
    return case([draw(values) for _ in bootstraps], bootstraps, draw(values))


task = Task(
    "Out-of-bag predictions",
    """
    In bagging, each tree is fitted on a *bootstrap*: rows drawn with replacement. A row that the
    bootstrap never drew is *out of bag* (OOB) for that tree, and so can test it.

    Write `out_of_bag(predictions, bootstraps, y)` for regression. Rows and trees are given by their
    positions in the lists, from 0. `predictions[t][i]` is what tree `t` predicts for row `i`,
    `bootstraps[t]` lists the rows drawn for tree `t`, and `y[i]` is the target of row `i`.
    Predictions and targets may be ints or floats. Return a pair:

    1. A list with each row's OOB prediction: the mean over the trees for which the row is out of
       bag, or `None` if there is no such tree.
    2. The mean squared error (MSE) of those predictions over the rows that have one, or `None` if
       no row has one.

    scikit-learn's `oob_prediction_` differs: it holds 0 for a row with no such tree, and warns.
    """,
    cases=forests(covered=False),
    count=120,
    examples=[([[1, 2, 6], [3, 5, 8]], [[0, 0, 1], [0, 0, 0]], [2, 4, 9])],
)


@task.solution
def out_of_bag(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    """Return (each row's OOB prediction or None, the MSE over the rows that have one)."""
    oob = []
    for row in range(len(y)):
        unseen = [tree for tree, drawn in enumerate(bootstraps) if row not in drawn]
        oob.append(fmean(predictions[tree][row] for tree in unseen) if unseen else None)
    errors = [(p - target) ** 2 for p, target in zip(oob, y, strict=True) if p is not None]
    return oob, fmean(errors) if errors else None


def exact(predictions: Table, bootstraps: Table, y: list[int]) -> tuple[list[Any], Fraction | None]:
    members = bagging.oob_members([[i + 1 for i in drawn] for drawn in bootstraps], len(y))
    means = {
        row: impurity.mean([tree[row - 1] for tree in bagging.drawn(predictions, trees)])
        for row, trees in members.items()
        if trees
    }
    return [means.get(row) for row in members], bagging.oob_mse(y, means) if means else None


COVERED = forests(covered=True)
TINY = [
    case([[1, 2], [3, 5]], [[0, 0], [1, 1]], [0, 0]),
    case([[0, 0], [0, 1]], [[0, 0], [1, 1]], [2, 0]),
    {"predictions": [[1.5, 2.25], [0.75, 5]], "bootstraps": [[0, 0], [1, 1]], "y": [0.5, 2.5]},
    case([[1, 2], [3, 5], [4, 8]], [[0, 0], [1, 1], [1, 1]], [0, 1]),
]


@task.check(points=2, cases=COVERED, always=TINY)
def averages(out_of_bag: Submitted, predictions: Table, bootstraps: Table, y: list[int]) -> None:
    """When every row is out of bag for some tree, the predictions are right."""
    got, (wanted, _) = out_of_bag(predictions, bootstraps, y), exact(predictions, bootstraps, y)
    expect(near(got[0], wanted), f"the OOB predictions are {show(wanted)}.")


@task.check(points=1, cases=COVERED, always=TINY)
def error(out_of_bag: Submitted, predictions: Table, bootstraps: Table, y: list[int]) -> None:
    """When every row is out of bag for some tree, the MSE is right."""
    got, (_, wanted) = out_of_bag(predictions, bootstraps, y), exact(predictions, bootstraps, y)
    expect(near(got[1], wanted), f"the OOB MSE is {show(wanted)}.")


@task.check(points=2, always=[case([[1, 2]], [[1, 0]], [0, 0]), case([[1, 2]], [[0, 0]], [3, 5])])
def uncovered(out_of_bag: Submitted, predictions: Table, bootstraps: Table, y: list[int]) -> None:
    """A row that every tree has seen gets `None`, and stays out of the MSE."""
    wanted = exact(predictions, bootstraps, y)
    expect(near(out_of_bag(predictions, bootstraps, y), wanted), f"it should be {show(wanted)}.")


def unseen_by(predictions: Table, bootstraps: Table) -> Table:
    trees = list(zip(predictions, bootstraps, strict=True))
    return [[p[i] for p, drawn in trees if i not in drawn] for i in range(len(predictions[0]))]


def scored(oob: list[Any], y: list[int]) -> Result:
    errors = [(oob[i] - y[i]) ** 2 for i in range(len(y)) if oob[i] is not None]
    return oob, sum(errors) / len(errors) if errors else None


def means_of(groups: Table) -> list[float | None]:
    return [fmean(group) if group else None for group in groups]


@task.right
def in_fractions(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    groups = unseen_by(predictions, bootstraps)
    return scored([Fraction(sum(g)) / len(g) if g else None for g in groups], y)


@task.right
def with_a_masked_array(predictions: Table, bootstraps: Table, y: list[int]) -> Any:
    import numpy as np

    seen = [np.isin(np.arange(len(y)), drawn) for drawn in bootstraps]
    oob: Any = np.ma.masked_array(predictions, seen).mean(axis=0)
    return [oob.tolist(), ((oob - y) ** 2).mean() if oob.count() else None]


@task.right
def with_running_means(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    means, counts = [0.0] * len(y), [0] * len(y)
    for tree, drawn in zip(predictions, bootstraps, strict=True):
        for i in set(range(len(y))) - set(drawn):
            counts[i] += 1
            means[i] += (tree[i] - means[i]) / counts[i]
    return scored([mean if n else None for mean, n in zip(means, counts, strict=True)], y)


@task.wrong(fails=[averages])
def all_trees_used(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    """Every tree is averaged here. A tree that trained on a row must not predict it."""
    return scored([fmean(column) for column in zip(*predictions, strict=True)], y)


@task.wrong(fails=[averages])
def in_bag_trees_used(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    """These are the trees that drew the row. A bootstrap lists the rows that are in the bag."""
    others = [[i for i in range(len(y)) if i not in drawn] for drawn in bootstraps]
    return scored(means_of(unseen_by(predictions, others)), y)


@task.wrong(fails=[averages])
def divided_by_all_trees(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    """Divide a row's sum by the number of its own OOB trees, not by the number of all trees."""
    groups = unseen_by(predictions, bootstraps)
    return scored([sum(g) / len(predictions) if g else None for g in groups], y)


@task.wrong(fails=[error])
def mean_of_the_trees_errors(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    """This scores single trees. Average a row's predictions first, and square its error after."""
    alone = [unseen_by([p], [drawn]) for p, drawn in zip(predictions, bootstraps, strict=True)]
    errors = [e for groups in alone if (e := scored(means_of(groups), y)[1]) is not None]
    return means_of(unseen_by(predictions, bootstraps)), fmean(errors) if errors else None


@task.wrong(fails=[error])
def zero_taken_for_none(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    """A prediction of 0 is dropped from the MSE. Test with `is None`, since 0 is false too."""
    oob = means_of(unseen_by(predictions, bootstraps))
    return oob, scored([p or None for p in oob], y)[1]


@task.wrong(fails=[uncovered])
def gaps_filled_with_zero(predictions: Table, bootstraps: Table, y: list[int]) -> Result:
    """A row with no OOB tree has no prediction. Filling in 0 invents an error for it."""
    return scored([p or 0 for p in means_of(unseen_by(predictions, bootstraps))], y)


@task.self_check
def seen_rows_do_not_matter(out_of_bag: Submitted, rng: random.Random) -> None:
    a, b = (out_of_bag([[rng.randint(1, 9), 2]], [[0, 0]], [4, 5]) for _ in range(2))
    assert a[1] == b[1], "the MSE changed with a tree's prediction for a row that it trained on."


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
