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


def summarise(course: "Course", assignment: str, outcomes: Sequence["SummaryLine"]) -> None:
    for x in outcomes:
        if x.before and x.before != (x.status, x.score):
            before, now = _mark_or_status(*x.before), _mark_or_status(x.status, x.score)
            say(f"Moved: {x.student}: {before} -> {now}")
    for cell, count in Counter(cell for x in outcomes for cell in x.reopened).items():
        say(f"Reopened: {cell} has other points now. Check staff's marks on it ({count}).")
    for x in outcomes:
        if x.status != "graded":
            say(f"{x.status.title()}: {x.student}", *(f"  {notice}" for notice in x.notices))
    counts = Counter(x.status for x in outcomes)
    tally = ", ".join(f"{counts[status]} {status}" for status in ("graded", "held", "refused"))
    scores = [x.score for x in outcomes if x.status == "graded"]
    unchanged = sum(not x.fresh for x in outcomes)
    say(
        f"{assignment}: {tally}"
        + (f"; {unchanged} unchanged since the last run" if unchanged else "")
        + (f". Mean automatic mark: {sum(scores) / len(scores):.1f}." if scores else "."),
        f"Results:  {short(course.path('autograded', assignment, '<student>'))}/results.json",
        f"Feedback: {short(course.path('feedback', assignment, '<student>'))}/",
    )
    causes = Counter(cause for x in outcomes if x.status == "held" for cause in x.causes)
    say(*(f"{count} held: {cause}" for cause, count in causes.most_common()))
    if counts["held"]:
        say(f"Decide a held submission with `grader settle {assignment} STUDENT`.")


def _mark_or_status(status: str, score: float) -> str:
    return f"{score:g}" if status == "graded" else status
