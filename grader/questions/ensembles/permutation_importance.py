"""Feature importance as the damage done by shuffling a column."""

from collections.abc import Sequence
from fractions import Fraction
from statistics import fmean
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import importances, impurity

Forest = list[tuple[int, float, int, int]]
Rows = Sequence[Sequence[float]]
Orders = list[list[int]]


def case(forest: Forest, X: Rows, y: list[int], orders: Orders) -> dict[str, Any]:
    return {"forest": forest, "X": X, "y": y, "orders": orders}


@st.composite
def cases(draw: st.DrawFn, repeats: int) -> dict[str, Any]:
    rows, width, value = draw(st.integers(2, 6)), draw(st.integers(2, 3)), st.integers(-3, 6)
    columns = [draw(st.permutations(range(rows))) for _ in range(width)]
    threshold = st.integers(0, 2 * rows - 3).map(lambda n: n / 2)
    stump = st.tuples(st.integers(0, width - 1), threshold, value, value)
    return case(
        draw(st.lists(stump, min_size=1, max_size=4)),
        list(zip(*columns, strict=True)),
        draw(st.lists(value, min_size=rows, max_size=rows)),
        [list(draw(st.permutations(range(rows)))) for _ in range(repeats)],
    )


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
    """,
    cases=cases(1),
    count=120,
    examples=[([(0, 1.5, 0, 4)], [(1, 7), (2, 5), (3, 6), (0, 8)], [1, 4, 4, 0], [[1, 0, 2, 3]])],
)


def forest_mse(forest: Forest, X: Rows, y: Sequence[int]) -> float:
    predictions = [fmean(a if row[j] <= s else b for j, s, a, b in forest) for row in X]
    return fmean((p - target) ** 2 for p, target in zip(predictions, y, strict=True))


def with_column_shuffled(X: Rows, j: int, order: list[int]) -> Rows:
    return [(*row[:j], X[order[i]][j], *row[j + 1 :]) for i, row in enumerate(X)]


@task.solution
def permutation_importance(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """Return, for each feature, the mean rise in MSE when that feature alone is shuffled."""
    before = forest_mse(forest, X, y)
    return [
        fmean(forest_mse(forest, with_column_shuffled(X, j, order), y) for order in orders) - before
        for j in range(len(X[0]))
    ]


def expect_rises(got: list[float], forest: Forest, X: Rows, y: list[int], orders: Orders) -> None:
    wanted = importances.permutation_importances(
        lambda row: impurity.mean([a if row[j] <= s else b for j, s, a, b in forest]), X, y, orders
    )
    expect(near(got, wanted), f"the importances are {show(wanted)}.")


STUMP: Forest = [(0, 0.5, 0, 2)]


@task.check(
    points=3,
    always=[
        case(STUMP, [(0, 0), (1, 1)], [1, 2], [[1, 0]]),
        case(STUMP, [(0, 0), (1, 1)], [2, 0], [[1, 0]]),
        case(STUMP, [(0,), (1,), (2,)], [0, 1, 3], [[1, 2, 0]]),
        case(STUMP, [(0.25,), (0.75,)], [0, 2], [[1, 0]]),
        case([(0, 1.0, 0, 2)], [(1,), (2,)], [0, 2], [[1, 0]]),
    ],
)
def one_shuffle(
    permutation_importance: Submitted, forest: Forest, X: Rows, y: list[int], orders: Orders
) -> None:
    """With one order, it gives each feature's rise in MSE."""
    expect_rises(permutation_importance(forest, X, y, orders), forest, X, y, orders)


@task.check(
    points=2,
    cases=cases(2) | cases(3),
    count=80,
    always=[case(STUMP, [(0,), (1,)], [0, 2], [[1, 0], [1, 0]])],
)
def several_shuffles(
    permutation_importance: Submitted, forest: Forest, X: Rows, y: list[int], orders: Orders
) -> None:
    """With several orders, it gives the mean of those rises."""
    expect_rises(permutation_importance(forest, X, y, orders), forest, X, y, orders)


