"""Move uploads into submitted/ and attempts/. No student code runs. Hold the course's lock."""

import glob
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from grader.course.intake import Intake
from grader.course.uploads.merging import Sorted, merge, sort_files, texts_of
from grader.course.uploads.receipts import Receipt
from grader.grading.assignment import Assignment
from grader.store.attempts import TIMESTAMP, Attempts
from grader.store.results import ResultStore
from grader.store.uploads import Upload, sync_folders, write_folder
from grader.submissions.finding import FoundNotebooks, find_notebooks
from grader.submissions.gathering import SubmittedFiles, gather
from grader.submissions.reading import NotANotebook, read_cells

MAX_LISTED = 200  # files on a receipt. A zip may hold thousands
TOGETHER = timedelta(minutes=1)  # uploads that arrive this close may be stored in either order


@dataclass(frozen=True)
class Filing:
    """What became of an upload."""

    receipt: Receipt  # still without what only grading finds
    content: str = ""  # the digest of the work that it made current, if it counts
    size: int = 0  # in bytes, of the folder that was made for it

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(Receipt.from_json(stored["receipt"]), stored["content"], stored["size"])


@dataclass(frozen=True)
class _Current:
    """The work that a student has in submitted/."""

    files: Sorted
    content: str = ""
    time: datetime | None = None
    is_own: bool = False  # whether it has work, and that is on the student's own variant


