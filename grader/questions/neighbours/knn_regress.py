"""Regression by the mean of the k nearest neighbours."""

import heapq
import math
import random
import statistics
from fractions import Fraction
from operator import sub
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import neighbourhoods

Case = dict[str, Any]
Point = tuple[float, ...]

TARGET = st.sampled_from([*range(16), -1, -4, 0.5, 2.25, 40])


def case(points: Any, ys: Any, k: int, x: Point = (0, 0)) -> Case:
    return {"data": (list(points), list(ys), x, k)}


@st.composite
def around(draw: st.DrawFn, dims: list[int], *, apart: bool) -> Case:
    size, reach = draw(st.sampled_from(dims)), 9 if apart else 2
    row = st.tuples(st.tuples(*[st.integers(-reach, reach)] * size), TARGET)
    key: Any = (lambda row: sum(a * a for a in row[0])) if apart else None
    steps, ys = zip(*draw(st.lists(row, min_size=3, max_size=10, unique_by=key)), strict=True)
    x = draw(st.tuples(*[st.sampled_from([0, 1, -3, 0.5])] * size))
    points = [tuple(map(sub, x, step)) for step in steps]
    return case(points, ys, draw(st.integers(1, len(ys))), x)


task = Task(
    "Regression by neighbours",
    r"""
    Neighbours can predict a number as well as a class. Write `knn_regress(train_X, train_y, x, k)`.
    `train_X` is a list of points, each a tuple of numbers, and `train_y` holds their targets. Find
    the `k` points nearest to `x` by Euclidean distance, $\sqrt{\sum_j (a_j - b_j)^2}$, and return
    the plain mean of their targets, unrounded.

    Points have one or more coordinates, and `1 <= k <= len(train_X)`. Points at the same distance
    from `x` may be taken in any order, but exactly `k` points are used.
    """,
    cases=around([2], apart=True),
    count=120,
    examples=[([(1,), (2,), (4,), (9,)], [10, 11, 15, 40], (2,), 3)],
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


def expect_mean(knn_regress: Submitted, data: tuple[Any, Any, Any, int]) -> None:
    allowed, result = sorted(neighbourhoods.means(*data)), knn_regress(*data)
    wanted = " or ".join(map(show, allowed[:4])) + " or the like" * (len(allowed) > 4)
    expect(any(near(result, mean) for mean in allowed), f"the neighbours' mean is {wanted}.")


@task.check(
    points=2,
    always=[
        case([(2, 2), (3, 0)], [1, 5], 1),
        case([(1, 0), (2, 0)], [1, 2], 2),
        case([(1, 0), (2, 0), (3, 0)], [0, 1, 5], 3),
    ],
)
def mean_in_the_plane(knn_regress: Submitted, data: Any) -> None:
    """The result is the mean target of the `k` nearest points in the plane."""
    expect_mean(knn_regress, data)


@task.check(points=1, cases=around([1, 3, 4], apart=True), count=100)
def mean_in_any_dimension(knn_regress: Submitted, data: Any) -> None:
    """Points may have any number of coordinates."""
    expect_mean(knn_regress, data)


@task.check(
    points=1,
    cases=around([2], apart=False),
    count=100,
    always=[case([(1, 0), (0, 1)], [0, 4], k) for k in (1, 2)],
)
def exactly_k_points(knn_regress: Submitted, data: Any) -> None:
    """Exactly `k` points count, even when several are equally far from `x`."""
    expect_mean(knn_regress, data)


@task.self_check
def targets_can_shift(knn_regress: Submitted, rng: random.Random) -> None:
    points, ys, k = [(1, 0), (0, 2), (3, 1), (4, 4)], rng.sample(range(20), 4), rng.randint(1, 4)
    before = knn_regress(points, ys, (0, 0), k)
    after = knn_regress(points, [y + 0.5 for y in ys], (0, 0), k)
    assert abs(after - before - 0.5) < 1e-9, "adding 0.5 to all targets must add 0.5 to the result."


def nearest_targets(X: list[Point], y: list[Any], x: Point, k: int, by: Any = math.dist) -> Any:
    return [target for _, target in sorted(zip([by(p, x) for p in X], y, strict=True))[:k]]


@task.right
def mean_of_sorted_pairs(X: list[Point], y: list[float], x: Point, k: int) -> float:
    return statistics.fmean(nearest_targets(X, y, x, k))


@task.right
def mean_in_numpy(X: list[Point], y: list[float], x: Point, k: int) -> Any:
    import numpy as np

    return np.array(y)[np.argpartition(np.linalg.norm(np.array(X) - x, axis=1), k - 1)[:k]].mean()


@task.right
def mean_in_fractions(X: list[Point], y: list[float], x: Point, k: int) -> Fraction:
    squares = [sum(Fraction(d) ** 2 for d in map(sub, p, x)) for p in X]
    rows = heapq.nsmallest(k, reversed(range(len(X))), key=squares.__getitem__)
    return statistics.mean(Fraction(y[row]) for row in rows)


@task.wrong(fails=[mean_in_the_plane])
def median_target(X: list[Point], y: list[float], x: Point, k: int) -> Any:
    """That is the median of the neighbours' targets. Their mean is wanted."""
    return statistics.median(nearest_targets(X, y, x, k))


@task.wrong(fails=[mean_in_the_plane])
def divided_by_all_rows(X: list[Point], y: list[float], x: Point, k: int) -> Any:
    """The sum has k terms, so divide it by k, not by the number of training points."""
    return sum(nearest_targets(X, y, x, k)) / len(X)


@task.wrong(fails=[mean_in_the_plane])
def mean_rounded_down(X: list[Point], y: list[float], x: Point, k: int) -> Any:
    """The mean is rounded down. Divide with /, not with //."""
    return sum(nearest_targets(X, y, x, k)) // k


@task.wrong(fails=[mean_in_the_plane])
def manhattan_neighbours(X: list[Point], y: list[float], x: Point, k: int) -> Any:
    """Adding absolute differences gives the Manhattan distance. Add their squares."""
    return sum(nearest_targets(X, y, x, k, lambda p, q: sum(map(abs, map(sub, p, q))))) / k


@task.wrong(fails=[mean_in_any_dimension])
def two_coordinates(X: list[Point], y: list[float], x: Point, k: int) -> Any:
    """Only two coordinates are used. Add up the squared differences of all of them."""
    return sum(nearest_targets([(p[0], p[1]) for p in X], y, x[:2], k)) / k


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
