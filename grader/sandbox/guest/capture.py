"""Catch a cell's output in the child, and stop at the cap before it costs memory."""

import base64
import io
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from grader.sandbox.forms import LEFT_OUT, output_size
from grader.sandbox.guest.journal import Journal
from grader.sandbox.guest.tracebacks import failure_record
from grader.sandbox.protocol import ASIDE, CUT, FLUSH, MAX_ASIDES, MAX_FAILURES, OUTPUT
from grader.sandbox.wire import MAX_BYTES

PIECE = MAX_BYTES // 16  # JSON spends up to 12 bytes on a character
WARNING = re.compile(r"(?m)^.*(?:Warning:|WARN|\bwarning:).*\n?(?:  .*\n?)?")


class Capture:
    """Writes a cell's output to the journal, up to the cap. Outside a cell it goes nowhere."""

    journal: Journal

    def __init__(self) -> None:
        self._room = self._failures_left = 0
        self._cut = True
        self._aside_room: dict[str, int] = {}
        self._descriptor: int | None = None
        self._streams: tuple[Any, Any] = Stream("stdout", 1, self), Stream("stderr", 2, self)
        self._null = open(os.devnull, "w", errors="ignore")  # noqa: PTH123, SIM115

    @contextmanager
    def cell(self, room: int) -> Iterator[None]:
        self._room = room
        self._cut = False
        self._failures_left = MAX_FAILURES
        self._aside_room = {"stderr": MAX_ASIDES}
        sys.stdout, sys.stderr = self._streams
        try:
            yield
        finally:
            self._drain()
            # Student code may have pointed a stream elsewhere for later cells too.
            self._streams = sys.stdout, sys.stderr
            self.silence()

    def silence(self) -> None:
        self._cut = True
        self._failures_left = 0
        self._aside_room = {}
        sys.stdout = sys.stderr = self._null

    def capture_descriptor(self) -> None:
        """As in Jupyter, what other processes and C code write to descriptor 2 is stderr too."""
        name = ".stderr of programs"
        self._descriptor = os.open(name, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        os.unlink(name)  # noqa: PTH108
        os.dup2(self._descriptor, 2)

    def _drain(self) -> None:
        """Move what was written to descriptor 2 into the journal."""
        if self._descriptor is None or self.journal.forked:
            return
        with suppress(OSError):  # student code may have closed it
            if text := os.pread(self._descriptor, MAX_ASIDES, 0).decode(errors="replace"):
                os.ftruncate(self._descriptor, 0)
                self.text("stderr", text)
                self.aside("stderr", WARNING.sub("", text))

    def aside(self, kind: str, text: str) -> None:
        if kept := text[: self._aside_room.get(kind, 0)]:
            self._aside_room[kind] -= len(kept)
            self.journal.write(ASIDE + json.dumps([kind, kept]))

    def text(self, name: str, text: str) -> None:
        if self._cut or not text:
            return
        data = text[: self._room + 1].encode(errors="replace")
        kept = data[: self._room].decode(errors="ignore")
        for start in range(0, len(kept), PIECE):
            self.journal.write(f'{OUTPUT}["{name}",{json.dumps(kept[start : start + PIECE])}]')
        self._room -= len(data)
        if self._room < 0:
            self._room = 0
            self._cut = True
            self.journal.write(CUT)

    def rich(self, kind: str, data: dict[str, Any]) -> None:
        """Leave out the largest forms of an output until it fits, and name what is left out."""
        if self._cut:
            return
        forms = {
            mime: base64.b64encode(body).decode() if isinstance(body, bytes) else body
            for mime, body in data.items()
            if isinstance(body, str | bytes)
        }
        while True:
            left_out = ", ".join(str(mime) for mime in data if mime not in forms)
            sent_forms = forms | {LEFT_OUT: left_out} if left_out else forms
            if sum(map(len, sent_forms.values())) <= MAX_BYTES:
                record = OUTPUT + json.dumps([kind, sent_forms])
                if len(record) <= MAX_BYTES and (size := output_size(sent_forms)) <= self._room:
                    self._room -= size
                    self.journal.write(record)
                    return
            if len(forms) <= 1:
                self.journal.write(CUT)
                return
            del forms[max(forms, key=lambda mime: output_size({mime: forms[mime]}))]

    def failure(self, error: BaseException) -> None:
        record = failure_record(error)
        if self._failures_left:
            self._failures_left -= 1
            self.journal.write(record)


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, descriptor: int, capture: Capture) -> None:
        self.name = name
        self._descriptor = descriptor
        self._capture = capture
        self._unflushed = False

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._capture.text(self.name, text)
        if self._descriptor == 2 and not _is_warning(sys._getframe().f_back):
            self._unflushed = True
            self._capture.aside("stderr", text)
            if self._capture.journal.forked:
                os.write(2, text.encode(errors="replace"))
        return len(text)

    def flush(self) -> None:
        if self._unflushed:
            self._unflushed = False
            self._capture.aside("stderr", FLUSH)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Later cells still need the stream."""


def _is_warning(writer: FrameType | None) -> bool:
    """Whether the text comes from `warnings`, or from a log record that is no error."""
    if writer is None:
        return False
    if (module := writer.f_globals.get("__name__")) == "logging":
        return getattr(writer.f_locals.get("record"), "levelno", logging.ERROR) < logging.ERROR
    return module in ("warnings", "_py_warnings")
