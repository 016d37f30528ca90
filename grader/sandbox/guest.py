"""Answer requests inside the child. Student code shares this process, so none of it is trusted."""

import json
import numbers
import os
from collections.abc import Callable
from typing import Any, NoReturn

from grader.sandbox import names
from grader.sandbox.blame import failure_record
from grader.sandbox.journal import Journal
from grader.sandbox.protocol import ABSENT, ASKING, CALLBACK, DONE, READY, STATEMENT, VALUE
from grader.sandbox.shell import Shell, capture
from grader.sandbox.wire import decode, encode
from grader.student.plain import plain

_load = json.JSONDecoder().decode
_scan = json.JSONDecoder().raw_decode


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
        question = encode([self._key, args, options])
        if not question.startswith("["):
            raise ValueError("the arguments are too large")
        with self._journal.lock:
            self._journal.write(CALLBACK + question)
            refusal, value = _load(self._journal.ring(ASKING))
        if refusal is not None:
            raise ValueError(refusal)
        return decode(value)

    def __deepcopy__(self, memo: object) -> "Proxy":
        return self

    def __repr__(self) -> str:
        return f"<{self.__name__}>"


class Guest:
    """Each public method but `serve` is a request."""

    def __init__(self, shell: Shell, journal: Journal) -> None:
        self._shell = shell
        self._globals = shell.user_ns
        self._journal = capture.journal = journal
        capture.silence()

    def serve(self) -> NoReturn:
        env, self._shell.runs_commands = _load(self._journal.listen())
        os.environ.update(env)
        request = self._journal.ring(READY)
        while True:
            method, *args = _load(request)
            getattr(self, method)(*args)
            request = self._journal.ring(DONE)

    def survey(self, sources: list[str]) -> None:
        for source in sources:
            self._answer(
                lambda text: list(map(list, names.survey(text, self._shell.parse))), source
            )

    def run(self, source: str, keep_going: bool, stop: int | None, room: int) -> None:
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
            # Text with no tag in it is plain JSON, and the judge's own needs no checking.
            return self._find(name)(*(decode(args) if "{" in args else _scan(args)[0]))

        for args in calls:
            self._answer(call, args)

    def call(self, name: str, args: list[str | None], replacing: list[str]) -> None:
        """An argument that is None stands for a function."""
        keys = [index for index, arg in enumerate(args) if arg is None]
        proxies = {key: Proxy(self._journal, key) for key in (*keys, *replacing)}  # type: ignore[arg-type]
        values = [proxies[index] if arg is None else decode(arg) for index, arg in enumerate(args)]
        before = {key: self._globals[key] for key in replacing if key in self._globals}
        self._globals.update({key: proxies[key] for key in replacing})
        self._answer(lambda given: self._find(name)(*given), values)
        for key in replacing:
            self._globals.pop(key, None)
        self._globals.update(before)
        for proxy in proxies.values():
            proxy.expired = True

    def _find(self, name: str) -> Any:
        if name not in self._globals:
            raise NameError(f"name {name!r} is not defined")
        return self._globals[name]

    def _answer(self, function: Callable[[Any], object], argument: object) -> None:
        try:
            record = VALUE + encode(function(argument))
        except BaseException as error:
            record = failure_record(error)
        self._journal.write(record)

    def _reach(self, index: int) -> None:
        self._journal.write(f"{STATEMENT}{index}")
