"""The Euclidean k-nearest-neighbour vote. Of tied classes, the one met first wins."""

from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import TypeVar

from grader.reference.exact import Point, differences, total

Label = TypeVar("Label", bound=Hashable)


def squared_distance(a: Point, b: Point) -> Fraction:
    """Ranks points as the distance does, and stays rational."""
    return total(differences(a, b), power=2)


def ranked(
    points: Sequence[Point], labels: Sequence[Label], x: Point
) -> list[tuple[Fraction, Label]]:
    """Each squared distance from `x` with its label: nearest first, then in training order."""
    pairs = [(squared_distance(p, x), label) for p, label in zip(points, labels, strict=True)]
    return sorted(pairs, key=lambda pair: pair[0])


def vote(labels: Sequence[Label]) -> Label:
    """The commonest label, or the first met of the commonest."""
    return max(labels, key=Counter(labels).__getitem__)


def knn_predict(points: Sequence[Point], labels: Sequence[Label], x: Point, k: int) -> Label:
    """The vote of the `k` nearest, with equidistant points taken in training order."""
    _check_k(k, len(points))
    return vote([label for _, label in ranked(points, labels, x)[:k]])


def knn_answers(points: Sequence[Point], labels: Sequence[Label], x: Point, k: int) -> set[Label]:
    """Every class that wins the vote under some order of equidistant points."""
    _check_k(k, len(points))
    neighbours = ranked(points, labels, x)
    radius, _ = neighbours[k - 1]
    inside = Counter(label for distance, label in neighbours if distance < radius)
    on_edge = Counter(label for distance, label in neighbours if distance == radius)
    nearest = {label: distance for distance, label in reversed(neighbours)}
    voters = set(inside + on_edge)

    def can_win(label: Label) -> bool:
        # The order kindest to a class puts it first at every distance. It wins if the other
        # seats can then be filled with no rival ahead of it, or level with it and nearer.
        votes = min(inside[label] + on_edge[label], inside[label] + k - inside.total())
        seats = votes
        for rival in voters - {label}:
            allowed = votes - 1 if nearest[rival] < nearest[label] else votes
            if inside[rival] > allowed:
                return False
            seats += min(allowed, inside[rival] + on_edge[rival])
        return seats >= k

    return set(filter(can_win, voters))


def _check_k(k: int, rows: int) -> None:
    if not 1 <= k <= rows:
        raise ValueError(f"k is {k}, but must be from 1 to the number of points, {rows}")
