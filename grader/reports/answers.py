"""A student's written answers as staff saw them, with their formulas, pictures and figures."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from markupsafe import Markup

from grader.notebooks.cells import Cell
from grader.reports.pages import visible
from grader.submissions.display.notebook import part_of, stored_html
from grader.submissions.display.outputs import FIGURES, Output
from grader.submissions.display.pictures import NotShown, Pictures
from grader.submissions.display.sanitising import embedded, sanitised


def work_by_answer(cells: Sequence[Cell]) -> dict[str, list[Markup]]:
    """The graded notebook is a file that anyone may have changed, so it is sanitised again."""
    work: dict[str, list[Markup]] = {}
    for cell in cells:
        pieces = [Markup(visible(piece)) for piece in _pieces(cell)] if part_of(cell) else []
        for answer in part_of(cell):
            work.setdefault(answer, []).extend(pieces)
            if any("<img" in piece for piece in pieces):  # photos are too large to repeat
                pieces = [Markup('<p class="quiet">Also the pictures under an earlier answer.</p>')]
    return work


def _pieces(cell: Cell) -> Iterator[str]:
    if cell["cell_type"] != "code":
        yield stored_html(cell)
        return
    yield _preformatted(cell["source"])
    yield from map(_output, cell["outputs"])


def _output(output: Output) -> str:
    if output["output_type"] == "stream":
        return _preformatted("".join(output["text"]))
    if output["output_type"] == "error":
        return _preformatted("\n".join(output["traceback"]))
    forms = {kind: "".join(body) for kind, body in output["data"].items()}
    pictures = Pictures({})
    if "text/html" in forms:
        part = sanitised(forms["text/html"], lambda link: pictures.find(link, {}))
        return embedded(part.html, part.pictures)
    for kind in FIGURES:
        if kind in forms:
            with suppress(NotShown):
                return pictures.read(forms[kind]).tag
    return _preformatted(forms.get("text/plain", ""))


def _preformatted(text: str) -> str:
    return Markup("<pre>{}</pre>").format(text)
