"""The nearest-neighbour vote for many points at once, in NumPy."""

import math
import random
from collections import Counter
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect
from grader.reference import neighbourhoods

Case = dict[str, Any]
Points = list[tuple[float, ...]]


def case(train: Any, labels: Any, test: Any, k: int) -> Case:
    return {"data": (list(train), list(labels), list(test), k)}


@st.composite
def batches(draw: st.DrawFn, classes: list[int], ks: list[int], dims: list[int]) -> Case:
    k, size = draw(st.sampled_from(ks)), draw(st.sampled_from(dims))
    point = st.tuples(*[st.sampled_from([*range(10), -1, -4, -7, 0.5, 2.75])] * size)
    rows = draw(st.lists(st.tuples(point, st.sampled_from(classes)), min_size=k + 1, max_size=10))
    train, labels = zip(*rows, strict=True)
    return case(train, labels, draw(st.lists(point, min_size=1, max_size=5)), k)


def cut_to_k(drawn: Case) -> Case:
    train, labels, test, k = drawn["data"]
    return case(train[:k], labels[:k], test, k)


task = Task(
    "Many predictions at once",
    r"""
    A Python loop over every pair of points is slow. With NumPy, one expression gives the whole
    table of distances, with a row for each test point and a column for each training point: if `A`
    has shape `(m, 1, d)` and `B` has shape `(n, d)`, then `A - B` has shape `(m, n, d)`.

    Write `knn_batch(train_X, train_y, test_X, k)`. It returns a list or array with one class for
    each point of `test_X`: the commonest among its `k` nearest training points, by Euclidean
    distance.

    - The arguments are plain lists, of tuples and of classes, and not arrays.
    - Classes are integers from 0 up. A tied vote goes to the **smallest** of the tied classes.
    - Points at the same distance may be taken in any order.
    - `1 <= k <= len(train_X)`, and there is at least one test point.

    Only the results are marked, so loops earn the same marks as NumPy does.
    """,
    cases=batches([0, 1], [1, 3, 5], [2]),
    count=110,
    examples=[([(0, 0), (1, 0), (5, 5), (6, 5)], [0, 0, 1, 1], [(1, 1), (5, 3), (9, 9)], 3)],
)


@task.solution
def knn_batch(train_X: Points, train_y: list[int], test_X: Points, k: int) -> list[int]:
    """Return the class voted for by the `k` nearest training points, for each test point."""
    import numpy as np

    differences = np.array(test_X)[:, None, :] - np.array(train_X)
    nearest = np.argsort((differences**2).sum(axis=2), axis=1)[:, :k]
    return [int(np.bincount(votes).argmax()) for votes in np.array(train_y)[nearest]]


task.worked(
    """
    Squared distances rank points as distances do, so no root is needed. `argsort` along axis 1
    orders the training points for each test point, and indexing the labels with the first $k$
    columns gives a row of votes for each. `argmax` returns the first maximum, which is the smallest
    tied class. The differences take $m n d$ numbers, so feed a large test set in chunks.
    """
)


def expect_votes(knn_batch: Submitted, data: tuple[Any, Any, Any, int]) -> None:
    train, labels, test, k = data
    result = knn_batch(*data)
    expect(len(result) == len(test), f"it must have one class for each test point: {len(test)}.")
    for x, got in zip(test, result, strict=True):
        allowed = sorted(neighbourhoods.majorities(train, labels, x, k))
        expect(got in allowed, f"the vote at {x} goes to {' or '.join(map(str, allowed))}.")


@task.check(
    points=2,
    always=[
        case([(2, 2), (3, 0)], [0, 1], [(0, 0)], 1),
        case([(1, 0), (4, 0)], [0, 1], [(2, 0)], 1),
    ],
)
def two_class_batch(knn_batch: Submitted, data: Any) -> None:
    """Each test point gets its own vote, for two classes in the plane."""
    expect_votes(knn_batch, data)


@task.check(
    points=1.5,
    cases=batches([0, 1, 2, 5], [2, 3, 4, 1, 6], [1, 2, 3, 4]),
    count=170,
    always=[case([(1,), (2,), (3,)], labels, [(0,)], 2) for labels in ([2, 0, 0], [0, 2, 0])],
)
def any_batch(knn_batch: Submitted, data: Any) -> None:
    """There may be any number of classes and coordinates, and votes may tie."""
    expect_votes(knn_batch, data)


