"""Audits of a search for the best setting, from the log of the scores that it asked for.

No two fits get the same score, so each reported score points to the fit that gave it.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import isclose
from statistics import fmean
from typing import Any

from grader.reference.audits import Call, Flaw, Rows, rows_of

MOST_FOLDS = 20  # in a mean that is recognised as a search's best
SELECTION_MAXIMUM = Flaw(
    "selection_maximum",
    "The reported figure is the score that won the search. The best of many noisy scores is partly "
    "luck, so it is too high. Score the winner afresh, on rows that the search never saw.",
)
FINAL_ROWS_SEARCHED = Flaw(
    "final_rows_in_search",
    "Rows behind a reported score were trained or validated on while its setting was chosen. Set "
    "them aside before the search begins.",
)
RETUNED = Flaw(
    "retuned_after_test",
    "The final rows were scored more than once, or a test went unreported. Retuning after a test, "
    "or picking among tests, turns the final rows into validation rows.",
)
NO_SEARCH = Flaw("no_search", "Every setting must be scored before one is chosen.")
MEMORISED = Flaw(
    "scored_on_training_rows",
    "A score that was reported, or that chose the setting, came from rows that the model was "
    "fitted on. That rewards memorising. Keep `valid` apart from `train`.",
)
NOT_THE_BEST = Flaw(
    "not_the_best", "The final score is not that of the search's winner. Higher scores are better."
)


@dataclass(frozen=True)
class Fit:
    setting: int
    train: Rows
    valid: Rows
    score: float

    @property
    def overlaps(self) -> bool:
        return not self.train.isdisjoint(self.valid)


def luck(*fit: object) -> float:
    """Noise below 0.05 that is the same whenever the same fit is asked for."""
    return hash(fit) % 999_999_937 / 2e10


class Problem:
    """A stand-in for a model, with a winner so clear that any rule for choosing agrees.

    Fits that use every row have another winner, so that tuning on final rows changes the choice.
    """

    def __init__(self, seed: int) -> None:
        rng = random.Random(seed)
        self.n, self.settings = rng.choice((30, 40)), rng.sample(range(5, 30), rng.randint(4, 5))
        self._winners = rng.sample(self.settings[1:-1], 2)

    def refusal(self, setting: Any, train: Any, valid: Any) -> str:
        """Why `score` cannot take these arguments, or nothing."""
        if setting not in self.settings:
            return f"the setting must be one of {self.settings}."
        # A bootstrap repeats rows, and a look at the training score does no harm.
        if all(rows_of(rows, self.n, repeats=True) for rows in (train, valid)):
            return ""
        return f"train and valid must list row indices, 0 to {self.n - 1}, and not be masks."

    def score(self, setting: int, train: Iterable[int], valid: Iterable[int]) -> float:
        fitted, scored = frozenset(train), frozenset(valid)
        winner = self._winners[len(fitted | scored) == self.n]
        return 0.55 + 0.25 * (setting == winner) + luck(setting, fitted, scored)


class Search:
    """What a search did: the arguments and result of each call, and the scores it reported."""

    def __init__(
        self, problem: Problem, calls: Iterable[Call], reported: Sequence[float] | float
    ) -> None:
        self.n, self.settings = problem.n, set(problem.settings)
        self.reported = set(reported) if isinstance(reported, Sequence) else {reported}
        fits = [
            Fit(x.args["setting"], Rows(x.args["train"]), Rows(x.args["valid"]), x.result)
            for x in calls
        ]
        self.tried = {fit.setting for fit in fits}
        counted = [fit for fit in fits if not fit.overlaps or fit.score in self.reported]
        self.chose_on_training_rows = not self.complete(counted)
        self.fits = fits if self.chose_on_training_rows else counted
        self._places = {fit.score: place for place, fit in enumerate(self.fits)}
        if not self.reported <= self._places.keys() and self._reports_mean_of_tests():
            self.reported = {fit.score for fit in self.tests}
        self._quoted = [self.fits[i] for x, i in self._places.items() if x in self.reported]

    def before(self, final: Fit) -> list[Fit]:
        return self.fits[: self._places[final.score]]

    def blind(self, final: Fit) -> list[Fit]:
        """The earlier fits that saw none of `final`'s scored rows."""
        unseen = final.valid.isdisjoint
        return [fit for fit in self.before(final) if unseen(fit.train) and unseen(fit.valid)]

    def complete(self, fits: Iterable[Fit]) -> bool:
        return {fit.setting for fit in fits} == self.tried

    def has_rival(self, final: Fit) -> bool:
        return any(fit.valid == final.valid and fit.setting != final.setting for fit in self.fits)

    def won(self, final: Fit) -> bool:
        blind = self.blind(final)
        contest = blind if self.complete(blind) else self.before(final)
        return max(contest, key=lambda fit: fit.score).setting == final.setting

    @cached_property
    def misreport(self) -> Flaw | None:
        """Why what is reported is not the scores of final tests."""
        if len(self.tried) < 2:
            return NO_SEARCH
        if not self.reported or len(self._quoted) < len(self.reported):
            if self._reports_best_mean():
                return SELECTION_MAXIMUM
            return Flaw(None, "Return the final scores as `score` gave them: no mean, no rounding.")
        for final in self._quoted:
            competed = self.has_rival(final) or not self.complete(self.before(final))
            if competed and not self.complete(self.blind(final)):
                return SELECTION_MAXIMUM
        return None

    @cached_property
    def tests(self) -> list[Fit]:
        """The fits that look like final tests, whether or not they are reported."""
        met = Counter(x[1:] for x in {(fit.setting, fit.train, fit.valid) for fit in self.fits})
        alone = (fit for fit in self.fits if met[fit.train, fit.valid] == 1)
        found = [fit for fit in alone if self.complete(self.blind(fit))]
        return [fit for fit in found if len(fit.train | fit.valid) == self.n] or found

    @property
    def finals(self) -> list[Fit]:
        """A wrong report is one flaw: the tests that were made can still be audited."""
        return self.tests if self.misreport else self._quoted

    @cached_property
    def no_final_rows(self) -> Flaw | None:
        """Why there is nothing to audit: no rows were tested, or even kept back for a test."""
        if len(self.tried) < 2:
            return NO_SEARCH
        if self.finals:
            return None
        spare = self.n - len(Rows().union(*(fit.train | fit.valid for fit in self.fits)))
        return None if self.n / 10 <= spare <= self.n / 2 else self.misreport

    def _reports_mean_of_tests(self) -> bool:
        """It is not the form asked for, but it is the honest figure."""
        scores = [fit.score for fit in self.tests]
        return bool(scores) and all(isclose(x, fmean(scores)) for x in self.reported)

    def _reports_best_mean(self) -> bool:
        best = max(self.fits, key=lambda fit: fit.score).setting
        scores = [fit.score for fit in self.fits if fit.setting == best]
        runs = (accumulate(scores[i : i + MOST_FOLDS]) for i in range(len(scores)))
        means = {round(total / k, 9) for run in runs for k, total in enumerate(run, 1)}
        return any(round(x, 9) in means for x in self.reported)


