"""What a saved notebook says of its last run. That is evidence for a hold, never for a mark."""

import re
from dataclasses import dataclass
from typing import Any

ERROR = re.compile(r"\b[A-Z]\w{0,40}Error\b")
MAX_STDERR = 5_000


@dataclass(frozen=True)
class History:
    ran: bool = False  # the cell was run, and raised nothing
    count: int | None = None  # its place in the order of running
    errors: frozenset[str] = frozenset()  # the types that it raised, or named on stderr
    stderr: bool = False
    source: str = ""  # of a code cell, as it was saved
    python: str = ""  # such as "3.13". Colab does not say


def history_of(cell: dict[str, Any], notebook: dict[str, Any]) -> History:
    if cell.get("cell_type") != "code":
        return History()
    outputs = [x for x in _at(list, cell, "outputs") or () if isinstance(x, dict)]
    raised = {_text(x.get("ename"))[:100] for x in outputs if x.get("output_type") == "error"}
    stderr = "".join(_text(x.get("text")) for x in outputs if x.get("name") == "stderr")
    count = _at(int, cell, "execution_count")
    # Colab drops the counts of an earlier session, and keeps its outputs and `executionInfo`.
    status = _at(str, cell, "metadata", "executionInfo", "status")
    was_run = count is not None or bool(outputs) or status == "ok"
    version = _at(str, notebook, "metadata", "language_info", "version") or ""
    python = re.match(r"\d\.\d{1,2}", version)
    return History(
        ran=was_run and not raised,
        count=count,
        errors=frozenset(raised.union(ERROR.findall(stderr[:MAX_STDERR]))),
        stderr=bool(stderr),
        source=_text(cell.get("source")).replace("\r\n", "\n"),
        python=python[0] if python else "",
    )


def _at(kind: type, value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else None


def _text(value: object) -> str:
    lines = value if isinstance(value, list) else [value]
    return "".join(line for line in lines if isinstance(line, str))
