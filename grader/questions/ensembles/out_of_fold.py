"""The predictions on which a stack's second level is trained."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Exercise, Logged, Submitted, Task, expect
from grader.reference import selection

Numbers = list[float]
Model = Callable[[Any, Any, Any], Numbers]


@st.composite
def tables(draw: st.DrawFn) -> dict[str, Any]:
    count = draw(st.integers(2, 4))
    folds = [*range(count), *draw(st.lists(st.integers(0, count - 1), max_size=5))]
    return {
        "xs": [draw(st.integers(1, 6)) for _ in folds],
        # Targets differ, so that a training row can be told by its target.
        "ys": draw(st.permutations(range(len(folds)))),
        "folds": draw(st.permutations(folds)),
    }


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
        original order. Row `i` has the input `xs[i]`, a number, the target `ys[i]` and the fold
        `folds[i]`. There are at least two folds, numbered from 0. They may differ in size, and a
        fold's rows need not be next to each other.

        `fit_predict(train_xs, train_ys, new_xs)` takes three flat lists. It fits a fresh base model
        on the first two, and returns a list with a prediction for each of `new_xs`. Fitting is
        slow, so call it at most once for each fold.
        """,
        cases=tables(),
        count=40,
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
class Run:
    """Where each returned number came from: the input predicted, and the indices fitted on."""

    about: str
    sources: list[tuple[float, set[int]]]
    fits: int


@task.experiment
def run(out_of_fold: Submitted, xs: Numbers, ys: list[int], folds: list[int]) -> Run:
    about = f"With xs = {xs}, ys = {ys} and folds = {folds}"
    sources: dict[float, tuple[float, set[int]]] = {}

    def fit_predict(train_xs: Any, train_ys: Any, new_xs: Any) -> Numbers:
        for values in (train_xs, train_ys, new_xs):
            flat = isinstance(values, list | tuple) and all(x in (*xs, *ys) for x in values)
            expect(flat, "fit_predict takes three flat lists of values from xs and ys.")
        expect(len(train_xs) == len(train_ys) > 0, "fit_predict needs rows, each with one target.")
        known = list(zip(xs, ys, strict=True))
        given = list(zip(train_xs, train_ys, strict=True))
        expect(all(row in known for row in given), "a training input has another row's target.")
        rows = {known.index(row) for row in given}
        expect(len(rows) == len(given), "a training row is given twice.")
        # No two inputs or training sets share a prediction, and a float32 holds it exactly.
        made = [float(x + 0.5 + 16 * sum(2**i for i in rows)) for x in new_xs]
        sources.update({y: (x, rows) for x, y in zip(new_xs, made, strict=True)})
        return made

    model = Logged(fit_predict)
    column = out_of_fold(model, xs, ys, folds)
    expect(len(column) == len(xs), f"{about}, there are {len(column)} results, not {len(xs)}.")
    for i, value in enumerate(column):
        expect(
            value in sources,
            f"{about}, the result at index {i} is {value}, which fit_predict never returned. "
            "Pass each prediction on as it is: do not average it, round it or store it in an "
            "array of integers.",
            mistake="not_a_prediction",
        )
    return Run(about, [sources[value] for value in column], len(model.calls))


def expect_no_leak(run: Run, xs: Numbers, folds: list[int]) -> None:
    expect(
        [x for x, _ in run.sources] == xs,
        f"{run.about}, the results are predictions for the inputs {[x for x, _ in run.sources]}. "
        "Put each prediction back at its own row's index.",
        mistake="rows_out_of_order",
    )
    for i, (_, rows) in enumerate(run.sources):
        fitted = f"{run.about}, the result at index {i} was fitted on the indices {sorted(rows)}."
        expect(i not in rows, f"{fitted} The model had seen that row.", mistake="own_row_seen")
        expect(
            all(folds[j] != folds[i] for j in rows),
            f"{fitted} Hold out the row's whole fold, as `folds` gives it.",
            mistake="own_fold_seen",
        )


UNEVEN = [{"xs": [1, 2, 3, 4, 5], "ys": [3, 0, 4, 1, 2], "folds": [1, 0, 2, 1, 1]}]


