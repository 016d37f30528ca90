"""Cost-complexity pruning of a tree with three leaves."""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from random import Random
from typing import Literal

from grader.authoring import Box, Exercise, between, given, show, tree_picture
from grader.reference.impurity import error_rate, gain, gini, labels_from, weighted

Counts = tuple[int, ...]
Leaves = list[tuple[int, ...]]
Subtrees = dict[str, Leaves]
Risk = Callable[[Leaves], Fraction]
Costs = tuple[Fraction, Fraction, Fraction]
Name = Literal["full", "stump", "root"]

NAMES: tuple[Name, ...] = ("full", "stump", "root")


def leaf_counts(rng: Random) -> tuple[Counts, ...]:
    """Three leaves, each nearly pure, with 12, 16 or 20 rows in all."""
    first, second = rng.randint(2, 7), rng.randint(2, 3)
    sizes = first, second, rng.choice([12, 16, 20]) - first - second
    strays = [rng.randint(0, min(2, size // 3)) for size in sizes]
    pairs = [(size - stray, stray) for size, stray in zip(sizes, strays, strict=True)]
    side = rng.choice([1, -1])
    # R mostly opposes LL: only then does the first split gain enough for the stump to win.
    return pairs[0][::side], pairs[1][::-side], pairs[2][:: rng.choice([side, *[-side] * 5])]


def pruned(counts: tuple[Counts, ...]) -> Subtrees:
    ll, lr, r = map(labels_from, counts)
    return {"full": [ll, lr, r], "stump": [ll + lr, r], "root": [ll + lr + r]}


def switches(counts: tuple[Counts, ...]) -> list[Fraction]:
    """The alphas at which the best subtree changes: two if the stump ever wins, or else one."""
    full, stump, root = (weighted(gini, *leaves) for leaves in pruned(counts).values())
    return [stump - full, root - stump] if stump - full < root - stump else [(root - full) / 2]


def balanced_counts(rng: Random) -> tuple[Counts, ...]:
    """Counts that let the stump win two times in three, so that no pair of choices is usual."""
    wanted = rng.choice([1, 2, 2])
    while len(switches(counts := leaf_counts(rng))) != wanted:
        pass
    return counts


def around_a_switch(rng: Random, counts: tuple[Counts, ...]) -> tuple[Fraction, Fraction]:
    """Two alphas in hundredths, one on each side of a switch."""
    switch = rng.choice(switches(counts))
    low, high = ceil(100 * switch) - rng.randint(1, 3), floor(100 * switch) + rng.randint(1, 3)
    return Fraction(low, 100), Fraction(high, 100)


ex = Exercise(
    "Prune a tree",
    r"""
    We write a node as (rows of class 0, rows of class 1). A tree grown on <<rows>> rows has the
    leaves `LL` <<counts[0]>>, `LR` <<counts[1]>> and `R` <<counts[2]>>. It can be pruned to three
    subtrees: `full` keeps both splits, `stump` keeps only the first, and `root` keeps none.

    <<drawings>>

    A subtree $T$ has the risk $R(T)$ and the cost $C_\alpha(T)$:

    $$R(T) = \sum_{\text{leaves } t} \frac{n_t}{n} G_t, \qquad
    C_\alpha(T) = R(T) + \alpha \cdot (\text{number of leaves}).$$

    Here $n_t$ of all $n$ rows are in leaf $t$, and $G_t = 1 - p_0^2 - p_1^2$ is the Gini impurity
    of its class shares. Pruning keeps the subtree of least cost, and the smaller one on a tie.
    """,
    counts=given(((2, 0), (0, 2), (0, 12)), vary=balanced_counts),
    alphas=given((Fraction(10, 100), Fraction(12, 100)), vary=around_a_switch),
)


@ex.step
def rows(counts: tuple[Counts, ...]) -> int:
    return sum(map(sum, counts))


@ex.step
def subtrees(counts: tuple[Counts, ...]) -> Subtrees:
    return pruned(counts)


@ex.require
def both_splits_gain(subtrees: Subtrees, alphas: tuple[Fraction, Fraction]) -> bool:
    ll, lr, r = subtrees["full"]
    return min(alphas[0], gain(gini, ll, lr), gain(gini, ll + lr, r)) > 0


@ex.step
def drawings(counts: tuple[Counts, ...]) -> str:
    ll, lr, r = (Box(f"{x}\n{show(n)}") for x, n in zip(("LL", "LR", "R"), counts, strict=True))
    roots = {
        "full": Box("full", Box("L", ll, lr), r),
        "stump": Box("stump", Box("L\nLL + LR"), r),
        "root": Box("root\nLL + LR + R"),
    }
    return " ".join(
        tree_picture(root, alt=f"The subtree named {name}", edges=("left", "right"))
        for name, root in roots.items()
    )


@ex.step
def risk() -> Risk:
    return lambda leaves: weighted(gini, *leaves)


@risk.mistake
def error_rate_as_risk() -> Risk:
    """These costs use the share of misclassified rows. Here the risk is weighted Gini impurity."""
    return lambda leaves: weighted(error_rate, *leaves)


@risk.mistake
def risk_not_normalised() -> Risk:
    """Each leaf's impurity is weighted by its share of all the rows, not by its row count."""
    return lambda leaves: weighted(gini, *leaves) * sum(map(len, leaves))


@risk.mistake
def leaves_not_weighted() -> Risk:
    """Do not just add the leaves' impurities. Weight each by its share of all the rows."""
    return lambda leaves: sum(map(gini, leaves), Fraction(0))


@ex.step
def risks(subtrees: Subtrees, risk: Risk) -> list[Fraction]:
    return [risk(leaves) for leaves in subtrees.values()]


@ex.step
def workings(subtrees: Subtrees) -> list[list[tuple[int, Fraction]]]:
    return [[(len(leaf), gini(leaf)) for leaf in leaves] for leaves in subtrees.values()]


@ex.step
def sizes(subtrees: Subtrees) -> list[int]:
    return [len(leaves) for leaves in subtrees.values()]


sizes.mistake(
    "charges_splits",
    "α is charged for each leaf, not for each split. Even the bare root is one leaf.",
    lambda sizes: [leaves - 1 for leaves in sizes],
)
sizes.mistake(
    "charges_all_nodes",
    "α is charged for the leaves only. The nodes that split cost nothing themselves.",
    lambda sizes: [2 * leaves - 1 for leaves in sizes],
)


def costs(risks: list[Fraction], sizes: list[int], alpha: Fraction) -> Costs:
    full, stump, root = (risk + alpha * size for risk, size in zip(risks, sizes, strict=True))
    return full, stump, root


def cheapest(costs: Costs) -> Name:
    return min(reversed(NAMES), key=lambda name: costs[NAMES.index(name)])


@ex.part(points=1.5, possible=between(0))
def costs_low(risks: list[Fraction], sizes: list[int], alphas: tuple[Fraction, Fraction]) -> Costs:
    r"""Find the costs of `full`, `stump` and `root`, in that order, at
    $\alpha = <<alphas[0]|decimal>>$.
    """
    return costs(risks, sizes, alphas[0])


@ex.part(points=0.5)
def choice_low(costs_low: Costs) -> Name:
    r"""Which subtree does pruning keep at $\alpha = <<alphas[0]|decimal>>$?"""
    return cheapest(costs_low)


@ex.part(points=1.5, possible=between(0))
def costs_high(costs_low: Costs, sizes: list[int], alphas: tuple[Fraction, Fraction]) -> Costs:
    r"""Find the three costs, in the same order, at $\alpha = <<alphas[1]|decimal>>$."""
    # Built on the first costs, so that a wrong risk is paid for only once.
    return costs(list(costs_low), sizes, alphas[1] - alphas[0])


@ex.part(points=0.5)
def choice_high(costs_high: Costs) -> Name:
    r"""Which subtree does pruning keep at $\alpha = <<alphas[1]|decimal>>$?"""
    return cheapest(costs_high)


@ex.require
def clear_winners(costs_low: Costs, costs_high: Costs) -> bool:
    ranked = sorted(costs_low), sorted(costs_high)
    return all(second - best > Fraction(1, 250) for best, second, _ in ranked)


ex.choice(
    "reason",
    r"Why can a depth limit give a tree that pruning would not keep at any $\alpha$?",
    right="A limit stops every branch at one level; pruning weighs what each branch saves.",
    wrong={
        "A limit uses the training rows, whereas the cost is computed on held-out rows.": (
            "The cost is computed on the training rows too. Held-out rows only help to choose α."
        ),
        "A limit keeps the thresholds, whereas pruning moves those of the nodes it keeps.": (
            "Pruning only turns branches into leaves. The splits that remain are unchanged."
        ),
        "Pruning takes off one level at a time, so it always ends with the deeper tree.": (
            "Pruning can remove a branch of several levels at once, and can leave just the root."
        ),
    },
    points=1,
)

ex.worked(
    r"""
    The risks do not depend on $\alpha$. Each term is a leaf's share of the rows times its impurity.

    <% for name, terms, total in zip(subtrees, workings, risks) %>
    - `<<name>>`: $R = <% for size, impurity in terms %>
    <<" + " * (not loop.first)>>\frac{<<size>>}{<<rows>>} \cdot <<impurity|tex>>
    <%- endfor %> = <<total|tex>>$

    <% endfor %>

    Now add $\alpha$ for each leaf. To four decimals:

    | $\alpha$ | `full`: $R + 3\alpha$ | `stump`: $R + 2\alpha$ | `root`: $R + \alpha$ | Kept |
    |:-:|:-:|:-:|:-:|:-:|
    | <<alphas[0]|decimal>> | <<costs_low|decimal|join(" | ")>> | `<<choice_low>>` |
    | <<alphas[1]|decimal>> | <<costs_high|decimal|join(" | ")>> | `<<choice_high>>` |

    A dearer leaf favours a smaller tree. Pruning keeps a branch only if the risk that it saves
    pays for its extra leaves, however deep it lies. A depth limit never looks at that saving, so it
    can keep a useless split and cut off a valuable one (**<<reason>>**).
    """
)
