"""Design a fair comparison of four model families, then carry it out."""

import pickle
import random
import time
from statistics import fmean
from typing import Any, Literal

from grader.authoring import Exercise, Logged, Submitted, Task, audited, expect, given
from grader.reference.audits import comparison, comparison_problem, misfit, protocol

Rows = list[int]
Result = tuple[str, float, float]

ex = Exercise(
    "Design a fair comparison",
    """
    A <<shop>> shop wants to predict, at checkout, whether an order will be returned. It will
    <<"check the riskiest orders first, so only the ranking matters" if purpose == "ranking"
    else "multiply each probability by a cost, so the probabilities must be right">>.
    <<{"predict_time": "The checkout page cannot wait long for an answer.",
    "model_size": "The model must fit on a till with little memory.",
    "fit_time": "The model must be retrained in a short nightly slot."}[limit]>>

    You will compare four *families* of models: a tree, a forest, boosting and an SVM. Each family
    has a *setting* to tune, such as the tree's depth. A *candidate* is a family together with one
    value of its setting, such as a tree of depth 3. Your budget is <<budget>> fits. Scoring one
    candidate on one fold takes one fit, and so does the final test. First you plan the comparison,
    and then you write it as code.

    The shop's table has one row for each order:

    | Column | Meaning |
    |---|---|
    | `customer`, `time` | Who ordered, and when. For splitting only. Customers order many times |
    | `price`, `discount`, `past_orders` | The cost, the share taken off, and earlier orders |
    | `channel`, `region` | Categories. `channel` is often missing, and some regions are rare |
    | `support_calls` | Calls about this order, in the month after delivery |
    | `returned` | The label: 1 for about a quarter of the orders |
    """,
    shop=given("shoe", vary=["shoe", "book", "toy", "furniture", "camera", "bicycle"]),
    purpose=given("ranking", vary=list(protocol.METRICS)),
    limit=given("predict_time", vary=["predict_time", "model_size", "fit_time"]),
    budget=given(40, vary=range(28, 53)),
    seed=given(2026, vary=range(1000)),
)

GRIDS: dict[str, list[float]] = {
    "tree": [3, 5, 2, 4, 7, 10],  # depth
    "forest": [10, 3, 25, 5, 1, 50],  # rows in a leaf
    "boosting": [2, 3, 1, 4, 5, 6],  # depth
    "svm": [1, 10, 0.3, 3, 0.1, 30],  # C
}


def make_orders(seed: int, n: int = 1000) -> Any:
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(seed)
    orders = pd.DataFrame({"customer": rng.integers(150, size=n), "time": rng.permutation(n)})
    orders["price"] = rng.lognormal(4, 0.6, n).round(2)
    orders["discount"] = rng.choice([0, 0.1, 0.3, 0.5], n)
    orders["past_orders"] = orders.groupby("customer").time.rank().astype(int) - 1
    orders["channel"] = rng.choice(np.array(["web", "app", "phone", None]), n)
    orders["region"] = [f"r{r}" for r in rng.geometric(0.35, 150)[orders.customer]]
    risk = 1.5 * np.log(orders.price) - 8 + rng.normal(size=150)[orders.customer]
    risk += 5 * orders.discount * (orders.channel == "app") + orders.channel.isna()
    returned = (risk + rng.logistic(size=n) > 0).astype(int)
    return orders.assign(support_calls=rng.poisson(0.2 + 2 * returned), returned=returned)


