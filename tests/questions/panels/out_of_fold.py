import numpy as np
import pandas as pd


def with_masks(fit_predict, xs, ys, folds, kind=np.float32, start=0):
    x, y, column = np.array(xs, float), np.array(ys, float), np.zeros(len(xs), kind)
    for fold in np.unique(folds)[start:]:
        held = np.array(folds) == fold
        column[held] = fit_predict(x[~held], y[~held], x[held])
    return column


def predicts_all_and_picks(fit_predict, xs, ys, folds):
    def fitted_without(fold):
        rows = [i for i, other in enumerate(folds) if other != fold]
        return fit_predict([xs[i] for i in rows], [ys[i] for i in rows], xs)

    full = {fold: fitted_without(fold) for fold in set(folds)}
    return [full[fold][i] for i, fold in enumerate(folds)]


def with_queues(fit_predict, xs, ys, folds, tidy=sorted):
    rows, queues = list(zip(xs, ys, folds, strict=True)), []
    for fold in range(max(folds) + 1):
        train = tidy((x, y) for x, y, other in rows if other != fold)
        held = [x for x, _, other in rows if other == fold]
        queues.append(iter(fit_predict(*zip(*train, strict=True), held)))
    return tuple(next(queues[fold]) for fold in folds)


def with_a_frame(fit_predict, xs, ys, folds):
    frame = pd.DataFrame({"x": xs, "y": ys, "fold": folds})
    pieces = []
    for _, held in frame.groupby("fold"):
        train = frame.drop(held.index)
        pieces.append(pd.Series(fit_predict(train.x, train.y, held.x), held.index))
    return pd.concat(pieces).sort_index()


def by_fold_and_input(fit_predict, xs, ys, folds, key=lambda fold, x: (fold, x)):
    found = {}
    for fold in set(folds):
        train = [i for i in range(len(xs)) if folds[i] != fold]
        held = list({x for x, other in zip(xs, folds, strict=True) if other == fold})
        made = fit_predict([xs[i] for i in train], [ys[i] for i in train], held)
        found |= {key(fold, x): y for x, y in zip(held, made, strict=True)}
    return [found[key(fold, x)] for fold, x in zip(folds, xs, strict=True)]


def by_input_alone(*given):
    return by_fold_and_input(*given, key=lambda fold, x: x)


def by_rounded_input(*given):
    return by_fold_and_input(*given, key=lambda fold, x: (fold, round(x, 6)))


def equal_rows_merged(*given):
    return with_queues(*given, tidy=set)


def one_target_an_input(*given):
    return with_queues(*given, tidy=lambda rows: dict(rows).items())


def zero_targets_dropped(*given):
    return with_queues(*given, tidy=lambda rows: [row for row in rows if row[1]])


def first_hundred_rows(*given):
    return with_queues(*given, tidy=lambda rows: list(rows)[:100])


def column_like_the_targets(fit_predict, xs, ys, folds):
    return with_masks(fit_predict, xs, ys, folds, kind=np.array(ys).dtype)


def folds_from_one(*given):
    return with_masks(*given, start=1)


def ten_folds_at_most(fit_predict, xs, ys, folds):
    return with_queues(fit_predict, xs, ys, [fold % 10 for fold in folds])


def rounded(*given):
    return [round(y, 6) for y in with_queues(*given)]


def never_negative(*given):
    return np.maximum(with_queues(*given), 0)


RIGHT = [with_masks, predicts_all_and_picks, with_queues, with_a_frame, by_fold_and_input]
WRONG = [
    by_input_alone,
    by_rounded_input,
    equal_rows_merged,
    one_target_an_input,
    zero_targets_dropped,
    first_hundred_rows,
    column_like_the_targets,
    folds_from_one,
    ten_folds_at_most,
    rounded,
    never_negative,
]
