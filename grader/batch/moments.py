"""After which cells an answer is read.

The first moment is the rule: at the check cell, or after the student's last definition. Further
down, a name may be corrected or merely reused. As the two cannot be told apart, an answer that
falls short is read at the other moments too, and its best reading counts.
"""

import builtins
import re
from collections.abc import Collection

from grader.notebooks.cells import OURS
from grader.notebooks.recovery import Slot
from grader.sandbox.session import Names

BUILTINS = frozenset(dir(builtins))


class Moments:
    def __init__(self, slots: list[Slot], names: dict[int, Names]) -> None:
        """`names` holds those of each cell that runs, in order."""
        self.slots, self.names, self.sections = slots, names, _sections(slots)
        self.checks = {self.sections[n]: n for n, x in enumerate(slots) if x.role == "check"}
        self.binders: dict[str, list[int]] = {}
        for n, cell in names.items():
            for name in cell.bound:
                self.binders.setdefault(name, []).append(n)

    def of_variables(self, question: str, variables: Collection[str]) -> list[int]:
        binders = [n for name in variables for n in self.binders.get(name, ())]
        rule = max([self.checks[question], *self._own(question, binders)])
        return list(dict.fromkeys([rule, max([rule, *binders])]))

    def of_function(self, question: str, name: str) -> list[int]:
        binders = self.binders.get(name, [])
        definition = re.compile(rf"\bdef +{name}\b|\b{name} *= *lambda\b")
        definers = [n for n in binders if definition.search(self.slots[n].source)]
        own = self._own(question, definers)
        rule = max([self.checks[question], *own])
        if not binders:
            return [rule]
        last = (own or definers or binders)[-1]
        needed = [self.binders[x] for x in self.needs(last) - {name} if x in self.binders]
        helpers = {n for cells in needed for n in cells if n > last}
        corrections = self._own(question, helpers)
        spoilers = helpers.difference(corrections).union(n for n in binders if n > last)
        later = [
            max([rule, *(cells[0] for cells in needed)]),  # a helper that stands further down
            max([rule, *corrections]),
            max([rule, *definers]),
            max([rule, *binders]),
        ]
        return list(dict.fromkeys([rule, min([rule, *(n - 1 for n in spoilers)]), *later]))

    def needs(self, cell: int) -> set[str]:
        """The globals that a cell reads, itself or through the functions of other cells."""
        found: set[str] = set()
        seen, waiting = {cell}, [cell]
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

    def shadowed(self, name: str) -> list[str]:
        """The builtins that a function needs and some cell has made a variable of."""
        needs = self.needs(self.binders[name][-1]) if name in self.binders else set()
        return sorted(x for x in needs & BUILTINS if x in self.binders)

    def _own(self, question: str, cells: Collection[int]) -> list[int]:
        return [n for n in cells if self.sections[n] in (None, question)]


def _sections(slots: list[Slot]) -> list[str | None]:
    """Each cell's question. One of the student's has a question if it stands inside one."""
    sections: list[str | None] = []
    inside = None
    for slot in slots:
        question = slot.issued["metadata"][OURS].get("question") if slot.issued else inside
        sections.append(question)
        inside = None if slot.role == "check" else question
    return sections
