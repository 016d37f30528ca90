import numpy as np
import pandas as pd


def descend(tree, row, goes_left=lambda x, s: x <= s, levels=99):
    if not isinstance(tree, dict):
        return tree
    if not levels:
        return 0
    side = "left" if goes_left(row[tree["feature"]], tree["threshold"]) else "right"
    return descend(tree[side], row, goes_left, levels - 1)


def recursively(tree, X):
    return tuple(descend(tree, row) for row in X)


def all_rows_at_once(tree, X):
    if not isinstance(tree, dict):
        return np.full(len(X), float(tree))
    left, right = (all_rows_at_once(tree[side], X) for side in ("left", "right"))
    return np.where(np.array(X)[:, tree["feature"]] > tree["threshold"], right, left)


def level_by_level(tree, X):
    places = [tree] * len(X)
    while inner := [i for i, place in enumerate(places) if type(place) is dict]:
        for i in inner:
            at = places[i]
            places[i] = [at["left"], at["right"]][X[i][at["feature"]] > at["threshold"]]
    return places


def in_pandas(tree, X):
    return pd.DataFrame(X).apply(lambda row: descend(tree, row), axis=1).tolist()


def by_differences(tree, X):
    return [descend(tree, row, lambda x, s: s - x >= 0) for row in X]


def stops_at_level_25(tree, X):
    return [descend(tree, row, levels=25) for row in X]


def with_a_margin(tree, X):
    return [descend(tree, row, lambda x, s: x <= s + 1e-9) for row in X]


def in_single_precision(tree, X):
    return recursively(tree, np.array(X, dtype=np.float32).tolist())


def zero_is_no_threshold(tree, X):
    return [descend(tree, row, lambda x, s: x <= s if s else True) for row in X]


def classes_in_bytes(tree, X):
    return np.array(recursively(tree, X)).astype(np.int8)


def repeated_rows_once(tree, X):
    return list({row: descend(tree, row) for row in X}.values())


def typed_by_the_first_value(tree, X):
    return recursively(tree, np.array(X).astype(type(X[0][0])))


RIGHT = [recursively, all_rows_at_once, level_by_level, in_pandas, by_differences]
WRONG = [
    stops_at_level_25,
    with_a_margin,
    in_single_precision,
    zero_is_no_threshold,
    classes_in_bytes,
    repeated_rows_once,
    typed_by_the_first_value,
]
