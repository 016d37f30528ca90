"""course.toml: the time zone, the limits, the assignments, and changes to questions.

With messages as plain as these, pydantic's models are longer, and add 0.1 s to every command.
"""

import json
import math
import re
import tomllib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args
from zoneinfo import ZoneInfo

from grader import files
from grader.authoring.adapting import Adaptation
from grader.authoring.loading import bank
from grader.errors import GraderError
from grader.sandbox.limits import Limits
from grader.store.deadlines import Deadline, parse_time, parse_zone
from grader.store.ids import ById
from grader.store.text import check_code_page, read_bytes

FILE = "course.toml"

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_FILE_NAME = re.compile(r"\w([\w .-]{0,98}\w)?")

FeedbackLevel = Literal["receipt", "marks", "mistakes"]


@dataclass(frozen=True)
class EarlyFeedback:
    """What the site tells a student of an upload, and for how many of their attempts."""

    level: FeedbackLevel = "receipt"
    attempts: int = 0


@dataclass(frozen=True)
class AssignmentSettings:
    """Without `notebooks` it is an ordinary nbgrader assignment that has its deadline here."""

    name: str
    title: str
    notebooks: dict[str, tuple[str, ...]]
    seed: int | None = None
    deadline: Deadline = field(default_factory=Deadline)
    opens: datetime | None = None  # without it, the site never shows the assignment
    closes: datetime | None = None  # when the site stops taking late work
    early_feedback: EarlyFeedback = EarlyFeedback()
    practice: tuple[str, ...] = ()  # exercises that the site offers on fresh numbers

    def has_opened(self, now: datetime) -> bool:
        return self.opens is not None and self.opens <= now


@dataclass(frozen=True)
class Settings:
    zone: ZoneInfo
    assignments: dict[str, AssignmentSettings]
    limits: Limits
    encoding: str | None = None  # of sheets that are not Unicode
    questions: dict[str, Adaptation] = field(default_factory=dict)


def load_settings(root: Path) -> Settings:
    """The settings of the course in `root`. An ordinary nbgrader course gets the defaults."""
    return _parse(_text(root / FILE), root / FILE)


def add_assignment(root: Path, name: str, *, like: AssignmentSettings, seed: int) -> None:
    """Append an assignment with the notebooks of `like` and no deadline to course.toml."""
    path = root / FILE
    text = _text(path)
    if name in _parse(text, path).assignments:
        raise GraderError(f"{path} already has an assignment {name!r}. Choose another name.")
    lines = [
        "",
        f"[assignments.{_key(name)}]",
        f"title = {_toml(f'{like.title} ({name})')}",
        f"seed = {seed}",
        "",
        f"[assignments.{_key(name)}.notebooks]",
        *(f"{_key(key)} = {_toml(questions)}" for key, questions in like.notebooks.items()),
    ]
    newline = "\r\n" if "\r\n" in text else "\n"
    text += ("" if text.endswith("\n") else newline) + newline.join(lines) + newline
    _parse(text, path)  # a bad name must not leave a file that no command can read
    files.write(path, text)


def did_you_mean(name: str, known: list[str]) -> str:
    near = get_close_matches(name.lower(), known, n=1)
    near += [other for other in known if other in name.lower() or name.lower() in other]
    return f"Did you mean {near[0]}?" if near else ""


