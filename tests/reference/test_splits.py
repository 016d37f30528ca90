from fractions import Fraction as F

from hypothesis import given
from hypothesis import strategies as st

from grader.reference.impurity import gini
from grader.reference.splits import best_split, midpoints, minimisers


def test_thresholds_lie_between_distinct_values() -> None:
    assert midpoints([3, 0.5, 3, F(2)]) == [F(5, 4), F(5, 2)]


def test_an_exact_tie_goes_to_the_smaller_threshold() -> None:
    xs, ys = range(1, 9), [0, 0, 1, 0, 0, 0, 1, 0]
    tied = minimisers(xs, ys, gini)
    assert [split.threshold for split in tied] == [2.5, 6.5]
    assert best_split(xs, ys, gini) == tied[0]


def test_zero_gain_still_gives_a_split() -> None:
    split = best_split([1, 1, 2, 2, 3, 3, 4, 4], [0, 1] * 4, gini)
    assert split and (split.threshold, split.score) == (F(3, 2), F(1, 2))


def test_equal_values_give_no_split() -> None:
    assert best_split([2, 2], [0, 1], gini) is None


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), max_size=12), st.integers(1, 3))
def test_minimisers_match_a_sorted_sweep(rows: list[tuple[int, int]], min_leaf: int) -> None:
    xs, ys = [x for x, _ in sorted(rows)], [y for _, y in sorted(rows)]
    n = len(rows)
    scores = {
        F(xs[i - 1] + xs[i], 2): (i * gini(ys[:i]) + (n - i) * gini(ys[i:])) / n
        for i in range(min_leaf, n - min_leaf + 1)
        if xs[i - 1] < xs[i]
    }
    found = minimisers([x for x, _ in rows], [y for _, y in rows], gini, min_leaf=min_leaf)
    assert [(split.threshold, split.score) for split in found] == [
        item for item in scores.items() if item[1] == min(scores.values())
    ]
