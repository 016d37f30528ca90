from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd


def row_by_row(categories, ys, order, prior, weight):
    codes = []
    for i, own in enumerate(categories):
        seen = [ys[j] for j in order[: order.index(i)] if categories[j] == own]
        codes.append((sum(seen) + weight * prior) / (len(seen) + weight))
    return codes


def in_numpy(categories, ys, order, prior, weight):
    names, time = np.array(categories), np.argsort(order)
    past = (names[:, None] == names) & (time[:, None] > time)
    return (past @ np.array(ys) + weight * prior) / (past.sum(axis=1) + weight + 1e-12)


def in_pandas(categories, ys, order, prior, weight):
    rows = pd.DataFrame({"category": categories, "y": ys}).iloc[order]
    groups = rows.groupby("category").y
    codes = (groups.cumsum() - rows.y + weight * prior) / (groups.cumcount() + weight)
    return codes.sort_index().tolist()


def running_mean(categories, ys, order, prior, weight):
    means, codes, seen = dict.fromkeys(categories, prior), {}, Counter()
    for i in order:
        name = categories[i]
        codes[i] = means[name]
        seen[name] += 1
        means[name] += (ys[i] - means[name]) / (seen[name] + weight)
    return [codes[i] for i in sorted(codes)]


def in_fractions(categories, ys, order, prior, weight):
    return running_mean(categories, ys, order, Fraction(prior), Fraction(weight))


def folds_case(categories, ys, order, prior, weight):
    return row_by_row([name.lower() for name in categories], ys, order, prior, weight)


def cuts_names_short(categories, ys, order, prior, weight):
    return in_numpy(np.array(categories, dtype="U10"), ys, order, prior, weight)


def zero_prior_is_default(categories, ys, order, prior, weight):
    return row_by_row(categories, ys, order, prior or 0.5, weight)


def weight_at_least_a_tenth(categories, ys, order, prior, weight):
    return row_by_row(categories, ys, order, prior, max(weight, 0.1))


def type_from_the_prior(categories, ys, order, prior, weight):
    codes = np.full(len(ys), prior)
    codes[:] = row_by_row(categories, ys, order, prior, weight)
    return codes


def kept_off_0_and_1(categories, ys, order, prior, weight):
    return np.clip(row_by_row(categories, ys, order, prior, weight), 1e-6, 1 - 1e-6)


RIGHT = [row_by_row, in_numpy, in_pandas, running_mean, in_fractions]
WRONG = [
    folds_case,
    cuts_names_short,
    zero_prior_is_default,
    weight_at_least_a_tenth,
    type_from_the_prior,
    kept_off_0_and_1,
]
