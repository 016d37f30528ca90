"""Decide which answer each cell that a student added may belong to, so that none goes unseen.

An answer that a person marks takes the work that stands beside it, and if it is blank, all work
anywhere that could be it. An answer that tests mark is held if they never ran the code for it.
"""

import re
from collections.abc import Collection, Mapping
from itertools import dropwhile, pairwise, takewhile
from keyword import iskeyword
from textwrap import indent

from grader.notebooks.cells import FILLED, OURS, Cell, grade_id, role_of
from grader.submissions.reading import INLINE, SubmittedCell
from grader.submissions.recovery import DEFINITION, IMPORT, RecoveredCell, essence

# By file, what the student added outside the notebook.
Elsewhere = Mapping[str, list[SubmittedCell]]
Binding = tuple[str, str]  # a name, and the statement that gives it

TESTS = ("check", "test")
COMMAND = re.compile(r"(?m)^[!%].*")
BINDING = re.compile(r"(?m)^(?:(?:def|class) +(\w+)|([\w, ]{1,200}+)(?::[^=\n]{1,200})?=(?!=))")
BODY = re.compile(r"(?m)^(?:def|class) .*(?:\n(?:[ \t].*|$))*+")
STATEMENT = re.compile(r"(?m)^\w.*(?:\n(?:[ \t)\]}].*|$))*+")
REMARK = re.compile(r"#.*|(\"{3}|'{3})[\s\S]{0,20000}?\1|print\(.*")
PHRASE = re.compile(r"\b[^\W\d_]{1,30}(?:,? [^\W\d_]{1,30}){3,30}")
CALL = re.compile(r"(?m)(?:^|; *)[\w.]++(?:[(\[]|$)")  # a statement that may show something
BADGE = re.compile(r'<a href="https://colab[^<>]*><img src="[^"]*/colab-badge\.svg"[^<>]*></a>')
POINTER = "*This cell is blank. The answer may be in what the student added elsewhere:*"
CUT = "*Cut here. The rest is in the submission's folder.*"
MAX_POINTED, MAX_EXCERPT = 10, 200
MAX_COPIED_CELLS, MAX_COPIED_TEXT = 50, 20_000  # from other files; the text of each


def place_work(cells: list[RecoveredCell], elsewhere: Elsewhere) -> list[str]:
    """Fill in `beside` of each answer that a person marks, and say where that was needed."""
    outside = _outside(elsewhere)
    answers = [(n, cell) for n, cell in enumerate(cells) if cell.role == "written"]
    near = {n: _near(cells, n) for n, _ in answers}
    # A cell beside a blank answer belongs to it. One beside a filled answer may belong to another.
    used = {id(x) for n, answer in answers if not answer.work for x in near[n]}
    loose = [x for x in cells if x.work and id(x) not in used and _is_loose(x)] + outside
    notices = []
    notes = {}  # by the place of a blank answer, the cells to show below it
    copied: set[int] = set()
    for n, answer in answers:
        far = []
        if answer.work:
            answer.beside = [x for x in near[n] if _could_be(x, answer)]
        elif any(_could_be(x, answer) for x in near[n]):
            answer.beside = near[n]
        else:
            far = [x for x in loose if _could_be(x, answer)]
            far += _in_answers_above(cells[:n], answer)
            answer.beside = near[n] + far
        if far:
            fresh = [x for x in far if x.file and id(x) not in copied]
            fresh = fresh[: MAX_COPIED_CELLS - len(copied)]
            copied.update(map(id, fresh))
            notes[n] = [_pointer(far), *map(_copy, fresh)]
            notices.append(f"The cell {answer.name} is blank, so staff will read other work too.")
        elif answer.beside:
            notices.append(f"Work beside the cell {answer.name} was taken as part of that answer.")
    for n in reversed(notes):
        cells[n + 1 : n + 1] = notes[n]
    for task in (cell for cell in cells if cell.by_hand and cell.role != "written"):
        task.beside = [x for x in cells if x.work] + outside
    return notices


