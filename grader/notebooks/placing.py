"""No work goes unseen: which answer each thing that a student added may be.

An answer that a person marks takes the work that stands beside it, and if it is blank, all work
anywhere that could be it. An answer that tests mark is in doubt if they never met the code for it.
"""

import re
from collections.abc import Collection, Mapping
from itertools import dropwhile, pairwise, takewhile
from keyword import iskeyword

from grader.notebooks.cells import FILLED, OURS, Cell, grade_id, role_of
from grader.notebooks.reading import Typed
from grader.notebooks.recovery import DEFINITION, IMPORT, Slot

Elsewhere = Mapping[str, list[Typed]]  # by file, what the student added outside the notebook

TESTS = ("check", "test")
COMMAND = re.compile(r"(?m)^[!%].*")
BINDING = re.compile(r"(?m)^(?:(?:def|class) +(\w+)|([\w, ]{1,200}+)(?::[^=\n]{1,200})?=(?!=))")
BODY = re.compile(r"(?m)^(?:def|class) .*(?:\n(?:[ \t].*|$))*+")
REMARK = re.compile(r"(?m)^(?:#.*|(\"{3}|'{3})[\s\S]{0,20000}?\1)")
PHRASE = re.compile(r"\b[^\W\d_]{1,30}(?:,? [^\W\d_]{1,30}){3,30}")
POINTER = "*This cell is blank. The answer may be in what the student added elsewhere:*"
MAX_POINTED, MAX_EXCERPT = 10, 200


def place_work(slots: list[Slot], elsewhere: Elsewhere) -> list[str]:
    """Fill in `beside` of each answer that a person marks, and say where that was needed."""
    outside = _outside(elsewhere)
    answers = [(n, slot) for n, slot in enumerate(slots) if slot.role == "written"]
    near = {n: _near(slots, n) for n, _ in answers}
    # What fills one blank is accounted for. What follows a whole answer may be the next one.
    used = {id(x) for n, answer in answers if not answer.work for x in near[n]}
    loose = [x for x in slots if x.work and id(x) not in used and _is_loose(x)] + outside
    notices = []
    for n, answer in reversed(answers):
        far = []
        if answer.work:
            answer.beside = [x for x in near[n] if _could_be(x, answer)]
        elif any(_could_be(x, answer) for x in near[n]):
            answer.beside = near[n]
        else:
            far = [x for x in loose if _could_be(x, answer)]
            far += _remarks(slots[:n]) if answer.kind != "code" else []
            answer.beside = near[n] + far
        if far:
            slots.insert(n + 1, _pointer(far))
            notices.append(f"The cell {answer.name} is blank, so staff will read other work too.")
        elif answer.beside:
            notices.append(f"Work beside the cell {answer.name} was taken as part of that answer.")
    for task in (slot for slot in slots if slot.by_hand and slot.role != "written"):
        task.beside = [x for x in slots if x.work] + outside
    return notices[::-1]


def unmarked_answers(
    slots: list[Slot], issued: list[Cell], elsewhere: Elsewhere, failed: Collection[str]
) -> list[str]:
    """The answer cells whose tests are among `failed` and did not see what may be the answer."""
    places = {slot.name: n for n, slot in enumerate(slots) if slot.name}
    found = []
    for n, cell in enumerate(issued):
        name = grade_id(cell) or ""
        if role_of(cell) != "answer" or cell["cell_type"] != "code" or name not in places:
            continue
        if tests := [x for x in _tests(issued[n + 1 :]) if grade_id(x) in failed]:
            first = min(places[grade_id(x) or ""] for x in tests)
            if _was_missed(slots + _outside(elsewhere), places[name], first, tests):
                found.append(name)
    return found


def _was_missed(slots: list[Slot], own: int, first: int, tests: list[Cell]) -> bool:
    """`own` and `first` are the places of an answer cell and of the first test that it failed."""
    answer = slots[own]
    assert answer.issued
    # Our notebooks are read as a whole. An ordinary test sees what ran since the stub did.
    span = range(len(slots)) if OURS in answer.issued["metadata"] else range(own, first)
    seen = {n for n in span if slots[n].kind == "code" and not slots[n].file}
    if answer.work:
        later = [x for n, x in enumerate(slots) if n > own and n not in seen]
        later = [x for x in later if not (x.issued or x.file)]
        rewritten = {name for x in later if x.kind == "code" or x.quoted for name in _given(x)}
        return own not in span or not rewritten.isdisjoint(DEFINITION.findall(answer.source))
    wanted = _wanted(answer.issued, tests, slots)
    giving = {n for n, slot in enumerate(slots) if wanted & _given(slot)}
    return bool(giving) and giving.isdisjoint(seen)


