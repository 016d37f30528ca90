import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from grader.authoring.loading import BANK

X = pd.read_csv(BANK / "estimators" / "churn" / "public" / "churn.csv")
y = X.pop("left")


def forest():
    return RandomForestClassifier(20, random_state=0).fit(X, y)


def by_a_forest(customers):
    return forest().predict(customers)


def as_a_column(customers):
    return pd.DataFrame({"left": by_a_forest(customers)})


def by_a_rule_of_thumb(customers):
    return customers["bill"] > 0.009 * customers["megabytes"]


def probabilities(customers):
    return forest().predict_proba(customers)[:, 1]


def unscaled_neighbours(customers):
    return KNeighborsClassifier().fit(X, y).predict(customers)


def by_the_bill_alone(customers):
    return customers["bill"] > 55


def training_labels(customers):
    return y


RIGHT = [by_a_forest, as_a_column, by_a_rule_of_thumb]
WRONG = [probabilities, unscaled_neighbours, by_the_bill_alone, training_labels]
