"""Pose a problem and judge its answers. This runs a question's code, so it runs in a worker."""

import hmac
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from traitlets.config.loader import Config

from grader.authoring.calculation import Calculation, numbers_in
from grader.authoring.exercise import Demo, Exercise, Setup, TextBlock
from grader.authoring.loading import QuestionFile, blaming, load
from grader.authoring.parts import Part
from grader.authoring.source import source_of
from grader.authoring.template import render
from grader.authoring.time_limits import under
from grader.course.site.practice.form import Filled, FormField, answer_in, fields_of
from grader.course.site.practice.variants import MOST_DRAWS, drawn, taken_numbers, varying_parts
from grader.course.uploads.changes import CourseChanged
from grader.judge.parts.marking import mark_parts
from grader.judge.results import Mark
from grader.notebooks.key import AnswerKey, key_of
from grader.sandbox.limits import Limits
from grader.store.fingerprint import of_question
from grader.store.folder import Course
from grader.store.secret import Secret
from grader.student.answers import Unreadable, is_blank


class NoNumbersLeft(Exception):
    """All the numbers that were drawn had been issued."""


class Outdated(Exception):
    """The question was edited or its numbers were issued, or the ticket never was this student's.

    They are not told apart, so that nobody learns which numbers a classmate has.
    """


@dataclass(frozen=True)
class PracticeRequest:
    file: QuestionFile
    student: str
    graded_in: tuple[str, ...]  # see `listing.graded_in`
    limits: Limits
    key: Secret
    ticket: str = ""  # stands for the numbers, and tells nothing about them
    filled: Filled = field(default_factory=dict)


@dataclass(frozen=True)
class Passage:
    """A text, the code of a notebook's cell, or a part with its fields."""

    text: str = ""  # Markdown
    code: str = ""
    variable: str = ""
    fields: tuple[FormField, ...] = ()
    tolerance: str = ""  # if the part can be answered in rounded decimals


@dataclass(frozen=True)
class PracticeProblem:
    title: str
    statement: str  # Markdown
    passages: tuple[Passage, ...]
    has_notebook_work: bool  # tasks, essays or demonstrations, which are left out
    has_withheld_parts: bool
    has_withheld_solution: bool


@dataclass(frozen=True)
class Corrections:
    """By variable, why an answer cannot be read. Nothing is judged until all can be."""

    messages: dict[str, str]


@dataclass(frozen=True)
class Verdicts:
    marks: dict[str, Mark]  # by variable
    key: AnswerKey


def title(root: Path, request: PracticeRequest) -> str:
    with _running(root, request) as (exercise, _):
        return exercise.title


def new_ticket(root: Path, request: PracticeRequest) -> str:
    with _running(root, request) as (exercise, fingerprint):
        taken = taken_numbers(_course(root), exercise, request.student, request.graded_in)
        for _ in range(MOST_DRAWS):
            nonce = secrets.token_hex(6)
            if taken.allow(_drawn(exercise, _seed(request, nonce))):
                return _ticket(request, nonce, fingerprint)
    raise NoNumbersLeft


def pose(root: Path, request: PracticeRequest) -> PracticeProblem:
    with _calculation(root, request) as calculation:
        exercise, asked = calculation.exercise, _asked(calculation, request)
        return PracticeProblem(
            exercise.title,
            render(exercise.statement, calculation),
            tuple(_passages(calculation, asked)),
            has_notebook_work=_has_notebook_work(exercise),
            has_withheld_parts=len(asked) < len(exercise.parts),
            has_withheld_solution=bool(exercise.solution) and not _shows_solution(request, asked),
        )


