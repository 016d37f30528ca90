"""Plays the trusted side for test_promises.py, as another user or from another environment."""

import json
import sys
from pathlib import Path

from grader.sandbox.host import Sandbox, launch
from grader.sandbox.limits import Limits

if __name__ == "__main__":
    course, abi = sys.argv[1:]
    if abi:
        launch.BOOT = (
            "from grader.sandbox.linux import landlock\n"
            f"landlock.DENIED_BY_ABI = {{{abi}: landlock.DENIED_BY_ABI[{abi}]}}\n{launch.BOOT}"
        )
    with Sandbox(Limits(processes=8, disk_mb=4), hidden=[Path(course)]) as sandbox:
        for line in sys.stdin:
            with sandbox.session() as session:
                ran = session.run(json.loads(line), keep_going=False)
                failures = [[x.message, x.lack and x.lack.kind] for x in ran.failures]
                found = session.read(["found"]).get("found")
            print(json.dumps([failures, found]), flush=True)
