"""The `grader` command. Each command imports what it needs, so that `--help` is instant."""

import sys

import typer

from grader.cli import marking, setting
from grader.cli.terminal import printable
from grader.errors import GraderError

app = typer.Typer(
    help="Exact, sandboxed autograding for nbgrader courses. Run it in the course's folder.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(setting.app)
app.add_typer(marking.app)


def main() -> None:
    try:
        app()
    except (GraderError, OSError) as error:
        sys.exit(f"Error: {printable(str(error))}")
