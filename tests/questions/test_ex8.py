import random
from itertools import product
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, TimeSeriesSplit

from grader.student.plain import plain
from tests.questions.proving import marks, question, sheet, verdicts

INPUTS = ["price", "channel", "region"]


def design(*changes, k=3):
    """A comparison built on scikit-learn's splitters, which is sound until it is changed."""

    def compare(evaluate, question, customers, times, grids, budget):
        customers, times = np.array(customers), np.array(times)

        def split(rows, k, shuffle=False):
            if "random folds" in changes:
                parts = KFold(k).split(rows)
            elif question == "future":
                rows = rows[np.argsort(times[rows])]
                parts = TimeSeriesSplit(k, gap=int(shuffle)).split(rows)
            else:
                splitter = GroupShuffleSplit(k, random_state=1) if shuffle else GroupKFold(k)
                parts = splitter.split(rows, groups=customers[rows])
            return [(rows[a], rows[b]) for a, b in parts]

        def score(family, setting, train, valid):
            inputs = INPUTS + ["support_calls"] * ("post-outcome" in changes)
            inputs += ["customer"] * ("identifier" in changes)
            inputs += ["discount"] * ("own inputs" in changes and family == "svm")
            stops = {"stop on valid": valid, "stop on test": test, "no stop": None}
            stop = next((stops[x] for x in changes if x in stops), train[-2:])
            if family != "boosting":
                return evaluate(family, setting, inputs, train, valid)
            train = train[:-2] if "stop cut out" in changes else train
            return evaluate(family, setting, inputs, valid=valid, train=train, stop=stop)

        rows = np.arange(len(times))
        rest, test = split(rows, 4)[-1]
        searched = rows if "no test" in changes else rest
        tries = (budget - ("test not counted" not in changes)) // (4 * k)
        means, summary = {}, max if "best fold" in changes else fmean
        grids = {x: grids[x] for x in grids if x != "svm" or "no svm" not in changes}
        for family, grid in grids.items():
            folds = split(searched, max(k, 2), "own folds" in changes and family == "svm")[:k]
            for setting in grid[: tries - ("unequal" in changes and family == "tree")]:
                means[family, setting] = summary(score(family, setting, *fold) for fold in folds)
        second, first = sorted(means, key=means.get)[-2:]
        if "no test" in changes:
            return *first, means[first]
        tested = [first, second] if "two tests" in changes else [first]
        result, winner = max((score(*x, rest, test), x) for x in tested)
        return *winner, means[first] if "mean reported" in changes else result

    return compare


