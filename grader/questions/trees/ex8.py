"""Design a fair comparison of four model families, then carry it out."""

import pickle
import random
import time
from statistics import fmean
from typing import Any, Literal

from hypothesis import strategies as st

from grader.authoring import Exercise, Logged, Submitted, Task, audited, expect, given
from grader.reference.audits import comparison, protocol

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
    Compare a tree, a forest, boosting and a scaled SVM, on a budget of <<budget>> fits: each
    fold of each setting is one, and so is the final test.

    | Column | Meaning |
    |---|---|
    | `customer`, `time` | Who ordered, and when; for splitting only. Customers order many times |
    | `price`, `discount`, `past_orders` | The cost, the share taken off, and earlier orders |
    | `channel`, `region` | Categories. The first is often missing, and some regions are rare |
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
            "tree": tree.DecisionTreeClassifier(max_depth=setting, min_samples_leaf=10),
            "forest": ensemble.RandomForestClassifier(60, min_samples_leaf=setting),
            "boosting": ensemble.GradientBoostingClassifier(max_depth=setting),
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
    """Look at the table. Then fill in the protocol: any design counts whose choices agree."""
    return make_orders(seed).head(8)


@ex.part(points=1.5)
def design() -> tuple[Literal["new", "future"], Literal["random_rows", "by_time", "by_customer"]]:
    """Your question (`"new"` customers, or known customers' `"future"` orders), and your split."""
    return "new", "by_customer"


@ex.part(points=0.5)
def metric(purpose: str) -> protocol.Metric:
    """A metric that suits the shop's use, by its name in scikit-learn."""
    return "roc_auc" if purpose == "ranking" else "neg_log_loss"


@ex.part(points=1)
def roles() -> tuple[protocol.Role, protocol.Role, protocol.Role]:
    """Which rows fit the scaler, which choose the winner, and which give the reported figure?"""
    return "training", "validation", "test"


@ex.part(points=1)
def inputs() -> set[protocol.Column]:
    """The models' inputs: three columns or more."""
    return {"price", "discount", "past_orders", "channel", "region"}


@ex.part(points=1)
def categories() -> tuple[protocol.Missing, protocol.Unseen]:
    """What becomes of a missing category, and of one that first appears in a scored row?"""
    return "own_category", "all_zeros"


@ex.part(points=1)
def plan(budget: int) -> tuple[int, int]:
    """Your number of folds, and the most settings a family can then afford. Both must exceed 1."""
    return 3, (budget - 1) // (3 * len(GRIDS))


@ex.part(points=0.5)
def stopping() -> Literal["fitted_rows", "scored_fold", "spare_training_rows", "test_rows"]:
    """Which rows tell boosting when to stop adding trees?"""
    return "spare_training_rows"


@ex.part(points=0.5)
def resources(limit: Any) -> set[Literal["fit_time", "predict_time", "model_size", "test_score"]]:
    """What will you record for every candidate, besides its validation score?"""
    return {limit}


for part in ex.parts:
    part.accepts(audited(getattr(protocol, part.name)))

STATEMENT = """**Carry it out**, for either `question`. Row `i`, counted from 0, belongs to
`customers[i]` and has the time `times[i]`; times all differ, in no order. `grids` maps `"tree"`,
`"forest"`, `"boosting"` and `"svm"` to six settings each. There are at least 40 rows and 12
customers, and `budget` is at least 25.

`evaluate(family, setting, inputs, train, valid, stop=None)` does one fit, preprocessing included,
on the columns named in `inputs` and the rows `train`. It returns the score on the rows `valid`;
higher is better. Boosting stops early on the rows `stop`, which it does not fit on; the other
families ignore them. Score every candidate on every fold. Return the one with the best mean, and
its unrounded test score. The marks come from the calls that you make to a stand-in, and never
from who wins."""
task = ex.task(Task("Comparison", STATEMENT, cases=st.sampled_from(comparison.CASES), count=2))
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
def run(compare: Submitted, question: str, budget: int, winner: str, erratic: str) -> Any:
    problem = comparison.Problem(GRIDS, winner, erratic)

    @Logged
    def evaluate(
        family: Any, setting: Any, inputs: Any, train: Any, valid: Any, stop: Any = None
    ) -> float:
        why = problem.refusal(family, setting, inputs, train, valid, stop)
        expect(not why, f"evaluate: {why}")
        return problem.score(family, setting, train, valid)

    reported = compare(evaluate, question, problem.customers, problem.times, GRIDS, budget)
    return comparison.Comparison(problem, question, budget, evaluate.calls, reported)