def evaluator(orders: Any, metric: str, log: list[dict[str, Any]]) -> Any:
    import numpy as np
    from sklearn import calibration, compose, ensemble, metrics, preprocessing, svm, tree

    def evaluate(
        family: str, setting: float, inputs: Any, train: Rows, valid: Rows, stop: Any = None
    ) -> float:
        model = {
            "tree": tree.DecisionTreeClassifier(max_depth=int(setting), min_samples_leaf=10),
            "forest": ensemble.RandomForestClassifier(60, min_samples_leaf=int(setting)),
            "boosting": ensemble.GradientBoostingClassifier(max_depth=int(setting)),
            "svm": calibration.CalibratedClassifierCV(svm.SVC(C=setting), cv=3, ensemble=False),
        }[family].set_params(**{} if family == "svm" else {"random_state": 0})
        stop = list(stop) if family == "boosting" and stop is not None else []
        train, valid, y = sorted(set(train) - set(stop)), list(valid), orders.returned.to_numpy()
        words = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        prepare = compose.make_column_transformer(
            (words, [name for name in inputs if name in ("channel", "region")]),
            remainder=preprocessing.StandardScaler(),
        )
        x = prepare.fit(orders.loc[train, list(inputs)]).transform(orders[list(inputs)])
        start = time.perf_counter()
        model.fit(x[train], y[train])
        if stop:
            stages = model.staged_predict_proba(x[stop])
            losses = [-np.log(p[np.arange(len(stop)), y[stop]]).mean() for p in stages]
            model.set_params(n_estimators=1 + int(np.argmin(losses))).fit(x[train], y[train])
        fitted = time.perf_counter()
        score = float(metrics.get_scorer(metric)(model, x[valid], y[valid]))
        costs = {"fit_s": fitted - start, "predict_s": time.perf_counter() - fitted}
        costs["size_kb"] = len(pickle.dumps(model)) / 1000
        log.append({"family": family, "setting": setting, "score": score, **costs})
        return score

    return evaluate


@ex.demo
def show_orders(seed: int) -> Any:
    """**Plan it.** Look at the table, then answer the questions below it. More than one plan is
    right. The comments in the answer cell list the words to choose from.
    """
    return make_orders(seed).head(8)


@ex.part(points=1.5)
def design() -> tuple[Literal["new", "future"], Literal["random_rows", "by_time", "by_customer"]]:
    """Choose what to measure: how well the model does on `"new"` customers, or on the `"future"`
    orders of known customers. Give that question, and the way of splitting rows that suits it.
    """
    return "new", "by_customer"


@ex.part(points=0.5)
def metric(purpose: str) -> protocol.Metric:
    """Which metric suits the way the shop will use the model? Give its name in scikit-learn."""
    return "roc_auc" if purpose == "ranking" else "neg_log_loss"


@ex.part(points=1)
def roles() -> tuple[protocol.Role, protocol.Role, protocol.Role]:
    """Name three sets of rows, in this order: those on which the SVM's scaler is fitted, those
    whose scores choose the best candidate, and those whose score you report to the shop.
    """
    return "training", "validation", "test"


@ex.part(points=1)
def inputs() -> set[protocol.Column]:
    """Which columns will the models get as inputs? Name three or more."""
    return {"price", "discount", "past_orders", "channel", "region"}


@ex.part(points=1)
def categories() -> tuple[protocol.Missing, protocol.Unseen]:
    """Give two choices: how you treat a missing category, and how you treat a category that is in
    a validation or test row but in no training row.
    """
    return "own_category", "all_zeros"


@ex.part(points=1)
def plan(budget: int) -> tuple[int, int]:
    """Choose a number of folds. Give it, and the largest number of settings that each of the four
    families can then try within the budget. Both numbers must be at least 2.
    """
    return 3, (budget - 1) // (3 * len(GRIDS))


@ex.part(points=0.5)
def stopping() -> Literal["fitted_rows", "scored_fold", "spare_training_rows", "test_rows"]:
    """Which rows tell boosting when to stop adding trees?"""
    return "spare_training_rows"


@ex.part(points=0.5)
def resources(limit: Any) -> set[Literal["fit_time", "predict_time", "model_size", "test_score"]]:
    """What must you record for every candidate, besides its validation score, to advise this
    shop? Name one thing or more.
    """
    return {limit}


for part in ex.parts:
    part.accepts(audited(getattr(protocol, part.name)))


