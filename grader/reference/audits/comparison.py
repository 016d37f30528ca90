"""Audits of a comparison of model families, from the log of the fits that it asked for."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from grader.reference.audits import Call, Flaw, Rows, protocol, rows_of, unusable
from grader.reference.audits.folds import future_in_training, mixed_groups
from grader.reference.audits.search import (
    FINAL_ROWS_SEARCHED,
    RETUNED,
    SELECTION_MAXIMUM,
    luck,
)

CUSTOMERS, ROWS = 12, 40
# With 2, 3 or 4 folds, one of these budgets is used up before the final test unless it is counted.
CASES: list[dict[str, Any]] = [
    {"question": "new", "budget": 32, "winner": "boosting", "erratic": "svm"},
    {"question": "future", "budget": 48, "winner": "forest", "erratic": "boosting"},
]
TOO_FEW = Flaw("no_comparison", "Try at least two settings of each of the four families.")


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
    """A stand-in for the table and the models.

    The family `winner` has clearly the best mean over two folds or more. `erratic` beats it on
    every other fold, so choosing by one fold picks another candidate than choosing by the mean.
    """

    def __init__(self, grids: Mapping[str, list[float]], winner: str, erratic: str) -> None:
        rng = random.Random(winner)
        self.grids, self.winner, self.erratic = grids, winner, erratic
        self._folds: dict[Rows, int] = {}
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
        if not listed or not all(x in protocol.COLUMNS + protocol.FOR_SPLITTING for x in inputs):
            return "inputs must list columns of the table, by name."
        if stop is not None and rows_of(stop, ROWS) is None:
            return f"stop must list distinct row indices, 0 to {ROWS - 1}."
        flaw = unusable(train, valid, ROWS)
        return flaw.message if flaw else ""

    def score(self, family: str, setting: float, train: Any, valid: Any) -> float:
        place = self._candidates.index((family, setting))
        merit = (1, 4, 2, 5, 0, 3)[self.grids[family].index(setting)]
        noise = luck(place, frozenset(train), frozenset(valid)) / 10
        if family == self.erratic:
            fold = self._folds.setdefault(frozenset(valid), len(self._folds))
            return (0.8, 0.3)[fold % 2] + 0.03 * merit + noise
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
    def tried(self) -> Counter[str]:
        """How many settings each family tried."""
        return Counter(family for family, _ in {(x.family, x.setting) for x in self.selection})

    @property
    def nothing_compared(self) -> Flaw | None:
        """One forgotten family is a single flaw, and the rest can still be audited."""
        return TOO_FEW if len(self.tried) < len(self.problem.grids) - 1 else None


def shared_folds(run: Comparison) -> Flaw | None:
    """Each family tries two settings or more, and all of them meet the same folds and inputs."""
    if any(run.tried[family] < 2 for family in run.problem.grids):
        return TOO_FEW
    if len({fit.inputs for fit in run.fits}) > 1:
        return Flaw(
            "different_inputs",
            "The fits were given different columns, so a gap between two scores may come from "
            "the columns and not from the models.",
        )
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
        "luck of the split. Make the folds once, and score every candidate on all of them.",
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
    """No input leaks the label, or is meant for splitting only."""
    used = frozenset().union(*(fit.inputs for fit in run.fits))
    return run.nothing_compared or protocol.leaking(used)


def early_stopping(run: Comparison) -> Flaw | None:
    """Boosting always gets rows to stop on, and they do not bias any score."""
    if run.nothing_compared:
        return run.nothing_compared
    if "boosting" not in run.tried:
        return TOO_FEW
    for fit in (fit for fit in run.fits if fit.family == "boosting"):
        if fit.stop & fit.valid and fit.valid != run.test_rows:
            return protocol.STOPPED_ON_SCORED_ROWS
        if fit.stop & run.test_rows:
            return protocol.STOPPED_ON_TEST
        if not fit.stop or fit.train <= fit.stop:
            why = "Every boosting fit, the test too, needs some rows to stop on and others to fit."
            return Flaw("no_early_stopping", why)
    return None


def budget_kept(run: Comparison) -> Flaw | None:
    """There are at most `budget` calls, and each family tries equally many settings."""
    if run.nothing_compared:
        return run.nothing_compared
    if len(run.fits) > run.budget:
        spent = f"`evaluate` was called {len(run.fits)} times on a budget of {run.budget}."
        return Flaw("broken_budget", f"{spent} Every fold counts, and so does the final test.")
    if len(set(run.tried.values())) > 1:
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
    scores = defaultdict(list)
    for fit in earlier:
        scores[fit.family, fit.setting].append(fit.score)
    # A candidate that was dropped part-way is charged for in `shared_folds`.
    own = scores.get((last.family, last.setting))
    if not own or any(len(x) >= len(own) and fmean(x) > fmean(own) for x in scores.values()):
        return Flaw(
            "not_the_best",
            "The candidate that was tested is not the one with the highest mean over the folds.",
        )
    if run.reported[:2] != (last.family, last.setting):
        return Flaw(None, "Return the family and the setting that you tested.")
    if abs(run.reported[2] - last.score) > 1e-9:
        if min(abs(run.reported[2] - x) for x in (max(own), fmean(own))) < 1e-9:
            return SELECTION_MAXIMUM
        return Flaw(None, "Return the test score as `evaluate` gave it, without rounding.")
    return None
