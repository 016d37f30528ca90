"""Which numbers may be practised on, and which parts would give a graded answer away."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from grader.authoring.calculation import Calculation, same
from grader.authoring.exercise import Exercise
from grader.authoring.parts import Part
from grader.authoring.vetting import draw
from grader.course.site.practice.form import is_lettered
from grader.sandbox.wire import decode, encode
from grader.store.folder import Course
from grader.store.issued import IssuedVariants

PROBES = 24
NEARLY_ALWAYS = 0.8  # of the probes
MOST_DRAWS = 200


def drawn(exercise: Exercise, seed: str) -> Calculation:
    """Vetted numbers, in the form that issued ones have."""
    return Calculation(exercise, decode(encode(draw(exercise, seed))))


@cache
def varying_parts(exercise: Exercise) -> tuple[Part, ...]:
    """The parts of which one variant's answer does not tell another's."""
    probes = [drawn(exercise, f"practice probe {n}") for n in range(PROBES)]

    def varies(part: Part) -> bool:
        answers = [probe[part.name] for probe in probes]
        commonest = max(sum(same(x, y, part.tolerance) for x in answers) for y in answers)
        return commonest < NEARLY_ALWAYS * PROBES

    return tuple(x for x in exercise.parts if not is_lettered(probes[0], x) and varies(x))


@dataclass(frozen=True)
class TakenNumbers:
    """The numbers of one exercise that a student must not practise on."""

    issued: Sequence[Mapping[str, Any]]  # to anybody, and the defaults
    own: Sequence[Mapping[str, Any]]  # those on which this student's marks still depend

    def allow(self, calculation: Calculation) -> bool:
        """An issued variant is no other for a new order of options, or for a given that no part
        uses. And no single part may have the inputs that it has in the student's own work.
        """
        exercise = calculation.exercise
        inputs = [_inputs(exercise, part) for part in varying_parts(exercise)]

        def occur(names: set[str], variants: Iterable[Mapping[str, Any]]) -> bool:
            ours = {name: decode(encode(calculation[name])) for name in names}
            return any(all(x[name] == ours[name] for name in names) for x in variants)

        return not (
            occur(set().union(*inputs), self.issued) or any(occur(x, self.own) for x in inputs)
        )


def taken_numbers(
    course: Course, exercise: Exercise, student: str = "", graded_in: Iterable[str] = ()
) -> TakenNumbers:
    """As they are on disk now, also for assignments that have left course.toml."""
    defaults = decode(encode({name: given.default for name, given in exercise.givens.items()}))
    records = {path.stem: _record(course, path) for path in course.root.glob("issued/*.json")}
    issued = [x for record in records.values() for x in _numbers(record, exercise.name).values()]
    own = []
    for assignment in graded_in:
        record = records.get(assignment) or IssuedVariants(course, assignment)
        code = record.students.get(student, record.shared)
        own.append(defaults | _numbers(record, exercise.name).get(code, {}))
    return TakenNumbers([defaults, *(defaults | x for x in issued)], own)


def _inputs(exercise: Exercise, part: Part) -> set[str]:
    givens = exercise.givens
    return {x for x in exercise.sources(part) if x in givens and givens[x].role == "stated"}


def _record(course: Course, path: Path) -> IssuedVariants:
    status = path.stat()
    return _read(course, path.stem, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=64)
def _read(course: Course, assignment: str, stamp: object) -> IssuedVariants:
    return IssuedVariants(course, assignment)


@lru_cache(maxsize=256)
def _numbers(record: IssuedVariants, question: str) -> dict[str, dict[str, Any]]:
    """By the variant's code."""
    return {code: decode(x[question]) for code, x in record.numbers.items() if question in x}
