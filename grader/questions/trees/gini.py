"""Gini impurity of a list of labels."""

import random
from collections import Counter
from collections.abc import Hashable
from typing import Any

from grader.authoring import Submitted, Task
from grader.questions.libraries import READY_MADE
from grader.reference import impurity

LONGEST = 600

task = Task(
    "Gini impurity",
    r"""
    A decision tree needs to know how mixed the classes in a node are. If $p_c$ is the share of the
    node's rows that have class $c$, its **Gini impurity** is

    $$G = 1 - \sum_c p_c^2.$$

    Write `gini(labels)`, where `labels` is a list with the class of each of up to 600 rows. There
    may be any number of classes. The labels of one list are all integers (zero and negative ones
    too) or all strings. An empty list has impurity 0.
    """,
    cases=lambda draw: (draw.labels(draw.size(1, LONGEST), among=[0, 1]),),
    count=120,
    examples=[([0, 1, 1, 1],), (["oak", "elm", "oak", "ash"],), ([],)],
    forbid=READY_MADE,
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


task.reference(impurity.gini)

two_classes = task.compare(
    "two_classes",
    "The impurity is right for labels 0 and 1.",
    points=1,
    always=[([0],), ([1],), ([0, 1],)],
)
many_classes = task.compare(
    "many_classes",
    "It is right for any number of classes, with any integers as labels.",
    points=1.5,
    cases=lambda draw: (draw.labels(draw.size(1, LONGEST), kind=int),),
    count=120,
    always=[([-1],), ([2],), ([2, 3],), ([0, 1, 2],), ([*range(-5, 295)],)],
)
word_labels = task.compare(
    "word_labels",
    "It is right for strings as labels.",
    points=1,
    cases=lambda draw: (draw.labels(draw.size(1, LONGEST), kind=str),),
    always=[(["cat", "dog"],)],
)
no_labels = task.compare(
    "no_labels", "An empty list gives 0.", points=0.5, count=0, always=[([],)], law=True
)


@task.self_check
def names_do_not_matter(gini: Submitted, rng: random.Random) -> None:
    labels = rng.choices(range(3), k=rng.randint(1, 8))
    before = gini(labels)
    renamed = gini([5 - 3 * label for label in reversed(labels)])
    assert abs(renamed - before) < 1e-9, f"{labels} is just as mixed, but got another result."


def gini_over(classes: Any, labels: list[Any]) -> float:
    return 1 - sum((labels.count(c) / len(labels)) ** 2 for c in classes) if labels else 0.0


def gini_of_two(count: int, labels: list[Any]) -> float:
    return 2 * count * (len(labels) - count) / max(len(labels), 1) ** 2


two_classes.catches(
    "one_term",
    "p(1 - p) is one class's term. The impurity adds such a term for every class.",
    lambda labels: gini(labels) / 2,
)
two_classes.catches(
    "last_row_dropped",
    "The last label is left out. Check where your loop or slice stops.",
    lambda labels: gini(labels[:-1]),
    also=[many_classes, word_labels],
)
two_classes.catches(
    "last_row_not_counted",
    "The last label is in the total, but in no class's count. Check where your loop stops.",
    {"Counter(labels)": "Counter(labels[:-1])"},
    also=[many_classes, word_labels],
)
many_classes.catches(
    "fixed_labels",
    "Only the labels 0 and 1 are counted. Take the classes from the list itself.",
    lambda labels: gini_over([0, 1], labels),
    also=[word_labels],
)
many_classes.catches(
    "two_classes_only",
    "2p(1 - p) holds for two classes only. Every class in the list needs its own term.",
    lambda labels: gini_of_two(labels.count(labels[0]), labels) if labels else 0.0,
)
many_classes.catches(
    "class_one_against_the_rest",
    "All labels but 1 are taken for one class. Every class in the list needs its own term.",
    lambda labels: gini_of_two(labels.count(1), labels),
)
many_classes.catches(
    "class_zero_against_the_rest",
    "All labels but 0 are taken for one class. Every class in the list needs its own term.",
    lambda labels: gini_of_two(labels.count(0), labels),
)
many_classes.catches(
    "labels_added_up",
    "The mean label is a share only for labels 0 and 1. Labels are names: count each one.",
    lambda labels: gini_of_two(sum(labels), labels),
    also=[word_labels],
)
many_classes.catches(
    "labels_as_positions",
    "Labels need not be 0, 1, 2 and so on. Count those that occur, for example in a dict.",
    lambda labels: gini_over({label for label in labels if label >= 0}, labels),
    also=[word_labels],
)
no_labels.catches(
    "empty_gives_one",
    "With no labels the sum has no terms, and 1 is left. Treat the empty list separately.",
    {"return 0.0": "return 1.0"},
)
no_labels.catches(
    "empty_divides_by_zero",
    "An empty list has no shares to compute. Return its impurity before you divide.",
    {"return 0.0": "return 0 / len(labels)"},
)


@task.wrong(fails=[many_classes, word_labels])
def labels_in_bins(labels: list[Any]) -> float:
    """Counting in bins, as np.bincount does, needs integers from 0 up. A dict takes any label."""
    if any(int(label) < 0 for label in labels):
        raise ValueError("a bin's number cannot be negative")
    return gini(labels)
