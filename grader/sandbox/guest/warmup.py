"""Do once, in the server, what every child would otherwise do after the fork."""

import importlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from grader.sandbox.guest.journal import Journal
from grader.sandbox.guest.requests import Guest
from grader.sandbox.guest.shell import Shell
from grader.sandbox.protocol import JOURNAL_BYTES
from grader.sandbox.wire import encode

CELL = """
import numpy as np
def f(rows, *, scale=1):
    return sum(x / len(rows) for x in np.unique(rows) if x), {1: {2}}
print(f([1, 2]), np.array([0.5]))
display([1])
1 / 0
f([1])
"""
PLOT = """
import matplotlib.pyplot as plt
plt.plot([0, 1], label="a")
plt.legend();
"""


def warm_up(shell: Shell, modules: Sequence[str]) -> None:
    _list_fonts()
    for module in modules:
        with suppress(ImportError):
            importlib.import_module(module)
    names = set(shell.user_ns)
    ours, theirs = socket.socketpair()
    with ours, theirs, tempfile.TemporaryFile() as shared:
        shared.truncate(JOURNAL_BYTES)
        journal = Journal(theirs.fileno(), shared.fileno())
        guest = Guest(shell, journal)
        for _ in range(10):  # the interpreter specialises code that has run a few times
            guest.survey([CELL, "%time 1"])
            guest.run(CELL, True, None, 10_000)
            guest.call_many("f", [encode([[1, 2]]), encode([None])])
        if "matplotlib.pyplot" in modules:
            guest.run(PLOT, True, None, 0)
        journal.close()  # or all children would share its pages
    for name in set(shell.user_ns) - names:
        del shell.user_ns[name]
    shell.user_ns["_"] = ""
    shell.user_ns["Out"].clear()


def _list_fonts() -> None:
    """Any child may come to import matplotlib, and none can write its font cache."""
    if not any(Path(os.environ["MPLCONFIGDIR"]).glob("fontlist-*.json")):
        subprocess.run([sys.executable, "-c", "import matplotlib.font_manager"], check=False)
