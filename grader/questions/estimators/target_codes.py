"""A function of DataFrames, with a check for each thing that real tables have."""

from functools import partial

import pandas as pd

from grader.authoring import Draw, Task
from grader.questions.libraries import READY_MADE

CITIES = ["Oslo", "oslo", "Rome", "Lima", "Baku", "Pune", "Cork", "Kyiv", "San José"]


def tables(
    draw: Draw, *, unseen: bool = False, missing: bool = False, dtype: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, str, float]:
    n, column = draw.size(2, 100), draw.choice(["city", "shop"])
    seen = draw.labels(n, among=draw.sample(CITIES, draw.randint(2, 3 if draw.plain else 8)))
    new = draw.choices(seen + CITIES[:3] if unseen else seen, k=draw.size(1, 30))
    y = draw.choice([draw.choices([0, 1], k=n), draw.numbers(n, summed=True, largest=1000)])
    gaps = [column] if missing else []
    train = draw.frame({"id": range(n), column: pd.Series(seen, dtype=dtype), "y": y}, missing=gaps)
    test = draw.frame({column: pd.Series(new, dtype=dtype)}, missing=gaps)
    return train, test, column, draw.choice([0.25, 0.5, 1, 2.5, 10, 100])


task = Task(
    "Target statistics on a table",
    r"""
    A model needs numbers, so a category is often replaced with the mean target of its training
    rows. As the mean of a rare category is noisy, it is pulled towards the mean $p$ of all the
    training targets:

    $$\text{code} = \frac{S + a p}{N + a}.$$

    Here $N$ is the number of training rows in the category, $S$ is the sum of their targets, and
    $a > 0$ is the weight of $p$.

    Write `target_codes(train, test, column, weight)`. Both DataFrames have the categories in
    `column`, and `train` has the targets in `"y"`. Return a Series with the code of each row of
    `test`, in the order and **with the index of `test`**.

    - Each table has 1 to 100 rows, and may have other columns. Its index has distinct integers in
      any order. Targets are ints or floats, and are never missing.
    - Categories are strings, and only equal strings are the same category. A category that `train`
      lacks has $N = S = 0$.
    - A missing value (`NaN`) is **a category of its own**.
    - The column may have the dtype `category`, with other categories in `test` than in `train`.
    """,
    cases=tables,
    count=12,
    examples=[
        (
            {"city": ["Oslo", "Oslo", "Rome", None], "y": [1, 1, 0, 0]},
            {"city": ["Oslo", "Lima", None]},
            "city",
            2,
        )
    ],
    forbid=[*READY_MADE, "category_encoders"],
)


@task.solution
def target_codes(train: pd.DataFrame, test: pd.DataFrame, column: str, weight: float) -> pd.Series:
    """Return the smoothed mean target of each test row's category."""
    prior = train["y"].mean()
    groups = train["y"].groupby(train[column].astype(object), dropna=False)
    codes = (groups.sum() + weight * prior) / (groups.size() + weight)
    return test[column].astype(object).map(codes).fillna(prior)


task.worked(
    """
    `groupby` leaves out missing keys unless it is told `dropna=False`. `map` keeps the index of
    `test`, and gives `NaN` for an unseen category, whose code is $ap/a = p$. `astype(object)` is
    there because mapping a `category` column may give another one, which refuses the new value $p$.

    These codes are for new rows. A training row's code would hold its own target, so code the
    training rows out of fold, or in order as CatBoost does.
    """
)


@task.right
def row_by_row(train: pd.DataFrame, test: pd.DataFrame, column: str, weight: float) -> pd.Series:
    y, codes = train["y"].to_numpy(), []
    for category in test[column]:
        same = train[column].isna() if pd.isna(category) else train[column] == category
        codes.append((y @ same + weight * y.mean()) / (sum(same) + weight))
    return pd.Series(codes, index=test.index)


seen_categories = task.compare(
    "seen_categories",
    "A category of `train` gets its smoothed mean.",
    points=2,
    ignore_index=True,
    always=[
        ({"city": ["Oslo"], "y": [3]}, {"city": ["Oslo"]}, "city", 1),
        ({"city": ["Oslo", "Rome"], "y": [0, 1]}, {"city": ["Rome"]}, "city", 0.5),
    ],
)
same_index = task.compare("same_index", "The codes have the index of `test`.", points=0.5, count=4)
unseen_categories = task.compare(
    "unseen_categories",
    "An unseen category gets $p$.",
    points=1,
    ignore_index=True,
    cases=partial(tables, unseen=True),
)
missing_values = task.compare(
    "missing_values",
    "Missing values are a category, which may be unseen too.",
    points=1,
    ignore_index=True,
    cases=partial(tables, missing=True),
    always=[({"city": ["Oslo", "Rome"], "y": [0, 1]}, {"city": ["Rome", None]}, "city", 1)],
)
category_dtype = task.compare(
    "category_dtype",
    "All this holds for the dtype `category`.",
    points=0.5,
    ignore_index=True,
    cases=partial(tables, unseen=True, missing=True, dtype="category"),
)
OTHERS = [same_index, unseen_categories, missing_values, category_dtype]

seen_categories.catches(
    "no_smoothing",
    "These are the plain means. Add weight × p to each sum, and weight to each count.",
    {"(groups.sum() + weight * prior) / (groups.size() + weight)": "groups.mean()"},
    also=OTHERS,
)
seen_categories.catches(
    "mean_of_means",
    "p is the mean over the training rows, and not the mean of the categories' means.",
    {'train["y"].mean()': 'train.groupby(column, dropna=False, observed=True)["y"].mean().mean()'},
    also=OTHERS,
)
same_index.catches(
    "index_lost",
    "The result has a new index, so assigning it to a column of test would mix up the rows.",
    {".fillna(prior)": ".fillna(prior).reset_index(drop=True)"},
)
unseen_categories.catches(
    "unseen_left_missing",
    "An unseen category gets no code here. With N = S = 0, the formula gives p.",
    {".fillna(prior)": ""},
    also=[missing_values, category_dtype],
)
missing_values.catches(
    "missing_dropped",
    "Missing values are treated as unseen. groupby drops them unless you pass dropna=False.",
    {", dropna=False": ""},
    also=[category_dtype],
)
category_dtype.catches(
    "stays_categorical",
    "Mapping a category column may give another, which takes no new value. Use astype(object).",
    {"test[column].astype(object)": "test[column]"},
)
