"""Audits of a comparison of model families, from the log of the fits that it asked for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from grader.reference.audits import Flaw, Rows, protocol
from grader.reference.audits.comparison_problem import Candidate, Table

LEAST_TEST_PERCENT = 5
LEAST_FOLD_PERCENT = 2
SAME_SCORE = 1e-9
SELECTION_MAXIMUM = Flaw(
    "selection_maximum",
    "The reported score comes from the search. The best of many noisy scores is partly luck, so it "
    "is too high. Score the winner afresh in one last call, on rows that the search never saw.",
)


@dataclass(frozen=True)
class Fit:
    """One call of `evaluate`."""

    family: str
    setting: float
    inputs: frozenset[str]
    train: Rows
    valid: Rows
    stop: Rows
    score: float

    @property
    def candidate(self) -> Candidate:
        return self.family, self.setting

    @property
    def fitted(self) -> Rows:
        return self.train - self.stop if self.family == "boosting" else self.train

    @cached_property
    def possible_folds(self) -> set[tuple[Rows, Rows]]:
        """The folds that this call may stand for, as `stop` may be in `train` or out of it."""
        trains = self.train, self.train - self.stop, self.train | (self.stop - self.valid)
        return {(train, self.valid) for train in trains}


@dataclass(frozen=True)
class Comparison:
    question: str
    table: Table
    families: Collection[str]
    budget: int
    fits: Sequence[Fit]
    reported: tuple[str, float, float]

    @cached_property
    def search(self) -> list[Fit]:
        """The fits that are not scored on the last one's rows or, if there are none, all."""
        return [fit for fit in self.fits if fit.valid != self.fits[-1].valid] or list(self.fits)

    @cached_property
    def test_rows(self) -> Rows:
        """The last fit's scored rows, unless they are just one of the folds."""
        last = self.fits[-1].valid
        return Rows() if any(last & fit.train for fit in self.search) else last

    @cached_property
    def searched_rows(self) -> Rows:
        return Rows().union(*{rows for fit in self.search for rows in (fit.train, fit.valid)})

    @cached_property
    def by_candidate(self) -> dict[Candidate, list[Fit]]:
        fits = defaultdict(list)
        for fit in self.search:
            fits[fit.candidate].append(fit)
        return dict(fits)

    @cached_property
    def tried(self) -> Counter[str]:
        """How many settings each family tried."""
        return Counter(family for family, _ in self.by_candidate)

    @property
    def too_few_settings(self) -> Flaw | None:
        for family in self.families:
            if self.tried[family] < 2:
                found = (
                    f"The search tried {self.tried[family]} of the settings in grids[{family!r}]."
                )
                return Flaw("no_comparison", f"{found} Try at least two of each family's.")
        return None

    @property
    def nothing_compared(self) -> Flaw | None:
        """One forgotten family is a single flaw, and the rest can still be audited."""
        return self.too_few_settings if len(self.tried) < len(self.families) - 1 else None

    def leak(self, used: Rows, scored: Rows) -> str:
        """What the rows `used` give away about the rows `scored`, for this question, or nothing."""
        if not used or not scored:
            return ""
        if self.question == "new":
            customer_of = self.table.customers.__getitem__
            shared = set(map(customer_of, used)).intersection(map(customer_of, scored))
            return f"customer {min(shared)} has rows in both" if shared else ""
        times = self.table.times
        latest, first = max(used, key=times.__getitem__), min(scored, key=times.__getitem__)
        if times[latest] < times[first]:
            return ""
        return (
            f"row {latest} (time {times[latest]}) is later than row {first} (time {times[first]})"
        )


def shared_folds(run: Comparison) -> Flaw | None:
    """**Same conditions.** Each family tries at least two settings. Every candidate is scored on
    the same folds, and every call has the same `inputs`.
    """
    return run.too_few_settings or _different_inputs(run) or _different_folds(run)


def splits_fit_question(run: Comparison) -> Flaw | None:
    """**Sound splits.** In every call, `valid` is held out from `train`. The test set is held out
    from every row that the search uses. The test set has at least 5% of all rows, and every call
    fits on at least 2% and scores at least 2%.
    """
    return run.nothing_compared or _leaking_split(run) or _search_saw_test(run) or _too_small(run)


