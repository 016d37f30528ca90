"""A fake `score` for a search to call, which shows what the search's choices depend on.

A search may draw other folds each time it runs, so two runs cannot be compared. The fake therefore
makes its changes within one run: each new set of rows gets a new winner. A choice that leans on
rows it should not have seen then differs from the choice that its own rows call for.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from grader.reference.audits import Rows, misfit

SWING = 100  # in merit. It outweighs all the other folds, even if each has one row


@dataclass(frozen=True, eq=False)  # a `Problem` makes each fit once, and audits compare them often
class SearchFit:
    setting: int
    train: Rows
    valid: Rows
    rows: Rows  # both together
    score: float
    favoured: bool  # the setting is the winner on these rows

    @property
    def overlaps(self) -> bool:
        return len(self.rows) < len(self.train) + len(self.valid)


def _luck(*fit: object) -> float:
    """Noise below 0.05 that is the same whenever the same fit is asked for."""
    return hash(fit) % 999_999_937 / 2e10


@dataclass
class Problem:
    """Scores are `level + scale * merit`. No two fits tie, so a score points to its fit."""

    n: int
    settings: Sequence[int]
    winners: Sequence[int]  # each new set of rows takes the next, and then they start again
    level: float = 0.6
    scale: float = 0.1
    drift: float = 0  # in merit, from one set of rows to the next
    test_spread: float = 0  # in merit, added to and taken from the tests' scores by turns
    erratic: Literal["winner", "rival"] | None = None  # whose mean is decided by one fold
    calls: list[SearchFit] = field(default_factory=list)
    _fits: dict[tuple[int, Rows, Rows], SearchFit] = field(default_factory=dict)
    _turns: dict[Rows, int] = field(default_factory=dict)
    _tests: dict[Rows, int] = field(default_factory=dict)  # in the order of their first use
    _folds_scored: Counter[tuple[int, int]] = field(default_factory=Counter)  # by setting and turn

    def __post_init__(self) -> None:
        # Where a winner does not win it does badly, so that a second try would pay.
        losers = [setting for setting in self.settings if setting not in self.winners]
        self._losers = random.Random(self.n).sample(losers, len(losers))
        ranking = [*self._losers, *self.winners]
        self._merits = {x: 0.4 * (1 - place / len(ranking)) for place, x in enumerate(ranking)}

    def refusal(self, setting: Any, train: Any, valid: Any) -> str:
        """Why `score` cannot take these arguments, or nothing."""
        if setting not in self.settings:
            hint = " Was no setting chosen? Scores may be negative." if setting is None else ""
            return f"{setting!r:.40} is not one of `settings`.{hint}"
        # A bootstrap repeats rows, and a look at the training score does no harm.
        reasons = (
            misfit(name, rows, self.n, repeats=True)
            for name, rows in (("train", train), ("valid", valid))
        )
        return next(filter(None, reasons), "")

    def score(self, setting: int, train: Sequence[int], valid: Sequence[int]) -> float:
        key = setting, Rows(train), Rows(valid)
        if key not in self._fits:
            self._fits[key] = self._fit(*key)
        self.calls.append(self._fits[key])
        return self._fits[key].score

    def _fit(self, setting: int, train: Rows, valid: Rows) -> SearchFit:
        rows = train | valid
        if train.isdisjoint(valid):
            turn = self._turn(rows)
            favoured = setting == self.winners[turn % len(self.winners)]
            self._folds_scored[setting, turn] += 1
            merit = self._merit(setting, turn, favoured, self._folds_scored[setting, turn])
            if len(rows) == self.n:
                sign = (-1) ** self._tests.setdefault(valid, len(self._tests))
                share = random.Random(hash((setting, valid))).uniform(0.4, 1)
                merit += sign * share * self.test_spread
        else:
            favoured = False
            merit = 5 if setting == self._losers[-1] else 2  # that one memorises best
        score = self.level + self.scale * (merit + _luck(setting, train, valid))
        return SearchFit(setting, train, valid, rows, score, favoured)

    def _turn(self, rows: Rows) -> int:
        """Which search `rows` belong to. Folds that keep growing are those of one search."""
        if rows not in self._turns:
            latest, turn = next(reversed(self._turns.items()), (rows, -1))
            self._turns[rows] = turn if latest < rows and len(rows) < self.n else turn + 1
        return self._turns[rows]

    def _merit(self, setting: int, turn: int, favoured: bool, fold: int) -> float:
        # The first winner leads by the most, so scores that are carried over keep choosing it.
        merit = (1.0 if turn == 0 else 0.8) if favoured else self._merits[setting]
        if self.erratic == "winner" and favoured:  # misleads a minimum, a median and a later fold
            merit = SWING if fold == 1 else 0
        elif self.erratic == "rival" and setting == self._losers[0]:  # a maximum and a first fold
            merit = -SWING if fold == 2 else 1.5
        return merit + self.drift * turn / (turn + 1)


def problems() -> list[dict[str, Any]]:
    """Between them, the first, the last, a late one and 0 win, and scores take every size."""
    few, many = [12, 0, 7, 3], list(range(1, 131))
    some = [20, 5, 11, 8, 30, 2, 14, 9, 17]
    negative, percent = {"level": -3e6, "scale": 1e5}, {"level": 70, "scale": 5}
    close = {"level": 0.59999, "scale": 5e-5}
    return [
        {"n": 30, "settings": few, "winners": [3], "drift": -2, **negative},
        {"n": 30, "settings": few, "winners": [12], "drift": 2, **percent},
        {"n": 37, "settings": few, "winners": [7], **close},
        {"n": 30, "settings": few, "winners": [0], "erratic": "winner", "scale": 0.003},
        {"n": 30, "settings": few, "winners": [7], "erratic": "rival", "scale": 0.003},
        {"n": 31, "settings": many, "winners": [127, 64, 90, 33, 110], "test_spread": -20},
        {"n": 400, "settings": some, "winners": [8, 14, 5, 2, 11], "drift": -2, "test_spread": 5},
    ]
