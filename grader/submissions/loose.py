"""Put before the marker the pictures and scans that were handed in, but that no cell shows."""

from collections.abc import Mapping
from urllib.parse import quote

from grader.submissions.display.pictures import Pictures
from grader.submissions.display.prose import Prose
from grader.submissions.reading import Typed
from grader.submissions.recovery import Slot

SHOWN = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".svg")
ONLY_NAMED = (".heic", ".heif", ".avif", ".tif", ".tiff", ".pdf")
MAX_LISTED = 30


def is_picture_or_scan(path: str) -> bool:
    return path.lower().endswith(SHOWN + ONLY_NAMED)


def with_loose_pictures(
    slots: list[Slot],
    notebooks: Mapping[str, list[Typed]],
    files: Mapping[str, bytes],
    handed_out: Mapping[str, bytes],
) -> list[Slot]:
    """They may be what a blank answer lacks, so they are put `beside` each one."""
    answers = [slot for slot in slots if slot.by_hand]
    if not (answers and (paths := _loose(notebooks, files, handed_out))):
        return slots
    loose = Slot("markdown", _listing(paths))
    blank = [slot for slot in answers if not slot.work]
    for slot in blank or answers[-1:]:
        slot.beside.append(loose)
    above = (blank or answers[-1:])[0]
    place = next(n for n, slot in enumerate(slots) if slot is above) + 1
    return [*slots[:place], loose, *slots[place:]]


def _loose(
    notebooks: Mapping[str, list[Typed]],
    files: Mapping[str, bytes],
    handed_out: Mapping[str, bytes],
) -> list[str]:
    paths = [path for path in files if is_picture_or_scan(path)]
    paths = [path for path in paths if files[path] not in handed_out.values()]
    linked: set[str] = set()
    for cells in notebooks.values() if paths else ():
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
