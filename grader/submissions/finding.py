"""Decide, by their content, which of a submission's files are the assignment's notebooks."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.notebooks.cells import FILLED, OURS, Cell, grade_id, role_of
from grader.notebooks.compose import STAMP, STAMP_PATTERN
from grader.submissions.copies import earlier_names
from grader.submissions.gathering import RECEIPTS, SubmittedFiles
from grader.submissions.loose import is_picture_or_scan
from grader.submissions.mentions import mentions_in
from grader.submissions.placing import Elsewhere
from grader.submissions.reading import NotANotebook, SubmittedCell, read_cells, text_length
from grader.submissions.recovery import defines, essence, recover

MAX_LISTED = 20
# In all notebooks that have no issued one's name. Past either, no more of them are read.
MAX_OTHER_CELLS, MAX_OTHER_TEXT = 20_000, 5_000_000
MAX_QUOTED = 100_000  # bytes of a script that staff are shown
UNSHOWN = "This file was handed in too. Open it in the submission's folder."
STRONG = 0.5  # the share of a notebook's own cells that outranks a file's name
CELL_MARKS = ['"cell_type"'.encode(encoding) for encoding in ("utf-8", "utf-16-le")]


@dataclass
class FoundNotebooks:
    notebooks: dict[str, list[SubmittedCell]] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # data and modules beside them
    handed_out: frozenset[str] = frozenset()  # which of those files came from us
    notices: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # what a person must decide
    # By notebook, what the student added outside it, which may yet answer one of its questions.
    elsewhere: dict[str, Elsewhere] = field(default_factory=dict)
    strays: list[list[SubmittedCell]] = field(
        default_factory=list
    )  # notebooks like none that we issued

    @property
    def content(self) -> str:
        """A digest of the work. Saving, running or renaming a notebook leaves it as it is.

        Saved outputs are no part of it: nobody sees them, as we run the code again.
        """
        notebooks = (*self.notebooks.values(), *self.strays)
        work = {_digest(ascii((_work(cells), _pasted(cells))).encode()) for cells in notebooks}
        files = sorted((path, _digest(data)) for path, data in self.files.items())
        return _digest(ascii((sorted(work), files)).encode()).hex()[:40]


@dataclass(frozen=True)
class Handout:
    """Digests of what came with the blank notebooks. Handed back under any name, it is ignored."""

    files: frozenset[bytes] = frozenset()
    notebooks: frozenset[bytes] = frozenset()  # of their cells, which saving again leaves alone
    left_out: frozenset[tuple[str, str]] = frozenset()


def handout_of(release: SubmittedFiles) -> Handout:
    readable, _ = _read(release)
    blanks = {_cells_digest(cells) for path, cells in readable.items() if "/" not in path}
    return Handout(
        frozenset(_digest(data) for path, data in release.files.items() if path not in readable),
        frozenset(map(_cells_digest, readable.values())) - blanks,
        frozenset(release.left_out.items()),
    )


def find_notebooks(
    submission: SubmittedFiles,
    issued: Mapping[str, list[Cell]],
    chosen: Collection[str] = (),
    handout: Handout | None = None,
) -> FoundNotebooks:
    """`issued` holds the blank notebooks by name; `chosen` the files that staff have picked."""
    found = FoundNotebooks()
    readable, unreadable = _read(submission, issued)
    others = [path for path in submission.files if path not in readable and path not in RECEIPTS]
    data = {path: submission.files[path] for path in others if path not in unreadable}
    ours = _handed_out(submission, readable, handout or Handout())
    readable = {path: cells for path, cells in readable.items() if path not in ours}
    unreadable = {path: cause for path, cause in unreadable.items() if path not in ours}
    homes = _homes(readable, issued, found.reasons)
    taken, complete = {}, True
    unanswered = []  # notebooks with no work, and no cell under which a marker would see a file
    for name, blank in issued.items():
        file = f"{name}.ipynb"
        paths = [path for path in readable if homes[path] == name]
        paths = paths or [path for path in readable if _answers_in(readable[path], blank)]
        paths = [path for path in paths if path in chosen] or paths
        worked = [path for path in paths if _is_worked(readable[path], blank)]
        paths = [path for path in worked if "-checkpoint." not in path] or worked or paths
        roles = set(map(role_of, blank))
        if not worked and "answer" in roles and not (paths and "written" in roles):
            unanswered.append(file)
        if not paths:
            found.notices.append(f"{file} is missing, so its questions earn nothing.")
            complete = False
            continue
        taken[name] = path = min(paths, key=lambda path: (path != file, len(path)))
        found.notebooks[name], work = readable[path], _work(readable[path])
        complete &= bool(worked) and homes[path] == name and file not in unreadable
        if worked and any(_work(readable[other]) != work for other in paths if other != path):
            found.reasons.append(f"Different files could be {file}: {_listed(paths)}.")
        elif path != file:
            found.notices.append(f"{path} was taken to be {file}.")

    causes = [f"{path[:200]} {cause}." for path, cause in unreadable.items()][:MAX_LISTED]
    strays = [f"{path} is not a notebook of this assignment." for path in homes if not homes[path]]
    if not found.notebooks:
        only = f", only {_listed(others)}" if others else ""
        found.notices = causes + strays or [f"The submission holds no notebook{only}."]
    elif complete:
        found.notices += causes + strays
    else:  # the work may be in a file that cannot be read
        found.reasons += causes
        found.notices += strays
    found.notices = found.notices[:MAX_LISTED]
    found.files = _beside(list(taken.values()), data)
    given = _beside(list(taken.values()), {path: data[path] for path in data if path in ours})
    found.handed_out = frozenset(x for x in given if given[x] is found.files.get(x))
    found.strays = [cells for path, cells in readable.items() if not homes[path]]

    unused = _unused(
        [x for x in (*data, *unreadable) if x not in ours], submission, found.notebooks
    )
    documents = [x for x in unused if x in data and not x.endswith(".py")]
    if found.notebooks and unanswered and documents:
        found.reasons.append(f"The work for {_listed(unanswered)} may be in {_listed(documents)}.")
    unshown = [x for x in unused if not is_picture_or_scan(x)]  # `loose` shows the others
    files = {path: [_as_cell(path, submission)] for path in unshown[:MAX_LISTED]}
    added = {
        path: _added(cells, issued.get(homes[path] or "", []))
        for path, cells in readable.items()
        if "-checkpoint." not in path and any(taken.get(name) != path for name in issued)
    }
    for name in issued:
        others_work = {path: cells for path, cells in added.items() if path != taken.get(name)}
        found.elsewhere[name] = files | _absent_from(found.notebooks.get(name, []), others_work)
    return found


def replaced_files(found: FoundNotebooks, given: Mapping[str, bytes]) -> list[str]:
    """A notice for each of the course's files that the student handed in with other content."""
    shared = sorted(found.files.keys() & given.keys() - found.handed_out)
    changed = [x for x in shared if _unix(found.files[x]) != _unix(given[x])]
    return [f"{x} is not as handed out. Code ran with the course's." for x in changed[:MAX_LISTED]]


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def stamp_of(cells: list[SubmittedCell]) -> tuple[str, str, str] | None:
    """The assignment, notebook and variant code that a notebook says it was issued as."""
    for cell in cells:
        start = cell.source.find(f"{STAMP} ")
        if start >= 0 and (match := STAMP_PATTERN.match(cell.source, start, start + 1000)):
            return match[1], match[2], match[3]
    return None


