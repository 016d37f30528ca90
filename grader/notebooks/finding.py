"""Decide, by their content, which of a submission's files are the assignment's notebooks."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.notebooks.cells import OURS, Cell, grade_id, role_of
from grader.notebooks.compose import VERSION
from grader.notebooks.gathering import RECEIPTS, Bundle
from grader.notebooks.reading import NotANotebook, Typed, read_cells
from grader.notebooks.recovery import defines, essence

MAX_LISTED = 20
CELL_MARKS = ['"cell_type"'.encode(encoding) for encoding in ("utf-8", "utf-16-le")]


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
    taken, complete = [], True
    for name, blank in issued.items():
        file = f"{name}.ipynb"
        paths = [path for path in readable if homes[path] == name]
        paths = paths or [path for path in readable if _answers_in(readable[path], blank)]
        paths = [path for path in paths if path in chosen] or paths
        worked = [path for path in paths if _is_worked(readable[path], blank)]
        paths = [path for path in worked if "-checkpoint." not in path] or worked or paths
        if not paths:
            found.notices.append(f"{file} is missing, so its questions earn nothing.")
            complete = False
            continue
        taken.append(path := min(paths, key=lambda path: (path != file, len(path))))
        found.notebooks[name], work = readable[path], _work(readable[path])
        complete &= bool(worked) and homes[path] == name and file not in unreadable
        if worked and any(_work(readable[other]) != work for other in paths if other != path):
            found.doubts.append(f"Different files could be {file}: {_listed(paths)}.")
        elif path != file:
            found.notices.append(f"{path} was taken to be {file}.")

    causes = [f"{path[:200]} {cause}." for path, cause in unreadable.items()][:MAX_LISTED]
    strays = [f"{path} is not a notebook of this assignment." for path in homes if not homes[path]]
    others = [path for path in bundle.files if path not in readable and path not in RECEIPTS]
    if not found.notebooks:
        only = f", only {_listed(others)}" if others else ""
        found.notices = causes + strays or [f"The submission holds no notebook{only}."]
    elif complete:
        found.notices += causes + strays
    else:  # the work may be in a file that cannot be read
        found.doubts += causes
        found.notices += strays
    found.notices = found.notices[:MAX_LISTED]
    found.files = _beside(taken, {x: bundle.files[x] for x in others if x not in unreadable})
    return found


def carried_version(cells: list[Typed]) -> tuple[str, str, str] | None:
    """The assignment, notebook and variant code that a notebook says it was issued as."""
    for cell in cells:
        start = cell.source.find("exact-grader version: ")
        if start >= 0 and (match := VERSION.match(cell.source, start, start + 1000)):
            return match[1], match[2], match[3]
    return None


def _read(bundle: Bundle) -> tuple[dict[str, list[Typed]], dict[str, str]]:
    readable, unreadable = {}, dict(bundle.left_out)
    for path, data in bundle.files.items():
        named = ".ipynb" in PurePosixPath(path).name.lower() and not data.startswith(b"PK")
        if named or (b"{" in data[:10] and any(mark in data for mark in CELL_MARKS)):
            try:
                readable[path] = read_cells(data)
            except NotANotebook as cause:
                unreadable[path] = str(cause)
    return readable, unreadable


def _home(path: str, cells: list[Typed], issued: Mapping[str, list[Cell]]) -> str | None:
    """The issued notebook that this one is most like."""
    if (carried := carried_version(cells)) and carried[1] in issued:
        return carried[1]
    ids = {name for cell in cells for name in cell.ids}
    sources, stem = {cell.source for cell in cells}, PurePosixPath(path).name.lower()

    def likeness(name: str) -> tuple[float, bool]:
        graded = [c for c in issued[name] if {"grade", "solution"} & _flags(c)]
        hits = sum(grade_id(c) in ids or c["source"] in sources for c in graded)
        hits = max(hits, _answers_in(cells, issued[name]))
        share = hits / len(graded) if graded else 0
        return share, stem == f"{name.lower()}.ipynb"

    best = max(issued, key=likeness)
    return best if any(likeness(best)) else None


def _flags(cell: Cell) -> set[str]:
    return {flag for flag, value in cell["metadata"].get("nbgrader", {}).items() if value is True}


def _answers_in(cells: list[Typed], blank: list[Cell]) -> int:
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    return sum(defines(code, c) for c in blank if OURS in c["metadata"])


def _is_worked(cells: list[Typed], blank: list[Cell]) -> bool:
    """Whether any cell differs from the blank notebook's, the numbers of a variant aside."""
    given = {grade_id(c) for c in blank if role_of(c) in ("text", "setup", "tool", "demo")}
    texts = {"", *(essence(cell["source"]) for cell in blank)}
    return any(given.isdisjoint(c.ids) and essence(c.source) not in texts for c in cells)


def _work(cells: list[Typed]) -> list[tuple[str, str]]:
    return [(cell.kind, cell.source.strip()) for cell in cells if cell.source.strip()]


def _beside(notebooks: list[str], files: dict[str, bytes]) -> dict[str, bytes]:
    """The files as the notebooks see them: what shares their folder or zip moves to the top."""
    folders = sorted({path[: path.rfind("/") + 1] for path in notebooks}, key=len, reverse=True)
    moved = {}
    for path in sorted(files, key=lambda path: path.startswith(tuple(filter(None, folders)))):
        if not any(folder.startswith(f"{path}/") for folder in folders):
            home = next((folder for folder in folders if path.startswith(folder)), "")
            moved[path.removeprefix(home)] = files[path]
    return {
        path: data
        for path, data in moved.items()
        if not any(str(parent) in moved for parent in PurePosixPath(path).parents)
    }


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:MAX_LISTED]) + ", ..." * (len(paths) > MAX_LISTED)
