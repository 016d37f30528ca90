"""A student's feedback on one notebook, as one page that needs no script and no network."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grader.judge.results import AdjustedResult, Entry, Mark, Written
from grader.notebooks.cells import Cell
from grader.reports.answers import work_by_answer
from grader.reports.pages import page
from grader.reports.points import earned, pending, total_so_far

if TYPE_CHECKING:
    from grader.notebooks.key import AnswerKey


@dataclass
class Section:
    """All that the page says about one question."""

    title: str
    cell: str | None = None  # the one that holds its automatic points
    parts: Mapping[str, Mark] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)
    entries: dict[str, Entry] = field(default_factory=dict)  # by cell
    key: "AnswerKey | None" = None

    @property
    def score(self) -> float:
        return earned(self.entries.values())

    @property
    def max_score(self) -> float:
        return sum(entry.max_score for entry in self.entries.values())

    @property
    def pending(self) -> float:
        return pending(self.entries.values())

    @property
    def all_right(self) -> bool:
        return all(mark["verdict"] == "correct" for mark in self.parts.values())

    @property
    def common_cause(self) -> Mark | None:
        """The first of several parts, if all of them were lost for the same reason."""
        marks = list(self.parts.values())
        if len(marks) < 2 or any(mark["score"] or "answer" in mark for mark in marks):
            return None
        return marks[0] if len(set(map(_cause, marks))) == 1 else None


def feedback_page(
    adjusted: AdjustedResult,
    notebook: str,
    *,
    title: str,
    keys: "Mapping[str, AnswerKey] | None" = None,
    cells: Sequence[Cell] = (),
    back: str = "",
) -> str:
    """`keys`, by question, are given only once the solutions are released.

    `cells` are the graded notebook's. Without them a written answer is shown as plain text.
    `back` is the address of the assignment's page on the site.
    """
    result = adjusted.result
    name = adjusted.name or result["student"]
    heading = {"title": title, "notebook": notebook, "name": name, "back": back}
    if result["status"] == "held":
        return page("held.html", **heading)
    if result["status"] == "refused":
        return page("refused.html", **heading, notices=result["notices"])
    sections = _sections(adjusted, notebook, keys or {})
    penalty = adjusted.penalties.get(notebook, 0.0)
    return page(
        "feedback.html",
        **heading,
        notices=result["notices"],
        sections=sections,
        work=work_by_answer(cells),
        score=max(0.0, sum(section.score for section in sections) - penalty),
        max_score=sum(section.max_score for section in sections),
        penalty=penalty,
        other_penalties=sum(adjusted.penalties.values()) - penalty,
        alone=all(name == notebook for name, _ in adjusted.entries),
        total=total_so_far(adjusted),
        max_total=adjusted.max_score,
        pending=pending(adjusted.entries.values()),
    )


def _cause(mark: Mark) -> tuple[str, ...]:
    """Each check of a task finds its own failing call, so the arguments are left out."""
    why = mark.get("mistake") or mark.get("why") or mark["message"]
    return mark["verdict"], mark.get("tested", ""), why, mark.get("traceback", "")


def _sections(
    adjusted: AdjustedResult, notebook: str, keys: "Mapping[str, AnswerKey]"
) -> list[Section]:
    sections: dict[str, Section] = {}
    owners: dict[str, Section] = {}  # by cell
    for name, marks in adjusted.result["questions"].items():
        if marks["notebook"] == notebook:
            section = Section(marks["title"], marks["cell"], marks["parts"], key=keys.get(name))
            sections[name] = owners[marks["cell"]] = section
    order = list(sections)
    written = [x for x in adjusted.result["written"] if x["notebook"] == notebook]
    # A student may have moved cells, and a question that only staff mark has no place yet.
    for answer in sorted(written, key=lambda answer: answer.get("number", 0)):
        name = answer["question"] or answer["cell"]
        if name not in sections:
            sections[name] = Section(answer.get("title", name), key=keys.get(name))
            order.insert(answer.get("number", len(sections)) - 1, name)
        owners[answer["cell"]] = sections[name]
        sections[name].written.append(answer)
    sections = {name: sections[name] for name in order}
    for (book, cell), entry in adjusted.entries.items():
        if book == notebook:
            stem = re.sub(r"_\d+$", "", cell)  # a question's later answer cells are numbered
            owner = owners.get(cell) or sections.get(cell) or sections.get(stem)
            if not owner and (entry.comment or entry.max_score or entry.score):
                owner = sections[cell] = Section(cell)
            if owner:
                owner.entries[cell] = entry
    return list(sections.values())
