"""Make a cell's outputs safe to show. What cannot be shown leaves a notice in its place."""

import html
from typing import Any

from grader.sandbox.forms import LEFT_OUT
from grader.submissions.display.frame import CLOSING, OPENING
from grader.submissions.display.pictures import SVG, NotShown
from grader.submissions.display.prose import Prose
from grader.submissions.display.sanitising import embedded, notice, sanitised

Output = dict[str, Any]

FIGURES = ("image/png", "image/jpeg", SVG)  # those that Formgrader puts in an <img>


def safe_output(output: Output, prose: Prose) -> Output:
    forms: dict[str, str] = output.get("data", {})
    if "data" not in output or forms.keys() == {"text/plain"}:
        return output
    plain = {"text/plain": forms["text/plain"]} if "text/plain" in forms else {}
    try:
        shown = _figure(forms, prose) or _markup(forms, prose)
    except NotShown as cause:
        shown = _in_its_place(f"Not shown: this figure {cause}.", forms)
    kinds = ", ".join(forms[x] if x == LEFT_OUT else x for x in forms if x != "text/plain")
    lost = (
        f"Not shown: this output ({kinds[:200] or 'empty'}) is interactive or too large. "
        "Open the submitted notebook to see it."
    )
    return output | {"data": plain | (shown or _in_its_place(lost, forms))}


def _figure(forms: dict[str, str], prose: Prose) -> dict[str, str]:
    kind = next((x for x in (*FIGURES, *forms) if x in forms and x.startswith("image/")), None)
    if kind is None:
        return {}
    picture = prose.pictures.read(forms[kind])
    if picture.kind == kind and kind in FIGURES:
        return {kind: forms[kind] if kind == SVG else picture.encoded}
    return _html(picture.tag)


def _markup(forms: dict[str, str], prose: Prose) -> dict[str, str]:
    if "text/html" in forms:
        parts = [sanitised(forms["text/html"], lambda link: prose.pictures.find(link, {}))]
    elif text := forms.get("text/markdown") or forms.get("text/latex"):
        parts = prose.typeset(text, {})
    else:
        return {}
    shown = "".join(embedded(part.html, part.pictures) for part in parts)
    return {} if not shown or any(part.live for part in parts) else _html(shown)


def _in_its_place(text: str, forms: dict[str, str]) -> dict[str, str]:
    plain = forms.get("text/plain")
    return _html(f"<p>{notice(text)}</p>" + (f"<pre>{html.escape(plain)}</pre>" if plain else ""))


def _html(safe: str) -> dict[str, str]:
    return {"text/html": f"{OPENING}{safe}{CLOSING}"}
