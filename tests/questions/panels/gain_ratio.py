import math
from collections import Counter

import numpy as np
from scipy.stats import entropy


def bits(column, guard=0):
    shares = [count / len(column) for count in Counter(column).values()]
    return -sum(p * math.log2(p + guard) for p in shares)


def branches(values, labels):
    return [[y for v, y in zip(values, labels, strict=True) if v == u] for u in set(values)]


def crossed(values, labels):
    rows, columns = (np.unique(x, return_inverse=True)[1] for x in (values, labels))
    return np.eye(rows.max() + 1)[rows].T @ np.eye(columns.max() + 1)[columns]


def gain(values, labels, guard=0):
    left = sum(len(b) * bits(b, guard) for b in branches(values, labels))
    return bits(labels, guard) - left / len(labels)


def ratio_from_joint_entropy(values, labels):
    split, joint = bits(values), bits(list(zip(values, labels, strict=True)))
    return 1 - (joint - bits(labels)) / split if split else 0


def ratio_in_nats(values, labels):
    n, pairs = len(labels), Counter(zip(values, labels, strict=True)).items()
    total = sum(c * math.log(c * n / values.count(v) / labels.count(y)) for (v, y), c in pairs)
    try:
        return total / sum(math.log(n / values.count(v)) for v in values)
    except ZeroDivisionError:
        return 0


def ratio_with_margins(values, labels):
    found = gain(values, labels)
    return 0.0 if np.isclose([found, bits(values)], 0).any() else found / bits(values)


def ratio_with_a_guard(values, labels):
    split = bits(values, 1e-12)
    return gain(values, labels, 1e-12) / (split + 1e-12) if split > 1e-9 else 0


def ratio_from_a_table(values, labels):
    table = crossed(values, labels)
    left = np.average(entropy(table, axis=1), weights=table.sum(1))
    return (entropy(table.sum(0)) - left) / (entropy(table.sum(1)) or np.inf)


def small_split_is_none(values, labels):
    return gain(values, labels) / bits(values) if bits(values) > 0.05 else 0


def small_gain_is_none(values, labels):
    return ratio_in_nats(values, labels) if gain(values, labels) > 1e-6 else 0


def adds_too_much(values, labels):
    return gain(values, labels) / (bits(values) + 1e-8)


def over_the_larger_entropy(values, labels):
    return gain(values, labels) / (max(bits(values), bits(labels)) or 1)


def split_without_rare_values(values, labels):
    shares = [count / len(values) for count in Counter(values).values()]
    return gain(values, labels) / (-sum(p * math.log2(p) for p in shares if p > 0.01) or 1)


def folds_case(values, labels):
    return ratio_in_nats([str(value).lower() for value in values], labels)


RIGHT = [ratio_from_joint_entropy, ratio_in_nats, ratio_with_margins, ratio_with_a_guard]
FORBIDDEN = [ratio_from_a_table]
WRONG = [
    small_split_is_none,
    small_gain_is_none,
    adds_too_much,
    over_the_larger_entropy,
    split_without_rare_values,
    folds_case,
]
