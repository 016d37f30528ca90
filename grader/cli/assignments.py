"""Commands that make a course, its questions, its assignments and their variants."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.terminal import AssignmentName, here, progress, say, short
from grader.errors import GraderError

app = typer.Typer()


class QuestionKind(StrEnum):
    exercise = "exercise"
    task = "task"


@app.command("init")
def init_command(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a course with the bundled assignments built."""
    from grader.course.init import init

    with progress("Building notebooks and drawing hidden cases"):
        course = init(folder)
    say(
        f"Made a course in {folder} with {', '.join(course.generated)}.",
        "Hand out the notebooks in release/, and keep all the rest private.",
    )


@app.command("build")
def build_command(
    assignment: Annotated[str | None, typer.Argument(metavar="[ASSIGNMENT]")] = None,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="Go on without a course secret that is lost.")
    ] = False,
) -> None:
    """Turn question files into source/, release/ and solutions/."""
    from grader.course.build import build
    from grader.course.built_files import strays
    from grader.course.site.practice.listing import check_practice
    from grader.store.secret import adopt_new_secret

    course = here()
    names = [assignment.rstrip("/")] if assignment else course.generated
    if new_secret:
        adopt_new_secret(course)
    with progress("Building"):
        build(course, names)
    say(f"Built {', '.join(names)}." if names else "course.toml lists no assignment to build.")
    for name in names:
        for path in strays(course, name):
            say(f"{short(path)} is not in source/. Delete it unless students should get it.")
        for copy in course.notebook_copies(name):
            path = course.path("source", name) / copy
            say(f"{short(path)} is not released: it holds a copy of a notebook or a question.")
    for warning in check_practice(course):
        say(warning)


@app.command("verify")
def verify_command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[QUESTION or ASSIGNMENT]...")
    ] = None,
    seeds: Annotated[int, typer.Option(min=0, help="Variants to try of each exercise.")] = 30,
) -> None:
    """Prove that right answers get full marks and wrong ones do not."""
    from grader.course.verify import questions_of, verify

    course = here()
    files = questions_of(course, names or [])
    faults, remarks = [], []
    with progress("Verifying", len(files)) as advance:
        for name, review in verify(course, files, seeds):
            if review.fault:
                faults.append(f"{name}: {review.fault}")
            remarks += [f"{name}: {remark}" for remark in review.remarks]
            advance()
    say(*remarks)
    if faults:
        raise GraderError(f"{len(faults)} of {len(files)} questions failed.\n" + "\n".join(faults))
    say(f"Proved: {', '.join(file.name for file in files)}.")


@app.command()
def new(kind: QuestionKind, name: str) -> None:
    """Write a working exercise or task into questions/."""
    from grader.course.init import new_question

    path = new_question(here(), kind.value, name)
    say(
        f"Wrote {short(path)}. Edit it and run `grader verify {name}`.",
        f'Then add "{name}" to a notebook in course.toml and run `grader build`.',
    )


@app.command()
def copy(name: str) -> None:
    """Put a bundled question and its data into questions/, to edit."""
    from grader.course.copy import copy_question

    say(
        *(f"Wrote {short(path)}." for path in copy_question(here(), name)),
        f"The course now uses this copy. Edit it, then run `grader verify {name}` and "
        "`grader build`.",
    )


@app.command()
def variants(
    assignment: AssignmentName,
    roster: Annotated[
        Path | None, typer.Option(help="A sheet with an id column, or an LMS export.")
    ] = None,
    groups: Annotated[int, typer.Option(min=0, max=1000, help="Make this many variants.")] = 0,
    seed: Annotated[int | None, typer.Option(help="With --name: make a new assignment.")] = None,
    name: Annotated[str | None, typer.Option(help="The new assignment's name.")] = None,
) -> None:
    """Draw new numbers for each student, for groups or for a resit."""
    from grader.course.resit import add_resit
    from grader.course.variants import PLUGIN, folder_of, issue
    from grader.lms.roster import read_class_sheet

    if (seed is None) != (name is None) or not (roster or groups or name):
        raise GraderError("Give --roster FILE, --groups N, or both --seed N and --name NEW.")
    course = here()
    course.question_list(assignment)  # refuses a misspelt name before anything is read or written
    students: dict[str, str] = {}
    if roster:
        listed = read_class_sheet(roster, course.settings.encoding)
        students = dict(listed.names)
        say(*listed.sheet.notices)
    if seed is not None and name is not None:
        add_resit(course, assignment, name, seed)
        assignment = name
        say(f"Added {name} to course.toml and built {short(course.path('release', name))}.")
    if roster or groups:
        with progress("Drawing variants"):
            issued = issue(course, assignment, students, groups)
        folder = short(folder_of(course, assignment, ""))
        say(
            f"Issued {len(issued)} new sets of notebooks in {folder}.",
            f"Answer key: reports/{assignment}/answer-key.csv",
            f"To hand them out by nbgrader's exchange, see the top of {PLUGIN}.",
        )


@app.command()
def solution(assignment: AssignmentName, student: str) -> None:
    """Write the worked solution of one student's or group's variant."""
    from grader.course.variants import write_solution

    say(f"Wrote {short(write_solution(here(), assignment, student))}.")
