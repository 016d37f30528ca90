"""Audit a leaky search, and repair its encoder, its splitter and its report."""

import random
from collections import Counter
from statistics import fmean
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Exercise, Logged, Submitted, Task, audited, expect, given
from grader.reference.audits import encoding, folds, public, search

Folds = list[tuple[list[int], list[int]]]
SEEDS = st.fixed_dictionaries({"seed": st.integers(0, 10**6)})

ex = Exercise(
    "Audit a search",
    """
    A team has several rows for each <<unit>>, and wants predictions for
    <<"later dates" if timed else unit ~ "s it has never met">>. It replaces each category by its
    mean label over all rows (*target encoding*), cross-validates <<tries>> settings on random
    folds, and reports the best score. After each leaderboard result it retunes and submits again.
    Here is its code. Rows are indices, counted from 0.
    """,
    unit=given("customer", vary=["customer", "patient", "borrower", "driver", "shop", "machine"]),
    timed=given(False, vary=[False, True]),
    tries=given(100, vary=range(60, 130, 10)),
    seed=given(2026, vary=range(1000)),
)


def team_encode(categories: list[str], labels: list[int], train: list[int]) -> list[float]:
    """Give each row the mean label of its category."""
    ones = Counter(c for c, label in zip(categories, labels, strict=True) if label)
    sizes = Counter(categories)
    return [ones[c] / sizes[c] for c in categories]


def team_folds(n: int, k: int, groups: Any, times: Any) -> Folds:
    """Deal the rows into k folds at random."""
    rows = random.Random(0).sample(range(n), n)
    return [(sorted(set(rows) - set(rows[j::k])), rows[j::k]) for j in range(k)]


def team_tune(score: Submitted, settings: list[int], n: int) -> list[float]:
    """Report the fold scores of the best setting."""
    return max(([score(s, *f) for f in team_folds(n, 3, None, None)] for s in settings), key=fmean)


