"""Rebuild the notebook to run: the one we issued, plus the student's own cells, in their order."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from grader.notebooks.cells import FILLED, OURS, Cell, Role, grade_id, role_of
from grader.submissions.history import History
from grader.submissions.reading import SubmittedCell

IMPORT = re.compile(r"(?m)^(?:import \w.*|from \w[\w.]* import [^(\n]+)$")
DEFINITION = re.compile(r"(?m)^(?:def|class) (\w+)")


@dataclass
class RecoveredCell:
    """A cell of the recovered notebook. With no `issued` cell behind it, it is the student's."""

    kind: str
    source: str
    issued: Cell | None = None
    attachments: dict[str, Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)
    history: History = field(default_factory=History)
    beside: list["RecoveredCell"] = field(
        default_factory=list
    )  # own cells that may be part of this answer
    base: str = ""  # the text of ours that a cell of the student's started from
    quoted: bool = False  # code that is shown as text, and not run
    unsure: bool = False  # where it stands leaves open which issued cell it is
    file: str = ""  # where it was handed in, if not in this notebook

    @property
    def role(self) -> Role | None:
        return role_of(self.issued) if self.issued else None

    @property
    def name(self) -> str:
        return (self.issued and grade_id(self.issued)) or ""

    @property
    def untouched(self) -> bool:
        return self.issued is not None and same_text(self.source, self.issued["source"])

    @property
    def by_hand(self) -> bool:
        """Whether a person marks it: a written answer, or nbgrader's task cell."""
        task = self.issued and self.issued["metadata"].get("nbgrader", {}).get("task")
        return bool(task) or self.role == "written"

    @property
    def work(self) -> str:
        """What it holds of the student's."""
        if self.untouched or not self.source.strip():
            return ""
        return _added(self.source, self.base) if self.base else self.source

    @property
    def cited(self) -> str:
        """The work, under the name of its file if that is another."""
        return f"[{self.file[:200]}]\n{self.work}" if self.file else self.work


def recover(
    submitted: list[SubmittedCell], issued: list[Cell]
) -> tuple[list[RecoveredCell], list[str]]:
    """A slot for every issued cell and every cell of the student's, and what was repaired."""
    notices: list[str] = []
    labels = _labels(submitted, issued)
    claims = _claims(submitted, issued, labels, notices)
    places = {n: _pick(submitted, cells, issued[n]) for n, cells in claims.items()}
    owner = {place: n for n, place in places.items()}
    unsure = _displaced(owner) | _contested(submitted, issued, owner, labels)
    if [owner[place] for place in sorted(owner)] != sorted(places):
        notices.append("The cells are not in the order issued, and ran as they stand.")
    before, after = _gaps(issued, places, len(submitted))

    spare = len(owner) < len(submitted)
    texts = {essence(cell["source"]): cell for cell in issued if spare}

    recovered_cells = [_restored(cell) for cell in after[-1]]
    for place, cell in enumerate(submitted):
        recovered_cells += map(_restored, before[place])
        start = len(recovered_cells)
        if place in owner:
            recovered_cells += _merged(cell, issued[owner[place]], notices)
        else:
            recovered_cells += _unclaimed(
                cell, issued[labels[place]] if place in labels else None, texts
            )
        for recovered in recovered_cells[start:]:
            recovered.history, recovered.unsure = cell.history, place in unsure
        recovered_cells += map(_restored, after[place])
    recovered_cells += map(_restored, before[len(submitted)])

    lost = [grade_id(c) for n, c in enumerate(issued) if n not in places and role_of(c) != "text"]
    if names := ", ".join(filter(None, lost)):
        notices.append(f"Missing cells were put back: {names}.")
    return recovered_cells, notices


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


def _labels(submitted: list[SubmittedCell], issued: list[Cell]) -> dict[int, int]:
    """For each typed cell that carries the label of an issued one, which one that is."""
    known = {cell.get("id"): n for n, cell in enumerate(issued)}
    known |= {grade_id(cell): n for n, cell in enumerate(issued)}
    found = {
        place: [known[x] for x in cell.ids if x in known] for place, cell in enumerate(submitted)
    }
    return {place: matches[0] for place, matches in found.items() if matches}


