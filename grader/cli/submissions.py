"""Commands for what students hand in: from importing it to exporting its marks."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.terminal import AssignmentName, here, progress, say, short, summarise

app = typer.Typer()

Sandbox = Annotated[
    bool, typer.Option(help="Confine student code. Without, it can do all you can.")
]


class WhichVariant(StrEnum):
    own = "own"
    carried = "carried"


@app.command("import")
def import_command(
    assignment: AssignmentName,
    file: Path,
    times: Annotated[Path | None, typer.Option(help="A Moodle worksheet, or id and time.")] = None,
    on_time: Annotated[bool, typer.Option("--on-time", help="Undated work is on time.")] = False,
) -> None:
    """Copy a Canvas, Moodle or plain download into submitted/."""
    from grader.course.importing import import_submissions

    imported = import_submissions(here(), assignment, file, times=times, on_time=on_time)
    new, updated, unchanged = len(imported.new), len(imported.updated), len(imported.unchanged)
    say(*imported.notices, f"{new} new, {updated} updated, {unchanged} unchanged.")
    if imported.undated:
        say(
            f"The late policy needs to know when these were handed in, so they will be held: "
            f"{', '.join(imported.undated)}.",
            "Import again with --times SHEET or --on-time, or give each time to `grader settle`.",
        )


@app.command("autograde")
def autograde_command(
    assignment: AssignmentName,
    jobs: Annotated[int | None, typer.Option(min=1, help="Workers. Default: one a core.")] = None,
    student: Annotated[list[str] | None, typer.Option(help="Only this id; may repeat.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Run unchanged work again too.")] = False,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    sandbox: Sandbox = True,
) -> None:
    """Grade submitted/, and write results, gradebook and feedback."""
    from grader.course.autograde import Options, autograde
    from grader.course.plugin_lines import add_newer_lines
    from grader.course.site.set_aside import waiting_for_staff

    course = here()
    if kept := sorted({x.student for x in waiting_for_staff(course, assignment)}):
        say(f"The site's staff page has uploads that were set aside, from: {', '.join(kept)}.")
    students = course.submitters(assignment, student or [])
    course.prepare_to_write()
    add_newer_lines(course)
    options = Options(jobs, force, scheduler, sandbox)
    try:
        with progress("Grading", len(students)) as advance:
            lines = autograde(course, assignment, students, options, advance)
    except KeyboardInterrupt:
        say("Stopped. The marks so far are kept. Run this again to go on.")
        raise
    summarise(course, assignment, lines)
    if not student and (idle := course.unused_extensions(assignment)):
        say(f"No work yet from these ids, which have extensions in course.toml: {', '.join(idle)}.")


@app.command()
def settle(
    assignment: AssignmentName,
    student: str,
    variant: Annotated[
        WhichVariant | None, typer.Option(help="The numbers to mark against.")
    ] = None,
    file: Annotated[list[str] | None, typer.Option(help="The candidate file to grade.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Let the marks stand.")] = False,
    handed_in: Annotated[str | None, typer.Option(help="When the work was handed in.")] = None,
    on_time: Annotated[bool, typer.Option("--on-time", help="Count it as on time.")] = False,
    sandbox: Sandbox = True,
) -> None:
    """Decide a held submission."""
    from grader.course.settle import settle_submission

    line = settle_submission(
        here(),
        assignment,
        student,
        variant=variant,
        files=file or (),
        accept=accept,
        handed_in=handed_in,
        on_time=on_time,
        confine=sandbox,
    )
    say(f"{line.student} is {line.status}, with {line.score:g} automatic points.", *line.notices)
    if line.penalties:
        say(f"The late penalty is now {line.penalties[1]:g}.")
    if line.status == "held":
        say("Decide with --variant own|carried, --file NAME, --handed-in TIME or --accept.")


@app.command()
def feedback(
    assignment: AssignmentName,
    solutions: Annotated[bool | None, typer.Option(help="Release or withdraw the answers.")] = None,
    release: Annotated[
        bool | None, typer.Option(help="Show the pages on the site, or stop showing them.")
    ] = None,
) -> None:
    """Write the feedback pages again, with staff's marks and comments."""
    from grader.course.feedback import write_feedback
    from grader.store.results import ResultStore

    course = here()
    with course.locked():
        store = ResultStore(course, assignment)
        with progress("Writing feedback", len(store.ledger)) as advance:
            summary = write_feedback(
                store, store.ledger, release_solutions=solutions, release=release, advance=advance
            )
    for student in summary.ungraded:
        say(f"No page written for {student}. {store.ungraded}")
    nobody_is_due = 0 < summary.written <= len(summary.not_yet_due)
    answers = "with" if summary.with_solutions and not nobody_is_due else "without"
    say(f"Wrote feedback for {summary.written} students, {answers} solutions.")
    if summary.not_yet_due:
        say(
            f"No solutions yet for {', '.join(summary.not_yet_due)}: they can still hand in. "
            "Run this again after their due date and grace period."
        )
    listed = course.settings.assignments.get(assignment)
    if summary.on_site and not (listed and listed.opens):
        say(f"The site will show these pages once course.toml gives {assignment} an `opens` date.")
    elif summary.on_site:
        say("Students can see their pages on the site, which takes no more late work.")
    elif release is False:
        say("The site no longer shows these pages. Those who saw theirs cannot hand in again.")


@app.command()
def report(assignment: AssignmentName) -> None:
    """Write a page and CSV files on how the class did."""
    from grader.course.report import write_report

    say(f"Report:   {short(write_report(here(), assignment))}")


@app.command()
def export(
    assignment: AssignmentName,
    into: Annotated[Path | None, typer.Option(help="A Canvas export or Moodle worksheet.")] = None,
    column: Annotated[str | None, typer.Option(help="The column of that sheet to fill.")] = None,
    output: Annotated[Path | None, typer.Option(help="The file to write.")] = None,
    feedback: Annotated[
        bool, typer.Option("--feedback", help="Also zip the feedback pages, for Moodle.")
    ] = False,
) -> None:
    """Write the marks as CSV, or fill in an LMS's own sheet."""
    from grader.course.export import export_marks
    from grader.store.results import MISSING

    summary = export_marks(
        here(), assignment, into=into, column=column, output=output, feedback=feedback
    )
    for student, reason in summary.marks.blank.items():
        say(f"Left blank: {student} ({reason})")
    if summary.stale:
        say(
            f"For {len(summary.stale)} of those, the work, the course or the software is newer "
            f"than the marks. Run `grader autograde {assignment}`."
        )
    if summary.missing:
        say(f"Missing: {', '.join(summary.missing)}. {MISSING}")
    say(*summary.marks.notices, f"Wrote {short(summary.sheet)}.")
    if summary.archive:
        say(
            f"Wrote {short(summary.archive)}, with feedback on {len(summary.marks.for_moodle)} "
            "submissions. Upload it after the marks, or Moodle will take the sheet for out of date."
        )
    elif feedback:
        say("There is no feedback to upload yet, so no zip was written.")
