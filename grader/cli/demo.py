"""`grader demo`: the whole product at work on a simulated class."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.site import LOCAL, Port, serve_until_stopped
from grader.cli.terminal import progress, say, short, summarise

if TYPE_CHECKING:
    from grader.store.folder import Course

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then run the course's site.")] = False,
    port: Port = 0,
) -> None:
    """Grade a simulated class of 30 in a scratch course."""
    if serve:
        _serve_a_class(folder, port)
    else:
        _grade_a_class(folder, for_site=False)


def _serve_a_class(folder: Path | None, port: int) -> None:
    from grader.course.demo import demo_links
    from grader.web.server import address_of, listen

    with listen(LOCAL, port) as listener:
        course, assignment = _grade_a_class(folder, for_site=True)
        student, staff = demo_links(course, assignment, address_of(listener))
        notes = [
            "",
            f"A student's link: {student}",
            f"A staff link:     {staff}",
            f"To show full feedback, run `grader feedback {assignment} --release` in the course.",
        ]
        serve_until_stopped(course.root, listener, notes)


def _grade_a_class(folder: Path | None, *, for_site: bool) -> tuple["Course", str]:
    from grader.course.autograde import Options, autograde
    from grader.course.demo import automatic_points, demo_course
    from grader.course.report import write_report
    from grader.sandbox.host import why_unconfined

    with progress("Building a course and simulating a class"):
        course, assignment = demo_course(folder, for_site=for_site)
    if reason := why_unconfined():
        say(f"{reason} The demo runs only its own code, so it goes on without.")
    students = course.submitters(assignment)
    with progress("Grading", len(students)) as advance:
        lines = autograde(course, assignment, students, Options(confine=not reason), advance)
    for student, (earned, most) in automatic_points(course, assignment).items():
        say(f"{student:<24} {earned:5g} of {most:g} automatic points")
    summarise(course, assignment, lines)
    say(f"Report:   {short(write_report(course, assignment))}")
    return course, assignment
