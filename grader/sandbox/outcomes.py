"""What the sandbox reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from grader.errors import GraderError


class SandboxError(GraderError):
    """The sandbox itself failed. It says nothing about the student's work."""


class Refusal(Exception):
    """Raised by a function passed to student code, where it appears as a `ValueError`."""


LackKind = Literal[
    "library",
    "feature",  # a name in an installed module
    "syntax",
    "name",
    "file",
    "outside",  # a path that leaves the folder by `..` or `~`
    "refusal",
    "network",
    "command",
    "variable",
    "limit",
    "input",
    "forbidden",  # by the task. Its name says what was used, and how
]


@dataclass(frozen=True)
class Lack:
    """Something that code asked for and did not get: a library, a file, the network.

    The sandbox only reports it. `grader.grading` decides whether it is the student's mistake.
    """

    kind: LackKind
    name: str = ""
    misspelt: bool = False  # something of nearly that name is there

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name[:300].encode(errors="replace").decode())


@dataclass(frozen=True)
class Failure:
    """Why a statement or a call gave no value."""

    kind: Literal["error", "timeout", "crash"]
    message: str
    traceback: str = ""
    name: str = ""  # of the exception's type
    lack: Lack | None = None
    undefined: str = ""  # the name that a NameError did not find


@dataclass(frozen=True)
class Incident:
    """A failure, or a lack that raised nothing, and the top-level statement that met it."""

    failure: Failure | None
    lack: Lack | None
    statement: int | None = None


@dataclass(frozen=True)
class CellRun:
    """A cell's nbformat outputs, its failures, and its closing expression if that is a number."""

    outputs: list[dict[str, Any]]
    failures: list[Failure]
    value: Any = None
    statement: int | None = None  # the last top-level statement that began
    stderr: Sequence[str] = ()  # without warnings, in pieces from one flush to the next
    incidents: Sequence[Incident] = ()


@dataclass(frozen=True)
class GlobalNames:
    """The globals that a cell binds or changes, the functions among them, and those it reads."""

    bound: frozenset[str]
    functions: frozenset[str]
    used: frozenset[str]


# What a child gets for a record or a cue that breaks the protocol.
GARBLED = Failure("crash", "It interfered with the grader's connection to the notebook.")


class Fatal(Exception):
    """The child must be ended, and `failure` says why."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure
