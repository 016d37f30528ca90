import math

import numpy as np
from scipy.spatial.distance import cdist


def by_norm(A, B):
    return np.linalg.norm(A[:, None] - B[None], axis=-1)


def by_clipped_products(A, B):
    squares = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B) - 2 * A @ B.T
    return np.sqrt(np.maximum(squares, 0))


def row_by_row(A, B):
    return [np.sqrt(((B - a) ** 2).sum(axis=1)) for a in A]


def column_by_column(A, B):
    return sum(np.subtract.outer(a, b) ** 2 for a, b in zip(A.T, B.T, strict=True)) ** 0.5


def by_scipy(A, B):
    return cdist(A, B)


def by_math(A, B):
    return [[math.dist(a, b) for b in B] for a in A]


def in_single_precision(A, B):
    return by_norm(np.float32(A), np.float32(B))


def guard_under_the_root(A, B):
    return np.sqrt(by_norm(A, B) ** 2 + 1e-8)


def two_coordinates_only(A, B):
    return by_norm(A[:, :2], B[:, :2])


def squeezed(A, B):
    return by_norm(A, B).squeeze()


def zero_diagonal(A, B):
    distances = by_norm(A, B)
    np.fill_diagonal(distances, 0)
    return distances


def mean_of_squares(A, B):
    return np.sqrt(((A[:, None] - B) ** 2).mean(axis=2))


RIGHT = [by_norm, by_clipped_products, row_by_row, column_by_column]
FORBIDDEN = [by_scipy, by_math]
WRONG = [
    in_single_precision,
    guard_under_the_root,
    two_coordinates_only,
    squeezed,
    zero_diagonal,
    mean_of_squares,
]
