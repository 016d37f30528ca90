"""C4.5's correction for features with many values."""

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
    draw.require(len(set(values)) > 1)
    return values, labels


def unsplit_table(draw: Draw) -> tuple[Column, Column]:
    n = draw.size(1, MOST_ROWS)
    return draw.labels(1) * n, draw.labels(n)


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

    There are 1 to 200 rows, with any number of values and of classes. Each list holds only integers
    (zero and negative ones too) or only strings.
    """,
    cases=lambda draw: table(draw, among=[0, 1]),
    count=80,
    examples=[(["sun", "rain", "fog", "snow"], [1, 0, 0, 1])],
    forbid=READY_MADE,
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


@task.reference
def without_noise(values: Column, labels: Column) -> float:
    """A message then says 0, and not -1e-16."""
    return round(abs(categorical.gain_ratio(values, labels)), 13)


@task.require
def gain_is_zero_or_clear(values: Column, labels: Column) -> bool:
    gain = categorical.information_gain(values, labels)
    return gain < 1e-14 or apart(gain, 0)


two_values = task.compare(
    "two_values",
    "The ratio is right for two values and two classes.",
    points=1,
    always=[
        ([0, 1], [0, 1]),
        ([0, 0, 1], [0, 1, 1]),
        ([0] * 199 + [1], [0, 1] * 100),
        NEARLY_USELESS,
    ],
)
many_values = task.compare(
    "many_values",
    "It is right for any number of values and classes.",
    points=1.5,
    cases=table,
    count=160,
    always=[([0, 1, 2], [0, 1, 0]), ([1, 11], [11, 1]), SERIAL],
)
one_value = task.compare(
    "one_value",
    "A feature with a single value gives 0.",
    points=0.5,
    cases=unsplit_table,
    count=20,
    always=[([0], [1]), ([0, 0], [0, 1]), ([3] * 4, [1] * 4)],
    law=True,
)


@task.self_check
def a_copy_of_the_labels_scores_one(gain_ratio: Submitted, rng: random.Random) -> None:
    labels = [0, 1, *rng.choices(range(3), k=5)]
    assert abs(gain_ratio(labels, labels) - 1) < 1e-9, "a copy of the labels has ratio 1."


DIVISION = " / bits_of(values)"

two_values.catches(
    "over_label_entropy",
    "The gain is divided by the entropy of the labels. Divide by that of the feature's values.",
    {DIVISION: " / (bits_of(labels) or 1)"},
    also=[many_values],
)
two_values.catches(
    "over_branch_count",
    "The logarithm of the number of branches ignores their sizes. Use their shares of the rows.",
    {DIVISION: " / math.log2(len(set(values)))"},
    also=[many_values],
)
two_values.catches(
    "gain_undivided",
    "That is the information gain. Divide it by the split information.",
    {DIVISION: ""},
    also=[many_values],
)
two_values.catches(
    "units_mixed",
    "The gain is in bits, but the split information in nats. Use base 2 for both.",
    {DIVISION: " / (bits_of(values) * math.log(2))"},
    also=[many_values],
)
one_value.catches(
    "split_information_zero",
    "With a single value the split information is 0. Return before you divide.",
    lambda values, labels: gain_in_bits(values, labels) / bits_of(values),
)
