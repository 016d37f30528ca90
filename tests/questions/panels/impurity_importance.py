from fractions import Fraction

import numpy as np


def counts(tree):
    if not isinstance(tree, dict):
        return tree
    return [a + b for a, b in zip(counts(tree["left"]), counts(tree["right"]), strict=True)]


def gini(leaf):
    return 1 - np.sum((np.array(leaf) / sum(leaf)) ** 2)


def credits(tree, n_features, gini=gini, skips=lambda gain, depth: False):
    totals, stack, rows = [0] * n_features, [(tree, 0)], sum(counts(tree))
    while stack:
        top, depth = stack.pop()
        if isinstance(top, dict):
            stack += [(top["left"], depth + 1), (top["right"], depth + 1)]
            parts = map(counts, (top, top["left"], top["right"]))
            own, left, right = (sum(part) * gini(part) / rows for part in parts)
            if not skips(own - left - right, depth):
                totals[top["feature"]] += own - left - right
    return totals


def shares(totals):
    return [x / sum(totals) for x in totals] if sum(totals) else totals


def with_a_stack(tree, n_features):
    return shares(credits(tree, n_features))


def in_fractions(tree, n_features):
    return shares(credits(tree, n_features, lambda c: 1 - sum(Fraction(x, sum(c)) ** 2 for x in c)))


def with_guards(tree, n_features):
    def guarded(leaf):
        return 1 - sum((count / (sum(leaf) + 1e-12)) ** 2 for count in leaf)

    totals = np.array(credits(tree, n_features, guarded))
    return totals / (totals.sum() + 1e-12)


def skipping_what_is_close_to_zero(tree, n_features):
    return shares(credits(tree, n_features, skips=lambda gain, _: np.isclose(gain, 0)))


def by_distance_between_children(tree, n_features):
    totals = [0] * n_features

    def visit(t):
        if isinstance(t, dict):
            left, right = np.array(counts(t["left"])), np.array(counts(t["right"]))
            m, n = left.sum(), right.sum()
            totals[t["feature"]] += m * n / (m + n) * np.sum((left / m - right / n) ** 2)
            visit(t["left"])
            visit(t["right"])

    visit(tree)
    return tuple(shares(totals))


def skips_small_gains(tree, n_features):
    return shares(credits(tree, n_features, skips=lambda gain, _: gain < 1e-5))


def twenty_levels_at_most(tree, n_features):
    return shares(credits(tree, n_features, skips=lambda _, depth: depth > 20))


def two_classes_only(tree, n_features):
    return shares(credits(tree, n_features, lambda c: gini([c[0], sum(c[1:])])))


def ten_classes_at_most(tree, n_features):
    return shares(credits(tree, n_features, lambda c: 1 - sum((x / sum(c)) ** 2 for x in c[:10])))


def rounds_the_shares(tree, n_features):
    return np.round(with_a_stack(tree, n_features), 6)


def with_a_coarse_guard(tree, n_features):
    totals = np.array(credits(tree, n_features))
    return totals / (totals.sum() + 1e-6)


def lists_used_features_only(tree, n_features):
    return [x for x in with_a_stack(tree, n_features) if x] or [0] * n_features


RIGHT = [
    with_a_stack,
    in_fractions,
    with_guards,
    skipping_what_is_close_to_zero,
    by_distance_between_children,
]
WRONG = [
    skips_small_gains,
    twenty_levels_at_most,
    two_classes_only,
    ten_classes_at_most,
    rounds_the_shares,
    with_a_coarse_guard,
    lists_used_features_only,
]