@dataclass(frozen=True)
class _Table:
    """A TOML table that knows where it stands, so that each complaint names file and key."""

    values: dict[str, Any]
    path: Path
    prefix: str = ""

    def error(self, key: str, problem: str) -> GraderError:
        return GraderError(f"{self.path}: {self.prefix}{_key(key)}: {problem}")

    @contextmanager
    def blame(self, key: str) -> Iterator[None]:
        try:
            yield
        except GraderError as error:
            raise self.error(key, str(error)) from error

    def allow(self, known: list[str]) -> None:
        for key in self.values:
            if key not in known:
                fix = did_you_mean(key, known) or f"Use one of {', '.join(known)}."
                raise self.error(key, f"unknown key. {fix}")

    def get(self, key: str, default: Any, kinds: Iterable[type], wanted: str) -> Any:
        if key in self.values and type(self.values[key]) not in kinds:
            raise self.error(key, f"found {_toml(self.values[key])}. Write {wanted}.")
        return self.values.get(key, default)

    def table(self, key: str) -> "_Table":
        place = self.prefix + _key(key)
        return _Table(self.get(key, {}, [dict], f"a table, [{place}]"), self.path, f"{place}.")

    def amount(self, key: str, *, most: float = math.inf) -> float:
        number: float = self.get(key, 0, [int, float], "a number without quotes")
        if not (math.isfinite(number) and 0 <= number <= most):
            span = f"from 0 to {most}" if math.isfinite(most) else "that is not negative"
            raise self.error(key, f"found {number}. Write a finite number {span}.")
        return number

    def time(self, key: str, zone: ZoneInfo, *, start: bool = False) -> datetime:
        value = self.get(key, None, [str, date, datetime], 'a date such as "2027-03-01 23:59"')
        with self.blame(key):
            return parse_time(value, zone, start=start)

    def optional_time(self, key: str, zone: ZoneInfo, *, start: bool = False) -> datetime | None:
        return self.time(key, zone, start=start) if key in self.values else None

    def file_names(self) -> list[str]:
        """The keys, each of which will name a file or folder."""
        seen: set[str] = set()
        for key in self.values:
            if not _FILE_NAME.fullmatch(key):
                raise self.error(key, "unsafe as a file name. Use letters, digits, _ and -.")
            if key.casefold() in seen:
                raise self.error(key, "differs from another name in case only. Rename one.")
            seen.add(key.casefold())
        return list(self.values)


