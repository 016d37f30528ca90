"""Read a timestamp.txt, which nbgrader's `submit` writes under `Exchange.timezone`."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dateutil import parser, tz
from traitlets.config.loader import Config

from grader.store.deadlines import parse_timestamp

SECRET = "submission_secret.txt"  # only `submit` writes it


@dataclass(frozen=True)
class Clock:
    """The exchange's two settings for time, with nbgrader's defaults."""

    timezone: str = "UTC"
    timestamp_format: str = "%Y-%m-%d %H:%M:%S.%f %Z"

    @classmethod
    def of(cls, config: Config) -> "Clock":
        given = {**config.Exchange, **config.ExchangeSubmit}
        return cls(**{key: given[key] for key in ("timezone", "timestamp_format") if key in given})

    @property
    def label(self) -> str:
        """Changes with the settings, and is empty for the defaults."""
        return "" if self == Clock() else repr(self)

    def timestamp(self, content: bytes, zone: ZoneInfo, *, submitted: bool) -> datetime:
        """The moment in a timestamp.txt, whoever wrote it. `zone` is the course's. May raise."""
        stamp = content[:200].decode(errors="replace")
        return self.read(stamp, submitted=submitted) or parse_timestamp(stamp, zone)

    def read(self, stamp: str, *, submitted: bool = True) -> datetime | None:
        """The moment at which this clock writes `stamp`, if there is one.

        IST is India, Ireland or Israel, so only the setting says what an abbreviation means.
        `submitted` is whether the stamp surely comes from `submit`. If not, it must name its zone,
        and not as "UTC", which is also what `submit` writes for the zone "UTC+3".
        """
        stamp, zone = stamp.strip(), tz.gettz(self.timezone)
        names_zone = "%Z" in self.timestamp_format and not stamp.endswith("UTC")
        if zone is None or not self.label or not (submitted or names_zone):
            return None
        formats = (self.timestamp_format, self.timestamp_format.replace(".%f", ""))
        for day_first in (False, True):
            with suppress(ValueError, OverflowError):
                wall: datetime = parser.parse(stamp, ignoretz=True, dayfirst=day_first)
                for local in (wall.replace(tzinfo=zone, fold=fold) for fold in (0, 1)):
                    if stamp in map(local.strftime, formats):
                        return local.astimezone(UTC)
        return None
