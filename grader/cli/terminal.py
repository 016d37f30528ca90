"""What commands print. Ids, file names and notices come from students, so they stay text."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from grader.course.recording import SummaryLine
    from grader.store.folder import Course

AssignmentName = Annotated[
    str, typer.Argument(metavar="ASSIGNMENT", callback=lambda x: x.rstrip("/"))
]


def here() -> "Course":
    from grader.store.folder import Course

    return Course(Path.cwd())


def printable(text: str) -> str:
    return "".join(x if x.isprintable() or x == "\n" else ascii(x)[1:-1] for x in text)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """A bar on a terminal, and nothing in a log."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = [*Progress.get_default_columns(), *[MofNCompleteColumn()] * bool(total)]
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def summarise(course: "Course", assignment: str, lines: Sequence["SummaryLine"]) -> None:
    """What a run of `autograde` did."""
    _say_changes(lines)
    for line in lines:
        if line.status != "graded":
            say(f"{line.status.title()}: {line.student}")
            say(*(f"  {notice}" for notice in line.notices))
    say(
        f"{assignment}: {_totals(lines)}",
        f"Results:  {short(course.path('autograded', assignment, '<student>'))}/results.json",
        f"Feedback: {short(course.path('feedback', assignment, '<student>'))}/",
    )
    held = [line for line in lines if line.status == "held"]
    for cause, count in Counter(cause for line in held for cause in line.causes).most_common():
        say(f"{count} held: {cause}")
    if held:
        say(f"Decide a held submission with `grader settle {assignment} STUDENT`.")


def _say_changes(lines: Sequence["SummaryLine"]) -> None:
    for line in lines:
        if line.penalties:
            old, new = line.penalties
            say(f"Moved: {line.student}: late penalty {old:g} -> {new:g}")
    for line in lines:
        if line.before and line.before != (line.status, line.score):
            before, now = _mark_or_status(*line.before), _mark_or_status(line.status, line.score)
            say(f"Moved: {line.student}: {before} -> {now}")
    for cell, count in Counter(cell for line in lines for cell in line.reopened).items():
        say(f"Reopened: {cell} has other points now. Check staff's marks on it ({count}).")


def _totals(lines: Sequence["SummaryLine"]) -> str:
    counts = Counter(line.status for line in lines)
    text = ", ".join(f"{counts[status]} {status}" for status in ("graded", "held", "refused"))
    if unchanged := sum(not line.fresh for line in lines):
        text += f"; {unchanged} unchanged since the last run"
    if scores := [line.score for line in lines if line.status == "graded"]:
        text += f". Mean automatic mark: {sum(scores) / len(scores):.1f}"
    return f"{text}."


def _mark_or_status(status: str, score: float) -> str:
    return f"{score:g}" if status == "graded" else status