def fresh_score(run: Search) -> Flaw | None:
    """Every setting is tried, and what is reported is a fresh score of the winner."""
    if run.tried != run.settings:
        return NO_SEARCH
    if run.misreport:
        return run.misreport
    if run.chose_on_training_rows:
        return MEMORISED
    lost = any(not run.won(final) and not run.has_rival(final) for final in run.finals)
    return NOT_THE_BEST if lost else None


def final_rows_unseen(run: Search) -> Flaw | None:
    """The final rows, a tenth of all or more, play no part in choosing the setting they score."""
    if run.no_final_rows or not run.finals:
        return run.no_final_rows
    if any(final.overlaps for final in run.finals):
        return MEMORISED
    if not all(run.complete(run.blind(final)) for final in run.finals):
        return FINAL_ROWS_SEARCHED
    first, *others = run.finals
    earlier = (fit for fit in run.before(first) if fit.valid != first.valid)
    touched = not others and any(first.valid & (fit.train | fit.valid) for fit in earlier)
    if touched and len(run.tests) < 2:  # with more, it is one outer fold picked from several
        return FINAL_ROWS_SEARCHED
    if 10 * len(Rows().union(*(final.valid for final in run.finals))) < run.n:
        return Flaw(None, "The final scores must rest on at least a tenth of the rows.")
    return None


def no_retuning(run: Search) -> Flaw | None:
    """A final score is final: nothing is retuned after it, and none is left out of the report."""
    if run.no_final_rows or not run.finals:
        return run.no_final_rows
    tested = {final.valid for final in run.finals}
    # In nested cross-validation an outer fold may well be an inner fold of another run.
    if any(run.has_rival(x) and (len(tested) == 1 or not run.won(x)) for x in run.finals):
        return RETUNED
    if len(Rows().union(*tested)) == run.n:
        return None
    others = (fit for fit in run.fits if fit not in run.finals)
    unreported = any(len(fit.train | fit.valid) == run.n for fit in others)
    blind = all(run.complete(run.blind(final)) for final in run.finals)
    return RETUNED if unreported and blind else None
