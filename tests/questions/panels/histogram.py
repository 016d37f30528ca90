from fractions import Fraction

import numpy as np


def summed(places, rows, edges, dtype=float):
    bins = np.zeros((len(edges) + 1, 2), dtype=dtype)
    for place, row in zip(places, rows, strict=True):
        bins[place] = bins[place] + row
    return bins


def counting_edges(xs, rows, edges):
    return summed([sum(edge < x for edge in edges) for x in xs], rows, edges)


def by_bincount(xs, rows, edges):
    places = np.digitize(xs, edges, right=True)
    return np.transpose([np.bincount(places, w, len(edges) + 1) for w in np.transpose(rows)])


def bin_by_bin(xs, rows, edges, far=np.inf):
    return [
        [sum(rows[i][part] for i, x in enumerate(xs) if low < x <= high) for part in (0, 1)]
        for low, high in zip([-far, *edges], [*edges, far], strict=True)
    ]


def by_running_sums(xs, rows, edges):
    order = np.argsort(xs)
    sums = np.cumsum([(0, 0), *np.array(rows)[order]], axis=0)
    return np.diff(sums[[0, *np.searchsorted(np.sort(xs), edges, "right"), -1]], axis=0)


def in_fractions(xs, rows, edges):
    return bin_by_bin(xs, [(Fraction(g), Fraction(h)) for g, h in rows], edges)


def outer_edges_at_1e9(xs, rows, edges):
    return bin_by_bin(xs, rows, edges, far=1e9)


def margin_at_edges(xs, rows, edges):
    return counting_edges(xs, rows, [edge + 1e-9 for edge in edges])


def type_from_first_row(xs, rows, edges):
    return summed(np.searchsorted(edges, xs), rows, edges, np.array(rows[0]).dtype)


def one_row_a_value(xs, rows, edges):
    by_value = dict(zip(xs, rows, strict=True))
    return counting_edges(list(by_value), list(by_value.values()), edges)


def bins_in_one_byte(xs, rows, edges):
    return summed(np.searchsorted(edges, xs).astype(np.uint8), rows, edges)


def no_gradient_is_empty(xs, rows, edges):
    return [(g, h) if g else (0, 0) for g, h in counting_edges(xs, rows, edges)]


def sums_rounded(xs, rows, edges):
    return counting_edges(xs, rows, edges).round(6)


RIGHT = [counting_edges, by_bincount, bin_by_bin, by_running_sums, in_fractions]
WRONG = [
    outer_edges_at_1e9,
    margin_at_edges,
    type_from_first_row,
    one_row_a_value,
    bins_in_one_byte,
    no_gradient_is_empty,
    sums_rounded,
]
