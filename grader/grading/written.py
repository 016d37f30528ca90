"""The answers in a recovered notebook that a person marks, or has to look for."""

import hashlib

from grader.grading.assignment import Graded, Reason
from grader.judge.results import Written
from grader.notebooks.cells import OURS, Cell
from grader.submissions.placing import Elsewhere, unmarked_answers
from grader.submissions.reading import INLINE
from grader.submissions.recovery import Slot

MAX_BESIDE = 100_000  # characters, which each blank answer may repeat
MISPLACED = (
    "an answer may stand where its tests do not see it. Mark it in Formgrader, "
    "then run `grader settle --accept`."
)


def misplaced_answers(
    notebook: str, slots: list[Slot], issued: list[Cell], elsewhere: Elsewhere, graded: Graded
) -> list[Reason]:
    marks = [x for x in graded.questions.values() if x["notebook"] == notebook]
    failed = {x["cell"] for x in marks if x["score"] < x["max_score"]}
    text = "{}.ipynb: work that may answer {} stands where its tests do not see it."
    names = unmarked_answers(slots, issued, elsewhere, failed)
    return [Reason(text.format(notebook, name), MISPLACED) for name in names]


def written_answers(notebook: str, slots: list[Slot], *, handed_in: bool) -> list[Written]:
    found = [_written(notebook, slots, n) for n, slot in enumerate(slots) if slot.by_hand]
    return found if handed_in else [answer | {"text": answer["text"] or None} for answer in found]


def _written(notebook: str, slots: list[Slot], index: int) -> Written:
    slot = slots[index]
    assert slot.issued
    metadata = slot.issued["metadata"]
    prompt = metadata.get(OURS, {}).get("prompt", "")
    order = {id(x): n for n, x in enumerate(slots)}
    work = sorted((slot, *slot.beside), key=lambda x: order.get(id(x), len(slots)))
    text = _text(slot, work) or None
    if slot.role != "written":  # nbgrader's task cell may ask for work that is in no file
        prompt, text = slot.source, text or ""
    return {
        "notebook": notebook,
        "cell": slot.name,
        "question": metadata.get(OURS, {}).get("question", slot.name),
        "prompt": prompt,
        "max_score": float(metadata["nbgrader"]["points"]),
        "text": text,
    }


def _text(answer: Slot, work: list[Slot]) -> str:
    """A digest stands for what is left out, so that a change there still changes the answer."""
    pieces = list(dict.fromkeys(x.cited for x in work if x.work))
    beside = [x for x in pieces if x != answer.work]
    if sum(map(len, beside)) <= MAX_BESIDE:
        return "\n\n".join(pieces)
    whole = "\n\n".join(beside)
    digest = hashlib.sha256(whole.encode(errors="replace")).hexdigest()
    start = INLINE.sub("a picture", whole)[:MAX_BESIDE]
    return f"{answer.work}\n\n{start}\n\n[Shortened. The whole has SHA-256 {digest}.]".lstrip()
