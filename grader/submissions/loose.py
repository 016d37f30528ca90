"""Put before the marker the pictures and scans that were handed in, but that no cell shows."""

from collections.abc import Mapping
from urllib.parse import quote

from grader.submissions.display.pictures import Pictures
from grader.submissions.display.prose import Prose
from grader.submissions.reading import SubmittedCell
from grader.submissions.recovery import RecoveredCell

SHOWN = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".svg")
ONLY_NAMED = (".heic", ".heif", ".avif", ".tif", ".tiff", ".pdf")
MAX_LISTED = 30


def is_picture_or_scan(path: str) -> bool:
    return path.lower().endswith(SHOWN + ONLY_NAMED)


def with_loose_pictures(
    cells: list[RecoveredCell],
    notebooks: Mapping[str, list[SubmittedCell]],
    files: Mapping[str, bytes],
    handed_out: Mapping[str, bytes],
) -> list[RecoveredCell]:
    """`cells`, with one more that shows the pictures which no cell links.

    They may be what a blank answer lacks, so they count as part of each blank one or, if none is
    blank, of the last answer.
    """
    answers = [cell for cell in cells if cell.by_hand]
    paths = _loose(notebooks, files, handed_out) if answers else []
    if not paths:
        return cells
    loose = RecoveredCell("markdown", _listing(paths))
    owners = [cell for cell in answers if not cell.work] or answers[-1:]
    for cell in owners:
        cell.beside.append(loose)
    place = next(n for n, cell in enumerate(cells) if cell is owners[0]) + 1
    return [*cells[:place], loose, *cells[place:]]


def _loose(
    notebooks: Mapping[str, list[SubmittedCell]],
    files: Mapping[str, bytes],
    handed_out: Mapping[str, bytes],
) -> list[str]:
    paths = [path for path in files if is_picture_or_scan(path)]
    paths = [path for path in paths if files[path] not in handed_out.values()]
    if not paths:
        return []
    linked: set[str] = set()
    for cells in notebooks.values():
        prose = Prose(Pictures(files))
        for cell in cells:
            if cell.kind == "markdown":
                prose.typeset(cell.source, cell.attachments)
        linked |= prose.pictures.linked
    linked -= handed_out.keys()  # a prompt that links it shows ours, not the one they drew on
    # A folder of data must not crowd out a photo beside the notebook.
    return sorted(set(paths) - linked, key=lambda path: (path.count("/"), path))


def _listing(paths: list[str]) -> str:
    lines = ["**Files handed in beside the notebook**"]
    for path in paths[:MAX_LISTED]:
        name = " ".join(path.replace("`", "'").split())
        lines += [f"`{name}`", f"![]({quote(path)})"]
    if more := len(paths[MAX_LISTED:]):
        lines.append(f"The submission has {more} more.")
    return "\n\n".join(lines)
