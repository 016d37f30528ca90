"""Answer requests inside the child. Student code shares this process, so none of it is trusted."""

import base64
import json
import numbers
import os
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from typing import Any, NoReturn

from grader.sandbox.guest import names
from grader.sandbox.guest.journal import Journal
from grader.sandbox.guest.shell import Shell, capture
from grader.sandbox.guest.tracebacks import failure_record
from grader.sandbox.guest.watch import watch
from grader.sandbox.keeping import called
from grader.sandbox.objects import STEPS_OF, Performer
from grader.sandbox.protocol import ABSENT, ASKING, CALLBACK, DONE, FILE, READY, STATEMENT, VALUE
from grader.sandbox.scratch import GIVEN_AT
from grader.sandbox.wire import decode_own, encode, encode_result
from grader.student.plain import plain

PIECE = 1 << 20
LOOK_EVERY = 0.02  # seconds between looks at a timed call's clock

_scratch = Path.cwd()
_load = json.JSONDecoder().decode


class Proxy:
    """Stands for a function of the judge's during one call."""

    def __init__(self, journal: Journal, key: int | str) -> None:
        self.__name__ = key if isinstance(key, str) else "function"
        self._journal = journal
        self._key = key
        self.expired = False

    def __call__(self, *args: object, **options: object) -> Any:
        if self.expired:
            raise RuntimeError("this function was an argument of an earlier call")
        # Lists cross the wire quicker than a tuple and a dict, and there may be hundreds of calls.
        question = encode([self._key, [*args], [*options], [*options.values()]], arrays=True)
        if not question.startswith("["):
            raise ValueError("the arguments are too large")
        with self._journal.lock:
            self._journal.write(CALLBACK + question)
            refusal, value = _load(self._journal.hand_over(ASKING))
        if refusal is not None:
            raise ValueError(refusal)
        return decode_own(value)

    def __deepcopy__(self, memo: object) -> "Proxy":
        return self

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


class CutOff(BaseException):
    """A timed call has used its budget up. An `except Exception` does not catch this."""


@contextmanager
def _stopped_at(deadline: float) -> Iterator[None]:
    def stop_if_late(*_: object) -> None:
        if time.process_time() > deadline:
            raise CutOff

    stop_if_late()
    handler = signal.signal(signal.SIGALRM, stop_if_late)
    # A timer of CPU time would make the process's clock as coarse as the kernel's tick.
    signal.setitimer(signal.ITIMER_REAL, LOOK_EVERY, LOOK_EVERY)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)


def _seed() -> None:
    """A class that draws random numbers then gives the same, whichever cases came before."""
    random.seed(0)
    sys.modules["numpy"].random.seed(0)


class Guest:
    """Each public method but `serve` is a request."""

    def __init__(self, shell: Shell, journal: Journal) -> None:
        self._shell = shell
        self._globals = shell.user_ns
        self._journal = capture.journal = journal
        self._performer: Performer | None = None
        capture.silence()

    def serve(self) -> NoReturn:
        env, commands = _load(self._journal.listen())
        os.environ.update(env)
        self._shell.open_notebook(commands=commands)
        watch.start(self._journal.write)
        request = self._journal.hand_over(READY)
        while True:
            method, *args = _load(request)
            getattr(self, method)(*args)
            watch.close_step()
            request = self._journal.hand_over(DONE)

    def survey(self, sources: list[str]) -> None:
        for source in sources:
            self._answer(
                lambda text: list(map(list, names.survey(text, self._shell.parse))), source
            )

    def statements(self, sources: list[str]) -> None:
        def survey(source: str) -> object:
            return [list(map(list, x)) for x in names.by_statement(source, self._shell.parse)]

        for source in sources:
            self._answer(survey, source)

    def is_newer_python(self, source: str) -> None:
        self._answer(self._shell.needs_newer_python, source)

    def run(self, source: str, keep_going: bool, stop: int | None, room: int) -> None:
        self._end_steps()
        with capture.cell(room):
            value = self._shell.run_statements(source, stop, keep_going, self._reach)
        if isinstance(value, numbers.Number) or getattr(type(value), "__module__", "") == "numpy":
            self._answer(
                lambda number: None if getattr(number, "ndim", 0) else plain(number), value
            )

    def read(self, wanted: list[str]) -> None:
        for name in wanted:
            if name in self._globals:
                self._answer(self._globals.get, name)
            else:
                self._journal.write(ABSENT)

    def call_many(self, name: str, calls: list[str]) -> None:
        def call(args: str) -> object:
            return called(self._find(name), decode_own(args))

        for args in calls:
            self._answer(call, args)

    def timed(self, name: str, cut_off: float | None, calls: list[str]) -> None:
        """`call_many`, given up after `cut_off` seconds. The trusted side has its own clock."""
        deadline = time.process_time() + (cut_off or inf)

        def call(args: str) -> object:
            with _stopped_at(deadline):
                return called(self._find(name), decode_own(args))

        for args in calls:
            self._answer(call, args)

    def call(self, name: str, args: list[str | None], replacing: list[str]) -> None:
        """An argument that is None stands for a function."""
        keys = [index for index, arg in enumerate(args) if arg is None]
        proxies = {key: Proxy(self._journal, key) for key in (*keys, *replacing)}  # type: ignore[arg-type]
        values = [
            proxies[index] if arg is None else decode_own(arg) for index, arg in enumerate(args)
        ]
        before = {key: self._globals[key] for key in replacing if key in self._globals}
        self._globals.update({key: proxies[key] for key in replacing})
        self._answer(lambda given: called(self._find(name), given), values)
        for key in replacing:
            self._globals.pop(key, None)
        self._globals.update(before)
        for proxy in proxies.values():
            proxy.expired = True

    def files(self, given: list[str]) -> None:
        known = set(given)
        for path in _scratch.rglob("*"):
            name = str(path.relative_to(_scratch))
            if not name.isprintable():
                continue
            with suppress(OSError):
                if path.is_dir():
                    self._journal.write(FILE + json.dumps([f"{name}/", ""]))
                elif name in known and path.lstat().st_mtime == GIVEN_AT:
                    self._journal.write(FILE + json.dumps([name, None]))
                elif path.is_file():
                    data = path.read_bytes()
                    for start in range(0, len(data) or 1, PIECE):
                        piece = base64.b64encode(data[start : start + PIECE]).decode()
                        self._journal.write(FILE + json.dumps([name, piece]))

    def _steps_of(self, name: str) -> Performer:
        cls = self._find(name)
        if not isinstance(cls, type):
            raise TypeError(f"`{name}` should be a class. Is the name used for something else?")
        if not self._performer or self._performer.cls is not cls:
            self._end_steps()
            self._performer = Performer(cls, _seed)
        return self._performer

    def _end_steps(self) -> None:
        if self._performer:
            self._performer.end()
            self._performer = None

    def _find(self, name: str) -> Any:
        if name.startswith(STEPS_OF):
            return self._steps_of(name.removeprefix(STEPS_OF))
        if name not in self._globals:
            raise NameError(f"name {name!r} is not defined")
        return self._globals[name]

    def _answer(self, function: Callable[[Any], object], argument: object) -> None:
        try:
            record = VALUE + encode_result(function(argument))
        except BaseException as error:
            record = failure_record(error)
        self._journal.write(record)

    def _reach(self, index: int) -> None:
        watch.close_step()
        self._journal.write(f"{STATEMENT}{index}")
