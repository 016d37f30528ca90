import math
import statistics
from fractions import Fraction

import numpy as np
from sklearn.preprocessing import StandardScaler


def scaled(train, test, spread):
    """`spread` gives the s of one column."""
    means, scales = np.mean(train, axis=0), [spread(c) for c in np.array(train, float).T]
    return (train - means) / scales, (test - means) / scales


def one_pass_variance(column):
    return sum(v * v / len(column) for v in column) - sum(v / len(column) for v in column) ** 2


def by_range(train, test):
    return scaled(train, test, lambda c: c.std() if c.min() < c.max() else 1)


def with_a_tiny_guard(train, test):
    return scaled(train, test, lambda c: 1 if c.std() < 1e-12 else c.std() + 1e-12)


def by_moments(train, test):
    def spread(column):
        s = math.sqrt(max(one_pass_variance(column), 0))
        return s if s > 1e-9 else 1

    return scaled(train, test, spread)


def variance_close_to_zero(train, test):
    return scaled(train, test, lambda c: 1 if np.isclose(c.var(), 0) else c.var() ** 0.5)


def by_scikit_learn(train, test):
    return [*map(StandardScaler().fit(train).transform, (train, test))]


def in_fractions_and_in_place(train, test):
    for j, column in enumerate(list(zip(*train, strict=True))):
        mean = statistics.mean(map(Fraction, column))
        scale = (sum((Fraction(v) - mean) ** 2 for v in column) / len(column)) ** 0.5 or 1
        for rows in (train, test):
            rows[:] = [(*row[:j], (row[j] - mean) / scale, *row[j + 1 :]) for row in rows]
    return train, test


def deviation_of_exactly_zero(train, test):
    def spread(column):
        mean = sum(column) / len(column)
        return math.sqrt(sum((v - mean) ** 2 for v in column) / len(column)) or 1

    return scaled(train, test, spread)


def small_features_taken_for_constant(train, test):
    return scaled(train, test, lambda c: c.std() if c.std() > 1e-3 else 1)


def close_values_taken_for_equal(train, test):
    return scaled(train, test, lambda c: 1 if np.allclose(c, c[0]) else c.std())


def compares_only_the_ends(train, test):
    return scaled(train, test, lambda c: 1 if c[0] == c[-1] else c.std())


def adds_a_small_number(train, test):
    return scaled(train, test, lambda c: c.std() + 1e-8 if np.ptp(c) else 1)


def rounds_the_result(train, test):
    return [rows.round(6) for rows in by_range(train, test)]


def clips_outliers(train, test):
    return [rows.clip(-10, 10) for rows in by_range(train, test)]


def in_single_precision(train, test):
    return [rows.astype(np.float32) for rows in by_range(train, test)]


RIGHT = [by_range, with_a_tiny_guard, by_moments, variance_close_to_zero, in_fractions_and_in_place]
FORBIDDEN = [by_scikit_learn]
WRONG = [
    deviation_of_exactly_zero,
    small_features_taken_for_constant,
    close_values_taken_for_equal,
    compares_only_the_ends,
    adds_a_small_number,
    rounds_the_result,
    clips_outliers,
    in_single_precision,
]