def _displaced(labels: dict[int, int]) -> set[int]:
    """The typed cells that do not stand between the cells that they were issued between."""
    counts = Counter(labels.values())
    fixed = sorted(place for place, n in labels.items() if counts[n] == 1)
    displaced = set()
    for place, n in labels.items():
        at = bisect_left(fixed, place)
        above = fixed[max(at - 1, 0) : at]
        below = [x for x in fixed[at : at + 2] if x != place][:1]
        if any(labels[x] > n for x in above) or any(labels[x] < n for x in below):
            displaced.add(place)
    return displaced


def _contested(
    submitted: list[SubmittedCell],
    issued: list[Cell],
    owner: dict[int, int],
    labels: dict[int, int],
) -> set[int]:
    """The answers without their label that have a spare neighbour, which could as well be them."""
    contested: set[int] = set()

    def is_known(place: int) -> bool:
        n = owner.get(place)
        return n is not None and (labels.get(place) == n or role_of(issued[n]) not in FILLED)

    for known, run in groupby(range(len(submitted)), is_known):
        if not known and not (places := set(run)) <= owner.keys():
            contested |= places & owner.keys()
    return contested


def _by_label(
    submitted: list[SubmittedCell], issued: list[Cell], labels: dict[int, int], notices: list[str]
) -> dict[int, list[int]]:
    """A pasted cell keeps its label, so a copy that stands elsewhere or gives another question's
    name has no claim to it.
    """
    claims: dict[int, list[int]] = defaultdict(list)
    for place, n in labels.items():
        claims[n].append(place)
    copied = [n for n in claims if len(claims[n]) > 1 and role_of(issued[n]) in FILLED]
    displaced = _displaced(labels) if copied else set()
    missing = [cell for n, cell in enumerate(issued) if n not in claims]
    for n in copied:
        notices.append(
            f"The cell {grade_id(issued[n])} appears {len(claims[n])} times; all were read."
        )
        staying = [
            place
            for place in claims[n]
            if place not in displaced
            and (
                defines(submitted[place].source, issued[n])
                or not any(defines(submitted[place].source, other) for other in missing)
            )
        ]
        claims[n] = staying or claims[n]
    return claims


def _claims(
    submitted: list[SubmittedCell], issued: list[Cell], labels: dict[int, int], notices: list[str]
) -> dict[int, list[int]]:
    """For each issued cell, the typed cells that stand for it: by label, text, name or place."""
    claims = _by_label(submitted, issued, labels, notices)
    labelled, taken = set(claims), {place for places in claims.values() for place in places}
    loose = [p for p, cell in enumerate(submitted) if p not in taken and not cell.issued_as]

    unclaimed = [n for n in range(len(issued)) if n not in claims] if loose else []
    texts = {n: essence(issued[n]["source"]) for n in unclaimed}
    alike = Counter(essence(cell["source"]) for cell in issued) if unclaimed else Counter()
    by_text: dict[str, list[int]] = defaultdict(list)
    for place in loose if unclaimed else ():
        by_text[essence(submitted[place].source)].append(place)
    free = set(loose)

    def claim(n: int, fitting: list[int], anywhere: bool) -> None:
        # Stubs may all read alike, so prefer the first that follows the cells found above.
        above = max((claims[m][-1] for m in claims if m < n), default=-1)
        below = min((claims[m][0] for m in claims if m > n), default=len(submitted))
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
    code = [p for p in reversed(loose) if submitted[p].kind == "code"]
    for n in [n for n in unclaimed if n not in claims and role_of(issued[n]) == "answer"]:
        claim(n, [p for p in code if defines(submitted[p].source, issued[n])], alike[texts[n]] == 1)
    for n in [n for n in stubs if n not in claims]:
        claim(n, code[::-1], False)
    prose = [
        p
        for p in loose
        if submitted[p].kind != "code" and essence(submitted[p].source) not in alike
    ]
    for n in [n for n in unclaimed if n not in claims and role_of(issued[n]) == "written"]:
        claim(n, prose if issued[n]["cell_type"] != "code" else [], False)
    if any(grade_id(issued[n]) for n in claims.keys() - labelled):
        notices.append("Some cells had lost their labels and were recognised by their content.")
    return claims


