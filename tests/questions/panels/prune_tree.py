from fractions import Fraction

import numpy as np


def leaves(tree):
    return leaves(tree["left"]) + leaves(tree["right"]) if isinstance(tree, dict) else [tree]


def counts(tree):
    return [sum(column) for column in zip(*leaves(tree), strict=True)]


def mass(leaf):
    return sum(count * (1 - count / sum(leaf)) for count in leaf)


def cut(tree, alpha, keeps=lambda kept, leaf: kept < leaf, mass=mass, may_prune=lambda t: True):
    rows = sum(counts(tree))

    def cost(t):
        return sum(mass(leaf) / rows + alpha for leaf in leaves(t))

    def go(t):
        if not isinstance(t, dict):
            return t
        t["left"], t["right"] = go(t["left"]), go(t["right"])
        return t if keeps(cost(t), cost(counts(t))) or not may_prune(t) else counts(t)

    return go(tree)


def in_place(tree, alpha):
    return cut(tree, alpha)


def with_isclose(tree, alpha):
    return cut(tree, alpha, lambda kept, leaf: kept < leaf and not np.isclose(kept, leaf))


def with_a_guard_and_a_margin(tree, alpha):
    def guarded(leaf):
        return sum(leaf) * (1 - np.sum((np.array(leaf) / (sum(leaf) + 1e-12)) ** 2))

    return cut(tree, alpha, lambda kept, leaf: kept < leaf - 1e-9, guarded)


def by_trying_all(tree, alpha):
    rows = sum(counts(tree))

    def options(t):
        if not isinstance(t, dict):
            return [t]
        pairs = [(a, b) for a in options(t["left"]) for b in options(t["right"])]
        return [tuple(counts(t)), *(t | {"left": a, "right": b} for a, b in pairs)]

    def cost(t):
        purity = sum(Fraction(sum(c * c for c in leaf), sum(leaf) * rows) for leaf in leaves(t))
        return len(leaves(t)) * Fraction(alpha) - purity, len(leaves(t))

    return min(options(tree), key=cost)


def by_weakest_links(tree, alpha):
    def links(parent, side):
        if not isinstance(t := parent[side], dict):
            return []
        strength = (mass(counts(t)) - sum(map(mass, leaves(t)))) / rows / (len(leaves(t)) - 1)
        return [(strength, parent, side), *links(t, "left"), *links(t, "right")]

    top, rows = {"root": tree}, sum(counts(tree))
    while weak := [link for link in links(top, "root") if link[0] <= alpha]:
        _, parent, side = min(weak, key=lambda link: link[0])
        parent[side] = counts(parent[side])
    return top["root"]


def with_a_coarse_margin(tree, alpha):
    return cut(tree, alpha, lambda kept, leaf: kept < leaf - 1e-6)


def rounds_the_costs(tree, alpha):
    return cut(tree, alpha, lambda kept, leaf: round(kept, 4) < round(leaf, 4))


def prunes_twigs_only(tree, alpha):
    return cut(tree, alpha, may_prune=lambda t: len(leaves(t)) == 2)


def spares_the_root(tree, alpha):
    return cut(tree, alpha, may_prune=lambda t: t is not tree)


def alpha_zero_prunes_nothing(tree, alpha):
    return cut(tree, alpha) if alpha else tree


def two_classes_only(tree, alpha):
    return cut(tree, alpha, mass=lambda leaf: 2 * leaf[0] * (1 - leaf[0] / sum(leaf)))


def ignores_rare_classes(tree, alpha):
    return cut(tree, alpha, mass=lambda leaf: mass([c for c in leaf if c > sum(leaf) / 100]))


RIGHT = [in_place, with_isclose, with_a_guard_and_a_margin, by_trying_all, by_weakest_links]
WRONG = [
    with_a_coarse_margin,
    rounds_the_costs,
    prunes_twigs_only,
    spares_the_root,
    alpha_zero_prunes_nothing,
    two_classes_only,
    ignores_rare_classes,
]
