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
from grader.authoring.typesetting import formula_tex
from grader.student.answers import show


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


ENVIRONMENT = jinja2.Environment(
    "<%", "%>", "<<", ">>", "<#", "#>", undefined=jinja2.StrictUndefined, finalize=show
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
        return template.render({name: values[name] for name in names if name in values}).strip()
    except jinja2.TemplateError as error:
        raise AuthorError(f"{error} in this text", near=text.partition("\n")[0][:40]) from error
