"""The predictions on which a stack's second level is trained."""

import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.authoring import Draw, Exercise, Logged, Submitted, Task, expect
from grader.questions.libraries import READY_MADE
from grader.reference import selection

Numbers = list[float]
Model = Callable[[Any, Any, Any], Numbers]
Row = tuple[float, float]

QUOTED_ROWS = 12
FLOAT32_ERROR = 2e-7


def table(draw: Draw) -> dict[str, Any]:
    n = draw.size(2, 200)
    count = draw.randint(2, min(n, 14))
    folds = [*range(count), *draw.labels(n - count, among=range(count))]
    rows = list(zip(draw.numbers(n), draw.numbers(n, unique=draw.plain), strict=True))
    if not draw.plain and draw.random() < 0.3:
        rows = draw.choices(rows, k=n)
    xs, ys = map(list, zip(*rows, strict=True))
    return {"xs": xs, "ys": ys, "folds": draw.sample(folds, n)}


ex = Exercise(
    "Out-of-fold predictions for stacking",
    """
    *Stacking* trains a second model whose inputs are the predictions of several base models. Its
    training table has a column for each base model, filled with *out-of-fold* predictions: the rows
    are divided into folds, and each row is predicted by the base model fitted on **all the rows of
    the other folds**.
    """,
)

task = ex.task(
    Task(
        "Out-of-fold predictions",
        """
        Write `out_of_fold(fit_predict, xs, ys, folds)`, which returns one such column, in the rows'
        original order. Row `i` has the input `xs[i]`, the target `ys[i]` and the fold `folds[i]`.
        There are up to 200 rows. Inputs and targets are any numbers, and they may repeat, as may
        whole rows. There are two folds or more, numbered 0, 1, 2 and so on. They may differ in
        size, and a fold's rows need not be next to each other.

        `fit_predict(train_xs, train_ys, new_xs)` takes three flat lists. It fits a fresh base model
        on the first two, and returns a list with a prediction for each of `new_xs`. Fitting is
        slow, so call it at most once for each fold. Return its predictions without rounding.
        """,
        cases=table,
        count=40,
        forbid=READY_MADE,
    )
)


