"""A lighter rival than our own checks: one plain Hypothesis property a task, 300 examples each."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

from hypothesis import given, settings
from hypothesis import strategies as st

Function = Callable[..., Any]

EXAMPLES = settings(max_examples=300, deadline=None, database=None, derandomize=True)
LABELS = st.sampled_from([0, 1, 2, -1])


def exact_gini(labels: list[int]) -> Fraction:
    shares = (Fraction(count, len(labels)) for count in Counter(labels).values())
    return sum((share * (1 - share) for share in shares), Fraction(0))


def check_gini(gini: Function) -> None:
    @EXAMPLES
    @given(st.lists(LABELS, max_size=20))
    def agrees(labels: list[int]) -> None:
        assert abs(gini(list(labels)) - exact_gini(labels)) < 1e-9

    agrees()


def check_best_split(best_split: Function) -> None:
    @EXAMPLES
    @given(st.lists(st.tuples(st.integers(-5, 12), LABELS), min_size=1, max_size=20))
    def agrees(rows: list[tuple[int, int]]) -> None:
        xs, ys = [x for x, _ in rows], [y for _, y in rows]
        scores: dict[float | None, Fraction] = {}
        for low, high in pairwise(sorted(set(xs))):
            sides = [y for x, y in rows if x <= low], [y for x, y in rows if x > low]
            scores[(low + high) / 2] = Fraction(sum(len(s) * exact_gini(s) for s in sides), len(xs))
        scores = scores or {None: exact_gini(ys)}
        threshold, score = best_split(xs, ys)
        assert scores[threshold] == min(scores.values())
        assert abs(score - scores[threshold]) < 1e-9

    agrees()


def check_knn_predict(knn_predict: Function) -> None:
    def distance(point: tuple[int, int]) -> int:
        return point[0] ** 2 + point[1] ** 2

    points = st.tuples(st.integers(-6, 6), st.integers(-6, 6))
    rows = st.lists(
        st.tuples(points, LABELS), min_size=1, max_size=9, unique_by=lambda r: distance(r[0])
    )

    @EXAMPLES
    @given(rows, st.integers(1, 9))
    def agrees(rows: list[tuple[tuple[int, int], int]], k: int) -> None:
        k = min(k, len(rows))
        votes = [label for _, label in sorted(rows, key=lambda row: distance(row[0]))[:k]]
        got = knn_predict([x for x, _ in rows], [y for _, y in rows], (0, 0), k)
        assert got == max(votes, key=votes.count)

    agrees()
