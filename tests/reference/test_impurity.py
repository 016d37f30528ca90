import statistics
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.reference import impurity

labels = st.lists(st.integers(-1, 2), min_size=1, max_size=12)
numbers = st.integers(-9, 9) | st.fractions(-9, 9, max_denominator=12) | st.floats(-9, 9, width=16)


@given(labels)
def test_gini_is_the_chance_that_two_draws_differ(ys: list[int]) -> None:
    differing = sum(a != b for a, b in product(ys, ys))
    assert impurity.gini(ys) == Fraction(differing, len(ys) ** 2)


@given(labels)
def test_error_rate_is_what_the_majority_gets_wrong(ys: list[int]) -> None:
    assert impurity.error_rate(ys) == 1 - impurity.share(ys, impurity.majority(ys))


@given(st.lists(numbers, min_size=1, max_size=8))
def test_mean_and_mse_are_exact_on_mixed_numbers(values: list[int | float | Fraction]) -> None:
    exact = [Fraction(value) for value in values]
    assert impurity.mean(values) == statistics.mean(exact)
    assert impurity.mse(values) == statistics.pvariance(exact)


def test_a_node_with_no_rows_is_pure() -> None:
    assert impurity.gini([]) == impurity.error_rate([]) == impurity.mse([]) == 0
    assert impurity.entropy([], base=2) == 0


def test_a_tied_leaf_predicts_the_smaller_class() -> None:
    assert impurity.majority([1, 0, 0, 1]) == 0


def test_four_equal_classes_hold_two_bits() -> None:
    assert impurity.entropy("abcd", base=2) == pytest.approx(2)


def test_children_count_by_their_rows() -> None:
    children = impurity.labels_from((0, 3)), impurity.labels_from((3, 2))
    assert impurity.weighted(impurity.gini, *children) == Fraction(3, 10)
    assert impurity.gain(impurity.gini, *children) == Fraction(15, 32) - Fraction(3, 10)
