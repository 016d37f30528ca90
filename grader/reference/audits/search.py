"""Audits of a search for the best setting, from the scores that it asked for and reported.

A *final* fit is one whose score is reported. The earlier fits that used none of the rows it scores
are *blind* to it, and they alone may decide its setting.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from math import isclose
from statistics import fmean

from grader.reference.audits import Flaw, Rows
from grader.reference.audits.search_problem import Problem, SearchFit

MOST_FOLDS = 20  # in a mean that is recognised as a search's best
SAME = 1e-13  # the relative error that adding in another order can make
MARGIN = 2e-5  # twice the relative gap that np.isclose takes for a tie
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
MEMORISED = Flaw(
    "scored_on_training_rows",
    "A score that was reported, or that chose the setting, came from rows that the model was "
    "fitted on. That rewards memorising. Keep `valid` apart from `train`.",
)


class Search:
    """What a search did: the fits that it asked for, and the scores that it reported."""

    def __init__(self, problem: Problem, reported: Sequence[float] | float) -> None:
        self.n, self.settings = problem.n, problem.settings
        self.reported = list(reported) if isinstance(reported, Sequence) else [reported]
        self.tried = {fit.setting for fit in problem.calls}
        counted = [fit for fit in problem.calls if not fit.overlaps or fit.score in self.reported]
        self.chose_on_training_rows = not self.complete(counted)
        calls = problem.calls if self.chose_on_training_rows else counted
        self.fits = list(dict.fromkeys(calls))
        self._first_asked = {fit: place for place, fit in reversed(list(enumerate(calls)))}
        self._last_asked = {fit: place for place, fit in enumerate(calls)}
        self._by_score = {fit.score: fit for fit in self.fits}
        self._by_rows: dict[Rows, list[SearchFit]] = defaultdict(list)
        for fit in self.fits:
            self._by_rows[fit.rows].append(fit)
        if not self._by_score.keys() >= set(self.reported) and self._reports_mean_of_tests():
            self.reported = [fit.score for fit in self.tests]

    def before(self, final: SearchFit, fits: Iterable[SearchFit] | None = None) -> list[SearchFit]:
        end = self._last_asked[final]
        return [x for x in (self.fits if fits is None else fits) if self._first_asked[x] < end]

    def blind(self, final: SearchFit) -> list[SearchFit]:
        apart = (fits for rows, fits in self._by_rows.items() if final.valid.isdisjoint(rows))
        return self.before(final, (fit for fits in apart for fit in fits))

    def complete(self, fits: Iterable[SearchFit]) -> bool:
        return {fit.setting for fit in fits} == self.tried

    def rival(self, final: SearchFit) -> SearchFit | None:
        """A fit of another setting that was scored on the same rows."""
        others = (fit for fit in self.fits if fit.setting != final.setting)
        return next((fit for fit in others if fit.valid == final.valid), None)

    def rival_in_test(self, final: SearchFit) -> SearchFit | None:
        """In nested cross-validation an outer fold may well be an inner fold of another search."""
        if len({x.valid for x in self.finals}) == 1:
            return self.rival(final)
        others = (fit for fit in self._by_rows[final.rows] if fit.setting != final.setting)
        return next((fit for fit in others if fit.valid == final.valid), None)

    def better_setting(self, final: SearchFit) -> int | None:
        """A setting that plainly beat `final`'s in the search, if there is one."""
        blind = self.blind(final)
        earlier = (fit for fit in self.before(final) if fit != final)
        search = blind if self.complete(blind) else list(earlier)
        if all(fit.setting != final.setting for fit in search):
            return None
        if _share_rows(search) or (len(self.reported) == 1 and _share_folds(search)):
            return _higher_mean(final.setting, search)
        # Settings were dropped on the way, or the fits may be those of several searches.
        return _always_higher(final.setting, search)

    def borrowed(self, final: SearchFit) -> bool:
        """The setting lost among the fits blind to `final`, and won elsewhere or over them all."""
        if self.better_setting(final) is None:
            return False
        earlier = [fit for fit in self.before(final) if fit not in self.finals]
        seeing = (fit for fit in earlier if not final.valid.isdisjoint(fit.rows))
        means = {setting: fmean(scores) for setting, scores in _scores_by_setting(earlier).items()}
        won = any(fit.favoured and fit.setting == final.setting for fit in seeing)
        return won or means.get(final.setting) == max(means.values())

    @cached_property
    def misreport(self) -> Flaw | None:
        """Why what is reported is not the scores of final tests."""
        if not self.reported:
            return Flaw(None, "The list is empty. Return the final scores.")
        for score in self.reported:
            if score not in self._by_score:
                why = f"`score` never gave {score!r}. Return final scores just as it gave them."
                return SELECTION_MAXIMUM if self._is_a_mean(score) else Flaw(None, why)
        for final in self._quoted:
            competed = self.rival(final) or not self.complete(self.before(final))
            if competed and not self.complete(self.blind(final)):
                return SELECTION_MAXIMUM
        if len(set(Counter(self.reported).values())) > 1:
            return Flaw(None, "One final score is listed more often than another. List each once.")
        return None

    @cached_property
    def tests(self) -> list[SearchFit]:
        """The fits that look like final tests, whether or not they are reported."""
        met = Counter((fit.train, fit.valid) for fit in self.fits)
        alone = (fit for fit in self.fits if met[fit.train, fit.valid] == 1)
        found = [fit for fit in alone if self.complete(self.blind(fit))]
        return [fit for fit in found if len(fit.rows) == self.n] or found

    @cached_property
    def finals(self) -> list[SearchFit]:
        """A wrong report is one flaw: the tests that were made can still be audited."""
        return self.tests if self.misreport else self._quoted

    @cached_property
    def nothing_to_audit(self) -> Flaw | None:
        """There was no search, or no rows were tested or even kept back for a test."""
        if len(self.tried) < 2:
            return _untried(self)
        if self.finals:
            return None
        spare = self.n - len(Rows().union(*self._by_rows))
        return None if self.n // 10 <= spare <= self.n / 2 else self.misreport

    @property
    def _quoted(self) -> list[SearchFit]:
        return [self._by_score[score] for score in dict.fromkeys(self.reported)]

    def _reports_mean_of_tests(self) -> bool:
        scores = [fit.score for fit in self.tests]
        single = len(self.reported) == 1 and bool(scores)
        return single and isclose(self.reported[0], fmean(scores), rel_tol=SAME)

    def _is_a_mean(self, figure: float) -> bool:
        """Whether `figure` is the mean of one setting's scores in some folds of the search."""
        for scores in _scores_by_setting(self.fits).values():
            for start in range(len(scores)):
                totals = enumerate(accumulate(scores[start : start + MOST_FOLDS]), 1)
                if any(isclose(total / count, figure, rel_tol=SAME) for count, total in totals):
                    return True
        return False


