"""What a saved notebook says of its last run. That is evidence for a hold, never for a mark."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class History:
    ran: bool = False  # the cell was run, and raised nothing


def history_of(cell: dict[str, Any], notebook: dict[str, Any]) -> History:
    outputs = cell.get("outputs")
    outputs = outputs if isinstance(outputs, list) else []
    raised = any(isinstance(x, dict) and x.get("output_type") == "error" for x in outputs)
    return History(ran=isinstance(cell.get("execution_count"), int) and not raised)