def _read(
    submission: SubmittedFiles, issued: Collection[str] = ()
) -> tuple[dict[str, list[SubmittedCell]], dict[str, str]]:
    """By path, the cells of each notebook, and why each unreadable file could not be read."""
    readable = {}
    unreadable = dict(submission.left_out)
    expected = {f"{name}.ipynb" for name in issued}
    cells = text = 0
    for path, data in submission.files.items():
        if not _is_notebook(path, data):
            continue
        if path not in expected and (cells >= MAX_OTHER_CELLS or text >= MAX_OTHER_TEXT):
            unreadable[path] = "was not read, as the other notebooks hold too much"
            continue
        try:
            readable[path] = read_cells(data)
        except NotANotebook as cause:
            unreadable[path] = str(cause)
            continue
        if path not in expected:
            cells += len(readable[path])
            text += sum(map(text_length, readable[path]))
    return readable, unreadable


def _is_notebook(path: str, data: bytes) -> bool:
    named = ".ipynb" in PurePosixPath(path).name.lower() and not data.startswith(b"PK")
    return named or (b"{" in data[:10] and any(mark in data for mark in CELL_MARKS))


def _handed_out(
    submission: SubmittedFiles, readable: Mapping[str, list[SubmittedCell]], handout: Handout
) -> set[str]:
    """The paths in the submission that only repeat what was handed out."""
    left_out_alike = handout.left_out & submission.left_out.items()
    ours = {path for path, _ in left_out_alike if path not in submission.files}
    if handout.notebooks:
        ours |= {x for x, cells in readable.items() if _cells_digest(cells) in handout.notebooks}
    if handout.files:
        rest = submission.files.keys() - readable.keys()
        same = {path for path in rest if _digest(submission.files[path]) in handout.files}
        within = tuple(f"{path}/" for path in same)
        ours |= same | {path for path in submission.left_out if path.startswith(within)}
    return ours


