"""Rebuild the notebook to run: the one we issued, plus the student's own cells, in their order.

Throughout, `place` is an index into the submitted cells, and `n` is one into the issued cells. A
*label* is a cell's id or nbgrader `grade_id`. A submitted cell *claims* the issued cell that it
seems to be, and of several such cells one is picked.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from grader.notebooks.cells import FILLED, OURS, Cell, Role, grade_id, role_of
from grader.notebooks.due import DUE_LINE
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
    # The student's other cells that may be part of this answer.
    beside: list["RecoveredCell"] = field(default_factory=list)
    base: str = ""  # the text of ours that a cell of the student's started from
    quoted: bool = False  # code that is shown as text, and not run
    unsure: bool = False  # it is out of place, so it may have been meant as another cell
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
        """The text that the student added to it."""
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
    """Every issued cell and every cell of the student's, and notices of what was repaired."""
    notices: list[str] = []
    labels = _labels(submitted, issued)
    claims = _claims(submitted, issued, labels, notices)
    places = {n: _pick(submitted, cells, issued[n]) for n, cells in claims.items()}
    issued_at = {place: n for n, place in places.items()}
    unsure = _displaced(issued_at) | _contested(submitted, issued, issued_at, labels)
    if [issued_at[place] for place in sorted(issued_at)] != sorted(places):
        notices.append("The cells are not in the order issued, and ran as they stand.")
    before, after = _gaps(issued, places, len(submitted))

    has_unclaimed = len(issued_at) < len(submitted)
    texts = {essence(cell["source"]): cell for cell in issued} if has_unclaimed else {}

    recovered = [_restored(cell) for cell in after[-1]]
    for place, cell in enumerate(submitted):
        if place in issued_at:
            made = _merged(cell, issued[issued_at[place]], notices)
        else:
            copy_of = issued[labels[place]] if place in labels else None
            made = _unclaimed(cell, copy_of, texts)
        for each in made:
            each.history = cell.history
            each.unsure = place in unsure
        recovered += [*map(_restored, before[place]), *made, *map(_restored, after[place])]
    recovered += map(_restored, before[len(submitted)])

    lost = [grade_id(c) for n, c in enumerate(issued) if n not in places and role_of(c) != "text"]
    if names := ", ".join(filter(None, lost)):
        notices.append(f"Missing cells were put back: {names}.")
    return recovered, notices


def same_text(one: str, other: str) -> bool:
    return one == other or (abs(len(one) - len(other)) < 2000 and essence(one) == essence(other))


def essence(text: str) -> str:
    """The text without blank lines and trailing spaces, which editors change on saving.

    Nor does it hold the due date, which staff may change once the notebook is handed out.
    """
    return "\n".join(_lines(text))


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in DUE_LINE.sub("", text).split("\n") if line.strip()]


def defines(code: str, issued: Cell) -> bool:
    """Whether `code` looks as if it gives one of the names that an answer cell asks for."""
    if role_of(issued) != "answer":
        return False
    names = issued["metadata"].get(OURS, {}).get("names") or DEFINITION.findall(issued["source"])
    pattern = r"(?m)^(?:(?:def|class) +{0}\b|{0} *[=,:])"
    return any(name in code and re.search(pattern.format(name), code) for name in names)


def _labels(submitted: list[SubmittedCell], issued: list[Cell]) -> dict[int, int]:
    """For each submitted cell that carries the label of an issued one, which one that is."""
    known = {cell.get("id"): n for n, cell in enumerate(issued)}
    known |= {grade_id(cell): n for n, cell in enumerate(issued)}
    found = {
        place: [known[x] for x in cell.ids if x in known] for place, cell in enumerate(submitted)
    }
    return {place: matches[0] for place, matches in found.items() if matches}


def _displaced(labels: dict[int, int]) -> set[int]:
    """The places of the cells that no longer stand between their neighbours as issued."""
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
    issued_at: dict[int, int],
    labels: dict[int, int],
) -> set[int]:
    """The places of unlabelled answers beside an unclaimed cell, which could as well be them."""
    contested: set[int] = set()

    def is_known(place: int) -> bool:
        n = issued_at.get(place)
        return n is not None and (labels.get(place) == n or role_of(issued[n]) not in FILLED)

    for known, run in groupby(range(len(submitted)), is_known):
        places = set(run)
        if not known and places - issued_at.keys():
            contested |= places & issued_at.keys()
    return contested


