"""Feature importance as the damage done by shuffling a column."""

from collections.abc import Sequence
from fractions import Fraction
from statistics import fmean

from grader.authoring import Draw, Task
from grader.questions.libraries import READY_MADE
from grader.reference import importances, impurity

Forest = list[tuple[int, float, float, float]]
Rows = Sequence[Sequence[float]]
Orders = list[list[int]]
Case = tuple[Forest, Rows, list[float], Orders]
MOST_ROWS, MOST_FEATURES, MOST_STUMPS, MOST_ORDERS = 60, 14, 15, 12


def shuffled_once(draw: Draw) -> Case:
    X = draw.table(draw.size(2, MOST_ROWS), draw.width(1, MOST_FEATURES))
    stumps = draw.randint(1, 2 if draw.plain else draw.choice([3, 5, MOST_STUMPS]))
    values = draw.numbers(len(X) + 2 * stumps, summed=True)
    forest = []
    for feature in draw.choices(range(len(X[0])), k=stumps):
        one, other = (row[feature] for row in draw.sample(X, 2))
        threshold = draw.choice([min(one, other), (one + other) / 2, draw.choice([one, 0])])
        forest.append((feature, threshold, values.pop(), values.pop()))
    y = values if draw.random() < 0.8 else draw.numbers(len(X), summed=True)
    return forest, X, y, [draw.sample(range(len(X)), len(X))]


def shuffled_often(draw: Draw) -> Case:
    """Only a small table gets many orders, so that slow code has time."""
    forest, X, y, _ = shuffled_once(draw)
    many = not draw.plain and len(X) * len(X[0]) <= 12
    repeats = draw.randint(2, MOST_ORDERS if many else 3)
    return forest, X, y, [draw.sample(range(len(X)), len(X)) for _ in range(repeats)]


task = Task(
    "Importance from shuffling",
    """
    If a fitted model relies on a feature, shuffling that column should hurt its predictions.

    Write `permutation_importance(forest, X, y, orders)`. The model `forest` is a list of stumps
    `(feature, threshold, left, right)`. A stump predicts `left` if `row[feature] <= threshold` and
    `right` otherwise, and the forest predicts the mean of its stumps. `X` is a list of held-out
    rows, each a tuple, and `y` holds their targets.

    The shuffles have been drawn for you, and there is at least one. To shuffle feature `j` by an
    `order` from `orders`, give row `i` the value `X[order[i]][j]`. The other features and the
    targets stay as they are, and each shuffle starts from the original `X`.

    Return a list with one number for each feature: the forest's mean squared error (MSE) with that
    feature shuffled, minus its MSE on the original rows, averaged over `orders`. It may be
    negative. scikit-learn's function of this name gives the same with
    `scoring="neg_mean_squared_error"`, but it draws its own shuffles.

    There are up to 60 rows, 14 features, 15 stumps and 12 orders. Values, thresholds, leaves and
    targets are ints or floats of any sign, up to a million in size. A result may be off by
    $10^{-9} m^2$, where $m$ is the largest absolute value of a leaf or a target, or 1 if that is
    more.
    """,
    cases=shuffled_once,
    count=100,
    examples=[([(0, 1.5, 0, 4)], [(1, 7), (2, 5), (3, 6), (0, 8)], [1, 4, 4, 0], [[1, 0, 2, 3]])],
    forbid=READY_MADE,
)


def forest_mse(forest: Forest, X: Rows, y: list[float]) -> float:
    predictions = [fmean(a if row[j] <= s else b for j, s, a, b in forest) for row in X]
    return fmean((p - target) ** 2 for p, target in zip(predictions, y, strict=True))


def with_column_shuffled(X: Rows, j: int, order: list[int]) -> Rows:
    return [(*row[:j], X[order[i]][j], *row[j + 1 :]) for i, row in enumerate(X)]


@task.solution
def permutation_importance(forest: Forest, X: Rows, y: list[float], orders: Orders) -> list[float]:
    """Return, for each feature, the mean rise in MSE when that feature alone is shuffled."""
    before = forest_mse(forest, X, y)
    return [
        fmean(forest_mse(forest, with_column_shuffled(X, j, order), y) for order in orders) - before
        for j in range(len(X[0]))
    ]


