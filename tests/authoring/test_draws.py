"""The generators reach every kind of value that the guide promises, and keep to their options."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise
from math import fsum

import pytest
from hypothesis import given

from grader.authoring import Draw, apart, clear_lowest, strategy
from grader.authoring.checks import AuthorError
from grader.authoring.draws import Rejected


def drawn(make, count=200):
    found = []
    for index in range(count):
        with suppress(Rejected):
            found.append(make(Draw("test", index)))
    assert len(found) > count / 2
    return found


def gaps(xs):
    return [(b - a, b) for a, b in pairwise(sorted(set(xs)))]


def depth(tree):
    return 1 + max(depth(tree["left"]), depth(tree["right"])) if isinstance(tree, dict) else 0


NUMBERS = {
    "a tenth": lambda xs: 0.1 in xs,
    "minute": lambda xs: 0 < max(map(abs, xs)) < 1e-6,
    "large": lambda xs: max(xs) > 5e5,
    "negative": lambda xs: max(xs) < 0,
    "a midpoint of 0": lambda xs: any(gap == 2 * b for gap, b in gaps(xs)),
    "close": lambda xs: any(gap < 1e-6 * b for gap, b in gaps(xs)),
    "repeats": lambda xs: len(set(xs)) < len(xs) / 2,
    "ints beside floats": lambda xs: len(set(map(type, xs))) == 2,
    "long": lambda xs: len(xs) >= 150,
}
LABELS = {
    "unsorted as a set": lambda ys: isinstance(ys[0], int) and [*set(ys)] != sorted(set(ys)),
    "over ten classes": lambda ys: len(set(ys)) > 10,
    "a shared prefix": lambda ys: len({str(y)[:20] for y in ys}) < len(set(ys)),
    "99 to 1": lambda ys: len(set(ys)) > 1 and min(Counter(ys).values()) / len(ys) < 0.01,
}


@pytest.mark.parametrize("kind", NUMBERS)
def test_numbers_are_wide(kind):
    assert any(map(NUMBERS[kind], drawn(Draw.numbers)))


@pytest.mark.parametrize("kind", LABELS)
def test_labels_are_wide(kind):
    assert any(map(LABELS[kind], drawn(Draw.labels)))


def test_some_tables_are_broad_and_some_trees_deep():
    assert max(len(rows[0]) for rows in drawn(Draw.table)) >= 15
    assert max(map(depth, drawn(lambda draw: draw.tree(draw.table(), lambda: 0)))) > 20


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        ({}, lambda xs: max(map(abs, xs)) <= 1e6 and all(gap > 0.9e-8 for gap, _ in gaps(xs))),
        ({"unique": True}, lambda xs: len(set(xs)) == len(xs)),
        ({"negative": False, "zero": False}, lambda xs: min(xs) > 0),
        ({"whole": True}, lambda xs: all(isinstance(x, int) for x in xs)),
        ({"largest": 1}, lambda xs: max(map(abs, xs)) <= 1),
        ({"smallest": 0.01}, lambda xs: all(gap > 0.009 for gap, _ in gaps(xs))),
        ({"between": (1, 5)}, lambda xs: all(1 <= x <= 5 for x in xs)),
        ({"between": (-0.25, 0.07)}, lambda xs: all(-0.25 <= x <= 0.07 for x in xs)),
        ({"between": (2, 4), "whole": True}, lambda xs: set(xs) <= {2, 3, 4}),
    ],
)
def test_numbers_keep_to_their_options(options, holds):
    assert all(map(holds, drawn(lambda draw: draw.numbers(**options))))


def test_a_range_is_covered_to_both_ends_and_in_fine_steps():
    numbers = set(drawn(lambda draw: draw.number(between=(1, 5))))
    assert {1, 5} <= numbers and any(x != round(x, 4) for x in numbers)
    with pytest.raises(AuthorError, match="low, high"):
        Draw().number(between=(5, 1))


def test_zeros_and_sums_that_cancel_are_common_among_fine_numbers():
    lists = [xs for xs in drawn(lambda draw: draw.numbers(6), 1000) if any(x % 1 for x in xs)]
    assert sum(xs.count(0) > 1 for xs in lists) > len(lists) / 20
    assert sum(fsum(xs) == 0 for xs in lists) > len(lists) / 25


def test_a_quarter_of_the_cases_can_be_followed_by_hand():
    plain = [xs for xs in drawn(lambda draw: draw.plain and draw.numbers()) if xs]
    assert len(plain) == 50
    assert all(len(xs) <= 4 and all(x in range(-9, 10) for x in xs) for xs in plain)


@given(strategy(lambda draw: draw.points(3, 2)))
def test_a_generator_serves_as_a_hypothesis_strategy(points):
    assert [len(point) for point in points] == [2, 2, 2]


def test_scores_within_the_usual_margins_are_a_near_tie():
    assert not apart(0, 1e-8) and not apart(1000, 1000.01)
    assert apart(0.4, 0.4001)
    assert clear_lowest([2, 1, 1], ties=True) and not clear_lowest([2, 1, 1])
    assert not clear_lowest([1, 1, 1 + 1e-9], ties=True)
