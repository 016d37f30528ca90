"""The line that tells a student when a notebook is due."""

import re
from datetime import datetime, time, timedelta

EXTENSIONS = "An extension or a later announcement takes its place."
# Notebooks that differ only in this line are the same notebook to grading.
DUE_LINE = re.compile(rf"\*\*Due \w+ \d+ \w+ \d+ at [^*\n]+\*\* {re.escape(EXTENSIONS)}")


def due_line(due: datetime) -> str:
    """`due` is in the course's time zone. Seconds are dropped, which errs on the early side."""
    return f"**Due {due:%A} {due.day} {due:%B %Y} at {_clock(due)}, {_zone(due)}.** {EXTENSIONS}"


def _clock(due: datetime) -> str:
    """On both clocks, but for the two times at which "12 am" and "12 pm" get mixed up."""
    minute = time(due.hour, due.minute)
    if minute == time(0):
        words = f"the midnight at the end of {due - timedelta(days=1):%A}"
    elif minute == time(12):
        words = "noon"
    elif due.hour == 0:
        words = f"just after the midnight at the end of {due - timedelta(days=1):%A}"
    else:
        words = f"{due.hour % 12 or 12}:{due:%M} {'am' if due.hour < 12 else 'pm'}"
    return f"{due:%H:%M} ({words})"


def _zone(due: datetime) -> str:
    """By its city, as IST and CST each name several zones, and Etc/GMT+5 is behind UTC."""
    digits = f"{due:%z}"
    offset = f"UTC{digits[:3]}:{digits[3:5]}" if due.utcoffset() else "UTC"
    region, _, city = str(due.tzinfo).rpartition("/")
    return offset if region in ("", "Etc") else f"{city.replace('_', ' ')} time ({offset})"
