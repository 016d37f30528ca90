"""One notebook's run. It outlives its children: after a crash, a new one replays the cells."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import Any

from grader.sandbox.callbacks import ArrayCallback, encoded_answer
from grader.sandbox.host import records
from grader.sandbox.host.child import Allowance, Child, out_of_time
from grader.sandbox.host.usage import cpu_seconds
from grader.sandbox.limits import Limits
from grader.sandbox.outcomes import (
    GARBLED,
    CellRun,
    Failure,
    Fatal,
    GlobalNames,
    Lack,
    Refusal,
    SandboxError,
)
from grader.sandbox.protocol import ABSENT, CALLBACK, LACK
from grader.sandbox.wire import WireError, decode, encode

__all__ = ["CellRun", "Failure", "GlobalNames", "Refusal", "SandboxError", "Session"]

MAX_CALLBACKS = 20_000
CELL_SHARE = 4  # one cell may fill a quarter of the notebook's output


@dataclass
class _CellToReplay:
    source: str
    keep_going: bool
    stop: int | None = None  # the statement that ended a child. A replay stops before it


class Session:
    def __init__(self, limits: Limits, start: Callable[[float], Child]) -> None:
        """`start` makes a child that may use the given number of seconds."""
        self._limits = limits
        self._start = start
        self._child: Child | None = None
        self._cells: list[_CellToReplay] = []
        self._lacks: list[Lack] = []
        self._turns = Counter[str]()
        self._room = limits.output_kb * 1024

    def survey(self, sources: Sequence[str]) -> list[GlobalNames]:
        """Find each cell's names. Call this before any student code runs."""
        return [records.names(found) for found in self._each("survey", sources).values()]

    def statements(self, sources: Sequence[str]) -> list[list[GlobalNames]]:
        """Find the names of each cell's top-level statements. A cell has none if that fails."""
        found = self._each("statements", sources).values()
        return [list(map(records.names, x)) if isinstance(x, list) else [] for x in found]

    def is_newer_python(self, source: str) -> bool:
        """Whether a cell that does not parse here may parse in a later Python."""
        answers: list[object] = []
        request = ["is_newer_python", source]
        allowance = Allowance(self._limits.notebook_seconds)
        self._ask(request, allowance, lambda record: answers.append(records.value(record)))
        return answers != [False]

    def take_lacks(self) -> list[Lack]:
        """Return and forget the lacks that calls have met without raising an error."""
        lacks, self._lacks = self._lacks, []
        return lacks

    def run(self, source: str, *, keep_going: bool) -> CellRun:
        """Run a cell. With `keep_going`, a statement that raises does not stop the later ones."""
        cell = _CellToReplay(source, keep_going)
        room = min(self._room, self._limits.output_kb * 1024 // CELL_SHARE)
        transcript = records.Transcript(room)
        child = self._living_child()
        fatal = self._run_in(child, cell, transcript) if child else out_of_time(self._limits)
        self._cells.append(cell)
        self._room -= room - transcript.room
        return transcript.close(fatal)

    def read(self, names: Sequence[str], *, arrays: Collection[str] = ()) -> dict[str, Any]:
        """Return the plain value, or a `Failure`, of each name that is defined.

        The names in `arrays` keep their arrays and tables.
        """
        kept = {index for index, name in enumerate(names) if name in arrays}
        return {names[index]: value for index, value in self._each("read", names, kept).items()}

    def call_many(self, name: str, calls: Sequence[str]) -> list[str | Failure]:
        """Call a function on each encoded list of arguments, and return the encoded results.

        A timeout or a crash ends the list. Student code can forge a result that does not decode.
        """
        return self._batch(["call_many", name], calls, records.result)

    def call(
        self,
        name: str,
        args: Sequence[Any],
        *,
        replacing: Mapping[str, Callable[..., Any]] = {},
    ) -> str | Failure:
        """Call a function once. Callable arguments, and the globals in `replacing`, call back."""
        passed = {index: arg for index, arg in enumerate(args) if callable(arg)}
        callbacks = _Callbacks({**passed, **replacing})  # type: ignore[dict-item]
        results: list[str | Failure] = []

        def take(record: str) -> object:
            if record.startswith(CALLBACK):
                return callbacks.answer(record[1:])
            if results:
                raise Fatal(GARBLED)
            results.append(records.result(record))
            return None

        encoded = [None if callable(arg) else encode(arg, arrays=True) for arg in args]
        seconds = self._limits.cell_seconds if passed else self._limits.call_seconds
        fatal = self._ask(["call", name, encoded, list(replacing)], Allowance(seconds), take)
        return fatal or (results[0] if results else self._abandon())

    def timed(
        self, name: str, calls: Sequence[str], cut_off: float | None
    ) -> tuple[list[str | Failure], float]:
        """`call_many`, with the CPU seconds that it took, as measured from outside.

        The child is asked to stop at `cut_off`, which saves a replay of the notebook. If it does
        not, the limit on a call ends it.
        """
        child = self._living_child()
        if not child:
            return [out_of_time(self._limits)], 0
        before = cpu_seconds(child.pid)
        allowance = Allowance(max(self._limits.call_seconds, 2 * (cut_off or 0)))
        replies = self._batch(["timed", name, cut_off], calls, records.result, allowance)
        if child.alive:
            return replies, cpu_seconds(child.pid) - before
        ran_out = isinstance(replies[-1], Failure) and replies[-1].kind == "timeout"
        return replies, inf if ran_out else 0

    def take_turn(self, key: str) -> int:
        """How often this was asked before. A turn picks inputs that the notebook has not seen."""
        self._turns[key] += 1
        return self._turns[key] - 1

    def files(self, given: Mapping[str, bytes]) -> dict[str, bytes] | Failure:
        """What the scratch folder holds now, as the child tells it. Nothing is opened here."""
        pieces: dict[str, list[bytes]] = {}

        def take(record: str) -> None:
            name, data = records.file_piece(record)
            if data is None:
                pieces[name] = [given.get(name, b"")]
            else:
                pieces.setdefault(name, []).append(data)

        fatal = self._ask(["files", list(given)], Allowance(self._limits.cell_seconds), take)
        return fatal or {name: b"".join(data) for name, data in pieces.items()}

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _each(
        self, method: str, items: Sequence[str], arrays: Collection[int] = ()
    ) -> dict[int, Any]:
        """Return values by position, carrying on after any item that ends a child."""

        def parser(places: Iterator[int]) -> Callable[[str], Any]:
            return lambda record: _value_if_present(record, arrays=next(places) in arrays)

        found: list[Any] = []
        while len(found) < len(items):
            found += self._batch([method], items[len(found) :], parser(count(len(found))))
        return {index: value for index, value in enumerate(found) if value is not _MISSING}

    def _batch(
        self,
        request: list[object],
        items: Sequence[str],
        parse: Callable[[str], Any],
        allowance: Allowance | None = None,
    ) -> list[Any]:
        results: list[Any] = []

        def take(record: str) -> None:
            if len(results) == len(items):
                raise Fatal(GARBLED)
            results.append(parse(record))

        if not items:
            return results
        usual = Allowance(2 * self._limits.cell_seconds, each=self._limits.call_seconds)
        fatal = self._ask([*request, list(items)], allowance or usual, take)
        if fatal is None and len(results) < len(items):
            fatal = self._abandon()
        return [*results[: len(items) - 1], fatal] if fatal else results

    def _ask(
        self, request: Sequence[object], allowance: Allowance, take: Callable[[str], object]
    ) -> Failure | None:
        def take_or_note_lack(record: str) -> object:
            if not record.startswith(LACK):
                return take(record)
            if len(self._lacks) < records.MAX_INCIDENTS:
                self._lacks.append(records.lack(record))
            return None

        child = self._living_child()
        return (
            child.ask(request, allowance, take_or_note_lack) if child else out_of_time(self._limits)
        )

    def _abandon(self) -> Failure:
        """End a child that did not answer as the protocol says."""
        self.close()
        return GARBLED

    def _run_in(
        self, child: Child, cell: _CellToReplay, transcript: records.Transcript
    ) -> Failure | None:
        request = ["run", cell.source, cell.keep_going, cell.stop, transcript.room]
        fatal = child.ask(request, Allowance(self._limits.cell_seconds), transcript.add)
        if fatal:
            # `stop` only ever falls, so replays come to an end whatever the child claims.
            reached = transcript.statement or 0
            cell.stop = reached if cell.stop is None else min(reached, cell.stop - 1)
        return fatal

    def _living_child(self) -> Child | None:
        """Return a child that has run the cells so far, or None if the notebook's time is up."""
        while not (self._child and self._child.alive):
            left = self._child.seconds_left if self._child else self._limits.notebook_seconds
            if left <= 0:
                return None
            self._child = self._start(left)
            for cell in self._cells:
                if cell.stop != 0 and self._run_in(self._child, cell, records.Transcript(0)):
                    break
        return self._child


class _Callbacks:
    def __init__(self, functions: Mapping[int | str, Callable[..., Any]]) -> None:
        self._functions = functions
        self._arrays = any(isinstance(x, ArrayCallback) for x in functions.values())
        self._count = 0

    def answer(self, text: str) -> tuple[str | None, str | None]:
        """Return a refusal or an encoded result."""
        self._count += 1
        if self._count > MAX_CALLBACKS:
            message = f"It called the functions it was given more than {MAX_CALLBACKS:,} times."
            raise Fatal(Failure("timeout", message))
        try:
            question = decode(text, arrays=self._arrays)
        except WireError:
            raise Fatal(GARBLED) from None
        match question:
            case [int(key) | str(key), list(args), list(names), list(values)]:
                are_named = len(names) == len(values) and all(isinstance(x, str) for x in names)
                if key in self._functions and are_named:
                    options = dict(zip(names, values, strict=True))
                    try:
                        return None, encoded_answer(self._functions[key], args, options)
                    except Refusal as refusal:
                        return str(refusal), None
        raise Fatal(GARBLED)


_MISSING = object()


def _value_if_present(record: str, *, arrays: bool) -> Any:
    return _MISSING if record == ABSENT else records.value(record, arrays=arrays)
