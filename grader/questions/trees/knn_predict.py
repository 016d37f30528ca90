"""The majority vote of the k nearest neighbours."""

import math
import random
from collections.abc import Hashable
from statistics import multimode
from typing import Any

from grader.authoring import AnyOf, Draw, Submitted, Task
from grader.questions.distances import FINE_CASES, Point, any_width, crowded, one_k, scattered
from grader.questions.libraries import READY_MADE
from grader.reference import neighbours

Case = tuple[list[Point], list[Any], Point, int]
MOST_POINTS = 200
TIED = [0, 9, 2, 3, 17, 8, 40, 1]  # a set of these is in neither rising nor falling order


def shuffled(draw: Draw, points: list[Point], labels: list[Any], x: Point, k: int) -> Case:
    order = draw.sample(range(len(points)), len(points))
    return [points[i] for i in order], [labels[i] for i in order], x, k


def clear_vote(draw: Draw, width: int = 2, *, two_classes: bool = True) -> Case:
    """Tied votes, equal distances and a vote of all the points have checks of their own."""
    points, x = scattered(draw, draw.size(3, MOST_POINTS), width)
    draw.require(len(points) > 1)
    labels = draw.choices([0, 1], k=len(points)) if two_classes else draw.labels(len(points))
    winners = {k: multimode(labels[:k]) for k in range(1, len(points) + 1)}
    clear = [k for k in range(1, len(points)) if len(winners[k]) == 1]
    narrow = [k for k in clear if winners[k] != winners[k + 1]]
    ks = narrow if narrow and draw.random() < 0.7 else clear
    return shuffled(draw, points, labels, x, one_k(draw, ks, points, x))


def full_vote(draw: Draw) -> Case:
    points, x = scattered(draw, draw.size(1, MOST_POINTS), 2)
    labels = draw.choices([0, 1], k=len(points))
    draw.require(len(multimode(labels)) == 1)
    return shuffled(draw, points, labels, x, len(points))