class Filer:
    def __init__(self, store: ResultStore, assignment: Assignment, intake: Intake) -> None:
        self._store, self._course = store, store.course
        self._assignment, self._intake = assignment, intake

    def file_uploads(self, student: str) -> None:
        """Those that are waiting, in their order."""
        for upload in self._course.uploads.without("filing", self._assignment.name, student):
            self.file(student, upload)

    def file(self, student: str, upload: Upload) -> None:
        """The student's oldest upload that waits. After a kill, this carries on where it was."""
        name = self._assignment.name
        place = Attempts(
            self._course.path("submitted", name, student),
            self._course.root / "attempts" / student / name,
        )
        draft = place.current.with_name(f".{place.current.name}.uploading")
        # Once the earlier work has been moved away, only the plan's draft has what stays of it.
        if not upload.has("plan") or (draft.exists() and place.current.exists()):
            upload.forget("plan")
            filing, files, time = self._plan(student, upload, place.current)
            stamp = f"{time:%Y-%m-%d %H:%M:%S.%f} UTC\n"
            write_folder(draft, files | {TIMESTAMP: stamp.encode()})
            sync_folders(draft.parent, up_to=self._course.root)  # a plan with no draft is done
            upload.write("plan", asdict(replace(filing, size=sum(map(len, files.values())))))
        if draft.exists():
            outcome = Filing.from_json(upload.read("plan")).receipt.outcome
            # With no other work there, staff must see that something was handed in.
            if outcome == "counts" or not place.current.exists():
                place.make_current(draft)
            elif not place.is_current(draft):
                place.keep_as_earlier(draft)
            shutil.rmtree(draft, ignore_errors=True)
        for folder in (draft.parent, place.earlier):
            sync_folders(folder, up_to=self._course.root)
        upload.rename("plan", "filing")

    def _plan(
        self, student: str, upload: Upload, folder: Path
    ) -> tuple[Filing, dict[str, bytes], datetime]:
        """What becomes of the upload, with the files to keep for it and their time."""
        current = self._current(student, folder)
        brought = sort_files(gather(upload.files), self._assignment, self._other_assignments)
        merged = merge(brought, current.files, self._assignment)
        receipt = Receipt("no_work", tuple(merged.received[:MAX_LISTED]))
        if not merged.is_taken:
            return Filing(receipt), upload.contents(), upload.arrived

        found = self._find(SubmittedFiles(merged.files))
        content = found.content
        is_same = content == current.content and not (
            brought.has_rivals or current.files.has_rivals
        )
        # New work is no older than the work that it is merged with.
        later = current.time if current.files.has_work and not is_same else None
        arrived = max(upload.arrived, later or upload.arrived)
        time = self._time_for(student, content, arrived)
        seconds, share = self._lateness(student, time)
        _, share_now = self._lateness(student, current.time)
        counting = replace(
            receipt,
            outcome="counts",
            kept=tuple(merged.kept),
            kept_files=tuple(merged.kept_files[:MAX_LISTED]),
            missing=tuple(merged.missing),
            time=time,
            seconds_late=seconds,
            share_lost=share,
        )
        costs_more = current.files.has_work and share > share_now
        not_own = current.is_own and not self._is_own(student, found)
        needs_confirming = (costs_more and not upload.accepts_penalty) or (
            not_own and not self._confirms_variant(student, upload)
        )
        if is_same and time >= (current.time or time):
            filing = Filing(replace(counting, outcome="unchanged", time=current.time), content)
        elif arrived - upload.arrived > TOGETHER:
            filing = Filing(replace(receipt, outcome="superseded"))
        elif needs_confirming:
            late = replace(receipt, outcome="unconfirmed", seconds_late=seconds, share_lost=share)
            filing = Filing(replace(late, costs_more=costs_more, not_own=not_own))
        else:
            return Filing(counting, content), merged.files, time
        return filing, upload.contents(), upload.arrived

    def _current(self, student: str, folder: Path) -> _Current:
        if not folder.exists():
            return _Current(Sorted())
        submitted = gather(folder)
        chosen = self._store.decision(student, submitted).orders.get("files", ())
        own = self._intake.links.without(student, submitted)
        found = self._find(own, chosen)
        files = sort_files(own, self._assignment, self._other_assignments, chosen)
        time = self._intake.time_of(student, submitted, found.content).moment
        return _Current(files, found.content, time, files.has_work and self._is_own(student, found))

    def _find(self, submitted: SubmittedFiles, chosen: tuple[str, ...] = ()) -> FoundNotebooks:
        return find_notebooks(submitted, self._assignment.issued, chosen, self._assignment.handout)

    def _is_own(self, student: str, found: FoundNotebooks) -> bool:
        return not self._assignment.choose_variants(student, found.notebooks, None).problems

    def _confirms_variant(self, student: str, upload: Upload) -> bool:
        """Whether `Uploads.confirm` made it, from one whose receipt warned of another variant."""
        return any(
            earlier.arrived == upload.arrived
            and earlier.has("filing")
            and Filing.from_json(earlier.read("filing")).receipt.not_own
            and earlier.contents() == upload.contents()
            for earlier in self._course.uploads.of(self._assignment.name, student)
        )

    def _time_for(self, student: str, content: str, arrived: datetime) -> datetime:
        """Going back to the work that counted at the deadline is not late.

        Going back to any other attempt is, or a student could choose among them afterwards.
        """
        for upload in reversed(self._course.uploads.of(self._assignment.name, student)):
            filing = Filing.from_json(upload.read("filing")) if upload.has("filing") else None
            if filing and (time := filing.receipt.time) and not self._lateness(student, time)[1]:
                return min(time, arrived) if filing.content == content else arrived
        return arrived

    def _lateness(self, student: str, time: datetime | None) -> tuple[float, float]:
        """The seconds, and the share of the marks that is lost."""
        with self._store.tables.transaction():
            return self._store.gradebook.lateness_of(student, time)

    @cached_property
    def _other_assignments(self) -> list[set[str]]:
        """The texts in each of their released notebooks."""
        pattern = glob.escape(str(self._course.path("release", "\0"))).replace("\0", "*")
        own = self._course.path("release", self._assignment.name)
        texts = []
        for path in map(Path, glob.glob(f"{pattern}/*.ipynb")):  # noqa: PTH207
            with suppress(OSError, NotANotebook):
                texts += [texts_of(read_cells(path.read_bytes()))] if path.parent != own else []
        return texts
