"""The answers in a recovered notebook that a person marks, or has to look for."""

import hashlib
from collections.abc import Mapping

from grader.grading.records import Reason
from grader.judge.results import Marks, Written
from grader.notebooks.cells import OURS, Cell
from grader.submissions.placing import Elsewhere, unmarked_answers
from grader.submissions.reading import INLINE
from grader.submissions.recovery import RecoveredCell

MAX_BESIDE = 100_000  # characters, which each blank answer may repeat
MISPLACED = (
    "an answer may stand where its tests do not see it. Mark it in Formgrader, "
    "then run `grader settle --accept`."
)


def misplaced_answers(
    notebook: str,
    cells: list[RecoveredCell],
    issued: list[Cell],
    elsewhere: Elsewhere,
    questions: Mapping[str, Marks],
) -> list[Reason]:
    marks = [x for x in questions.values() if x["notebook"] == notebook]
    failed = {x["cell"] for x in marks if x["score"] < x["max_score"]}
    text = "{}.ipynb: work that may answer {} stands where its tests do not see it."
    names = unmarked_answers(cells, issued, elsewhere, failed)
    return [Reason(text.format(notebook, name), MISPLACED) for name in names]


def written_answers(notebook: str, cells: list[RecoveredCell], *, handed_in: bool) -> list[Written]:
    found = [_written(notebook, cells, n) for n, cell in enumerate(cells) if cell.by_hand]
    return found if handed_in else [answer | {"text": answer["text"] or None} for answer in found]


def _written(notebook: str, cells: list[RecoveredCell], index: int) -> Written:
    cell = cells[index]
    assert cell.issued
    metadata = cell.issued["metadata"]
    ours = metadata.get(OURS, {})
    prompt = ours.get("prompt", "")
    order = {id(x): n for n, x in enumerate(cells)}
    work = sorted((cell, *cell.beside), key=lambda x: order.get(id(x), len(cells)))
    text = _text(cell, work) or None
    if cell.role != "written":  # nbgrader's task cell may ask for work that is in no file
        prompt, text = cell.source, text or ""
    answer: Written = {
        "notebook": notebook,
        "cell": cell.name,
        "question": ours.get("question", cell.name),
        "prompt": prompt,
        "max_score": float(metadata["nbgrader"]["points"]),
        "text": text,
    }
    if "title" in ours:
        answer |= {"title": ours["title"], "number": ours["number"]}
    return answer


def _text(answer: RecoveredCell, work: list[RecoveredCell]) -> str:
    """The answer and the work beside it. If shortened, it ends in a digest of the whole.

    So a change in the part that is left out still changes the text, and reopens staff's mark.
    """
    pieces = list(dict.fromkeys(x.cited for x in work if x.work))
    beside = [x for x in pieces if x != answer.work]
    if sum(map(len, beside)) <= MAX_BESIDE:
        return "\n\n".join(pieces)
    whole = "\n\n".join(beside)
    digest = hashlib.sha256(whole.encode(errors="replace")).hexdigest()
    start = INLINE.sub("a picture", whole)[:MAX_BESIDE]
    return f"{answer.work}\n\n{start}\n\n[Shortened. The whole has SHA-256 {digest}.]".lstrip()
