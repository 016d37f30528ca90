"""What went wrong in a notebook's run, and which of it an answer depends on."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from grader.sandbox.host.session import Session
from grader.sandbox.outcomes import Failure, GlobalNames, Incident, Lack

Place = tuple[int, int]  # a cell, and a top-level statement in it


@dataclass(frozen=True)
class Event:
    """An incident in a cell, or in a call made for a check cell."""

    cell: int
    statement: int | None
    lack: Lack | None
    failure: Failure | None  # of the whole statement, even if the lack itself raised nothing


class Trace:
    """Add every cell before the first query, which analyses the cells' names once and for all."""

    def __init__(self, session: Session, *, keep_going: bool) -> None:
        """With `keep_going`, a cell goes on after an error, and checks see later cells too."""
        self._session = session
        self._keep_going = keep_going
        self.code: dict[int, str] = {}
        self._events: dict[int, list[Event]] = {}

    def add(self, cell: int, code: str, incidents: Collection[Incident]) -> None:
        failures = {x.statement: x.failure for x in incidents if x.failure}
        self.code[cell] = code
        self._events[cell] = [
            Event(cell, x.statement, x.lack, x.failure or failures.get(x.statement))
            for x in incidents
        ]

    @cached_property
    def events(self) -> list[Event]:
        return [event for events in self._events.values() for event in events]

    def behind(self, cell: int, names: Collection[str] = ()) -> set[Place]:
        """The statements that bind `names`, or else those of `cell`, and all that they need."""
        cells = {n: x for n, x in self._statements.items() if n <= cell or self._keep_going}
        binders: dict[str, list[Place]] = {}
        for n, statements in cells.items():
            for index, statement in enumerate(statements):
                for name in statement.bound:
                    binders.setdefault(name, []).append((n, index))
        waiting = [place for name in names for place in binders.pop(name, ())]
        if not names:
            waiting = [(cell, index) for index in range(len(cells.get(cell, ())))]
        found: set[Place] = set()
        while waiting:
            n, index = place = waiting.pop()
            if place not in found:
                found.add(place)
                waiting += (x for name in cells[n][index].used for x in binders.pop(name, ()))
        return found

    def binds(self, name: str) -> bool:
        """Whether any statement gives this name, other than one that failed for lack of it."""
        lacking = {(x.cell, x.statement) for x in self.events if x.lack == Lack("name", name)}
        return any(
            name in statement.bound and (n, index) not in lacking
            for n, statements in self._statements.items()
            for index, statement in enumerate(statements)
        )

    def spoiling(self, places: set[Place]) -> list[Event]:
        """The events that met one of these statements, or kept one from running."""
        last = dict(sorted(places))

        def spoils(event: Event) -> bool:
            if not self._statements[event.cell]:
                return True  # the notebook's time was up before its names were found
            if self._ends_the_cell(event):
                return self._index(event) <= last.get(event.cell, -1)
            return (event.cell, self._index(event)) in places

        return list(filter(spoils, self.events))

    def of_unknown_effect(self) -> list[Event]:
        """`!wget`, `%run` and `import *` bind no name, yet may provide any file or name."""
        lacking = (x for x in self.events if x.lack and x.lack.kind != "name")
        lacking = (x for x in lacking if self._statements[x.cell])
        return [x for x in lacking if not self._statements[x.cell][self._index(x)].bound]

    def _ends_the_cell(self, event: Event) -> bool:
        if not event.failure:
            return False
        return not self._keep_going or event.statement is None or event.failure.kind != "error"

    def _index(self, event: Event) -> int:
        return min(event.statement or 0, len(self._statements[event.cell]) - 1)

    @cached_property
    def _statements(self) -> dict[int, list[GlobalNames]]:
        return dict(zip(self.code, self._session.statements(list(self.code.values())), strict=True))