def unmarked_answers(
    cells: list[RecoveredCell], issued: list[Cell], elsewhere: Elsewhere, failed: Collection[str]
) -> list[str]:
    """The answer cells whose tests are among `failed` and did not see what may be the answer."""
    if not failed:
        return []
    cells = cells + _outside(elsewhere)
    given = [_given(cell) for cell in cells]
    places = {cell.name: n for n, cell in enumerate(cells) if cell.name}
    found = []
    for n, stub in enumerate(issued):
        name = grade_id(stub) or ""
        if role_of(stub) != "answer" or stub["cell_type"] != "code" or name not in places:
            continue
        if tests := [x for x in _tests(issued[n + 1 :]) if grade_id(x) in failed]:
            first = min(places[grade_id(x) or ""] for x in tests)
            if _was_missed(cells, given, places[name], first, tests):
                found.append(name)
    return found


def _was_missed(
    cells: list[RecoveredCell], given: list[set[Binding]], own: int, first: int, tests: list[Cell]
) -> bool:
    """Whether the student gives the answer, or a name of it, in a way that its test never met.

    `own` and `first` are the places of the answer cell and of the first test that it failed.
    """
    answer = cells[own]
    assert answer.issued
    # Our notebooks are read as a whole. An ordinary test sees what ran since the stub did.
    span = range(len(cells)) if OURS in answer.issued["metadata"] else range(own, first)
    if answer.work and own not in span:
        return True
    seen = {n for n in span if cells[n].kind == "code" and not cells[n].file}
    met = _bindings(answer.source).union(*(given[n] for n in seen))
    names_met = {name for name, _ in met}
    functions = set(DEFINITION.findall(answer.source))
    wanted = _wanted(answer, tests, cells) | functions
    attempted = not wanted.isdisjoint(name for n in seen for name, _ in given[n])
    if not (answer.work or attempted) and _has_text_below(cells, own):
        return True
    used = set(re.findall(r"\w+", answer.work))
    for n, cell in enumerate(cells):
        # What was typed into a locked cell did not run, and the answer may need it.
        names = (wanted | used if cell.quoted else wanted) & {name for name, _ in given[n] - met}
        if answer.work and cell.role in FILLED:  # another answer may well reuse a variable
            names -= names_met - functions
        if answer.work and n < own and cell.kind == "code":  # it ran, and may still hold
            names &= names_met
        if names:
            return True
    return False


def _has_text_below(cells: list[RecoveredCell], n: int) -> bool:
    """Words or a photo in place of code are an answer that only a person can mark."""
    below = takewhile(lambda cell: not (cell.issued or cell.file), cells[n + 1 :])
    return any(cell.work and cell.kind != "code" for cell in below)


def _outside(elsewhere: Elsewhere) -> list[RecoveredCell]:
    return [
        RecoveredCell(x.kind, x.source, attachments=x.attachments, file=file)
        for file, cells in elsewhere.items()
        for x in cells
    ]


def _near(cells: list[RecoveredCell], n: int) -> list[RecoveredCell]:
    """The student's cells right below an answer, and those in or among the prompts above it."""
    start = end = n
    while start and cells[start - 1].role not in (*FILLED, *TESTS):
        start -= 1
    while end + 1 < len(cells) and not cells[end + 1].issued:
        end += 1
    above = cells[start:n]
    if any(cell.issued for cell in above):  # what precedes the first prompt is not about it
        above = list(dropwhile(lambda cell: not cell.issued, above))
    return [cell for cell in above + cells[n + 1 : end + 1] if cell.work]


def _in_answers_above(above: list[RecoveredCell], blank: RecoveredCell) -> list[RecoveredCell]:
    """What may answer `blank` in the nearest tested answer above, or a hand-marked one between."""
    found = []
    for cell in reversed(above):
        if cell.issued and cell.role in FILLED and cell.kind == "code" and cell.work:
            lines = BODY.sub("", cell.source).split("\n")
            added = "\n".join(x for x in lines if x.strip() not in cell.issued["source"])
            if blank.kind != "code":
                fits = bool(PHRASE.search("\n".join(x[0] for x in REMARK.finditer(added))))
            else:  # a hand-marked answer needs one such statement for itself
                needed = 1 if cell.role == "written" else 0
                fits = len(CALL.findall(added)) > needed
            if fits:
                found.append(RecoveredCell("code", added))
        if cell.role == "answer":
            break
    return found[::-1]


