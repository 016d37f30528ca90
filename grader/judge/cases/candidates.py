"""The cases that a check could store, numbered. They depend on the question alone."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from math import ceil
from random import Random

from grader.authoring.annotations import task_has_arrays
from grader.authoring.checks import AuthorError
from grader.authoring.draws import REACHES, Draw, Rejected
from grader.authoring.task import Case, Check, Task
from grader.judge.tasks.crossing import refuse_uncrossable
from grader.sandbox.wire import decode, encode, has_arrays
from grader.student.quoting import as_code

ROUNDS = 12  # candidates for each stored case
HYPOTHESIS_ROUNDS = 3  # as its cases take far longer to draw
READABLE = 5000  # characters in a case that a student might read


def candidates_of(task: Task) -> dict[Check, "Candidates"]:
    """Checks with one source and count share their cases, and so the calls that a student gets."""
    shared = {(id(check.cases), check.count): Candidates(check) for check in task.checks}
    return {check: shared[id(check.cases), check.count] for check in task.checks}


class Candidates:
    def __init__(self, check: Check) -> None:
        self.check = check
        self._seed = check.task.name
        self._stride = ceil(check.count / len(REACHES)) * len(REACHES)
        self.indices = range(
            self._stride * (ROUNDS if callable(check.cases) else HYPOTHESIS_ROUNDS)
        )
        self._known: dict[int, str | None] = {}

    def __getitem__(self, index: int) -> str | None:
        """The encoded case, or None where the source gave none."""
        if index not in self._known:
            self._known[index] = self._drawn(index)
        return self._known[index]

    def of_same_reach(self, index: int) -> range:
        return self.indices[index :: self._stride]

    def shrunk(self, fails: Callable[[str], bool]) -> str | None:
        """The smallest failing case that Hypothesis finds, if the cases come from a strategy."""
        if callable(self.check.cases):
            return None
        found = self._find(lambda case: fails(encoded(self.check, case)), 3000, shrink=True)
        return None if found is None else encoded(self.check, found)

    def _drawn(self, index: int) -> str | None:
        if not callable(self.check.cases):
            return self._generated[index] if index < len(self._generated) else None
        try:
            return encoded(self.check, self.check.cases(Draw(self._seed, index)))
        except Rejected:
            return None

    @cached_property
    def _generated(self) -> list[str]:
        found: dict[str, None] = {}

        def enough(case: Case) -> bool:
            found[encoded(self.check, case)] = None
            return len(found) >= len(self.indices)

        self._find(enough, 2 * len(self.indices), shrink=False)
        return list(found)

    def _find(self, wanted: Callable[[Case], bool], tries: int, *, shrink: bool) -> Case | None:
        import hypothesis

        phases = [hypothesis.Phase.generate]
        if shrink:
            phases.append(hypothesis.Phase.shrink)
        settings = hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            max_examples=tries,
            database=None,
            deadline=None,
            derandomize=False,
            phases=phases,
        )
        strategy = self.check.cases
        assert not callable(strategy)
        with suppress(hypothesis.errors.NoSuchExample):
            return hypothesis.find(strategy, wanted, settings=settings, random=Random(self._seed))
        return None


def encoded(check: Check, case: Case) -> str:
    names = check.task.arguments
    if isinstance(case, tuple) and len(case) == len(names):
        case = dict(zip(names, case, strict=True))
    if not isinstance(case, dict):
        form = f"a tuple ({', '.join(names)},) or a dict"
        raise AuthorError(f"a case must be {form} of plain data, not {case!r:.200}", near="cases=")
    text = encode(case, arrays=task_has_arrays(check.task))
    refuse_uncrossable(check.task.name, list(case.values()), text)
    return text


def size_of(case: str) -> tuple[int, int, str]:
    """Sorts first the cases that are easiest to follow."""
    text = _as_read(case) if has_arrays(case) and len(case) < READABLE else case
    return text.count(",") + len(text) // 8, len(text), case


@lru_cache(maxsize=8192)
def _as_read(case: str) -> str:
    """As bytes, 1.0 is as long as 0.7310585786300049."""
    return as_code(decode(case, arrays=True))
