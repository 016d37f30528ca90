"""Mark the answer variables of an exercise."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from grader.authoring.checks import AuthorError, Unmet
from grader.authoring.parts import Mistake, Part
from grader.authoring.sheet import Sheet, numbers_in, same
from grader.judge.results import Mark, failed, marked
from grader.sandbox.outcomes import Failure
from grader.student.answers import Unreadable, brief, is_blank, read, show

SLIP = Fraction(1, 4)  # how far off a number may be and still be carried forward


def mark_parts(sheet: Sheet, values: Mapping[str, Any]) -> dict[str, Mark]:
    """`values` holds, by variable, plain data or the failure that kept it from being set."""
    exercise = sheet.exercise
    marks: dict[Part, Mark] = {}
    answers: dict[Part, Any] = {}
    for part in exercise.parts:
        value = values.get(exercise.variable(part), ...)
        if isinstance(value, Failure):
            marks[part] = failed(value, part.points)
        elif is_blank(value):
            marks[part] = marked("unanswered", part.points, "Not answered.")
        else:
            try:
                answers[part] = read(part.shape, value)
            except Unreadable as error:
                marks[part] = marked("unreadable", part.points, str(error))
                marks[part]["answer"] = brief(value)
    marks |= _Script(sheet, answers).marks()
    for part, mark in marks.items():
        mark["prompt"] = part.prompt(sheet)
    return {exercise.variable(part): marks[part] for part in exercise.parts}


class _Script:
    """One student's readable answers, marked in order, as later ones build on earlier ones."""

    def __init__(self, sheet: Sheet, answers: dict[Part, Any]) -> None:
        self.sheet, self.answers = sheet, answers
        self.rounded: dict[str, Any] = {}
        self.carried: dict[str, Any] = {}

    def marks(self) -> dict[Part, Mark]:
        marks = {}
        for part, answer in self.answers.items():
            marks[part] = self._by_rule(part) if part.rule else self._by_value(part, answer)
            marks[part]["answer"] = show(answer)[:400]
        return marks

    def _by_rule(self, part: Part) -> Mark:
        assert part.rule
        own = self.sheet.having({part.name: self.answers[part]})
        try:
            own.apply(part.rule)
        except Unmet as unmet:
            mark = marked("mistake" if unmet.mistake else "wrong", part.points, unmet.message)
            if unmet.mistake:
                mark["mistake"] = unmet.mistake
            return mark
        self.sheet = own
        return marked("correct", part.points)

    def _by_value(self, part: Part, answer: Any) -> Mark:
        right = self.sheet[part.name]
        if same(answer, right, part.tolerance) or self._follows(part, self.rounded):
            if answer != right:
                self.rounded[part.name] = answer
            return marked("correct", part.points)
        if self.carried and (
            self._follows(part, self.carried) or self._follows(part, self.rounded | self.carried)
        ):
            self.carried[part.name] = answer
            return marked("follow_through", part.points, "Right, given your earlier answer.")
        mistake = self._likeliest_mistake(part)
        if mistake or _is_slip(answer, right):
            self.carried[part.name] = answer
        if mistake:
            return {**marked("mistake", part.points, mistake.message), "mistake": mistake.name}
        return marked("wrong", part.points, _hint(part, answer, right))

    def _follows(self, part: Part, earlier: dict[str, Any]) -> bool:
        # A student's own values may be ones for which the next step has no result.
        with suppress(ArithmeticError, LookupError, ValueError, AuthorError):
            return bool(earlier) and self._agrees(part, self.sheet.having(earlier))
        return False

    def _agrees(self, part: Part, sheet: Sheet) -> bool:
        return same(self.answers[part], sheet[part.name], part.tolerance)

    def _likeliest_mistake(self, part: Part) -> Mistake | None:
        """Of the mistakes that give this answer, the one that explains most of the others."""
        fits = {}
        for mistake in self.sheet.exercise.mistakes:
            with suppress(ArithmeticError, LookupError, ValueError):
                if self._agrees(part, sheet := self.sheet.mistaken(mistake)):
                    fits[mistake] = sum(self._agrees(other, sheet) for other in self.answers)
        return max(fits, key=fits.__getitem__, default=None)


def _is_slip(answer: Any, right: Any) -> bool:
    """Whether a wrong answer is close enough to have come from real work, not from a guess."""
    if isinstance(right, Fraction):
        return bool(abs(answer - right) <= SLIP * abs(right))
    if isinstance(right, frozenset):
        return len(answer ^ right) == 1 and bool(answer & right)
    if isinstance(right, dict):
        keys = sorted(answer | right)
        answer, right = (tuple(x.get(key) for key in keys) for x in (answer, right))
    if isinstance(right, tuple) and len(answer) == len(right) and answer != answer[:1] * len(right):
        pairs = zip(answer, right, strict=True)
        hits = sum(same(a, b, SLIP / 100) if type(a) is type(b) else False for a, b in pairs)
        return 2 * hits >= len(right)
    return False


def _hint(part: Part, answer: Any, right: Any) -> str:
    if isinstance(right, tuple) and len(answer) != len(right):
        return f"It has {len(answer)} entries, and the answer has {len(right)}."
    pairs = zip(numbers_in(answer), numbers_in(right), strict=False)
    off = [(a, b) for a, b in pairs if abs(a - b) > part.tolerance]
    if off and all(_is_rounded(a, b) for a, b in off):
        within = f"be within {show(part.tolerance)}" if part.tolerance else "be exact"
        return f"Too few digits: it must {within}. Give more decimals, or a fraction."
    if isinstance(right, tuple) and len(right) > 2:
        places = enumerate(zip(answer, right, strict=True), 1)
        first = next(n for n, (a, b) in places if not same(a, b, part.tolerance))
        return f"Not right. The first entry that is off is number {first}."
    return "Not right."


def _is_rounded(answer: Fraction, right: Fraction) -> bool:
    """Whether `answer` is `right` rounded or cut off after a few decimals."""
    places = next((n for n in range(1, 13) if (answer * 10**n).denominator == 1), None)
    return bool(answer and places and abs(answer - right) * 10**places < 1)
