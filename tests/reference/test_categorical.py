from collections import Counter
from math import log

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from grader.reference.categorical import binary_ginis, gain_ratio, information_gain

ROWS = st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 2)), min_size=1, max_size=20)


@given(ROWS)
def test_gain_and_ratio_agree_with_mutual_information(rows):
    values, labels = zip(*rows, strict=True)
    nats, split = mutual_info_score(values, labels), entropy(list(Counter(values).values()))
    assert information_gain(values, labels) == approx(nats / log(2), abs=1e-12)
    assert gain_ratio(values, labels) == approx(nats / split if split else 0, abs=1e-12)


@given(ROWS)
def test_a_binary_gini_counts_unlike_pairs_on_each_side(rows):
    for value, score in binary_ginis(*zip(*rows, strict=True)).items():
        sides = [[y for v, y in rows if (v == value) == same] for same in (True, False)]
        unlike = sum(sum(a != b for a in side for b in side) / len(side) for side in sides if side)
        assert score == approx(unlike / len(rows))
