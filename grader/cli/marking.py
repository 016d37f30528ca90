"""Commands for marking work."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader import files
from grader.cli.terminal import AssignmentName, here, progress, say, short, summarise
from grader.errors import GraderError
from grader.store.ids import id_set

if TYPE_CHECKING:
    from grader.store.folder import Course

app = typer.Typer()

Sandbox = Annotated[
    bool, typer.Option(help="Confine student code. Without, it can do all you can.")
]


class Version(StrEnum):
    own = "own"
    carried = "carried"


@app.command("import")
def import_(
    assignment: AssignmentName,
    file: Path,
    times: Annotated[Path | None, typer.Option(help="A Moodle worksheet, or id and time.")] = None,
    on_time: Annotated[bool, typer.Option("--on-time", help="Undated work is on time.")] = False,
) -> None:
    """Copy a Canvas, Moodle or plain download into submitted/."""
    from grader.lms.downloads import import_download
    from grader.store.gradebook.late import Lateness
    from grader.store.gradebook.marks import Gradebook, enrol
    from grader.store.gradebook.tables import Tables
    from grader.store.results import ResultStore

    course = here()
    with course.locked():
        tables = Tables(course.db_url)
        with tables.transaction():
            if course.is_generated(assignment) and not tables.select("assignment", name=assignment):
                lateness = Lateness(course, {"name": assignment, "duedate": None})
            else:
                lateness = Gradebook(course, tables, assignment).lateness  # refuses a misspelt name
        imported = import_download(course, assignment, file, times=times, on_time=on_time)
        enrol(tables, imported.names)
        # Graded work keeps the first time that it had, unless staff decide otherwise.
        if graded := imported.corrected.keys() & course.students("autograded", assignment):
            intake = ResultStore(course, assignment, tables)
            for student in sorted(graded):
                intake.settle(student, {"handed_in": imported.corrected[student].isoformat()})
    counts = len(imported.new), len(imported.updated), len(imported.unchanged)
    say(*imported.notices, "{} new, {} updated, {} unchanged.".format(*counts))
    if imported.undated and lateness.matters:
        say(
            f"The late policy needs to know when these were handed in, so they will be held: "
            f"{', '.join(imported.undated)}.",
            "Import again with --times SHEET or --on-time, or give each time to `grader settle`.",
        )


@app.command()
def autograde(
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

    course = here()
    students = _handed_in(course, assignment, student or [])
    add_newer_lines(course)
    options = Options(jobs, force, scheduler, sandbox)
    try:
        with progress("Grading", len(students)) as advance:
            outcomes = autograde(course, assignment, students, options, advance)
    except KeyboardInterrupt:
        say("Stopped. The marks so far are kept. Run this again to go on.")
        raise
    for x in outcomes:
        if x.penalties:
            say("Moved: {}: late penalty {:g} -> {:g}".format(x.student, *x.penalties))
    summarise(course, assignment, outcomes)
    handed_in = id_set(students)
    idle = sorted(x for x in course.deadline(assignment).extensions if x not in handed_in)
    if idle and not student:
        say(f"No work yet from these ids, which have extensions in course.toml: {', '.join(idle)}.")


@app.command()
def settle(
    assignment: AssignmentName,
    student: str,
    variant: Annotated[Version | None, typer.Option(help="The numbers to mark against.")] = None,
    file: Annotated[list[str] | None, typer.Option(help="The candidate file to grade.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Let the marks stand.")] = False,
    handed_in: Annotated[str | None, typer.Option(help="When the work was handed in.")] = None,
    on_time: Annotated[bool, typer.Option("--on-time", help="Count it as on time.")] = False,
    sandbox: Sandbox = True,
) -> None:
    """Decide a held submission."""
    from grader.course.autograde import Options, autograde
    from grader.store.deadlines import parse_time
    from grader.store.results import ResultStore

    course = here()
    students = _handed_in(course, assignment, [student])
    [student] = students
    if handed_in and on_time:
        raise GraderError("Give --handed-in or --on-time, not both.")
    given = {"variant": variant, "files": file, "accept": accept}
    ruling: dict[str, object] = {key: value for key, value in given.items() if value}
    if handed_in or on_time:
        ruling["handed_in"] = handed_in and parse_time(handed_in, course.settings.zone).isoformat()
    with course.locked():
        if ruling:
            ResultStore(course, assignment).settle(student, ruling)
        options = Options(jobs=1, confine=sandbox)
        [outcome] = autograde(course, assignment, students, options)
    say(
        f"{student} is {outcome.status}, with {outcome.score:g} automatic points.", *outcome.notices
    )
    if outcome.penalties:
        say(f"The late penalty is now {outcome.penalties[1]:g}.")
    if outcome.status == "held":
        say("Decide with --variant own|carried, --file NAME, --handed-in TIME or --accept.")


@app.command()
def feedback(
    assignment: AssignmentName,
    solutions: Annotated[bool | None, typer.Option(help="Release or withdraw the answers.")] = None,
) -> None:
    """Write the feedback pages again, with staff's marks and comments."""
    from grader.course.feedback import FeedbackPages
    from grader.store.results import ResultStore

    course = here()
    with course.locked():
        shelf = ResultStore(course, assignment)
        pages = FeedbackPages(shelf)
        if solutions and not course.is_generated(assignment):
            raise GraderError(f"{assignment} is not built from questions, so it has no solutions.")
        if solutions:
            files.write(pages.released, "")
        elif solutions is False:
            pages.released.unlink(missing_ok=True)
        left = set(shelf.ledger)
        with progress("Writing feedback", len(shelf.ledger)) as advance:
            for standing in shelf.adjusted():
                pages.write(standing)
                left.remove(standing.result["student"])
                advance()
        for student in sorted(left):
            if solutions is False:
                pages.withdraw(student)  # the old page may show them
            say(f"No page written for {student}. {shelf.ungraded}")
    answers = "with" if pages.released.exists() else "without"
    say(f"Wrote feedback for {len(shelf.ledger) - len(left)} students, {answers} solutions.")
    if pages.released.exists() and pages.extended:
        names = ", ".join(sorted(pages.extended))
        say(f"No solutions yet for {names}: an extension is running. Run this again when it ends.")


