"""Rebuild results from a child's records, any of which may be forged."""

import base64
import json
import re
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, cast, get_args

from grader.sandbox.forms import output_size
from grader.sandbox.outcomes import (
    GARBLED,
    CellRun,
    Failure,
    Fatal,
    GlobalNames,
    Incident,
    Lack,
    LackKind,
)
from grader.sandbox.protocol import (
    ASIDE,
    CUT,
    FAILURE,
    FILE,
    FLUSH,
    LACK,
    MAX_FAILURES,
    OUTPUT,
    STATEMENT,
    VALUE,
)
from grader.sandbox.wire import WireError, decode

MAX_FAILURE_BYTES = 64_000
MAX_INCIDENTS = 200  # lacks that raised no error, in one cell or one function
MAX_MESSAGE = 1200
MAX_TRACEBACK = 5000
CUT_NOTE = "\n[Output over the size limit was left out.]\n"

# nbformat wants an object under a JSON type, and a text form always comes with those.
_MIME = re.compile(r"[a-z]+/(?!(.*\+)?json$)[\w.+-]{1,80}", re.ASCII)


def result(record: str) -> str | Failure:
    """Return a value, still encoded, or the failure in its place."""
    if record.startswith(VALUE):
        return record[1:]
    if len(record) > MAX_FAILURE_BYTES:
        raise Fatal(GARBLED)
    return _error(record)[0]


def value(record: str, *, arrays: bool = False) -> Any:
    found = result(record)
    try:
        return decode(found, arrays=arrays) if isinstance(found, str) else found
    except WireError:
        return GARBLED


def names(found: object) -> GlobalNames:
    match found:
        case [list(bound), list(functions), list(used)]:
            return GlobalNames(*(frozenset(map(str, each)) for each in (bound, functions, used)))
    return GlobalNames(frozenset(), frozenset(), frozenset())


def lack(record: str) -> Lack:
    return _lack(_json(record[1:]))


def _lack(found: object) -> Lack:
    match found:
        case [kind, str(name), bool(misspelt)] if kind in get_args(LackKind):
            return Lack(cast(LackKind, kind), name, misspelt)
    raise Fatal(GARBLED)


def file_piece(record: str) -> tuple[str, bytes | None]:
    """Return a path inside the scratch folder, and some of its bytes unless it is unchanged."""
    match record[:1], _json(record[1:]):
        case tag, [str(name), str() | None as data] if tag == FILE and _is_inside(name):
            with suppress(ValueError):
                return name, None if data is None else base64.b64decode(data)
    raise Fatal(GARBLED)


def _is_inside(name: str) -> bool:
    parts = name.removesuffix("/").split("/")
    return name.isprintable() and not {"", ".", ".."}.intersection(parts)


class Transcript:
    """Gathers one cell's records, keeping `room` bytes of output."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.statement: int | None = None
        self._stderr: list[str] = []
        self._incidents: list[Incident] = []
        self._outputs: list[dict[str, Any]] = []
        self._failures: list[Failure] = []
        self._value: object = None
        self._cut = False

    def add(self, record: str) -> None:
        tag, body = record[:1], record[1:]
        if tag == OUTPUT:
            self._output(_json(body))
        elif tag == STATEMENT and body.isdecimal() and len(body) < 9:
            self.statement = int(body)
        elif tag == VALUE:
            number = value(record)
            self._value = number if isinstance(number, int | float | Fraction) else None
        elif tag == ASIDE:
            self._aside(_json(body))
        elif tag == LACK:
            if len(self._incidents) < MAX_INCIDENTS:
                self._incidents.append(Incident(None, lack(record), self.statement))
        elif tag == CUT:
            self._note_cut()
        elif len(self._failures) < MAX_FAILURES and len(record) <= MAX_FAILURE_BYTES:
            failure, name, text = _error(record)
            # However much a cell printed, its first error is shown.
            if not self._failures or self._take(len(record)):
                self._outputs.append(_error_output(name, text, failure.traceback))
            self._fail(failure)
        else:
            raise Fatal(GARBLED)

    def close(self, fatal: Failure | None) -> CellRun:
        for output in self._outputs:
            if output["output_type"] == "stream":
                output["text"] = "".join(output["text"])
        if fatal:
            self._outputs += [_error_output(fatal.kind.capitalize(), fatal.message, fatal.message)]
            self._fail(fatal)
            self._value = None
        stderr = [piece for piece in "".join(self._stderr).split(FLUSH) if piece]
        return CellRun(
            self._outputs, self._failures, self._value, self.statement, stderr, self._incidents
        )

    def _fail(self, failure: Failure) -> None:
        self._failures.append(failure)
        self._incidents.append(Incident(failure, failure.lack, self.statement))

    def _aside(self, aside: object) -> None:
        match aside:
            case ["stderr", str(text)]:
                self._stderr.append(_clean(text))
            case _:
                raise Fatal(GARBLED)

    def _output(self, output: object) -> None:
        match output:
            case ["stdout" | "stderr" as name, str(text)]:
                raw = text.encode(errors="replace")
                if kept := raw[: self.room]:
                    self.room -= len(kept)
                    self._stream(name, kept.decode(errors="ignore"))
                if kept != raw:
                    self._note_cut()
            case ["display_data" | "execute_result" as kind, dict(sent_forms)]:
                data = {
                    mime: _clean(body)
                    for mime, body in sent_forms.items()
                    if _MIME.fullmatch(mime) and isinstance(body, str)
                }
                rich: dict[str, Any] = {"output_type": kind, "data": data, "metadata": {}}
                if kind == "execute_result":
                    rich["execution_count"] = None
                if self._take(output_size(data)):
                    self._outputs.append(rich)
            case ["clear", _]:
                self._outputs = [o for o in self._outputs if o["output_type"] == "error"]
                self._stderr.clear()
                self._cut = False
            case _:
                raise Fatal(GARBLED)

    def _stream(self, name: str, text: str) -> None:
        if self._outputs and self._outputs[-1].get("name") == name:
            self._outputs[-1]["text"].append(text)
        elif len(self._outputs) < MAX_FAILURES or self._take(64):  # the cost of one more output
            self._outputs.append({"output_type": "stream", "name": name, "text": [text]})

    def _take(self, size: int) -> bool:
        if size > self.room:
            self._note_cut()
            return False
        self.room -= size
        return True

    def _note_cut(self) -> None:
        if not self._cut:
            self._cut = True
            self._outputs.append({"output_type": "stream", "name": "stdout", "text": [CUT_NOTE]})


@lru_cache(maxsize=64)
def _error(record: str) -> tuple[Failure, str, str]:
    match record[:1], _json(record[1:]):
        case tag, [str(name), str(text), str(message), str(trace), lacked, str(undefined)] if (
            tag == FAILURE
        ):
            message, trace = _clean(message[:MAX_MESSAGE]), _clean(trace[-MAX_TRACEBACK:])
            name = _clean(name[:MAX_MESSAGE])
            lack = _lack(lacked) if lacked else None
            failure = Failure("error", message, trace, name, lack, _clean(undefined[:MAX_MESSAGE]))
            return failure, name, _clean(text[:MAX_MESSAGE])
    raise Fatal(GARBLED)


def _error_output(name: str, text: str, traceback: str) -> dict[str, Any]:
    lines = traceback.split("\n")
    return {"output_type": "error", "ename": name, "evalue": text, "traceback": lines}


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Fatal(GARBLED) from None


def _clean(text: str) -> str:
    """A lone surrogate cannot be written to a file."""
    return text.encode(errors="replace").decode()