def _homes(
    readable: Mapping[str, list[SubmittedCell]],
    issued: Mapping[str, list[Cell]],
    reasons: list[str],
) -> dict[str, str | None]:
    """The issued notebook that each file is. A tie is marked as one of them, and staff decide."""
    stamps = {path: stamp[1] for path, x in readable.items() if (stamp := stamp_of(x))}
    likeliest = {path: _likeliest(path, cells, issued) for path, cells in readable.items()}
    # A notebook that has left the assignment shares its opening cells with those that stay.
    for path in (path for path in stamps if stamps[path] not in issued):
        likeliest[path] = [
            name
            for name in likeliest[path]
            if name not in stamps.values() or _has_questions_of(readable[path], issued[name])
        ]
    homes = {path: names[0] if len(names) == 1 else None for path, names in likeliest.items()}
    for path, names in likeliest.items():
        if len(names) > 1:
            homes[path] = home = min(names, key=lambda name: name in homes.values())
            if _is_worked(readable[path], issued[home]) and len(reasons) < MAX_LISTED:
                files = " or ".join(f"{name}.ipynb" for name in names)
                reasons.append(
                    f"{path} could be {files}, and was marked as {home}.ipynb. "
                    "If that is wrong, give the file its name and grade again."
                )
    return homes


def _likeliest(
    path: str, cells: list[SubmittedCell], issued: Mapping[str, list[Cell]]
) -> list[str]:
    """The issued notebooks that this one is most like: by a strong likeness, name, a weak one."""
    if (carried := stamp_of(cells)) and carried[1] in issued:
        return [carried[1]]
    ids, texts = {x for cell in cells for x in cell.ids}, {cell.source.strip() for cell in cells}
    ranks = {}
    for name, blank in issued.items():
        rivals = [cell for other in issued if other != name for cell in issued[other]]
        asked = [c for c in blank if role_of(c) in (*FILLED, "check", "test")]
        answered = _answers_in(cells, blank)
        # Only what no other notebook of the assignment has can tell them apart.
        share = max(
            _share(_ids(blank) - _ids(rivals), ids),
            _share(_texts(blank) - _texts(rivals), texts),
            answered / max(len(asked), 1),
        )
        named = PurePosixPath(path).name.lower() == f"{name.lower()}.ipynb"
        if named or answered or _ids(asked) & ids or _texts(asked) & texts or share > STRONG:
            ranks[name] = share > STRONG, named, share
    return [name for name, rank in ranks.items() if rank == max(ranks.values())]


