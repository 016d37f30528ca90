"""Report what code reaches for beyond the sandbox, even if no error comes of it.

`glob` and `os.getenv` answer with nothing, and a notebook may catch any refusal. This runs in the
child and enforces nothing.
"""
# ruff: noqa: PTH110, PTH118, PTH120

import json
import os
import re
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from traceback import walk_stack
from types import FrameType
from typing import Any

from grader.sandbox.guest.lacks import failed_imports
from grader.sandbox.guest.tracebacks import CELL_PREFIX
from grader.sandbox.outcomes import Lack
from grader.sandbox.protocol import LACK, MAX_LACKS

PROBED = ("/dev/", "/etc/", "/proc/", "/sys/")  # libraries look here, and do without
WORD = re.compile(r"""[^\s'"<>|;&()=]+""")

_SCRATCH = os.getcwd()  # noqa: PTH109
_HOME = os.path.dirname(_SCRATCH)
_SEARCHED = frozenset(sys.path)  # whatever lists the installed libraries tries each of these
_OWN_CODE = (CELL_PREFIX, _SCRATCH)


class Watch:
    """Turns Python's audit events into records of a `Lack`."""

    def __init__(self) -> None:
        self._write: Callable[[str], None] | None = None
        self._seen: set[Lack] = set()
        self._probing = False
        self._from_forks: tuple[int, int] | None = None

    def start(self, write: Callable[[str], None]) -> None:
        self._write = write
        handlers: dict[str, Callable[..., None]] = {
            "open": lambda path, _, flags: self._path(path, writing=bool(flags & os.O_ACCMODE)),
            "os.listdir": self._path,
            "os.scandir": self._path,
            "os.chmod": self._ignored_call,
            "os.utime": self._ignored_call,
            "os.system": self.command,
            "subprocess.Popen": lambda _, words, *rest: self.command(*words),
            "socket.getaddrinfo": lambda *_: self.report(Lack("network")),
            "socket.gethostbyname": lambda *_: self.report(Lack("network")),
            "socket.__new__": self._socket,
        }

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event in handlers:
                with suppress(Exception):
                    handlers[event](*args)

        sys.addaudithook(audit)
        sys.meta_path.append(failed_imports)
        self._watch_unaudited()
        os.register_at_fork(before=self._open_pipe, after_in_child=self._report_to_parent)

    def close_step(self) -> None:
        """End a statement or a request: pass on its forks' reports, and forget what was seen."""
        self._seen.clear()
        if self._from_forks and self._write:
            with suppress(OSError):
                for record in os.read(self._from_forks[0], 1 << 16).decode().splitlines():
                    self._write(record)

    def report(self, lack: Lack) -> None:
        fresh = lack not in self._seen and len(self._seen) < MAX_LACKS
        if self._write and fresh and not _in_a_library_import():
            self._seen.add(lack)
            self._write(LACK + json.dumps(astuple(lack)))

    def command(self, *parts: str | bytes) -> None:
        """Another program cannot be watched, so look for paths and URLs in its command line."""
        for word in WORD.findall(" ".join(map(os.fsdecode, parts)))[:100]:
            if "://" in word:
                self.report(Lack("network"))
            elif "/" in word:
                self._path(word)

    def _open_pipe(self) -> None:
        if not self._from_forks:
            self._from_forks = os.pipe()
            for end in self._from_forks:
                os.set_blocking(end, False)

    def _report_to_parent(self) -> None:
        """A fork may not write in the journal, so it reports through a pipe."""
        assert self._from_forks
        inlet = self._from_forks[1]

        def write(record: str) -> None:
            with suppress(OSError):
                os.write(inlet, f"{record}\n".encode())

        self._write = write

    def _ignored_call(self, *args: object) -> None:
        """`chmod` and `utime` do nothing here, which matters if the student's code calls them."""
        if _caller().f_code.co_filename.startswith(_OWN_CODE):
            self.report(Lack("refusal"))

    def _socket(self, _: object, family: int, *rest: object) -> None:
        if _caller().f_back.f_code.co_name != "socketpair":  # type: ignore[union-attr]
            self.report(Lack("refusal" if family == socket.AF_UNIX else "network"))

    def _path(self, given: Any, *, writing: bool = False) -> None:
        if self._probing or not isinstance(given, str | bytes | os.PathLike):
            return
        path = os.fsdecode(given)
        if path in _SEARCHED:
            return
        if path.startswith(_HOME):
            path = os.path.relpath(path, _SCRATCH)
        elif not path.startswith(("/", "~/")):
            path = os.path.normpath(os.path.join(os.path.relpath(os.curdir, _SCRATCH), path))
        if path.startswith(("../", "~/")):
            self.report(Lack("outside", path))
        elif path.startswith("/") and not path.startswith(PROBED) and self._refused(path, writing):
            self.report(Lack("refusal", path))

    def _refused(self, path: str, writing: bool) -> bool:
        if writing:
            return os.path.exists(os.path.dirname(path))
        self._probing = True
        try:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        except OSError as error:
            return isinstance(error, PermissionError)
        finally:
            self._probing = False
        return False

    def _watch_unaudited(self) -> None:
        """Wrap the calls for which Python raises no audit event."""
        stat = os.stat
        expanduser = os.path.expanduser
        report = self.report

        def watched_stat(path: Any, *args: Any, **options: Any) -> os.stat_result:
            try:
                return stat(path, *args, **options)
            except FileNotFoundError:
                if not str(path).startswith("/") or str(path).startswith(_HOME):
                    with suppress(OSError):
                        self._path(path)
                raise

        def watched_expanduser(path: Any) -> Any:
            if str(path).startswith("~/"):
                self._path(path)
            return expanduser(path)

        class Environment(os._Environ[str]):
            def __getitem__(self, name: str) -> str:
                try:
                    return super().__getitem__(name)
                except KeyError:
                    files = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe(1)))
                    caller = next((x for x in files if not x.startswith("<frozen ")), "")
                    if caller.startswith(_OWN_CODE):
                        report(Lack("variable", name))
                    raise

        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            able.add(watched_stat)
        vars(os).update(stat=watched_stat)
        vars(os.path).update(expanduser=watched_expanduser)
        os.environ.__class__ = Environment


def _caller() -> FrameType:
    """The frame that raised the audit event, above this one, the handler and the hook."""
    return sys._getframe(3)


def _in_a_library_import() -> bool:
    """Whether a library is being imported. What it tries then and misses, it can do without."""
    for frame, _ in walk_stack(sys._getframe()):
        if frame.f_code.co_filename.startswith(_OWN_CODE):
            return False
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
    return False


watch = Watch()
