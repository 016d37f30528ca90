import random
import re
from collections import defaultdict
from statistics import fmean, median

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    train_test_split,
)
from sklearn.preprocessing import TargetEncoder

from tests.questions.proving import calculation, marks, verdicts


@pytest.fixture(autouse=True)
def seeded():
    """The solutions below draw fresh numbers in each call, as unseeded student code does."""
    random.seed(0)
    np.random.seed(0)


def lost(function, code):
    """The checks that `code` fails, each with the name of its mistake."""
    found = marks("ex7", code, function)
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


def means(categories, labels, rows, prior=None, fewest=1, weight=0):
    seen = defaultdict(list)
    for i in rows:
        seen[categories[i]].append(labels[i])
    prior = fmean(labels[i] for i in rows) if prior is None else prior
    known = {c: ys for c, ys in seen.items() if len(ys) >= fewest}
    codes = {c: (sum(ys) + weight * prior) / (len(ys) + weight) for c, ys in known.items()}
    return np.array([codes.get(c, prior) for c in categories])


def cross_fitted(k, prior=lambda labels: None, weight=0, done=lambda folds: folds):
    def encode(categories, labels, train):
        codes = means(categories, labels, train, prior(labels), weight=weight)
        for rest, fold in done(list(KFold(k, shuffle=True).split(train))):
            rest, fold = np.array(train)[rest], np.array(train)[fold]
            codes[fold] = means(categories, labels, rest, prior(labels), weight=weight)[fold]
        return pd.Series(codes)

    return encode


def whole_folds(folds):
    """The rows that `len(train) // 5` leaves over are in no fold."""
    size = min(len(fold) for _, fold in folds)
    return [(rest, fold[:size]) for rest, fold in folds]


def leave_one_out(categories, labels, train):
    codes, table = means(categories, labels, train), pd.Series(labels)[train]
    groups = table.groupby(np.array(categories)[train])
    others = (groups.transform("sum") - table) / (groups.transform("size") - 1)
    codes[train] = others.fillna(table.mean())
    return codes


def in_training_rows(encode, change):
    """Like `encode`, but the training rows get `change(codes, categories, labels, train)`."""

    def changed(categories, labels, train):
        codes = np.array(encode(categories, labels, train))
        codes[train] = np.array(change(codes, categories, labels, train))[train]
        return codes

    return changed


def noisy(encode, spread):
    return in_training_rows(encode, lambda codes, *_: np.random.normal(codes, spread))


def zero_in_a_fold(codes, *_):
    return codes * (np.arange(len(codes)) % 5 > 0)


def counts_of_ones(categories, labels, train):
    sizes = pd.Series(categories).map(pd.Series(categories)[train].value_counts()).fillna(0)
    return cross_fitted(5)(categories, labels, train) * sizes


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


def timed_by(key):
    return lambda n, k, groups, times: library_folds(n, k, groups, times and key(times))


def equal_spans(n, k, groups, times):
    if times is None:
        return library_folds(n, k, groups, None)
    spans = pd.cut(times, k + 1, labels=False)
    return [(np.flatnonzero(spans <= j), np.flatnonzero(spans == j + 1)) for j in range(k)]


def best(score, settings, rows, splitter=None, summary=fmean):
    rows, splitter = np.array(rows), splitter or KFold(2)

    def summed_up(s):
        return summary([score(s, train=rows[a], valid=rows[b]) for a, b in splitter.split(rows)])

    return max(settings, key=summed_up)


def hold_out(splitter, summary=fmean, size=None):
    def tune(score, settings, n):
        rest, test = train_test_split(np.arange(n), test_size=size)
        return score(best(score, settings, rest, splitter, summary), rest, test)

    return tune


def zero_is_no_winner(score, settings, n):
    train, valid, test = np.array_split(np.arange(n), 3)
    winner, top = None, None
    for setting in settings:
        found = score(setting, train, valid)
        if not winner or found > top:
            winner, top = setting, found
    return score(winner, [*train, *valid], test)


