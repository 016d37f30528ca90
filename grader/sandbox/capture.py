"""Catch a cell's output in the child, and stop at the cap before it costs memory."""

import base64
import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from grader.sandbox.blame import failure_record
from grader.sandbox.journal import Journal
from grader.sandbox.protocol import CUT, MAX_FAILURES, OUTPUT
from grader.sandbox.wire import MAX_BYTES

PIECE = MAX_BYTES // 16  # JSON spends up to 12 bytes on a character


class Capture:
    """Outside a cell, output goes nowhere."""

    journal: Journal

    def __init__(self) -> None:
        self._room = self._failures_left = 0
        self._cut = True
        self._streams: tuple[Any, Any] = Stream("stdout", 1, self), Stream("stderr", 2, self)
        self._null = open(os.devnull, "w", errors="ignore")  # noqa: PTH123, SIM115

    @contextmanager
    def cell(self, room: int) -> Iterator[None]:
        self._room, self._cut, self._failures_left = room, False, MAX_FAILURES
        sys.stdout, sys.stderr = self._streams
        try:
            yield
        finally:
            # Student code may have pointed a stream elsewhere for later cells too.
            self._streams = sys.stdout, sys.stderr
            self.silence()

    def silence(self) -> None:
        self._cut, self._failures_left = True, 0
        sys.stdout = sys.stderr = self._null

    def text(self, name: str, text: str) -> None:
        if self._cut or not text:
            return
        data = text[: self._room + 1].encode(errors="replace")
        kept = data[: self._room].decode(errors="ignore")
        for start in range(0, len(kept), PIECE):
            self.journal.write(f'{OUTPUT}["{name}",{json.dumps(kept[start : start + PIECE])}]')
        self._room -= len(data)
        if self._room < 0:
            self._room, self._cut = 0, True
            self.journal.write(CUT)

    def rich(self, kind: str, data: dict[str, Any]) -> None:
        if self._cut:
            return
        bundle = {
            mime: base64.b64encode(body).decode() if isinstance(body, bytes) else body
            for mime, body in data.items()
            if isinstance(body, str | bytes)
        }
        room = min(self._room, MAX_BYTES)
        fits = sum(map(len, bundle.values())) <= room
        if fits and len(record := OUTPUT + json.dumps([kind, bundle])) <= room:
            self._room -= len(record)
            self.journal.write(record)
        else:
            self.journal.write(CUT)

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

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._capture.text(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Later cells still need the stream."""