def _text(path: Path) -> str:
    """TOML is UTF-8. A guess at a code page would change ids, but a byte-order mark is no guess."""
    data = read_bytes(path) if path.exists() else b""
    try:
        return data.decode("utf-16" if data[:2] in (BOM_UTF16_LE, BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise GraderError(f"{path} is not UTF-8 text. Open it and save it as UTF-8.") from error


def _parse(text: str, path: Path) -> Settings:
    top = _Table(_decode(text, path), path)
    top.allow(["timezone", "encoding", "limits", "assignments", "questions"])
    zone_name = top.get("timezone", "UTC", [str], 'a name such as "Europe/Berlin"')
    with top.blame("timezone"):
        zone = parse_zone(zone_name)
    if encoding := top.get("encoding", None, [str], 'a name such as "cp1250"'):
        with top.blame("encoding"):
            check_code_page(encoding)
    listed = top.table("assignments")
    assignments = {key: _assignment(key, listed.table(key), zone) for key in listed.file_names()}
    limits, questions = _limits(top.table("limits")), _questions(top.table("questions"))
    return Settings(zone, assignments, limits, encoding, questions)


def _decode(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise GraderError(
            f"{path} is not valid TOML: {error}. Give each key once, and put text and dates "
            'in straight quotes, as in due = "2027-03-01 23:59".'
        ) from error


def _limits(table: _Table) -> Limits:
    table.allow([limit.name for limit in fields(Limits)])
    for limit in fields(Limits):
        if limit.type is int:
            table.get(limit.name, None, [int], "a whole number without quotes")
        if limit.name in table.values and table.amount(limit.name) == 0:
            raise table.error(limit.name, "nothing can run within 0. Write a larger number.")
    return Limits(**table.values)


def _questions(table: _Table) -> dict[str, Adaptation]:
    if not table.values:
        return {}
    known = _known_questions(table)
    for name in table.values:
        if name not in known:
            fix = did_you_mean(name, known) or "Write a question's name, as in [questions.gini]."
            raise table.error(name, f"there is no such question in questions/ or the bank. {fix}")
    return {name: _adaptation(table.table(name)) for name in table.values}


def _known_questions(table: _Table) -> list[str]:
    return [*(path.stem for path in table.path.parent.glob("questions/*.py")), *bank()]


def _adaptation(table: _Table) -> Adaptation:
    table.allow(["points", "forbid"])
    points = table.get("points", None, [int, float], "a number without quotes")
    if points is not None and not (0 < points < 10_000 and round(points, 2) == points):
        wanted = "a number above 0 and below 10000, with at most two decimals"
        raise table.error("points", f"found {points}. Write {wanted}.")
    wanted = 'a list of libraries as they are imported, such as ["sklearn", "scipy.stats"], or []'
    forbid = table.get("forbid", None, [list], wanted)
    for name in forbid or ():
        if not (isinstance(name, str) and all(map(str.isidentifier, name.split(".")))):
            raise table.error("forbid", f"found {_toml(name)}. Write {wanted}.")
    return Adaptation(points, None if forbid is None else tuple(forbid))


def _assignment(name: str, table: _Table, zone: ZoneInfo) -> AssignmentSettings:
    for_site = ["opens", "closes", "early_feedback", "practice"]
    table.allow(["title", "seed", "due", "late", "notebooks", "extensions", *for_site])
    settings = AssignmentSettings(
        name=name,
        title=table.get("title", name, [str], "text in quotes"),
        notebooks=_notebooks(table.table("notebooks")),
        seed=table.get("seed", None, [int], "a whole number without quotes"),
        deadline=_deadline(table, zone),
        opens=table.optional_time("opens", zone, start=True),
        closes=table.optional_time("closes", zone),
        early_feedback=_early_feedback(table.table("early_feedback")),
        practice=_practice(table),
    )
    dates = {"opens": settings.opens, "due": settings.deadline.due, "closes": settings.closes}
    given = [(key, moment) for key, moment in dates.items() if moment]
    for (key, moment), (next_key, next_moment) in pairwise(given):
        if moment > next_moment:
            raise table.error(key, f"is later than {next_key}. Change one of them.")
    return settings


def _early_feedback(table: _Table) -> EarlyFeedback:
    table.allow(["level", "attempts"])
    wanted = '"receipt", "marks" or "mistakes"'
    level = table.get("level", "receipt", [str], wanted)
    if level not in get_args(FeedbackLevel):
        raise table.error("level", f"found {_toml(level)}. Write {wanted}.")
    if table.values and "level" not in table.values:
        raise table.error("level", f"is missing. Write {wanted}.")
    attempts = table.get("attempts", 1, [int], "a whole number without quotes")
    if attempts < 1:
        raise table.error("attempts", f'found {attempts}. Write 1 or more, or level = "receipt".')
    return EarlyFeedback() if level == "receipt" else EarlyFeedback(level, attempts)


def _practice(table: _Table) -> tuple[str, ...]:
    wanted = 'a list of exercise names, such as ["ex1", "ex2"]'
    names = table.get("practice", [], [list], wanted)
    known = _known_questions(table) if names else []
    for name in names:
        if not (isinstance(name, str) and name):
            raise table.error("practice", f"found {_toml(name)}. Write {wanted}.")
        if name not in known:
            fix = did_you_mean(name, known) or f"Write {wanted}."
            raise table.error("practice", f"{name} is not in questions/ or the bank. {fix}")
        if names.count(name) > 1:
            raise table.error("practice", f"{name} is listed twice. Remove one.")
    return tuple(names)


def _notebooks(table: _Table) -> dict[str, tuple[str, ...]]:
    wanted = 'a list of question names, such as ["first", "second"]'
    seen: set[str] = set()
    for notebook in table.file_names():
        if notebook.lower().endswith(".ipynb"):
            raise table.error(notebook, "write the notebook's name without .ipynb.")
        if not table.get(notebook, None, [list], wanted):
            raise table.error(notebook, f"has no questions. Write {wanted}.")
        for question in table.values[notebook]:
            if not (isinstance(question, str) and _BARE_KEY.fullmatch(question)):
                raise table.error(notebook, f"found {_toml(question)}. Write {wanted}.")
            if question in seen:
                raise table.error(notebook, f"{question} is listed twice. Remove one.")
            seen.add(question)
    return {notebook: tuple(questions) for notebook, questions in table.values.items()}


def _deadline(table: _Table, zone: ZoneInfo) -> Deadline:
    late, extensions = table.table("late"), table.table("extensions")
    late.allow(["percent_per_day", "grace_minutes"])
    if extensions.values and "due" not in table.values:
        raise table.error("extensions", "there is no due date to extend. Set due as well.")
    for student, value in extensions.values.items():
        if isinstance(value, dict):
            raise extensions.error(student, 'put an id with a dot in quotes, as in "a.b" = ...')
    return Deadline(
        due=table.optional_time("due", zone),
        percent_per_day=late.amount("percent_per_day", most=100),
        grace_minutes=late.amount("grace_minutes"),
        extensions=ById((student, extensions.time(student, zone)) for student in extensions.values),
    )


def _key(name: str) -> str:
    return name if _BARE_KEY.fullmatch(name) else _toml(name)


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are also TOML's."""
    return json.dumps(value, ensure_ascii=False, default=str)
