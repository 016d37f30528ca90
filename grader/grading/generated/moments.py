"""After which cells of a notebook a task's function is tried.

Only its last definition counts, as in Jupyter. The names that it needs are another matter: one that
is bound again further down may be a corrected helper, or a name reused for something else. The two
look alike, so a function that falls short at its check cell is also tried after the correction.
"""

import builtins
import re

from grader.notebooks.cells import OURS
from grader.sandbox.host.session import GlobalNames
from grader.submissions.recovery import RecoveredCell

BUILTINS = frozenset(dir(builtins))


class Moments:
    def __init__(self, cells: list[RecoveredCell], names: dict[int, GlobalNames]) -> None:
        """Cells are known by their index. `names` has the globals of each that runs, in order."""
        self.cells = cells
        self.names = names
        self.sections = _sections(cells)
        self.checks = {self.sections[n]: n for n, x in enumerate(cells) if x.role == "check"}
        self.binders: dict[str, list[int]] = {}  # by name, the cells that give it a value
        for n, cell in names.items():
            for name in cell.bound:
                self.binders.setdefault(name, []).append(n)

    def of_function(self, question: str, name: str) -> dict[int, int]:
        """For each cell after which to try `name`, in order, the cell that last gave it a value.

        Below the question's own last `def`, only running a cell shows whether it defines the
        function anew or uses the name for something else.
        """
        cells = self.bound_by_student(name)
        own = [n for n in cells if self.sections[n] == question]
        defs = [n for n in own if self.defines(n, name)]
        moments = {
            moment: cell
            for cell in cells
            if cell >= max(defs, default=0)
            for moment in self._while_bound(question, name, cell)
        }
        return moments or {self.checks[question]: self.checks[question]}

    def defines(self, cell: int, name: str) -> bool:
        """Whether the cell has a `def` or a `class` of that name."""
        return bool(re.search(rf"\b(?:def|class) +{name}\b", self.cells[cell].source))

    def _while_bound(self, question: str, name: str, cell: int) -> list[int]:
        """Two cells after which to try the function that `cell` defines.

        The first is the check cell, or an earlier one if another question reuses a name that the
        function needs. The second is the last correction. Both come before `name` is bound again.
        """
        needed = [self.binders[x] for x in self.needs(cell) - {name} if x in self.binders]
        ready = max([cell, *(binders[0] for binders in needed)])
        again = {n for binders in needed for n in binders if n > ready}
        corrections = {n for n in again if self.sections[n] in (None, question)}
        reuses = again - corrections
        end = min((n - 1 for n in self.binders[name] if n > cell), default=len(self.cells))
        first = min([max(ready, self.checks[question]), end, *(n - 1 for n in reuses)])
        second = max([first, *(n for n in corrections if n <= end)])
        return [first, second]

    def bound_by_student(self, name: str) -> list[int]:
        """The cells in which the student, not we, bound `name`."""
        return [n for n in self.binders.get(name, ()) if self.cells[n].role != "setup"]

    def needs(self, cell: int) -> set[str]:
        """The globals that a cell reads, itself or through the functions of other cells."""
        found: set[str] = set()
        seen, waiting = {cell}, [cell] if cell in self.names else []
        while waiting:
            for name in self.names[waiting.pop()].used - found:
                found.add(name)
                definers = {
                    n for n in self.binders.get(name, ()) if name in self.names[n].functions
                }
                if name not in self.names[cell].bound:
                    waiting += definers - seen
                    seen |= definers
        return found

    def shadowed(self, cell: int) -> list[str]:
        """The builtins that a cell needs and some cell has made a variable of."""
        return sorted(x for x in self.needs(cell) & BUILTINS if x in self.binders)


def _sections(cells: list[RecoveredCell]) -> list[str | None]:
    """Each cell's question. One of the student's has a question if it stands inside one."""
    sections: list[str | None] = []
    inside = None
    for cell in cells:
        question = cell.issued["metadata"][OURS].get("question") if cell.issued else inside
        sections.append(question)
        inside = None if cell.role == "check" else question
    return sections
