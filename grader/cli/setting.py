"""Commands for setting work."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.terminal import AssignmentName, here, progress, say, short, summarise
from grader.errors import GraderError
from grader.files import write

app = typer.Typer()


class Kind(StrEnum):
    exercise = "exercise"
    task = "task"


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a course with the bundled assignments built."""
    from grader.course import init

    with progress("Building notebooks and drawing hidden cases"):
        course = init.init(folder)
    say(
        f"Made a course in {folder} with {', '.join(course.generated)}.",
        "Hand out the notebooks in release/, and keep all the rest private.",
    )


@app.command()
def demo(folder: Annotated[Path | None, typer.Argument(metavar="[DIR]")] = None) -> None:
    """Grade a simulated class of 30 in a scratch course."""
    import tempfile
    from dataclasses import replace

    from grader.cli.marking import write_report
    from grader.course import init
    from grader.course.autograde import Options, autograde
    from grader.course.simulate import simulate_class
    from grader.sandbox.host import why_unconfined
    from grader.sandbox.limits import Limits
    from grader.store.results import ResultStore

    with progress("Building a course and simulating a class"):
        course = init.init(folder or Path(tempfile.mkdtemp(prefix="grader-demo-")), ["trees"])
        simulate_class(course, "trees", 30)
        course.settings = replace(course.settings, limits=Limits(call_seconds=1))  # for the loops
    if reason := why_unconfined():
        say(f"{reason} The demo runs only its own code, so it goes on without.")
    students = course.students("submitted", "trees")
    with progress("Grading", len(students)) as advance:
        outcomes = autograde(course, "trees", students, Options(confine=not reason), advance)
    for standing in ResultStore(course, "trees").adjusted():
        marks = standing.result["questions"].values()
        score, most = (sum(x["score"] for x in marks), sum(x["max_score"] for x in marks))
        say(f"{standing.result['student']:<24} {score:5g} of {most:g} automatic points")
    summarise(course, "trees", outcomes)
    write_report(course, "trees")


@app.command()
def build(
    assignment: Annotated[str | None, typer.Argument(metavar="[ASSIGNMENT]")] = None,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="Go on without a course secret that is lost.")
    ] = False,
) -> None:
    """Turn question files into source/, release/ and solutions/."""
    from grader.course import build, built_files
    from grader.store.secret import adopt_new_secret

    course = here()
    names = [assignment.rstrip("/")] if assignment else course.generated
    if new_secret:
        adopt_new_secret(course)
    with progress("Building"):
        build.build(course, names)
    say(f"Built {', '.join(names)}." if names else "course.toml lists no assignment to build.")
    for name in names:
        for path in built_files.strays(course, name):
            say(f"{short(path)} is not in source/. Delete it unless students should get it.")
        for copy in course.notebook_copies(name):
            path = course.path("source", name) / copy
            say(f"{short(path)} is not released: it holds a copy of a notebook or a question.")


@app.command()
def verify(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[QUESTION or ASSIGNMENT]...")
    ] = None,
    seeds: Annotated[int, typer.Option(min=0, help="Variants to try of each exercise.")] = 30,
) -> None:
    """Prove that right answers get full marks and wrong ones do not."""
    from grader.course import verify

    course = here()
    files = verify.questions_of(course, names or [])
    faults, remarks = [], []
    with progress("Verifying", len(files)) as advance:
        for name, review in verify.verify(course, files, seeds):
            faults += [f"{name}: {review.fault}"] if review.fault else []
            remarks += [f"{name}: {remark}" for remark in review.remarks]
            advance()
    if remarks:
        say(*remarks)
    if faults:
        raise GraderError(f"{len(faults)} of {len(files)} questions failed.\n" + "\n".join(faults))
    say(f"Proved: {', '.join(file.name for file in files)}.")


@app.command()
def new(kind: Kind, name: str) -> None:
    """Write a working exercise or task into questions/."""
    from grader.course.init import new_question

    path = new_question(here(), kind.value, name)
    say(
        f"Wrote {short(path)}. Edit it and run `grader verify {name}`.",
        f'Then add "{name}" to a notebook in course.toml and run `grader build`.',
    )


@app.command()
def variants(
    assignment: AssignmentName,
    roster: Annotated[
        Path | None, typer.Option(help="A sheet with an id column, or an LMS export.")
    ] = None,
    groups: Annotated[int, typer.Option(min=0, max=1000, help="Make this many versions.")] = 0,
    seed: Annotated[int | None, typer.Option(help="With --name: make a new assignment.")] = None,
    name: Annotated[str | None, typer.Option(help="The new assignment's name.")] = None,
) -> None:
    """Draw new numbers for each student, for groups or for a resit."""
    from grader.course import build
    from grader.course.variants import PLUGIN, folder_of, issue
    from grader.lms.names import mend_names
    from grader.lms.roster import read_class_sheet
    from grader.store.gradebook.tables import Tables
    from grader.store.settings import add_assignment

    if (seed is None) != (name is None) or not (roster or groups or name):
        raise GraderError("Give --roster FILE, --groups N, or both --seed N and --name NEW.")
    course = here()
    course.syllabus(assignment)
    students: dict[str, str] = {}
    if roster:
        listed = read_class_sheet(roster, course.settings.encoding)
        students = dict(listed.names)
        say(*listed.sheet.notices)
    if seed is not None and name is not None:
        if course.path("source", name).exists():
            raise GraderError(f"There already is an assignment {name!r}. Choose another name.")
        add_assignment(course.root, name, like=course.settings.assignments[assignment], seed=seed)
        for path, data in course.supporting(assignment).items():
            write(course.path("source", name) / path, data)
        course, assignment = here(), name
        build.build(course, [name])
        say(f"Added {name} to course.toml and built {short(course.path('release', name))}.")
    if roster or groups:
        with progress("Drawing variants"):
            issued = issue(course, assignment, students, groups)
            mend_names(Tables(course.db_url), students)
        folder = short(folder_of(course, assignment, ""))
        say(
            f"Issued {len(issued)} new sets of notebooks in {folder}.",
            f"Answer key: reports/{assignment}/answer-key.csv",
            f"To hand them out by nbgrader's exchange, see the top of {PLUGIN}.",
        )


@app.command()
def solution(assignment: AssignmentName, student: str) -> None:
    """Write the worked solution of one student's or group's version."""
    from grader.course.variants import write_solution

    say(f"Wrote {short(write_solution(here(), assignment, student))}.")