@task.check(points=1, always=UNEVEN)
def no_leak(run: Run, xs: Numbers, folds: list[int]) -> None:
    """Each row gets its own prediction, from a model that saw nothing of its fold."""
    expect_no_leak(run, xs, folds)


@task.check(points=2, always=UNEVEN)
def all_other_folds(run: Run, xs: Numbers, folds: list[int]) -> None:
    """That model was fitted on exactly the rows of the other folds."""
    expect_no_leak(run, xs, folds)
    for i, wanted in enumerate(selection.training_rows(folds)):
        unused = sorted(wanted - run.sources[i][1])
        expect(
            not unused,
            f"{run.about}, the model for index {i} should also be fitted on the indices {unused}.",
            mistake="rows_unused",
        )


@task.check(points=1, always=UNEVEN, law=True)
def one_fit_a_fold(run: Run, folds: list[int]) -> None:
    """It calls `fit_predict` at most once for each fold."""
    expect(
        run.fits <= len(set(folds)),
        f"{run.about}, there are {run.fits} fits. One call can predict a whole fold.",
        mistake="too_many_fits",
    )


def fitted_on(fit_predict: Model, xs: Numbers, ys: Numbers, rows: list[int]) -> Numbers:
    return fit_predict([xs[i] for i in rows], [ys[i] for i in rows], xs)


def outside(folds: list[int], fold: int) -> list[int]:
    return [i for i, other in enumerate(folds) if other != fold]


@task.right
def with_masks(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Any:
    import numpy as np

    x, y, column = np.array(xs, float), np.array(ys, float), np.empty(len(xs), np.float32)
    for fold in np.unique(folds):
        held = np.array(folds) == fold
        column[held] = fit_predict(x[~held], y[~held], x[held])
    return column


@task.right
def predicts_all_and_picks(
    fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]
) -> Numbers:
    full = {fold: fitted_on(fit_predict, xs, ys, outside(folds, fold)) for fold in set(folds)}
    return [full[fold][i] for i, fold in enumerate(folds)]


@task.right
def with_queues(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Any:
    rows, queues = list(zip(xs, ys, folds, strict=True)), []
    for fold in range(max(folds) + 1):
        train_xs, train_ys, _ = zip(*sorted(row for row in rows if row[2] != fold), strict=True)
        queues.append(iter(fit_predict(train_xs, train_ys, [x for x, _, f in rows if f == fold])))
    return tuple(next(queues[fold]) for fold in folds)


@task.wrong(fails=[no_leak, all_other_folds])
def in_sample(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """One model is fitted on all the rows, and predicts rows that it has seen."""
    return fit_predict(xs, ys, xs)


@task.wrong(fails=[no_leak, all_other_folds])
def fold_after_fold(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """The predictions are listed fold after fold, so they no longer line up with the targets."""
    column = predicts_all_and_picks(fit_predict, xs, ys, folds)
    return [column[i] for i in sorted(range(len(xs)), key=folds.__getitem__)]


@task.wrong(fails=[no_leak, all_other_folds])
def leave_one_out(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """Only the row itself is held out. Its fold may hold related rows, so hold out all of it."""
    return predicts_all_and_picks(fit_predict, xs, ys, list(range(len(xs))))


@task.wrong(fails=[no_leak, all_other_folds])
def models_averaged(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """All the folds' models are averaged, though all but one of them have seen the row."""
    full = [fitted_on(fit_predict, xs, ys, outside(folds, fold)) for fold in set(folds)]
    return [sum(row) / len(row) for row in zip(*full, strict=True)]


@task.wrong(fails=[all_other_folds])
def next_fold_only(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """Each model is fitted on one other fold. It should be fitted on all of them."""
    count = len(set(folds))
    members = [[i for i, other in enumerate(folds) if other == fold] for fold in range(count)]
    full = [fitted_on(fit_predict, xs, ys, rows) for rows in members]
    return [full[(fold + 1) % count][i] for i, fold in enumerate(folds)]


@task.wrong(fails=[one_fit_a_fold])
def one_fit_a_row(fit_predict: Model, xs: Numbers, ys: Numbers, folds: list[int]) -> Numbers:
    """The same model is fitted again for every row of a fold."""
    return [fitted_on(fit_predict, xs, ys, outside(folds, f))[i] for i, f in enumerate(folds)]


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
