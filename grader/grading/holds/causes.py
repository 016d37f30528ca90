"""What staff read when marks were lost to this machine: the cause, and its remedy."""

import sys
from pathlib import PureWindowsPath

from grader.sandbox.outcomes import Lack

PYTHON = "{}.{}".format(*sys.version_info)
COLAB = ("google", "google.colab")
ELSEWHERE = "Grade with `nbgrader autograde`, or mark by hand."
UNEXPLAINED = (
    "Code that ran for the student fails here. Compare their library versions and data files "
    "with the grader's."
)
OWN_PATH = (
    "The code opens a file by its path on the student's machine. "
    "Correct the path in their notebook and grade again, or mark by hand."
)
CAUSES = {
    "syntax": f"The code needs a Python newer than {PYTHON}. Grade again under a newer one.",
    "file": "A file that the student had was not handed in. Add it and grade again.",
    "outside": "The code uses a file outside its folder. Ship it in source/ and use that path.",
    "refusal": f"The sandbox refused a program or a system call. {ELSEWHERE}",
    "network": "The code uses the network. Ship the data as a file, or mark by hand.",
    "command": "The code needs a shell command that did not run. Install it, or mark by hand.",
    "variable": "The code reads an environment variable of yours. Ship the data as a file.",
    "limit": "The code needs more than [limits] in course.toml allows. Raise it and grade again.",
    "input": "The code asks for typed input. Mark by hand.",
}


def cause_of(lack: Lack | None) -> str:
    """The same words for all who share a remedy, so that the summary can count them."""
    match lack:
        case Lack("library", name) if name in COLAB:
            return "The code needs `google.colab`, which only Colab has. Mark by hand."
        case Lack("library", name) if name not in sys.stdlib_module_names:
            return (
                f"`{name}` is not installed. Install it and grade again. "
                "If it is the student's own file, it was not handed in: add it instead."
            )
        case Lack("library" | "feature", name):
            package = name.partition(".")[0]
            owner = f"Python {PYTHON}" if package in sys.stdlib_module_names else f"`{package}`"
            return f"The grader's {owner} has no `{name}`. Grade again with a version that has."
        case Lack("refusal", path) if path.startswith("/"):
            return CAUSES["outside"]
        case Lack("file", path) if PureWindowsPath(path).anchor:  # a POSIX root counts too
            return OWN_PATH
        case Lack(kind) if kind in CAUSES:
            return CAUSES[kind]
    return UNEXPLAINED
