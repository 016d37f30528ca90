"""The majority vote of the k nearest neighbours."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from operator import sub
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect
from grader.reference import neighbours

Case = dict[str, Any]
Point = tuple[float, ...]

# Points differ under the mistaken measures too, so a mistake behaves alike however it is written.
MEASURES = (lambda p: sum(a * a for a in p), lambda p: sum(map(abs, p)), lambda p: abs(sum(p)))
# As a set, these integers come in neither rising nor falling order; strings' order would vary.
TIED = [0, 9, 2, 3]
PLANE, SOME = st.just(2), st.integers(1, 4)


def case(points: Sequence[Point], labels: Sequence[Hashable], k: int, x: Point = (0, 0)) -> Case:
    return {"data": (list(points), list(labels), x, k)}


def in_line(labels: Sequence[Hashable], k: int) -> Case:
    return case([(n + 1, 0) for n in range(len(labels))], labels, k)


@st.composite
def around(draw: st.DrawFn, votes: Any, classes: Sequence[Hashable], dims: Any, rest: Any) -> Case:
    """Points at distinct distances: those that cast `votes`, and `rest` more beyond them."""
    nearest, size = draw(votes), draw(dims)
    labels = [*nearest, *(draw(st.sampled_from(classes)) for _ in range(draw(rest)))]
    n, step = len(labels), st.tuples(*[st.integers(-12, 12)] * size).filter(any)
    steps = draw(st.lists(step, min_size=n, max_size=n, unique_by=MEASURES))
    label_at = dict(zip(sorted(steps, key=MEASURES[0]), labels, strict=True))
    x = draw(st.tuples(*[st.sampled_from([0, 1, -3, 0.5])] * size))
    points = [tuple(a + b for a, b in zip(x, step, strict=True)) for step in steps]
    return case(points, [label_at[step] for step in steps], len(nearest), x)


def clear(classes: Sequence[Hashable], dims: Any = PLANE, rest: Any = SOME) -> Any:
    """Cases in which one class has more votes than any other."""
    votes = st.lists(st.sampled_from(classes), min_size=1, max_size=6)
    return around(votes.filter(lambda labels: len(leaders(labels)) == 1), classes, dims, rest)


@st.composite
def level_votes(draw: st.DrawFn) -> list[int]:
    a, b, c, _ = draw(st.permutations(TIED))
    shapes = [[a, a, b, b], [a, a, b, b, c], [a, a, b, b, c, c], [a, b] * 3 + [c]]
    return draw(st.permutations(draw(st.sampled_from(shapes))))


@st.composite
def crowded(draw: st.DrawFn) -> Case:
    row = st.tuples(st.tuples(st.integers(-2, 2), st.integers(-2, 2)), st.integers(0, 1))
    points, labels = zip(*draw(st.lists(row, min_size=4, max_size=20)), strict=True)
    distances = len(set(map(MEASURES[0], points)))
    return case(points, labels, draw(st.sampled_from(range(1, distances + 1, 2))))


task = Task(
    "Nearest neighbours",
    r"""
    Write `knn_predict(train_X, train_y, x, k)`. `train_X` is a list of points, each a tuple of
    numbers, and `train_y` holds their labels, which are integers or strings. Find the `k` points
    nearest to the point `x` by Euclidean distance, $\sqrt{\sum_j (a_j - b_j)^2}$, and return the
    label that most of them have. Each neighbour has one vote.

    - If classes tie for the most votes, go through the neighbours from the nearest outwards, and
      return the first label that belongs to one of the **tied** classes.
    - Points at the same distance from `x` may be taken in any order, and each of them counts.
    - Points have one or more coordinates, and `1 <= k <= len(train_X)`.
    """,
    cases=clear([0, 1]),
    count=50,
    examples=[
        ([(0, 1), (2, 2), (3, 0), (9, 9)], [0, 1, 1, 0], (0, 0), 3),
        ([(1,), (4,), (9,)], ["ash", "oak", "ash"], (3,), 2),
    ],
)


@task.solution
def knn_predict(train_X: list[Point], train_y: list[Hashable], x: Point, k: int) -> Hashable:
    """Return the commonest label among the `k` points of `train_X` nearest to `x`."""
    order = sorted(range(len(train_X)), key=lambda i: math.dist(train_X[i], x))
    labels = [train_y[i] for i in order[:k]]
    return max(labels, key=labels.count)


task.worked(
    """
    Sort the row numbers by distance, so that each label stays with its point and points at equal
    distances are all kept. `max` returns the first of the items that tie. As `labels` runs from the
    nearest neighbour outwards, that is exactly the tie rule.
    """
)


def expect_vote(knn_predict: Submitted, data: tuple[Any, Any, Any, int]) -> None:
    allowed = neighbours.knn_answers(*data)
    wanted = " or ".join(sorted(map(repr, allowed)))
    expect(knn_predict(*data) in allowed, f"the vote goes to {wanted}.")


@task.check(
    points=2,
    count=70,
    always=[
        case([(2, 2), (3, 0)], [0, 1], 1),
        case([(1, 0), (2, -2)], [1, 0], 1),
        case([(1, 0), (3, 0), (4, 0), (5, 0)], [0, 1, 1, 0], 3),
    ],
)
def majority(knn_predict: Submitted, data: Any) -> None:
    """The majority of the `k` nearest points in the plane wins."""
    expect_vote(knn_predict, data)


@task.check(
    points=1,
    cases=clear([0, 1], dims=st.sampled_from([1, 3, 4, 5])),
    always=[
        case([(2,), (1,)], [0, 1], 1, (0,)),
        case([(0, 0, 2), (1, 0, 0)], [0, 1], 1, (0, 0, 0)),
    ],
)
def any_dimension(knn_predict: Submitted, data: Any) -> None:
    """Points may have any number of coordinates."""
    expect_vote(knn_predict, data)


@task.check(points=1, cases=clear(["cat", "dog", "кот"]) | clear([-1, 0, 7, -2]))
def any_labels(knn_predict: Submitted, data: Any) -> None:
    """There may be many classes, labelled with any integers or strings."""
    expect_vote(knn_predict, data)


@task.check(points=0.5, cases=clear([0, 1], rest=st.just(0)), count=30, law=True)
def all_points_vote(knn_predict: Submitted, data: Any) -> None:
    """`k` may be the number of training points."""
    expect_vote(knn_predict, data)


@task.check(
    points=1,
    cases=around(level_votes(), [1], PLANE, st.just(3)),
    count=70,
    always=[
        *(in_line([a, b, 0], 2) for a, b in ([9, 2], [2, 9])),
        case([(2, 0), (1, 0), (3, 0)], [0, 2, 0], 2),
        in_line([2, 9, 0, 0], 3),
        in_line([0, 2, 2, 0, 3], 4),
        *(in_line([3, a, b, b, a, 3], 5) for a, b in ([9, 2], [2, 9], [0, 2])),
    ],
)
def tied_votes(knn_predict: Submitted, data: Any) -> None:
    """Of the classes that tie for the most votes, the one with the nearest point wins."""
    expect_vote(knn_predict, data)


@task.check(
    points=0.5,
    cases=crowded(),
    always=[
        case([(0, 0), (1, 0)], [1, 0], 1),
        case([(1, 0), (0, 1), (2, 0), (3, 0)], [1, 1, 0, 0], 3),
        case([(1, 0), (1, 0), (2, 0), (3, 0)], [0, 1, 1, 0], 3),
    ],
    law=True,
)
def equal_distances(knn_predict: Submitted, data: Any) -> None:
    """Points may coincide with each other or with `x`, or be equally far from it."""
    expect_vote(knn_predict, data)


@task.self_check
def a_point_is_its_own_neighbour(knn_predict: Submitted, rng: random.Random) -> None:
    points = [(a, rng.randint(0, 9), rng.randint(0, 9)) for a in range(4)]
    row = rng.randrange(4)
    found = knn_predict(points, list("abcd"), points[row], 1)
    assert found == "abcd"[row], "with k = 1, a training point must get its own label."


def voters(X: list[Point], y: list[Any], x: Point, k: int, measure: Any = math.dist) -> list[Any]:
    return [y[i] for i in sorted(range(len(X)), key=lambda i: measure(X[i], x))[:k]]


def leaders(labels: list[Any]) -> list[Any]:
    counts = Counter(labels)
    return [label for label in counts if counts[label] == max(counts.values())]


@task.right
def first_leader(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    return leaders(voters(X, y, x, k))[0]


@task.wrong(fails=[tied_votes])
def tie_to_smallest_label(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """A tie goes to the smallest label here. Distance must decide, not the labels' order."""
    return min(leaders(voters(X, y, x, k)))


