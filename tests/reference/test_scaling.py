from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.preprocessing import StandardScaler

from grader.reference.scaling import deviation, standardised

ROWS = st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 900)), min_size=1, max_size=8)


@given(ROWS, ROWS)
def test_standardising_agrees_with_scikit_learn(train, test):
    wanted = StandardScaler().fit(train).transform(test)
    assert np.array(standardised(train, test), float) == approx(wanted)


def test_a_rational_deviation_is_exact():
    assert deviation([0, Fraction(2, 3)]) == Fraction(1, 3)
