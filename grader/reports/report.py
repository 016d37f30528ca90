"""The class report: one page for the instructor, and its tables as CSV."""

from collections.abc import Iterable

import pandas as pd

from grader.judge.results import AdjustedResult
from grader.reports import plots, tables
from grader.reports.pages import page, visible
from grader.reports.tally import Tally
from grader.spreadsheet import as_text, csv_text


def class_report(results: Iterable[AdjustedResult], *, title: str) -> dict[str, bytes]:
    """The report's files, by name. `results` is read once, and none of them is kept."""
    tally = Tally()
    for adjusted in results:
        tally.add(adjusted)
    found = {
        "marks": tables.marks(tally),
        "parts": tables.parts(tally),
        "mistakes": tables.mistakes(tally),
        "shared_answers": tables.shared_answers(tally),
        "waiting": tables.waiting(tally),
    }
    exported = found | {"shared_answers": found["shared_answers"].drop(columns="explained")}
    sheets = {f"{name}.csv": _csv(table) for name, table in exported.items()}
    return {"report.html": _html(title, found), **sheets}


def _html(title: str, found: dict[str, pd.DataFrame]) -> bytes:
    marks = found["marks"]
    # One slip spoils several parts for the same students, and would crowd out the others.
    shown = found | {"shared_answers": found["shared_answers"].drop_duplicates(["question", "who"])}
    return page(
        "report.html",
        title=title,
        summary=None if marks.empty else marks["total"].describe().round(2).to_dict(),
        distribution=None if marks.empty else plots.distribution(marks),
        scatter=plots.scatter(found["parts"]),
        hard=tables.HARD,
        weak=tables.WEAK,
        easy=tables.EASY,
        **{name: _rows(table) for name, table in shown.items()},
    ).encode()


def _csv(table: pd.DataFrame) -> bytes:
    rows = [map(_cell, row.values()) for row in _rows(table)]
    return csv_text([table.columns, *rows]).encode("utf-8-sig")  # or Excel guesses the encoding


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6)
    return as_text(visible(value)) if isinstance(value, str) else value


def _rows(table: pd.DataFrame) -> list[dict[str, object]]:
    """Plain values, with None where there is no figure."""
    return [
        {name: None if pd.isna(x) else x for name, x in zip(table.columns, row, strict=True)}
        for row in table.itertuples(index=False)
    ]