@task.check(points=0.5, cases=batches([0, 1], [1, 3, 5], [2]).map(cut_to_k), count=30, law=True)
def whole_training_set(knn_batch: Submitted, data: Any) -> None:
    """`k` may be the number of training points."""
    expect_votes(knn_batch, data)


@task.self_check
def points_find_themselves(knn_batch: Submitted, rng: random.Random) -> None:
    points, labels = [(a, rng.randint(0, 9)) for a in range(5)], rng.choices(range(3), k=5)
    found = list(knn_batch(points, labels, points[:3], 1))
    assert found == labels[:3], "with k = 1, a training point must get its own class."


def ballots(X: Points, y: list[int], test: Points, k: int, by: Any = math.dist) -> list[list[int]]:
    orders = [sorted(range(len(X)), key=[by(p, x) for p in X].__getitem__) for x in test]
    return [[y[i] for i in order[:k]] for order in orders]


def winners(all_votes: list[list[int]]) -> list[int]:
    return [max(sorted(votes), key=votes.count) for votes in all_votes]


@task.right
def batch_in_loops(X: Points, y: list[int], test: Points, k: int) -> list[int]:
    return winners(ballots(X[::-1], y[::-1], test, k))


@task.right
def batch_by_products(X: Points, y: list[int], test: Points, k: int) -> Any:
    import numpy as np

    A, B = np.array(test, float), np.array(X, float)
    squares = (A**2).sum(1)[:, None] - 2 * A @ B.T + (B**2).sum(1)
    return np.eye(max(y) + 1)[y][np.argpartition(squares, k - 1)[:, :k]].sum(1).argmax(1)


@task.right
def batch_by_norms(X: Points, y: list[int], test: Points, k: int) -> Any:
    import numpy as np

    found = np.zeros(len(test))
    for row, x in enumerate(test):
        order = np.lexsort((y, np.linalg.norm(np.subtract(X, x), axis=1)))
        classes, counts = np.unique(np.take(y, order[:k]), return_counts=True)
        found[row] = classes[counts.argmax()]
    return found


@task.wrong(fails=[two_class_batch])
def farthest_points(X: Points, y: list[int], test: Points, k: int) -> list[int]:
    """The farthest points vote here. Sorting puts the smallest distances first."""
    return winners(ballots(X, y, test, k, lambda p, x: -math.dist(p, x)))


@task.wrong(fails=[two_class_batch])
def nearest_skipped(X: Points, y: list[int], test: Points, k: int) -> list[int]:
    """The nearest point is skipped. That is for leaving a training point out of its own vote."""
    return winners([votes[1:] for votes in ballots(X, y, test, k + 1)])


@task.wrong(fails=[two_class_batch])
def absolute_differences(X: Points, y: list[int], test: Points, k: int) -> list[int]:
    """Adding absolute differences gives the Manhattan distance. Add their squares."""

    def manhattan(p: Any, x: Any) -> Any:
        return sum(abs(a - b) for a, b in zip(p, x, strict=True))

    return winners(ballots(X, y, test, k, manhattan))


@task.wrong(fails=[any_batch])
def mean_class(X: Points, y: list[int], test: Points, k: int) -> list[int]:
    """A rounded mean is a vote only for classes 0 and 1. Count the votes for each class."""
    return [round(sum(votes) / k) for votes in ballots(X, y, test, k)]


@task.wrong(fails=[any_batch])
def tie_to_nearer_class(X: Points, y: list[int], test: Points, k: int) -> list[int]:
    """A tied vote goes to the class met first here. In this task the smallest class wins it."""
    return [Counter(votes).most_common(1)[0][0] for votes in ballots(X, y, test, k)]


@task.wrong(fails=[whole_training_set])
def partition_past_the_end(X: Points, y: list[int], test: Points, k: int) -> list[int]:
    """When all points vote, there is no position k. np.argpartition, for one, needs k - 1."""
    if k == len(X):
        raise ValueError(f"position {k} is out of bounds")
    return winners(ballots(X, y, test, k))
