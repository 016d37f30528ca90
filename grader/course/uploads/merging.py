"""What an upload adds to the work that a student has handed in.

An upload replaces each notebook that it answers, and each other file that it brings anew. All else
stays. One that has notebooks but replaces none is a wrong upload, and changes nothing. One that has
only other files, such as a forgotten module, joins the work if there is any.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import PurePosixPath

from grader.course.uploads.receipts import FileUse, ReceivedFile
from grader.grading.assignment import Assignment
from grader.grading.working_folder import merged_files
from grader.notebooks.cells import FILLED
from grader.sandbox.limits import MB
from grader.store.uploads import free_name, safe_name
from grader.submissions.copies import earlier_names
from grader.submissions.finding import (
    MAX_OTHER_CELLS,
    MAX_OTHER_TEXT,
    FoundNotebooks,
    find_notebooks,
    stamp_of,
)
from grader.submissions.gathering import RECEIPTS, SubmittedFiles
from grader.submissions.mentions import mentions_in
from grader.submissions.reading import (
    MAX_CODE,
    NotANotebook,
    SubmittedCell,
    read_cells,
    text_length,
)
from grader.submissions.recovery import RecoveredCell, defines, recover

MAX_NOTEBOOKS = 50  # that are read in one upload
MAX_BESIDE, MAX_BESIDE_BYTES = 1000, 64 * MB  # other files in a student's work, once unpacked
TOO_MANY = "was not read, as the notebooks before it are too many or hold too much"
NO_ROOM = f"was left out, as your work may hold {MAX_BESIDE} files and {MAX_BESIDE_BYTES // MB} MB"


class Completion(IntEnum):
    BLANK = 0
    TOUCHED = 1  # something was added, but no answer that we can see
    ANSWERED = 2


@dataclass(frozen=True)
class Copy:
    """A file that is one of the assignment's notebooks."""

    path: str
    data: bytes
    completion: Completion


@dataclass(frozen=True)
class Sorted:
    """One upload, or one folder in submitted/."""

    copies: dict[str, list[Copy]] = field(default_factory=dict)  # by notebook, the best first
    beside: dict[str, bytes] = field(default_factory=dict)  # as the notebooks see them
    odd: dict[str, bytes] = field(default_factory=dict)  # notebooks that staff may have to read
    notes: dict[str, ReceivedFile] = field(default_factory=dict)  # by path
    handed_out: frozenset[str] = frozenset()  # which of `beside` came from us

    def completion(self, notebook: str) -> Completion:
        return self.copies[notebook][0].completion if notebook in self.copies else Completion.BLANK

    @property
    def has_work(self) -> bool:
        return any(map(self.completion, self.copies))

    @property
    def is_addition(self) -> bool:
        """Whether it has files of the student's own, and nothing that was meant as a notebook."""
        has_own = any(data for path, data in self.beside.items() if path not in self.handed_out)
        return has_own and all(note.use == "beside" for note in self.notes.values())

    @property
    def has_rivals(self) -> bool:
        """Whether a notebook comes in several copies, of which a digest of the work has one."""
        return any(len(copies) > 1 for copies in self.copies.values())


@dataclass(frozen=True)
class Merged:
    files: dict[str, bytes]  # the folder to grade
    is_taken: bool  # or else it is a wrong upload
    kept: list[str]  # notebooks
    kept_files: list[str]
    missing: list[str]
    received: list[ReceivedFile]