def _by_label(
    submitted: list[SubmittedCell], issued: list[Cell], labels: dict[int, int], notices: list[str]
) -> dict[int, list[int]]:
    """For each issued cell, the places of the cells that claim it by its label.

    A pasted cell keeps its label. So a copy has no claim if it stands elsewhere, or if it defines
    the name of another question.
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
    """For each issued cell, the places of the cells that claim it: by label, or else by content."""
    claims = _by_label(submitted, issued, labels, notices)
    labelled = set(claims)
    _claim_by_content(submitted, issued, claims)
    if any(grade_id(issued[n]) for n in claims.keys() - labelled):
        notices.append("Some cells had lost their labels and were recognised by their content.")
    return claims


def _claim_by_content(
    submitted: list[SubmittedCell], issued: list[Cell], claims: dict[int, list[int]]
) -> None:
    """Add to `claims` the cells that have lost their labels, by the surest evidence first."""
    taken = {place for places in claims.values() for place in places}
    loose = [p for p, cell in enumerate(submitted) if p not in taken and not cell.issued_as]
    unclaimed = [n for n in range(len(issued)) if n not in claims]
    if not (loose and unclaimed):
        return
    free = set(loose)
    texts = [essence(cell["source"]) for cell in issued]
    counts = Counter(texts)
    unique = {n for n in unclaimed if counts[texts[n]] == 1}

    def claim(n: int, fitting: list[int], *, anywhere: bool = False) -> None:
        """Take the first free cell between the neighbours of `n` or, with `anywhere`, outside."""
        above = max((claims[m][-1] for m in claims if m < n), default=-1)
        below = min((claims[m][0] for m in claims if m > n), default=len(submitted))
        fitting = [p for p in fitting if p in free]
        between = [p for p in fitting if above < p < below]
        if between or (anywhere and fitting):
            place = (between or fitting)[0]
            claims[n] = [place]
            free.remove(place)

    # By text. Fixed cells go first, as they bound the places where an answer can stand.
    by_text: dict[str, list[int]] = defaultdict(list)
    for place in loose:
        by_text[essence(submitted[place].source)].append(place)
    for n in sorted(unclaimed, key=lambda n: (role_of(issued[n]) in FILLED, n not in unique)):
        if n in unique or not _is_nameless_stub(issued[n]):
            claim(n, by_text[texts[n]], anywhere=n in unique)

    # By the names that the code defines, the lowest cell first.
    code = [p for p in loose if submitted[p].kind == "code"]
    for n in unclaimed:
        if n not in claims and role_of(issued[n]) == "answer":
            defining = [p for p in reversed(code) if defines(submitted[p].source, issued[n])]
            claim(n, defining, anywhere=n in unique)

    # By place alone. Putting back a stub that names nothing could undo the answer.
    for n in unclaimed:
        if n not in claims and _is_nameless_stub(issued[n]):
            claim(n, code)
    markdown = [p for p in loose if submitted[p].kind != "code"]
    prose = [p for p in markdown if essence(submitted[p].source) not in counts]
    for n in unclaimed:
        if n not in claims and role_of(issued[n]) == "written" and issued[n]["cell_type"] != "code":
            claim(n, prose)


def _is_nameless_stub(issued: Cell) -> bool:
    """Whether it is a code cell to fill in, and we do not know the names that it is to define."""
    is_code = issued["cell_type"] == "code"
    return is_code and role_of(issued) in FILLED and "names" not in issued["metadata"].get(OURS, {})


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
    """The missing cells to put back before each place, and those to put back after it.

    Between the cells that were found, setup goes as early as it can and a check as late.
    """
    before: dict[int, list[Cell]] = defaultdict(list)
    after: dict[int, list[Cell]] = defaultdict(list)
    late: list[Cell] = []
    above = -1
    for n, cell in enumerate(issued):
        if n in places:
            before[places[n]] += late
            above = places[n]
            late = []
        elif grade_id(cell):
            early = role_of(cell) in ("setup", "tool") or (role_of(cell) == "text" and not late)
            if early:
                after[above].append(cell)
            else:
                late.append(cell)
    before[end] += late
    return before, after


def _restored(issued: Cell) -> RecoveredCell:
    return RecoveredCell(
        issued["cell_type"], issued["source"], issued, issued.get("attachments", {})
    )


def _own(cell: SubmittedCell, base: str = "") -> list[RecoveredCell]:
    """The cell as the student's own, unless it is blank."""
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
    """What stands in place of `cell`, which was picked as the student's copy of `issued`."""
    if role_of(issued) in FILLED:
        if (cell.kind, issued["cell_type"]) == ("markdown", "code"):
            notices.append(f"The cell {grade_id(issued)} had become text, and was run as code.")
        return [RecoveredCell(issued["cell_type"], cell.source, issued, cell.attachments)]
    if cell.kind == issued["cell_type"] and same_text(cell.source, issued["source"]):
        return [_restored(issued)]
    marks = issued["metadata"].get("nbgrader", {})
    if not (marks.get("locked") or marks.get("grade") or marks.get("task")):
        return _own(cell, cell.source if cell.issued_as else issued["source"])
    # nbgrader would drop an edit to a locked cell. We still run its imports and, in a generated
    # notebook, all of it, as it may hold an answer.
    added = _added(cell.source, issued["source"])
    generated = OURS in issued["metadata"]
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
