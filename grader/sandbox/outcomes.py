"""What the sandbox reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from grader.errors import GraderError


class SandboxError(GraderError):
    """The sandbox itself failed. It says nothing about the student's work."""


class Refusal(Exception):
    """Raised by a function passed to student code, where it appears as a `ValueError`."""


@dataclass(frozen=True)
class Failure:
    """Why a statement or a call gave no value.

    `refused` says that it looks like the sandbox's doing: a path, the network, or a cap on size.
    """

    kind: Literal["error", "timeout", "crash"]
    message: str
    traceback: str = ""
    refused: bool = False


@dataclass(frozen=True)
class Ran:
    """A cell's nbformat outputs, its failures, and its closing expression if that is a number."""

    outputs: list[dict[str, Any]]
    failures: list[Failure]
    value: Any = None
    statement: int | None = None  # the last top-level statement that began
    stderr: Sequence[str] = ()  # without warnings, in pieces from one flush to the next
    system: str = ""  # the end of each shell command's output, and each host that was looked up


@dataclass(frozen=True)
class Names:
    """The globals that a cell binds or changes, the functions among them, and those it reads."""

    bound: frozenset[str]
    functions: frozenset[str]
    used: frozenset[str]


GARBLED = Failure("crash", "It interfered with the grader's connection to the notebook.")


class Fatal(Exception):
    """The child must end."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure
