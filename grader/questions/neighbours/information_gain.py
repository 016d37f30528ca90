"""ID3's score for a categorical feature."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence

from grader.authoring import Draw, Submitted, Task, apart
from grader.questions.libraries import READY_MADE
from grader.reference import categorical

Column = list[Hashable]
MOST_ROWS = 200
# A gain of only 3e-7 bits, and a column of serial numbers.
NEARLY_USELESS = [0] * 39 + [1] * 41, [0] * 20 + [1] * 19 + [0] * 21 + [1] * 20
SERIAL = [*range(60)], [0, 1, 2, 2] * 15


def table(draw: Draw, among: Sequence[int] = ()) -> tuple[Column, Column]:
    n = draw.size(2, MOST_ROWS)
    values, labels = draw.labels(n, among=among), draw.labels(n, among=among)
    if draw.random() < 0.3:  # a feature that tells much about the class
        usual = dict(zip(values, labels, strict=True))
        labels = [draw.choice([usual[v], usual[v], y]) for v, y in zip(values, labels, strict=True)]
    return values, labels


task = Task(
    "Information gain",
    r"""
    The ID3 algorithm splits a node on a categorical feature, with one branch for each value. If
    $n_v$ of the node's $n$ rows have the value $v$, the **information gain** of the feature is

    $$\text{gain} = H - \sum_v \frac{n_v}{n} H_v,$$

    where $H$ is the entropy in bits of the node's labels, and $H_v$ that of the labels in branch
    $v$. Write `information_gain(values, labels)`: row `i` has the feature value `values[i]` and the
    class `labels[i]`. You may call your `entropy`.

    There are 1 to 200 rows, with any number of values and of classes. Each list holds only integers
    (zero and negative ones too) or only strings. An integer is a name like any other: its size
    means nothing.
    """,
    cases=lambda draw: table(draw, among=[0, 1]),
    count=80,
    examples=[(["sun", "sun", "rain", "fog"], [1, 0, 0, 1])],
    forbid=READY_MADE,
)


def node_entropy(labels: Column) -> float:
    return sum(c / len(labels) * math.log2(len(labels) / c) for c in Counter(labels).values())


def split_by(values: Column, labels: Column) -> list[Column]:
    branches: dict[Hashable, Column] = {}
    for value, label in zip(values, labels, strict=True):
        branches.setdefault(value, []).append(label)
    return list(branches.values())


@task.solution
def information_gain(values: Column, labels: Column) -> float:
    """Return the fall in entropy, in bits, when `labels` are split by `values`."""
    left = sum(len(branch) * node_entropy(branch) for branch in split_by(values, labels))
    return node_entropy(labels) - left / len(labels)


task.worked(
    """
    Group the labels by value, and weight each group's entropy by its share of the rows: that is the
    uncertainty left once the value is known. The gain lies between 0, when every branch has the
    node's own class shares, and the node's entropy, when every branch is pure.
    """
)


@task.reference
def without_noise(values: Column, labels: Column) -> float:
    """A message then says 0, and not -1e-16."""
    return round(abs(categorical.information_gain(values, labels)), 13)


@task.require
def gain_is_zero_or_clear(values: Column, labels: Column) -> bool:
    gain = categorical.information_gain(values, labels)
    return gain < 1e-14 or apart(gain, 0)


two_branches = task.compare(
    "two_branches",
    "The gain is right for two values and two classes.",
    points=1.5,
    always=[([0, 1], [0, 1]), ([0, 0, 1], [0, 1, 1]), NEARLY_USELESS],
)
many_branches = task.compare(
    "many_branches",
    "It is right for any number of values and classes.",
    points=1.5,
    cases=table,
    count=180,
    always=[([0, 1, 2], [0, 1, 0]), ([5], [1]), ([1, 11], [11, 1]), SERIAL],
)


@task.self_check
def gain_is_symmetric(information_gain: Submitted, rng: random.Random) -> None:
    one, other = rng.choices(range(3), k=7), rng.choices(range(2), k=7)
    gap = information_gain(one, other) - information_gain(other, one)
    assert abs(gap) < 1e-9, "two columns tell equally much about each other, so swapping is free."


WEIGHT, LEFT = "len(branch) * ", "left / len(labels)"

two_branches.catches(
    "branches_unweighted",
    "All branches count the same here. Weight each by its share of the rows.",
    {WEIGHT: "", LEFT: "left / len(set(values))"},
    also=[many_branches],
)
two_branches.catches(
    "branches_added_up",
    "The branches' entropies are simply added here. Weight each by its share of the rows.",
    {WEIGHT: "", LEFT: "left"},
    also=[many_branches],
)
two_branches.catches(
    "entropy_left",
    "That is the entropy left after the split. Subtract it from the node's entropy.",
    {"node_entropy(labels) - ": ""},
    also=[many_branches],
)
two_branches.catches(
    "gain_in_nats",
    "The natural logarithm gives nats. Bits need the logarithm to base 2.",
    {"log2": "log"},
    also=[many_branches],
)
many_branches.catches(
    "one_value_against_the_rest",
    "There are only two branches here. ID3 gives every value its own.",
    lambda values, labels: information_gain([value == values[0] for value in values], labels),
)
