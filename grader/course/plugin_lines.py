"""See to it that a course's config names our plug-ins, without which nbgrader marks wrongly.

The config that `grader init` writes is the list of them: each of its assignments to a setting
outside CourseDirectory is needed in a course that has a generated assignment or names our judge.
"""

import ast
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from traitlets.config.loader import JSONFileConfigLoader, LazyConfigValue

from grader import files
from grader.course.buttons.context import names_our_judge
from grader.errors import GraderError
from grader.store.configuration import CONFIG
from grader.store.folder import Course

TEMPLATE = Path(__file__).parent / "templates" / f"{CONFIG}.txt"
OURS = "grader."
EXCHANGE = "ExchangeFactory"  # ours find the class that they displace, and build on it or give way
EXPORT = "ExportApp"  # a site may have its own
HEADING = "# Added by grader, so that nbgrader's own commands use its plug-ins."


@dataclass(frozen=True)
class Line:
    section: str
    name: str
    plugins: tuple[str, ...]
    text: str


def add_missing_lines(course: Course) -> None:
    """Append what the config lacks. Raises if that would override a line of the instructor's."""
    missing = _missing(course)
    for line in missing:
        if conflict := _conflict(line, course):
            raise GraderError(conflict)
    _append(course, missing)


def add_newer_lines(course: Course) -> None:
    """Bring up to date a config that names our judge. The instructor's own lines stand."""
    if names_our_judge(course.config):
        _append(course, [line for line in _missing(course) if not _conflict(line, course)])


def _append(course: Course, lines: list[Line]) -> None:
    path = course.root / CONFIG
    if lines:
        files.append(path, "\n".join([HEADING, *(line.text for line in lines), ""]))
        course.reload_config()
        print(f"Added the lines for grader's plug-ins to {path}.", file=sys.stderr)


def _missing(course: Course) -> list[Line]:
    return [line for line in _template_lines() if _is_missing(line, course)]


def _template_lines() -> list[Line]:
    source, lines = TEMPLATE.read_text("utf-8"), []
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
    return line.section != EXPORT and not set(line.plugins) <= set(_names(section[line.name]))


def _conflict(line: Line, course: Course) -> str | None:
    """Why a missing line cannot simply be appended."""
    section, setting = course.config[line.section], f"c.{line.section}.{line.name}"
    if line.name not in section:
        return None
    later = (course.root / CONFIG).with_suffix(".json")
    if (
        later.is_file()
        and line.name in JSONFileConfigLoader(str(later)).load_config()[line.section]
    ):
        return (
            f"{later} sets {setting}, which would keep nbgrader from using {line.plugins[0]}. "
            f"Move that setting to {CONFIG}."
        )
    present = _names(section[line.name])
    from_earlier_release = present and all(name.startswith(OURS) for name in present)
    if line.section == EXCHANGE or from_earlier_release:
        return None
    absent = next(plugin for plugin in line.plugins if plugin not in present)
    return (
        f"The course's nbgrader config sets {setting} without {absent}, so "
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
