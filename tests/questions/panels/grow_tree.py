from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np


def gini(y):
    return sum(c / len(y) * (1 - c / len(y)) for c in Counter(y).values())


def exact_gini(y):
    return 1 - sum(Fraction(c, len(y)) ** 2 for c in Counter(y).values())


def guarded_gini(y):
    return 1 - sum((c / (len(y) + 1e-12)) ** 2 for c in Counter(y).values())


def commonest(y):
    return min(y, key=lambda label: (-y.count(label), label))


def grown(X, y, depth, min_leaf, **habits):
    impurity = habits.get("impurity", gini)
    better = habits.get("better", lambda new, old: new > old)
    best, top, own = None, habits.get("least_gain", 0), impurity(y)
    for j, xs in enumerate(zip(*X, strict=True) if depth and len(set(y)) > 1 else []):
        for a, b in pairwise(habits.get("order", sorted)(set(xs))):
            s = (a + b) / 2
            sides = [[i for i, x in enumerate(xs) if (x > s) == right] for right in (False, True)]
            if min(map(len, sides)) >= min_leaf:
                gain = own
                for side in sides:
                    gain -= Fraction(len(side), len(y)) * impurity([y[i] for i in side])
                if better(gain, top):
                    best, top = (j, s, sides), gain
    if best is None:
        return habits.get("leaf", commonest)(y)
    left, right = (
        grown([X[i] for i in side], [y[i] for i in side], depth - 1, min_leaf, **habits)
        for side in best[2]
    )
    return {"left": left, "right": right, "feature": best[0], "threshold": best[1]}


def by_float_gain(*case):
    return grown(*case)


def in_fractions(*case):
    return grown(*case, impurity=exact_gini)


def with_isclose(*case):
    return grown(*case, better=lambda new, old: new > old and not np.isclose(new, old))


def with_a_guard_and_a_margin(*case):
    return grown(*case, impurity=guarded_gini, better=lambda new, old: new > old + 1e-9)


def from_arrays(X, y, max_depth, min_leaf):
    return grown(np.array(X, dtype=float), list(np.array(y)), max_depth, min_leaf)


def leaf_by_set_order(*case):
    return grown(*case, leaf=lambda y: max(set(y), key=y.count))


def leaf_by_bins(*case):
    return grown(*case, leaf=lambda y: np.bincount(y).argmax())


def never_sorts(*case):
    return grown(*case, order=list)


def needs_a_large_gain(*case):
    return grown(*case, least_gain=1e-4)


def ten_levels_at_most(X, y, max_depth, min_leaf):
    return grown(X, y, min(max_depth, 10), min_leaf)


def depth_zero_is_no_limit(X, y, max_depth, min_leaf):
    return grown(X, y, max_depth or 99, min_leaf)


def rounds_the_values(X, y, max_depth, min_leaf):
    return grown(np.round(X, 6), y, max_depth, min_leaf)


RIGHT = [by_float_gain, in_fractions, with_isclose, with_a_guard_and_a_margin, from_arrays]
WRONG = [
    leaf_by_set_order,
    leaf_by_bins,
    never_sorts,
    needs_a_large_gain,
    ten_levels_at_most,
    depth_zero_is_no_limit,
    rounds_the_values,
]