def four_blocks(evaluate, question, customers, times, grids, budget):
    """No cross-validation, and no refit: one block each to fit, stop, choose and test."""
    key = pd.Series(customers if question == "new" else times).rank(method="dense")
    blocks = key.groupby(pd.cut(key, 4, labels=False)).groups
    train, stop, valid, test = (blocks[j] for j in range(4))
    tried = [(family, x) for family in grids for x in grids[family][: (budget - 1) // 4]]
    scores = pd.Series({x: evaluate(*x, INPUTS, train, valid, stop) for x in tried})
    return *scores.idxmax(), evaluate(*scores.idxmax(), INPUTS, train, test, stop)


def random_search(evaluate, question, customers, times, grids, budget):
    """Repeated random hold-outs of customers, or sliding windows, visited fold by fold."""
    owners = customers if question == "new" else times
    keys = sorted(set(owners))
    size = len(keys) // 6
    rest, test = keys[:-size], keys[-size:]

    def score(candidate, *sides):
        train, valid = ([i for i, key in enumerate(owners) if key in side] for side in sides)
        return evaluate(*candidate, set(INPUTS), train, valid, stop=random.sample(train, 2))

    totals = {(family, x): 0 for family in grids for x in random.sample(grids[family], 2)}
    for j in range(3):
        window = random.sample(rest, len(rest)) if question == "new" else rest[j * size :]
        for candidate in totals:
            totals[candidate] += score(candidate, window[: 2 * size], window[2 * size : 3 * size])
    winner = max(totals, key=totals.get)
    return [*winner, score(winner, rest, test)]


SOUND = [design(), design(k=1), design(k=2), design("stop cut out"), four_blocks, random_search]


@pytest.mark.parametrize("code", SOUND)
def test_a_sound_comparison_gets_full_marks(code, secrets):
    for secret in secrets:
        assert all(mark["score"] for mark in marks("ex8", code, secret=secret).values())


@pytest.mark.parametrize(
    ("change", "check", "mistake"),
    [
        ("own folds", "shared_folds", "different_folds"),
        ("own inputs", "shared_folds", "different_inputs"),
        ("no svm", "shared_folds", "no_comparison"),
        ("identifier", "honest_inputs", "splitting_column_as_input"),
        ("best fold", "one_final_test", "not_the_best"),
        ("random folds", "splits_fit_question", "random_folds_over_groups"),
        ("post-outcome", "honest_inputs", "post_outcome_column"),
        ("stop on valid", "early_stopping", "stopped_on_scored_fold"),
        ("stop on test", "early_stopping", "stopped_on_test"),
        ("no stop", "early_stopping", "no_early_stopping"),
        ("test not counted", "budget_kept", "broken_budget"),
        ("unequal", "budget_kept", "unequal_budget"),
        ("no test", "one_final_test", "selection_maximum"),
        ("mean reported", "one_final_test", "selection_maximum"),
        ("two tests", "one_final_test", "retuned_after_test"),
    ],
)
def test_a_flaw_loses_its_own_points_and_is_named(change, check, mistake, secrets):
    for secret in secrets:
        found = marks("ex8", design(change, k=2), secret=secret)
        assert {c: m.get("mistake") for c, m in found.items() if not m["score"]} == {check: mistake}


def test_a_test_on_rows_that_the_search_used_is_named():
    def compare(evaluate, *given):
        def peeking(family, setting, inputs, train, valid, stop=None):
            rest = [i for i in range(len(given[1])) if i not in valid]
            return evaluate(family, setting, inputs, rest, valid, stop)

        return design()(peeking, *given)

    assert marks("ex8", compare)["one_final_test"]["mistake"] == "final_rows_in_search"


def test_grouped_folds_do_not_answer_the_question_about_the_future():
    found = marks("ex8", lambda evaluate, _, *given: design()(evaluate, "new", *given))
    assert found["splits_fit_question"]["mistake"] == "trained_on_the_future"


@pytest.mark.parametrize(
    "code",
    [
        lambda *_: ("forest", 10, 0.8),
        lambda evaluate, *_: ("tree", 3, evaluate("tree", 3, INPUTS, [0], [1])),
        lambda evaluate, *_: ("tree", 3, evaluate([], {}, [[]], None, "rows", 1)),
    ],
)
def test_comparing_nothing_earns_nothing(code):
    assert not any(mark["score"] for mark in marks("ex8", code).values())


def accepted(part, answers, seed=None):
    name = f"ex8_{part}"
    return {x for x in answers if verdicts("ex8", seed, **{name: x})[name] == "correct"}


def test_each_question_has_its_own_split():
    designs = product(["new", "future"], ["random_rows", "by_time", "by_customer"])
    assert accepted("design", designs) == {("new", "by_customer"), ("future", "by_time")}


def test_the_metric_and_the_plan_follow_the_scenario(seeds):
    ranking, proper = {"roc_auc", "average_precision"}, {"neg_log_loss", "neg_brier_score"}
    for seed in seeds[:5]:
        variant = sheet("ex8", seed)
        wanted = ranking if variant["purpose"] == "ranking" else proper
        assert accepted("metric", {"accuracy", *ranking, *proper}, seed) == wanted
        plans = list(product(range(2, 8), repeat=2))
        fitting = {k: n for k, n in plans if 4 * k * n < variant["budget"]}
        assert accepted("plan", plans, seed) == set(fitting.items())


def test_ticking_every_option_earns_nothing():
    sets = [part for part in question("ex8").parts if part.shape[0] == "set"]
    assert [part.name for part in sets] == ["inputs", "resources", "claims"]
    for part in sets:
        assert not accepted(part.name, [part.shape[1][1:]])


def objection(code):
    [law] = question("ex8").tasks[0].public_laws
    try:
        for seed in range(3):
            law(lambda *args: plain(code(*args)), random.Random(seed))
    except AssertionError as error:
        return str(error)
    return None


@pytest.mark.parametrize("code", [*SOUND, *(x.function for x in question("ex8").tasks[0].wrongs)])
def test_the_self_check_passes_sound_and_leaky_designs_alike(code):
    assert objection(code) is None


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (lambda *args: design()(*args[:-1], 99), "on a budget of"),
        (design("no svm"), "grids['svm']"),
        (lambda *args: design()(*args)[:2], "(family, setting, score)"),
    ],
)
def test_the_self_check_names_a_slip_in_the_form(code, said):
    assert said in objection(code)
