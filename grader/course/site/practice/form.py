"""The fields in which a part is answered, and the value that they hold once filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from grader.authoring.calculation import Calculation
from grader.authoring.parts import Part
from grader.authoring.table_answers import for_author
from grader.course.site.practice.typed import value_of
from grader.student.answers import Shape, Unreadable
from grader.student.plain import ARRAYS

Filled = Mapping[str, Sequence[str]]  # by field, what was typed or ticked

NONE_OF_THESE = "∅"  # without this box, an empty set could not be told from no answer


@dataclass(frozen=True)
class FormField:
    name: str
    kind: Literal["line", "lines", "one", "several"]
    shape: Shape
    item: int | None = None  # its number, where a part has several fields

    @property
    def options(self) -> Sequence[str]:
        return (self.shape[1] if self.kind == "several" else self.shape)[1:]


def is_lettered(calculation: Calculation, part: Part) -> bool:
    """Whether it is a choice of statements or a matching, whose letters alone are drawn."""
    givens = calculation.exercise.givens
    return any(givens[x].role == "order" for x in part.computation.needs if x in givens)


def fields_of(calculation: Calculation, part: Part) -> list[FormField]:
    name, (kind, *inner) = calculation.exercise.variable(part), part.shape
    if kind == "dict" and is_lettered(calculation, part):
        return [_field(f"{name}-{n}", inner[1], n) for n in calculation[part.name]]
    if kind == "tuple" and any(shape[0] == "choice" for shape in inner):
        return [_field(f"{name}-{n}", shape, n) for n, shape in enumerate(inner, 1)]
    return [_field(name, part.shape)]


def _field(name: str, shape: Shape, item: int | None = None) -> FormField:
    if shape[0] == "choice":
        return FormField(name, "one", shape, item)
    if shape[0] == "set" and shape[1][0] == "choice":
        return FormField(name, "several", shape, item)
    return FormField(name, "lines" if shape[0] in (*ARRAYS, "dict") else "line", shape, item)


def answer_in(filled: Filled, calculation: Calculation, part: Part) -> Any:
    """The value that a notebook's variable would hold, or `...`. Raises `Unreadable`."""
    fields = fields_of(calculation, part)
    like = for_author(calculation[part.name])
    values = {
        field.item: _value(field, texts, like)
        for field in fields
        if (texts := [text for text in filled.get(field.name, ()) if text.strip()])
    }
    if not values:
        return ...
    if fields[0].item is None:
        return values[None]
    if part.shape[0] == "dict":
        return values
    if len(values) < len(fields):
        raise Unreadable("Answer every item of this part, or none.")
    return tuple(values.values())


def _value(field: FormField, texts: list[str], like: Any) -> Any:
    if field.kind == "one":
        return texts[0]
    if field.kind != "several":
        return value_of(field.shape, texts[0], like)
    if NONE_OF_THESE in texts and len(texts) > 1:
        raise Unreadable("You ticked some options, and also that there is none.")
    return [text for text in texts if text != NONE_OF_THESE]
