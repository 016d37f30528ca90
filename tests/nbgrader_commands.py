import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.classroom import BIN


@pytest.fixture(scope="session")
def nbgrader():
    command = [sys.executable, "-P", Path(__file__).with_name("warm.py")]
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as warm:

        def run(folder, *args, student=False, fails=False):
            print(json.dumps([str(folder), args, student]), file=warm.stdin, flush=True)
            status, log = json.loads(warm.stdout.readline())
            assert bool(status) == fails, log
            return log

        yield run