def _has_questions_of(cells: list[SubmittedCell], blank: list[Cell]) -> bool:
    asked = _ids([cell for cell in blank if role_of(cell) in FILLED])
    return any(asked.intersection(cell.ids) for cell in cells) or _answers_in(cells, blank) > 0


def _ids(cells: list[Cell]) -> set[str]:
    return {name for cell in cells if (name := grade_id(cell))}


def _texts(cells: list[Cell]) -> set[str]:
    return {cell["source"].strip() for cell in cells} - {""}


def _share(wanted: set[str], present: set[str]) -> float:
    return len(wanted & present) / max(len(wanted), 1)


def _answers_in(cells: list[SubmittedCell], blank: list[Cell]) -> int:
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    return sum(defines(code, c) for c in blank if OURS in c["metadata"])


def _is_worked(cells: list[SubmittedCell], blank: list[Cell]) -> bool:
    """Whether any cell differs from the blank notebook's, the numbers of a variant aside."""
    given = {grade_id(c) for c in blank if role_of(c) in ("text", "setup", "tool", "demo")}
    texts = {"", *(essence(cell["source"]) for cell in blank)}
    changed = (c for c in cells if not c.issued_as and essence(c.source) not in texts)
    return any(given.isdisjoint(c.ids) for c in changed)


def _added(cells: list[SubmittedCell], blank: list[Cell]) -> list[SubmittedCell]:
    """The student's work that is in none of this notebook's answer cells."""
    answers = _ids([cell for cell in blank if role_of(cell) in FILLED])
    if all(cell.issued_as or not answers.isdisjoint(cell.ids) for cell in cells):
        return []
    own = [
        recovered
        for recovered in recover(cells, blank)[0]
        if recovered.work and not recovered.issued
    ]
    return [
        SubmittedCell("code" if x.quoted else x.kind, x.work, attachments=x.attachments)
        for x in own
    ]


def _absent_from(notebook: list[SubmittedCell], work: Elsewhere) -> dict[str, list[SubmittedCell]]:
    here = {cell.source for cell in notebook}
    return {path: [x for x in cells if x.source not in here] for path, cells in work.items()}


def _unused(
    paths: list[str], submission: SubmittedFiles, notebooks: Mapping[str, list[SubmittedCell]]
) -> list[str]:
    """The files that no code uses, and so were handed in for a person to read."""
    if not paths:
        return []
    code = "\n".join(x.source for cells in notebooks.values() for x in cells if x.kind == "code")
    mentions = mentions_in(code)
    containers = {
        str(parent) for path in submission.files for parent in PurePosixPath(path).parents
    }
    paths = [path for path in paths if path not in containers]
    return [x for x in paths if not any(map(mentions.include, [x, *earlier_names(x)]))]


def _as_cell(path: str, submission: SubmittedFiles) -> SubmittedCell:
    if path.endswith(".py") and path in submission.files:
        return SubmittedCell("code", submission.files[path][:MAX_QUOTED].decode(errors="replace"))
    return SubmittedCell("markdown", UNSHOWN)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _cells_digest(cells: list[SubmittedCell]) -> bytes:
    return _digest(ascii(_work(cells)).encode())


def _work(cells: list[SubmittedCell]) -> list[tuple[str, str]]:
    return [(cell.kind, cell.source.strip()) for cell in cells if cell.source.strip()]


def _pasted(cells: list[SubmittedCell]) -> list[tuple[str, list[str]]]:
    """Editors break a picture's base 64 into lines in different ways."""
    return [
        (name, sorted("".join(data.split()) for data in forms.values()))
        for cell in cells
        for name, forms in sorted(cell.attachments.items())
    ]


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
    listed = ", ".join(paths[:MAX_LISTED])
    return f"{listed}, ..." if len(paths) > MAX_LISTED else listed
