"""LightGBM's exclusive feature bundling."""

import random
from typing import Literal

from grader.authoring import Exercise, given
from grader.reference import bundles

Columns = dict[str, list[int]]

ROWS = 8


def sparse_columns(rng: random.Random) -> Columns:
    """Three features that fit together, and two that each clash with one of them."""
    a, b, c, d, e, f, g, _ = rng.sample(range(ROWS), ROWS)
    others = [(c, d), (e, f), (rng.choice([a, b]), rng.choice([d, f]), g), (c, g)]
    filled = [(a, b), *rng.sample(others, len(others))]
    return {
        name: [rng.randint(1, 3) if row in rows else 0 for row in range(ROWS)]
        for name, rows in zip("ABCDE", filled, strict=True)
    }


ex = Exercise(
    "LightGBM: bundling sparse features",
    r"""
    Sparse features are seldom non-zero in the same row. *Exclusive feature bundling* packs such
    features into one column, so that one histogram serves them all. These are the bin numbers of
    five features in eight rows:

    << table(["row"] + range(1, 9)|list, lines) >>

    Two features *conflict* in a row if neither is 0 there.

    **Bundling.** Take the features in the order A to E. Put each into the first bundle in which it
    conflicts with no member in any row. If there is none, start a new bundle.

    **Merging.** A feature's *size* is its largest bin number in the table. Its *offset* is the sum
    of the sizes of the members that joined its bundle before it. In the bundle's column, a row has
    the bin number of its non-zero member plus that member's offset, or 0 if all the members are 0.

    The LightGBM library chooses the order itself, and tolerates a very small share of conflicts.
    """,
    columns=given(
        {
            "A": [2, 0, 0, 0, 1, 0, 0, 0],
            "B": [0, 0, 1, 0, 0, 0, 3, 0],
            "C": [0, 0, 2, 0, 0, 1, 0, 0],
            "D": [0, 2, 0, 0, 0, 0, 0, 1],
            "E": [1, 0, 0, 0, 0, 2, 3, 0],
        },
        vary=sparse_columns,
    ),
)


@ex.step
def lines(columns: Columns) -> list[list[object]]:
    return [[f"**{name}**", *column] for name, column in columns.items()]


@ex.step
def grouped(columns: Columns) -> list[list[str]]:
    return bundles.bundle(columns)


@ex.part(points=2, possible=lambda members: len(members) > 1)
def members(grouped: list[list[str]]) -> set[Literal["A", "B", "C", "D", "E"]]:
    """Which features end up in the first bundle, A included?"""
    return set(grouped[0])  # type: ignore[arg-type]


@members.mistake
def compared_with_a_only(columns: Columns) -> set[str]:
    """Features are compared with A alone. A newcomer must not conflict with any member."""
    return {"A"} | {name for name in columns if not bundles.conflicts(columns["A"], columns[name])}


@ex.step
def packed(columns: Columns, members: set[str]) -> list[list[int]]:
    return [columns[name] for name in sorted(members)]


@ex.step
def offsets(packed: list[list[int]]) -> list[int]:
    return bundles.offsets(packed)


offsets.mistake(
    "no_offsets",
    "Without offsets, the bins of different features share numbers and cannot be told apart.",
    lambda packed: [0] * len(packed),
)
offsets.mistake(
    "previous_size_only",
    "An offset must clear the bins of all the earlier members, not only those of the last one.",
    lambda packed: [0, *map(max, packed[:-1])],
)
offsets.mistake(
    "zero_bins_counted",
    "The offsets leave room for each member's bin 0. All the members share a single bin 0.",
    lambda packed: [offset + place for place, offset in enumerate(bundles.offsets(packed))],
)


@ex.part(points=2)
def merged(packed: list[list[int]], offsets: list[int]) -> list[int]:
    """Give the first bundle's column, for rows 1 to 8."""
    return bundles.merge(packed, offsets)


ex.choice(
    "cost",
    "What does a tree lose when features with no conflicts are bundled?",
    right="Nothing: each member's bin can be read back from the column.",
    wrong={
        "The splits on every member except the one that joined first.": (
            "Each member has its own range of numbers, from which its own histogram is read."
        ),
        "The order of the bins within each member after the first.": (
            "Adding the same offset to all of a member's bins keeps their order."
        ),
        "The rows in which all the members of the bundle are 0.": (
            "Those rows are still there. They are in the bundle's bin 0."
        ),
    },
    points=1,
)


@ex.require
def three_members(members: set[str]) -> bool:
    return len(members) == 3


@ex.step
def clashes(columns: Columns) -> list[str]:
    pairs = [(a, b) for a in columns for b in columns if a < b]
    return [f"{a} and {b}" for a, b in pairs if bundles.conflicts(columns[a], columns[b])]


ex.worked("""
    These pairs conflict: <<clashes|join("; ")>>. Going from A to E, the first bundle collects
    <<grouped[0]|join(", ")>>.

    Their sizes are <<packed|map("max")|join(", ")>>, so their offsets are <<offsets|join(", ")>>.
    Adding each offset to its member's non-zero bins gives the column <<merged>>.

    The members' ranges do not overlap. A number in the column says which member is non-zero and
    what its bin is, and that all the others are 0. Nothing is lost.
    """)
