from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.reference import bagging


@given(st.integers(1, 9), st.fractions(0, 1, max_denominator=10), st.integers(1, 6))
def test_the_means_variance_averages_all_covariances(variance: int, rho: Fraction, n: int) -> None:
    covariances = [variance * (1 if i == j else rho) for i, j in product(range(n), repeat=2)]
    assert bagging.variance_of_mean(variance, rho, n) == Fraction(sum(covariances), n**2)


def test_rows_and_trees_are_numbered_from_one() -> None:
    assert bagging.oob_rows((1, 1, 3), 3) == {2}
    assert bagging.oob_members([(1, 1, 3), (3, 3, 3)], 3) == {1: {2}, 2: {1, 2}, 3: set()}
    with pytest.raises(KeyError):
        bagging.drawn([5, 6], [0])


def test_a_bootstrap_that_cannot_be_split_is_refused() -> None:
    with pytest.raises(ValueError, match="no threshold"):
        bagging.bag([1, 2, 3, 4], [0, 0, 1, 1], [(1, 1, 1, 4)], min_leaf=2)
