from itertools import permutations
from math import dist
from statistics import mean, multimode

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from grader.reference.neighbourhoods import majorities, means

ROWS = st.lists(st.tuples(st.tuples(st.integers(-2, 2)), st.integers(0, 3)), min_size=1, max_size=5)


def test_three_neighbours_give_the_published_mean():
    assert means([(1,), (2,), (4,), (9,)], [10, 11, 15, 40], (2,), 3) == {12}


@given(ROWS, st.data())
def test_the_answers_are_those_of_all_training_orders(rows, data):
    k = data.draw(st.integers(1, len(rows)))
    orders = [sorted(order, key=lambda row: dist(row[0], (0,))) for order in permutations(rows)]
    nearest = [[y for _, y in order[:k]] for order in orders]
    points, ys = zip(*rows, strict=True)
    assert sorted(means(points, ys, (0,), k)) == approx(sorted(set(map(mean, nearest))))
    assert majorities(points, ys, (0,), k) == {min(multimode(votes)) for votes in nearest}
