"""See to it that a course's config names our plug-ins, without which nbgrader marks wrongly.

The config that `grader init` writes is the list of them: each of its assignments to a setting
outside CourseDirectory is needed in every course that has a generated assignment.
"""

import ast
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from traitlets.config.loader import LazyConfigValue

from grader import files
from grader.course.configuration import CONFIG
from grader.course.folder import Course
from grader.errors import GraderError

TEMPLATE = Path(__file__).parent / "templates" / f"{CONFIG}.txt"
OURS = "grader."
REPLACEABLE = ("ExchangeFactory", "ExportApp")  # a site may have its own exchange or export
HEADING = "# Added by `grader build`, so that nbgrader's own commands use grader's plug-ins."


@dataclass(frozen=True)
class Line:
    section: str
    name: str
    plugins: tuple[str, ...]
    text: str


def add_missing_lines(course: Course) -> None:
    """Append what the config lacks. Raises if that would override a line of the instructor's."""
    path = course.root / CONFIG
    missing = [line for line in _template_lines() if _is_missing(line, course)]
    if missing:
        text = "\n".join([HEADING, *(line.text for line in missing), ""])
        files.append(path, text)
        course.reload_config()
        print(f"Added the lines for grader's plug-ins to {path}.", file=sys.stderr)


def _template_lines() -> list[Line]:
    source, lines = TEMPLATE.read_text(), []
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign([ast.Attribute(ast.Attribute(_, section), name)], value) if (
                section != "CourseDirectory"
            ):
                plugins = [x for x in _names(ast.literal_eval(value)) if x.startswith(OURS)]
                text = ast.get_source_segment(source, statement) or ""
                lines.append(Line(section, name, tuple(plugins), text))
    return lines


def _is_missing(line: Line, course: Course) -> bool:
    section = course.config[line.section]
    if line.name not in section:
        return True
    present = _names(section[line.name])
    absent = [plugin for plugin in line.plugins if plugin not in present]
    if not absent or line.section in REPLACEABLE:
        return False
    if present and all(name.startswith(OURS) for name in present):  # an earlier release wrote it
        return True
    raise GraderError(
        f"The course's nbgrader config sets c.{line.section}.{line.name} without {absent[0]}, so "
        "nbgrader's own commands would get generated assignments wrong. Remove that setting, or "
        f"bring it into line with this:\n{line.text}"
    )


def _names(value: Any) -> list[str]:
    """The dotted names in a setting, which may hold one or a list, as strings or as classes."""
    if isinstance(value, LazyConfigValue):
        value = value.get_value([])
    return [
        f"{x.__module__}.{x.__name__}" if isinstance(x, type) else str(x)
        for x in (value if isinstance(value, list | tuple) else [value])
    ]
