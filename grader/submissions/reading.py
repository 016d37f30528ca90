"""Read a file as a notebook, forgiving everything but what hides the student's work."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, get_args

from grader.notebooks.cells import Role, checksum, role_of
from grader.submissions.history import History, history_of

MAX_CELLS = 5_000
MAX_CODE = 2_000_000  # characters in all code cells
MAX_TEXT = 20_000_000  # in all text cells, apart from the pictures that Colab pastes into them
MAX_BRACKETS = 3_000_000  # each may become a Python object many times its size
INLINE = re.compile(r"data:(image/[\w.+-]{1,20});base64,([A-Za-z0-9+/=]+)")


class NotANotebook(Exception):
    """Completes the sentence "The file ..."."""


@dataclass(frozen=True)
class SubmittedCell:
    """A cell as it was handed in, without outputs. `ids` are its labels, the most telling first."""

    kind: str
    source: str
    ids: tuple[str, ...] = ()
    attachments: dict[str, Any] = field(default_factory=dict, compare=False)
    history: History = field(default=History(), compare=False)
    issued_as: Role | None = None  # its role in some build, if it still matches its own checksum


def read_cells(data: bytes) -> list[SubmittedCell]:
    if data.count(b"[") + data.count(b"{") + data.count(b",") // 4 > MAX_BRACKETS:
        raise NotANotebook("has too many parts. Clear its outputs and hand it in again")
    try:
        document = json.loads(data, strict=False)
    except RecursionError:
        raise NotANotebook("is nested too deeply to be a notebook") from None
    except ValueError as error:
        raise NotANotebook(_cause(data, error)) from None
    cells = _get(document, "cells")
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise NotANotebook("is JSON, but not a notebook of format 4")
    if len(cells) > MAX_CELLS:
        raise NotANotebook(f"has more than {MAX_CELLS:,} cells")
    submitted = [_submitted(cell, document) for cell in cells]
    for kind, limit, what in ("code", MAX_CODE, "code"), ("markdown", MAX_TEXT, "text"):
        if sum(text_length(cell) for cell in submitted if cell.kind == kind) > limit:
            raise NotANotebook(f"has more than {limit:,} characters of {what}")
    return submitted


def text_length(cell: SubmittedCell) -> int:
    """Without the pictures that are pasted into it."""
    return len(cell.source if cell.kind == "code" else INLINE.sub("", cell.source))


def _submitted(cell: dict[str, Any], notebook: dict[str, Any]) -> SubmittedCell:
    source = cell.get("source") or ""
    lines = source if isinstance(source, list) else [source]
    if not all(isinstance(line, str) for line in lines):
        raise NotANotebook("has a cell whose source is not text")
    text = "".join(lines).replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    metadata = cell.get("metadata")
    ids = _get(_get(metadata, "nbgrader"), "grade_id"), cell.get("id"), _get(metadata, "id")
    return SubmittedCell(
        "code" if cell.get("cell_type") == "code" else "markdown",
        _encodable(text),
        tuple(name for name in ids if isinstance(name, str)),
        _attachments(cell.get("attachments")),
        history_of(cell, notebook),
        _issued_as(cell, text),
    )


def _issued_as(cell: dict[str, Any], source: str) -> Role | None:
    """Anyone can compute a checksum, so this may excuse a cell but must never vouch for one."""
    try:
        marks = cell["metadata"]["nbgrader"]
        intact = marks["checksum"] == checksum(source, cell["cell_type"], marks)
        role = role_of(cell)
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        return None
    return role if intact and role in get_args(Role) else None


def _attachments(value: Any) -> dict[str, dict[str, str]]:
    """Only text is kept: anything deeply nested could not be sent to a worker."""
    return {
        _encodable(name): {
            kind: "".join(data)
            for kind, data in _items(forms)
            if isinstance(data, str)
            or (isinstance(data, list) and all(isinstance(line, str) for line in data))
        }
        for name, forms in _items(value)
    }


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _items(value: Any) -> Iterable[tuple[str, Any]]:
    return value.items() if isinstance(value, dict) else ()


def _get(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _cause(data: bytes, error: ValueError) -> str:
    start = data[:1000].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start:
        return "is empty"
    if start.startswith(b"%PDF"):
        return "is a PDF, not a notebook"
    if start.startswith(b"<"):
        return "is a web page, not a notebook"
    if not start.startswith(b"{"):
        return "is not a notebook: it does not hold JSON"
    if isinstance(error, UnicodeDecodeError):
        return "was saved in an encoding other than UTF-8. Save it from Jupyter"
    return f"is cut short or damaged ({error})"