def judge(root: Path, request: PracticeRequest) -> Corrections | Verdicts:
    with _calculation(root, request) as calculation:
        exercise, asked = calculation.exercise, _asked(calculation, request)
        values, unreadable = {}, {}
        for part in asked:
            variable = exercise.variable(part)
            try:
                values[variable] = answer_in(request.filled, calculation, part)
                if not is_blank(values[variable]):
                    calculation.read(part, values[variable])
            except Unreadable as error:
                unreadable[variable] = str(error)
        if unreadable:
            return Corrections(unreadable)
        marks, answers = mark_parts(calculation, values), key_of(calculation).answers
        worked = render(exercise.solution, calculation) if _shows_solution(request, asked) else ""
        key = AnswerKey("", {x: answers[x] for x in values}, worked)
        return Verdicts({x: marks[x] for x in values}, key)


def _asked(calculation: Calculation, request: PracticeRequest) -> tuple[Part, ...]:
    exercise = calculation.exercise
    return varying_parts(exercise) if request.graded_in else tuple(exercise.parts)


def _shows_solution(request: PracticeRequest, asked: tuple[Part, ...]) -> bool:
    """It explains the whole question, so also what is left out and still earns marks."""
    exercise = load(request.file)
    is_whole = len(asked) == len(exercise.parts) and not (exercise.tasks or exercise.by_hand)
    return is_whole or not request.graded_in


def _has_notebook_work(exercise: Exercise) -> bool:
    has_demo = any(isinstance(block, Demo) for block in exercise.blocks)
    return bool(exercise.tasks or exercise.by_hand or has_demo)


def _passages(calculation: Calculation, asked: tuple[Part, ...]) -> Iterator[Passage]:
    """What follows the last part that is asked leads to something that is left out."""
    exercise = calculation.exercise
    for block in exercise.blocks[: exercise.blocks.index(asked[-1]) + 1]:
        match block:
            case TextBlock(text):
                yield Passage(text=render(text, calculation))
            case Setup(code, functions):
                given = source_of(*functions) if functions else ""
                yield Passage(code=f"{given}\n\n\n{render(code, calculation)}".strip())
            case Part() if block in asked:
                yield Passage(
                    block.prompt(calculation),
                    variable=exercise.variable(block),
                    fields=tuple(fields_of(calculation, block)),
                    tolerance=_tolerance(calculation, block),
                )


def _tolerance(calculation: Calculation, part: Part) -> str:
    has_numbers = part.tolerance and numbers_in(calculation[part.name])
    return f"{float(part.tolerance):g}" if has_numbers else ""


@contextmanager
def _calculation(root: Path, request: PracticeRequest) -> Iterator[Calculation]:
    """The ticket's numbers. They are checked each time, as they may have been issued since."""
    with _running(root, request) as (exercise, fingerprint):
        nonce = request.ticket.partition("-")[0]
        if hmac.compare_digest(ascii(request.ticket), ascii(_ticket(request, nonce, fingerprint))):
            calculation = _drawn(exercise, _seed(request, nonce))
            taken = taken_numbers(_course(root), exercise, request.student, request.graded_in)
            if taken.allow(calculation):
                yield calculation
                return
    raise Outdated


_fingerprints: dict[str, str] = {}  # by question, as this process first saw it


@contextmanager
def _running(root: Path, request: PracticeRequest) -> Iterator[tuple[Exercise, str]]:
    """The exercise and its fingerprint."""
    fingerprint = of_question(_course(root), request.file)
    if _fingerprints.setdefault(request.file.name, fingerprint) != fingerprint:
        raise CourseChanged(f"{request.file.name} has changed.")
    with under(request.limits), blaming(request.file):
        yield load(request.file), fingerprint


def _seed(request: PracticeRequest, nonce: str) -> str:
    return request.key.seed("numbers", request.student, request.file.name, nonce)


def _ticket(request: PracticeRequest, nonce: str, fingerprint: str) -> str:
    return f"{nonce}-{request.key.seed('ticket', _seed(request, nonce), fingerprint)[:16]}"


_drawn = lru_cache(maxsize=128)(drawn)


@cache
def _course(root: Path) -> Course:
    """Only for finding files: its settings are not kept up to date."""
    return Course(root, Config())
