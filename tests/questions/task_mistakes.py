"""Typical mistakes in the tasks of `trees`, written apart from the questions' own."""

import math
from collections import Counter
from itertools import pairwise
from statistics import mode

import numpy as np

from tests.questions.panels.best_split import gini, midpoints, score, sides, split_by_min
from tests.questions.panels.knn_predict import knn_by_counter, nearest, squared


def unless(condition, result, otherwise):
    return lambda *args: (result if condition(*args) else otherwise)(*args)


def with_no_split(result):
    return unless(lambda xs, ys: len(set(xs)) == 1, result, split_by_min)


def best_of(found, ys):
    return min(found, key=lambda pair: pair[1], default=(None, gini(ys)))


def data_values(xs, ys):
    return best_of([(x, score(xs, ys, x)) for x in sorted(set(xs))[:-1]], ys)


def every_cut(xs, ys):
    xs, ys = zip(*sorted(zip(xs, ys, strict=True)), strict=True)
    cuts = range(1, len(xs))
    return best_of([((xs[i - 1] + xs[i]) / 2, score(range(len(xs)), ys, i - 1)) for i in cuts], ys)


def unsorted_midpoints(xs, ys):
    return best_of(
        [((a + b) / 2, score(xs, ys, (a + b) / 2)) for a, b in pairwise(xs) if a != b], ys
    )


def unweighted(divisor):
    return lambda xs, ys: best_of(
        [(t, sum(map(gini, sides(xs, ys, t))) / divisor) for t in midpoints(xs)], ys
    )


def largest_gain(xs, ys):
    gains = [(t, gini(ys) - score(xs, ys, t)) for t in midpoints(xs)]
    return max(gains, key=lambda pair: pair[1], default=(None, 0))


def voting(choose):
    return lambda X, y, x, k: choose(nearest(X, y, x, k))


def measuring(distance):
    return lambda X, y, x, k: mode(nearest(X, y, x, k, distance))


def first_in_training(X, y, x, k):
    return mode(y[i] for i in sorted(nearest(X, range(len(X)), x, k)))


def nearest_on_a_tie(labels):
    top = Counter(labels).most_common(2)
    return labels[0] if len(top) == 2 and top[0][1] == top[1][1] else top[0][0]


def partition_at_k(X, y, x, k):
    rows = np.argpartition([squared(p, x) for p in X], k)[:k]
    return knn_by_counter([X[i] for i in rows], [y[i] for i in rows], x, k)


def by_inverse_distance(X, y, x, k):
    votes = Counter()
    for i in nearest(X, range(len(X)), x, k):
        votes[y[i]] += 1 / (squared(X[i], x) ** 0.5 + 1e-5)
    return votes.most_common(1)[0][0]


def through_a_dict(X, y, x, k):
    labels = dict(zip([squared(p, x) for p in X], y, strict=True))
    return mode(labels[sorted(labels)[i]] for i in range(k))


def two_shares(labels):
    p = labels.count(1) / len(labels)
    return 1 - p**2 - (1 - p) ** 2


def bins(labels):
    return 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()


def guarded(function):
    return lambda labels: function(labels) if labels else 0


WRONG = {
    "gini": [
        ("class_one_against_the_rest", guarded(two_shares)),
        ("labels_added_up", guarded(lambda y: 2 * sum(y) / len(y) * (1 - sum(y) / len(y)))),
        ("fixed_labels", guarded(lambda y: 1 - (y.count(0) ** 2 + y.count(1) ** 2) / len(y) ** 2)),
        ("labels_in_bins", guarded(bins)),
        ("empty_gives_one", lambda y: 1 - sum((y.count(c) / len(y)) ** 2 for c in set(y))),
        ("empty_divides_by_zero", lambda y: sum(a != b for a in y for b in y) / len(y) ** 2),
        ("one_term", guarded(lambda y: y.count(1) / len(y) * y.count(0) / len(y))),
        ("last_row_dropped", lambda y: gini([y[i] for i in range(len(y) - 1)])),
    ],
    "best_split": [
        ("no_split_scores_zero", with_no_split(lambda xs, ys: [None, 0.0])),
        ("no_split_scores_infinity", with_no_split(lambda xs, ys: (None, np.inf))),
        ("threshold_for_equal_values", with_no_split(lambda xs, ys: (xs[0], gini(ys)))),
        (
            "needs_a_gain",
            unless(lambda xs, ys: len(set(ys)) == 1, lambda xs, ys: (None, 0), split_by_min),
        ),
        ("returns_the_gain", largest_gain),
        ("negated_score", lambda xs, ys: (split_by_min(xs, ys)[0], -split_by_min(xs, ys)[1])),
        ("value_for_midpoint", data_values),
        ("cuts_between_equal_values", every_cut),
        (
            "last_tie_wins",
            lambda xs, ys: best_of([(t, score(xs, ys, t)) for t in midpoints(xs)[::-1]], ys),
        ),
        ("unweighted_children", unweighted(2)),
        ("children_added_up", unweighted(1)),
        ("midpoints_of_unsorted_values", unsorted_midpoints),
    ],
    "knn_predict": [
        ("tie_to_smallest_label", voting(lambda labels: mode(sorted(labels)))),
        ("tie_to_largest_label", voting(lambda y: max((y.count(c), c) for c in y)[1])),
        ("tie_in_set_order", voting(lambda y: sorted(set(y), key=lambda c: -y.count(c))[0])),
        ("tie_in_training_order", first_in_training),
        ("tie_to_nearest_point", voting(nearest_on_a_tie)),
        ("integer_labels_only", voting(lambda labels: np.bincount(labels).argmax())),
        ("two_dimensions_only", measuring(lambda p, q: math.hypot(p[0] - q[0], p[1] - q[1]))),
        ("needs_a_spare_point", partition_at_k),
        ("weighted_vote", by_inverse_distance),
        ("manhattan", measuring(lambda p, q: np.abs(np.subtract(p, q)).sum())),
        ("square_of_the_sum", measuring(lambda p, q: np.sqrt(np.subtract(p, q).sum() ** 2))),
        ("keyed_by_distance", through_a_dict),
    ],
}
