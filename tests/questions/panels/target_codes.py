import pandas as pd
from sklearn.preprocessing import TargetEncoder


def keys(table, column):
    return table[column].astype(object).fillna("(missing)")


def by_merging(train, test, column, weight):
    totals = train.assign(key=keys(train, column)).groupby("key")["y"].agg(["sum", "count"])
    rows = keys(test, column).to_frame("key").join(totals, on="key").fillna(0)
    return (rows["sum"] + weight * train["y"].mean()) / (rows["count"] + weight)


def by_blending_in_place(train, test, column, weight):
    train[column], test[column], prior = keys(train, column), keys(test, column), train.y.mean()
    groups = train.groupby(column).y
    share = groups.count() / (groups.count() + weight)
    codes = (share * groups.mean() + (1 - share) * prior).to_dict()
    return test[column].apply(lambda key: codes.get(key, prior))


def by_scikit_learn(train, test, column, weight):
    encoder = TargetEncoder(smooth=weight, target_type="continuous")
    encoder.fit(keys(train, column).to_frame(), train["y"])
    return pd.Series(encoder.transform(keys(test, column).to_frame())[:, 0], index=test.index)


def as_a_list(train, test, column, weight):
    return by_merging(train, test, column, weight).tolist()


def sorted_by_index(train, test, column, weight):
    return by_merging(train, test, column, weight).sort_index()


def drops_missing_training_rows(train, test, column, weight):
    return by_merging(train.dropna(), test, column, weight)


def unseen_gets_zero(train, test, column, weight):
    is_seen = keys(test, column).isin(keys(train, column))
    return by_merging(train, test, column, weight).where(is_seen, 0)


def ignores_case(train, test, column, weight):
    for table in (train, test):
        table[column] = keys(table, column).str.lower()
    return by_merging(train, test, column, weight)


def by_category_numbers(train, test, column, weight):
    if train[column].dtype == "category":
        train[column], test[column] = train[column].cat.codes, test[column].cat.codes
    return by_merging(train, test, column, weight)


def always_the_city(train, test, column, weight):
    return by_merging(train, test, "city", weight)


def whole_weights_only(train, test, column, weight):
    return by_merging(train, test, column, max(1, int(weight)))


RIGHT = [by_merging, by_blending_in_place]
FORBIDDEN = [by_scikit_learn]
WRONG = [
    as_a_list,
    sorted_by_index,
    drops_missing_training_rows,
    unseen_gets_zero,
    ignores_case,
    by_category_numbers,
    always_the_city,
    whole_weights_only,
]
