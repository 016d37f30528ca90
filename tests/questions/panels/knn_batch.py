import heapq
import math
from collections import Counter

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist


def voted(distances, y, k):
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return [np.bincount(votes).argmax() for votes in np.array(y)[rows]]


def batch_in_loops(X, y, test, k):
    found = []
    for x in test:
        rows = sorted(range(len(X)), key=lambda i: (math.dist(X[i], x), -i))
        counts = Counter(y[i] for i in rows[:k])
        found.append(min(counts, key=lambda c: (-counts[c], c)))
    return found


def batch_in_lean_loops(X, y, test, k):
    found, columns = [], list(zip(*X, strict=True))
    for x in test:
        squares = [0] * len(X)
        for b, column in zip(x, columns, strict=True):
            squares = [s + (a - b) * (a - b) for s, a in zip(squares, column, strict=True)]
        votes = [y[i] for i in heapq.nsmallest(k, range(len(X)), key=squares.__getitem__)]
        found.append(max(sorted(votes), key=votes.count))
    return found


def batch_by_products(X, y, test, k):
    A, B = np.array(test, float), np.array(X, float)
    distances = np.sqrt((A**2).sum(1)[:, None] - 2 * A @ B.T + (B**2).sum(1))
    return np.eye(max(y) + 1)[y][np.argpartition(distances, k - 1)[:, :k]].sum(1).argmax(1)


def batch_by_norms(X, y, test, k):
    found = np.zeros(len(test))
    for row, x in enumerate(test):
        order = np.lexsort((y, np.linalg.norm(np.subtract(X, x), axis=1)))
        classes, counts = np.unique(np.take(y, order[:k]), return_counts=True)
        found[row] = classes[counts.argmax()]
    return found


def batch_by_broadcasting(X, y, test, k):
    return voted(np.linalg.norm(np.array(test)[:, None] - np.array(X), axis=2), y, k)


def batch_row_by_row(X, y, test, k):
    X = np.array(X)
    return voted([np.sqrt(((X - x) ** 2).sum(axis=1)) for x in test], y, k)


def batch_with_rounding_guard(X, y, test, k):
    return voted(cdist(test, X, "sqeuclidean").round(9), y, k)


def batch_from_a_tree(X, y, test, k):
    rows = KDTree(X).query(test, [*range(1, k + 1)])[1]
    return [np.bincount(votes).argmax() for votes in np.array(y)[rows]]


def rounds_distances(X, y, test, k):
    return voted(cdist(test, X).round(4), y, k)


def in_single_precision(X, y, test, k):
    return voted(cdist(np.float32(test), np.float32(X)), y, k)


def classes_in_bytes(X, y, test, k):
    return voted(cdist(test, X), np.array(y).astype(np.uint8), k)


def classes_compared_as_text(X, y, test, k):
    ballots = np.array(y)[np.argsort(cdist(test, X))[:, :k]].tolist()
    return [max(sorted(votes, key=str), key=votes.count) for votes in ballots]


def forgets_the_last_chunk(X, y, test, k):
    return voted(cdist(test[: len(test) // 128 * 128 or None], X), y, k)


def skips_equal_points(X, y, test, k):
    distances = cdist(test, X)
    return voted(np.where(distances == 0, np.inf, distances), y, k)


def all_within_the_radius(X, y, test, k):
    return [np.bincount(np.array(y)[d <= np.sort(d)[k - 1]]).argmax() for d in cdist(test, X)]


def takes_the_type_of_the_training_points(X, y, test, k):
    return voted(cdist(np.array(test).astype(np.array(X).dtype), X), y, k)


RIGHT = [batch_by_products, batch_by_broadcasting, batch_row_by_row]
FORBIDDEN = [batch_in_loops, batch_with_rounding_guard, batch_from_a_tree]
SLOW = [batch_in_lean_loops, batch_by_norms]
WRONG = [
    rounds_distances,
    in_single_precision,
    classes_in_bytes,
    classes_compared_as_text,
    forgets_the_last_chunk,
    skips_equal_points,
    all_within_the_radius,
    takes_the_type_of_the_training_points,
]
