"""Reading dates and times without guessing, and course.toml's late policy."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

from grader.errors import GraderError

_SECONDS_A_DAY = 24 * 60 * 60
_LONGEST_DAYS = 3650  # keeps a tiny daily penalty within the calendar
_DAY_CLOCK_ZONE = re.compile(
    r"""(?P<day>.+?) (?:,?\ (?:at\ )?|T)
        (?P<clock>\d\d?:\d\d (?::\d\d(?:\.\d+)?)? (?:\ ?[ap]m\b)?)
        \ ?(?P<zone>.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?", re.IGNORECASE)
_ZIP_COLLECT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{6})?")
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_WEEKDAYS = ("", "%A ", "%a ")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p")
_ADVICE = 'Write it as "2027-03-01 23:59", with a zone such as Europe/Berlin or +01:00 if needed.'


@dataclass(frozen=True)
class Deadline:
    """When an assignment is due, and what each started day after the grace period costs."""

    due: datetime | None = None
    percent_per_day: float = 0
    grace_minutes: float = 0
    extensions: Mapping[str, datetime] = field(default_factory=dict)

    def share_lost(self, seconds_late: float) -> float:
        """The share of the marks that this much lateness costs, from 0 to 1."""
        beyond_grace = max(0.0, seconds_late - 60 * self.grace_minutes)
        return min(1.0, math.ceil(beyond_grace / _SECONDS_A_DAY) * self.percent_per_day / 100)

    @property
    def grace(self) -> timedelta:
        return timedelta(minutes=self.grace_minutes)

    @property
    def days_worth_marks(self) -> int:
        """How many days after the grace period cost something, and still leave something."""
        days = math.ceil(100 / self.percent_per_day) - 1 if self.percent_per_day else 0
        return min(days, _LONGEST_DAYS)


def parse_zone(name: str) -> ZoneInfo:
    """The zone of this name in the IANA database, in any letter case."""
    if name == "UTC":
        return ZoneInfo(name)
    known = {key.lower(): key for key in available_timezones()}
    if name.lower() in known:
        return ZoneInfo(known[name.lower()])
    near = [key for key in known if key.endswith(f"/{name.lower()}")]
    near += get_close_matches(name.lower(), known, n=1, cutoff=0.8)
    fix = f"Did you mean {known[near[0]]}?" if near else "Use a name such as Europe/Berlin."
    raise GraderError(f"{name!r} is not a known time zone. {fix}")


def parse_time(value: str | date, zone: ZoneInfo, *, start: bool = False) -> datetime:
    """The moment that `value` names. `zone` applies if it names none.

    A bare date is the end of that day, or with `start` its beginning.

    The result is in UTC, because Python subtracts two times of one zone by their clock faces,
    which is an hour out across a change to summer time.
    """
    text = " ".join(str(value).removeprefix("\ufeff").split())
    try:
        if parts := _DAY_CLOCK_ZONE.fullmatch(text):
            wall = datetime.combine(_day(parts["day"], text), _clock(parts["clock"], text))
            return _placed(wall, parts["zone"], zone).astimezone(UTC)
        if start:
            return datetime.combine(_day(text, text), time.min, zone).astimezone(UTC)
        midnight = datetime.combine(_day(text, text) + timedelta(days=1), time.min, zone)
        return midnight.astimezone(UTC) - timedelta.resolution
    except OverflowError as error:
        raise GraderError(f"{text!r} is outside the calendar. {_ADVICE}") from error


def parse_timestamp(content: str, zone: ZoneInfo) -> datetime:
    """The moment in a timestamp.txt, given whole and unstripped.

    nbgrader's exchange and our import name a zone. `nbgrader zip_collect` names none and means UTC,
    so text in exactly its form, which has no line end, is UTC. What a person typed is in `zone`.
    """
    return parse_time(content, ZoneInfo("UTC") if _ZIP_COLLECT.fullmatch(content) else zone)


def _readings(text: str, patterns: tuple[str, ...]) -> Iterator[datetime]:
    for pattern in patterns:
        with suppress(ValueError):
            yield datetime.strptime(text, pattern)


def _day(part: str, text: str) -> date:
    patterns = tuple(weekday + day for weekday in _WEEKDAYS for day in _DAYS)
    days = sorted({found.date() for found in _readings(re.sub(r"[-/., ]+", " ", part), patterns)})
    if not days:
        raise GraderError(f"{text!r} is not a date and time. {_ADVICE}")
    if len(days) > 1:
        raise GraderError(f"{text!r} is ambiguous. Write the date as {days[0]} or {days[1]}.")
    return days[0]


def _clock(part: str, text: str) -> time:
    for found in _readings(part.replace(" ", ""), _CLOCKS):
        return found.time()
    raise GraderError(f"{text!r} has no valid time of day. {_ADVICE}")


def _placed(wall: datetime, name: str, course: ZoneInfo) -> datetime:
    """The one moment at which a clock in the zone `name`, or else the course's, shows `wall`."""
    for fold in (0, 1):
        if (local := wall.replace(tzinfo=course, fold=fold)).tzname() == name.upper():
            return local
    zone = _named_zone(name, course) if name else course
    first, second = wall.replace(tzinfo=zone), wall.replace(tzinfo=zone, fold=1)
    if first.timestamp() > second.timestamp():
        raise GraderError(f"The clocks in {zone} skip {wall}. Choose another time.")
    if first.timestamp() < second.timestamp():
        raise GraderError(f"The clocks in {zone} show {wall} twice. Write {first} or {second}.")
    return first


def _named_zone(name: str, course: ZoneInfo) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if "/" in name:
        return parse_zone(name)
    # CST is Chicago, Havana and Shanghai, and people write EST in July.
    raise GraderError(
        f"{name!r} is not a time zone that {course} uses on that date, and abbreviations are "
        "ambiguous. Use a name such as America/New_York or an offset such as -05:00."
    )
