"""A table and an `evaluate` that fits nothing, with scores that tell ways of choosing apart."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from grader.reference.audits import Rows, misfit, protocol

Candidate = tuple[str, float]
Spacing = Literal["whole_numbers", "fractions", "timestamps"]

FEWEST_CUSTOMERS = 12
ROWS_A_CUSTOMER = 7
SWING = 8  # outweighs a loss of 1 on each of the other folds that a budget can pay for


@dataclass(frozen=True)
class Table:
    customers: list[int]
    times: list[float]


def make_table(rows: int, spacing: Spacing) -> Table:
    """Neither column is sorted or counts from 0, and the same arguments give the same table."""
    rng = random.Random(f"{rows} {spacing}")
    if rows > FEWEST_CUSTOMERS * ROWS_A_CUSTOMER:
        customers = rng.choices(rng.sample(range(100_000), rows // ROWS_A_CUSTOMER), k=rows)
    else:
        # Equal shares, so that any one customer has rows enough for a test set.
        customers = rng.sample([95 + row % FEWEST_CUSTOMERS for row in range(rows)], rows)
    ranks = rng.sample(range(rows), rows)
    times: list[float]
    if spacing == "timestamps":
        # Milliseconds. Orders grow ever rarer, so equal spans of time hold very unequal shares.
        times = [1_700_000_000_000 - int(1e7 * math.log(1 - rank / rows)) for rank in ranks]
    elif spacing == "fractions":
        times = [round(3 * (rank + rng.random() / 2) / rows - 1, 4) for rank in ranks]
    else:
        times = [5 * rank + rng.randrange(5) for rank in ranks]
    return Table(customers, times)


@dataclass(frozen=True)
class Scenario:
    """How the candidates score. It holds whichever settings and folds a student picks.

    The favourite is the setting of `family` that is tried in place `place`, counted from 0. It is
    `gap` ahead of the others, which score about `level`, and the rest of its family is behind
    them. Each candidate is a little better than it would be had it been tried earlier.

    With a `deciding_fold`, the favourite is instead far ahead on that fold and behind on the rest.
    A median, a vote or a dropped fold then picks another. Either the favourite is `erratic`,
    which misleads a minimum, or its rivals are, which misleads a maximum.

    The test score differs from the folds' by `test_shift`, to which the result must not react.
    """

    family: str
    place: int
    level: float
    gap: float = 0.01
    deciding_fold: int | None = None
    erratic: Literal["favourite", "rivals"] = "favourite"
    test_shift: float = 0


class Scorer:
    """Scores the fits of one run. Candidates and folds are numbered as they first appear."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._candidates: list[Candidate] = []
        self._folds: dict[Rows, tuple[int, float]] = {}

    def score(self, candidate: Candidate, valid: Rows) -> float:
        scenario = self.scenario
        if candidate not in self._candidates:
            self._candidates.append(candidate)
        order = self._candidates.index(candidate)
        # The first candidate opens every fold of a search, so rows that another opens are the test.
        shift = scenario.test_shift if order else 0
        fold, shift = self._folds.setdefault(valid, (len(self._folds), shift))
        # Endless digits, which rounding would change, and no two fits with the same score.
        detail = order / 101 + math.sqrt(fold + 2) % 1 / 11
        return scenario.level + shift + scenario.gap * (self._merit(candidate, fold) + detail)

    def _merit(self, candidate: Candidate, fold: int) -> int:
        scenario = self.scenario
        settings = [setting for family, setting in self._candidates if family == candidate[0]]
        in_family = candidate[0] == scenario.family
        is_favourite = in_family and settings.index(candidate[1]) == scenario.place
        if scenario.deciding_fold is None:
            return 1 if is_favourite else -3 if in_family else 0
        lead = SWING if fold == scenario.deciding_fold else -1
        if scenario.erratic == "favourite":
            return lead if is_favourite else 0
        return 0 if is_favourite else -lead


def candidate_refusal(family: Any, setting: Any, grids: Mapping[str, list[float]]) -> str:
    """Why `evaluate` does not know this candidate, or nothing."""
    if not isinstance(family, str) or family not in grids:
        return f"the family {family!r:.40} is not one of {list(grids)}."
    if setting not in grids[family]:
        return f"the setting {setting!r:.40} is not in grids[{family!r}], which is {grids[family]}."
    return ""


def inputs_refusal(inputs: Any) -> str:
    """Why `evaluate` cannot use these columns, or nothing."""
    if not isinstance(inputs, list | tuple | frozenset) or not inputs:
        return f"inputs must be a list of one or more column names, not {inputs!r:.60}."
    for name in inputs:
        if name not in protocol.COLUMNS + protocol.FOR_SPLITTING:
            return f"inputs names {name!r:.40}, which is not a column of the table."
    return ""


def split_refusal(train: Any, valid: Any, count: int) -> str:
    """Why no model can be fitted on `train` and scored on `valid`, or nothing."""
    if refusal := misfit("train", train, count) or misfit("valid", valid, count):
        return refusal
    shared = set(train).intersection(valid)
    return f"row {min(shared)} is in both train and valid." if shared else ""