@app.command()
def report(assignment: AssignmentName) -> None:
    """Write a page and CSV files on how the class did."""
    write_report(here(), assignment)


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
    from dataclasses import replace

    from grader.course.feedback import FeedbackPages
    from grader.lms.feedback_zip import feedback_zip
    from grader.lms.grades import check_output, export_grades
    from grader.store.results import ResultStore

    course = here()
    output = output or course.root / "reports" / assignment / "grades.csv"
    check_output(output, into)
    archive = output.with_name(f"{output.stem}-feedback.zip")
    with course.locked():
        shelf = ResultStore(course, assignment)
        standings = [
            replace(x, result=x.result | {"questions": {}, "written": []})
            for x in shelf.everybody()
        ]
        exported = export_grades(
            course,
            assignment,
            standings,
            into=into,
            column=column,
            again=output.exists(),
            feedback=feedback,
        )
        if feedback:
            pages = (
                (
                    standing.result["student"],
                    notebook,
                    FeedbackPages(shelf).page(standing, notebook),
                )
                for standing in shelf.adjusted(exported.for_moodle)
                for notebook in shelf.gradebook.cells.notebooks
            )
            files.write(archive, feedback_zip(pages))
    files.write(output, exported.content)
    blank = [f"Left blank: {student} ({why})" for student, why in exported.blank.items()]
    if stale := sum(x.result["status"] == "needs autograding" for x in standings):
        blank.append(
            f"For {stale} of those, the work, the course or the software is newer than the marks. "
            f"Run `grader autograde {assignment}`."
        )
    say(*blank, *exported.notices, f"Wrote {short(output)}.")
    if feedback:
        say(
            f"Wrote {short(archive)}, with feedback on {len(exported.for_moodle)} submissions. "
            "Upload it after the marks, or Moodle will take the sheet for out of date."
        )


def write_report(course: "Course", assignment: str) -> None:
    from grader.reports.report import class_report
    from grader.store.results import ResultStore

    folder = course.root / "reports" / assignment
    with course.locked():
        pages = class_report(
            ResultStore(course, assignment).everybody(), title=course.title(assignment)
        )
    for name, content in pages.items():
        files.write(folder / name, content)
    say(f"Report:   {short(folder / 'report.html')}")


def _handed_in(course: "Course", assignment: str, wanted: list[str]) -> list[str]:
    students = course.students("submitted", assignment)
    wanted = list(map(id_set(students).spelling, wanted))
    missing = [x for x in wanted if x not in students]
    if missing or not students:
        folder = short(course.path("submitted", assignment, (*missing, "<student>")[0]))
        raise GraderError(f"There is no {folder}. Check the name, or collect or import the work.")
    return list(dict.fromkeys(wanted)) or students
