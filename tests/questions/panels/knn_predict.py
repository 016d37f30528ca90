import heapq
import math
from collections import Counter, defaultdict
from fractions import Fraction
from statistics import fmean, mode, multimode

import numpy as np


def squared(p, q):
    return sum((a - b) ** 2 for a, b in zip(p, q, strict=True))


def nearest(X, y, x, k, distance=squared):
    return [label for _, label in sorted(zip([distance(p, x) for p in X], y, strict=True))[:k]]


def knn_by_counter(X, y, x, k):
    return Counter(nearest(X, y, x, k)).most_common(1)[0][0]


def knn_in_fractions(X, y, x, k):
    return mode(nearest([tuple(map(Fraction, p)) for p in X], y, tuple(map(Fraction, x)), k))


def knn_in_numpy(X, y, x, k):
    labels = np.array(y)[np.argsort(np.linalg.norm(np.array(X) - x, axis=1))[:k]]
    return labels[(labels[:, None] == labels).sum(1).argmax()]


def knn_by_partition(X, y, x, k):
    distances = ((np.array(X) - x) ** 2).sum(1)
    return mode(y[i] for i in sorted(np.argpartition(distances, k - 1)[:k], key=distances.item))


def knn_by_heap(X, y, x, k, p=2):
    def distance(i):
        return sum(abs(a - b) ** p for a, b in zip(X[i], x, strict=True)) ** (1 / p)

    return mode(y[i] for i in heapq.nsmallest(k, reversed(range(len(X))), key=distance))


def knn_removing_rows(X, y, x, k):
    labels = []
    for _ in range(k):
        row = X.index(min(X, key=lambda p: math.dist(p, x)))
        print(X.pop(row))
        labels.append(y.pop(row))
    return mode(labels)


def knn_by_class(X, y, x, k):
    found = defaultdict(list)
    for distance, label in sorted(zip([math.dist(p, x) for p in X], y, strict=True))[:k]:
        found[label].append(distance)
    return max(found, key=lambda label: (len(found[label]), -min(found[label]), label))


def knn_by_expanded_square(X, y, x, k):
    X, x = np.array(X, float), np.array(x, float)
    distances = np.sqrt((X**2).sum(1) - 2 * X @ x + x @ x)
    return mode(y[i] for i in np.argsort(distances)[:k])


def knn_with_a_margin(X, y, x, k):
    left, labels = {i: squared(p, x) for i, p in enumerate(X)}, []
    for _ in range(k):
        least = min(left.values())
        row = max(i for i in left if math.isclose(left[i], least, rel_tol=1e-5, abs_tol=1e-8))
        labels.append(y[row])
        del left[row]
    return mode(labels)


def rounds_distances(X, y, x, k):
    return mode(y[i] for i in np.argsort([round(math.dist(p, x), 4) for p in X], kind="stable")[:k])


def in_single_precision(X, y, x, k):
    return knn_in_numpy(np.float32(X), y, np.float32(x), k)


def ignores_far_points(X, y, x, k):
    return mode(y[i] for i in np.argsort([min(squared(p, x), 1e9) for p in X])[:k])


def first_ten_coordinates(X, y, x, k):
    return knn_by_counter([p[:10] for p in X], y, x[:10], k)


def at_most_fifty_votes(X, y, x, k):
    return knn_by_counter(X, y, x, min(k, 50))


def skips_the_point_itself(X, y, x, k):
    rows = [i for i in np.argsort([squared(p, x) for p in X]) if X[i] != x]
    return mode(y[i] for i in rows[:k])


def tie_to_least_mean_distance(X, y, x, k):
    rows = nearest(X, range(len(X)), x, k)
    leaders = multimode(y[i] for i in rows)
    return min(leaders, key=lambda c: fmean(math.dist(X[i], x) for i in rows if y[i] == c))


def tie_to_fewer_neighbours(X, y, x, k):
    labels = nearest(X, y, x, k)
    while len(multimode(labels)) > 1:
        labels.pop()
    return mode(labels)


def skips_falsy_labels(X, y, x, k):
    return mode([label for label in nearest(X, y, x, k) if label != ""] or ["?"])


RIGHT = [
    knn_by_counter,
    knn_in_fractions,
    knn_in_numpy,
    knn_by_partition,
    knn_by_heap,
    knn_removing_rows,
    knn_by_class,
    knn_by_expanded_square,
    knn_with_a_margin,
]
WRONG = [
    rounds_distances,
    in_single_precision,
    ignores_far_points,
    first_ten_coordinates,
    at_most_fifty_votes,
    skips_the_point_itself,
    tie_to_least_mean_distance,
    tie_to_fewer_neighbours,
    skips_falsy_labels,
]