def practice_evaluate(
    family: str, setting: float, inputs: Any, train: Any, valid: Any, stop: Any = None
) -> float:
    """Fit nothing, and return a made-up score. The same call gets the same score."""
    import random

    rows = sorted(map(int, valid))
    return random.Random(f"{family} {float(setting)} {rows}").uniform(-1, 1)


def practice_problem(question: str, budget: int = 40) -> tuple[Any, ...]:
    """Return the other arguments of `compare`, for a table of 40 rows."""
    import random

    rng = random.Random(budget)
    customers = rng.sample([101 + row % 12 for row in range(40)], 40)
    times = rng.sample([10 * row + rng.randrange(10) for row in range(40)], 40)
    grids = {
        "tree": [3, 5, 2, 4, 7, 10],
        "forest": [10, 3, 25, 5, 1, 50],
        "boosting": [2, 3, 1, 4, 5, 6],
        "svm": [1, 10, 0.3, 3, 0.1, 30],
    }
    return question, customers, times, grids, budget


ex.setup(
    '# To try your function below: compare(practice_evaluate, *practice_problem("new"))',
    functions=[practice_evaluate, practice_problem],
)

STATEMENT = """
**Carry it out.** Write `compare(evaluate, question, customers, times, grids, budget)`. It must
work for both questions, whichever you chose above, and takes four steps:

1. Set some rows aside as the *test set*. About a fifth is usual.
2. Make *folds* from the other rows. A fold is two lists, `train` and `valid`, of row indices
   counted from 0. Three folds are usual. Any number that the budget allows will do, even one.
3. *Search*: pick some settings of each family, and score each of these candidates on every fold.
   The *winner* is the candidate with the highest mean score over the folds. (A mean weighted by the
   sizes of `valid` is fine too.)
4. Score the winner once on the test set, and return `(family, setting, test score)`.

| Argument | What it holds |
|---|---|
| `question` | `"new"` or `"future"` |
| `customers` | Each row's customer number. There are at least 40 rows and 12 customers |
| `times` | Each row's time, a number. Times all differ, in no order, with very uneven gaps |
| `grids` | A dict from `"tree"`, `"forest"`, `"boosting"` and `"svm"` to a list of six settings |
| `budget` | The most calls of `evaluate` that you may make: from 25 to 60 |

`evaluate(family, setting, inputs, train, valid, stop=None)` does one fit, preprocessing included.
It fits the candidate on the rows `train`, with the columns named in the list `inputs`, and returns
its score on the rows `valid`. Higher is better. Scores may be negative, and very close together.

Boosting also needs the rows `stop`, which tell it when to stop adding trees. Any part of the call's
training rows will do. Boosting never fits on them, and the other families ignore `stop`. It is
still the same fold if you move some rows from `train` to `stop`.

The rules below say that some rows are *held out* from others. What that means depends on
`question`:

- `"new"`: no customer has rows on both sides.
- `"future"`: every held-out row is later than all the rows on the other side.

No customer has so many rows that the least sizes in the rules cannot be met.

When we mark, `evaluate` is a fake that records your calls. We check those calls, not which family
wins. To debug, run `compare(practice_evaluate, *practice_problem("new"))`, and then the same with
`"future"`. The cell above defines both helpers.
"""


def case(question: str, budget: int, rows: int, spacing: str, **scenario: Any) -> dict[str, Any]:
    table = {"rows": rows, "spacing": spacing}
    return {"question": question, "budget": budget, "table": table, "scenario": scenario}


