"""Keep an ordinary notebook's hidden tests, and the values in them, out of what students read."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from grader.sandbox.host.session import CellRun, Failure
from grader.submissions.recovery import RecoveredCell

SHORTEST, LONGEST = 8, 150  # a shorter line may match by chance; tracebacks cut a longer one


def whole(cell: RecoveredCell) -> str:
    """The cell's code with its hidden tests put back."""
    code: str = cell.issued.get("whole", cell.source) if cell.issued else cell.source
    return code


def is_secret(cell: RecoveredCell, ran: CellRun) -> bool:
    """Whether hidden code may have had a part in what the cell said."""
    return is_secret_statement(cell, ran.statement)


def is_secret_statement(cell: RecoveredCell, statement: int | None) -> bool:
    if whole(cell) == cell.source:
        return False
    return statement is None or statement >= _open_statements(cell.source, whole(cell))


def concealed(failure: Failure) -> Failure:
    """An exception's message may quote a hidden test's values, so only its type is told."""
    if failure.kind != "error":
        return failure
    kind = re.match(r"\w{0,40}", failure.name)
    message = f"{kind and kind[0]} in a part of the cell that has hidden tests."
    return Failure("error", message, name=failure.name)


class Censor:
    """A later cell can quote a hidden line too, as when it calls a function defined there."""

    def __init__(self, cells: Sequence[RecoveredCell]) -> None:
        code = [cell for cell in cells if cell.kind == "code"]
        known = "\n".join(cell.source for cell in code)
        lines = {
            line.strip() for x in code if whole(x) != x.source for line in whole(x).split("\n")
        }
        self._lines = [x[:LONGEST] for x in lines if len(x) > SHORTEST and x not in known]

    def cleaned(self, ran: CellRun) -> CellRun:
        outputs = [output for output in ran.outputs if not self._quotes(_text(output))]
        failures = list(map(self._shown, ran.failures))
        incidents = [
            replace(x, failure=x.failure and self._shown(x.failure)) for x in ran.incidents
        ]
        return replace(ran, outputs=outputs, failures=failures, incidents=incidents)

    def _shown(self, failure: Failure) -> Failure:
        return concealed(failure) if self._quotes(failure.traceback) else failure

    def _quotes(self, text: str) -> bool:
        return any(line in text for line in self._lines)


def _text(output: dict[str, Any]) -> str:
    text: str = output.get("text") or "\n".join(output.get("data", {}).values())
    return text or "\n".join(output.get("traceback", ()))


@lru_cache(maxsize=1024)
def _open_statements(visible: str, code: str) -> int:
    """How many statements end above the first hidden line."""
    pairs = enumerate(zip(visible.split("\n"), code.split("\n"), strict=False))
    shared = next((n for n, (one, other) in pairs if one != other), visible.count("\n") + 1)
    try:
        return sum((x.end_lineno or 0) <= shared for x in ast.parse(code).body)
    except SyntaxError:  # magics
        return 0