def weighted_by_size(score, settings, n):
    rest, test = range(n * 3 // 4), range(n * 3 // 4, n)
    folds = [(rest[1:], rest[:1]), (rest[:1], rest[1:])]
    winner = max(settings, key=lambda s: sum(score(s, a, b) * len(b) for a, b in folds))
    return score(winner, rest, test)


def with_margin(beats):
    def tune(score, settings, n):
        rest, test = range(n * 3 // 4), range(n * 3 // 4, n)
        winner, top = None, -np.inf
        for setting in settings:
            mean = fmean(score(setting, *fold) for fold in KFold(3).split(rest))
            if beats(mean, top):
                winner, top = setting, mean
        return score(winner, rest, test)

    return tune


def three_parts(score, settings, n):
    train, valid, test = range(n // 2), range(n // 2, n - n // 10), range(n - n // 10, n)
    return [score(max(settings, key=lambda s: score(s, train, valid)), train, test)]


def nested(outer, refit=False, summary=fmean):
    def tune(score, settings, n):
        folds = list(outer.split(range(n)))
        chosen = [best(score, settings, rest, summary=summary) for rest, _ in folds]
        scores = np.array([score(s, *fold) for s, fold in zip(chosen, folds, strict=True)])
        if refit:
            best(score, settings, range(n), outer)
        return scores

    return tune


def nested_by_table(choose, inner=None):
    """`choose` turns the table of inner scores, a row for each outer fold, into their winners."""

    def tune(score, settings, n):
        outer, splitter = list(KFold(3, shuffle=True).split(range(n))), inner or KFold(2)

        def mean(s, rest):
            return fmean(score(s, rest[a], rest[b]) for a, b in splitter.split(rest))

        winners = choose(np.array([[mean(s, rest) for s in settings] for rest, _ in outer]))
        return [score(settings[w], *fold) for w, fold in zip(winners, outer, strict=True)]

    return tune


def pooled(table):
    return [table.mean(axis=0).argmax()] * len(table)


def outer_score_counts_a_little(score, settings, n):
    def final(rest, test):
        def blend(s):
            return score(s, rest[::2], rest[1::2]) + score(s, rest, test) / 10

        return score(max(settings, key=blend), rest, test)

    return [final(*fold) for fold in KFold(3).split(range(n))]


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
    "fifty folds": ("target_encode", cross_fitted(50)),
    "fifty noisy folds": ("target_encode", noisy(cross_fitted(50), 0.005)),
    "much noise": ("target_encode", noisy(cross_fitted(5, weight=3), 0.2)),
    "codes of 0 or 1": ("target_encode", lambda *args: cross_fitted(5)(*args).round()),
    "repeated folds": ("target_encode", lambda *a: sum(cross_fitted(5)(*a) for _ in range(5))),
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
    "mean weighted by fold size": ("tune", weighted_by_size),
    "a margin of 1e-9": ("tune", with_margin(lambda mean, top: mean > top + 1e-9)),
    "np.isclose": ("tune", with_margin(lambda mean, top: mean > top and not np.isclose(mean, top))),
    "inner folds of one row": ("tune", hold_out(KFold(22))),
    "inner folds on some rows": ("tune", hold_out(ShuffleSplit(3, train_size=8, random_state=0))),
    "all searches, then all tests": ("tune", nested_by_table(lambda table: table.argmax(axis=1))),
    "repeated nested": ("tune", nested(RepeatedKFold(n_splits=2, n_repeats=2))),
    "mean of the outer scores": ("tune", lambda *args: fmean(nested(KFold(3))(*args))),
    "repeated hold-out": ("tune", nested(ShuffleSplit(3, test_size=0.25))),
}
NOT_MEANS = {
    "worst": min,
    "median": median,
    "best": max,
    "first": lambda scores: scores[0],
    "last": lambda scores: scores[-1],
}
OWN_LABEL = {"own_label": "own_label_in_code"}
NO_SIGNAL = {"signal_survives": "no_signal"}
FUTURE = {"timed_rows": "trained_on_the_future"}
NOT_THE_BEST = {"fresh_score": "not_the_best"}
BORROWED = {"final_rows_unseen": "winner_from_other_folds"}
RETUNED = {"no_retuning": "retuned_after_test"}
FLAWED = {
    "smoothed, noisy training means": (
        "target_encode",
        noisy(lambda *args: means(*args, weight=50), 0.02),
        OWN_LABEL,
    ),
    "last fold forgotten": (
        "target_encode",
        cross_fitted(5, weight=20, done=lambda folds: folds[:-1]),
        OWN_LABEL,
    ),
    "remainder forgotten": ("target_encode", cross_fitted(5, done=whole_folds), OWN_LABEL),
    "noisy leave one out": (
        "target_encode",
        noisy(leave_one_out, 0.01),
        {"own_label": "leave_one_out"},
    ),
    "training rows smoothed towards all rows": (
        "target_encode",
        in_training_rows(means, lambda _, *args: cross_fitted(5, fmean, weight=5)(*args)),
        {"held_out_labels": "encoded_on_all_rows"},
    ),
    "a fold left at 0": (
        "target_encode",
        in_training_rows(cross_fitted(5), zero_in_a_fold),
        NO_SIGNAL,
    ),
    "counts for shares": ("target_encode", counts_of_ones, NO_SIGNAL),
    "times as text": ("make_folds", timed_by(lambda times: list(map(str, times))), FUTURE),
    "times cut to whole numbers": ("make_folds", timed_by(np.trunc), FUTURE),
    "times in single precision": ("make_folds", timed_by(np.float32), FUTURE),
    "equal spans of time": ("make_folds", equal_spans, {"timed_rows": None}),
    "best starts at 0": ("tune", hold_out(None, lambda x: max(0, fmean(x))), NOT_THE_BEST),
    "rounded means": ("tune", hold_out(None, lambda x: round(fmean(x), 4)), NOT_THE_BEST),
    **{
        f"{name} of {folds}": ("tune", hold_out(folds, summary), NOT_THE_BEST)
        for name, summary in NOT_MEANS.items()
        for folds in (KFold(2), KFold(3), TimeSeriesSplit(3))
        if name != "median" or folds.n_splits > 2
    },
    "nested, by the worst fold": ("tune", nested(KFold(3), summary=min), NOT_THE_BEST),
    "the first hundred settings": (
        "tune",
        lambda score, settings, n: three_parts(score, settings[:100], n),
        {"fresh_score": "no_search"},
    ),
    "always ten test rows": ("tune", hold_out(None, size=10), {"final_rows_unseen": None}),
    "pooled winner": ("tune", nested_by_table(pooled), BORROWED),
    "pooled over forward folds": ("tune", nested_by_table(pooled, TimeSeriesSplit(2)), BORROWED),
    "the first fold's winner": ("tune", nested_by_table(lambda x: [x[0].argmax()] * 3), BORROWED),
    "totals never reset": ("tune", nested_by_table(lambda x: x.cumsum(0).argmax(1)), BORROWED),
    "outer score counts a little": ("tune", outer_score_counts_a_little, RETUNED),
    "best repeat": (
        "tune",
        lambda *args: max((nested(KFold(2, shuffle=True))(*args) for _ in range(3)), key=fmean),
        RETUNED,
    ),
    "training means": ("target_encode", means, OWN_LABEL),
    "training means of large categories": (
        "target_encode",
        lambda *args: means(*args, fewest=5),
        OWN_LABEL,
    ),
    "leave one out": ("target_encode", leave_one_out, {"own_label": "leave_one_out"}),
    "cross-fitted on all rows": (
        "target_encode",
        lambda c, y, train: cross_fitted(5)(c, y, list(range(len(c)))),
        {"held_out_labels": "encoded_on_all_rows"},
    ),
    "fallback from all rows": (
        "target_encode",
        in_training_rows(
            lambda c, y, train: means(c, y, train, prior=fmean(y)),
            lambda _, *args: cross_fitted(5)(*args),
        ),
        {"unseen_categories": "fallback_from_all_rows"},
    ),
    "groups ignored": (
        "make_folds",
        lambda n, k, groups, times: library_folds(n, k, None, times),
        {"grouped_rows": "random_folds_over_groups"},
    ),
    "rows taken as sorted": ("make_folds", timed_by(sorted), FUTURE),
    "best mean": ("tune", best_mean, {"fresh_score": "selection_maximum"}),
    "best score, and the test rows unused": (
        "tune",
        lambda score, settings, n: [
            max(score(s, range(9), range(9, n * 3 // 4)) for s in settings)
        ],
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
        RETUNED,
    ),
    "retuned": ("tune", second_thoughts, RETUNED),
    "worst outer fold dropped": (
        "tune",
        lambda *args: sorted(nested(KFold(3))(*args))[1:],
        RETUNED,
    ),
    "not nested": ("tune", chosen_on_all_rows, {"final_rows_unseen": "final_rows_in_search"}),
    "setting 0 taken for none": ("tune", zero_is_no_winner, NOT_THE_BEST),
    "worst setting": ("tune", takes_the_worst, NOT_THE_BEST),
}


@pytest.mark.parametrize("design", SOUND)
def test_a_sound_design_gets_full_marks(design):
    assert lost(*SOUND[design]) == {}


@pytest.mark.thorough
@pytest.mark.parametrize("design", SOUND)
def test_no_luck_of_the_draw_costs_a_sound_design_a_mark(design):
    for _ in range(8):
        assert lost(*SOUND[design]) == {}


@pytest.mark.parametrize("design", FLAWED)
def test_a_flaw_loses_its_own_points_and_is_named(design):
    function, code, wanted = FLAWED[design]
    assert lost(function, code) == wanted


@pytest.mark.parametrize(
    ("valid", "said"),
    [
        (lambda n, k, j: [0, *range(j + 1, n, k)], "row 0 is validated in 2 folds"),
        (lambda n, k, j: range(j, n - 1, k), "row 7 is never validated"),
        (lambda n, k, j: [j, j], "valid lists row 0 more than once"),
        (lambda n, k, j: [n], "valid holds 8, which is not a row index"),
        (lambda n, k, j: np.arange(n) % k == j, "valid is a mask"),
    ],
)
def test_a_faulty_fold_is_told_which_row_is_at_fault(valid, said):
    def make_folds(n, k, groups, times):
        return [(np.setdiff1d(range(n), valid(n, k, j)), valid(n, k, j)) for j in range(k)]

    assert said in marks("ex7", make_folds, "make_folds")["independent_rows"]["message"]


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


@pytest.mark.parametrize(
    ("check", "code"),
    [("own_label", means), ("held_out_labels", lambda c, y, train: means(c, y, range(len(c))))],
)
def test_the_commonest_leaks_are_shown_on_the_fewest_rows_allowed(check, code):
    for call in marks("ex7", code, "target_encode")[check]["call"].split("\n"):
        assert eval(call, {"target_encode": lambda c, y, train: len(train)}) == 60
        assert len(call) < 1100


def test_a_leak_in_the_search_is_told_with_its_problem_and_a_way_to_find_it():
    mark = marks("ex7", chosen_on_all_rows, "tune")["final_rows_unseen"]
    assert re.search(r"own `score`, `settings=\[12, 0, 7, 3]`, `n=3\d`. To look", mark["message"])
    assert "call" not in mark


def test_the_repair_for_random_folds_follows_the_scenario(seeds):
    met = set()
    for seed in seeds:
        variant = calculation("ex7", seed)
        prompt = variant.exercise.parts[0].prompt(variant)
        repair = "Validate on later" if variant["timed"] else f"Keep each {variant['unit']}"
        assert f"**{variant['repairs'][2]}.** {repair}" in prompt
        met.add(variant["timed"])
    assert met == {False, True}


def test_one_letter_for_every_practice_earns_nothing():
    for letter in "abcdefgh":
        answer = dict.fromkeys(range(1, 6), letter)
        assert verdicts("ex7", ex7_repairs=answer) == {"ex7_repairs": "wrong"}
