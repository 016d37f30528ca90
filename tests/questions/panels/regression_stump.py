from fractions import Fraction
from itertools import pairwise

import numpy as np


def two_pass(ys):
    mean = sum(ys) / len(ys)
    return sum((y - mean) ** 2 for y in ys)


def one_pass(ys):
    return len(ys) * (sum(y * y for y in ys) / len(ys) - (sum(ys) / len(ys)) ** 2)


def fits(xs, ys, min_leaf, error=two_pass, values=None):
    for a, b in pairwise(sorted(set(xs)) if values is None else values):
        s = a + (b - a) / 2
        left = [y for x, y in zip(xs, ys, strict=True) if x <= s]
        right = [y for x, y in zip(xs, ys, strict=True) if x > s]
        if len(left) >= min_leaf and len(right) >= min_leaf:
            mse = (error(left) + error(right)) / len(ys)
            yield s, sum(left) / len(left), sum(right) / len(right), mse


def best(options, better=lambda new, old: new < old):
    found = None
    for fit in options:
        if found is None or better(fit[3], found[3]):
            found = fit
    return found


def by_one_pass_variance(xs, ys, min_leaf):
    return best(fits(xs, ys, min_leaf, one_pass))


def with_isclose(xs, ys, min_leaf):
    return best(fits(xs, ys, min_leaf), lambda new, old: new < old and not np.isclose(new, old))


def by_gain_with_isclose(xs, ys, min_leaf):
    own = np.var(ys)
    options = fits(xs, ys, min_leaf, lambda side: len(side) * np.var(side))
    return best(options, lambda new, old: new < old and not np.isclose(own - new, own - old))


def in_fractions(xs, ys, min_leaf):
    return best(fits(xs, list(map(Fraction, ys)), min_leaf))


def by_total_minus_left(xs, ys, min_leaf):
    rows, n = sorted(zip(xs, ys, strict=True)), len(xs)
    left, right, squares, options = 0, sum(ys), sum(y * y for y in ys), []
    for k, ((x, y), (after, _)) in enumerate(pairwise(rows), 1):
        left, right = left + y, right - y
        if x < after and min_leaf <= k <= n - min_leaf:
            mse = (squares - left**2 / k - right**2 / (n - k)) / n
            options.append([(x + after) / 2, left / k, right / (n - k), mse])
    return best(options, lambda new, old: new < old - 1e-9)


def starts_from_a_billion(xs, ys, min_leaf):
    return best(fit for fit in fits(xs, ys, min_leaf) if fit[3] < 1e9)


def needs_a_gain(xs, ys, min_leaf):
    return best(fit for fit in fits(xs, ys, min_leaf) if fit[3] < np.var(ys) - 1e-12)


def never_sorts(xs, ys, min_leaf):
    return best(fits(xs, ys, min_leaf, values=list(set(xs))))


def rounds_the_values(xs, ys, min_leaf):
    return best(fits([round(x, 6) for x in xs], ys, min_leaf))


def with_a_coarse_margin(xs, ys, min_leaf):
    return best(fits(xs, ys, min_leaf), lambda new, old: new < old - 1e-6)


def checks_min_leaf_afterwards(xs, ys, min_leaf):
    fit = best(fits(xs, ys, 1))
    return fit if fit in fits(xs, ys, min_leaf) else None


def drops_repeated_rows(xs, ys, min_leaf):
    return best(fits(*zip(*set(zip(xs, ys, strict=True)), strict=True), min_leaf))


def tries_fifty_thresholds(xs, ys, min_leaf):
    return best(list(fits(xs, ys, min_leaf))[:50])


RIGHT = [
    by_one_pass_variance,
    with_isclose,
    by_gain_with_isclose,
    in_fractions,
    by_total_minus_left,
]
WRONG = [
    starts_from_a_billion,
    needs_a_gain,
    never_sorts,
    rounds_the_values,
    with_a_coarse_margin,
    checks_min_leaf_afterwards,
    drops_repeated_rows,
    tries_fifty_thresholds,
]