def on_noise(encode: Submitted, tune: Submitted, tries: int, seed: int) -> None:
    import numpy as np
    from sklearn.tree import DecisionTreeClassifier

    rng, n = random.Random(seed), 400
    categories, labels = [f"c{rng.randrange(n)}" for _ in range(n)], rng.choices([0, 1], k=n)

    def score(setting: int, train: list[int], valid: list[int]) -> float:
        codes = encode(categories, labels, [int(i) for i in train])
        fitted, scored = (([[codes[i]] for i in r], [labels[i] for i in r]) for r in (train, valid))
        return float(DecisionTreeClassifier(min_samples_leaf=setting).fit(*fitted).score(*scored))

    ready = encode(categories, labels, list(range(n // 2))) is not None
    scores = tune(score, list(range(1, tries + 1)), n) if ready else None
    print("Write the functions first." if scores is None else f"Accuracy: {np.mean(scores):.2f}")


ex.setup(functions=[team_encode, team_folds, team_tune])


@ex.demo
def team_on_noise(tries: int, seed: int) -> None:
    """These labels are coin flips, so no model can beat 0.5 on new rows. See what is reported."""
    on_noise(team_encode, team_tune, tries, seed)


BY_GROUP, BY_TIME = "Keep each <<unit>>'s rows in one fold.", "Validate on later rows only."
ex.match(
    "repairs",
    'Match each practice to its own remedy, as in `{1: "a", 2: "b", ...}`.',
    pairs={
        "Category means come from all rows.": "Refit that step inside each training part.",
        "Folds are random.": f"<% if timed %>{BY_TIME}<% else %>{BY_GROUP}<% endif %>",
        "The search tries <<tries>> settings.": "Nothing: in itself this is sound.",
        "The best score is reported.": "Score the winner on rows the search never saw.",
        "Each leaderboard result leads to retuning.": "Freeze all choices, then submit once.",
    },
    distractors=[
        f"<% if timed %>{BY_GROUP}<% else %>{BY_TIME}<% endif %>",
        "Give every fold the same class shares.",
        "Repeat the run with a fixed random seed.",
    ],
    points=3,
)

ENCODER = """**Repair the encoder.** `categories` holds strings and `labels` 0 or 1. `train` lists
the training rows, and the others are held out. Return a flat list with one number for each row,
higher where class 1 is likelier. Training codes may be random; held-out codes may not. Any sound
method counts, scikit-learn's too. There are at least 60 training rows, and 20 of each class."""
encoder = ex.task(Task("Encoder", ENCODER, cases=SEEDS, count=3))


@encoder.solution
def target_encode(categories: list[str], labels: list[int], train: list[int]) -> list[float]:
    """Return a code for each row, without leaking labels."""
    codes, fold_of = [0.0] * len(categories), {row: place % 5 for place, row in enumerate(train)}
    for fold in (0, 1, 2, 3, 4, None):  # None stands for the held-out rows
        others = [i for i in train if fold_of[i] != fold]
        prior, sizes = fmean(labels[i] for i in others), Counter(categories[i] for i in others)
        ones = Counter(categories[i] for i in others if labels[i])
        for i, category in enumerate(categories):
            if fold_of.get(i) == fold:
                codes[i] = (ones[category] + prior) / (sizes[category] + 1)
    return codes


@encoder.right
def ordered(categories: list[str], labels: list[int], train: list[int]) -> list[float]:
    codes, ones, sizes = {}, Counter[str](), Counter[str]()
    for i in train:
        codes[i] = (ones[categories[i]] + 0.5) / (sizes[categories[i]] + 1)
        ones[categories[i]] += labels[i]
        sizes[categories[i]] += 1
    return [codes.get(i, (ones[c] + 0.5) / (sizes[c] + 1)) for i, c in enumerate(categories)]


held_out_labels = encoder.check(points=2)(audited(encoding.held_out_labels))
own_label = encoder.check(points=2)(audited(encoding.own_label))
encoder.check(points=0.5, law=True)(audited(encoding.signal_survives))
encoder.check(points=0.5, law=True)(audited(encoding.unseen_categories))
encoder.wrong(fails=[held_out_labels, own_label])(team_encode)


@encoder.wrong(fails=[own_label])
def all_but_itself(categories: list[str], labels: list[int], train: list[int]) -> list[float]:
    """Leaving out only the row itself reveals its label."""
    peers = ([j for j in train if j != i and categories[j] == c] for i, c in enumerate(categories))
    return [fmean([0.5, *(labels[j] for j in rows)]) for rows in peers]


encoder.self_check(public.one_code_a_row)

SPLITTER = """**Repair the splitter.** Return `k` pairs `(train, valid)` of non-empty lists or
arrays of indices into `n` rows. `groups` gives each row's group, numbered from 0 (there are at
least `k`), or `times` gives each row's time (all different, in any order). The other is `None`.
If both are `None`, the rows are independent."""
splitter = ex.task(Task("Splitter", SPLITTER, cases=SEEDS, count=15))


@splitter.solution
def make_folds(n: int, k: int, groups: list[int] | None, times: list[int] | None) -> Folds:
    """Return k pairs (train, valid) that suit the rows."""
    if times is not None:
        order = sorted(range(n), key=times.__getitem__)
        cuts = [n * (j + 1) // (k + 1) for j in range(k + 1)]
        return [(order[: cuts[j]], order[cuts[j] : cuts[j + 1]]) for j in range(k)]
    owners = groups or list(range(n))
    fold_of = {group: place % k for place, group in enumerate(sorted(set(owners)))}
    parts = [[i for i in range(n) if fold_of[owners[i]] == j] for j in range(k)]
    return [([i for i in range(n) if i not in valid], valid) for valid in parts]


@splitter.right
def sliding_window(n: int, k: int, groups: Any, times: Any) -> Folds:
    return [(t[-len(v) :] if times else t, v) for t, v in make_folds(n, k, groups, times)]


splitter.check(points=1, law=True)(audited(folds.independent_rows))
leaks = [splitter.check(points=1.5)(audited(x)) for x in (folds.grouped_rows, folds.timed_rows)]
splitter.wrong(fails=leaks)(team_folds)
splitter.self_check(public.k_pairs)

TUNER = """**Repair the search.** `score(setting, train, valid)` fits a model on the rows `train`
and returns its score on the rows `valid`; higher is better. The `n` rows, 30 or more, are
independent. Try all the `settings`, and return the list of final scores whose mean you would
report, just as `score` gave them: one for a hold-out, or one for each outer fold of a nested
cross-validation. The marks come from the calls that you make."""
tuner = ex.task(Task("Search", TUNER, cases=SEEDS, count=2))


def best_setting(score: Submitted, settings: list[int], rows: list[int]) -> int:
    inner = [([i for i in rows if i not in rows[j::3]], rows[j::3]) for j in range(3)]
    return max(settings, key=lambda s: fmean(score(s, train, valid) for train, valid in inner))


@tuner.solution
def tune(score: Submitted, settings: list[int], n: int) -> list[float] | float:
    """Search the settings, and return honest scores of the result."""
    rows = random.Random(0).sample(range(n), n)
    test, rest = rows[: n // 4], rows[n // 4 :]
    return [score(best_setting(score, settings, rest), rest, test)]


@tuner.right
def nested(score: Submitted, settings: list[int], n: int) -> list[float]:
    outer = team_folds(n, 2, None, None)
    return [score(best_setting(score, settings, rest), rest, test) for rest, test in outer]


@tuner.experiment
def run(tune: Submitted, seed: int) -> search.Search:
    problem = search.Problem(seed)

    @Logged
    def score(setting: Any, train: Any, valid: Any) -> float:
        expect(not (why := problem.refusal(setting, train, valid)), f"score: {why}")
        return problem.score(setting, train, valid)

    reported = tune(score, problem.settings, problem.n)
    return search.Search(problem, score.calls, reported)


tuner.wrong(fails=[tuner.check(points=2)(audited(search.fresh_score))])(team_tune)


@tuner.wrong(fails=[tuner.check(points=1.5)(audited(search.final_rows_unseen))])
def splits_too_late(score: Submitted, settings: list[int], n: int) -> list[float]:
    """The final rows are set aside only after the search."""
    return [score(best_setting(score, settings, list(range(n))), *team_folds(n, 4, None, None)[0])]


@tuner.wrong(fails=[tuner.check(points=1.5)(audited(search.no_retuning))])
def retunes(score: Submitted, settings: list[int], n: int) -> list[float]:
    """Other settings are tried on the final rows."""
    rest, test = team_folds(n, 4, None, None)[0]
    return [max(score(s, rest, test) for s in (best_setting(score, settings, rest), *settings))]


tuner.self_check(public.scores_come_back)


@ex.demo
def yours_on_noise(target_encode: Submitted, tune: Submitted, tries: int, seed: int) -> None:
    """Now run your encoder and your search on the same noise."""
    on_noise(target_encode, tune, tries, seed)


ex.written(
    "In three sentences, tell the team why its figure is too high, and what yours estimates.",
    points=3,
    rubric="""One point each: (1) labels leak through the encoding or the folds; (2) a maximum, or a
    leaderboard used for tuning, is biased upwards; (3) the new figure estimates the whole
    procedure on unseen rows. No point for blaming the number of settings alone.""",
    model="""Your codes hold the scored rows' labels, and your folds let the model see what it will
    not see in use. The best of <<tries>> scores is partly luck, and retuning fits the leaderboard
    too. Mine estimates how the whole procedure does on rows that informed no choice.""",
)
ex.worked("""
    One rule repairs it all: **rows that give a score must have shaped nothing that they score.**

    - Category means are fitted, so they come from training rows. A training row's own label must
      stay out too: use the other folds, or the rows before it. Leaving out only the row itself
      fails, since $(S - y_i)/(m - 1)$, for $m$ rows with label sum $S$, reveals $y_i$.
    - Folds imitate use: whole groups for new <<unit>>s, past against future for later dates.
    - Trying <<tries>> settings is sound, but the best score is partly luck. Score the winner on a
      hold-out, or nest the search in outer folds. A leaderboard is such a hold-out only once.
    """)
