"""Fill in a page's template. Every string that reaches it is shown as text."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from grader.judge.results import explanation_of
from grader.reports.typesetting import typeset
from grader.submissions.display import formulas

if TYPE_CHECKING:
    from jinja2 import Environment

# Controls, marks that turn the direction of text or hide in it, and halves of surrogate pairs.
# The joiners U+200C and U+200D are left alone: Persian and emoji are spelt with them.
UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    r"\ud800-\udfff]"
)
QUOTED = re.compile(r"`([\w .,()=-]{1,60})`")
LONGEST_REPEATED = 120  # characters of a call


def page(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


def visible(text: str) -> str:
    """`text`, with the characters that would act instead of showing spelt as in Python."""
    return UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def abridged(message: str) -> str:
    """A very long line is mostly a call's data, and the reason stands at its end."""
    lines = message.split("\n")
    return "\n".join(
        f"{x[:60]} … {x[-400:].split(' ', 1)[-1]}" if len(x) > 600 else x for x in lines
    )


def quoting_code(text: str) -> Markup:
    """`text`, with a name in backticks set as code. Nothing else in it is markup."""
    return Markup(QUOTED.sub(r"<code>\1</code>", str(escape(visible(text)))))


def beside_call(message: str, call: str) -> Markup:
    """`message`, set above the failing `call`, whose lines it may repeat."""
    steps = [x for x in call.split("\n") if x and not x.startswith("import ")]

    def typeset_line(line: str) -> Markup:
        step = next((x for x in steps if line.startswith(x)), "")
        if step and len(steps) > 1:
            return Markup("<code>{}</code>").format(visible(abridged(line)))
        if len(step) > LONGEST_REPEATED:  # the reason would be lost behind the data
            line = "The call below" + line.removeprefix(step)
        return quoting_code(abridged(line))

    return Markup("\n").join(map(typeset_line, message.replace("\r\n", "\n").split("\n")))


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value + 0:.3f}".rstrip("0").rstrip(".")
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def environment() -> "Environment":
    import jinja2

    shared = jinja2.Environment(
        loader=jinja2.PackageLoader("grader.reports"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = explanation_of, typeset, abridged, quoting_code, beside_call
    shared.filters.update({function.__name__: function for function in filters})
    shared.globals.update(formula_style=Markup(formulas.STYLE))
    return shared