@task.solution
def out_of_fold(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """Return each row's prediction from a model fitted on all the other folds."""
    column = [0.0] * len(xs)
    for fold in set(folds):
        train = [i for i in range(len(xs)) if folds[i] != fold]
        held = [i for i in range(len(xs)) if folds[i] == fold]
        predictions = fit_predict(
            [xs[i] for i in train], [ys[i] for i in train], [xs[i] for i in held]
        )
        for i, prediction in zip(held, predictions, strict=True):
            column[i] = prediction
    return column


@dataclass(frozen=True)
class Source:
    """Where a prediction came from: the input that it is for, and the rows that were fitted on."""

    x: float
    fitted: Counter[Row]


class Predictions:
    """Makes a new number for every prediction, so that a result can be traced to its source."""

    def __init__(self) -> None:
        self.sources: list[Source] = []

    def make(self, source: Source) -> float:
        self.sources.append(source)
        return self._number(len(self.sources) - 1)

    def trace(self, value: float) -> Source | None:
        place = round(abs(value) ** (2 / 3) * 7 ** (2 / 3))
        if place >= len(self.sources):
            return None
        is_made = math.isclose(value, self._number(place), rel_tol=FLOAT32_ERROR)
        return self.sources[place] if is_made else None

    @staticmethod
    def _number(place: int) -> float:
        """0 and then ever larger numbers of both signs, with digits that rounding would change."""
        return math.copysign(place**1.5 / 7, -(place % 2))


@dataclass(frozen=True)
class Run:
    about: str
    rows: list[Row]
    folds: list[int]
    sources: list[Source]  # of each row's result
    fits: int

    @cached_property
    def misfitted(self) -> list[tuple[int, Counter[Row], Counter[Row]]]:
        """Each index whose model was fitted on wrong rows, with those rows and the right ones."""
        indices = dict(zip(self.folds, selection.training_rows(self.folds), strict=True))
        wanted = {fold: Counter(self.rows[i] for i in rows) for fold, rows in indices.items()}
        return [
            (i, source.fitted, wanted[fold])
            for i, (source, fold) in enumerate(zip(self.sources, self.folds, strict=True))
            if source.fitted.items() != wanted[fold].items()
        ]


@task.experiment
def run(out_of_fold: Submitted, xs: Numbers, ys: Numbers, folds: list[int]) -> Run:
    about = f"With xs = {xs}, ys = {ys} and folds = {folds}"
    if len(xs) > QUOTED_ROWS:
        about = f"With {len(xs)} rows in {len(set(folds))} folds"
    rows, predictions = list(zip(xs, ys, strict=True)), Predictions()

    @Logged
    def fit_predict(train_xs: Any, train_ys: Any, new_xs: Any) -> Numbers:
        expect_values("train_xs", train_xs, "xs", xs)
        expect_values("train_ys", train_ys, "ys", ys)
        expect_values("new_xs", new_xs, "xs", xs)
        expect(
            len(train_xs) == len(train_ys) > 0,
            f"fit_predict got {len(train_xs)} inputs and {len(train_ys)} targets to fit on.",
        )
        fitted = Counter(zip(train_xs, train_ys, strict=True))
        for x, y in fitted - Counter(rows):
            fault = "more often than it occurs" if (x, y) in rows else "which no row has"
            expect(False, f"fit_predict got the input {x} with the target {y}, {fault}.")
        return [predictions.make(Source(x, fitted)) for x in new_xs]

    column = out_of_fold(fit_predict, xs, ys, folds)
    expect(len(column) == len(xs), f"{about}, there are {len(column)} results, not {len(xs)}.")
    traced = list(map(predictions.trace, column))
    if None in traced:
        i = traced.index(None)
        expect(
            False,
            f"{about}, the result at index {i} is {column[i]}, which fit_predict never returned. "
            "Pass each prediction on as it is: do not average it, round it or store it in an "
            "array of integers.",
            mistake="not_a_prediction",
        )
    return Run(about, rows, folds, list(filter(None, traced)), len(fit_predict.calls))


def expect_values(name: str, values: Any, column: str, known: Numbers) -> None:
    """Refuse an argument of `fit_predict` that is not a flat list of values from `column`."""
    expect(isinstance(values, list | tuple), f"fit_predict needs a flat list as {name}.")
    allowed = set(known)
    for value in values:
        if not (isinstance(value, int | float) and value in allowed):
            expect(False, f"fit_predict got {value!r:.40} in {name}, which is not in {column}.")


def expect_no_leak(run: Run, folds: list[int]) -> None:
    for i, ((x, _), source) in enumerate(zip(run.rows, run.sources, strict=True)):
        expect(
            source.x == x,
            f"{run.about}, the result at index {i} is a prediction for the input {source.x}, not "
            f"{x}. Put each prediction back at its own row's index.",
            mistake="rows_out_of_order",
        )
    for i, fitted, wanted in run.misfitted:
        model = f"{run.about}, the model for index {i} was fitted on"
        expect(
            fitted[run.rows[i]] < run.rows.count(run.rows[i]),
            f"{model} that very row. It must not have seen the row that it predicts.",
            mistake="own_row_seen",
        )
        extra = fitted - wanted
        for j, row in enumerate(run.rows):
            expect(
                folds[j] != folds[i] or row not in extra,
                f"{model} the row at index {j}, which is in the same fold. Hold out the whole "
                "fold, as `folds` gives it.",
                mistake="own_fold_seen",
            )


FIXED: list[dict[str, Any]] = [
    {"xs": [1, 2, 3, 4, 5], "ys": [3, 0, 4, 1, 2], "folds": [1, 0, 2, 1, 1]},
    # Values that are nearly equal, both within a fold and across folds.
    {
        "xs": [1e-8, 2e-8, 0, 3e-8, -1e-8],
        "ys": [1, 1.0000001, 1, 0.9999999, 1],
        "folds": [0, 0, 1, 1, 0],
    },
]


@task.check(points=1, always=FIXED)
def no_leak(run: Run, folds: list[int]) -> None:
    """Each row gets its own prediction, from a model that saw nothing of its fold."""
    expect_no_leak(run, folds)


@task.check(points=2, always=FIXED)
def all_other_folds(run: Run, folds: list[int]) -> None:
    """That model was fitted on exactly the rows of the other folds."""
    expect_no_leak(run, folds)
    for i, fitted, wanted in run.misfitted:
        x, y = next(iter(wanted - fitted))
        expect(
            False,
            f"{run.about}, the model for index {i} was fitted on {fitted.total()} of the "
            f"{wanted.total()} rows in the other folds. It lacks a row with the input {x} and the "
            f"target {y}.",
            mistake="rows_unused",
        )


@task.check(points=1, always=FIXED, law=True)
def one_fit_a_fold(run: Run, folds: list[int]) -> None:
    """It calls `fit_predict` at most once for each fold."""
    expect(
        run.fits <= len(set(folds)),
        f"{run.about}, there are {run.fits} fits. One call can predict a whole fold.",
        mistake="too_many_fits",
    )


no_leak.catches(
    "in_sample",
    "One model is fitted on all the rows, and predicts rows that it has seen.",
    lambda fit_predict, xs, ys, folds: fit_predict(xs, ys, xs),
    also=[all_other_folds],
)
no_leak.catches(
    "fold_after_fold",
    "The predictions are listed fold after fold, so they no longer line up with the targets.",
    {"return column": "return [column[i] for i in sorted(range(len(xs)), key=folds.__getitem__)]"},
    also=[all_other_folds],
)
no_leak.catches(
    "leave_one_out",
    "Only the row itself is held out. Its fold may hold related rows, so hold out all of it.",
    lambda fit_predict, xs, ys, folds: out_of_fold(fit_predict, xs, ys, list(range(len(xs)))),
    also=[all_other_folds],
)
all_other_folds.catches(
    "next_fold_only",
    "Each model is fitted on one other fold. It should be fitted on all of them.",
    {"folds[i] != fold": "folds[i] == (fold + 1) % len(set(folds))"},
)
one_fit_a_fold.catches(
    "one_fit_a_row",
    "The same model is fitted again for every row of a fold.",
    {"in set(folds)": "in folds"},
)


@task.wrong(fails=[no_leak, all_other_folds])
def models_averaged(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """All the folds' models are averaged, though all but one of them have seen the row."""
    trains = [[i for i in range(len(xs)) if folds[i] != fold] for fold in set(folds)]
    full = [fit_predict([xs[i] for i in rows], [ys[i] for i in rows], xs) for rows in trains]
    return [sum(row) / len(row) for row in zip(*full, strict=True)]


task.equivalent(
    "Every row is in a fold, so its entry is replaced.", "[0.0] -> [1.0]", "[0.0] -> [-1.0]"
)


@task.self_check
def mean_of_the_other_fold(out_of_fold: Submitted, rng: random.Random) -> None:
    def mean_model(train_xs: Numbers, train_ys: Numbers, new_xs: Numbers) -> Numbers:
        return [sum(train_ys) / len(train_ys)] * len(new_xs)

    column = out_of_fold(mean_model, [1, 2, 3, 4], [2, 10, 4, 20], [0, 1, 0, 1])
    assert column and list(column) == [15, 3, 15, 3], (
        f"with a model that predicts its training mean, expected [15, 3, 15, 3], not {column}."
    )


ex.choice(
    "why",
    "What would go wrong if the second model were trained on the base models' predictions for "
    "their own training rows?",
    right="It would trust most the base model that memorises its rows best.",
    wrong={
        "It would have fewer rows to learn from than the base models had.": (
            "Either way there is one prediction for every row. What differs is how good they look."
        ),
        "It would see larger errors than the base models make on new rows.": (
            "A model usually errs less on the rows that it was fitted on, not more."
        ),
        "Nothing would, provided that the second model is a linear one.": (
            "A linear model too gives all its weight to a column that copies the targets."
        ),
    },
    points=1,
)

ex.worked("""
    For each fold, fit on the rest, predict the fold, and write the predictions back at their rows'
    indices. Each entry then has the kind of error that the base model makes on new rows, which is
    what the second model has to learn about. On its own training rows a fully grown tree looks
    perfect, and would get all the trust.

    To predict new rows, the base models are fitted once more on all the training rows.
    """)
