"""The nearest-neighbour vote for many points at once, in NumPy."""

import random
from collections.abc import Sequence

from grader.authoring import Draw, Submitted, Task, expect
from grader.questions.distances import (
    FINE_CASES,
    Point,
    any_width,
    crowded,
    is_clear,
    nearest_first,
    one_k,
    scattered,
)
from grader.questions.libraries import READY_MADE
from grader.reference import neighbourhoods

Points = list[Point]
Case = tuple[Points, list[int], Points, int]
MOST_POINTS = 150
CLASSES = [[0, 1, 2], [8, 1, 16, 0], [9, 10, 2], [300, 44, 256, 0], range(30)]


def queries(draw: Draw, train: Points, x: Point, k: int) -> Points:
    """`x` and a few others, each made of coordinates that occur, and none with a near tie."""
    columns = list(zip(x, *train, strict=True))
    found = [x]
    for _ in range(draw.randint(0, 2 if draw.plain else 4)):
        query = tuple(map(draw.choice, columns))
        ranked = nearest_first(train, query)
        # The expanded square may put a point at a negative distance from itself.
        if is_clear(query, query, ranked[0]) and (
            k == len(train) or is_clear(query, ranked[k - 1], ranked[k])
        ):
            found.append(query)
    return draw.sample(found, len(found))


def batch(draw: Draw, classes: Sequence[int], width: int, *, odd: bool) -> Case:
    train, x = scattered(draw, draw.size(3, MOST_POINTS), width)
    draw.require(len(train) > 1)
    k = one_k(draw, range(1, len(train), 2 if odd else 1), train, x)
    draw.shuffle(train)
    return train, draw.choices(classes, k=len(train)), queries(draw, train, x, k), k


def mixed_batch(draw: Draw) -> Case:
    classes = draw.choice(CLASSES[:2] if draw.plain else CLASSES)
    if draw.random() < 0.75:
        return batch(draw, classes, draw.choice([2, any_width(draw)]), odd=False)
    n = draw.size(3, 12)
    points, x = crowded(draw, n + draw.randint(0, 3), draw.width())
    return points[:n], draw.choices(classes, k=n), [x, *points[n:]], draw.randrange(1, n)


def full_vote(draw: Draw) -> Case:
    train, labels, test, _ = batch(draw, [0, 1], 2, odd=True)
    draw.require(2 * sum(labels) != len(labels))
    return train, labels, test, len(train)