task.worked(
    """
    Score the untouched rows once. Then, for each feature and each order, build a *new* table in
    which only that column has moved, and score the same model on it. Nothing is refitted.

    In the example the predictions 0, 4, 4, 0 have MSE 0.25. Swapping feature 0 between the first
    two rows gives 4, 0, 4, 0, with MSE 6.25: a rise of 6. No stump reads feature 1, so it gets 0.

    The result says what *this model* relies on, not what causes the target. A feature can score 0
    merely because the model reads a copy of it instead.
    """
)


@task.reference
def exact(forest: Forest, X: Rows, y: list[float], orders: Orders) -> list[Fraction]:
    return importances.permutation_importances(
        lambda row: impurity.mean([a if row[j] <= s else b for j, s, a, b in forest]), X, y, orders
    )


def tolerance(forest: Forest, X: Rows, y: list[float], orders: Orders) -> float:
    """A difference of two MSEs keeps their rounding, however small it is itself."""
    leaves = [leaf for stump in forest for leaf in stump[2:]]
    return 1e-9 * max(1, *map(abs, y + leaves)) ** 2


STUMP: Forest = [(0, 0.5, 0, 2)]

one_shuffle = task.compare(
    "one_shuffle",
    "With one order, it gives each feature's rise in MSE.",
    called="the importances",
    tolerance=tolerance,
    points=3,
    always=[
        (STUMP, [(0,)], [1], [[0]]),
        (STUMP, [(0, 0), (1, 1)], [1, 2], [[1, 0]]),
        (STUMP, [(0, 0), (1, 1)], [2, 0], [[1, 0]]),
        (STUMP, [(0,), (1,), (2,)], [0, 1, 3], [[1, 2, 0]]),
        (STUMP, [(0.25,), (0.75,)], [0, 2], [[1, 0]]),
        ([(0, 1.0, 0, 2)], [(1,), (2,)], [0, 2], [[1, 0]]),
    ],
)
several_shuffles = task.compare(
    "several_shuffles",
    "With several orders, it gives the mean of those rises.",
    called="the importances",
    tolerance=tolerance,
    points=2,
    cases=shuffled_often,
    count=40,
    always=[(STUMP, [(0,), (1,)], [0, 2], [[1, 0], [1, 0]])],
)

task.equivalent("All rows are equally long.", "X[0] -> X[-1]")

one_shuffle.catches(
    "baseline_not_subtracted",
    "This is the MSE after shuffling. Subtract the MSE on the original rows.",
    {" - before": ""},
)
one_shuffle.catches(
    "sign_reversed",
    "The sign is reversed. MSE is a loss, so a useful feature makes it rise when shuffled.",
    lambda *args: [-rise for rise in permutation_importance(*args)],
)
one_shuffle.catches(
    "never_negative",
    "A shuffle can happen to help the model. Report that negative number as it is.",
    lambda *args: [max(rise, 0) for rise in permutation_importance(*args)],
)
one_shuffle.catches(
    "absolute_change",
    "The sign is dropped. A shuffle that happens to help the model gives a negative number.",
    lambda *args: [abs(rise) for rise in permutation_importance(*args)],
)
one_shuffle.catches(
    "equal_goes_right", "A value equal to a stump's threshold goes left.", {"<= s": "< s"}
)
one_shuffle.catches(
    "order_inverted",
    "The values move the wrong way: row i takes its value from row order[i].",
    {"order[i]": "order.index(i)"},
)
several_shuffles.catches(
    "rises_summed",
    "The rises are added up here. Divide by the number of orders.",
    lambda forest, X, y, orders: [
        rise * len(orders) for rise in permutation_importance(forest, X, y, orders)
    ],
)


@task.wrong(fails=[one_shuffle])
def column_not_restored(forest: Forest, X: Rows, y: list[float], orders: Orders) -> list[float]:
    """Earlier columns are still shuffled when the next one is tried. Work on a fresh copy."""
    before, rises = forest_mse(forest, X, y), []
    for j in range(len(X[0])):
        tables = [with_column_shuffled(X, j, order) for order in orders]
        rises.append(fmean(forest_mse(forest, table, y) for table in tables) - before)
        X = tables[-1]
    return rises