def _pick(submitted: list[SubmittedCell], places: list[int], issued: Cell) -> int:
    """Of several cells that claim to be one, the last with work, or the last as issued."""

    def rank(place: int) -> tuple[bool, bool, int]:
        cell = submitted[place]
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


def _restored(issued: Cell) -> RecoveredCell:
    return RecoveredCell(
        issued["cell_type"], issued["source"], issued, issued.get("attachments", {})
    )


def _own(cell: SubmittedCell, base: str = "") -> list[RecoveredCell]:
    recovered = RecoveredCell(cell.kind, cell.source, None, cell.attachments, base=base)
    return [recovered] if cell.source.strip() else []


def _unclaimed(
    cell: SubmittedCell, copy_of: Cell | None, texts: dict[str, Cell]
) -> list[RecoveredCell]:
    """A cell that stands for no issued one. `texts` holds each of those by its essence."""
    if copy_of and same_text(cell.source, copy_of["source"]):
        return []
    if copy_of and role_of(copy_of) in FILLED:
        prose = role_of(copy_of) == "written"
        return _own(replace(cell, kind=copy_of["cell_type"]) if prose else cell)
    if cell.issued_as:
        return _own(cell, cell.source) if cell.issued_as in FILLED else _earlier(cell)
    if (text := essence(cell.source)) in texts:
        return _own(cell, cell.source)
    if copy_of:
        return _own(cell, copy_of["source"])
    given = [x for x in texts if role_of(texts[x]) not in FILLED and text.startswith(f"{x}\n")]
    return _own(cell, max(given, key=len, default=""))


def _earlier(cell: SubmittedCell) -> list[RecoveredCell]:
    """What is kept of a cell from another build: its setup, on which answers may rely."""
    return _own(cell, cell.source) if cell.issued_as == "setup" else []


def _merged(cell: SubmittedCell, issued: Cell, notices: list[str]) -> list[RecoveredCell]:
    if role_of(issued) in FILLED:
        if (cell.kind, issued["cell_type"]) == ("markdown", "code"):
            notices.append(f"The cell {grade_id(issued)} had become text, and was run as code.")
        return [RecoveredCell(issued["cell_type"], cell.source, issued, cell.attachments)]
    if cell.kind == issued["cell_type"] and same_text(cell.source, issued["source"]):
        return [_restored(issued)]
    marks = issued["metadata"].get("nbgrader", {})
    if not (marks.get("locked") or marks.get("grade") or marks.get("task")):
        return _own(cell, cell.source if cell.issued_as else issued["source"])
    added, generated = _added(cell.source, issued["source"]), OURS in issued["metadata"]
    # nbgrader drops an edit. It may hold imports, or in our notebooks an answer, so those run.
    imports = SubmittedCell("code", "\n".join(IMPORT.findall(added)) if cell.kind == "code" else "")
    if cell.issued_as:
        kept = _earlier(cell) if generated else _own(imports, imports.source)
        return [*kept, _restored(issued)]
    notices.append(f"The locked cell {grade_id(issued)} was not as issued, and was restored.")
    if cell.kind != "code":
        return [_restored(issued), *_own(replace(cell, source=added))]
    if generated:
        return [*_own(cell, issued["source"]), _restored(issued)]
    rest = IMPORT.sub("", added).strip("\n")
    shown = [RecoveredCell("markdown", f"````python\n{rest}\n````", quoted=True)] if rest else []
    return [*_own(imports), _restored(issued), *shown]


def _added(source: str, issued: str) -> str:
    """What was typed into a cell that held `issued`."""
    if source.startswith(issued):
        return source.removeprefix(issued).strip()
    given = set(_lines(issued))
    return "\n".join(line for line in _lines(source) if line not in given)
