from fractions import Fraction
from statistics import fmean, median

import numpy as np
import pandas as pd


def scored(oob, y):
    errors = [(p - target) ** 2 for p, target in zip(oob, y, strict=True) if p is not None]
    return oob, sum(errors) / len(errors) if errors else None


def row_by_row(predictions, bootstraps, y, mean=fmean):
    trees = list(zip(predictions, bootstraps, strict=True))
    groups = [[p[i] for p, drawn in trees if i not in drawn] for i in range(len(y))]
    return scored([mean(group) if group else None for group in groups], y)


def in_fractions(predictions, bootstraps, y):
    return row_by_row(predictions, bootstraps, y, lambda g: sum(map(Fraction, g)) / len(g))


def with_running_means(predictions, bootstraps, y):
    means, counts = [0.0] * len(y), [0] * len(y)
    for tree, drawn in zip(predictions, bootstraps, strict=True):
        for i in set(range(len(y))) - set(drawn):
            counts[i] += 1
            means[i] += (tree[i] - means[i]) / counts[i]
    return scored([mean if n else None for mean, n in zip(means, counts, strict=True)], y)


def total_minus_in_bag(predictions, bootstraps, y, dtype=float):
    table = np.array(predictions, dtype)
    seen = np.array([np.isin(range(len(y)), drawn) for drawn in bootstraps])
    counts = (~seen).sum(axis=0)
    means = (table.sum(axis=0) - (table * seen).sum(axis=0)) / (counts + 1e-12)
    return scored([mean if n else None for mean, n in zip(means, counts, strict=True)], y)


def in_pandas_with_the_square_expanded(predictions, bootstraps, y):
    seen = np.array([np.isin(range(len(y)), drawn) for drawn in bootstraps])
    oob, y = pd.DataFrame(predictions).mask(seen).mean(), np.array(y, float)
    mse = (oob**2 - 2 * oob * y + y**2).mean()
    return [None if pd.isna(p) else p for p in oob], None if pd.isna(mse) else mse


def median_of_the_trees(predictions, bootstraps, y):
    return row_by_row(predictions, bootstraps, y, median)


def equal_predictions_count_once(predictions, bootstraps, y):
    return row_by_row(predictions, bootstraps, y, lambda group: fmean(set(group)))


def tiny_sum_taken_for_none(predictions, bootstraps, y):
    return row_by_row(
        predictions, bootstraps, y, lambda g: None if 0 < abs(sum(g)) < 1e-6 else fmean(g)
    )


def minus_one_marks_a_gap(predictions, bootstraps, y):
    return scored([None if p == -1 else p for p in row_by_row(predictions, bootstraps, y)[0]], y)


def zero_error_taken_for_none(predictions, bootstraps, y):
    oob, mse = row_by_row(predictions, bootstraps, y)
    return oob, mse or None


def type_taken_from_the_first_tree(predictions, bootstraps, y):
    return total_minus_in_bag(predictions, bootstraps, y, type(predictions[0][0]))


def rows_looked_up_in_text(predictions, bootstraps, y):
    found = [[i for i in range(len(y)) if str(i) in str(drawn)] for drawn in bootstraps]
    return row_by_row(predictions, found, y)


RIGHT = [
    row_by_row,
    in_fractions,
    with_running_means,
    total_minus_in_bag,
    in_pandas_with_the_square_expanded,
]
WRONG = [
    median_of_the_trees,
    equal_predictions_count_once,
    tiny_sum_taken_for_none,
    minus_one_marks_a_gap,
    zero_error_taken_for_none,
    type_taken_from_the_first_tree,
    rows_looked_up_in_text,
]
