"""The entropy of a list of labels, in bits."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence

from grader.authoring import Draw, Submitted, Task
from grader.questions.libraries import READY_MADE
from grader.reference.categorical import bits


def mixed(draw: Draw, among: Sequence[int] = ()) -> tuple[list[Hashable]]:
    labels = draw.labels(draw.size(2, 300 if among else 1500), among=among)
    draw.require(len(set(labels)) > 1)
    return (labels,)


task = Task(
    "Entropy",
    r"""
    If $p_c$ is the share of a node's rows that have class $c$, the node's **entropy** in bits is

    $$H = -\sum_c p_c \log_2 p_c,$$

    where the sum runs over the classes that occur. Write `entropy(labels)`, for a list of up to
    1,500 labels. There may be any number of classes, however rare. The labels of one list are all
    integers (zero and negative ones too) or all strings. An empty list has entropy 0. Do not round:
    results are compared within $10^{-9}$.
    """,
    cases=lambda draw: mixed(draw, among=[0, 1]),
    count=80,
    examples=[([0, 1, 1, 0],), (["oak", "elm", "oak", "ash"],)],
    forbid=READY_MADE,
)


@task.solution
def entropy(labels: list[Hashable]) -> float:
    """Return the entropy of `labels`, in bits."""
    shares = [count / len(labels) for count in Counter(labels).values()]
    return sum(-p * math.log2(p) for p in shares)


task.worked(
    r"""
    Counting only the classes that occur keeps $\log_2 0$ out of the sum, and an empty list gives an
    empty sum, which is 0. A pure node has 0 bits, and $m$ equally common classes have $\log_2 m$.
    """
)

task.reference(bits)

two_mixed_classes = task.compare(
    "two_mixed_classes",
    "The entropy is right for a mix of labels 0 and 1.",
    points=1,
    always=[([0, 1],), ([0, 0, 1],), ([0] * 1499 + [1],), ([0] * 150 + [1] * 151,)],
)
any_classes = task.compare(
    "any_classes",
    "It is right for any number of classes, with any labels.",
    points=1.5,
    cases=mixed,
    count=200,
    always=[([0, 1, 2],), ([-1, 1],), (["cat", "Cat"],), ([*range(-5, 115)],)],
)
nothing_mixed = task.compare(
    "nothing_mixed",
    "A list with one class, or with no labels, gives 0.",
    points=0.5,
    count=0,
    always=[([],), ([0],), ([1],), ([1] * 7,)],
    law=True,
)


@task.self_check
def only_shares_matter(entropy: Submitted, rng: random.Random) -> None:
    labels = rng.choices("abc", k=rng.randint(1, 6))
    assert abs(entropy(labels) - entropy(labels * 2)) < 1e-9, "half of this list has other bits."


TERM = "-p * math.log2(p)"

two_mixed_classes.catches(
    "in_nats",
    "The natural logarithm gives nats. Bits need the logarithm to base 2.",
    {"log2": "log"},
    also=[any_classes],
)
two_mixed_classes.catches(
    "minus_sign_lost",
    "The logarithm of a share is negative or 0, so the sum needs a minus sign.",
    {TERM: "p * math.log2(p)"},
    also=[any_classes],
)
two_mixed_classes.catches(
    "logarithms_unweighted",
    "Each class's logarithm must be multiplied by that class's share.",
    {TERM: "-math.log2(p)"},
    also=[any_classes],
)
two_mixed_classes.catches(
    "summed_over_rows",
    "Each class's term is added once for each of its rows. Loop over the distinct labels.",
    {"Counter(labels).values()": "map(labels.count, labels)"},
    also=[any_classes],
)
any_classes.catches(
    "binary_entropy",
    "The formula with p and 1 - p holds for two classes only. Each class needs its own term.",
    lambda labels: entropy([label == labels[0] for label in labels]),
)
nothing_mixed.catches(
    "logarithm_of_zero",
    "A class with no rows adds nothing, and 0 has no logarithm. Skip such classes.",
    {"for p in shares": "for p in shares + [0] * (len(shares) == 1)"},
)
