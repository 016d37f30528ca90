"""Runs `nbgrader` commands, each in its own fork of one process that has imported nbgrader.

The import takes longer than most commands. Each line of input is [folder, arguments, student's?].
"""

import json
import os
import sys
import tempfile

from nbgrader.apps.nbgraderapp import main

for line in sys.stdin:
    folder, args, is_student = json.loads(line)
    with tempfile.TemporaryFile("w+") as log:
        if not (child := os.fork()):
            os.chdir(folder)
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            if is_student:
                sys.modules["grader"] = None  # so that importing it fails
            sys.argv = ["nbgrader", *args]
            sys.exit(main())
        status = os.waitpid(child, 0)[1]
        log.seek(0)
        print(json.dumps([status, log.read()]), flush=True)
