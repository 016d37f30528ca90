"""What an upload adds to the work that a student has handed in.

An upload replaces each notebook that it answers, and each other file that it brings anew. All else
stays. One that replaces no notebook changes nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import PurePosixPath

from grader.course.uploads.receipts import FileUse, ReceivedFile
from grader.grading.assignment import Assignment
from grader.notebooks.cells import FILLED
from grader.store.uploads import free_name
from grader.submissions.copies import earlier_names
from grader.submissions.finding import FoundNotebooks, find_notebooks, stamp_of
from grader.submissions.gathering import RECEIPTS, SubmittedFiles
from grader.submissions.reading import NotANotebook, SubmittedCell, read_cells
from grader.submissions.recovery import RecoveredCell, defines, recover

MAX_NOTEBOOKS = 50  # that are read in one upload
TOO_MANY = f"was not read, as it comes after {MAX_NOTEBOOKS} other notebooks"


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

    def completion(self, notebook: str) -> Completion:
        return self.copies[notebook][0].completion if notebook in self.copies else Completion.BLANK

    @property
    def has_work(self) -> bool:
        return any(map(self.completion, self.copies))

    @property
    def has_rivals(self) -> bool:
        """Whether a notebook comes in several copies, of which a digest of the work has one."""
        return any(len(copies) > 1 for copies in self.copies.values())


@dataclass(frozen=True)
class Merged:
    files: dict[str, bytes]  # the folder to grade
    replaced: list[str]  # notebooks
    kept: list[str]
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
    copies: dict[str, list[Copy]] = {}
    odd, read = {}, 0
    for path, data in files.items():
        if path in zips or path in notes:
            continue
        if not (".ipynb" in path.lower() or data[:10].count(b"{")):
            notes[path] = ReceivedFile(path, "beside")
            continue
        if read >= MAX_NOTEBOOKS and ".ipynb" in path.lower():
            notes[path], odd[path] = ReceivedFile(path, "unreadable", problem=TOO_MANY), data
            continue
        found = _find({path: data}, assignment)
        cells = next(iter((*found.notebooks.values(), *found.strays)), None)
        read += cells is not None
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
    return Sorted(best, _beside(files, notes, best, assignment), odd, notes)


def merge(upload: Sorted, earlier: Sorted, assignment: Assignment) -> Merged:
    names = list(assignment.issued)
    replaced = [x for x in names if upload.completion(x) >= max(earlier.completion(x), 1)]
    kept = [x for x in names if x not in replaced and earlier.completion(x)]
    renewed = {name for path in upload.beside for name in (path, *earlier_names(path))}
    renewed |= {str(parent) for path in upload.beside for parent in PurePosixPath(path).parents}
    kept_files = {
        path: data
        for path, data in (earlier.beside.items() if earlier.has_work else ())
        if path not in renewed
        and upload.beside.keys().isdisjoint(map(str, PurePosixPath(path).parents))
    }
    files = kept_files | upload.beside
    for name in names:
        source = earlier if name in kept or name not in upload.copies else upload
        for copy in source.copies.get(name, []):
            files[free_name(f"{name}.ipynb", files)] = copy.data
    for path, data in upload.odd.items():
        reserved = [*files, *RECEIPTS, *(f"{name}.ipynb" for name in kept)]
        files[free_name(PurePosixPath(path).name[-60:].lstrip("."), reserved)] = data
    missing = [x for x in names if x not in (*replaced, *kept)]
    return Merged(files, replaced, kept, sorted(kept_files), missing, _received(upload, replaced))


def texts_of(cells: list[SubmittedCell]) -> set[str]:
    return {cell.source.strip() for cell in cells} - {""}


def is_answered(answer: RecoveredCell, cells: list[RecoveredCell]) -> bool:
    """Whether the student filled in this answer cell, or defined its names in one of their own."""
    return bool(answer.work or answer.beside) or _is_defined(answer, cells)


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
) -> dict[str, bytes]:
    """A zip that holds a notebook is unpacked. Any other stays whole, as code may open it."""
    if not any(note.use == "beside" for note in notes.values()):
        return {}  # as for most uploads, which are then not read again
    notebooks = {path for path, note in notes.items() if note.use != "beside"} & files.keys()
    unpacked = {str(parent) for path in notebooks for parent in PurePosixPath(path).parents}
    left_out = (notebooks | unpacked) - {best[0].path for best in copies.values()}
    found = _find({x: data for x, data in files.items() if x not in left_out}, assignment)
    return {x: data for x, data in found.files.items() if x.partition("/")[0] not in RECEIPTS}


def _received(upload: Sorted, replaced: list[str]) -> list[ReceivedFile]:
    notes = dict(upload.notes)
    if not replaced:
        notes |= {x: ReceivedFile(x, "unused") for x in notes if notes[x].use == "beside"}
    for name, copies in upload.copies.items():
        use: FileUse = "notebook" if name in replaced else "blank"
        notes |= {copy.path: ReceivedFile(copy.path, use, name) for copy in copies}
    return list(notes.values())
