"""Staff's decisions on submissions. They are kept in the gradebook, and go wherever it does."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from grader.store.gradebook.tables import DECISIONS, Tables


@dataclass(frozen=True)
class Seen:
    """The marks that staff accepted, and what they were held for."""

    scores: dict[str, list[float]]  # by question, the points earned and the most to earn
    causes: list[str] | None  # one for each reason. 0.1.0 did not keep them
    software: str = ""

    def covers(self, now: "Seen") -> bool:
        """Whether `now` has the same marks, and no reason that staff have not seen."""
        if now.scores != self.scores:
            return False
        if self.causes is None or now.causes is None:
            return True
        if now.software != self.software:  # another release may put the same cause in other words
            return len(now.causes) <= len(self.causes)
        return Counter(now.causes) <= Counter(self.causes)


@dataclass(frozen=True)
class Decision:
    """What staff decided about the files whose digest is `work`. False if they decided nothing."""

    work: str = ""
    # What `settle` was told: "variant", "files", "handed_in", and how often to "accept".
    orders: dict[str, Any] = field(default_factory=dict)
    seen: Seen | None = None  # set by the first run after each order to accept
    as_in_0_1_0: dict[str, Any] | None = None  # if that release stored it, and it is unchanged

    def __bool__(self) -> bool:
        return bool(self.orders)

    def amended(self, work: str, orders: Mapping[str, Any]) -> "Decision":
        amended = Decision(work, self.orders | dict(orders), self.seen)
        if not orders.get("accept"):
            return amended
        times = self.orders.get("accept", 0) + 1  # so that accepting again changes the fingerprint
        return replace(amended, orders=amended.orders | {"accept": times}, seen=None)


def read_decisions(tables: Tables, assignment: str, **where: str) -> dict[str, Decision]:
    """By student."""
    rows = tables.select(DECISIONS, assignment=assignment, **where)
    decisions = {}
    for row in rows:
        stored = json.loads(row["decision"])
        seen = Seen(**stored["seen"]) if stored["seen"] else None
        decisions[row["student"]] = Decision(**stored | {"seen": seen})
    return decisions


def save_decisions(tables: Tables, assignment: str, decisions: Mapping[str, Decision]) -> None:
    rows = {
        (assignment, student): {"decision": json.dumps(asdict(decision))}
        for student, decision in decisions.items()
    }
    if rows:
        tables.merge(DECISIONS, ["assignment", "student"], dict(rows))
