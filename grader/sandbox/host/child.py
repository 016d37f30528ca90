"""The trusted side's handle on one child: send a request, read records, enforce the limits."""

import json
import os
import select
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import NoReturn

from grader.sandbox import protocol, scratch
from grader.sandbox.host.disk import DiskUse
from grader.sandbox.host.launch import ForkServer
from grader.sandbox.host.usage import Meter, Spent, too_much_disk, too_much_memory
from grader.sandbox.limits import MB, Limits
from grader.sandbox.outcomes import GARBLED, Failure, Fatal
from grader.sandbox.protocol import HEADER_BYTES, JOURNAL_BYTES

MAX_REPLY_BYTES = 64 * MB
EXIT_POLL = 0.01
_EMPTY = HEADER_BYTES.to_bytes(HEADER_BYTES, sys.byteorder)


@dataclass(frozen=True)
class Allowance:
    """Seconds for a whole request and, if it is a batch, for each of its records."""

    whole: float
    each: float | None = None


@dataclass(frozen=True)
class ChildSetup:
    """What each child of a session starts with."""

    files: Mapping[str, bytes]
    env: Mapping[str, str]
    shell: bool


class _Exited(Exception):
    """The child ended by itself."""


class Child:
    def __init__(
        self, server: ForkServer, limits: Limits, setup: ChildSetup, seconds: float
    ) -> None:
        """`seconds` is what is left of the notebook's time."""
        self._server, self._limits, self._seconds = server, limits, seconds
        scratch.empty(server.scratch)
        scratch.fill(server.scratch, setup.files)
        given = DiskUse(server.scratch, sys.maxsize).count() if setup.files else 0
        with ExitStack() as held:
            self._shared = _shared_file()
            held.callback(os.close, self._shared)
            self._socket, theirs = socket.socketpair()
            held.enter_context(self._socket)
            with theirs:
                self._pid = server.fork(theirs.fileno(), self._shared)
            self._listeners = self._await_ready(setup)
            self._events = select.poll()
            self._events.register(self._socket, select.POLLIN)
            for listener in self._listeners:
                held.callback(os.close, listener)
                self._events.register(listener, select.POLLIN)
            self._held = held.pop_all()
        self._socket.setblocking(False)
        self._meter = Meter(self._pid, limits, server.scratch, given, server.rss)
        self._held.callback(self._meter.close)
        self._unsent = memoryview(b"")
        self._received = 0
        self._signalled = False
        self.alive = True

    @property
    def pid(self) -> int:
        """Also the id of its process group."""
        return self._pid

    @property
    def seconds_left(self) -> float:
        return self._seconds - self._meter.spent.cpu - max(0, self._meter.spent.idle)

    def ask(
        self, request: Sequence[object], allowance: Allowance, take: Callable[[str], object]
    ) -> Failure | None:
        """Give each record to `take`, whose result answers a callback.

        If the child had to end, return why, after giving `take` what it had written.
        """
        try:
            self._exchange(request, allowance, take)
        except (Fatal, _Exited) as ending:
            status = self._stop()
            with suppress(Fatal):
                for record in self._collect():
                    if not record.startswith(protocol.CALLBACK):
                        take(record)
            self.close()
            if isinstance(ending, Fatal):
                return ending.failure
            if status == -signal.SIGKILL and not self._signalled:
                raise self._server.close_with_error(
                    "lost a notebook to a kill from outside"
                ) from None
            return _cause(status, self._limits)
        except BaseException:
            self.close()
            raise
        return None

    def close(self) -> None:
        with self._held:
            if self.alive:
                self._stop()

    def _await_ready(self, setup: ChildSetup) -> list[int]:
        """Wait until the child is confined, and return its listener if it has one."""
        with suppress(ConnectionError):
            self._socket.sendall(json.dumps([dict(setup.env), setup.shell]).encode() + b"\n")
            cue, listeners, _, _ = socket.recv_fds(self._socket, 1, 1)
            if listeners:  # they came with a cue of their own
                cue = self._socket.recv(1)
            if cue == protocol.READY:
                return listeners
        raise self._server.close_with_error("could not prepare a notebook's process")

    def _stop(self) -> int:
        self.alive = False
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)  # the server may be dead
        try:
            return self._server.reap()
        except BaseException:
            self._held.close()
            raise

    def _exchange(
        self, request: Sequence[object], allowance: Allowance, take: Callable[[str], object]
    ) -> None:
        self._received = 0
        # Set when the meter is first read, which a quick request never waits for.
        self._start: Spent | None = None
        self._step: tuple[int, Spent] | None = None
        reply: object = request
        while True:
            self._unsent = memoryview(json.dumps(reply).encode() + b"\n")
            cue = self._wait(allowance)
            if cue not in (protocol.DONE, protocol.FULL, protocol.ASKING):
                raise Fatal(GARBLED)
            reply = None
            for record in self._collect():
                reply = take(record)
            if cue == protocol.DONE:
                # Between two readings a quick cell could pass the cap and leave the next to pay.
                self._meter.check_disk()
                return

    def _wait(self, allowance: Allowance) -> bytes:
        while True:
            self._send()
            began = time.monotonic()
            events = dict(self._events.poll(self._meter.due_in() * 1000))
            self._meter.waited(time.monotonic() - began)
            if not self._meter.due_in():
                self._enforce(allowance)
            for listener in self._listeners:
                if events.get(listener, 0) & select.POLLIN:
                    from grader.sandbox.host.supervisor import decide

                    self._signalled |= decide(listener, self._pid, self._limits)
            if events.get(self._socket.fileno(), 0) & ~select.POLLOUT:
                with suppress(ConnectionError):
                    if cue := self._socket.recv(2):
                        return cue
                self._await_exit(allowance)

    def _await_exit(self, allowance: Allowance) -> NoReturn:
        """The socket closes a moment before the child is dead, or when student code closes it."""
        while True:
            self._enforce(allowance)
            time.sleep(EXIT_POLL)
            self._meter.waited(EXIT_POLL)

    def _send(self) -> None:
        """Never blocks: a child that does not read must still meet its limits."""
        if self._unsent:
            with suppress(BlockingIOError, ConnectionError):
                self._unsent = self._unsent[self._socket.send(self._unsent) :]
            wanted = select.POLLIN | select.POLLOUT if self._unsent else select.POLLIN
            self._events.modify(self._socket, wanted)

    def _end(self) -> int:
        return int.from_bytes(os.pread(self._shared, HEADER_BYTES, 0), sys.byteorder)

    def _collect(self) -> list[str]:
        size = min(self._end(), JOURNAL_BYTES) - HEADER_BYTES
        if size <= 0:
            return []
        data = os.pread(self._shared, size, HEADER_BYTES)
        os.pwrite(self._shared, _EMPTY, 0)
        self._received += size
        if self._received > MAX_REPLY_BYTES + self._limits.output_kb * 1024:
            raise Fatal(Failure("crash", f"It sent back more than {MAX_REPLY_BYTES // MB} MB."))
        return data.decode("ascii", "replace").split("\n")[:-1]

    def _enforce(self, allowance: Allowance) -> None:
        if not self._meter.read():
            raise _Exited
        now = self._meter.spent
        if self.seconds_left <= 0:
            raise Fatal(out_of_time(self._limits))
        self._start = self._start or now
        if allowance.each is None:
            _check_time(now, self._start, allowance.whole, "It")
            return
        progress = self._received + max(self._end(), HEADER_BYTES)
        if self._step is None or self._step[0] != progress:
            self._step = progress, now
        _check_time(now, self._step[1], allowance.each, "It")
        _check_time(now, self._start, allowance.whole, "Together, the calls")


