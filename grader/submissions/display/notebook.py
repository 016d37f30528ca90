"""The graded notebook. Formgrader shows it unsanitised, so what students wrote is made safe.

A student's text is stored as finished HTML, on lines that any Markdown renderer passes on as they
are. Only its pictures are Markdown, which is how a notebook links its attachments.
"""

import re
from collections.abc import Mapping

from grader.notebooks.cells import OURS, Cell, Notebook, bare, notebook
from grader.submissions.display.frame import CLOSING, OPENING
from grader.submissions.display.outputs import safe_output
from grader.submissions.display.pictures import Picture, Pictures
from grader.submissions.display.prose import Prose
from grader.submissions.display.sanitising import PLACE, Sanitised, clean, embedded
from grader.submissions.recovery import RecoveredCell

PART_OF = f"{OURS}_part_of"
RAW = "<!---->"  # a line that starts with a comment is HTML up to its end
# A line break would end that line, and nbconvert looks for links even in finished HTML.
ENTITIES = str.maketrans({character: f"&#{ord(character)};" for character in "\n\r[]"})
PICTURE_LINE = re.compile(r"(?m)^!\[A picture\]\(attachment:(\d+)\)$")


def graded_notebook(
    cells: list[RecoveredCell], files: Mapping[str, bytes] | None = None
) -> Notebook:
    """`files` are those beside the notebook, which its text may link as pictures."""
    prose = Prose(Pictures(files or {}))
    answers = _answers(cells)
    shown = []
    for number, recovered in enumerate(cells):
        if recovered.role == "tool":
            continue
        cell = _cell(recovered, number, prose)
        if names := answers.get(id(recovered)):
            cell["metadata"][PART_OF] = names
        shown.append(cell)
    return notebook(shown)


def part_of(cell: Cell) -> list[str]:
    """The written answers that a graded cell belongs to."""
    names: list[str] = cell.get("metadata", {}).get(PART_OF, [])
    return names


def stored_html(cell: Cell) -> str:
    """A student's text cell in a graded notebook, as HTML that holds its pictures."""
    pictures = {
        number: Picture(kind, encoded)
        for number, forms in cell.get("attachments", {}).items()
        for kind, encoded in forms.items()
    }
    markup = PICTURE_LINE.sub(r'<img src="attachment:\1">', cell["source"])
    return embedded(clean(markup), pictures)


def _answers(cells: list[RecoveredCell]) -> dict[int, list[str]]:
    """By the identity of each cell, the written answers of which it is a part."""
    found: dict[int, list[str]] = {}
    for answer in (cell for cell in cells if cell.by_hand):
        for cell in (answer, *answer.beside):
            if cell.work:
                found.setdefault(id(cell), []).append(answer.name)
    return found


def _cell(recovered: RecoveredCell, number: int, prose: Prose) -> Cell:
    cell = bare(recovered.kind, recovered.source, f"cell-{number}")
    if recovered.issued:
        cell["metadata"] = dict(recovered.issued["metadata"])
        cell["id"] = recovered.issued.get("id", cell["id"])
    if recovered.kind == "code":
        return cell | {"outputs": [safe_output(output, prose) for output in recovered.outputs]}
    # nbconvert refuses a whole notebook over one attachment that it cannot find, even in a prompt.
    has_attachments = recovered.attachments or "attachment:" in recovered.source
    if recovered.issued and recovered.untouched and not has_attachments:
        return cell | {"source": recovered.issued["source"]}
    return cell | _stored(prose.typeset(recovered.source, recovered.attachments))


def _stored(parts: list[Sanitised]) -> Cell:
    attachments: dict[str, dict[str, str]] = {}
    source = OPENING
    for part in parts:
        text, *rest = PLACE.split(part.html.translate(ENTITIES))
        source += text
        for number, text in zip(rest[::2], rest[1::2], strict=True):
            picture, name = part.pictures[number], str(len(attachments))
            attachments[name] = {picture.kind: picture.encoded}
            source += f"\n\n![A picture](attachment:{name})\n\n{RAW}{text}"
    stored: Cell = {"source": f"{RAW}{source}{CLOSING}"}
    if attachments:
        stored["attachments"] = attachments
    return stored
