"""Four kinds of model compared on two moons."""

from typing import Any

from grader.authoring import Exercise

ex = Exercise(
    "A comparison on two moons",
    """
    The data are 240 noisy points on two interlocking half-circles, one for each class. The second
    feature is multiplied by 100, as if it were measured in other units.

    We set 60 rows aside as a test set. Four kinds of model, with three settings each, are scored by
    their mean ROC-AUC over the same three folds of the other 180 rows. The setting with the best
    mean is fitted again on all 180, and only that model is scored on the test set.
    """,
)


def moons_candidates() -> dict[str, tuple[Any, Any]]:
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(min_samples_leaf=2, random_state=2026)
    forest = RandomForestClassifier(n_estimators=100, random_state=2026)
    boosting = HistGradientBoostingClassifier(
        max_iter=80, learning_rate=0.1, min_samples_leaf=10, early_stopping=False, random_state=2026
    )
    svm = make_pipeline(StandardScaler(), SVC(kernel="rbf"))
    pairs = [(1, 0.1), (1, 1), (10, 1)]
    return {
        "tree": (tree, {"max_depth": [2, 4, None]}),
        "forest": (forest, {"min_samples_leaf": [1, 3, 6]}),
        "boosting": (boosting, {"max_leaf_nodes": [3, 7, 15]}),
        "scaled SVM": (svm, [{"svc__C": [c], "svc__gamma": [gamma]} for c, gamma in pairs]),
    }


def moons_comparison() -> tuple[Any, Any, dict[str, Any], str, float]:
    from sklearn.datasets import make_moons
    from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split

    X, y = make_moons(240, noise=0.22, random_state=2026)
    X[:, 1] *= 100
    X, X_test, y, y_test = train_test_split(X, y, test_size=60, stratify=y, random_state=2026)
    folds = StratifiedKFold(3, shuffle=True, random_state=2027)
    searches = {
        name: GridSearchCV(model, settings, scoring="roc_auc", cv=folds).fit(X, y)
        for name, (model, settings) in moons_candidates().items()
    }
    winner = max(searches, key=lambda name: searches[name].best_score_)
    return X, y, searches, winner, searches[winner].score(X_test, y_test)


@ex.demo
def show_moons() -> None:
    """Run the comparison, which takes a few seconds. Each panel shows the training rows, and the
    class that the best setting of one kind of model predicts around them."""
    import matplotlib.pyplot as plt
    from sklearn.inspection import DecisionBoundaryDisplay

    X, y, searches, winner, test_auc = moons_comparison()
    _, panels = plt.subplots(1, 4, figsize=(12, 3), sharey=True, layout="constrained")
    for panel, (name, search) in zip(panels, searches.items(), strict=True):
        print(f"{name:<10}  mean AUC {search.best_score_:.4f}  {search.best_params_}")
        DecisionBoundaryDisplay.from_estimator(
            search, X, response_method="predict", eps=0.3, cmap="coolwarm", alpha=0.25, ax=panel
        )
        panel.scatter(*X[y == 0].T, s=12, marker="o", color="#0072b2")
        panel.scatter(*X[y == 1].T, s=14, marker="^", color="#d55e00")
        panel.set(title=name, xlabel="$x_1$")
    panels[0].set(ylabel="$x_2$")
    print(f"Chosen: {winner}. Its test AUC is {test_auc:.4f}.")
    plt.show()


ex.choice(
    "report",
    "Which figure estimates the chosen model's AUC on new rows without any bias from choosing it?",
    right="Its AUC on the 60 rows that were set aside.",
    wrong={
        "Its mean AUC over the three validation folds.": (
            "It was chosen for having the highest such mean, so luck on these folds favours it."
        ),
        "Its AUC on the 180 rows that it was fitted on.": (
            "A score on a model's own training rows also rewards memorising them."
        ),
        "The higher of its validation and test AUCs.": (
            "Taking the higher of two noisy figures is one more selection, with its own bias."
        ),
    },
    points=1,
)

ex.choice(
    "scaling",
    "Why does only the SVM get a scaler?",
    right="It uses distances, while a tree uses only the order of a feature's values.",
    wrong={
        "It takes only inputs between 0 and 1, while a tree takes any numbers.": (
            "An SVM takes any numbers, and standardised ones are not between 0 and 1 either."
        ),
        "The tree models standardise the features themselves before they split.": (
            "They do not. Think about which splits are possible before and after a change of units."
        ),
        "A scaler would leak the validation rows into the tree models' training.": (
            "Inside a pipeline, a scaler is fitted on the training folds alone, whatever follows."
        ),
    },
    points=1,
)

ex.choice(
    "claims",
    "Which of these claims are justified? Give all of them.",
    right=[
        "On these folds, both ensembles ranked the rows better than the single tree.",
        "Another sample of 60 test rows could have given a different AUC.",
    ],
    wrong={
        "On tabular data in general, an SVM does better than boosting does.": (
            "One small, smooth data set with two features says little about other tables."
        ),
        "No setting of boosting could have beaten the forest on these folds.": (
            "Only three settings of each were tried."
        ),
        "The chosen model's scores can be read as accurate probabilities.": (
            "The AUC depends only on the order of the scores, not on their size."
        ),
    },
    points=2,
)

ex.worked("""
    The validation means chose the winner, so its own mean tends to flatter it. The test rows took
    no part in the choice, so their AUC has no such bias. With only 60 rows it is noisy, though, and
    here it happens to be the higher of the two.

    Multiplying a feature by 100 moves a tree's thresholds, but the same rows fall on each side. The
    SVM's kernel depends on distances, which the stretched feature would dominate. The scaler is
    inside the pipeline, so it is fitted on the training folds alone.

    Both ensembles beat the single tree here, and the SVM's smooth boundary suits the moons best.
    That is a finding about this data set and these twelve settings. It does not rank the methods in
    general, and an AUC says nothing about probabilities.
    """)