def out_of_time(limits: Limits) -> Failure:
    return Failure("timeout", f"The notebook used up its {limits.notebook_seconds:g} s in total.")


def _check_time(now: Spent, since: Spent, seconds: float, who: str) -> None:
    if now.cpu - since.cpu > seconds:
        raise Fatal(Failure("timeout", f"{who} used more than {seconds:g} s of processor time."))
    if now.idle - since.idle > seconds:
        raise Fatal(Failure("timeout", f"{who} slept or waited for more than {seconds:g} s."))


def _cause(status: int, limits: Limits) -> Failure:
    if status == protocol.OUT_OF_MEMORY:
        return too_much_memory(limits)
    if status == -signal.SIGXFSZ:
        return too_much_disk(limits)
    if status < 0:
        return Failure("crash", f"It crashed Python ({signal.strsignal(-status)}).")
    return Failure("crash", f"It ended Python with exit status {status}.")


def _shared_file() -> int:
    if sys.platform == "linux":
        import fcntl  # Windows has none, and imports this module all the same

        descriptor = os.memfd_create("journal", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        os.ftruncate(descriptor, JOURNAL_BYTES)
        # The child holds a descriptor too, and must not grow the file past the caps.
        fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK)
        return descriptor
    with tempfile.TemporaryFile() as file:
        file.truncate(JOURNAL_BYTES)
        return os.dup(file.fileno())
