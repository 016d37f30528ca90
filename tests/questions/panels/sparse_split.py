from fractions import Fraction
from itertools import pairwise

import numpy as np


def score(rows, lam):
    return sum(g for g, _ in rows) ** 2 / (sum(h for _, h in rows) + lam)


def splits(xs, rows, lam, order=sorted):
    for low, high in pairwise(order({x for x in xs if x is not None})):
        for direction in ("left", "right"):
            sides = {"left": [], "right": []}
            for x, row in zip(xs, rows, strict=True):
                sides[direction if x is None else "left" if x <= low else "right"].append(row)
            after = sum(score(side, lam) for side in sides.values() if side)
            yield (low + high) / 2, direction, (after - score(rows, lam)) / 2


def best_of(found, start=-np.inf, margin=0):
    best = None, None, start
    for split in found:
        if split[2] > best[2] + margin:
            best = split
    return best


def last_tie_wins(xs, rows, lam):
    return sorted(splits(xs, rows, lam), key=lambda split: split[2])[-1]


def with_margin_and_guard(xs, rows, lam):
    return best_of(splits(xs, rows, lam + 1e-12), margin=1e-9)


def first_close_to_the_best(xs, rows, lam):
    found = list(splits(xs, rows, lam))
    return next(split for split in found if np.isclose(split[2], best_of(found)[2]))


def in_numpy(xs, rows, lam):
    x, (g, h) = np.array(xs, dtype=float), np.array(rows).T
    values = np.unique(x[~np.isnan(x)])
    cuts = (values[1:] + values[:-1]) / 2
    masks = np.array([~(x > cuts[:, None]), x <= cuts[:, None]])
    after = (masks @ g) ** 2 / (masks @ h + lam) + (~masks @ g) ** 2 / (~masks @ h + lam)
    side, cut = np.unravel_index(np.isclose(after, after.max()).argmax(), after.shape)
    return [cuts[cut], ["left", "right"][side], (after.max() - g.sum() ** 2 / (h.sum() + lam)) / 2]


def two_sweeps(xs, rows, lam):
    known = sorted((x, *row) for x, row in zip(xs, rows, strict=True) if x is not None)
    G, H = map(sum, zip(*rows, strict=True))
    found = []
    for direction, sweep in (("right", known), ("left", known[::-1])):
        a = b = 0
        for (x, g, h), (following, _, _) in pairwise(sweep):
            a, b = a + g, b + h
            if x != following:
                after = a**2 / (b + lam) + (G - a) ** 2 / (H - b + lam)
                found.append(((x + following) / 2, direction, (after - G**2 / (H + lam)) / 2))
    return best_of(found)


def in_fractions(xs, rows, lam):
    return two_sweeps(xs, [(Fraction(g), Fraction(h)) for g, h in rows], Fraction(lam))


def starts_at_minus_1e9(xs, rows, lam):
    return best_of(splits(xs, rows, lam), start=-1e9)


def coarse_margin(xs, rows, lam):
    return best_of(splits(xs, rows, lam), margin=1e-6)


def values_not_sorted(xs, rows, lam):
    return best_of(splits(xs, rows, lam, order=list))


def values_rounded(xs, rows, lam):
    return last_tie_wins([x and round(x, 6) for x in xs], rows, lam)


def minus_one_marks_missing(xs, rows, lam):
    return last_tie_wins([None if x == -1 else x for x in xs], rows, lam)


def largest_in_size(xs, rows, lam):
    return max(splits(xs, rows, lam), key=lambda split: abs(split[2]))


def zero_threshold_skipped(xs, rows, lam):
    return best_of(split for split in splits(xs, rows, lam) if split[0])


RIGHT = [
    last_tie_wins,
    with_margin_and_guard,
    first_close_to_the_best,
    in_numpy,
    two_sweeps,
    in_fractions,
]
WRONG = [
    starts_at_minus_1e9,
    coarse_margin,
    values_not_sorted,
    values_rounded,
    minus_one_marks_missing,
    largest_in_size,
    zero_threshold_skipped,
]
