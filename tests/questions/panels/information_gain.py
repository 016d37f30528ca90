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


def mutual_information(values, labels):
    n, pairs = len(labels), Counter(zip(values, labels, strict=True)).items()
    return sum(c / n * math.log2(c * n / values.count(v) / labels.count(y)) for (v, y), c in pairs)


def gain_from_joint_entropy(values, labels):
    gain = bits(values) + bits(labels) - bits(list(zip(values, labels, strict=True)))
    return 0 if np.isclose(gain, 0) else gain


def gain_with_masks(values, labels):
    masks = [np.array(values) == value for value in np.unique(values)]
    return bits(labels) - sum(mask.mean() * bits(np.array(labels)[mask]) for mask in masks)


def gain_with_a_guard(values, labels):
    left = sum(len(b) * bits(b, 1e-12) for b in branches(values, labels))
    return bits(labels, 1e-12) - left / len(labels)


def gain_from_a_table(values, labels):
    table = crossed(values, labels)
    left = np.average(entropy(table, axis=1), weights=table.sum(1))
    return (entropy(table.sum(0)) - left) / math.log(2)


def small_gain_is_none(values, labels):
    gain = mutual_information(values, labels)
    return gain if gain > 1e-6 else 0


def rounds_the_gain(values, labels):
    return round(mutual_information(values, labels), 6)


def ten_largest_branches(values, labels):
    largest = sorted(branches(values, labels), key=len)[-10:]
    return bits(labels) - sum(len(b) * bits(b) for b in largest) / len(labels)


def glues_value_to_label(values, labels):
    pairs = [f"{v}{y}" for v, y in zip(values, labels, strict=True)]
    return bits(values) + bits(labels) - bits(pairs)


def cuts_values_short(values, labels):
    return mutual_information([str(value)[:10] for value in values], labels)


def skips_empty_values(values, labels):
    rows = [(v, y) for v, y in zip(values, labels, strict=True) if v != ""]
    return mutual_information([v for v, _ in rows], [y for _, y in rows])


def serial_numbers_gain_nothing(values, labels):
    return 0 if len(set(values)) == len(values) > 20 else mutual_information(values, labels)


RIGHT = [mutual_information, gain_from_joint_entropy, gain_with_masks, gain_with_a_guard]
FORBIDDEN = [gain_from_a_table]
WRONG = [
    small_gain_is_none,
    rounds_the_gain,
    ten_largest_branches,
    glues_value_to_label,
    cuts_values_short,
    skips_empty_values,
    serial_numbers_gain_nothing,
]
