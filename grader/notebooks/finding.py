"""Decide, by their content, which of a submission's files are the assignment's notebooks."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.notebooks.cells import OURS, Cell, grade_id
from grader.notebooks.compose import VERSION
from grader.notebooks.gathering import RECEIPTS, Bundle
from grader.notebooks.reading import NotANotebook, Typed, read_cells
from grader.notebooks.recovery import defines, same_text


@dataclass
class Submission:
    notebooks: dict[str, list[Typed]] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # data and modules beside them
    notices: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # what a person must decide

    @property
    def content(self) -> str:
        """A digest of the work, which saving or running a notebook again leaves as it is."""
        work = [(name, _work(cells)) for name, cells in self.notebooks.items()]
        return hashlib.sha256(ascii((work, sorted(self.files.items()))).encode()).hexdigest()


def find_notebooks(
    bundle: Bundle, issued: Mapping[str, list[Cell]], chosen: Collection[str] = ()
) -> Submission:
    """`issued` holds the blank notebooks by name; `chosen` the files that staff have picked."""
    found = Submission()
    readable, unreadable = _read(bundle)
    homes = {path: _home(path, cells, issued) for path, cells in readable.items()}
    for name, blank in issued.items():
        paths = [path for path in readable if homes[path] == name]
        paths = paths or [path for path in readable if _answers_in(readable[path], blank)]
        paths = [path for path in paths if path in chosen] or paths
        paths = [path for path in paths if _is_worked(readable[path], blank)] or paths[:1]
        if not paths:
            found.notices.append(f"{name}.ipynb is missing, so its questions earn nothing.")
            continue
        path = min(paths, key=lambda path: (path != f"{name}.ipynb", len(path)))
        found.notebooks[name] = readable[path]
        if any(_work(readable[other]) != _work(readable[path]) for other in paths):
            found.doubts.append(f"Different files could be {name}.ipynb: {', '.join(paths)}.")
        elif path != f"{name}.ipynb":
            found.notices.append(f"{path} was taken to be {name}.ipynb.")

    causes = [f"{path} {cause}." for path, cause in unreadable.items()]
    strays = [f"{path} is not a notebook of this assignment." for path in homes if not homes[path]]
    if not found.notebooks:
        found.notices = causes + strays or ["The submission holds no notebook."]
    elif len(found.notebooks) < len(issued):
        found.doubts += causes
        found.notices += strays
    else:
        found.notices += causes + strays
    found.notices = found.notices[:20]
    found.files = {
        path: data
        for path, data in bundle.files.items()
        if path not in (*readable, *RECEIPTS) and not _in_zip(path, bundle)
    }
    return found


def carried_version(cells: list[Typed]) -> tuple[str, str, str] | None:
    """The assignment, notebook and variant code that a notebook says it was issued as."""
    match = next(filter(None, (VERSION.search(cell.source) for cell in cells)), None)
    return (match[1], match[2], match[3]) if match else None


def _read(bundle: Bundle) -> tuple[dict[str, list[Typed]], dict[str, str]]:
    readable, unreadable = {}, dict(bundle.left_out)
    for path, data in bundle.files.items():
        named = ".ipynb" in PurePosixPath(path).name.lower() and not data.startswith(b"PK")
        if named or (b"{" in data[:10] and b'"cell_type"' in data):
            try:
                readable[path] = read_cells(data)
            except NotANotebook as cause:
                unreadable[path] = str(cause)
    return readable, unreadable


def _home(path: str, cells: list[Typed], issued: Mapping[str, list[Cell]]) -> str | None:
    """The issued notebook that this one is most like."""
    carried, ids = carried_version(cells), {name for cell in cells for name in cell.ids}
    sources, stem = {cell.source for cell in cells}, PurePosixPath(path).name.lower()

    def likeness(name: str) -> tuple[bool, float, bool]:
        graded = [c for c in issued[name] if {"grade", "solution"} & _flags(c)]
        hits = sum(grade_id(c) in ids or c["source"] in sources for c in graded)
        hits = max(hits, _answers_in(cells, issued[name]))
        share = hits / len(graded) if graded else 0
        return bool(carried and carried[1] == name), share, stem == f"{name.lower()}.ipynb"

    best = max(issued, key=likeness)
    return best if any(likeness(best)) else None


def _flags(cell: Cell) -> set[str]:
    return {flag for flag, value in cell["metadata"].get("nbgrader", {}).items() if value is True}


def _answers_in(cells: list[Typed], blank: list[Cell]) -> int:
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    return sum(defines(code, c) for c in blank if OURS in c["metadata"])


def _is_worked(cells: list[Typed], blank: list[Cell]) -> bool:
    """Whether any cell differs from the blank notebook's, the numbers of a variant aside."""
    issued = {grade_id(cell): cell for cell in blank}
    for cell in cells:
        own = next((issued[name] for name in cell.ids if name in issued), None)
        if own and "solution" not in _flags(own) and own["cell_type"] == "markdown":
            continue
        if cell.source.strip() and not any(same_text(cell.source, c["source"]) for c in blank):
            return True
    return False


def _work(cells: list[Typed]) -> list[tuple[str, str]]:
    return [(cell.kind, cell.source.strip()) for cell in cells if cell.source.strip()]


def _in_zip(path: str, bundle: Bundle) -> bool:
    return any(str(parent) in bundle.files for parent in PurePosixPath(path).parents)
