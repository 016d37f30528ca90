from collections import Counter
from fractions import Fraction

import numpy as np


def gini_by_counting(labels):
    result = 1.0
    for label in set(labels):
        result -= (labels.count(label) / len(labels)) ** 2
    return result if labels else 0


def gini_in_numpy(labels):
    shares = np.unique(labels, return_counts=True)[1] / max(len(labels), 1)
    return np.sum(shares * (1 - shares))


def gini_in_fractions(labels):
    shares = [Fraction(count, len(labels)) for count in Counter(labels).values()]
    return sum((p * (1 - p) for p in shares), Fraction(0))


def gini_by_terms(labels):
    return sum(c / len(labels) * (1 - c / len(labels)) for c in Counter(labels).values())


def gini_by_pairs(labels):
    return sum(a != b for a in labels for b in labels) / max(len(labels), 1) ** 2


def gini_emptying_its_argument(labels):
    n, counts = len(labels), Counter()
    while labels:
        counts[labels.pop()] += 1
    return sum(count * (n - count) / n / n for count in counts.values())


def gini_with_options(labels, empty=0, verbose=False):
    counts = Counter(labels)
    if verbose:
        print(counts)
    return 1 - sum(c * c for c in counts.values()) / len(labels) ** 2 if labels else empty


def gini_by_runs(labels):
    labels.sort()
    alike = run = 0
    for row, label in enumerate(labels):
        run = run + 1 if row and label == labels[row - 1] else 1
        alike += 2 * run - 1
    return 1 - alike / len(labels) ** 2 if labels else 0.0


def ignores_rare_classes(labels):
    shares = [count / len(labels) for count in Counter(labels).values()]
    return 1 - sum(p * p for p in shares if p > 0.01) if labels else 0


def ten_commonest(labels):
    return (
        1 - sum((c / len(labels)) ** 2 for _, c in Counter(labels).most_common(10)) if labels else 0
    )


def folds_case(labels):
    return gini_by_counting([str(label).lower() for label in labels])


def cuts_labels_short(labels):
    return gini_in_numpy(np.array(labels, dtype="U10"))


def skips_falsy_labels(labels):
    return gini_by_counting([label for label in labels if label != ""])


RIGHT = [
    gini_by_counting,
    gini_in_numpy,
    gini_in_fractions,
    gini_by_terms,
    gini_by_pairs,
    gini_emptying_its_argument,
    gini_with_options,
    gini_by_runs,
]
WRONG = [ignores_rare_classes, ten_commonest, folds_case, cuts_labels_short, skips_falsy_labels]
