"""Rebuild the notebook to run: the one we issued, plus the student's own cells, in their order."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from grader.notebooks.cells import OURS, Cell, Role, grade_id, role_of
from grader.notebooks.history import History
from grader.notebooks.reading import Typed

IMPORT = re.compile(r"(?m)^(?:import \w.*|from \w[\w.]* import [^(\n]+)$")
DEFINITION = re.compile(r"(?m)^(?:def|class) (\w+)")
SENTENCE = re.compile(r"(?:\b[^\W\d_]{1,30},? ){6}")
FILLED = ("answer", "written")


@dataclass
class Slot:
    """A cell of the recovered notebook. With no `issued` cell behind it, it is the student's."""

    kind: str
    source: str
    issued: Cell | None = None
    attachments: dict[str, Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    history: History = field(default_factory=History)
    beside: list["Slot"] = field(default_factory=list)  # own cells that may be part of this answer

    @property
    def role(self) -> Role | None:
        return role_of(self.issued) if self.issued else None

    @property
    def name(self) -> str:
        return (self.issued and grade_id(self.issued)) or ""

    @property
    def untouched(self) -> bool:
        return self.issued is not None and same_text(self.source, self.issued["source"])


def recover(typed: list[Typed], issued: list[Cell]) -> tuple[list[Slot], list[str]]:
    """A slot for every issued cell and every cell of the student's, and what was repaired."""
    notices: list[str] = []
    claims = _claims(typed, issued, notices)
    places = {n: _pick(typed, cells, issued[n], notices) for n, cells in claims.items()}
    owner = {place: n for n, place in places.items()}
    copies = {place: n for n, cells in claims.items() for place in cells}
    if [owner[place] for place in sorted(owner)] != sorted(places):
        notices.append("The cells are not in the order issued, and ran as they stand.")
    before, after = _gaps(issued, places, len(typed))

    slots = [_restored(cell) for cell in after[-1]]
    for place, cell in enumerate(typed):
        slots += map(_restored, before[place])
        start = len(slots)
        if place in owner:
            n = owner[place]
            asks = any(role_of(below) == "written" for below in issued[n + 1 : n + 2])
            slots += _merged(cell, issued[n], asks, notices)
        elif place not in copies or not same_text(cell.source, issued[copies[place]]["source"]):
            slots += _own(cell, issued[copies[place]] if place in copies else None)
        for slot in slots[start:]:
            slot.history = cell.history
        slots += map(_restored, after[place])
    slots += map(_restored, before[len(typed)])

    lost = [grade_id(c) for n, c in enumerate(issued) if n not in places and role_of(c) != "text"]
    if names := ", ".join(filter(None, lost)):
        notices.append(f"Missing cells were put back: {names}.")
    for slot in [slot for slot in slots if slot.role == "written" and slot.kind == "markdown"]:
        _collect_prose(slots, slot, notices)
    for slot in [slot for slot in slots if slot.role == "written" and slot.name in lost]:
        _collect_strays(slots, slot, notices)
    return slots, notices


def same_text(one: str, other: str) -> bool:
    return one == other or (abs(len(one) - len(other)) < 2000 and essence(one) == essence(other))


def essence(text: str) -> str:
    """What is left of a cell whichever editor saved it."""
    return "\n".join(_lines(text))


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def defines(code: str, issued: Cell) -> bool:
    """Whether `code` looks as if it gives one of the names that an answer cell asks for."""
    if role_of(issued) != "answer":
        return False
    names = issued["metadata"].get(OURS, {}).get("names") or DEFINITION.findall(issued["source"])
    pattern = r"(?m)^(?:(?:def|class) +{0}\b|{0} *[=,:])"
    return any(name in code and re.search(pattern.format(name), code) for name in names)


def _claims(typed: list[Typed], issued: list[Cell], notices: list[str]) -> dict[int, list[int]]:
    """For each issued cell, the typed cells that stand for it: by label, text, name or place."""
    labels = {cell.get("id"): n for n, cell in enumerate(issued)}
    labels |= {grade_id(cell): n for n, cell in enumerate(issued)}
    claims: dict[int, list[int]] = defaultdict(list)
    loose = []
    for place, cell in enumerate(typed):
        if (n := next((labels[name] for name in cell.ids if name in labels), None)) is None:
            loose.append(place)
        else:
            claims[n].append(place)
    labelled = set(claims)

    unclaimed = [n for n in range(len(issued)) if n not in claims] if loose else []
    texts = {n: essence(issued[n]["source"]) for n in unclaimed}
    alike = Counter(essence(cell["source"]) for cell in issued) if unclaimed else Counter()
    by_text: dict[str, list[int]] = defaultdict(list)
    for place in loose if unclaimed else ():
        by_text[essence(typed[place].source)].append(place)
    free = set(loose)

    def claim(n: int, fitting: list[int], anywhere: bool) -> None:
        # Stubs may all read alike, so prefer the first that follows the cells found above.
        above = max((claims[m][-1] for m in claims if m < n), default=-1)
        below = min((claims[m][0] for m in claims if m > n), default=len(typed))
        fitting = [p for p in fitting if p in free]
        if fitting := [p for p in fitting if above < p < below] or fitting * anywhere:
            claims[n].append(fitting[0])
            free.remove(fitting[0])

    # An ordinary notebook's stub may name nothing, and put back it would undo the answer.
    stubs = [n for n in unclaimed if role_of(issued[n]) in FILLED]
    stubs = [n for n in stubs if OURS not in issued[n]["metadata"]]
    stubs = [n for n in stubs if issued[n]["cell_type"] == "code"]
    for n in sorted(unclaimed, key=lambda n: (role_of(issued[n]) in FILLED, alike[texts[n]] > 1)):
        if n not in stubs or alike[texts[n]] == 1:
            claim(n, by_text[texts[n]], alike[texts[n]] == 1)
    code = [p for p in reversed(loose) if typed[p].kind == "code"]
    for n in [n for n in unclaimed if n not in claims and role_of(issued[n]) == "answer"]:
        claim(n, [p for p in code if defines(typed[p].source, issued[n])], alike[texts[n]] == 1)
    for n in [n for n in stubs if n not in claims]:
        claim(n, code[::-1], False)
    if any(grade_id(issued[n]) for n in claims.keys() - labelled):
        notices.append("Some cells had lost their labels and were recognised by their content.")
    return claims


def _pick(typed: list[Typed], places: list[int], issued: Cell, notices: list[str]) -> int:
    """Of several cells that claim to be one, the last with work, or the last as issued."""
    if len(places) > 1 and role_of(issued) in FILLED:
        notices.append(f"The cell {grade_id(issued)} appears {len(places)} times; all were read.")

    def rank(place: int) -> tuple[bool, bool, int]:
        cell = typed[place]
        worked = not same_text(cell.source, issued["source"]) and bool(cell.source.strip())
        return worked == (role_of(issued) in FILLED), cell.kind == issued["cell_type"], place

    return max(places, key=rank)


def _gaps(
    issued: list[Cell], places: dict[int, int], end: int
) -> tuple[dict[int, list[Cell]], dict[int, list[Cell]]]:
    """Where missing cells go: setup as early as it can, and a check as late, within its gap."""
    before: dict[int, list[Cell]] = defaultdict(list)
    after: dict[int, list[Cell]] = defaultdict(list)
    late: list[Cell] = []
    above = -1
    for n, cell in enumerate(issued):
        if n in places:
            before[places[n]] += late
            above, late = places[n], []
        elif grade_id(cell):
            early = role_of(cell) in ("setup", "tool") or (role_of(cell) == "text" and not late)
            (after[above] if early else late).append(cell)
    before[end] += late
    return before, after


def _restored(issued: Cell) -> Slot:
    return Slot(issued["cell_type"], issued["source"], issued, issued.get("attachments", {}))


def _own(cell: Typed, copy_of: Cell | None) -> list[Slot]:
    prose = copy_of is not None and role_of(copy_of) == "written"
    kind = copy_of["cell_type"] if copy_of and prose else cell.kind
    return [Slot(kind, cell.source, None, cell.attachments)] if cell.source.strip() else []


def _merged(cell: Typed, issued: Cell, asks: bool, notices: list[str]) -> list[Slot]:
    """`asks` says that a written answer follows the issued cell."""
    if role_of(issued) in FILLED:
        if (cell.kind, issued["cell_type"]) == ("markdown", "code"):
            notices.append(f"The cell {grade_id(issued)} had become text, and was run as code.")
        return [Slot(issued["cell_type"], cell.source, issued, cell.attachments)]
    visible = issued["source"]
    if cell.kind == issued["cell_type"] and same_text(cell.source, visible):
        return [_restored(issued)]
    marks = issued["metadata"].get("nbgrader", {})
    if not (marks.get("locked") or marks.get("grade") or marks.get("task")):
        return _own(cell, None)
    notices.append(f"The locked cell {grade_id(issued)} was not as issued, and was restored.")
    given, lines = set(_lines(visible)), _lines(cell.source)
    added = "\n".join(line for line in lines if line not in given)
    if cell.kind != "code":
        # Prose typed under a prompt is an answer. A statement with other numbers is not.
        # Nor is a prompt that we have reworded since: it starts alike and is about as long.
        reworded = cell.source[:15] == visible[:15] and len(cell.source) < len(visible) + 100
        extra = added if given <= set(lines) or (asks and not reworded) else ""
        if cell.source.startswith(visible):
            extra = cell.source.removeprefix(visible).strip()
        return [_restored(issued), *_own(Typed("markdown", extra), None)]
    # nbgrader drops the edit. It may hold imports, or in our notebooks an answer, so those run.
    code = cell.source if OURS in issued["metadata"] else "\n".join(IMPORT.findall(added))
    return [*_own(Typed("code", code), None), _restored(issued)]


def _collect_prose(slots: list[Slot], answer: Slot, notices: list[str]) -> None:
    """Join to a written answer the student's own text that stands next to it."""
    start = end = next(n for n, other in enumerate(slots) if other is answer)
    while start and not slots[start - 1].issued:
        start -= 1
    while end + 1 < len(slots) and not slots[end + 1].issued:
        end += 1
    run = slots[start : end + 1]
    if end == start:
        return
    ours = {"", *(essence(x.issued["source"]) for x in slots if x.issued)}
    prose = [x for x in run if x.kind == "markdown" and essence(x.source) not in ours]
    prose = prose or [x for x in run if x.kind == "code" and SENTENCE.search(x.source)]
    if any(x is not answer for x in prose):
        notices.append(f"Text beside the cell {answer.name} was taken as part of that answer.")
        _fill(answer, prose)
        slots[start : end + 1] = [x for x in run if x is answer or x.kind != "markdown"]


def _collect_strays(slots: list[Slot], answer: Slot, notices: list[str]) -> None:
    """A blank answer gets 0 unseen, so one whose cell is gone takes any text that may be it."""
    strays = [x for x in slots if not x.issued and x.kind == answer.kind == "markdown"]
    if answer.untouched and (strays := [x for x in strays if SENTENCE.search(x.source)]):
        notices.append(f"Text from elsewhere in the notebook was taken as the cell {answer.name}.")
        _fill(answer, strays)


def _fill(answer: Slot, prose: list[Slot]) -> None:
    answer.attachments = {k: v for x in prose for k, v in x.attachments.items()}
    answer.source = "\n\n".join(dict.fromkeys(x.source for x in prose))
