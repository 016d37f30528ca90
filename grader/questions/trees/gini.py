"""Gini impurity of a list of labels."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near, show
from grader.reference import impurity

INTEGERS = [0, 1, 2, -1, 3, -2, 7, 10]
WORDS = ["cat", "dog", "Cat", "кот", "пёс", "red fox"]


def lists_of(classes: Sequence[Hashable]) -> st.SearchStrategy[dict[str, Any]]:
    label = st.sampled_from(classes)
    short, long = st.lists(label, min_size=1, max_size=4), st.lists(label, min_size=5, max_size=30)
    return st.fixed_dictionaries({"labels": short | long})


task = Task(
    "Gini impurity",
    r"""
    A decision tree needs to know how mixed the classes in a node are. If $p_c$ is the share of the
    node's rows that have class $c$, its **Gini impurity** is

    $$G = 1 - \sum_c p_c^2.$$

    Write `gini(labels)`, where `labels` is a list with the class of each row. There may be any
    number of classes. The labels of one list are all integers (zero and negative ones too) or all
    strings. An empty list has impurity 0. Do not round: results are compared within $10^{-9}$.
    """,
    cases=lists_of([0, 1]),
    count=100,
    examples=[([0, 1, 1, 1],), (["oak", "elm", "oak", "ash"],), ([],)],
)


@task.solution
def gini(labels: list[Hashable]) -> float:
    """Return the Gini impurity of `labels`."""
    if not labels:
        return 0.0
    return 1 - sum((count / len(labels)) ** 2 for count in Counter(labels).values())


task.worked(
    """
    Count each class that occurs, so that neither the number of classes nor the type of the labels
    matters. The sum of the squared shares is the chance that two rows, drawn with replacement, have
    the same class; the impurity is the chance that they differ. An empty list needs its own line,
    as a sum of no terms would give it impurity 1.
    """
)


def expect_impurity(gini: Submitted, labels: list[Hashable]) -> None:
    wanted = impurity.gini(labels)
    expect(near(gini(labels), wanted), f"the impurity is {show(wanted)}.")


@task.check(points=1, always=[{"labels": labels} for labels in ([0], [1], [0, 1])])
def two_classes(gini: Submitted, labels: list[Hashable]) -> None:
    """The impurity is right for labels 0 and 1."""
    expect_impurity(gini, labels)


@task.check(
    points=1.5,
    cases=lists_of(INTEGERS),
    count=120,
    always=[{"labels": labels} for labels in ([-1], [2], [2, 3], [0, 1, 2], [*range(-5, 15)])],
)
def many_classes(gini: Submitted, labels: list[Hashable]) -> None:
    """It is right for any number of classes, with any integers as labels."""
    expect_impurity(gini, labels)


@task.check(points=1, cases=lists_of(WORDS), always=[{"labels": ["cat", "dog"]}])
def word_labels(gini: Submitted, labels: list[Hashable]) -> None:
    """It is right for strings as labels."""
    expect_impurity(gini, labels)


@task.check(points=0.5, count=0, always=[{"labels": []}], law=True)
def no_labels(gini: Submitted, labels: list[Hashable]) -> None:
    """An empty list gives 0."""
    expect_impurity(gini, labels)


@task.self_check
def names_do_not_matter(gini: Submitted, rng: random.Random) -> None:
    labels = rng.choices(range(3), k=rng.randint(1, 8))
    before = gini(labels)
    renamed = gini([5 - 3 * label for label in reversed(labels)])
    assert abs(renamed - before) < 1e-9, f"{labels} is just as mixed, but got another result."


@task.right
def gini_by_counting(labels: list[Hashable]) -> float:
    result = 1.0
    for label in set(labels):
        result -= (labels.count(label) / len(labels)) ** 2
    return result if labels else 0


@task.right
def gini_in_numpy(labels: list[Any]) -> Any:
    import numpy as np

    shares = np.unique(labels, return_counts=True)[1] / max(len(labels), 1)
    return np.sum(shares * (1 - shares))


@task.right
def gini_in_fractions(labels: list[Hashable]) -> Fraction:
    shares = [Fraction(count, len(labels)) for count in Counter(labels).values()]
    return sum((p * (1 - p) for p in shares), Fraction(0))


@task.right
def gini_by_pairs(labels: list[Hashable]) -> float:
    return sum(a != b for a in labels for b in labels) / max(len(labels), 1) ** 2


@task.right
def gini_emptying_its_argument(labels: list[Hashable]) -> float:
    n, counts = len(labels), Counter[Hashable]()
    while labels:
        counts[labels.pop()] += 1
    return sum(count * (n - count) / n / n for count in counts.values())


@task.right
def gini_with_options(labels: list[Hashable], empty: float = 0, verbose: bool = False) -> float:
    counts = Counter(labels)
    if verbose:
        print(counts)
    return 1 - sum(c * c for c in counts.values()) / len(labels) ** 2 if labels else empty


@task.right
def gini_by_runs(labels: list[Any]) -> float:
    labels.sort()
    alike = run = 0
    for row, label in enumerate(labels):
        run = run + 1 if row and label == labels[row - 1] else 1
        alike += 2 * run - 1
    return 1 - alike / len(labels) ** 2 if labels else 0.0


def gini_over(classes: Any, labels: list[Any]) -> float:
    return 1 - sum((labels.count(c) / len(labels)) ** 2 for c in classes) if labels else 0.0


def gini_of_two(count: int, labels: list[Any]) -> float:
    return 2 * count * (len(labels) - count) / max(len(labels), 1) ** 2


@task.wrong(fails=[many_classes, word_labels])
def fixed_labels(labels: list[Hashable]) -> float:
    """Only the labels 0 and 1 are counted. Take the classes from the list itself."""
    return gini_over([0, 1], labels)


@task.wrong(fails=[many_classes])
def two_classes_only(labels: list[Hashable]) -> float:
    """2p(1 - p) holds for two classes only. Every class in the list needs its own term."""
    return gini_of_two(labels.count(labels[0]), labels) if labels else 0.0


@task.wrong(fails=[many_classes])
def class_one_against_the_rest(labels: list[Hashable]) -> float:
    """All labels but 1 are taken for one class. Every class in the list needs its own term."""
    return gini_of_two(labels.count(1), labels)


@task.wrong(fails=[many_classes])
def class_zero_against_the_rest(labels: list[Hashable]) -> float:
    """All labels but 0 are taken for one class. Every class in the list needs its own term."""
    return gini_of_two(labels.count(0), labels)


@task.wrong(fails=[many_classes, word_labels])
def labels_added_up(labels: list[int]) -> float:
    """The mean label is a share only for labels 0 and 1. Labels are names: count each one."""
    return gini_of_two(sum(labels), labels)


@task.wrong(fails=[many_classes, word_labels])
def labels_as_positions(labels: list[int]) -> float:
    """Labels need not be 0, 1, 2 and so on. Count those that occur, for example in a dict."""
    return gini_over(range(max(labels, default=0) + 1), labels)


@task.wrong(fails=[many_classes, word_labels])
def labels_in_bins(labels: list[int]) -> float:
    """Counting in bins, as np.bincount does, needs integers from 0 up. A dict takes any label."""
    if any(int(label) < 0 for label in labels):
        raise ValueError("a bin's number cannot be negative")
    return gini_by_pairs(list(labels))


@task.wrong(fails=[no_labels])
def empty_gives_one(labels: list[Hashable]) -> float:
    """With no labels the sum has no terms, and 1 is left. Treat the empty list separately."""
    return gini_by_pairs(labels) if labels else 1.0


@task.wrong(fails=[no_labels])
def empty_divides_by_zero(labels: list[Hashable]) -> float:
    """An empty list has no shares to compute. Return its impurity before you divide."""
    return 1 - sum(count**2 for count in Counter(labels).values()) / len(labels) ** 2


@task.wrong(fails=[two_classes])
def one_term(labels: list[Hashable]) -> float:
    """p(1 - p) is one class's term. The impurity adds such a term for every class."""
    return gini_by_pairs(labels) / 2


@task.wrong(fails=[two_classes, many_classes, word_labels])
def last_row_dropped(labels: list[Hashable]) -> float:
    """The last label is left out. Check where your loop or slice stops."""
    return gini_by_pairs(labels[:-1])


@task.wrong(fails=[two_classes, many_classes, word_labels])
def last_row_not_counted(labels: list[Hashable]) -> float:
    """The last label is in the total, but in no class's count. Check where your loop stops."""
    counts = Counter(labels[:-1]).values()
    return 1 - sum((count / len(labels)) ** 2 for count in counts) if labels else 0.0