# With 2, 3 or 4 folds, one of these budgets is used up before the test unless the test is counted.
CASES = [
    case(
        "new", 32, 40, "whole_numbers", family="svm", place=1, level=0.1, gap=0.09, deciding_fold=0
    ),
    case("future", 48, 40, "whole_numbers", family="forest", place=1, level=0.70001, gap=2e-5),
    case("new", 60, 57, "fractions", family="tree", place=5, level=0.3, test_shift=0.3),
    case("future", 35, 71, "fractions", family="tree", place=0, level=-0.4),
    case("new", 25, 43, "whole_numbers", family="svm", place=0, level=-0.5, deciding_fold=2),
    case(
        "future",
        28,
        1000,
        "timestamps",
        family="boosting",
        place=1,
        level=0.8,
        deciding_fold=1,
        erratic="rivals",
        test_shift=-0.5,
    ),
    case("new", 25, 1000, "timestamps", family="boosting", place=0, level=-2.5, test_shift=-1),
]
task = ex.task(Task("Comparison", STATEMENT, cases=lambda draw: draw.choice(CASES), count=0))
task.debugging("""To look for the fault, write an `evaluate` that prints its arguments and returns
    what `practice_evaluate` does. Run `compare(evaluate, *practice_problem(question, budget))` with
    this question and budget. Its table and scores differ from ours, so hold each call to the rule.
    """)
INPUTS = ["price", "discount", "past_orders", "channel", "region"]


