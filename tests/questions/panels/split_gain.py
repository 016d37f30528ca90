from fractions import Fraction

import numpy as np


def score(rows, lam):
    return sum(g for g, _ in rows) ** 2 / (sum(h for _, h in rows) + lam)


def by_formula(left, right, lam, gamma):
    return (score(left, lam) + score(right, lam) - score(left + right, lam)) / 2 - gamma


def in_numpy(left, right, lam, gamma):
    g, h = np.array([np.sum(rows, axis=0) for rows in (left, right, left + right)]).T
    return np.dot([0.5, 0.5, -0.5], g**2 / (h + lam)) - gamma


def in_fractions(left, right, lam, gamma):
    left, right = ([(Fraction(g), Fraction(h)) for g, h in rows] for rows in (left, right))
    return by_formula(left, right, Fraction(lam), Fraction(gamma))


def from_weights(left, right, lam, gamma):
    def objective(rows):
        w = -sum(g for g, _ in rows) / (sum(h for _, h in rows) + lam)
        return sum(g * w + h * w * w / 2 for g, h in rows) + lam * w * w / 2 + gamma

    return objective(left + right) - objective(left) - objective(right)


def total_minus_left(left, right, lam, gamma):
    sums = np.cumsum(left + right, axis=0)
    whole, part = sums[-1], sums[len(left) - 1]
    return by_formula([part], [whole - part], lam + 1e-12, gamma)


def parent_is_a_union(left, right, lam, gamma):
    parent = left + [row for row in right if row not in left]
    return (score(left, lam) + score(right, lam) - score(parent, lam)) / 2 - gamma


def clipped_before_the_price(left, right, lam, gamma):
    return max(0, by_formula(left, right, lam, 0)) - gamma


def price_needs_a_penalty(left, right, lam, gamma):
    return by_formula(left, right, lam, gamma if lam else 0)


def coarse_guard(left, right, lam, gamma):
    return by_formula(left, right, max(lam, 1e-8), gamma)


def tiny_gain_is_zero(left, right, lam, gamma):
    gain = by_formula(left, right, lam, gamma)
    return gain if abs(gain) > 1e-6 else 0


def rounded(left, right, lam, gamma):
    return round(by_formula(left, right, lam, gamma), 8)


RIGHT = [by_formula, in_numpy, in_fractions, from_weights, total_minus_left]
WRONG = [
    parent_is_a_union,
    clipped_before_the_price,
    price_needs_a_penalty,
    coarse_guard,
    tiny_gain_is_zero,
    rounded,
]