def _is_loose(cell: RecoveredCell) -> bool:
    """Whether it may be meant for any question."""
    return not cell.issued or cell.unsure


def _could_be(piece: RecoveredCell, answer: RecoveredCell) -> bool:
    if piece.kind != "code" and not piece.quoted:
        return not BADGE.fullmatch(piece.work.strip())  # Colab adds that by itself
    code = COMMAND.sub("", IMPORT.sub("", piece.work)).strip()
    return bool(code) if answer.kind == "code" else _holds_prose(code)


def _holds_prose(code: str) -> bool:
    """Whether a code cell holds words for a reader, outside any function.

    Python never puts two names side by side, so a phrase that does is prose.
    """
    if code and all(line.startswith("#") for line in code.split("\n") if line.strip()):
        return True
    phrases = PHRASE.findall(BODY.sub("", code))
    pairs = (pair for phrase in phrases for pair in pairwise(phrase.split()))
    return any(x.isalpha() and not iskeyword(x) and not iskeyword(y.strip(",")) for x, y in pairs)


def _pointer(work: list[RecoveredCell]) -> RecoveredCell:
    """A cell that tells the marker where to look, as Formgrader shows no notices."""
    lines = [f"- {_excerpt(x.cited)}" for x in work[:MAX_POINTED]]
    if more := len(work[MAX_POINTED:]):
        lines.append(f"- and {more} more")
    text = "\n".join([POINTER, "", *lines])
    return RecoveredCell("markdown", text, base=text)


def _excerpt(text: str) -> str:
    start = " ".join(text[:MAX_EXCERPT].replace("`", "").split())
    return f"`{start}` …" if len(text) > MAX_EXCERPT else f"`{start}`"


def _copy(piece: RecoveredCell) -> RecoveredCell:
    """A cell of another file, which is shown and never run."""
    words = INLINE.sub("", piece.source)
    is_cut = len(words) > MAX_COPIED_TEXT
    text = words[:MAX_COPIED_TEXT] if is_cut else piece.source
    if piece.kind == "code":
        text = indent(text, "    ")
    text = f"*From* {_excerpt(piece.file)}:\n\n{text}"
    if is_cut:
        text += f"\n\n{CUT}"
    return RecoveredCell("markdown", text, attachments=piece.attachments, base=text)


def _tests(below: list[Cell]) -> list[Cell]:
    """The tests of the answer above `below`: the next ones, up to the answer after them."""
    rest = dropwhile(lambda cell: role_of(cell) not in TESTS, below)
    return [x for x in takewhile(lambda x: role_of(x) != "answer", rest) if role_of(x) in TESTS]


def _wanted(answer: RecoveredCell, tests: list[Cell], cells: list[RecoveredCell]) -> set[str]:
    """The names that a stub asks for, or else those that its tests use and no other cell gives."""
    stub = answer.issued
    assert stub
    if names := stub["metadata"].get(OURS, {}).get("names") or _bound(stub["source"]):
        return set(names)
    code = "\n".join(x.get("whole") or x["source"] for x in tests)
    given = (_bound(cell.issued["source"]) for cell in cells if cell.issued)
    filled = (_bound(cell.source) for cell in cells if cell.role in FILLED and not cell.unsure)
    others = set().union(*filled) - _bound(answer.source)
    return set(re.findall(r"\w+", code)).difference(_bound(code), *given, others)


def _given(cell: RecoveredCell) -> set[Binding]:
    """What the student, and not the cell's stub, defines."""
    if not (bindings := _bindings(cell.work)):
        return bindings
    asked = _bound(cell.issued["source"] if cell.issued else "")
    return {binding for binding in bindings if binding[0] not in asked}


def _bindings(code: str) -> set[Binding]:
    return {(name, essence(x)) for x in STATEMENT.findall(code) for name in _bound(x)}


def _bound(code: str) -> set[str]:
    targets = (defined or assigned for defined, assigned in BINDING.findall(code))
    return {name.strip() for x in targets if x[0] != " " for name in x.split(",")} - {""}
