"""When a submission was handed in: the sheet given as --times, and its timestamp.txt."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from grader import files
from grader.errors import GraderError
from grader.lms.origins import Origin
from grader.lms.owners import find_owners
from grader.lms.roster import ClassSheet, read_class_sheet
from grader.lms.worksheet import draft_notices
from grader.store.attempts import TIMESTAMP, UNDATED
from grader.store.clock import SECRET, Clock
from grader.store.deadlines import parse_time
from grader.store.ids import ById
from grader.store.settings import Settings

_COLUMNS = ("Last modified (submission)", "submitted at", "timestamp", "time")


@dataclass(frozen=True)
class TimeSheet:
    """`by_row` has the times that the sheet gives, under the sheet's own ids."""

    listed: ClassSheet
    by_row: ById[datetime]


@dataclass(frozen=True)
class StatedTimes:
    """A sheet's times for the submissions of one download."""

    times: ById[datetime] = field(default_factory=ById)
    by_moodle: bool = False
    notices: list[str] = field(default_factory=list)


def read_times(path: Path, settings: Settings) -> TimeSheet:
    listed = read_class_sheet(path, settings.encoding)
    if (column := listed.sheet.column(*_COLUMNS)) is None:
        raise GraderError(f"{path} has no column of submission times. Head that column: time.")
    times: ById[datetime] = ById()
    for student, row in listed.rows.items():
        try:
            if row.cells[column].strip() not in ("", "-"):
                times[student] = parse_time(row.cells[column], settings.zone)
        except GraderError as error:
            raise listed.sheet.error(row, str(error)) from error
    return TimeSheet(listed, times)


def match_times(sheet: TimeSheet, origins: Mapping[str, Origin]) -> StatedTimes:
    listed = sheet.listed
    # A sheet without names is staff's own list, and its ids are those of the download's
    # submissions, even where they are teams'.
    ids_alone = listed.system == "plain" and not any(listed.names.values())
    owners = find_owners(listed, origins.keys(), {} if ids_alone else origins)
    stated = StatedTimes(by_moodle=listed.system == "moodle", notices=listed.sheet.notices)
    for submission, students in owners.rows.items():
        if times := [sheet.by_row[student] for student in students if student in sheet.by_row]:
            stated.times[submission] = max(times)
    for submission, why in owners.unknown.items():
        stated.notices.append(f"No time for {submission} from {listed.sheet.path}: {why}.")
    matched = {student for students in owners.rows.values() for student in students}
    if unmatched := [student for student in sheet.by_row if student not in matched]:
        stated.notices.append(
            f"These ids have a time in {listed.sheet.path} but no work in the download, so it is "
            f"not used: {', '.join(unmatched)}."
        )
    stated.notices.extend(draft_notices(listed, owners.rows))
    return stated


def time_of(folder: Path, clock: Clock, zone: ZoneInfo) -> datetime | None:
    """The time in the folder's timestamp.txt, if it has one that can be read."""
    try:
        with (folder / TIMESTAMP).open("rb") as stamp:
            return clock.timestamp(stamp.read(200), zone, submitted=(folder / SECRET).exists())
    except (OSError, GraderError):
        return None


def set_time(folder: Path, time: datetime) -> None:
    # In a folder from `nbgrader submit`, "UTC" can stand for a zone such as UTC+3.
    zone = "+0000" if (folder / SECRET).exists() else "UTC"
    files.write(folder / TIMESTAMP, f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} {zone}")
    (folder / UNDATED).unlink(missing_ok=True)
