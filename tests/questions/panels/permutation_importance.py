from fractions import Fraction

import numpy as np


def mse(forest, table, y):
    stumps = [np.where(table[:, j] <= s, a, b) for j, s, a, b in forest]
    return ((np.mean(stumps, axis=0) - y) ** 2).mean()


def square_expanded(forest, table, y):
    p = sum(np.where(table[:, j] <= s, a, b) / len(forest) for j, s, a, b in forest)
    return (p @ p - 2 * p @ y + np.dot(y, y)) / (len(y) + 1e-12)


def in_numpy(forest, X, y, orders, loss=mse, mean=np.mean, dtype=float):
    losses = np.zeros((len(orders), len(X[0])))
    for n, j in np.ndindex(losses.shape):
        table = np.array(X, dtype)
        table[:, j] = table[orders[n], j]
        losses[n, j] = loss(forest, table, y)
    return mean(losses, axis=0) - loss(forest, np.array(X, dtype), y)


def with_the_square_expanded(forest, X, y, orders):
    return in_numpy(forest, X, y, orders, square_expanded)


def in_fractions(forest, X, y, orders):
    def loss(moved, order):
        sums = [
            sum(Fraction(a if X[k if j == moved else i][j] <= s else b) for j, s, a, b in forest)
            for i, k in enumerate(order)
        ]
        return sum((s / len(forest) - Fraction(t)) ** 2 for s, t in zip(sums, y, strict=True))

    size = len(y) * len(orders)
    return [sum(loss(j, o) - loss(-1, o) for o in orders) / size for j in range(len(X[0]))]


def on_one_long_table(forest, X, y, orders):
    for j in range(len(X[0])):
        table = np.array(X * len(orders))
        table[:, j] = table[np.concatenate(orders), j]
        yield mse(forest, table, y * len(orders)) - mse(forest, np.array(X), y)


def restoring_the_column(forest, X, y, orders, afresh=True):
    table, rises = np.array(X), [0] * len(X[0])
    before = mse(forest, table, y)
    for j in {stump[0] for stump in forest}:
        column = table[:, j].copy()
        for order in orders:
            table[:, j] = (column if afresh else table[:, j])[order]
            rises[j] += (mse(forest, table, y) - before) / len(orders)
        table[:, j] = column
    return rises


def shuffles_pile_up(forest, X, y, orders):
    return restoring_the_column(forest, X, y, orders, afresh=False)


def median_rise(forest, X, y, orders):
    return in_numpy(forest, X, y, orders, mean=np.median)


def type_taken_from_the_first_value(forest, X, y, orders):
    return in_numpy(forest, X, y, orders, dtype=type(X[0][0]))


def margin_at_the_threshold(forest, X, y, orders):
    return in_numpy([(j, s + 1e-7, a, b) for j, s, a, b in forest], X, y, orders)


def five_orders_at_most(forest, X, y, orders):
    return in_numpy(forest, X, y, orders[:5])


def repeated_orders_count_once(forest, X, y, orders):
    return in_numpy(forest, X, y, np.unique(orders, axis=0))


def small_rises_dropped(forest, X, y, orders):
    return [rise * (abs(rise) > 1e-6) for rise in in_numpy(forest, X, y, orders)]


RIGHT = [in_numpy, with_the_square_expanded, in_fractions, on_one_long_table, restoring_the_column]
WRONG = [
    shuffles_pile_up,
    median_rise,
    type_taken_from_the_first_value,
    margin_at_the_threshold,
    five_orders_at_most,
    repeated_orders_count_once,
    small_rises_dropped,
]
