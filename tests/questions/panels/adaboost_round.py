import math
from fractions import Fraction

import numpy as np


def in_numpy(learners, y, weights, choose=np.argmin, guard=lambda error: error):
    margins = np.array(learners) * y
    errors = (1 - margins @ weights) / 2
    best = choose(errors)
    error = guard(errors[best])
    alpha = 0.5 * np.log((1 - error) / error)
    new = weights * np.exp(-alpha * margins[best])
    return best, alpha, new / new.sum()


def with_a_guard(learners, y, weights):
    return in_numpy(learners, y, weights, guard=lambda error: error + 1e-8)


def with_isclose(learners, y, weights):
    return in_numpy(learners, y, weights, lambda e: np.isclose(e, e.min()).argmax())


def in_fractions(learners, y, weights):
    exact = list(map(Fraction, weights))
    missed = [[i for i in range(len(y)) if h[i] != y[i]] for h in learners]
    error, best = min((sum(exact[i] for i in rows), n) for n, rows in enumerate(missed))
    new = [w / 2 / (error if i in missed[best] else 1 - error) for i, w in enumerate(exact)]
    return [best, math.atanh(1 - 2 * error), new]


def raising_only_mistakes(learners, y, weights, margin=1e-9):
    best, least = None, 0.5
    for n, h in enumerate(learners):
        error = 1 - sum(w for w, a, b in zip(weights, h, y, strict=True) if a == b)
        if error < least - margin:
            best, least = n, error
    for i, label in enumerate(y):
        if learners[best][i] != label:
            weights[i] *= (1 - least) / least
    return best, (math.log(1 - least) - math.log(least)) / 2, [w / sum(weights) for w in weights]


def wide_margin(learners, y, weights):
    return raising_only_mistakes(learners, y, weights, 1e-5)


def errors_rounded(learners, y, weights):
    return in_numpy(learners, y, weights, lambda errors: errors.round(5).argmin())


def furthest_from_chance(learners, y, weights):
    return in_numpy(learners, y, weights, lambda errors: abs(errors - 0.5).argmax())


def error_clipped(learners, y, weights):
    return in_numpy(learners, y, weights, guard=lambda error: max(error, 1e-4))


def first_ten_learners(learners, y, weights):
    return in_numpy(learners[:10], y, weights)


def alpha_rounded(learners, y, weights):
    best, alpha, new = in_numpy(learners, y, weights)
    return best, round(alpha, 6), new


def weights_kept_from_zero(learners, y, weights):
    best, alpha, new = in_numpy(learners, y, weights)
    return best, alpha, np.maximum(new, 1e-5)


def tie_to_fewest_mistakes(learners, y, weights):
    counts = (np.array(learners) != y).sum(axis=1)
    return in_numpy(learners, y, weights, lambda errors: np.lexsort((counts, errors))[0])


RIGHT = [in_numpy, with_a_guard, with_isclose, in_fractions, raising_only_mistakes]
WRONG = [
    wide_margin,
    errors_rounded,
    furthest_from_chance,
    error_clipped,
    first_ten_learners,
    alpha_rounded,
    weights_kept_from_zero,
    tie_to_fewest_mistakes,
]
