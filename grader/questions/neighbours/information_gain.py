"""ID3's score for a categorical feature."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from hypothesis import strategies as st

from grader.authoring import Submitted, Task, expect, near
from grader.reference import categorical

Column = list[Hashable]


def case(values: Sequence[Hashable], labels: Sequence[Hashable]) -> dict[str, Column]:
    return {"values": list(values), "labels": list(labels)}


def tables(values: Sequence[Hashable], classes: Sequence[Hashable]) -> Any:
    row = st.tuples(st.sampled_from(values), st.sampled_from(classes))
    rows = st.lists(row, min_size=2, max_size=5) | st.lists(row, min_size=6, max_size=20)
    return rows.map(lambda drawn: case(*zip(*drawn, strict=True)))


task = Task(
    "Information gain",
    r"""
    The ID3 algorithm splits a node on a categorical feature, with one branch for each value. If
    $n_v$ of the node's $n$ rows have the value $v$, the **information gain** of the feature is

    $$\text{gain} = H - \sum_v \frac{n_v}{n} H_v,$$

    where $H$ is the entropy in bits of the node's labels, and $H_v$ that of the labels in branch
    $v$. Write `information_gain(values, labels)`: row `i` has the feature value `values[i]` and the
    class `labels[i]`. Each list holds integers or strings, and there is at least one row. You may
    call your `entropy`.
    """,
    cases=tables([0, 1], [0, 1]),
    count=120,
    examples=[(["sun", "sun", "rain", "fog"], [1, 0, 0, 1])],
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


def expect_information(information_gain: Submitted, values: Column, labels: Column) -> None:
    wanted = categorical.information_gain(values, labels)
    why = f"the gain in bits is {round(abs(wanted), 10):.10g}."
    expect(near(information_gain(values, labels), wanted), why)


@task.check(points=1.5, always=[case([0, 1], [0, 1]), case([0, 0, 1], [0, 1, 1])])
def two_branches(information_gain: Submitted, values: Column, labels: Column) -> None:
    """The gain is right for two values and two classes."""
    expect_information(information_gain, values, labels)


@task.check(
    points=1.5,
    cases=tables(["red", "green", "синий", "grey"], [0, 1, -1])
    | tables([0, 1, 2, -3, 8], ["yes", "no", "maybe"]),
    count=190,
    always=[case([0, 1, 2], [0, 1, 0]), case([5], [1]), case("abcdefgh", [0, 1, 2, 2] * 2)],
)
def many_branches(information_gain: Submitted, values: Column, labels: Column) -> None:
    """It is right for any number of values and classes."""
    expect_information(information_gain, values, labels)


@task.self_check
def gain_is_symmetric(information_gain: Submitted, rng: random.Random) -> None:
    one, other = rng.choices(range(3), k=7), rng.choices(range(2), k=7)
    gap = information_gain(one, other) - information_gain(other, one)
    assert abs(gap) < 1e-9, "two columns tell equally much about each other, so swapping is free."


@task.right
def mutual_information(values: Column, labels: Column) -> float:
    n, pairs = len(labels), Counter(zip(values, labels, strict=True)).items()
    return sum(c / n * math.log2(c * n / values.count(v) / labels.count(y)) for (v, y), c in pairs)


@task.right
def gain_from_joint_entropy(values: Column, labels: Column) -> float:
    joint = node_entropy(list(zip(values, labels, strict=True)))
    return max(0, node_entropy(values) + node_entropy(labels) - joint)


@task.right
def gain_with_masks(values: list[Any], labels: list[Any]) -> Any:
    import numpy as np

    masks = [np.array(values) == value for value in np.unique(values)]
    left = sum(mask.mean() * node_entropy(list(np.array(labels)[mask])) for mask in masks)
    return node_entropy(labels) - left


@task.wrong(fails=[two_branches, many_branches])
def branches_unweighted(values: Column, labels: Column) -> float:
    """All branches count the same here. Weight each by its share of the rows."""
    branches = split_by(values, labels)
    return node_entropy(labels) - sum(map(node_entropy, branches)) / len(branches)


@task.wrong(fails=[two_branches, many_branches])
def branches_added_up(values: Column, labels: Column) -> float:
    """The branches' entropies are simply added here. Weight each by its share of the rows."""
    return node_entropy(labels) - sum(map(node_entropy, split_by(values, labels)))


@task.wrong(fails=[two_branches, many_branches])
def entropy_left(values: Column, labels: Column) -> float:
    """That is the entropy left after the split. Subtract it from the node's entropy."""
    return node_entropy(labels) - mutual_information(values, labels)


@task.wrong(fails=[two_branches, many_branches])
def gain_in_nats(values: Column, labels: Column) -> float:
    """The natural logarithm gives nats. Bits need the logarithm to base 2."""
    return mutual_information(values, labels) * math.log(2)


@task.wrong(fails=[many_branches])
def one_value_against_the_rest(values: Column, labels: Column) -> float:
    """There are only two branches here. ID3 gives every value its own."""
    return mutual_information([value == values[0] for value in values], labels)
