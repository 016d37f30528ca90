from fractions import Fraction
from itertools import permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.reference.neighbours import knn_answers, knn_predict, squared_distance, vote


def test_squared_distance_is_exact_in_any_dimension() -> None:
    assert squared_distance((0.5, 1, Fraction(1, 3)), (0, 3, 0)) == Fraction(157, 36)


def test_a_tie_goes_to_the_nearest_of_the_tied_classes() -> None:
    assert knn_predict([(5,), (4,), (3,), (2,), (1,)], "aabbc", (0,), 5) == "b"


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(-2, 2), st.sampled_from("abc")), min_size=1, max_size=8))
def test_the_answers_are_those_of_every_order_of_equal_points(rows: list[tuple[int, str]]) -> None:
    rings = [[label for x, label in rows if abs(x) == distance] for distance in range(3)]
    orders = [sum(order, ()) for order in product(*(set(permutations(ring)) for ring in rings))]
    points, labels = [(x,) for x, _ in rows], [label for _, label in rows]
    for k in range(1, len(rows) + 1):
        answers = knn_answers(points, labels, (0,), k)
        assert answers == {vote(order[:k]) for order in orders}
        assert knn_predict(points, labels, (0,), k) in answers


@pytest.mark.parametrize("k", [0, 3])
def test_k_must_count_some_of_the_points(k: int) -> None:
    with pytest.raises(ValueError, match="from 1 to"):
        knn_answers([(0,), (1,)], "ab", (0,), k)
