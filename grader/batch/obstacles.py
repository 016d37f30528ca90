"""Tell what the sandbox kept from an ordinary notebook apart from the student's own errors."""

import builtins
import re
from collections.abc import Sequence
from importlib.util import find_spec

from grader.judge.results import Mark
from grader.notebooks.recovery import Slot
from grader.sandbox.session import Ran

OUTSIDE = "a file outside its folder, the network or a program"
DENIED = re.compile(
    r"(?m)^.*(?:Permission denied|Operation not permitted|No network to reach|resolve host"
    r"|name resolution|: command not found).*"
)
CLIMBED = re.compile(r"(?m)^(?=.*(?:No such file|not found|not exist|can.?not open)).*\.\./.*")
NO_MODULE = re.compile(r"No module named '(\w+)")


class Obstacles:
    """What one notebook has run into so far."""

    def __init__(self, slots: Sequence[Slot], inherited: Sequence[str]) -> None:
        self._slots = slots
        self._in_issued: list[str] = []
        self._in_added = list(inherited)

    def note(self, slot: Slot, ran: Ran, *, secret: bool) -> None:
        """The words of a `secret` cell may quote a hidden test, so they are not kept."""
        for need, words in self._met(slot, ran):
            place = f"the cell {slot.name}" if slot.name else "a cell"
            found = f"{place} needs {need}" + ("" if secret else f" ({words[:300]})")
            (self._in_issued if slot.issued or self._is_needed(slot) else self._in_added).append(
                found
            )

    def behind(self, mark: Mark) -> str | None:
        """The first obstacle that may have cost these points.

        A cell that the student added is often an experiment, so it explains no wrong value.
        """
        if mark["verdict"] in ("correct", "unanswered"):
            return None
        return next(iter(self._in_issued + self._in_added * (mark["verdict"] == "error")), None)

    def _met(self, slot: Slot, ran: Ran) -> list[tuple[str, str]]:
        met = [(OUTSIDE, need) for need in slot.issued.get("needs", ())] if slot.issued else []
        for failure in ran.failures:
            if failure.refused and failure.kind == "crash":
                met.append(("more than [limits] in course.toml allows", failure.message))
            elif failure.refused:
                met.append((OUTSIDE, failure.message))
        said = "\n".join([*(x.message for x in ran.failures), "".join(ran.stderr), ran.system])
        said = "\n".join(line[:500] for line in said.split("\n"))  # bounds the time to search
        if found := CLIMBED.search(said) or DENIED.search(said):
            met.append((OUTSIDE, found[0]))
        lacking = [name for name in NO_MODULE.findall(said)[:10] if self._is_library(name)]
        return met + [("a library that is not installed beside grader", x) for x in lacking]

    def _is_library(self, name: str) -> bool:
        """Whether the course or this machine has such a module. If not, it is a slip."""
        issued = "\n".join(x.issued["source"] for x in self._slots if x.issued)
        if f"{name}.py" in issued:
            return False  # the student was to write it
        imported = {y for x in self._slots if x.issued for y in x.issued.get("imports", ())}
        installed = re.compile(rf"(?i)\binstall\b.*\b{name.replace('_', '.')}\b")
        if name in imported or any(
            installed.search(x.source) for x in self._slots if x.kind == "code"
        ):
            return True
        try:
            spec = find_spec(name)  # through PYTHONPATH or an editable install
        except (ImportError, ValueError):
            return False
        return bool(spec and spec.has_location)

    def _is_needed(self, slot: Slot) -> bool:
        """Whether an added cell assigns or defines a name that an answer or a test mentions."""
        names = set(re.findall(r"(?m)^\s*(?:def +)?(\w+) *[=(]", slot.source)) - set(dir(builtins))
        code = "\n".join(x.source for x in self._slots if x.issued and x.kind == "code")
        return not names.isdisjoint(re.findall(r"\w+", code))
