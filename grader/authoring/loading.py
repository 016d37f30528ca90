"""Find a question file, in a course or in the bank, and load it."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.util import decode_source
from itertools import islice
from pathlib import Path
from types import ModuleType

from grader.authoring import Exercise, Task
from grader.authoring.adapting import Adaptation, adapt
from grader.authoring.checks import AuthorError
from grader.authoring.data import HIDDEN, PUBLIC, DataFile, data_beside, in_one_folder, reading
from grader.authoring.source import TEXT
from grader.authoring.time_limits import each_call_limited
from grader.errors import GraderError

BANK = Path(__file__).parents[1] / "questions"


@dataclass(frozen=True)
class QuestionFile:
    """A question as text, with its data, which a worker on another machine can load."""

    name: str
    path: str
    code: bytes
    data: tuple[DataFile, ...] = ()
    adaptation: Adaptation = field(default_factory=Adaptation)
    course: Path | None = None  # None for a bundled question
    # Set where an earlier assignment lists this question too, but gives it other files.
    cases_for: str = ""
    for_author: bool = False  # if so, messages may quote its hidden files

    @property
    def unadapted(self) -> "QuestionFile":
        """Cases and numbers are drawn from this, so that no setting can change them."""
        return replace(self, adaptation=Adaptation())

    @cached_property
    def digest(self) -> str:
        """Changes with the code, but not with comments or layout."""
        return hashlib.sha256(ast.unparse(ast.parse(self.code, self.path)).encode()).hexdigest()


def bank() -> list[str]:
    return sorted(path.stem for path in BANK.glob("*/[!_]*.py"))


def find(name: str, course: Path | None = None) -> QuestionFile:
    """The course's own question of that name or, failing that, the bank's."""
    own = [course / "questions" / f"{name}.py"] if course else []
    for path in (*own, *BANK.glob(f"*/{name}.py")):
        if path.is_file():
            code, data = path.read_bytes(), data_beside(path)
            return QuestionFile(name, str(path), code, data, course=course if path in own else None)
    raise GraderError(
        f"There is no question {name!r} in questions/ or in the bank. "
        f"`grader new exercise {name}` starts one."
    )


@cache
def load(file: QuestionFile) -> Exercise:
    """Run a question file. A lone task becomes an exercise that holds only that task."""
    module = sys.modules[f"question_{file.name}"] = ModuleType(f"question_{file.name}")
    module.__file__ = file.path
    with blaming(file):
        code = compile(file.code, file.path, "exec")
        setattr(module, TEXT, decode_source(file.code))
        exec(code, vars(module))
        found = [x for x in vars(module).values() if isinstance(x, Exercise)]
        found = found or [_alone(x) for x in vars(module).values() if isinstance(x, Task)]
        if len(found) != 1:
            raise AuthorError(f"a file holds one Exercise or one Task, not {len(found)}")
        exercise = found[0]
        exercise.name = file.name
        names = [exercise.variable(part) for part in exercise.parts]
        names += [check.name for task in exercise.tasks for check in task.checks]
        if not (names or exercise.by_hand) or len(set(names)) < len(names):
            raise AuthorError(
                "a question needs a part, a check or an answer that staff mark, each with its own "
                "name"
            )
        for task in exercise.tasks:
            task.has_hidden_files = any(x.hidden for x in file.data)
            task.withholds_calls = task.has_hidden_files and not file.for_author
        adapt(exercise, file.adaptation)
    return exercise


def _alone(task: Task) -> Exercise:
    exercise = Exercise(task.title, "")
    exercise.task(task)
    exercise.worked(task.explanation)
    return exercise


@contextmanager
def blaming(*files: QuestionFile) -> Iterator[None]:
    """Let these questions work: relative paths lead to their data files, and whatever is raised
    becomes a message with file and line.
    """
    data = in_one_folder(x for file in files for x in file.data)
    course = next((file.course for file in files if file.course), None)
    try:
        with reading(data, course), each_call_limited({file.path for file in files}):
            yield
    except GraderError:
        raise
    except Exception as error:
        kind = "" if isinstance(error, AuthorError) else f"{type(error).__name__}: "
        raise GraderError(
            f"{_where(error, files)}: {kind}{error}{_advice(error, files)}"
        ) from error


def _advice(error: Exception, files: Sequence[QuestionFile]) -> str:
    """Where to put a file that a question's code did not find."""
    running = {frame.filename for frame in traceback.extract_tb(error.__traceback__)}
    name = next((file.name for file in files if file.path in running), None)
    if not (name and isinstance(error, FileNotFoundError)):
        return ""
    return (
        f"\nPut a file that students get in questions/{name}/{PUBLIC}/, and read it by its name. "
        f'Put one that they must not see in questions/{name}/{HIDDEN}/, and read "{HIDDEN}/<name>".'
    )


def _where(error: Exception, files: Sequence[QuestionFile]) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}"
    frames = traceback.extract_tb(error.__traceback__)
    places = [(x.filename, x.lineno) for x in frames if any(x.filename == f.path for f in files)]
    if not isinstance(error, AuthorError):
        places = places or [(frames[-1].filename, frames[-1].lineno)]
    elif any(error.clues):
        places += islice(_lines_with(error.clues, files), 1)
    if not places:
        return ", ".join(file.path for file in files)
    path, line = places[-1]
    return f"{path}, line {line}"


def _lines_with(clues: Sequence[str], files: Sequence[QuestionFile]) -> Iterator[tuple[str, int]]:
    """The path and number of each line that holds a clue, those for the first clue first."""
    for clue in clues:
        for file in files:
            for number, line in enumerate(decode_source(file.code).split("\n"), 1):
                if clue in line:
                    yield file.path, number
