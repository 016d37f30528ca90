import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np


def gini(labels):
    return sum(c / len(labels) * (1 - c / len(labels)) for c in Counter(labels).values())


def sides(xs, ys, threshold):
    left = [y for x, y in zip(xs, ys, strict=True) if x <= threshold]
    return left, [y for x, y in zip(xs, ys, strict=True) if x > threshold]


def midpoints(xs):
    return [a + (b - a) / 2 for a, b in pairwise(sorted(set(xs)))]


def score(xs, ys, threshold):
    return sum(len(side) / len(ys) * gini(side) for side in sides(xs, ys, threshold))


def best_among(thresholds, xs, ys):
    found = [(t, score(xs, ys, t)) for t in thresholds]
    return min(found, key=lambda pair: pair[1], default=(None, gini(ys)))


def split_by_min(xs, ys):
    best, threshold = min(((score(xs, ys, t), t) for t in midpoints(xs)), default=(gini(ys), None))
    return [threshold, best]


def split_by_gain(xs, ys):
    gains = {t: gini(ys) - score(xs, ys, t) for t in midpoints(xs)} or {None: 0}
    threshold = max(gains, key=gains.get)
    return threshold, gini(ys) - gains[threshold]


def split_in_fractions(xs, ys):
    def mixed(side):
        return len(side) - Fraction(sum(c * c for c in Counter(side).values()), len(side))

    found = [(t, sum(map(mixed, sides(xs, ys, t))) / len(ys)) for t in midpoints(map(Fraction, xs))]
    return min(found, key=lambda pair: pair[1], default=(None, mixed(ys) / len(ys)))


def split_in_numpy(xs, ys):
    xs, codes = np.array(xs), np.unique(ys, return_inverse=True)[1]
    values, onehot = np.unique(xs), np.eye(codes.max() + 1)[codes]
    if len(values) == 1:
        return None, 1 - (onehot.mean(0) ** 2).sum()
    thresholds = (values[1:] + values[:-1]) / 2
    left = (xs <= thresholds[:, None]) @ onehot
    purity = sum((c**2).sum(1) / c.sum(1) for c in (left, onehot.sum(0) - left)) / len(xs)
    return np.array([thresholds[purity.argmax()], 1 - purity.max()])


def split_with_running_counts(xs, ys):
    rows, left, right, best = sorted(zip(xs, ys, strict=True)), Counter(), Counter(ys), None
    for n, ((x, y), (after, _)) in enumerate(pairwise(rows), 1):
        left[y] += 1
        right[y] -= 1
        w = n / len(rows)
        here = w * gini(list(left.elements())) + (1 - w) * gini(list(right.elements()))
        if x != after and (best is None or here < best[1]):
            best = (x + after) * 0.5, here
    return best or (None, gini(ys))


def split_sorting_in_place(xs, ys):
    xs[:], ys[:] = zip(*sorted(zip(xs, ys, strict=True), reverse=True), strict=True)
    best = None, math.inf
    for threshold in reversed(midpoints(xs)):
        if score(xs, ys, threshold) <= best[1]:
            best = threshold, score(xs, ys, threshold)
    return best if xs[0] != xs[-1] else (None, gini(ys))


def split_with_tolerance(xs, ys, eps=1e-12, verbose=True):
    best = None, gini(ys)
    for threshold in midpoints(xs):
        if best[0] is None or score(xs, ys, threshold) < best[1] - eps:
            best = threshold, score(xs, ys, threshold)
    if verbose:
        print(best)
    return best


def never_sorts(xs, ys):
    return best_among([(a + b) / 2 for a, b in pairwise(set(xs))], xs, ys)


def drops_a_threshold_of_zero(xs, ys):
    return best_among(filter(None, midpoints(xs)), xs, ys)


def merges_close_values(xs, ys):
    pairs = pairwise(sorted(set(xs)))
    return best_among([(a + b) / 2 for a, b in pairs if not np.isclose(a, b)], xs, ys)


def rounds_thresholds(xs, ys):
    return best_among([round(t, 6) for t in midpoints(xs)], xs, ys)


def first_fifty_thresholds(xs, ys):
    return best_among(midpoints(xs)[:50], xs, ys)


def needs_a_clear_improvement(xs, ys):
    return split_with_tolerance(xs, ys, eps=1e-3, verbose=False)


def split_in_single_precision(xs, ys):
    return split_by_min(np.float32(xs).tolist(), ys)


RIGHT = [
    split_by_min,
    split_by_gain,
    split_in_fractions,
    split_in_numpy,
    split_with_running_counts,
    split_sorting_in_place,
    split_with_tolerance,
]
WRONG = [
    never_sorts,
    drops_a_threshold_of_zero,
    merges_close_values,
    rounds_thresholds,
    first_fifty_thresholds,
    needs_a_clear_improvement,
    split_in_single_precision,
]