def sort_files(
    submitted: SubmittedFiles,
    assignment: Assignment,
    others: Sequence[set[str]],
    chosen: Sequence[str] = (),
) -> Sorted:
    """`others` has the `texts_of` other assignments' notebooks, and `chosen` staff's picks."""
    files = {path: data for path, data in submitted.files.items() if path not in RECEIPTS}
    zips = {str(parent) for path in files for parent in PurePosixPath(path).parents}
    notes = {x: ReceivedFile(x, "unreadable", problem=why) for x, why in submitted.left_out.items()}
    expected = {f"{name}.ipynb" for name in assignment.issued}
    copies: dict[str, list[Copy]] = {}
    odd: dict[str, bytes] = {}
    read: list[list[SubmittedCell]] = []
    for path, data in files.items():
        if path in zips or path in notes:
            continue
        if not (".ipynb" in path.lower() or data[:10].count(b"{")):
            notes[path] = ReceivedFile(path, "beside")
            continue
        if ".ipynb" in path.lower() and path not in expected and _is_too_much(read):
            notes[path], odd[path] = ReceivedFile(path, "unreadable", problem=TOO_MANY), data
            continue
        found = _find({path: data}, assignment)
        cells = next(iter((*found.notebooks.values(), *found.strays)), None)
        read += [] if cells is None else [cells]
        if found.files:
            notes[path] = ReceivedFile(path, "beside")
        elif cells is None:
            notes[path] = _unread(path, data)
            odd |= {path: data} if notes[path].problem else {}
        elif _is_another_assignments(cells, assignment, others):
            notes[path] = ReceivedFile(path, "foreign")
        elif not found.notebooks:
            notes[path], odd[path] = ReceivedFile(path, "foreign"), data
        else:
            notes[path] = ReceivedFile(path, "unused")
            for name in found.notebooks:
                completion = _completion(recover(cells, assignment.issued[name])[0])
                copies.setdefault(name, []).append(Copy(path, data, completion))
    best = {name: _best(copies[name], name, chosen) for name in copies}
    beside = _beside(files, notes, best, assignment)
    return Sorted(best, beside.files, odd, notes, beside.handed_out)


def merge(upload: Sorted, earlier: Sorted, assignment: Assignment) -> Merged:
    names = list(assignment.issued)
    replaced = [x for x in names if upload.completion(x) >= max(earlier.completion(x), 1)]
    kept = [x for x in names if x not in replaced and earlier.completion(x)]
    missing = [x for x in names if x not in (*replaced, *kept)]
    sources = {x: earlier if x in kept or x not in upload.copies else upload for x in names}
    copies = [(name, copy) for name in names for copy in sources[name].copies.get(name, [])]

    staying = _staying(earlier.beside, upload.beside, copies) if earlier.has_work else {}
    files = _within_limits(staying | upload.beside)
    kept_files, left_out = (
        sorted(staying.keys() & files.keys()),
        upload.beside.keys() - files.keys(),
    )
    for name, copy in copies:
        files[free_name(f"{name}.ipynb", files)] = copy.data
    # The missing work may be in an earlier file that could not be read.
    unread = {x: data for x, data in earlier.odd.items() if data not in upload.odd.values()}
    for path, data in _within_limits((unread if missing else {}) | upload.odd).items():
        files[free_name(safe_name(path).lstrip("."), [*files, *RECEIPTS])] = data

    is_taken = bool(replaced) or (upload.is_addition and earlier.has_work)
    received = _received(upload, replaced, left_out, is_taken=is_taken)
    return Merged(files, is_taken, kept, kept_files, missing, received)


def texts_of(cells: list[SubmittedCell]) -> set[str]:
    return {cell.source.strip() for cell in cells} - {""}


def is_answered(answer: RecoveredCell, cells: list[RecoveredCell]) -> bool:
    """Whether the student filled in this answer cell, or defined its names in one of their own."""
    return bool(answer.work or answer.beside) or _is_defined(answer, cells)


def _is_too_much(notebooks: list[list[SubmittedCell]]) -> bool:
    """Files are read here one by one, so `find_notebooks` cannot keep to its own limits."""
    if len(notebooks) >= MAX_NOTEBOOKS or sum(map(len, notebooks)) >= MAX_OTHER_CELLS:
        return True
    return sum(text_length(cell) for cells in notebooks for cell in cells) >= MAX_OTHER_TEXT


def _staying(
    earlier: Mapping[str, bytes], new: Mapping[str, bytes], copies: list[tuple[str, Copy]]
) -> dict[str, bytes]:
    """The earlier files that no new one replaces.

    `mine (1).py` replaces the `mine.py` that code imports, but `page-2.jpg` joins `page.jpg`.
    """
    if not (earlier and new):
        return dict(earlier)
    code = [x.source for _, copy in copies for x in read_cells(copy.data) if x.kind == "code"]
    modules = b"\n".join(data for x, data in {**earlier, **new}.items() if x.endswith(".py"))
    mentions = mentions_in("\n".join([*code, modules[:MAX_CODE].decode(errors="replace")]))

    def as_code_names_it(path: str) -> str:
        return next(filter(mentions.include, (path, *earlier_names(path))), path)

    renewed = set(map(as_code_names_it, new))
    unrenewed = {x: data for x, data in earlier.items() if as_code_names_it(x) not in renewed}
    return {x: data for x, data in merged_files(unrenewed, new).items() if x not in new}


