"""Choose a question's hidden cases: fair to right code, and enough to catch wrong code.

No course secret goes into them, so a solution gets the same mark in every course.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice

from grader.authoring.checks import AuthorError
from grader.authoring.draws import REACHES
from grader.authoring.exercise import Exercise
from grader.authoring.task import Check, Task, Wrong
from grader.judge.cases.candidates import Candidates, candidates_of, encoded, size_of
from grader.judge.cases.fairness import Fairness, LeftOut
from grader.judge.cases.mutants import Mutant, mutants_of
from grader.judge.tasks.code import Trusted, same_reply
from grader.judge.tasks.trials import TestedFunction
from grader.judge.tasks.wrong_solutions import Timed

Cases = dict[str, list[str]]  # by check, encoded, smallest first

WITNESSES = 3  # cases against each mutant: a student's form of its fault may slip past one
FULL_TRIALS = 2  # for each stored case, how many candidates one search may check in full


@dataclass
class Selection:
    cases: Cases = field(default_factory=dict)
    indices: dict[str, list[int]] = field(default_factory=dict)  # of the candidates, by check
    left_out: list[LeftOut] = field(default_factory=list)


def select_cases(exercise: Exercise) -> Selection:
    selection = Selection()
    for task in exercise.tasks:
        fairness = Fairness(task)
        pools = {check: _Pool(check, x, fairness) for check, x in candidates_of(task).items()}
        for wrong in task.wrongs:
            for check in wrong.fails:
                pools[check].add_smallest_against(wrong)
        for mutant in mutants_of(task):
            if mutant.change not in task.equivalents:
                _add_against(mutant, task, list(pools.values()))
        for check, pool in pools.items():
            selection.cases[check.name] = sorted(pool.stored, key=size_of)
            selection.indices[check.name] = sorted(x for x in pool.stored.values() if x is not None)
        selection.left_out += fairness.left_out()
    return selection


def cases_at(exercise: Exercise, indices: dict[str, list[int]]) -> Cases:
    """The cases of a selection that was made before."""
    cases = {}
    for task in exercise.tasks:
        for check, candidates in candidates_of(task).items():
            drawn = filter(None, (candidates[index] for index in indices[check.name]))
            cases[check.name] = sorted({*drawn, *_fixed(check)}, key=size_of)
    return cases


def first_cases(task: Task) -> Iterator[Cases]:
    """One at a time: the fixed cases, and a fair one of each reach. All of them would be stored."""
    fairness, none = Fairness(task), {check.name: list[str]() for check in task.checks}
    for check, candidates in candidates_of(task).items():
        drawn = filter(None, (candidates[n] for n in range(min(check.count, len(REACHES)))))
        for case in chain(_fixed(check), (x for x in drawn if fairness.allows(check, x))):
            yield none | {check.name: [case]}


def _fixed(check: Check) -> list[str]:
    return [encoded(check, case) for case in check.always]


def _add_against(mutant: Mutant, task: Task, pools: list["_Pool"]) -> None:
    """Store more cases until `WITNESSES` of them catch the mutant, if that many can."""
    tested = TestedFunction(task, Trusted(mutant))
    found = 0
    for pool in pools:
        for case in pool.stored:
            found += pool.catches(tested, case)
            if found == WITNESSES or mutant.endless:
                return
    if not mutant.applies:
        return
    for pool in pools:
        found += pool.add(tested, pool.candidates.indices, WITNESSES - found)


class _Pool:
    """One check's candidates, and those of them that it stores."""

    def __init__(self, check: Check, candidates: Candidates, fairness: Fairness) -> None:
        self.check, self.fairness, self.candidates = check, fairness, candidates
        self.stored: dict[str, int | None] = dict.fromkeys(_fixed(check))  # with each one's index
        for place in range(check.count):
            fair = self._fair(self._new(self.candidates.of_same_reach(place)))
            for index, case in islice(fair, 1):
                self.stored[case] = index
        if not self.stored:
            message = f"`{check.name}` has no case: none was drawn, or none is fair"
            raise AuthorError(message, defines=check.name)
        self._model = TestedFunction(check.task, Trusted(check.task.model))
        self._calls_once = all(map(self._is_one_call, islice(self.stored, 20)))
        self._call_for = cache(self._first_call)

    def catches(self, tested: TestedFunction, case: str) -> bool:
        return self._may_catch(tested, case) and self._fails(tested, case)

    def add(self, tested: TestedFunction, indices: Iterable[int], most: int) -> int:
        """Store up to `most` fair candidates that `tested` fails, and say how many."""
        suspects = ((n, case) for n, case in self._new(indices) if self._may_catch(tested, case))
        tried = islice(suspects, FULL_TRIALS * self.check.count)
        failed = ((n, case) for n, case in tried if self._fails(tested, case))
        found = {case: n for n, case in islice(self._fair(failed), most)}
        self.stored |= found
        return len(found)

    def add_smallest_against(self, wrong: Wrong) -> None:
        """Store a small case that `wrong` fails, so that a student is shown a small call."""
        code = Timed(wrong.function)
        tested = TestedFunction(self.check.task, code)
        ordered = sorted(self.stored, key=size_of)
        first = next((case for case in ordered if self._fails(tested, case)), None)
        if code.ran_out:
            return  # each further case that it fails would cost the whole time limit
        if not self.check.count or (first and not all(x.call for x in tested.call_log)):
            return  # a call with a function among its arguments is never shown
        if first in ordered[: len(ordered) // 10 + 1]:
            return
        sizes = {n: size_of(case) for n, case in self._new(self.candidates.indices)}
        smaller = [n for n in sizes if first is None or sizes[n] < size_of(first)]
        self.add(tested, sorted(smaller, key=sizes.__getitem__), 1)

        def is_witness(case: str) -> bool:
            failed = not code.ran_out and self._fails(tested, case)
            return failed and self.fairness.allows(self.check, case)

        if shrunk := self.candidates.shrunk(is_witness):
            self.stored.setdefault(shrunk)

    def _new(self, indices: Iterable[int]) -> Iterator[tuple[int, str]]:
        return ((n, x) for n in indices if (x := self.candidates[n]) and x not in self.stored)

    def _fair(self, cases: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        return ((n, case) for n, case in cases if self.fairness.allows(self.check, case))

    def _fails(self, tested: TestedFunction, case: str) -> bool:
        try:
            return tested.trial(self.check, case) is not None
        except Exception:  # the check crashed on this result, which `grader verify` reports
            return False

    def _may_catch(self, tested: TestedFunction, case: str) -> bool:
        """Code that answers as the solution does passes, and the exact reference need not run."""
        call = self._calls_once and self._call_for(case)
        return not call or not same_reply(tested.reply(call), self._model.reply(call))

    def _is_one_call(self, case: str) -> bool:
        self._model.trial(self.check, case)
        return len(self._model.call_log) == 1

    def _first_call(self, case: str) -> str | None:
        tested = TestedFunction(self.check.task, Trusted(_stop))
        self._fails(tested, case)
        return tested.call_log[0].call if tested.call_log else None


def _stop(*args: object) -> None:
    raise NotImplementedError