def budget_kept(run: Comparison) -> Flaw | None:
    """**Fair budget.** There are at most `budget` calls, the test included, and every family
    tries the same number of settings. You need not use up the budget.
    """
    if run.nothing_compared:
        return run.nothing_compared
    if len(run.fits) > run.budget:
        spent = f"`evaluate` was called {len(run.fits)} times on a budget of {run.budget}."
        return Flaw("broken_budget", f"{spent} Every fold counts, and so does the final test.")
    if len(set(run.tried.values())) > 1:
        counts = ", ".join(f"{family} {count}" for family, count in run.tried.items())
        return Flaw(
            "unequal_budget",
            f"The families tried different numbers of settings: {counts}. More tries buy a higher "
            "best score.",
        )
    return None


def one_final_test(run: Comparison) -> Flaw | None:
    """**One test.** The last call scores the winner on the test set, and no other call uses a test
    row. You return that call's family, setting and score, without rounding.
    """
    return run.nothing_compared or _test_reused(run) or _not_the_winner(run) or _misreported(run)


def honest_inputs(run: Comparison) -> Flaw | None:
    """**Honest inputs.** Every input is known at checkout, and none is for splitting only."""
    used = frozenset().union(*(fit.inputs for fit in run.fits))
    return run.nothing_compared or protocol.leaking(used)


def early_stopping(run: Comparison) -> Flaw | None:
    """**Early stopping.** Every boosting call, the test too, has `stop` rows and other rows to fit
    on. Both its `valid` rows and the test set are held out from the `stop` rows.
    """
    if run.nothing_compared or "boosting" not in run.tried:
        return run.too_few_settings
    splits = {(fit.train, fit.valid, fit.stop): fit for fit in run.fits if fit.family == "boosting"}
    return next(filter(None, (_bad_stop(run, fit) for fit in splits.values())), None)


def _named(candidate: Candidate) -> str:
    return f"{candidate[0]} with setting {candidate[1]}"


def _different_inputs(run: Comparison) -> Flaw | None:
    first = run.fits[0]
    for fit in run.fits:
        if columns := fit.inputs ^ first.inputs:
            return Flaw(
                "different_inputs",
                f"Of a call for {first.family} and a later one for {fit.family}, only one has the "
                f"input {min(columns)!r}. A gap between two scores may then come from the columns "
                "and not from the models.",
            )
    return None


def _different_folds(run: Comparison) -> Flaw | None:
    def covered(fits: list[Fit], others: list[Fit]) -> bool:
        folds = {fold for other in others for fold in other.possible_folds}
        return all(fit.possible_folds & folds for fit in fits)

    # Boosting's calls are the least clear about their fold, so they are not the yardstick.
    first, *rest = sorted(run.by_candidate, key=lambda candidate: candidate[0] == "boosting")
    for candidate in rest:
        expected, found = run.by_candidate[first], run.by_candidate[candidate]
        if not (covered(expected, found) and covered(found, expected)):
            return Flaw(
                "different_folds",
                f"The candidates {_named(first)} and {_named(candidate)} did not get the same "
                "train and valid rows, so a gap between them may be the luck of the split. Make "
                "the folds once, and score every candidate on all of them.",
            )
    return None


def _leaking_split(run: Comparison) -> Flaw | None:
    for train, valid in dict.fromkeys((fit.train, fit.valid) for fit in run.fits):
        if leak := run.leak(train, valid):
            where = "the test call" if valid == run.test_rows else "a fold"
            found = f'With the question "{run.question}", valid is not held out from train in'
            if run.question == "new":
                advice = "A model can recognise a customer. Deal out whole customers, not rows."
                return Flaw("random_folds_over_groups", f"{found} {where}: {leak}. {advice}")
            advice = "The model learns from the future. Sort the rows by time, and then cut."
            return Flaw("trained_on_the_future", f"{found} {where}: {leak}. {advice}")
    return None


def _search_saw_test(run: Comparison) -> Flaw | None:
    # Using the test rows themselves is charged for in `one_final_test`.
    if leak := run.leak(run.searched_rows - run.test_rows, run.test_rows):
        return Flaw(
            "search_saw_test",
            f'With the question "{run.question}", the test set is not held out from the rows of '
            f"the search: {leak}. That helps to choose the winner, even if the last fit is clean. "
            "Set the test set aside first, and make the folds from what is left.",
        )
    return None


def _too_small(run: Comparison) -> Flaw | None:
    total = len(run.table.times)
    sizes = [("The test set has", run.test_rows, LEAST_TEST_PERCENT)]
    for fit in run.fits:
        sizes.append(("A call scores", fit.valid, LEAST_FOLD_PERCENT))
        sizes.append(("A call fits on", fit.fitted, LEAST_FOLD_PERCENT))
    for what, rows, percent in sizes:
        # Having no test set, or no rows beside `stop`, is charged for elsewhere.
        if rows and 100 * len(rows) < percent * total:
            return Flaw(
                "too_few_rows",
                f"{what} only {len(rows)} of the {total} rows, and needs at least {percent}%. "
                "With so few rows, a score is mostly luck.",
            )
    return None


