"""Audits of a comparison of model families, from the log of the fits that it asked for."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.reference.audits import Call, Flaw, Rows, protocol, rows_of, unusable
from grader.reference.audits.folds import future_in_training, mixed_groups
from grader.reference.audits.search import (
    FINAL_ROWS_SEARCHED,
    NOT_THE_BEST,
    RETUNED,
    SELECTION_MAXIMUM,
    luck,
)

CUSTOMERS, ROWS = 12, 40
# With 2, 3 or 4 folds, one of these budgets is used up before the final test unless it is counted.
CASES: list[dict[str, Any]] = [
    {"question": "new", "budget": 32, "winner": "boosting"},
    {"question": "future", "budget": 36, "winner": "forest"},
]


@dataclass(frozen=True)
class Fit:
    family: str
    setting: float
    inputs: frozenset[str]
    train: Rows
    valid: Rows
    stop: Rows
    score: float


class Problem:
    """A stand-in for the table and the models, in which the family `winner` is clearly best."""

    def __init__(self, grids: Mapping[str, list[float]], winner: str) -> None:
        rng = random.Random(winner)
        self.grids, self.winner = grids, winner
        self.customers = rng.sample([i % CUSTOMERS for i in range(ROWS)], ROWS)
        self.times = rng.sample(range(ROWS), ROWS)
        self._candidates = [(family, setting) for family in grids for setting in grids[family]]

    def refusal(
        self, family: Any, setting: Any, inputs: Any, train: Any, valid: Any, stop: Any
    ) -> str:
        """Why `evaluate` cannot take these arguments, or nothing."""
        if (family, setting) not in self._candidates:
            return "the family must be a key of grids, and the setting one of its values."
        listed = isinstance(inputs, list | tuple | frozenset) and inputs
        if not listed or not all(name in protocol.COLUMNS for name in inputs):
            return "inputs must list columns of the table, other than customer and time."
        if stop is not None and rows_of(stop, ROWS) is None:
            return f"stop must list distinct row indices, 0 to {ROWS - 1}."
        flaw = unusable(train, valid, ROWS)
        return flaw.message if flaw else ""

    def score(self, family: str, setting: float, train: Any, valid: Any) -> float:
        """Settings differ by more than the noise, so that any rule for choosing agrees."""
        place = self._candidates.index((family, setting))
        merit = (1, 4, 2, 5, 0, 3)[self.grids[family].index(setting)]
        noise = luck(place, frozenset(train), frozenset(valid)) / 10
        return 0.55 + 0.2 * (family == self.winner) + 0.03 * merit + noise


@dataclass
class Comparison:
    problem: Problem
    question: str
    budget: int
    calls: Iterable[Call]
    reported: tuple[str, float, float]

    @cached_property
    def fits(self) -> list[Fit]:
        def fit(args: Mapping[str, Any], score: float) -> Fit:
            train, valid, stop = (Rows(map(int, args[x] or ())) for x in ("train", "valid", "stop"))
            inputs = frozenset(args["inputs"])
            return Fit(args["family"], args["setting"], inputs, train, valid, stop, score)

        return [fit(call.args, call.result) for call in self.calls]

    @cached_property
    def selection(self) -> list[Fit]:
        """The fits that are not scored on the last one's rows or, if there are none, all."""
        return [fit for fit in self.fits if fit.valid != self.fits[-1].valid] or self.fits

    @cached_property
    def test_rows(self) -> Rows:
        """The last fit's scored rows, unless they are just one of the folds."""
        last = self.fits[-1].valid
        return Rows() if any(last & fit.train for fit in self.selection) else last

    @cached_property
    def nothing_compared(self) -> Flaw | None:
        tried = Counter(family for family, _ in {(x.family, x.setting) for x in self.fits})
        if all(tried[family] >= 2 for family in self.problem.grids):
            return None
        return Flaw("no_comparison", "Try at least two settings of each of the four families.")


