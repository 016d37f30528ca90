"""Keep of each submission only what the class report counts."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple

from grader.judge.results import AdjustedResult, Mark, explanation_of
from grader.reports.points import total_so_far


class Item(NamedTuple):
    """A part, or an answer that staff mark."""

    question: str
    part: str
    max_score: float
    written: bool


class Total(NamedTuple):
    student: str
    name: str
    total: float
    max_score: float
    penalty: float
    final: bool


class Answer(NamedTuple):
    """A value given under one variant, or a failing call, which means the same under all."""

    question: str
    part: str
    variant: str
    answer: str
    message: str
    explained: bool  # the message says more than that it is wrong


class Wait(NamedTuple):
    student: str
    name: str
    reason: str
    detail: str


@dataclass
class Sightings:
    """Who made one named mistake, where it showed and what they were told."""

    students: set[str] = field(default_factory=set)
    parts: dict[str, None] = field(default_factory=dict)
    messages: Counter[str] = field(default_factory=Counter)

    @property
    def message(self) -> str:
        """The commonest one: a task's message starts with the student's own failing call."""
        return self.messages.most_common(1)[0][0]


class Tally:
    def __init__(self) -> None:
        self.totals: list[Total] = []
        self.scores: dict[Item, array[float]] = {}  # in the order of `totals`; NaN for no mark
        self.verdicts: defaultdict[Item, Counter[str]] = defaultdict(Counter)
        self.mistakes: defaultdict[tuple[str, str], Sightings] = defaultdict(Sightings)
        self.unexplained: defaultdict[Answer, list[str]] = defaultdict(list)
        self.waits: list[Wait] = []

    def add(self, adjusted: AdjustedResult) -> None:
        result = adjusted.result
        who = result["student"], adjusted.name
        if result["status"] != "graded":
            self.waits.append(Wait(*who, result["status"], "\n".join(result["notices"])))
            return
        for (notebook, cell), entry in adjusted.entries.items():
            if entry.waiting:
                self.waits.append(Wait(*who, "unmarked", f"{cell} in {notebook}.ipynb"))
        self._add_scores(self._parts(adjusted) | self._written(adjusted))
        total, penalty = total_so_far(adjusted), sum(adjusted.penalties.values())
        self.totals.append(Total(*who, total, adjusted.max_score, penalty, not adjusted.waits))

    def _parts(self, adjusted: AdjustedResult) -> dict[Item, float]:
        result, scores = adjusted.result, {}
        for question, marks in result["questions"].items():
            for part, mark in marks["parts"].items():
                item = Item(question, part, mark["max_score"], written=False)
                scores[item] = mark["score"]
                self.verdicts[item][mark["verdict"]] += 1
                if "mistake" in mark:
                    seen = self.mistakes[question, mark["mistake"]]
                    seen.students.add(result["student"])
                    seen.parts[part] = None
                    seen.messages[mark["message"]] += 1
                elif answer := _unexplained(item, mark, result["variant"]):
                    self.unexplained[answer].append(result["student"])
        return scores

    def _written(self, adjusted: AdjustedResult) -> dict[Item, float]:
        scores = {}
        for answer in adjusted.result["written"]:
            item = Item(answer["question"], answer["cell"], answer["max_score"], written=True)
            entry = adjusted.entries.get((answer["notebook"], answer["cell"]))
            scores[item] = entry.score - entry.extra if entry and not entry.waiting else nan
            self.verdicts[item]["unanswered"] += answer["text"] is None
        return scores

    def _add_scores(self, scores: dict[Item, float]) -> None:
        """Results from before a question was added, or after it went, have no mark for it."""
        for item in scores:
            if item not in self.scores:
                self.scores[item] = array("d", [nan]) * len(self.totals)
        for item, column in self.scores.items():
            column.append(scores.get(item, nan))


def _unexplained(item: Item, mark: Mark, variant: str) -> Answer | None:
    said = mark["message"], bool(explanation_of(mark))
    if "call" in mark and mark["verdict"] in ("wrong", "error"):
        return Answer(item.question, item.part, "", mark["call"], *said)
    if "answer" in mark and mark["verdict"] in ("wrong", "unreadable"):
        return Answer(item.question, item.part, variant, mark["answer"], *said)
    return None
