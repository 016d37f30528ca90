"""The points that stand now. While an entry waits, what staff gave was for an earlier answer."""

from collections.abc import Iterable

from grader.judge.results import AdjustedResult, Entry


def earned(entries: Iterable[Entry]) -> float:
    return float(sum((entry.auto or 0) if entry.waiting else entry.score for entry in entries))


def pending(entries: Iterable[Entry]) -> float:
    """The most that the entries still to be marked are worth."""
    return float(sum(entry.max_score for entry in entries if entry.waiting))


def total_so_far(adjusted: AdjustedResult) -> float:
    return round(max(0.0, earned(adjusted.entries.values()) - sum(adjusted.penalties.values())), 6)
