import math
from fractions import Fraction
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.metrics import auc, roc_curve


def by_signs(labels, scores, dtype=float):
    y, s = np.array(labels), np.array(scores, dtype)
    return (np.sign(np.subtract.outer(s[y == 1], s[y == 0])).mean() + 1) / 2


def by_ranks(labels, scores, method="average"):
    ranks, ones = pd.Series(scores).rank(method=method).to_numpy(), sum(labels)
    return (ranks @ labels - ones * (ones + 1) / 2) / (ones * (len(labels) - ones))


def by_trapezoids(labels, scores):
    area = height = Fraction(0)
    for _, rows in groupby(sorted(zip(scores, labels, strict=True))[::-1], lambda row: row[0]):
        tied = [label for _, label in rows]
        rise = Fraction(tied.count(1), labels.count(1))
        area += Fraction(tied.count(0), labels.count(0)) * (height + rise / 2)
        height += rise
    return area


def by_the_curve(labels, scores):
    return auc(*roc_curve(labels, scores)[:2])


def by_pairs(labels, scores, equal=lambda a, b: a == b):
    rows = list(zip(labels, scores, strict=True))
    pairs = [(a, b) for one, a in rows if one for zero, b in rows if not zero]
    return sum((0.5 if equal(a, b) else a > b) / len(pairs) for a, b in pairs)


def close_scores_tie(labels, scores):
    return by_pairs(labels, scores, lambda a, b: math.isclose(a, b, rel_tol=1e-6))


def tiny_gaps_tie(labels, scores):
    return by_pairs(labels, scores, lambda a, b: abs(a - b) < 1e-7)


def single_precision(labels, scores):
    return by_signs(labels, scores, np.float32)


def lowest_rank_for_ties(labels, scores):
    return by_ranks(labels, scores, "min")


def repeated_rows_dropped(labels, scores):
    return by_pairs(*zip(*set(zip(labels, scores, strict=True)), strict=True))


def scores_through_a_sigmoid(labels, scores):
    return by_signs(labels, 1 / (1 + np.exp(-np.array(scores))))


def rounded_result(labels, scores):
    return round(by_signs(labels, scores), 6)


RIGHT = [by_signs, by_ranks, by_trapezoids, by_pairs]
FORBIDDEN = [by_the_curve]
WRONG = [
    close_scores_tie,
    tiny_gaps_tie,
    single_precision,
    lowest_rank_for_ties,
    repeated_rows_dropped,
    scores_through_a_sigmoid,
    rounded_result,
]
