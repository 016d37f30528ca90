import random
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    train_test_split,
)
from sklearn.preprocessing import TargetEncoder

from tests.questions.proving import marks, sheet, verdicts


def lost(function, code, secret):
    """The checks that `code` fails, each with the name of its mistake."""
    found = marks("ex7", code, function, secret)
    return {check: mark.get("mistake") for check, mark in found.items() if not mark["score"]}


def library_encoder(folds):
    def encode(categories, labels, train):
        x, y = np.array(categories)[:, None], np.array(labels)
        encoder = TargetEncoder(cv=folds)
        fitted = encoder.fit_transform(x[train], y[train]).ravel()
        codes = encoder.transform(x).ravel()
        codes[train] = fitted
        return codes

    return encode


def shuffled_ordered(categories, labels, train):
    prior, seen, codes = fmean(labels[i] for i in train), {}, {}
    for i in random.sample(train, len(train)):
        codes[i] = fmean(seen.get(categories[i], [prior]))
        seen.setdefault(categories[i], []).append(labels[i])
    return [codes.get(i, fmean(seen.get(c, [prior]))) for i, c in enumerate(categories)]


def means(categories, labels, rows, prior=None, fewest=1):
    seen = {}
    for i in rows:
        seen.setdefault(categories[i], []).append(labels[i])
    prior = fmean(labels[i] for i in rows) if prior is None else prior
    return [fmean(seen[c]) if len(seen.get(c, ())) >= fewest else prior for c in categories]


def cross_fitted(k, prior=lambda labels: None):
    def encode(categories, labels, train):
        codes = pd.Series(means(categories, labels, train, prior(labels)))
        for rest, fold in KFold(k, shuffle=True).split(train):
            rest, fold = np.array(train)[rest], np.array(train)[fold]
            codes[fold] = np.array(means(categories, labels, rest, prior(labels)))[fold]
        return codes

    return encode


def leave_one_out(categories, labels, train):
    return [
        means(categories, labels, [j for j in train if j != i])[i] for i in range(len(categories))
    ]


def library_folds(n, k, groups, times):
    if times is not None:
        order = np.argsort(times)
        return [(order[a], order[b]) for a, b in TimeSeriesSplit(k).split(order)]
    if groups is not None:
        return GroupKFold(k).split(np.zeros(n), groups=groups)
    return KFold(k, shuffle=True).split(np.zeros(n))


def time_blocks(n, k, groups, times):
    if times is None:
        return library_folds(n, k, groups, None)
    blocks = np.array_split(np.argsort(times), k + 2)
    return [(np.concatenate(blocks[: j + 1]), blocks[j + 2]) for j in range(k)]


def remainders(n, k, groups, times):
    if times is not None:
        ranks = pd.Series(times).rank().to_numpy()
        blocks = pd.qcut(ranks, k + 1, labels=False)
        return [(np.flatnonzero(blocks == j), np.flatnonzero(blocks == j + 1)) for j in range(k)]
    fold = np.array(groups or np.random.permutation(n)) % k
    return [(np.flatnonzero(fold != j), np.flatnonzero(fold == j)) for j in range(k)]


def best(score, settings, rows, splitter=None):
    rows, splitter = np.array(rows), splitter or KFold(2)

    def mean(s):
        return fmean(score(s, train=rows[a], valid=rows[b]) for a, b in splitter.split(rows))

    return max(settings, key=mean)


def hold_out(splitter):
    def tune(score, settings, n):
        rest, test = train_test_split(np.arange(n))
        return score(best(score, settings, rest, splitter), rest, test)

    return tune


def three_parts(score, settings, n):
    train, valid, test = range(n - 16), range(n - 16, n - 8), range(n - 8, n)
    return [score(max(settings, key=lambda s: score(s, train, valid)), train, test)]


def nested(outer, refit=False):
    def tune(score, settings, n):
        folds = list(outer.split(range(n)))
        chosen = [best(score, settings, rest) for rest, _ in folds]
        scores = np.array([score(s, *fold) for s, fold in zip(chosen, folds, strict=True)])
        if refit:
            best(score, settings, range(n), outer)
        return scores

    return tune


