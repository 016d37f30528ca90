"""Audit a leaky search, and repair its encoder, its splitter and its report."""

import random
from collections import Counter
from functools import wraps
from statistics import fmean
from typing import Any

from grader.authoring import Draw, Exercise, Logged, Submitted, Task, audited, expect, given
from grader.reference.audits import encoding, folds, public, search
from grader.reference.audits.search_problem import Problem, problems

Folds = list[tuple[list[int], list[int]]]

ex = Exercise(
    "Audit a search",
    """
    A team has several rows for each <<unit>>, and wants predictions for
    <<"later dates" if timed else unit ~ "s it has never met">>. It works in four steps.

    1. It replaces each category by the mean label of all the rows in that category. This is called
       *target encoding*, and the number that replaces the category is the row's *code*.
    2. It cross-validates <<tries>> settings of its model, on folds of random rows.
    3. It reports the score of the best setting.
    4. It submits to a leaderboard. After each result it tunes again, and submits again.

    Its figure is too good to be true. You will find out why, and repair its three functions. Here
    is its code. Throughout, a row is named by its index, counted from 0.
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


def score(setting: Any, train: Any, valid: Any) -> float:
    """A fake model for trying out your `tune`. It makes up a score between -2 and -1."""
    for rows in list(train), list(valid):
        if not rows or any(str(row) in ("True", "False") for row in rows):
            raise ValueError("train and valid must list row indices, and not be empty or masks")
    fit = f"{setting} {sorted(map(int, train))} {sorted(map(int, valid))}"
    return random.Random(fit).uniform(-2, -1)


ex.setup(functions=[team_encode, team_folds, team_tune, score])


@ex.demo
def team_on_noise(tries: int, seed: int) -> None:
    """The next cell runs the team's code on 400 rows whose labels are coin flips. No model can
    predict those, so an honest accuracy is about 0.5. See what the team reports.
    """
    on_noise(team_encode, team_tune, tries, seed)


BY_GROUP, BY_TIME = "Keep each <<unit>>'s rows in one fold.", "Validate on later rows only."
ex.match(
    "repairs",
    'Match each thing that the team does to its remedy, as in `{1: "a", 2: "b", ...}`.',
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


def none_drawn(draw: Draw) -> dict[str, Any]:
    """Every case is fixed, and listed with its check."""
    return {}


ENCODER = """**Repair the encoder.** Write `target_encode(categories, labels, train)`.

- `categories` has a string for each row, and `labels` a 0 or a 1.
- `train` lists the *training* rows, in any order. There are at least 60, with 20 of each class.
- The other rows are *held out*: the model will be scored on them.

Return a flat list with one number for each row, training or held out. The number should be higher
where class 1 is likelier. Any method that keeps the rules below counts, scikit-learn's too. The
codes of training rows may involve chance, such as shuffled folds. Those of held-out rows may not.

To mark it, we change labels that should not matter, and see whether your codes move."""
encoder = ex.task(Task("Encoder", ENCODER, cases=none_drawn, count=0))
ONE_SEED = [{"seed": 0}]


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


held_out_labels = encoder.check(points=2, always=ONE_SEED)(audited(encoding.held_out_labels))
own_label = encoder.check(points=2, always=ONE_SEED)(audited(encoding.own_label))
encoder.check(points=0.5, always=ONE_SEED, law=True)(audited(encoding.signal_survives))
unseen = encoder.check(points=0.5, always=ONE_SEED, law=True)(audited(encoding.unseen_categories))
encoder.wrong(fails=[held_out_labels, own_label])(team_encode)


@encoder.wrong(fails=[own_label])
def all_but_itself(categories: list[str], labels: list[int], train: list[int]) -> list[float]:
    """Leaving out only the row itself reveals its label."""
    peers = ([j for j in train if j != i and categories[j] == c] for i, c in enumerate(categories))
    return [fmean([0.5, *(labels[j] for j in rows)]) for rows in peers]


unseen.catches(
    "fallback_from_all_rows",
    "A new category gets the mean of all labels here, held-out ones too. Use the training rows.",
    {"ones[category] + prior": "ones[category] + (prior if sizes[category] else fmean(labels))"},
)
encoder.self_check(public.one_code_a_row)
encoder.equivalent("Every code is overwritten.", "[0.0] -> [1.0]", "[0.0] -> [-1.0]")
encoder.equivalent(
    "Any folds, smoothing or rounding is sound, and so is leaving a training row unused.",
    "place % 5 -> place % 4",
    "sizes[category] + 1 -> sizes[category] + 2",
    "fmean((labels[i] for i in others)) -> rounded(fmean((labels[i] for i in others)))",
    "(ones[category] + prior) / (sizes[category] + 1) -> "
    "rounded((ones[category] + prior) / (sizes[category] + 1))",
    "train -> all_but_last(train)",
    "others -> all_but_last(others)",
    "others -> all_but_last(others) (2)",
    "others -> all_but_last(others) (3)",
)

SPLITTER = """**Repair the splitter.** Write `make_folds(n, k, groups, times)`, which splits the
rows `0` to `n - 1` for cross-validation. Return a list of `k` folds. A *fold* is a pair
`(train, valid)`: the rows to fit a model on, and the rows to *validate* (score) it on. Each is a
list or an array of at least one row index, and no row is in both. `k` is at least 2, and `n` at
least `4 * k`. The rows are of one of three kinds:

- **Independent:** `groups` and `times` are both `None`.
- **Grouped:** `groups[i]` is the group of row `i`, such as its <<unit>>, and `times` is `None`.
  The groups are numbered 0, 1, 2 and so on. There are at least `k`, and their sizes may differ.
- **Timed:** `times[i]` is the time of row `i`, and `groups` is `None`. Times are numbers of any
  size, all different. They need not be sorted, or evenly spaced."""
splitter = ex.task(Task("Splitter", SPLITTER, cases=none_drawn, count=0))


@splitter.solution
def make_folds(n: int, k: int, groups: list[int] | None, times: list[float] | None) -> Folds:
    """Return k pairs (train, valid) that suit the rows."""
    if times is not None:
        order = sorted(range(n), key=times.__getitem__)
        cuts = [n * (j + 1) // (k + 1) for j in range(k + 1)]
        return [(order[: cuts[j]], order[cuts[j] : cuts[j + 1]]) for j in range(k)]
    owners = groups or list(range(n))
    fold_of = {group: place % k for place, group in enumerate(sorted(set(owners)))}
    parts = [[i for i in range(n) if fold_of[owners[i]] == j] for j in range(k)]
    return [([i for i in range(n) if i not in valid], valid) for valid in parts]


independent, grouped, timed = folds.independent_cases(), folds.grouped_cases(), folds.timed_cases()
splitter.check(points=1, always=independent, law=True)(audited(folds.independent_rows))
grouped_rows = splitter.check(points=1.5, always=grouped)(audited(folds.grouped_rows))
timed_rows = splitter.check(points=1.5, always=timed)(audited(folds.timed_rows))
splitter.wrong(fails=[grouped_rows, timed_rows])(team_folds)
splitter.self_check(public.k_pairs)
splitter.equivalent("`times` is never empty.", "times is not None -> bool(times)")
splitter.equivalent("The latest rows may go unused.", "k + 1 -> k + 2", "k + 1 -> k + 2 (2)")
splitter.equivalent("Groups may be dealt in any order.", "sorted(set(owners)) -> list(set(owners))")

TUNER = """**Repair the search.** Write `tune(score, settings, n)`. There are `n` independent
rows, 30 or more, and `settings` is a list of distinct whole numbers. The call
`score(setting, train, valid)` fits a model on the rows `train`, and returns its score on the rows
`valid`. Each is a list or an array of at least one row index. Higher scores are better. They may be
negative, or very close, but two settings never tie.

1. Set some rows aside as *test rows*.
2. Search with the other rows only: score every setting, on one split of them or on several folds.
   The *winner* is the setting with the highest mean score. (A mean weighted by the sizes of `valid`
   is fine too.)
3. Fit the winner without the test rows, and score it on them once. This is a *final score*.

Do this once (a *hold-out*), or once for each *outer fold* of test rows (*nested
cross-validation*), where each outer fold has its own search and its own winner. Return the list of
your final scores, unrounded. Their mean, the figure that you would report, is accepted too.

When we mark, `score` is a fake that records your calls, and we check those calls. The cell with
the team's code defines a simple one, so you can try `tune(score, [5, 7, 9, 11], 30)` yourself. Its
scores are all negative, as those of `neg_log_loss` are."""
tuner = ex.task(Task("Search", TUNER, cases=none_drawn, count=0))


tuner.debugging("""To look for the fault, run `tune` with the notebook's `score` and this `n`, and
    print the setting, the rows and the result of each call. Its scores differ from ours, so work
    out from your printout which setting should win, and which rows the search should not see.""")


def best_setting(score: Submitted, settings: list[int], rows: list[int]) -> int:
    inner = [([i for i in rows if i not in rows[j::3]], rows[j::3]) for j in range(3)]
    return max(settings, key=lambda s: fmean(score(s, train, valid) for train, valid in inner))


@tuner.solution
def tune(score: Submitted, settings: list[int], n: int) -> list[float] | float:
    """Search the settings, and return honest scores of the result."""
    rows = random.Random(0).sample(range(n), n)
    test, rest = rows[: n // 4], rows[n // 4 :]
    return [score(best_setting(score, settings, rest), rest, test)]


@tuner.experiment
def run(tune: Submitted, design: dict[str, Any]) -> search.Search:
    problem = Problem(**design)

    @Logged
    def score(setting: Any, train: Any, valid: Any) -> float:
        expect(not (why := problem.refusal(setting, train, valid)), f"score: {why}")
        return problem.score(setting, train, valid)

    return search.Search(problem, tune(score, problem.settings, problem.n))


DESIGNS = [{"design": design} for design in problems()]
fresh_score = tuner.check(points=2, always=DESIGNS)(audited(search.fresh_score))
final_rows_unseen = tuner.check(points=1.5, always=DESIGNS)(audited(search.final_rows_unseen))
no_retuning = tuner.check(points=1.5, always=DESIGNS)(audited(search.no_retuning))
tuner.wrong(fails=[fresh_score])(team_tune)


@tuner.wrong(fails=[final_rows_unseen])
def splits_too_late(score: Submitted, settings: list[int], n: int) -> list[float]:
    """The final rows are set aside only after the search."""
    return [score(best_setting(score, settings, list(range(n))), *team_folds(n, 4, None, None)[0])]


@tuner.wrong(fails=[no_retuning])
def retunes(score: Submitted, settings: list[int], n: int) -> list[float]:
    """Other settings are tried on the final rows."""
    rest, test = team_folds(n, 4, None, None)[0]
    return [max(score(s, rest, test) for s in (best_setting(score, settings, rest), *settings))]


tuner.equivalent(
    "Any shuffle, any inner folds and any test set of a tenth or more is sound.",
    "random.Random(0) -> random.Random(1)",
    "random.Random(0) -> random.Random(-1)",
    "rows -> all_but_last(rows)",
    "inner -> all_but_last(inner)",
    "range(3) -> all_but_last(range(3))",
    "range(3) -> range(2)",
    "range(3) -> range(4)",
    "n // 4 -> n // 5",
    "n // 4 -> n // 3 (2)",
)


@tuner.self_check
def scores_come_back(tune: Submitted, rng: random.Random) -> None:
    calls = []

    @wraps(score)  # a failing call is shown with this name
    def recorded(setting: Any, train: Any, valid: Any) -> float:
        train, valid = list(train), list(valid)
        calls.append((setting, train + valid, result := score(setting, train, valid)))
        return result

    got = tune(recorded, [5, 7, 9, 11], 30)
    assert calls, "call the `score` that is passed to `tune`, and pass it on to any helper."
    for setting, rows, _ in calls:
        assert setting in (5, 7, 9, 11), f"{setting!r} is not one of `settings`."
        for row in rows:
            assert row in range(30), f"{row!r} is not a row index from 0 to 29."
    for setting in 5, 7, 9, 11:
        assert any(call[0] == setting for call in calls), f"setting {setting} is never scored."
    scores = got if isinstance(got, list | tuple) else [got]
    assert scores, "the list is empty. Return your final scores."
    given = {result for _, _, result in calls}
    on_all_rows = {result for _, rows, result in calls if len(set(rows)) == 30}
    for x in scores:
        is_mean = len(scores) == 1 and on_all_rows and abs(x - fmean(on_all_rows)) < 1e-12
        assert x in given or is_mean, f"`score` never gave {x!r}. Return final scores, unrounded."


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
    - Each outer fold needs its own winner. One fold's test rows are in every other fold's search,
      so a winner that is pooled over the folds has seen them all.
    """)
