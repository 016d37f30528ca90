"""The answers in a recovered notebook that a person marks."""

from grader.judge.results import Written
from grader.notebooks.cells import OURS
from grader.notebooks.recovery import Slot


def written_answers(notebook: str, slots: list[Slot], *, handed_in: bool) -> list[Written]:
    found = [_written(notebook, slots, n) for n, slot in enumerate(slots) if _is_manual(slot)]
    return found if handed_in else [answer | {"text": None} for answer in found]


def _is_manual(slot: Slot) -> bool:
    task = slot.issued and slot.issued["metadata"].get("nbgrader", {}).get("task")
    return bool(task) or slot.role == "written"


def _written(notebook: str, slots: list[Slot], index: int) -> Written:
    slot = slots[index]
    assert slot.issued
    metadata = slot.issued["metadata"]
    prompt = metadata.get(OURS, {}).get("prompt", "")
    work = [x.source for x in (slot, *slot.beside) if x.source.strip() and not x.untouched]
    text = "\n\n".join(work) or None
    if slot.role != "written":  # nbgrader's task cell asks for work anywhere in the notebook
        own = [x.source for x in slots if not x.untouched]
        prompt, text = slot.source, "\n\n".join(own)
    return {
        "notebook": notebook,
        "cell": slot.name,
        "question": metadata.get(OURS, {}).get("question", slot.name),
        "prompt": prompt,
        "max_score": float(metadata["nbgrader"]["points"]),
        "text": text,
    }
