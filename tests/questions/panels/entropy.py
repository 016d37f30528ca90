import math
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import entr


def shares(labels):
    return [count / len(labels) for count in Counter(labels).values()]


def entropy_in_numpy(labels):
    p = np.unique(labels, return_counts=True)[1] / max(len(labels), 1)
    return -p @ np.log2(p)


def entropy_from_counts(labels):
    n = len(labels) or 1
    return math.log2(n) - sum(c * math.log2(c) for c in Counter(labels).values()) / n


def mean_surprise(labels, base=2):
    return sum(math.log(len(labels) / labels.count(y), base) / len(labels) for y in labels)


def entropy_with_a_guard(labels):
    return -sum(p * math.log2(p + 1e-12) for p in shares(labels))


def entropy_in_pandas(labels):
    return entr(pd.Series(labels).value_counts(normalize=True)).sum() / math.log(2)


def ignores_rare_classes(labels):
    return -sum(p * math.log2(p) for p in shares(labels) if p > 0.001)


def nearly_pure_is_pure(labels):
    return 0 if max(shares(labels), default=1) > 0.99 else entropy_from_counts(labels)


def twenty_commonest(labels):
    return -sum(p * math.log2(p) for p in sorted(shares(labels))[-20:])


def adds_too_much(labels):
    return -sum(p * math.log2(p + 1e-8) for p in shares(labels))


def folds_case(labels):
    return entropy_from_counts([str(label).lower() for label in labels])


def cuts_labels_short(labels):
    return entropy_in_numpy(np.array(labels, dtype="U10"))


def counts_by_hash(labels):
    return entropy_from_counts([hash(label) for label in labels])


RIGHT = [entropy_in_numpy, entropy_from_counts, mean_surprise, entropy_with_a_guard]
FORBIDDEN = [entropy_in_pandas]
WRONG = [
    ignores_rare_classes,
    nearly_pure_is_pure,
    twenty_commonest,
    adds_too_much,
    folds_case,
    cuts_labels_short,
    counts_by_hash,
]
