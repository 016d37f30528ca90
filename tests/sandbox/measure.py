"""Print the CPU time of a light session on each server: `python tests/sandbox/measure.py`."""

import time

import psutil

from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
from grader.sandbox.wire import encode

SESSIONS = 100
CELLS = [
    "import numpy as np\nfrom collections import Counter\nfrom fractions import Fraction",
    "def gini(y):\n    return 1 - sum((n / len(y)) ** 2 for n in Counter(y).values())",
    *(f"a{n} = Fraction({n}, 7)\nprint(a{n})\n2 * a{n}" for n in range(6)),
]
CALLS = [encode([[row % 3 for row in range(n % 9 + 1)]]) for n in range(400)]


def grade(sandbox: Sandbox, imports: list[str]) -> None:
    with sandbox.session(imports=imports) as session:
        session.survey(CELLS)
        for cell in CELLS:
            assert not session.run(cell, keep_going=True).failures
        session.read(["a1", "a2"])
        for _ in range(3):
            assert len(session.call_many("gini", CALLS)) == len(CALLS)


def cpu(server: psutil.Process) -> float:
    return time.process_time() + sum(server.cpu_times()[:4])


if __name__ == "__main__":
    for imports in (["numpy"], ["pandas"], ["sklearn"]):
        with Sandbox(Limits(), hidden=[]) as sandbox:
            grade(sandbox, imports)
            [server] = psutil.Process().children()
            start, before = sum(server.cpu_times()[:4]), cpu(server)
            for _ in range(SESSIONS):
                grade(sandbox, imports)
            each = (cpu(server) - before) / SESSIONS
            print(f"{imports[0]:8} start {start:.1f} s, session {each * 1000:.0f} ms")