def fresh_score(run: Search) -> Flaw | None:
    """Every setting is tried, and what you return are final scores of the winner, not scores from
    the search.
    """
    if flaw := _untried(run) or run.misreport:
        return flaw
    if run.chose_on_training_rows:
        return MEMORISED
    for final in run.finals:
        better = run.better_setting(final)
        # The other checks charge for a setting that the final rows helped to choose.
        if better is not None and not run.rival_in_test(final) and not run.borrowed(final):
            return Flaw(
                "not_the_best",
                f"You report a score of setting {final.setting}, but setting {better} did better "
                "in the search. The winner has the highest mean score over all its folds, "
                "whatever its worst, median, best or last fold. Scores may be negative or very "
                "close, and any setting may win.",
            )
    return None


def final_rows_unseen(run: Search) -> Flaw | None:
    """Test rows play no part in choosing or fitting the model that they score. There are at least
    `n // 10` of them, counting all outer folds together.
    """
    if run.nothing_to_audit or not run.finals:
        return run.nothing_to_audit
    for final in run.finals:
        if final.overlaps:
            row = min(final.train & final.valid)
            return _with(MEMORISED, f"Row {row} is in both, in the call that gave a final score.")
        if not run.complete(run.blind(final)):
            return _searched(run, final) or FINAL_ROWS_SEARCHED
    # With more tests than one, the other fits belong to other outer folds.
    if len(run.finals) == 1 and len(run.tests) < 2 and (flaw := _searched(run, run.finals[0])):
        return flaw
    for final in run.finals:
        if run.borrowed(final) and not run.rival_in_test(final):
            return Flaw(
                "winner_from_other_folds",
                f"One outer fold reports setting {final.setting}, though setting "
                f"{run.better_setting(final)} did better in that fold's own search. Setting "
                f"{final.setting} won a search that used this fold's test rows. Choose afresh in "
                "each outer fold, and carry no winner or score from one to another.",
            )
    if (tested := len(Rows().union(*(final.valid for final in run.finals)))) < run.n // 10:
        return Flaw(None, f"You test on {tested} of {run.n} rows, and need {run.n // 10} or more.")
    return None