def _outside(elsewhere: Elsewhere) -> list[Slot]:
    return [Slot(x.kind, x.source, file=file) for file, cells in elsewhere.items() for x in cells]


def _near(slots: list[Slot], n: int) -> list[Slot]:
    """The student's cells right below an answer, and those in or among the prompts above it."""
    start = end = n
    while start and slots[start - 1].role not in (*FILLED, *TESTS):
        start -= 1
    while end + 1 < len(slots) and not slots[end + 1].issued:
        end += 1
    above = slots[start:n]
    if any(slot.issued for slot in above):  # what precedes the first prompt is not about it
        above = list(dropwhile(lambda slot: not slot.issued, above))
    return [slot for slot in above + slots[n + 1 : end + 1] if slot.work]


def _remarks(above: list[Slot]) -> list[Slot]:
    """Prose that was added, outside functions, to the nearest automatically marked answer."""
    answer = next((x for x in reversed(above) if x.role == "answer" and x.kind == "code"), None)
    if not (answer and answer.issued and answer.work):
        return []
    remarks = (x[0] for x in REMARK.finditer(answer.source))
    added = "\n".join(x for x in remarks if x not in answer.issued["source"])
    return [Slot("code", added)] if PHRASE.search(added) else []


def _is_loose(slot: Slot) -> bool:
    """Whether it may be meant for any question."""
    return not slot.issued or slot.unsure


def _could_be(piece: Slot, answer: Slot) -> bool:
    if piece.kind != "code" and not piece.quoted:
        return True
    code = COMMAND.sub("", IMPORT.sub("", piece.work)).strip()
    return bool(code) if answer.kind == "code" else _holds_prose(code)


def _holds_prose(code: str) -> bool:
    """Python never puts two names side by side, so a phrase that does is meant for a reader.

    What stands inside a function only explains that function.
    """
    if code and all(line.startswith("#") for line in code.split("\n") if line.strip()):
        return True
    phrases = PHRASE.findall(BODY.sub("", code))
    pairs = (pair for phrase in phrases for pair in pairwise(phrase.split()))
    return any(x.isalpha() and not iskeyword(x) and not iskeyword(y.strip(",")) for x, y in pairs)


def _pointer(work: list[Slot]) -> Slot:
    """Formgrader shows no notices, so the notebook itself tells the marker where to look."""
    excerpts = (" ".join(x.cited[:MAX_EXCERPT].replace("`", "").split()) for x in work)
    lines = [f"- `{excerpt}`" for excerpt in excerpts][:MAX_POINTED]
    text = "\n".join([POINTER, "", *lines])
    return Slot("markdown", text, base=text)


def _tests(below: list[Cell]) -> list[Cell]:
    """The tests of the answer above `below`: the next ones, up to the answer after them."""
    rest = dropwhile(lambda cell: role_of(cell) not in TESTS, below)
    return [x for x in takewhile(lambda x: role_of(x) != "answer", rest) if role_of(x) in TESTS]


def _wanted(answer: Cell, tests: list[Cell], slots: list[Slot]) -> set[str]:
    """The names that a stub asks for, or else those that its tests use and no issued cell gives."""
    if names := answer["metadata"].get(OURS, {}).get("names") or _bound(answer["source"]):
        return set(names)
    code = "\n".join(x.get("whole") or x["source"] for x in tests)
    given = (_bound(slot.issued["source"]) for slot in slots if slot.issued)
    filled = (_bound(slot.source) for slot in slots if slot.role in FILLED and not slot.unsure)
    return set(re.findall(r"\w+", code)).difference(_bound(code), *given, *filled)


def _given(slot: Slot) -> set[str]:
    """The names that the student, and not the cell's stub, defines."""
    return _bound(slot.work) - _bound(slot.issued["source"] if slot.issued else "")


def _bound(code: str) -> set[str]:
    targets = (defined or assigned for defined, assigned in BINDING.findall(code))
    return {name.strip() for x in targets if x[0] != " " for name in x.split(",")} - {""}
