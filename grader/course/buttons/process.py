"""Grade in a new process, as `grader autograde` does.

Formgrader's server runs for weeks. It would keep the modules that questions import as it first read
them, and a sandbox as it was first started.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle

from grader.course.autograde import Options, Outcome, autograde
from grader.errors import GraderError
from grader.store.folder import Course


def autograde_in_new_process(
    course: Course, assignment: str, students: list[str], *, force: bool
) -> list[Outcome]:
    options = Options(jobs=0 if len(students) == 1 else None, force=force)
    with TemporaryDirectory(prefix="grader-") as folder:
        request, reply = Path(folder, "request"), Path(folder, "reply")
        with request.open("wb") as stream:
            pickle.dump(sys.path, stream)  # the config may name plug-ins that lie beside it
            # Plain pickle cannot take a class that the config file itself defines.
            cloudpickle.dump((course.root, course.config, assignment, students, options), stream)
        command = [sys.executable, "-P", "-m", __name__, str(request), str(reply)]
        environment = os.environ | {"PYTHONHASHSEED": "0"}  # as in any other worker
        done = subprocess.run(command, cwd=course.root, env=environment, stdin=subprocess.DEVNULL)
        if done.returncode:
            raise GraderError(
                f"Grading stopped early. The marks so far are kept. Run `grader autograde "
                f"{assignment}` to go on, or to see why."
            )
        outcomes: list[Outcome] | GraderError = pickle.loads(reply.read_bytes())
    if isinstance(outcomes, GraderError):
        raise outcomes
    return outcomes


def _answer(request: Path) -> list[Outcome] | GraderError:
    with request.open("rb") as stream:
        sys.path += [folder for folder in pickle.load(stream) if folder not in sys.path]
        root, config, assignment, students, options = pickle.load(stream)
    try:
        return autograde(Course(root, config), assignment, students, options)
    except GraderError as error:
        return GraderError(str(error))


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(pickle.dumps(_answer(Path(sys.argv[1]))))