def _within_limits(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Those that code most likely needs come first: modules, and what is near the notebooks."""
    ranked = sorted(files, key=lambda x: (x.count("/"), not x.endswith(".py"), len(files[x])))
    taken: dict[str, bytes] = {}
    room = MAX_BESIDE_BYTES
    for path in ranked:
        if len(taken) < MAX_BESIDE and len(files[path]) <= room:
            taken[path] = files[path]
            room -= len(files[path])
    return taken


def _is_defined(answer: RecoveredCell, cells: list[RecoveredCell]) -> bool:
    assert answer.issued
    return defines("\n".join(x.work for x in cells if x.kind == "code"), answer.issued)


def _find(files: Mapping[str, bytes], assignment: Assignment) -> FoundNotebooks:
    return find_notebooks(SubmittedFiles(dict(files)), assignment.issued, (), assignment.handout)


def _unread(path: str, data: bytes) -> ReceivedFile:
    try:
        read_cells(data)
    except NotANotebook as cause:
        return ReceivedFile(path, "unreadable", problem=str(cause))
    return ReceivedFile(path, "unused")  # it came with the assignment


def _is_another_assignments(
    cells: list[SubmittedCell], assignment: Assignment, others: Sequence[set[str]]
) -> bool:
    """Two assignments often name their notebooks and cells alike, and may share a question."""
    if stamp := stamp_of(cells):
        return stamp[0] != assignment.name
    texts = texts_of(cells)
    ours = {cell["source"].strip() for blank in assignment.issued.values() for cell in blank}
    return any(len(texts & other) > len(texts & ours) for other in others)


def _completion(cells: list[RecoveredCell]) -> Completion:
    answers = [cell for cell in cells if cell.role in FILLED]
    # A cell that was matched only by its place may be from any notebook.
    if any(x.work and not x.unsure for x in answers) or any(_is_defined(x, cells) for x in answers):
        return Completion.ANSWERED
    if any(cell.work and cell.role in (None, *FILLED) for cell in cells):
        return Completion.TOUCHED if answers else Completion.ANSWERED
    return Completion.BLANK


def _best(copies: list[Copy], notebook: str, chosen: Sequence[str]) -> list[Copy]:
    """All that have work, since staff must choose among those that differ. Or else one blank."""
    copies = [x for x in copies if x.path in chosen] or copies
    worked = [x for x in copies if x.completion]
    copies = [x for x in worked if "-checkpoint." not in x.path] or worked or copies[:1]
    return sorted(copies, key=lambda x: (-x.completion, x.path != f"{notebook}.ipynb"))


def _beside(
    files: Mapping[str, bytes],
    notes: Mapping[str, ReceivedFile],
    copies: Mapping[str, list[Copy]],
    assignment: Assignment,
) -> FoundNotebooks:
    """A zip that holds a notebook is unpacked. Any other stays whole, as code may open it."""
    if not any(note.use == "beside" for note in notes.values()):
        return FoundNotebooks()  # as for most uploads, which are then not read again
    notebooks = {path for path, note in notes.items() if note.use != "beside"} & files.keys()
    unpacked = {str(parent) for path in notebooks for parent in PurePosixPath(path).parents}
    left_out = (notebooks | unpacked) - {best[0].path for best in copies.values()}
    found = _find({x: data for x, data in files.items() if x not in left_out}, assignment)
    own = {x: data for x, data in found.files.items() if x.partition("/")[0] not in RECEIPTS}
    return replace(found, files=own)


def _received(
    upload: Sorted, replaced: list[str], left_out: Set[str], *, is_taken: bool
) -> list[ReceivedFile]:
    """What the student must read comes first, as a receipt lists only so many files."""
    notes = dict(upload.notes)
    for path, note in upload.notes.items():
        # A file beside the notebooks has lost the folders and zips that they were in.
        parts = path.split("/")
        if note.use == "beside" and any("/".join(parts[n:]) in left_out for n in range(len(parts))):
            notes[path] = ReceivedFile(path, "unreadable", problem=NO_ROOM)
    if not is_taken:
        notes |= {x: ReceivedFile(x, "unused") for x in notes if notes[x].use == "beside"}
    for name, copies in upload.copies.items():
        use: FileUse = "notebook" if name in replaced else "blank"
        notes |= {copy.path: ReceivedFile(copy.path, use, name) for copy in copies}
    return sorted(notes.values(), key=lambda note: (not note.notebook, note.use == "beside"))