def shared_folds(run: Comparison) -> Flaw | None:
    """Each family tries two settings or more, and all of them meet the same folds."""
    if run.nothing_compared:
        return run.nothing_compared
    # Stopping rows may be listed in `train` or be cut out of it.
    for with_stop in (False, True):
        folds = defaultdict(set)
        for fit in run.selection:
            train = fit.train | (fit.stop - fit.valid) if with_stop else fit.train
            folds[fit.family, fit.setting].add((train, fit.valid))
        if len(set(map(frozenset, folds.values()))) == 1:
            return None
    return Flaw(
        "different_folds",
        "The candidates were scored on different folds, so a gap between two of them may be the "
        "luck of the split. Make the folds once and use them for every family.",
    )


def splits_fit_question(run: Comparison) -> Flaw | None:
    """The folds and the test split both suit `question`."""
    if run.nothing_compared:
        return run.nothing_compared
    splits = dict.fromkeys((fit.train, fit.valid) for fit in run.fits)
    if run.question == "new":
        flaw = mixed_groups(splits, run.problem.customers)
    else:
        flaw = future_in_training(splits, run.problem.times)
    return flaw and Flaw(flaw.name, f'With the question "{run.question}", {flaw.message}')


def honest_inputs(run: Comparison) -> Flaw | None:
    """No input leaks the label."""
    used = frozenset().union(*(fit.inputs for fit in run.fits))
    return run.nothing_compared or protocol.leaking(used)


def early_stopping(run: Comparison) -> Flaw | None:
    """Boosting always gets rows to stop on, and they do not bias any score."""
    if run.nothing_compared:
        return run.nothing_compared
    for fit in (fit for fit in run.fits if fit.family == "boosting"):
        if fit.stop & fit.valid:
            return protocol.STOPPED_ON_SCORED_ROWS
        if fit.stop & run.test_rows and fit.valid != run.fits[-1].valid:
            return protocol.STOPPED_ON_TEST
        if not fit.stop or fit.train <= fit.stop:
            return Flaw(
                "no_early_stopping", "Boosting needs some rows to stop on, and some to fit."
            )
    return None


def budget_kept(run: Comparison) -> Flaw | None:
    """There are at most `budget` calls, and each family tries equally many settings."""
    if run.nothing_compared:
        return run.nothing_compared
    if len(run.fits) > run.budget:
        spent = f"`evaluate` was called {len(run.fits)} times on a budget of {run.budget}."
        return Flaw("broken_budget", f"{spent} Every fold counts, and so does the final test.")
    tried = Counter(family for family, _ in {(x.family, x.setting) for x in run.selection})
    if len(set(tried.values())) > 1:
        return Flaw(
            "unequal_budget",
            "The families tried different numbers of settings. More tries buy a higher best score.",
        )
    return None


def one_final_test(run: Comparison) -> Flaw | None:
    """The last call alone touches the test rows. It scores the winner, and is what you return."""
    if run.nothing_compared:
        return run.nothing_compared
    *earlier, last = run.fits
    rivals = [fit for fit in earlier if fit.valid == last.valid]
    if rivals and len(run.selection) < len(run.fits) and run.test_rows:
        on_test = any(abs(fit.score - run.reported[2]) < 1e-9 for fit in (*rivals, last))
        return RETUNED if on_test else SELECTION_MAXIMUM
    if rivals:
        return SELECTION_MAXIMUM
    if any(last.valid & (fit.train | fit.valid) for fit in earlier):
        return FINAL_ROWS_SEARCHED
    best = max(earlier, key=lambda fit: fit.score)
    if (last.family, last.setting) != (best.family, best.setting):
        return NOT_THE_BEST
    if run.reported[:2] != (last.family, last.setting):
        return Flaw(None, "Return the family and the setting that you tested.")
    if abs(run.reported[2] - last.score) > 1e-9:
        scores = [x.score for x in earlier if (x.family, x.setting) == run.reported[:2]]
        if min(abs(run.reported[2] - x) for x in (best.score, sum(scores) / len(scores))) < 1e-9:
            return SELECTION_MAXIMUM
        return Flaw(None, "Return the test score as `evaluate` gave it, without rounding.")
    return None
