import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from grader.reference import target_statistics


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 1)), min_size=1), st.randoms())
def test_ordered_codes_are_running_means_within_each_category(rows, rng):
    order = rng.sample(range(len(rows)), len(rows))
    visited = pd.DataFrame(rows, columns=["category", "y"]).loc[order]
    groups = visited.groupby("category").y
    theirs = (groups.cumsum() - visited.y + 2 * 0.25) / (groups.cumcount() + 2)
    ours = target_statistics.ordered(*zip(*rows, strict=True), order, 0.25, 2)
    assert list(map(float, ours)) == approx(theirs.sort_index().tolist())
