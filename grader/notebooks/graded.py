"""The graded notebook. Formgrader shows it unsanitised, so what students wrote is made inert."""

import html
import re
from typing import Any

from grader.notebooks.cells import Cell, Notebook, bare, notebook
from grader.notebooks.recovery import Slot

PICTURES = ("image/png", "image/jpeg", "image/gif")
BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")
EMBEDDED = re.compile(
    r"!\[[\w .-]*\]\((?:attachment:[\w .%-]+|data:image/(?:png|jpeg);base64,[\w+/=]+)\)"
)
ATTACHED = re.compile(r"\(attachment:([^()\n]+)\)")
ACTIVE = re.compile(
    r"<[A-Za-z/!?]|\]\s*[(:]|```|~~~|[\x00-\x08\x0b-\x1f]"  # tags, links, diagrams, escapes
    r"|\\(?:href|require|unicode|style|class|cssId|mmlToken|bbox|def|let|(?:re)?new)"  # MathJax
)


def graded_notebook(slots: list[Slot]) -> Notebook:
    return notebook([_cell(slot, n) for n, slot in enumerate(slots) if slot.role != "tool"])


def _cell(slot: Slot, number: int) -> Cell:
    cell = bare(slot.kind, slot.source, f"cell-{number}")
    if slot.issued:
        cell["metadata"] = dict(slot.issued["metadata"])
        cell["id"] = slot.issued.get("id", cell["id"])
    if slot.kind == "code":
        cell["outputs"] = [_inert_output(output) for output in slot.outputs]
        return cell
    if not slot.untouched:
        cell["source"] = _inert_text(slot.source)
    if slot.attachments:
        cell["attachments"] = {name: _pictures(data) for name, data in slot.attachments.items()}
        cell["attachments"] = {name: data for name, data in cell["attachments"].items() if data}
    shown = cell.get("attachments", {})
    # nbconvert refuses the whole notebook over one missing picture.
    cell["source"] = ATTACHED.sub(
        lambda link: link[0] if link[1] in shown else " (picture missing)", cell["source"]
    )
    return cell


def _inert_text(text: str) -> str:
    """Plain prose, mathematics and embedded pictures stay. Anything else is shown as typed."""
    rest = EMBEDDED.sub("", text)
    if not ACTIVE.search(rest):
        return text
    escaped = re.sub(r"[\n$\\`(]", lambda match: f"&#{ord(match[0])};", html.escape(rest))
    return "\n\n".join(
        [f'<pre style="white-space: pre-wrap">{escaped}</pre>', *EMBEDDED.findall(text)]
    )


def _inert_output(output: dict[str, Any]) -> dict[str, Any]:
    if "data" not in output:
        return output
    text = output["data"].get("text/plain", "(output not shown)")
    return output | {"data": {"text/plain": text, **_pictures(output["data"])}}


def _pictures(bundle: Any) -> dict[str, str]:
    found = {kind: bundle.get(kind) for kind in PICTURES} if isinstance(bundle, dict) else {}
    return {
        k: data for k, data in found.items() if isinstance(data, str) and BASE64.fullmatch(data)
    }
