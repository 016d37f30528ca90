"""Fill in a practice form as students of different habits would."""

from fractions import Fraction

from grader.authoring.table_answers import has_row_labels
from grader.course.site.practice.form import NONE_OF_THESE, fields_of
from grader.notebooks.layout import literal
from grader.student.answers import show
from grader.student.tables import TableAnswer


def by_hand(answer, number, gap):
    if isinstance(answer, TableAnswer):
        return in_rows(answer.value, number, gap)
    if isinstance(answer, dict):
        return "\r\n".join(f"{key}: {by_hand(x, number, gap)}" for key, x in answer.items())
    if isinstance(answer, tuple | frozenset):
        number = str if len(answer) == 1 else number  # a lone 2,5 is sent back as unclear
        entries = [(by_hand(x, number, gap), isinstance(x, tuple)) for x in answer]
        return gap.join(f"({text})" if nested else text for text, nested in entries) or "{}"
    return number(answer) if isinstance(answer, Fraction) else str(answer)


def in_rows(table, number, gap):
    def row(cells):
        return gap.join(number(Fraction(x)) if isinstance(x, float) else str(x) for x in cells)

    if not hasattr(table, "index"):
        return (
            "\n".join(map(row, table.reshape(len(table), -1).tolist()))
            if table.ndim > 1
            else row(table.tolist())
        )
    frame = table.reset_index(drop=not has_row_labels(table))
    if frame.ndim == 1:
        return row(frame.tolist())
    header = [list(frame.columns)] if table.ndim > 1 else []
    return "\n".join(map(row, [*header, *frame.itertuples(index=False)]))


def with_comma(number):
    return f"{float(number):.6f}".replace(".", ",")


STYLES = {
    "as in the key": show,
    "as in a notebook": literal,
    "fractions": lambda x: by_hand(x, lambda n: str(n.limit_denominator(10**9)), ", "),
    "decimal commas": lambda x: by_hand(x, with_comma, "; "),
    "spaces": lambda x: by_hand(x, with_comma, " "),
}


def filled_in(calculation, style="as in the key"):
    filled = {}
    for part in calculation.exercise.parts:
        answer = calculation[part.name]
        for field in fields_of(calculation, part):
            value = answer
            if field.item:
                value = answer[field.item if isinstance(answer, dict) else field.item - 1]
            if field.kind == "several":
                filled[field.name] = sorted(value) or [NONE_OF_THESE]
            elif isinstance(value, TableAnswer) and style.startswith("as in"):
                filled[field.name] = [in_rows(value.value, lambda x: repr(float(x)), "\t")]
            else:
                filled[field.name] = [value if field.kind == "one" else STYLES[style](value)]
    return filled
