from fractions import Fraction

import numpy as np


def cuts(parent, sibling, lam, filled=lambda g, h: h > 0):
    bins = [(G - g, H - h) for (G, H), (g, h) in zip(parent, sibling, strict=True)]
    G, H = map(sum, zip(*bins, strict=True))
    a = b = 0
    for k, (g, h) in enumerate(bins[:-1], 1):
        a, b = a + g, b + h
        if filled(a, b) and filled(G - a, H - b):
            yield k, (a * a / (b + lam) + (G - a) ** 2 / (H - b + lam) - G * G / (H + lam)) / 2


def best_of(found, start=-np.inf, margin=0):
    best = None
    for k, gain in found:
        if gain > start + margin:
            best, start = (k, gain), gain
    return best


def first_tie_wins(parent, sibling, lam):
    return best_of(cuts(parent, sibling, lam))


def last_tie_wins(parent, sibling, lam):
    return best_of(reversed(list(cuts(parent, sibling, lam))))


def with_margins_and_guard(parent, sibling, lam):
    found = cuts(parent, sibling, lam + 1e-12, lambda g, h: not np.isclose(h, 0))
    return best_of(found, margin=1e-9)


def in_fractions(parent, sibling, lam):
    exact = ([(Fraction(g), Fraction(h)) for g, h in bins] for bins in (parent, sibling))
    return first_tie_wins(*exact, Fraction(lam))


def from_running_sums(parent, sibling, lam):
    g, h = (np.cumsum(parent, axis=0) - np.cumsum(sibling, axis=0)).T
    allowed = np.flatnonzero((h > 0) & ~np.isclose(h, h[-1]))
    if not allowed.size:
        return None
    a, b = g[allowed], h[allowed]
    after = a**2 / (b + lam) + (g[-1] - a) ** 2 / (h[-1] - b + lam)
    place = np.isclose(after, after.max()).argmax()
    return np.array([allowed[place] + 1, (after[place] - g[-1] ** 2 / (h[-1] + lam)) / 2])


def starts_at_minus_1e9(parent, sibling, lam):
    return best_of(cuts(parent, sibling, lam), start=-1e9)


def coarse_margin(parent, sibling, lam):
    return best_of(cuts(parent, sibling, lam), margin=1e-6)


def light_side_is_empty(parent, sibling, lam):
    return best_of(cuts(parent, sibling, lam, lambda g, h: h > 1e-6))


def no_gradient_is_empty(parent, sibling, lam):
    return best_of(cuts(parent, sibling, lam, lambda g, h: h > 0 and g != 0))


def ends_without_gradient_are_empty(parent, sibling, lam):
    used = [k for k in range(len(parent)) if parent[k][0] != sibling[k][0]] or [0]
    return best_of(cut for cut in cuts(parent, sibling, lam) if used[0] < cut[0] <= used[-1])


def empty_bins_not_counted(parent, sibling, lam):
    kept = [k for k in range(len(parent)) if parent[k][1] != sibling[k][1]] or [0]
    return first_tie_wins([parent[k] for k in kept], [sibling[k] for k in kept], lam)


def zero_gain_is_no_cut(parent, sibling, lam):
    return best_of(cut for cut in cuts(parent, sibling, lam) if cut[1])


def first_32_bins(parent, sibling, lam):
    return best_of(cut for cut in cuts(parent, sibling, lam) if cut[0] < 32)


RIGHT = [first_tie_wins, last_tie_wins, with_margins_and_guard, in_fractions, from_running_sums]
WRONG = [
    starts_at_minus_1e9,
    coarse_margin,
    light_side_is_empty,
    no_gradient_is_empty,
    ends_without_gradient_are_empty,
    empty_bins_not_counted,
    zero_gain_is_no_cut,
    first_32_bins,
]