@task.wrong(fails=[tied_votes])
def tie_to_largest_label(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """A tie goes to the largest label here. Distance must decide, not the labels' order."""
    return max(leaders(voters(X, y, x, k)))


@task.wrong(fails=[tied_votes])
def tie_in_set_order(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """A set forgets which label was nearest. Keep the labels in order of distance."""
    labels = voters(X, y, x, k)
    return max(set(labels), key=labels.count)


@task.wrong(fails=[tied_votes])
def tie_in_training_order(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """A tie goes to the class that is first in the training list. Distance must decide."""
    return max(y, key=voters(X, y, x, k).count)


@task.wrong(fails=[tied_votes])
def tie_to_nearest_point(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """The nearest point's class may have fewer votes. Choose among the tied classes only."""
    labels = voters(X, y, x, k)
    return labels[0] if len(leaders(labels)) > 1 else leaders(labels)[0]


@task.wrong(fails=[any_labels])
def integer_labels_only(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """Counting in bins, as np.bincount does, needs integers from 0 up. A dict takes any label."""
    if any(int(label) < 0 for label in voters(X, y, x, k)):
        raise ValueError("a bin's number cannot be negative")
    return first_leader(X, y, x, k)


@task.wrong(fails=[any_dimension])
def two_dimensions_only(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """Only two coordinates are used. Add up the squared differences of all of them."""
    return first_leader([(p[0], p[1]) for p in X], y, x[:2], k)


@task.wrong(fails=[all_points_vote])
def needs_a_spare_point(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """When all points vote, there is no position k. np.argpartition, for one, needs k - 1."""
    if k == len(X):
        raise ValueError(f"position {k} is out of bounds")
    return first_leader(X, y, x, k)


@task.wrong(fails=[majority])
def weighted_vote(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """Nearer neighbours count for more here. Each of the k neighbours has exactly one vote."""
    rows = voters(X, list(zip(X, y, strict=True)), x, k)
    return max(y, key=lambda c: sum(1 / (math.dist(p, x) + 1e-9) for p, of in rows if of == c))


@task.wrong(fails=[majority])
def manhattan(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """Adding absolute differences gives the Manhattan distance. Add their squares."""
    return leaders(voters(X, y, x, k, lambda p, q: sum(map(abs, map(sub, p, q)))))[0]


@task.wrong(fails=[majority])
def square_of_the_sum(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """Differences of opposite sign cancel here. Square each one before you add them."""
    return leaders(voters(X, y, x, k, lambda p, q: (sum(p) - sum(q)) ** 2))[0]


@task.wrong(fails=[equal_distances])
def keyed_by_distance(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """A dict keyed by distance keeps only one of the points that are equally far. Use a list."""
    label_at = {math.dist(p, x): label for p, label in zip(X, y, strict=True)}
    return leaders([label_at[distance] for distance in sorted(label_at)[:k]])[0]
