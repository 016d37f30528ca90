"""Writing CSV that a spreadsheet opens as it was meant."""

import csv
import io
from collections.abc import Iterable


def as_text(cell: str) -> str:
    """`cell`, with an apostrophe before it if a spreadsheet would run it as a formula."""
    runs = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs else cell


def csv_text(rows: Iterable[Iterable[object]], *, separator: str = ",") -> str:
    """The rows as CSV, quoted where needed. Pass what a student wrote through `as_text` first."""
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()