def check_indices(rows: Any, n: int) -> None:
    listed = list(rows)
    masked = any(str(x) in ("True", "False") for x in listed)
    assert not masked, "give row indices, not a mask. `np.flatnonzero(mask)` makes them."
    fits = listed and all(x in range(n) for x in listed)
    assert fits, f"each list of rows must hold one or more indices, from 0 to {n - 1}."


@task.self_check
def a_result_within_budget(compare: Submitted, rng: random.Random) -> None:
    grids = {family: [3, 5, 2, 4, 7, 10] for family in ("tree", "forest", "boosting", "svm")}
    results, listed = [], set[tuple[Any, ...]]()

    def evaluate(
        family: Any, setting: Any, inputs: Any, train: Any, valid: Any, stop: Any = None
    ) -> float:
        listed.update((tuple(train), tuple(valid)))
        results.append((family, setting, score := rng.random()))
        return score

    customers, times = rng.sample([i % 12 for i in range(40)], 40), rng.sample(range(40), 40)
    question, budget = rng.choice(["new", "future"]), rng.choice([25, 40])
    got = compare(evaluate, question, customers, times, grids, budget)
    for rows in listed:
        check_indices(rows, 40)
    assert len(results) <= budget, f"that took {len(results)} fits, on a budget of {budget}."
    for family, grid in grids.items():
        tried = {setting for name, setting, _ in results if name == family}
        assert len(tried) > 1 and tried <= set(grid), f"try two or more of grids[{family!r}]."
    given = isinstance(got, list | tuple) and tuple(got) in results
    assert given, "return (family, setting, score), with the score as `evaluate` gave it."


task.check(points=1.5)(audited(comparison.shared_folds))
task.check(points=1.5)(audited(comparison.splits_fit_question))
task.check(points=1)(audited(comparison.budget_kept))
task.check(points=2)(audited(comparison.one_final_test))


@task.right
def thrifty(evaluate: Any, question: str, customers: Rows, times: Rows, grids: Any, _: int) -> Any:
    return compare(evaluate, question, customers, times, grids, 25)


@task.wrong(fails=[task.check(points=1)(audited(comparison.honest_inputs))])
def every_column(evaluate: Submitted, *given: Any) -> Result:
    """A post-outcome column is among the inputs."""
    return compare(lambda f, s, x, *rows: evaluate(f, s, [*x, "support_calls"], *rows), *given)


@task.wrong(fails=[task.check(points=1)(audited(comparison.early_stopping))])
def stops_on_valid(evaluate: Submitted, *given: Any) -> Result:
    """Boosting stops on the scored fold."""
    return compare(lambda *args: evaluate(*args[:5], stop=args[4]), *given)


@ex.demo
def really_compare(compare: Any, ex8_design: Any, ex8_metric: Any, budget: int, seed: int) -> Any:
    """Run your comparison on real models, with your question and your metric."""
    import pandas as pd

    if not isinstance(ex8_design, tuple | list) or not isinstance(ex8_metric, str):
        return print("Fill in the protocol first.")
    orders, log = make_orders(seed), list[Any]()
    rows = orders.customer.tolist(), orders.time.tolist()
    result = compare(evaluator(orders, ex8_metric, log), ex8_design[0], *rows, GRIDS, budget)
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
