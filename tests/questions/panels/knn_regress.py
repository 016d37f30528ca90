import heapq
import math
import statistics
from fractions import Fraction

import numpy as np
from scipy.spatial import KDTree


def by_distance(X, y, x):
    return sorted(zip([math.dist(p, x) for p in X], y, strict=True))


def mean_of_sorted_pairs(X, y, x, k):
    return statistics.fmean(target for _, target in by_distance(X, y, x)[:k])


def mean_in_numpy(X, y, x, k):
    return np.array(y)[np.argpartition(np.linalg.norm(np.array(X) - x, axis=1), k - 1)[:k]].mean()


def mean_in_fractions(X, y, x, k):
    squares = [sum((Fraction(a) - Fraction(b)) ** 2 for a, b in zip(p, x, strict=True)) for p in X]
    rows = heapq.nsmallest(k, reversed(range(len(X))), key=squares.__getitem__)
    return statistics.mean(Fraction(y[row]) for row in rows)


def mean_by_expanded_square(X, y, x, k):
    X, x = np.array(X, float), np.array(x, float)
    order = np.argsort(np.sqrt((X**2).sum(1) - 2 * X @ x + x @ x))
    return sum(y[i] / k for i in order[:k])


def running_mean(X, y, x, k):
    mean = 0
    for n, (_, target) in enumerate(by_distance(X, y, x)[:k], 1):
        mean += (target - mean) / n
    return mean


def total_less_the_far_ones(X, y, x, k):
    return (sum(y) - sum(target for _, target in by_distance(X, y, x)[k:])) / k


def mean_from_a_tree(X, y, x, k):
    return np.array(y)[KDTree(X).query(x, [*range(1, k + 1)])[1]].mean()


def rounds_distances(X, y, x, k):
    return np.mean(
        [y[i] for i in sorted(range(len(X)), key=lambda i: round(math.dist(X[i], x), 4))[:k]]
    )


def rounds_the_mean(X, y, x, k):
    return round(mean_in_numpy(X, y, x, k), 6)


def points_in_single_precision(X, y, x, k):
    return mean_in_numpy(np.float32(X), y, np.float32(x), k)


def marks_used_points_with_a_million(X, y, x, k):
    distances, total = [math.dist(p, x) for p in X], 0
    for _ in range(k):
        row = distances.index(min(distances))
        total, distances[row] = total + y[row], 1e6
    return total / k


def drops_repeated_rows(X, y, x, k):
    return statistics.fmean(target for _, target in sorted(set(by_distance(X, y, x)))[:k])


def trusts_an_exact_match(X, y, x, k):
    return y[X.index(x)] if x in X else mean_in_numpy(X, y, x, k)


def skips_targets_of_zero(X, y, x, k):
    return statistics.fmean([target for _, target in by_distance(X, y, x)[:k] if target] or [0])


def takes_the_type_of_the_first_target(X, y, x, k):
    return mean_in_numpy(X, np.array(y, dtype=type(y[0])), x, k)


RIGHT = [
    mean_of_sorted_pairs,
    mean_in_numpy,
    mean_in_fractions,
    mean_by_expanded_square,
    running_mean,
    total_less_the_far_ones,
]
FORBIDDEN = [mean_from_a_tree]
WRONG = [
    rounds_distances,
    rounds_the_mean,
    points_in_single_precision,
    marks_used_points_with_a_million,
    drops_repeated_rows,
    trusts_an_exact_match,
    skips_targets_of_zero,
    takes_the_type_of_the_first_target,
]