def large_batch(draw: Draw) -> Case:
    """Neither distances nor votes tie. On short rows, a lean Python loop is too near NumPy."""
    span = range(-(10**6), 10**6)
    points: Points = [tuple(draw.choices(span, k=10)) for _ in range(5100)]
    return points[:5000], draw.choices(range(2), k=5000), points[5000:], 5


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
    - Classes are integers from 0 to 300. A tied vote goes to the **smallest** of the tied classes.
    - Points at the same distance may be taken in any order. Any two points may coincide.
    - There are 1 to 150 training points, 1 to 300 test points, and `1 <= k <= len(train_X)`.
    - Points have 1 to 20 coordinates: ints or floats of any sign, up to a million in size.

    Half of the marks are for speed, on one larger input: 5,000 training points and 100 test points,
    with 10 coordinates. Turn the lists into arrays once, and let NumPy compute the distances and
    sort them. A loop over the test points is fast enough.
    """,
    cases=lambda draw: batch(draw, [0, 1], 2, odd=True),
    count=100,
    examples=[([(0, 0), (1, 0), (5, 5), (6, 5)], [0, 0, 1, 1], [(1, 1), (5, 3), (9, 9)], 3)],
    forbid=[*READY_MADE, "math.dist", "math.hypot"],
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


def is_voted(result: list[int], train: Points, labels: list[int], test: Points, k: int) -> None:
    expect(len(result) == len(test), f"it must have one class for each test point: {len(test)}.")
    for x, got in zip(test, result, strict=True):
        allowed = sorted(neighbourhoods.majorities(train, labels, x, k))
        wanted = " or ".join(map(str, allowed))
        expect(got in allowed, f"the vote at {x} goes to {wanted}, not {got}.")


two_class_batch = task.holds(
    "two_class_batch",
    "Each test point gets its own vote, for two classes in the plane.",
    is_voted,
    points=1,
    always=[
        ([(2, 2), (3, 0)], [0, 1], [(0, 0)], 1),
        ([(1, 0), (4, 0)], [0, 1], [(2, 0)], 1),
        ([(1, 0), (4, 0)], [0, 1], [(4, 0), (1, 0), (4, 0)], 1),
        ([(1, 0), (4, 0)], [0, 1], [(n * n % 7, n) for n in range(299)], 1),
        *((points, [0, 1], [x], 1) for points, x in FINE_CASES),
    ],
)
any_batch = task.holds(
    "any_batch",
    "There may be any number of classes and coordinates, and votes may tie.",
    is_voted,
    points=0.75,
    cases=mixed_batch,
    count=160,
    always=[
        *(([(1,), (2,), (3,)], labels, [(0,)], 2) for labels in ([2, 0, 0], [0, 2, 0], [8, 1, 0])),
        ([(1,), (-1,), (1,), (2,)], [0, 1, 1, 0], [(0,)], 3),
        ([(0,), (0,), (1,), (1,), (-1,)], [1, 1, 0, 0, 0], [(0,)], 3),
        ([(0,) * 19 + (2,), (1,) + (0,) * 19], [0, 1], [(0,) * 20], 1),
    ],
)
whole_training_set = task.holds(
    "whole_training_set",
    "`k` may be the number of training points.",
    is_voted,
    points=0.25,
    cases=full_vote,
    count=20,
    always=[
        ([(1, 0)], [1], [(0, 0)], 1),
        ([(n, 0) for n in range(149)], [0] * 74 + [1] * 75, [(0, 0)], 149),
        ([(n, 0) for n in range(149)], [0] * 19 + [1] * 130, [(0, 0)], 149),
    ],
    law=True,
)
vectorised = task.fast(
    "vectorised",
    "A large batch is classified without a Python loop over pairs of points.",
    points=2,
    times=4,
    cases=large_batch,
)


@task.self_check
def points_find_themselves(knn_batch: Submitted, rng: random.Random) -> None:
    points, labels = [(a, rng.randint(0, 9)) for a in range(5)], rng.choices(range(3), k=5)
    found = list(knn_batch(points, labels, points[:3], 1))
    assert found == labels[:3], "with k = 1, a training point must get its own class."


SQUARES, VOTE = "(differences**2)", "np.bincount(votes).argmax()"

two_class_batch.catches(
    "farthest_points",
    "The farthest points vote here. Sorting puts the smallest distances first.",
    {SQUARES: "(-(differences**2))"},
)
two_class_batch.catches(
    "nearest_skipped",
    "The nearest point is skipped. That is for leaving a training point out of its own vote.",
    {"[:, :k]": "[:, 1 : k + 1]"},
)
two_class_batch.catches(
    "absolute_differences",
    "Adding absolute differences gives the Manhattan distance. Add their squares.",
    {SQUARES: "abs(differences)"},
)
any_batch.catches(
    "mean_class",
    "A rounded mean is a vote only for classes 0 and 1. Count the votes for each class.",
    {VOTE: "round(votes.mean())"},
)
any_batch.catches(
    "tie_to_nearer_class",
    "A tied vote goes to the class met first here. In this task the smallest class wins it.",
    {VOTE: "max(votes, key=list(votes).count)"},
)
whole_training_set.catches(
    "partition_past_the_end",
    "When all points vote, there is no position k. np.argpartition, for one, needs k - 1.",
    {"np.argsort(": "np.argpartition(", "axis=1": "k, axis=1"},
)
any_batch.catches(
    "tie_in_set_order",
    "A set is not sorted, so a tied vote may go to any class. Sort the classes first.",
    {VOTE: "max(set(votes.tolist()), key=list(votes).count)"},
)


@task.wrong(fails=[vectorised])
def loops_over_pairs(train_X: Points, train_y: list[int], test_X: Points, k: int) -> list[int]:
    """Python is slow to visit each pair of points. Let NumPy make the whole table of distances."""
    found = []
    for x in test_X:
        squares = [sum((a - b) ** 2 for a, b in zip(x, point, strict=True)) for point in train_X]
        votes = [train_y[n] for n in sorted(range(len(squares)), key=squares.__getitem__)[:k]]
        found.append(max(sorted(votes), key=votes.count))
    return found