def split_rows(rows: Rows, k: int, question: str, customers: Rows, times: Rows) -> Any:
    if question == "future":
        order = sorted(rows, key=times.__getitem__)
        cuts = [len(rows) * (j + 1) // (k + 1) for j in range(k + 1)]
        return [(order[: cuts[j]], order[cuts[j] : cuts[j + 1]]) for j in range(k)]
    names = sorted({customers[i] for i in rows})
    parts = [[i for i in rows if customers[i] in names[j::k]] for j in range(k)]
    return [(sorted(set(rows) - set(valid)), valid) for valid in parts]


@task.solution
def compare(
    evaluate: Submitted, question: str, customers: Rows, times: Rows, grids: Any, budget: int
) -> Result:
    """Return (family, setting, test score) for the winner of a fair comparison."""
    rest, test = split_rows(list(range(len(times))), 4, question, customers, times)[-1]
    folds = split_rows(rest, 3, question, customers, times)
    tries = (budget - 1) // (len(grids) * len(folds))

    def score(family: str, setting: float, train: Rows, valid: Rows) -> Any:
        stop = split_rows(train, 4, question, customers, times)[-1][1]
        return evaluate(family, setting, INPUTS, train, valid, stop)

    candidates = [(family, setting) for family in grids for setting in grids[family][:tries]]
    family, setting = max(candidates, key=lambda c: fmean(score(*c, *fold) for fold in folds))
    return family, setting, score(family, setting, rest, test)


@task.experiment
def run(compare: Submitted, question: str, budget: int, table: Any, scenario: Any) -> Any:
    orders = comparison_problem.make_table(**table)
    scorer = comparison_problem.Scorer(comparison_problem.Scenario(**scenario))
    count, fits = len(orders.times), []

    @Logged
    def evaluate(
        family: Any, setting: Any, inputs: Any, train: Any, valid: Any, stop: Any = None
    ) -> float:
        stop_refusal = "" if stop in (None, [], (), frozenset()) else misfit("stop", stop, count)
        refusal = (
            comparison_problem.candidate_refusal(family, setting, GRIDS)
            or comparison_problem.inputs_refusal(inputs)
            or comparison_problem.split_refusal(train, valid, count)
            or (stop_refusal if family == "boosting" else "")
        )
        expect(not refusal, f"evaluate: {refusal}")
        stop = [] if stop is None or stop_refusal else stop
        train, valid, stop = (frozenset(map(int, rows)) for rows in (train, valid, stop))
        score = scorer.score((family, setting), valid)
        fits.append(comparison.Fit(family, setting, frozenset(inputs), train, valid, stop, score))
        return score

    reported = compare(evaluate, question, orders.customers, orders.times, GRIDS, budget)
    return comparison.Comparison(question, orders, list(GRIDS), budget, fits, reported)


def check_rows(name: str, rows: list[Any], count: int) -> None:
    assert rows, f"{name} is empty."
    seen = set()
    for row in rows:
        is_mask = str(row) in ("True", "False")
        assert not is_mask, f"{name} is a mask. `np.flatnonzero(mask)` gives the row indices."
        assert row in range(count), f"{name} holds {row}, not a row index from 0 to {count - 1}."
        assert row not in seen, f"{name} lists row {row} more than once."
        seen.add(row)


@task.self_check
def a_result_within_budget(compare: Submitted, rng: random.Random) -> None:
    """The form of the calls and of the result. Whether the design is sound is left to marking."""
    problem = practice_problem(rng.choice(["new", "future"]), rng.choice([25, 32, 40, 60]))
    _, customers, _, grids, budget = problem
    columns = ["customer", "time", *INPUTS, "support_calls", "returned"]
    results, test_rows = [], list[Any]()

    def evaluate(
        family: Any, setting: Any, inputs: Any, train: Any, valid: Any, stop: Any = None
    ) -> float:
        assert family in grids, f"the family {family!r} is not one of {list(grids)}."
        assert setting in grids[family], f"the setting {setting!r} is not in grids[{family!r}]."
        names = [] if isinstance(inputs, str) else list(inputs)
        assert names, f"inputs must be a list of one or more column names, not {inputs!r}."
        for name in names:
            assert name in columns, f"inputs names {name!r}, which is not a column of the table."
        train, valid = list(train), list(valid)
        check_rows("train", train, len(customers))
        check_rows("valid", valid, len(customers))
        if family == "boosting" and stop is not None:
            stop = list(stop)
            check_rows("stop", stop, len(customers))
            assert set(train) - set(stop), "stop holds all of train, which leaves no rows to fit."
        shared = set(train) & set(valid)
        assert not shared, f"row {min(shared)} is in both train and valid."
        score = practice_evaluate(family, setting, inputs, train, valid, stop)
        results.append((family, setting, score))
        test_rows[:] = valid
        return score

    got = compare(evaluate, *problem)
    assert len(results) <= budget, f"that took {len(results)} fits, on a budget of {budget}."
    for family in grids:
        tried = {setting for name, setting, _ in results if name == family}
        assert len(tried) > 1, f"try two or more of grids[{family!r}]."
    assert 20 * len(test_rows) >= len(customers), (
        f"the last call scores {len(test_rows)} of {len(customers)} rows. A test set needs 5%."
    )
    assert isinstance(got, list | tuple) and tuple(got) in results, (
        f"return (family, setting, score), with the score as `evaluate` gave it, not {got!r}."
    )


task.check(points=1.5, always=CASES)(audited(comparison.shared_folds))
task.check(points=1.5, always=CASES)(audited(comparison.splits_fit_question))
task.check(points=1, always=CASES)(audited(comparison.budget_kept))
task.check(points=2, always=CASES)(audited(comparison.one_final_test))
honest_inputs = task.check(points=1, always=CASES)(audited(comparison.honest_inputs))
early_stopping = task.check(points=1, always=CASES)(audited(comparison.early_stopping))


honest_inputs.catches(
    "every_column",
    "A post-outcome column is among the inputs.",
    {"setting, INPUTS,": 'setting, [*INPUTS, "support_calls"],'},
)
early_stopping.catches(
    "stops_on_valid", "Boosting stops on the scored fold.", {"valid, stop)": "valid, valid)"}
)

task.equivalent(
    "The splits have other sizes, or there are fewer folds. Each split is still sound.",
    "k + 1 -> k + 2",
    "k + 1 -> k + 2 (2)",
    "range(k) -> all_but_last(range(k))",
    "range(k) -> all_but_last(range(k)) (2)",
    "parts -> all_but_last(parts)",
    "folds -> all_but_last(folds)",
    *(
        f"split_rows({rows}, {k}, question, customers, times) -> "
        f"split_rows({rows}, {other}, question, customers, times)"
        for rows, k, others in [
            ("list(range(len(times)))", 4, (3, 5)),
            ("rest", 3, (2,)),
            ("train", 4, (3, 5)),
        ]
        for other in others
    ),
)
task.equivalent(
    "Another sound split gives the test set, or other training rows are stopped on.",
    *(f"-1 -> {index}{place}" for index in ("1", "-2", "-0") for place in ("", " (2)")),
    "split_rows(train, 4, question, customers, times)[-1][1] -> "
    "split_rows(train, 4, question, customers, times)[-1][0]",
)
task.equivalent(
    "The order of customers and of rows is free, and a customer may stay in training throughout.",
    "sorted({customers[i] for i in rows}) -> list({customers[i] for i in rows})",
    "sorted(set(rows) - set(valid)) -> list(set(rows) - set(valid))",
    "rows -> all_but_last(rows)",
)


@ex.demo
def really_compare(compare: Any, self_check: Any, budget: int, seed: int) -> Any:
    """Run your comparison on real models, with your question and your metric."""
    import pandas as pd

    design, metric = self_check.answer("ex8_design"), self_check.answer("ex8_metric")
    if design is None or metric is None:
        return print("Answer ex8_design and ex8_metric first, so that the self-check reads them.")
    orders, log = make_orders(seed), list[Any]()
    rows = orders.customer.tolist(), orders.time.tolist()
    result = compare(evaluator(orders, metric, log), design[0], *rows, GRIDS, budget)
    if not log:
        return print("Write `compare` first: it has not called `evaluate`.")
    print(f'Question "{design[0]}", metric "{metric}".')
    print(f"Winner and test score: {result}, after {len(log)} fits. Means over the folds:")
    return log[:-1] and pd.DataFrame(log[:-1]).groupby(["family", "setting"]).mean().round(3)


ex.choice(
    "claims",
    """Suppose that a sound comparison for new customers puts the forest just ahead of boosting, by
    less than their scores vary between folds. The forest is then tested. Which claims hold?""",
    right=[
        "The test score is a fair estimate for new customers.",
        "With other folds, boosting might have won.",
        "The ranking holds only for the settings that were tried.",
    ],
    wrong={
        "Forests tend to beat boosting on tables.": "One table and one budget cannot show that.",
        "The forest will do as well on next year's orders.": "No split looked forward in time.",
        "The forest's mean over the folds is unbiased.": "It won a search, so it is partly luck.",
        "Keeping the better of two tested models does no harm.": "The test then informs a choice.",
    },
    points=2,
)
ex.written(
    "In about 100 words, recommend a model to the shop from your run, and say what is uncertain.",
    points=3,
    rubric="""One point each: (1) names the question and the metric, and quotes the test score; (2)
    weighs the score against the resource that the shop lacks; (3) gives a real limit, such as fold
    noise, one test split or the budget. Never mark the winner, a score or a timing.""",
    model="""I asked how well we predict for new customers, so no customer was on both sides of a
    split. All families had the same folds, inputs and number of fits. I recommend the winner, and
    quote its one test score, as its validation mean is partly luck. If its
    <<limit|replace("_", " ")>> is too great, the runner-up is close enough to take its place. The
    gap is smaller than the spread between folds, so another sample or budget might reverse it. The
    result says nothing about later orders: that needs a split by time.""",
)
ex.worked("""
    The question fixes the split: `"new"` needs whole customers held out, and `"future"` needs
    training orders earlier than scored ones. A ranking is judged by ROC-AUC or average precision,
    and probabilities by log loss or the Brier score. `support_calls` is not known at checkout.
    Preprocessing and early stopping are fitted, so they use training rows only: a missing category
    becomes its own or the training mode, and an unseen one all zeros or a rare category. With
    <<plan[0]>> folds, <<plan[1]>> settings a family and the test take
    <<4 * plan[0] * plan[1] + 1>> of the <<budget>> fits. Record the <<limit|replace("_", " ")>>,
    which this shop is short of. The result holds for this table, question and budget only.
    """)
