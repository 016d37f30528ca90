import random
from itertools import product
from statistics import fmean, median, pstdev

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, TimeSeriesSplit

from grader.reports.pages import abridged
from grader.student.plain import plain
from tests.questions.proving import calculation, marks, question, verdicts

INPUTS = ["price", "channel", "region"]


def design(*changes, k=3, summary=fmean):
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
        if f"search sees {question} test" in changes:
            searched, test = np.concatenate([rest, test[-2:]]), test[:-2]
        test = test[:8] if "small test" in changes else test
        tries = (budget - ("test not counted" not in changes)) // (4 * k)
        means = {}
        grids = {x: grids[x] for x in grids if x != "svm" or "no svm" not in changes}
        for family, grid in grids.items():
            folds = split(searched, max(k, 2), "own folds" in changes and family == "svm")[:k]
            for setting in grid[: tries - ("unequal" in changes and family == "tree")]:
                means[family, setting] = summary([score(family, setting, *fold) for fold in folds])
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


def by_blocks(cut=pd.qcut, stop_block=0, test_score=float, weighted=False):
    """Six blocks of customers or of time. One is for stopping, and the last is the test set."""

    def compare(evaluate, question, customers, times, grids, budget):
        block = pd.Series(customers) % 6 if question == "new" else cut(times, 6, labels=False)
        blocks = [np.flatnonzero(block == j) for j in range(6)]
        stop, test = blocks.pop(stop_block), blocks.pop()
        log = pd.DataFrame(
            (family, x, evaluate(family, x, INPUTS, np.concatenate(blocks[:j]), valid, stop), size)
            for j, valid in enumerate(blocks[1:], 1)
            for size in [len(valid) if weighted else 1]
            for family, grid in grids.items()
            for x in grid[-((budget - 1) // 12) :]
        )
        winner = (log[2] * log[3]).groupby([log[0], log[1]]).sum().idxmax()
        return *winner, test_score(evaluate(*winner, INPUTS, np.concatenate(blocks), test, stop))

    return compare


def with_random_stops(evaluate, *given):
    """Every call, of any family, has some rows moved at random from `train` to `stop`."""

    def moving(family, setting, inputs, train, valid, stop=None):
        stop, *others = random.sample(list(train), len(train))
        return evaluate(family, setting, inputs, others, valid, [stop])

    return design()(moving, *given)


SOUND = [
    design(),
    design(k=1),
    design(k=2, summary=sum),
    design(summary=lambda scores: np.float32(scores).mean()),
    design("stop cut out"),
    four_blocks,
    random_search,
    by_blocks(),
    by_blocks(weighted=True),
    with_random_stops,
]


def lost(code):
    return {name: x.get("mistake") for name, x in marks("ex8", code).items() if not x["score"]}


@pytest.mark.parametrize("code", SOUND)
def test_a_sound_comparison_gets_full_marks(code):
    assert lost(code) == {}


@pytest.mark.thorough
@pytest.mark.parametrize("code", [random_search, with_random_stops])
def test_a_sound_comparison_gets_full_marks_whatever_its_random_draws(code):
    for seed in range(30):
        random.seed(seed)
        assert lost(code) == {}


@pytest.mark.parametrize(
    ("change", "check", "mistake"),
    [
        ("own folds", "shared_folds", "different_folds"),
        ("own inputs", "shared_folds", "different_inputs"),
        ("no svm", "shared_folds", "no_comparison"),
        ("identifier", "honest_inputs", "splitting_column_as_input"),
        ("search sees new test", "splits_fit_question", "search_saw_test"),
        ("search sees future test", "splits_fit_question", "search_saw_test"),
        ("small test", "splits_fit_question", "too_few_rows"),
        ("post-outcome", "honest_inputs", "post_outcome_column"),
        ("stop on valid", "early_stopping", "stopped_on_scored_fold"),
        ("stop on test", "early_stopping", "stopped_on_test"),
        ("no stop", "early_stopping", "no_early_stopping"),
        ("test not counted", "budget_kept", "broken_budget"),
        ("unequal", "budget_kept", "unequal_budget"),
        ("no test", "one_final_test", "selection_maximum"),
        ("mean reported", "one_final_test", "selection_maximum"),
    ],
)
def test_a_flaw_loses_its_own_points_and_is_named(change, check, mistake):
    assert lost(design(change, k=2)) == {check: mistake}


@pytest.mark.parametrize(
    "summary",
    [
        max,
        min,
        median,
        lambda scores: scores[0],
        lambda scores: fmean(scores[1:]),
        lambda scores: fmean(scores[:-1]),
        lambda scores: fmean(scores) - pstdev(scores),
        lambda scores: round(fmean(scores), 4),
        lambda scores: max(fmean(scores), 0),
        lambda scores: max(fmean(scores), -1),
        lambda scores: abs(fmean(scores)),
        np.prod,
    ],
)
def test_choosing_by_anything_but_the_mean_is_named(summary):
    assert lost(design(summary=summary)) == {"one_final_test": "not_the_best"}


@pytest.mark.parametrize(
    ("code", "losses"),
    [
        (by_blocks(cut=pd.cut), {"splits_fit_question": "too_few_rows"}),
        (by_blocks(stop_block=4), {"early_stopping": "stop_rows_leak"}),
        (by_blocks(test_score=lambda score: round(score, 6)), {"one_final_test": None}),
        (
            design("two tests"),
            {"one_final_test": "retuned_after_test", "budget_kept": "broken_budget"},
        ),
    ],
)
def test_a_flaw_that_shows_only_on_some_problems_is_found(code, losses):
    assert lost(code) == losses


@pytest.mark.parametrize(
    ("asked", "mistake"), [("new", "random_folds_over_groups"), ("future", "trained_on_the_future")]
)
def test_random_folds_suit_neither_question_and_are_charged_for_once(asked, mistake):
    def compare(evaluate, question, *given):
        return design(*["random folds"] * (question == asked))(evaluate, question, *given)

    assert lost(compare) == {"splits_fit_question": mistake}


@pytest.mark.parametrize(
    ("call", "culprit"),
    [
        (("Tree", 3, INPUTS, [0], [1]), "'Tree'"),
        (("tree", 99, INPUTS, [0], [1]), "the setting 99 is not in grids['tree']"),
        (("tree", 3, ["price", "regoin"], [0], [1]), "'regoin'"),
        (("tree", 3, INPUTS, [0, 2, 2], [1]), "train lists row 2 more than once"),
        (("tree", 3, INPUTS, [0], [5000]), "valid holds 5000"),
        (("tree", 3, INPUTS, [0], []), "valid is empty"),
        (("tree", 3, INPUTS, [True, False], [1]), "train is a mask"),
        (("tree", 3, INPUTS, [0, 7], [7]), "row 7 is in both"),
        (("boosting", 3, INPUTS, [0], [1], [-1]), "stop holds -1"),
    ],
)
def test_marking_and_the_self_check_name_the_culprit_in_a_call(call, culprit):
    def compare(evaluate, *_):
        return evaluate(*call)

    assert culprit in marks("ex8", compare)["shared_folds"]["message"]
    assert culprit in objection(compare)


def test_a_crash_is_told_with_whole_arguments_and_helpers_that_the_notebook_has():
    error, advice = marks("ex8", lambda *_: 1 / 0)["shared_folds"]["message"].split("\n")
    assert "ZeroDivisionError" in error and "compare(" not in error
    assert "`question='" in advice and "`customers` of length " in advice
    assert "practice_problem(question, budget)" in advice
    assert abridged(advice) == advice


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
        variant = calculation("ex8", seed)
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
