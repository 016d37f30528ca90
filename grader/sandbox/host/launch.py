"""The trusted side's handle on one fork server."""

import json
import os
import site
import socket
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import grader
from grader.sandbox import scratch
from grader.sandbox.limits import Limits
from grader.sandbox.outcomes import SandboxError
from grader.sandbox.protocol import FORK, REAP

PATIENCE = 600  # seconds; a cold start on a busy network file system is slow
IMPORT_PACKAGE = """
import sys
sys.path.insert(0, sys.argv.pop())
import grader
del sys.path[0]
"""
BOOT = "from grader.sandbox.guest.server import main; main()"


class ForkServer:
    def __init__(
        self, limits: Limits, modules: Sequence[str], hidden: Sequence[Path], confine: bool
    ) -> None:
        self._home = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
        self.scratch = self._home / "work"
        self.scratch.mkdir()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair()
        self._control.settimeout(PATIENCE)
        settings = {
            "control": theirs.fileno(),
            "limits": asdict(limits),
            "modules": modules,
            "hidden": [str(path) for path in hidden],
            "confine": confine,
        }
        with theirs:
            self._process = subprocess.Popen(
                python_command(BOOT, json.dumps(settings)),
                cwd=self.scratch,
                env=environment(self._home, self.scratch),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.rss = self._receive()

    def alive(self) -> bool:
        return self._process.poll() is None

    def fork(self, connection: int, shared: int) -> int:
        """Return the new child's process id, which is also that of its group."""
        with suppress(OSError):
            socket.send_fds(self._control, [FORK], [connection, shared])
        return self._receive()

    def reap(self) -> int:
        """End the child's whole group, and return the child's exit status."""
        with suppress(OSError):
            self._control.sendall(REAP)
        return self._receive()

    def close_with_error(self, what: str) -> SandboxError:
        """Close the server, and return an error that quotes the last line of its log."""
        said = "" if self._log.closed else os.pread(self._log.fileno(), 1 << 20, 0).decode()
        self.close()
        cause = "".join(f" ({line})" for line in said.splitlines()[-1:])
        return SandboxError(f"The sandbox {what}{cause}. Check memory and disk, and grade again.")

    def close(self) -> None:
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)  # a forked worker may hold a copy
        self._control.close()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()
        scratch.remove(self._home)

    def _receive(self) -> int:
        answer = b""
        try:
            with suppress(OSError):
                answer = self._control.recv(8)
        except BaseException:  # after an interrupt, a late answer would be taken for the next
            self.close()
            raise
        if len(answer) != 8:
            raise self.close_with_error("server stopped")
        return int.from_bytes(answer, signed=True)


def python_command(code: str, *arguments: str) -> list[str]:
    """The command that runs `code` with this copy of the package, however it was found."""
    checkout = str(Path(grader.__file__).parents[1])
    return [sys.executable, "-P", "-c", IMPORT_PACKAGE + code, *arguments, checkout]


def environment(home: Path, work: Path) -> dict[str, str]:
    threads = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
    return {
        **{name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
        **{f"{library}_NUM_THREADS": "1" for library in threads},
        "VECLIB_MAXIMUM_THREADS": "1",
        "JOBLIB_MULTIPROCESSING": "0",  # its processes are not forks, so it uses threads
        "LOKY_MAX_CPU_COUNT": "1",
        "MALLOC_ARENA_MAX": "1",  # each arena would take 64 MB of the address space cap
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "USER": "student",  # `getpass.getuser` cannot read /etc/passwd
        "HOME": str(work),
        "TMPDIR": str(work),
        "IPYTHONDIR": str(home),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "MPLCONFIGDIR": str(_font_cache(home)),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        **(
            {"PYTHONUSERBASE": site.getuserbase()}
            if site.ENABLE_USER_SITE
            else {"PYTHONNOUSERSITE": "1"}
        ),
    }


def _font_cache(home: Path) -> Path:
    """Listing fonts takes seconds, so the list is kept between runs where that is possible."""
    with suppress(OSError, RuntimeError):
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        # The list names fonts inside the environment, so each environment has its own.
        folder = cache / "exact-grader" / f"fonts-{zlib.crc32(os.fsencode(sys.prefix)):08x}"
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    (home / "fonts").mkdir()
    return home / "fonts"
