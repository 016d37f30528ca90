from fractions import Fraction
from itertools import pairwise

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor


def midpoints(x):
    return [low + (high - low) / 2 for low, high in pairwise(sorted(set(x)))]


def by_gain(x, r, cuts=midpoints):
    return max(cuts(x), key=lambda s: sum(r[m].sum() ** 2 / int(m.sum()) for m in (x <= s, x > s)))


def by_one_pass_variance(x, r):
    cuts = midpoints(x)
    sides = [(r[x <= s], r[x > s]) for s in cuts]
    errors = [sum(t @ t - t.sum() ** 2 / len(t) for t in pair) / len(r) for pair in sides]
    return cuts[np.isclose(errors, min(errors)).argmax()]


def curve(train, valid, rate, steps, choose=by_gain, dtype=float, mean=np.mean):
    (x, y), (u, v) = np.array(train, dtype).T, np.array(valid, dtype).T
    r, e = y - mean(y), v - mean(y)
    yield mean(e**2)
    for _ in range(steps):
        s = choose(x, r)
        a, b = rate * mean(r[x <= s]), rate * mean(r[x > s])
        r, e = r - np.where(x <= s, a, b), e - np.where(u <= s, a, b)
        yield mean(e**2)


def stopped(losses, patience, beats=lambda new, old: new < old, resets=True):
    best, waited, seen = 0, 0, []
    for step, loss in enumerate(losses):
        seen.append(loss)
        if step == 0 or beats(loss, seen[best]):
            best, waited = step, 0 if resets else waited
        elif (waited := waited + 1) == patience:
            break
    return best, seen


def in_numpy(train, valid, rate, max_steps, patience, choose=by_gain):
    return stopped(curve(train, valid, rate, max_steps, choose), patience)


def with_isclose(train, valid, rate, max_steps, patience):
    losses = curve(train, valid, rate, max_steps, by_one_pass_variance)
    return stopped(losses, patience, lambda new, old: new < old and not np.isclose(new, old))


def in_fractions(train, valid, rate, max_steps, patience):
    train, valid = ([tuple(map(Fraction, row)) for row in rows] for rows in (train, valid))
    return stopped(curve(train, valid, Fraction(rate), max_steps, dtype=object), patience)


def with_decimals_read_exactly(train, valid, rate, max_steps, patience):
    train, valid = ([(str(x), str(y)) for x, y in rows] for rows in (train, valid))
    return in_fractions(train, valid, str(rate), max_steps, patience)


def with_guarded_means(train, valid, rate, max_steps, patience):
    losses = curve(train, valid, rate, max_steps, mean=lambda t: t.sum() / (len(t) + 1e-12))
    return stopped(losses, patience)


def with_scikit_learn(train, valid, rate, max_steps, patience):
    (x, y), (u, v) = np.array(train).T, np.array(valid).T
    model = GradientBoostingRegressor(n_estimators=max_steps, learning_rate=rate, max_depth=1)
    stages = model.fit(np.c_[x], y).staged_predict(np.c_[u])
    return stopped([np.mean((v - p) ** 2) for p in (y.mean(), *stages)], patience)


def wait_never_reset(train, valid, rate, max_steps, patience):
    return stopped(curve(train, valid, rate, max_steps), patience, resets=False)


def least_improvement(train, valid, rate, max_steps, patience):
    return stopped(curve(train, valid, rate, max_steps), patience, lambda a, b: a < b - 1e-6)


def least_relative_improvement(train, valid, rate, max_steps, patience):
    return stopped(curve(train, valid, rate, max_steps), patience, lambda a, b: a < b * 0.999)


def best_of_the_whole_curve(train, valid, rate, max_steps, patience):
    losses = list(curve(train, valid, rate, max_steps))
    return np.argmin(losses), stopped(losses, patience)[1]


def values_in_hash_order(*args):
    def cuts(x):
        return [(a + b) / 2 for a, b in pairwise(set(x.tolist()))]

    return in_numpy(*args, lambda x, r: by_gain(x, r, cuts))


def ten_thresholds(*args):
    return in_numpy(*args, lambda x, r: by_gain(x, r, lambda x: midpoints(x)[:10]))


def threshold_rounded(*args):
    return in_numpy(*args, lambda x, r: round(by_gain(x, r), 5))


def repeated_rows_dropped(train, *rest):
    return in_numpy(list(set(train)), *rest)


RIGHT = [in_numpy, with_isclose, in_fractions, with_decimals_read_exactly, with_guarded_means]
FORBIDDEN = [with_scikit_learn]
WRONG = [
    wait_never_reset,
    least_improvement,
    least_relative_improvement,
    best_of_the_whole_curve,
    values_in_hash_order,
    ten_thresholds,
    threshold_rounded,
    repeated_rows_dropped,
]