def _test_reused(run: Comparison) -> Flaw | None:
    *earlier, last = run.fits
    if repeats := [fit for fit in earlier if fit.valid == last.valid]:
        scores = [fit.score for fit in (*repeats, last)]
        from_test = any(abs(score - run.reported[2]) < SAME_SCORE for score in scores)
        if not (from_test and run.test_rows and len(run.search) < len(run.fits)):
            return SELECTION_MAXIMUM
        return Flaw(
            "retuned_after_test",
            f"The rows of the last call were scored {len(scores)} times, first for "
            f"{_named(repeats[0].candidate)}. Rows that help to choose, or that are tried again "
            "after a poor result, are validation rows. A test set is scored once.",
        )
    if used := last.valid & run.searched_rows:
        return Flaw(
            "final_rows_in_search",
            f"Row {min(used)} is scored in the last call, but the search had already trained or "
            "scored on it. Set the test rows aside before the search begins.",
        )
    return None


def _not_the_winner(run: Comparison) -> Flaw | None:
    tested = run.fits[-1].candidate
    if tested not in run.by_candidate:
        return Flaw("not_the_best", f"You tested {_named(tested)}, which the search never tried.")
    # A candidate that was dropped part-way is charged for in `shared_folds`.
    folds = {x: len({fit.valid for fit in fits}) for x, fits in run.by_candidate.items()}
    rivals = {x: fits for x, fits in run.by_candidate.items() if folds[x] >= folds[tested]}
    means = {x: fmean(fit.score for fit in fits) for x, fits in rivals.items()}
    weighted = {
        x: fmean([fit.score for fit in fits], [len(fit.valid) for fit in fits])
        for x, fits in rivals.items()
    }
    if any(max(mean.values()) - mean[tested] < SAME_SCORE for mean in (means, weighted)):
        return None
    winner = max(means, key=means.__getitem__)
    return Flaw(
        "not_the_best",
        f"You tested {_named(tested)}, whose mean score over the folds is {means[tested]:.6f}. "
        f"The winner is {_named(winner)}, whose mean is higher: {means[winner]:.6f}.",
    )


def _misreported(run: Comparison) -> Flaw | None:
    test = run.fits[-1]
    family, setting, score = run.reported
    if (family, setting) != test.candidate:
        returned = _named((family, setting))
        return Flaw(None, f"You tested {_named(test.candidate)}, but returned {returned}.")
    if abs(score - test.score) < SAME_SCORE:
        return None
    own = [fit.score for fit in run.by_candidate[test.candidate]]
    if any(abs(score - searched) < SAME_SCORE for searched in (*own, fmean(own))):
        return SELECTION_MAXIMUM
    return Flaw(None, f"The test scored {test.score}, but you returned {float(score)}.")


def _bad_stop(run: Comparison, fit: Fit) -> Flaw | None:
    call = "The test call" if fit.valid == run.test_rows else "A call"
    if not fit.stop:
        return Flaw("no_early_stopping", f"{call} for boosting has no stop rows.")
    fold_rows = fit.valid - run.test_rows
    if shared := fit.stop & run.test_rows:
        name, why = protocol.STOPPED_ON_TEST
        return Flaw(name, f"Boosting stops on row {min(shared)}, which is a test row. {why}")
    if shared := fit.stop & fold_rows:
        name, why = protocol.STOPPED_ON_SCORED_ROWS
        return Flaw(name, f"Boosting stops on row {min(shared)}, which it is scored on. {why}")
    if not fit.fitted:
        found = f"{call} for boosting stops on all of train, which leaves no rows to fit on."
        return Flaw("no_early_stopping", found)
    # Rows that the splits use too are judged in `splits_fit_question`, and not charged for twice.
    trained = Rows().union(*{other.train for other in run.fits if other.valid == fit.valid})
    held_out = [("valid", fold_rows, trained), ("the test set", run.test_rows, run.searched_rows)]
    for what, scored, judged in held_out:
        if (leak := run.leak(fit.stop - judged, scored)) and not run.leak(fit.train, scored):
            return Flaw(
                "stop_rows_leak",
                f'With the question "{run.question}", {what} is not held out from the stop rows: '
                f"{leak}. Stop on a part of the call's training rows.",
            )
    return None
