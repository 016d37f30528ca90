"""C4.5's correction for features with many values."""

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
    columns = rows.map(lambda drawn: case(*zip(*drawn, strict=True)))
    return columns.filter(lambda table: len(set(table["values"])) > 1)


task = Task(
    "Gain ratio",
    r"""
    The C4.5 algorithm scores a categorical feature by its **gain ratio**: its information gain,
    divided by the **split information**

    $$-\sum_v \frac{n_v}{n} \log_2 \frac{n_v}{n},$$

    where $n_v$ of the $n$ rows have the value $v$. Write `gain_ratio(values, labels)`, with the
    same arguments as `information_gain`, which you may call. If all rows have the same value, the
    feature splits nothing: return 0. (C4.5 itself compares the ratios only of features with at
    least average gain. That is not part of this task.)
    """,
    cases=tables([0, 1], [0, 1]),
    count=110,
    examples=[(["sun", "rain", "fog", "snow"], [1, 0, 0, 1])],
)


def bits_of(column: Column) -> float:
    return sum(c / len(column) * math.log2(len(column) / c) for c in Counter(column).values())


def gain_in_bits(values: Column, labels: Column) -> float:
    gain = bits_of(labels)
    for value, count in Counter(values).items():
        branch = [y for v, y in zip(values, labels, strict=True) if v == value]
        gain -= count / len(labels) * bits_of(branch)
    return gain


@task.solution
def gain_ratio(values: Column, labels: Column) -> float:
    """Return the information gain over the split information, or 0 if all values are equal."""
    if len(set(values)) == 1:
        return 0.0
    return gain_in_bits(values, labels) / bits_of(values)


task.worked(
    """
    The split information is the entropy of the feature's own values, so one function serves for
    both columns. It grows with the number of branches, and it is 0 only for a single branch. The
    gain never exceeds it, so the ratio lies between 0 and 1.
    """
)


def expect_ratio(gain_ratio: Submitted, values: Column, labels: Column) -> None:
    wanted = categorical.gain_ratio(values, labels)
    why = f"the gain ratio is {round(abs(wanted), 10):.10g}."
    expect(near(gain_ratio(values, labels), wanted), why)


@task.check(points=1, always=[case([0, 1], [0, 1]), case([0, 0, 1], [0, 1, 1])])
def two_values(gain_ratio: Submitted, values: Column, labels: Column) -> None:
    """The ratio is right for two values and two classes."""
    expect_ratio(gain_ratio, values, labels)


@task.check(
    points=1.5,
    cases=tables(["red", "green", "синий", "grey"], [0, 1, -1])
    | tables([0, 1, 2, -3, 8], ["yes", "no", "maybe"]),
    count=190,
    always=[case([0, 1, 2], [0, 1, 0])],
)
def many_values(gain_ratio: Submitted, values: Column, labels: Column) -> None:
    """It is right for any number of values and classes."""
    expect_ratio(gain_ratio, values, labels)


@task.check(
    points=0.5,
    count=0,
    always=[case([0, 0], [0, 1]), case("aaaa", [0, 1, 2, 2]), case([3] * 4, [1] * 4)],
    law=True,
)
def one_value(gain_ratio: Submitted, values: Column, labels: Column) -> None:
    """A feature with a single value gives 0."""
    expect_ratio(gain_ratio, values, labels)


@task.self_check
def a_copy_of_the_labels_scores_one(gain_ratio: Submitted, rng: random.Random) -> None:
    labels = [0, 1, *rng.choices(range(3), k=5)]
    assert abs(gain_ratio(labels, labels) - 1) < 1e-9, "a copy of the labels has ratio 1."


@task.right
def ratio_from_joint_entropy(values: Column, labels: Column) -> float:
    split, joint = bits_of(values), bits_of(list(zip(values, labels, strict=True)))
    return 1 - (joint - bits_of(labels)) / split if split else 0


@task.right
def ratio_in_nats(values: Column, labels: Column) -> float:
    n, pairs = len(labels), Counter(zip(values, labels, strict=True)).items()
    gain = sum(c * math.log(c * n / values.count(v) / labels.count(y)) for (v, y), c in pairs)
    try:
        return gain / sum(math.log(n / values.count(v)) for v in values)
    except ZeroDivisionError:
        return 0


@task.right
def ratio_in_numpy(values: list[Any], labels: list[Any]) -> Any:
    import numpy as np

    shares = np.unique(values, return_counts=True)[1] / len(values)
    split = -shares @ np.log2(shares)
    return 0.0 if np.isclose(split, 0) else gain_in_bits(values, labels) / split


@task.wrong(fails=[two_values, many_values])
def over_label_entropy(values: Column, labels: Column) -> float:
    """The gain is divided by the entropy of the labels. Divide by that of the feature's values."""
    return gain_in_bits(values, labels) / (bits_of(labels) or 1)


@task.wrong(fails=[two_values, many_values])
def over_branch_count(values: Column, labels: Column) -> float:
    """The logarithm of the number of branches ignores their sizes. Use their shares of the rows."""
    return gain_in_bits(values, labels) / (math.log2(len(set(values))) or 1)


@task.wrong(fails=[two_values, many_values])
def gain_undivided(values: Column, labels: Column) -> float:
    """That is the information gain. Divide it by the split information."""
    return gain_in_bits(values, labels)


@task.wrong(fails=[two_values, many_values])
def units_mixed(values: Column, labels: Column) -> float:
    """The gain is in bits, but the split information in nats. Use base 2 for both."""
    return ratio_in_nats(values, labels) / math.log(2)


@task.wrong(fails=[one_value])
def split_information_zero(values: Column, labels: Column) -> float:
    """With a single value the split information is 0. Return before you divide."""
    return gain_in_bits(values, labels) / bits_of(values)