@task.right
def with_numpy(forest: Forest, X: Rows, y: list[int], orders: Orders) -> Any:
    import numpy as np

    def loss(A: Any) -> Any:
        stumps = [np.where(A[:, j] <= s, a, b) for j, s, a, b in forest]
        return ((np.mean(stumps, axis=0) - y) ** 2).mean()

    rises = np.zeros((len(orders), len(X[0])))
    for n, j in np.ndindex(rises.shape):
        A = np.array(X)
        A[:, j] = A[orders[n], j]
        rises[n, j] = loss(A) - loss(np.array(X))
    return rises.mean(axis=0)


@task.right
def by_looking_values_up(forest: Forest, X: Rows, y: list[int], orders: Orders) -> Any:
    def loss(moved: int, order: list[int]) -> Any:
        sums = [
            sum(a if X[source if j == moved else i][j] <= s else b for j, s, a, b in forest)
            for i, source in enumerate(order)
        ]
        return sum((Fraction(s, len(forest)) - t) ** 2 for s, t in zip(sums, y, strict=True))

    size = len(y) * len(orders)
    return [sum(loss(j, o) - loss(-1, o) for o in orders) / size for j in range(len(X[0]))]


@task.right
def on_one_long_table(forest: Forest, X: Rows, y: list[int], orders: Orders) -> Any:
    for j in range(len(X[0])):
        stacked = [row for order in orders for row in with_column_shuffled(X, j, order)]
        yield forest_mse(forest, stacked, y * len(orders)) - forest_mse(forest, X, y)


def rises(forest: Forest, X: Rows, y: list[int], orders: Orders, keep: bool = False) -> list[float]:
    before, result = forest_mse(forest, X, y), []
    for j in range(len(X[0])):
        tables = [with_column_shuffled(X, j, order) for order in orders]
        result.append(fmean(forest_mse(forest, table, y) for table in tables) - before)
        X = tables[-1] if keep else X
    return result


@task.wrong(fails=[one_shuffle])
def baseline_not_subtracted(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """This is the MSE after shuffling. Subtract the MSE on the original rows."""
    return [rise + forest_mse(forest, X, y) for rise in rises(forest, X, y, orders)]


@task.wrong(fails=[one_shuffle])
def sign_reversed(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """The sign is reversed. MSE is a loss, so a useful feature makes it rise when shuffled."""
    return [-rise for rise in rises(forest, X, y, orders)]


@task.wrong(fails=[one_shuffle])
def never_negative(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """A shuffle can happen to help the model. Report that negative number as it is."""
    return [max(rise, 0) for rise in rises(forest, X, y, orders)]


@task.wrong(fails=[one_shuffle])
def absolute_change(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """The sign is dropped. A shuffle that happens to help the model gives a negative number."""
    return [abs(rise) for rise in rises(forest, X, y, orders)]


@task.wrong(fails=[one_shuffle])
def equal_goes_right(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """A value equal to a stump's threshold goes left."""
    return rises([(j, s - 1e-6, a, b) for j, s, a, b in forest], X, y, orders)


@task.wrong(fails=[one_shuffle])
def column_not_restored(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """Earlier columns are still shuffled when the next one is tried. Work on a fresh copy."""
    return rises(forest, X, y, orders, keep=True)


@task.wrong(fails=[one_shuffle])
def order_inverted(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """The values move the wrong way: row i takes its value from row order[i]."""
    return rises(forest, X, y, [[order.index(i) for i in range(len(y))] for order in orders])


@task.wrong(fails=[several_shuffles])
def rises_summed(forest: Forest, X: Rows, y: list[int], orders: Orders) -> list[float]:
    """The rises are added up here. Divide by the number of orders."""
    return [rise * len(orders) for rise in rises(forest, X, y, orders)]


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
