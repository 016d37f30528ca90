"""Fill a question's numbers into its text. `<<name>>` is used, as LaTeX needs the braces."""

import inspect
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import jinja2
import jinja2.meta

from grader.authoring.checks import AuthorError
from grader.authoring.expressions import Expression
from grader.authoring.table_answers import for_author, has_row_labels
from grader.authoring.typesetting import formula_tex
from grader.student.answers import show
from grader.student.plain import array_kind


def decimal(value: Any, places: int = 4) -> Any:
    """Round for display, inside lists too. Zeros at the end are dropped."""
    if isinstance(value, list | tuple):
        return [decimal(item, places) for item in value]
    text = f"{float(round(Fraction(value), places)):.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def tex(value: Any) -> Any:
    """Typeset a fraction or a formula, inside lists too."""
    if isinstance(value, Expression):
        return formula_tex(value.term)
    if isinstance(value, list | tuple):
        return [tex(item) for item in value]
    if not isinstance(value, Fraction) or value.denominator == 1:
        return value
    sign = "-" if value < 0 else ""
    return rf"{sign}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"


def table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    """A Markdown table."""
    lines = [[show(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, [":-:"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _shown(value: Any) -> str:
    """A Series or a DataFrame stands in a text as a Markdown table."""
    if array_kind(value) not in ("Series", "DataFrame"):
        return show(value)
    frame = value.to_frame(value.name or "") if value.ndim == 1 else value
    header, rows = list(frame.columns), frame.to_numpy(dtype=object).tolist()
    if has_row_labels(frame):
        header.insert(0, ", ".join(str(name) for name in frame.index.names if name is not None))
        rows = [[label, *row] for label, row in zip(frame.index, rows, strict=True)]
    return table(map(_cell, header), (map(_cell, row) for row in rows))


def _cell(value: Any) -> str:
    return (f"{value:.10g}" if isinstance(value, float) else show(value)).replace("|", r"\|")


ENVIRONMENT = jinja2.Environment(
    "<%", "%>", "<<", ">>", "<#", "#>", undefined=jinja2.StrictUndefined, finalize=_shown
)
ENVIRONMENT.trim_blocks = ENVIRONMENT.lstrip_blocks = True
ENVIRONMENT.filters.update(decimal=decimal, tex=tex, code=repr)
ENVIRONMENT.globals.update(table=table, zip=zip, enumerate=enumerate)


@cache
def _compiled(text: str) -> tuple[jinja2.Template, set[str]]:
    tree = ENVIRONMENT.parse(text)
    return ENVIRONMENT.from_string(tree), jinja2.meta.find_undeclared_variables(tree)


def render(text: str, values: Mapping[str, Any]) -> str:
    """Fill in `text`, computing only the values that it names."""
    text = inspect.cleandoc(text)
    if "<<" not in text and "<%" not in text:
        return text
    try:
        template, names = _compiled(text)
        used = {name: for_author(values[name]) for name in names if name in values}
        return template.render(used).strip()
    except jinja2.TemplateError as error:
        raise AuthorError(f"{error} in this text", near=text.partition("\n")[0][:40]) from error