def halving(score, settings, n):
    rest, test = train_test_split(range(n))
    while len(settings) > 1:
        train, valid = train_test_split(rest)
        train = random.choices(train, k=len(train))
        settings = sorted(settings, key=lambda s: -score(s, train, valid))[: len(settings) // 2]
    score(settings[0], rest, rest)  # to see how much it overfits
    return [score(settings[0], rest, test)]


def best_mean(score, settings, n):
    folds = list(KFold(3).split(range(20)))
    scores = {s: fmean(score(s, *fold) for fold in folds) for s in settings}
    score(max(scores, key=scores.get), range(20), range(20, n))
    return [max(scores.values())]


def second_thoughts(score, settings, n):
    rest, test = range(20), range(20, n)
    chosen = best(score, settings, rest)
    return [max(score(s, rest, test) for s in (chosen, settings[0]))]


def chosen_on_all_rows(score, settings, n):
    chosen = best(score, settings, range(n))
    return [score(chosen, *fold) for fold in KFold(3).split(range(n))]


def takes_the_worst(score, settings, n):
    return hold_out(None)(lambda *a, **k: score(*a, **k) * (-1 if k else 1), settings, n)


SOUND = {
    "TargetEncoder": ("target_encode", library_encoder(5)),
    "two folds": ("target_encode", cross_fitted(2)),
    "ten folds": ("target_encode", cross_fitted(10)),
    "shuffled ordered": ("target_encode", shuffled_ordered),
    "library splitters": ("make_folds", library_folds),
    "a gap in time": ("make_folds", time_blocks),
    "remainders and quantiles": ("make_folds", remainders),
    "halving on bootstraps": ("tune", halving),
    "hold-out": ("tune", hold_out(KFold(3))),
    "new folds for each setting": ("tune", hold_out(KFold(3, shuffle=True))),
    "forward inner folds": ("tune", hold_out(TimeSeriesSplit(3))),
    "train, valid, test": ("tune", three_parts),
    "nested": ("tune", nested(KFold(3))),
    "nested, then a last search": ("tune", nested(KFold(3), refit=True)),
    "repeated hold-out": ("tune", nested(ShuffleSplit(3, test_size=0.25))),
}
FLAWED = {
    "training means": ("target_encode", means, {"own_label": "own_label_in_code"}),
    "training means of large categories": (
        "target_encode",
        lambda *args: means(*args, fewest=5),
        {"own_label": "own_label_in_code"},
    ),
    "leave one out": ("target_encode", leave_one_out, {"own_label": "leave_one_out"}),
    "cross-fitted on all rows": (
        "target_encode",
        lambda c, y, train: cross_fitted(5)(c, y, list(range(len(c)))),
        {"held_out_labels": "encoded_on_all_rows"},
    ),
    "fallback from all rows": (
        "target_encode",
        cross_fitted(5, prior=fmean),
        {"unseen_categories": "fallback_from_all_rows"},
    ),
    "groups ignored": (
        "make_folds",
        lambda n, k, groups, times: library_folds(n, k, None, times),
        {"grouped_rows": "random_folds_over_groups"},
    ),
    "rows taken as sorted": (
        "make_folds",
        lambda n, k, groups, times: library_folds(n, k, groups, times and sorted(times)),
        {"timed_rows": "trained_on_the_future"},
    ),
    "best mean": ("tune", best_mean, {"fresh_score": "selection_maximum"}),
    "best score, and the test rows unused": (
        "tune",
        lambda score, settings, n: [max(score(s, range(12), range(12, 24)) for s in settings)],
        {"fresh_score": "selection_maximum"},
    ),
    "a setting left out": (
        "tune",
        lambda score, settings, n: three_parts(score, settings[:-1], n),
        {"fresh_score": "no_search"},
    ),
    "chosen by training scores": (
        "tune",
        lambda score, *given: three_parts(
            lambda s, a, b: score(s, a, a if b[0] == len(a) else b), *given
        ),
        {"fresh_score": "scored_on_training_rows"},
    ),
    "refitted on the test rows": (
        "tune",
        lambda score, settings, n: [
            score(best(score, settings, range(20)), range(n), range(20, n))
        ],
        {"final_rows_unseen": "scored_on_training_rows"},
    ),
    "best outer fold": (
        "tune",
        lambda *args: max(nested(KFold(3))(*args)),
        {"no_retuning": "retuned_after_test"},
    ),
    "retuned": ("tune", second_thoughts, {"no_retuning": "retuned_after_test"}),
    "worst outer fold dropped": (
        "tune",
        lambda *args: sorted(nested(KFold(3))(*args))[1:],
        {"no_retuning": "retuned_after_test"},
    ),
    "not nested": ("tune", chosen_on_all_rows, {"final_rows_unseen": "final_rows_in_search"}),
    "worst setting": ("tune", takes_the_worst, {"fresh_score": "not_the_best"}),
}


@pytest.mark.parametrize("design", SOUND)
def test_a_sound_design_gets_full_marks(design, secrets):
    for secret in secrets:
        assert lost(*SOUND[design], secret) == {}


@pytest.mark.parametrize("design", FLAWED)
def test_a_flaw_loses_its_own_points_and_is_named(design, secrets):
    function, code, wanted = FLAWED[design]
    for secret in secrets:
        assert lost(function, code, secret) == wanted


@pytest.mark.parametrize(
    ("function", "code"),
    [
        ("target_encode", lambda c, y, train: [0.5] * len(c)),
        ("target_encode", lambda c, y, train: y),
        ("target_encode", lambda c, y, train: [c.count(x) for x in c]),
        ("target_encode", lambda c, y, train: means(c, y, range(len(c)))),
        ("make_folds", lambda n, k, *_: [([], [])] * k),
        ("make_folds", lambda n, k, *_: [([-1], [n])] * k),
        ("make_folds", lambda n, k, *_: library_folds(n, k, None, None)),
        ("tune", lambda score, settings, n: [score(settings[0], range(20), range(20, n))]),
        ("tune", lambda score, settings, n: [max(score(s, [0], [1]) for s in settings)]),
        ("tune", lambda score, settings, n: [max(score(s, [0], range(1, n)) for s in settings)]),
        ("tune", lambda score, settings, n: [score({}, [[0]], "rows")]),
    ],
)
def test_repairing_nothing_earns_nothing(function, code):
    assert not any(mark["score"] for mark in marks("ex7", code, function).values())


def test_the_mean_of_the_outer_scores_counts_as_the_scores():
    assert lost("tune", lambda *args: fmean(nested(KFold(3))(*args)), "secret") == {}


def test_the_repair_for_random_folds_follows_the_scenario(seeds):
    met = set()
    for seed in seeds:
        variant = sheet("ex7", seed)
        prompt = variant.exercise.parts[0].prompt(variant)
        repair = "Validate on later" if variant["timed"] else f"Keep each {variant['unit']}"
        assert f"**{variant['repairs'][2]}.** {repair}" in prompt
        met.add(variant["timed"])
    assert met == {False, True}


def test_one_letter_for_every_practice_earns_nothing():
    for letter in "abcdefgh":
        answer = dict.fromkeys(range(1, 6), letter)
        assert verdicts("ex7", ex7_repairs=answer) == {"ex7_repairs": "wrong"}