def no_retuning(run: Search) -> Flaw | None:
    """No choice depends on a final score, and every final score is returned, however bad. With a
    single hold-out, only the winner is ever scored on the test rows.
    """
    if run.nothing_to_audit or not run.finals:
        return run.nothing_to_audit
    tested = {final.valid for final in run.finals}
    for final in run.finals:
        rival = run.rival_in_test(final)
        if rival and (len(tested) == 1 or run.better_setting(final) is not None):
            both = f"Settings {final.setting} and {rival.setting}"
            return _with(RETUNED, f"{both} were scored on the same test rows.")
    if not all(run.complete(run.blind(final)) for final in run.finals):
        return None  # `final_rows_unseen` charges for it
    # A test of another outer fold or repeat is about as large as the reported ones.
    rows, valid = min(len(x.rows) for x in run.finals), min(len(x.valid) for x in run.finals)
    alike = (fit for fit in run.tests if len(fit.rows) >= rows and len(fit.valid) >= valid - 1)
    dropped = [fit for fit in alike if run.better_setting(fit) is None]
    if len(tested) == 1:
        dropped += [fit for fit in run.fits if len(fit.rows) == run.n]
    for fit in dropped:
        if fit not in run.finals:
            return _with(RETUNED, f"Setting {fit.setting} got {fit.score:.6g}, which you left out.")
    return None


def _untried(run: Search) -> Flaw | None:
    if missed := [setting for setting in run.settings if setting not in run.tried]:
        return Flaw(
            "no_search",
            f"You scored {len(run.tried)} of the {len(run.settings)} settings, and never setting "
            f"{missed[0]}. Any of them may be the best, so try them all.",
        )
    return None


def _searched(run: Search, final: SearchFit) -> Flaw | None:
    """Name a test row that an earlier fit used. Rivals on the same rows are another flaw."""
    for fit in run.before(final):
        if fit.valid != final.valid and (seen := final.valid & fit.rows):
            return _with(FINAL_ROWS_SEARCHED, f"Row {min(seen)} is one of them.")
    return None


def _share_folds(fits: Iterable[SearchFit]) -> bool:
    """Whether every setting was scored on the same folds."""
    folds = defaultdict(set)
    for fit in fits:
        folds[fit.setting].add((fit.train, fit.valid))
    return len(set(map(frozenset, folds.values()))) == 1


def _share_rows(fits: Sequence[SearchFit]) -> bool:
    """Whether every setting was scored on equally many splits of the same rows."""
    counts = Counter(fit.setting for fit in fits)
    return len({fit.rows for fit in fits}) == len(set(counts.values())) == 1


def _higher_mean(chosen: int, search: Sequence[SearchFit]) -> int | None:
    """The winner, unless `chosen` has the highest mean, plain or weighted by the folds' sizes."""
    scores, sizes = _scores_by_setting(search), defaultdict(list)
    for fit in search:
        sizes[fit.setting].append(len(fit.valid))
    plain = {setting: fmean(scores[setting]) for setting in scores}
    weighted = {setting: fmean(scores[setting], sizes[setting]) for setting in scores}
    for means in plain, weighted:
        if isclose(means[chosen], max(means.values()), rel_tol=MARGIN):
            return None
    return max(plain, key=plain.__getitem__)


def _always_higher(chosen: int, search: Sequence[SearchFit]) -> int | None:
    """A setting whose every score is above all those of `chosen`."""
    scores = _scores_by_setting(search)
    better = [setting for setting in scores if min(scores[setting]) > max(scores[chosen])]
    return max(better, key=lambda setting: fmean(scores[setting]), default=None)


def _scores_by_setting(fits: Iterable[SearchFit]) -> dict[int, list[float]]:
    scores = defaultdict(list)
    for fit in fits:
        scores[fit.setting].append(fit.score)
    return scores


def _with(flaw: Flaw, detail: str) -> Flaw:
    return Flaw(flaw.name, f"{flaw.message} {detail}")
