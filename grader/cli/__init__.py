"""The `grader` command. Each command imports what it needs, so that `--help` is instant."""

import sys
from typing import Annotated

import typer

from grader.cli import assignments, demo, site, submissions
from grader.cli.terminal import printable
from grader.errors import GraderError

app = typer.Typer(
    help="Exact, sandboxed autograding for nbgrader courses. Run it in the course's folder.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(assignments.app)
app.add_typer(submissions.app)
app.add_typer(site.app)
app.add_typer(demo.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"grader {version('exact-grader')} (nbgrader {version('nbgrader')})")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """The options that stand before any command."""


def main() -> None:
    try:
        app()
    except (GraderError, OSError) as error:
        sys.exit(f"Error: {printable(str(error))}")
