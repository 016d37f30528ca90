"""Regression by the mean of the k nearest neighbours."""

import math
import random
import statistics

from grader.authoring import AnyOf, Draw, Submitted, Task
from grader.questions.distances import FINE_CASES, Point, any_width, crowded, one_k, scattered
from grader.questions.libraries import READY_MADE
from grader.reference import neighbourhoods

Case = tuple[list[Point], list[float], Point, int]
MOST_POINTS = 200


def distinct_distances(draw: Draw, width: int = 2) -> Case:
    points, x = scattered(draw, draw.size(3, MOST_POINTS), width)
    draw.require(n := len(points))
    k = one_k(draw, range(1, n + 1), points, x)
    return draw.sample(points, n), draw.numbers(n, summed=True), x, k


def equal_distances(draw: Draw) -> Case:
    n = draw.size(3, 20)
    points, x = crowded(draw, n, 2)
    return points, draw.numbers(n, summed=True), x, draw.randint(1, n)


task = Task(
    "Regression by neighbours",
    r"""
    Neighbours can predict a number as well as a class. Write `knn_regress(train_X, train_y, x, k)`.
    `train_X` is a list of points, each a tuple of numbers, and `train_y` holds their targets. Find
    the `k` points nearest to `x` by Euclidean distance, $\sqrt{\sum_j (a_j - b_j)^2}$, and return
    the plain mean of their targets, unrounded.

    - Points at the same distance from `x` may be taken in any order, but exactly `k` points are
      used. Points may coincide with each other or with `x`.
    - There are up to 200 points, in any order, and `1 <= k <= len(train_X)`.
    - Points have 1 to 20 coordinates. These and the targets are ints or floats of any sign, up to
      a million in size.
    """,
    cases=distinct_distances,
    count=100,
    examples=[([(1,), (2,), (4,), (9,)], [10, 11, 15, 40], (2,), 3)],
    forbid=READY_MADE,
)


@task.solution
def knn_regress(train_X: list[Point], train_y: list[float], x: Point, k: int) -> float:
    """Return the mean target of the `k` points of `train_X` nearest to `x`."""
    order = sorted(range(len(train_X)), key=lambda i: math.dist(train_X[i], x))
    return sum(train_y[i] for i in order[:k]) / k


task.worked(
    """
    The neighbours are found as for a vote; only the last step differs. The mean is the constant
    with the least squared error on those $k$ targets. It never leaves their range, so this model
    cannot extend a trend beyond the training data.
    """
)


@task.reference
def possible_means(train_X: list[Point], train_y: list[float], x: Point, k: int) -> AnyOf:
    return AnyOf(*sorted(neighbourhoods.means(train_X, train_y, x, k)))


@task.require
def no_cancellation(train_X: list[Point], train_y: list[float], x: Point, k: int) -> bool:
    """Where large targets add up to almost nothing, the mean shows their rounding."""
    largest = max(map(abs, train_y))
    if largest <= 1000:
        return True
    return all(abs(mean) > largest / 1000 for mean in neighbourhoods.means(train_X, train_y, x, k))


mean_in_the_plane = task.compare(
    "mean_in_the_plane",
    "The result is the mean target of the `k` nearest points in the plane.",
    points=2,
    always=[
        ([(2, 2), (3, 0)], [1, 5], (0, 0), 1),
        ([(1, 0)], [3], (0, 0), 1),
        ([(1, 0), (2, 0)], [1, 2], (0, 0), 2),
        ([(1, 0), (2, 0), (3, 0)], [0, 1, 5], (0, 0), 3),
        ([(1, 0), (2, 0)], [1, 2.5], (0, 0), 2),
        *((points, [0, 1], x, 1) for points, x in FINE_CASES),
    ],
)
mean_in_any_dimension = task.compare(
    "mean_in_any_dimension",
    "Points may have any number of coordinates.",
    points=1,
    cases=lambda draw: distinct_distances(draw, any_width(draw)),
    always=[
        ([(2,), (1,)], [0, 1], (0,), 1),
        ([(0, 0, 2), (1, 0, 0)], [0, 1], (0, 0, 0), 1),
        ([(0,) * 19 + (2,), (1,) + (0,) * 19], [0, 1], (0,) * 20, 1),
    ],
)
exactly_k_points = task.compare(
    "exactly_k_points",
    "Exactly `k` points count, even when several are equally far from `x`.",
    points=1,
    cases=equal_distances,
    always=[
        *(([(1, 0), (0, 1)], [0, 4], (0, 0), k) for k in (1, 2)),
        ([(0, 0), (1, 0)], [0, 4], (0, 0), 2),
        ([(1, 0), (1, 0), (2, 0)], [1, 1, 4], (0, 0), 2),
    ],
)


@task.self_check
def targets_can_shift(knn_regress: Submitted, rng: random.Random) -> None:
    points, ys, k = [(1, 0), (0, 2), (3, 1), (4, 4)], rng.sample(range(20), 4), rng.randint(1, 4)
    before = knn_regress(points, ys, (0, 0), k)
    after = knn_regress(points, [y + 0.5 for y in ys], (0, 0), k)
    assert abs(after - before - 0.5) < 1e-9, "adding 0.5 to all targets must add 0.5 to the result."


DISTANCE = "math.dist(train_X[i], x)"

mean_in_the_plane.catches(
    "divided_by_all_rows",
    "The sum has k terms, so divide it by k, not by the number of training points.",
    {"/ k": "/ len(train_X)"},
)
mean_in_the_plane.catches(
    "mean_rounded_down",
    "The mean is rounded down. Divide with /, not with //.",
    {"/ k": "// k"},
)
mean_in_the_plane.catches(
    "manhattan_neighbours",
    "Adding absolute differences gives the Manhattan distance. Add their squares.",
    {DISTANCE: "sum(abs(a - b) for a, b in zip(train_X[i], x))"},
)
mean_in_any_dimension.catches(
    "two_coordinates",
    "Only two coordinates are used. Add up the squared differences of all of them.",
    {DISTANCE: "math.hypot(train_X[i][0] - x[0], train_X[i][1] - x[1])"},
)


@task.wrong(fails=[mean_in_the_plane])
def median_target(X: list[Point], y: list[float], x: Point, k: int) -> float:
    """That is the median of the neighbours' targets. Their mean is wanted."""
    order = sorted(range(len(X)), key=lambda i: math.dist(X[i], x))
    return statistics.median(y[i] for i in order[:k])


@task.wrong(fails=[exactly_k_points])
def all_within_the_radius(X: list[Point], y: list[float], x: Point, k: int) -> float:
    """Every point as far as the k-th is taken, which may be more than k. Stop after k points."""
    radius = sorted(math.dist(p, x) for p in X)[k - 1]
    return statistics.fmean(t for p, t in zip(X, y, strict=True) if math.dist(p, x) <= radius)


@task.wrong(fails=[exactly_k_points])
def found_by_distance(X: list[Point], y: list[float], x: Point, k: int) -> float:
    """Looking a point up by its distance finds the same one twice. Sort the row numbers instead."""
    distances = [math.dist(p, x) for p in X]
    return sum(y[distances.index(distance)] for distance in sorted(distances)[:k]) / k
