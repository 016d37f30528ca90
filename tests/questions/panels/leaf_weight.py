from fractions import Fraction

import numpy as np


def in_numpy(rows, lam):
    g, h = np.array(rows).sum(axis=0)
    return -g / (h + lam)


def in_fractions(rows, lam):
    slope, curvature = Fraction(0), Fraction(lam)
    for g, h in rows:
        slope += Fraction(g)
        curvature += Fraction(h)
    return -slope / curvature


def as_weighted_mean(rows, lam):
    mass = lam + sum(h for _, h in rows)
    return sum(h / mass * (-g / h) for g, h in rows)


def with_a_guard(rows, lam):
    g, h = zip(*rows, strict=True)
    return -sum(g) / (sum(h) + lam + 1e-12)


def emptying_its_argument(rows, lam):
    step = 0
    while rows:
        g, h = rows.pop()
        step -= g
        lam += h
    return 0 if np.isclose(lam, 0) else step / lam


def zero_penalty_is_default(rows, lam):
    return in_numpy(rows, lam or 1)


def coarse_guard(rows, lam):
    return in_numpy(rows, lam + 1e-8)


def distinct_rows(rows, lam):
    return in_numpy(list({tuple(row) for row in rows}), lam)


def single_precision(rows, lam):
    return float(in_numpy(np.array(rows, dtype=np.float32), lam))


def clipped(rows, lam):
    return np.clip(in_numpy(rows, lam), -1e6, 1e6)


def hessians_floored(rows, lam):
    return in_numpy([(g, max(h, 1e-6)) for g, h in rows], lam)


def tiny_gradient_is_zero(rows, lam):
    return 0 if abs(sum(g for g, _ in rows)) < 1e-6 else in_numpy(rows, lam)


RIGHT = [in_numpy, in_fractions, as_weighted_mean, with_a_guard, emptying_its_argument]
WRONG = [
    zero_penalty_is_default,
    coarse_guard,
    distinct_rows,
    single_precision,
    clipped,
    hessians_floored,
    tiny_gradient_is_zero,
]