def tied_vote(draw: Draw) -> Case:
    """Two or more classes lead. The others are one vote behind, and may have the nearest point."""
    size, classes = draw.size(3, MOST_POINTS - 10), draw.sample(TIED, draw.randint(2, 4))
    votes = classes * (size // len(classes)) + classes[: draw.randint(2, len(classes))]
    points, x = scattered(draw, len(votes) + 3, 2)
    draw.require(len(points) > len(votes))
    labels = draw.sample(votes, len(votes)) + [5] * (len(points) - len(votes))
    return shuffled(draw, points, labels, x, len(votes))


def crowded_vote(draw: Draw) -> Case:
    points, x = crowded(draw, draw.size(4, 40), 2)
    most = min(len(points) - 1, len({math.dist(point, x) for point in points}))
    return points, draw.choices([0, 1], k=len(points)), x, draw.randrange(1, most + 1, 2)


def in_line(labels: list[Any], k: int) -> Case:
    return [(n + 1, 0) for n in range(len(labels))], labels, (0, 0), k


task = Task(
    "Nearest neighbours",
    r"""
    Write `knn_predict(train_X, train_y, x, k)`. `train_X` is a list of points, each a tuple of
    numbers, and `train_y` holds their labels. Find the `k` points nearest to the point `x` by
    Euclidean distance, $\sqrt{\sum_j (a_j - b_j)^2}$, and return the label that most of them have.
    Each neighbour has one vote.

    - If classes tie for the most votes, go through the neighbours from the nearest outwards, and
      return the first label that belongs to one of the **tied** classes.
    - Points at the same distance from `x` may be taken in any order, and each of them counts.
    - There are up to 200 points, in any order, and `1 <= k <= len(train_X)`.
    - Points have 1 to 20 coordinates: ints or floats of any sign, up to a million in size.
    - There may be any number of classes. Their labels are all integers (zero and negative ones
      too) or all strings.
    """,
    cases=clear_vote,
    count=60,
    examples=[
        ([(0, 1), (2, 2), (3, 0), (9, 9)], [0, 1, 1, 0], (0, 0), 3),
        ([(1,), (4,), (9,)], ["ash", "oak", "ash"], (3,), 2),
    ],
    forbid=READY_MADE,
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


@task.reference
def possible_winners(train_X: list[Point], train_y: list[Any], x: Point, k: int) -> AnyOf:
    return AnyOf(*sorted(neighbours.knn_answers(train_X, train_y, x, k)))


majority = task.compare(
    "majority",
    "The majority of the `k` nearest points in the plane wins.",
    points=2,
    count=80,
    always=[
        ([(2, 2), (3, 0)], [0, 1], (0, 0), 1),
        ([(1, 0), (2, -2)], [1, 0], (0, 0), 1),
        ([(1, 0), (3, 0), (4, 0), (5, 0)], [0, 1, 1, 0], (0, 0), 3),
        *((points, [0, 1], x, 1) for points, x in FINE_CASES),
    ],
)
any_dimension = task.compare(
    "any_dimension",
    "Points may have any number of coordinates.",
    points=1,
    cases=lambda draw: clear_vote(draw, any_width(draw)),
    always=[
        ([(2,), (1,)], [0, 1], (0,), 1),
        ([(0, 0, 2), (1, 0, 0)], [0, 1], (0, 0, 0), 1),
        ([(0,) * 19 + (2,), (1,) + (0,) * 19], [0, 1], (0,) * 20, 1),
    ],
)
any_labels = task.compare(
    "any_labels",
    "There may be many classes, labelled with any integers or strings.",
    points=1,
    cases=lambda draw: clear_vote(draw, two_classes=False),
    always=[
        in_line([-1, 0], 1),
        in_line(["", "a"], 1),
        in_line(["Cat", "cat", "cat", "Cat"], 3),
        in_line([*range(30), 29, 0], 31),
    ],
)
all_points_vote = task.compare(
    "all_points_vote",
    "`k` may be the number of training points.",
    points=0.5,
    cases=full_vote,
    count=20,
    always=[in_line([1], 1), in_line([0, 1, 1], 3), in_line([0] * 99 + [1] * 101, 200)],
    law=True,
)
tied_votes = task.compare(
    "tied_votes",
    "Of the classes that tie for the most votes, the one with the nearest point wins.",
    points=1,
    cases=tied_vote,
    always=[
        *(in_line([a, b, 0], 2) for a, b in ([9, 2], [2, 9])),
        ([(2, 0), (1, 0), (3, 0)], [0, 2, 0], (0, 0), 2),
        in_line([2, 9, 0, 0], 3),
        in_line([0, 2, 2, 0, 3], 4),
        *(in_line([3, a, b, b, a, 3], 5) for a, b in ([9, 2], [2, 9], [0, 2])),
    ],
)
equal_distances = task.compare(
    "equal_distances",
    "Points may coincide with each other or with `x`, or be equally far from it.",
    points=0.5,
    cases=crowded_vote,
    always=[
        ([(0, 0), (1, 0)], [1, 0], (0, 0), 1),
        ([(0, 0), (1, 0), (2, 0), (3, 0)], [1, 0, 0, 1], (0, 0), 3),
        ([(1, 0), (0, 1), (2, 0), (3, 0)], [1, 1, 0, 0], (0, 0), 3),
        ([(1, 0), (1, 0), (2, 0), (3, 0)], [0, 1, 1, 0], (0, 0), 3),
        ([(0, 0), (0, 0), (1, 0), (0, 1), (-1, 0)], [1, 1, 0, 0, 0], (0, 0), 3),
    ],
    law=True,
)


@task.self_check
def a_point_is_its_own_neighbour(knn_predict: Submitted, rng: random.Random) -> None:
    points = [(a, rng.randint(0, 9), rng.randint(0, 9)) for a in range(4)]
    row = rng.randrange(4)
    found = knn_predict(points, list("abcd"), points[row], 1)
    assert found == "abcd"[row], "with k = 1, a training point must get its own label."


VOTE, DISTANCE = "max(labels, key=labels.count)", "math.dist(train_X[i], x)"

tied_votes.catches(
    "tie_to_smallest_label",
    "A tie goes to the smallest label here. Distance must decide, not the labels' order.",
    {VOTE: "max(sorted(labels), key=labels.count)"},
)
tied_votes.catches(
    "tie_to_largest_label",
    "A tie goes to the largest label here. Distance must decide, not the labels' order.",
    {VOTE: "max(sorted(labels, reverse=True), key=labels.count)"},
)
tied_votes.catches(
    "tie_in_set_order",
    "A set forgets which label was nearest. Keep the labels in order of distance.",
    {VOTE: "max(set(labels), key=labels.count)"},
)
tied_votes.catches(
    "tie_in_training_order",
    "A tie goes to the class that is first in the training list. Distance must decide.",
    {VOTE: "max(train_y, key=labels.count)"},
)
any_dimension.catches(
    "two_dimensions_only",
    "Only two coordinates are used. Add up the squared differences of all of them.",
    {DISTANCE: "math.hypot(train_X[i][0] - x[0], train_X[i][1] - x[1])"},
)
majority.catches(
    "manhattan",
    "Adding absolute differences gives the Manhattan distance. Add their squares.",
    {DISTANCE: "sum(abs(a - b) for a, b in zip(train_X[i], x))"},
)
majority.catches(
    "square_of_the_sum",
    "Differences of opposite sign cancel here. Square each one before you add them.",
    {DISTANCE: "(sum(train_X[i]) - sum(x)) ** 2"},
)


def nearest_rows(X: list[Point], x: Point, k: int) -> list[int]:
    return sorted(range(len(X)), key=lambda i: math.dist(X[i], x))[:k]


@task.wrong(fails=[tied_votes])
def tie_to_nearest_point(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """The nearest point's class may have fewer votes. Choose among the tied classes only."""
    labels = [y[i] for i in nearest_rows(X, x, k)]
    leaders = multimode(labels)
    return labels[0] if len(leaders) > 1 else leaders[0]


@task.wrong(fails=[any_labels])
def integer_labels_only(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """Counting in bins, as np.bincount does, needs integers from 0 up. A dict takes any label."""
    if any(int(y[i]) < 0 for i in nearest_rows(X, x, k)):
        raise ValueError("a bin's number cannot be negative")
    return int(multimode(y[i] for i in nearest_rows(X, x, k))[0])


@task.wrong(fails=[all_points_vote])
def needs_a_spare_point(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """When all points vote, there is no position k. np.argpartition, for one, needs k - 1."""
    if k == len(X):
        raise ValueError(f"position {k} is out of bounds")
    return knn_predict(X, y, x, k)


@task.wrong(fails=[majority])
def weighted_vote(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """Nearer neighbours count for more here. Each of the k neighbours has exactly one vote."""
    weights = [(y[i], 1 / (math.dist(X[i], x) + 1e-9)) for i in nearest_rows(X, x, k)]
    return max(dict(weights), key=lambda c: sum(weight for label, weight in weights if label == c))


@task.wrong(fails=[equal_distances])
def keyed_by_distance(X: list[Point], y: list[Any], x: Point, k: int) -> Any:
    """A dict keyed by distance keeps only one of the points that are equally far. Use a list."""
    label_at = {math.dist(p, x): label for p, label in zip(X, y, strict=True)}
    return multimode(label_at[distance] for distance in sorted(label_at)[:k])[0]
