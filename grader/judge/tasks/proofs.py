"""Prove that a task gives right solutions full marks, and wrong ones what it declares."""

import builtins
import difflib
import importlib.util
import inspect
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from grader.authoring.annotations import as_annotated, encoded_call, example_of
from grader.authoring.checks import AuthorError
from grader.authoring.task import Check, Task, Wrong
from grader.judge.cases.fairness import LeftOut
from grader.judge.cases.mutants import mutants_of
from grader.judge.cases.selection import first_cases
from grader.judge.results import Mark, mistakes_in
from grader.judge.tasks.code import Function, Trusted
from grader.judge.tasks.crossing import refuse_uncrossable, refuse_unmet_annotations
from grader.judge.tasks.dummies import dummy_results, first_calls
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.objects import constant_solution
from grader.judge.tasks.trials import TestedFunction
from grader.judge.tasks.wrong_solutions import Timed
from grader.student.quoting import brief

MARGIN = 3  # how many times slower than the solution right code may be, at the least
MISSPELT = 0.8  # how alike two names must be for one to be taken for a slip
SHOWN = 200  # characters of a dummy result
ROUNDING = 0.15  # the share of the cases that a right solution may fail through rounding alone


def prove_first_cases(task: Task) -> None:
    """Refuse a slow solution before cases are chosen, which calls it thousands of times."""
    for cases in first_cases(task):
        _prove_time_to_spare(task, Examiner(task, cases))


def prove_task(task: Task, examiner: Examiner) -> list[str]:
    """Raise `AuthorError` at the first promise that does not hold, or return remarks."""
    _prove_time_to_spare(task, examiner)
    examiner.prove_speed()
    for name in task.forbid:
        _prove_ban(name)
    _prove_examples(task)
    for record in () if task.is_class else first_calls(examiner):
        refuse_unmet_annotations(task, record.args)
    for right in (task.model, *task.rights):
        _prove_right(right, examiner)
    for wrong in () if task.is_class else task.wrongs:
        _prove_takes_arguments(wrong, examiner)
    remarks = [remark for wrong in task.wrongs for remark in _prove_wrong(wrong, examiner)]
    if all(check.law for check in task.checks):
        raise AuthorError("laws count only beside a check that is no law", near="law=True")
    for dummy in dummy_results(examiner):
        _prove_earns_nothing(dummy, examiner)
    return [*remarks, *_review_bans(task), *_review_laws(examiner)]


def _prove_ban(name: str) -> None:
    """A whole library may be absent here, but a part of one that is not found bans nothing."""
    try:
        if "." in name and name.partition(".")[0] not in vars(builtins):
            pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        message = f"`forbid` has `{name}`, which cannot be imported, and so would forbid nothing"
        raise AuthorError(f"{message}. Write it in full, as in `numpy.median`", near=name) from None


def _review_bans(task: Task) -> Iterator[str]:
    """No error, as a real library that only students have may be spelt much like another."""
    for name in task.forbid:
        if "." in name or name in vars(builtins) or name in sys.modules:
            continue
        if importlib.util.find_spec(name) is None:
            for meant in difflib.get_close_matches(name.lower(), _importable(), 1, MISSPELT):
                yield (
                    f"`forbid` has `{name}`, which is not installed. If you mean `{meant}`, "
                    "correct it: students can use that library now."
                )


@cache
def _importable() -> list[str]:
    names = {*sys.stdlib_module_names, *(module.name for module in pkgutil.iter_modules())}
    return [name for name in names if not name.startswith("_")]


def _can_fail(law: Check, examiner: Examiner) -> bool:
    """Whether a wrong solution or a mutant gives a result that breaks `law`."""
    task = examiner.task
    if law.keeps_arguments or any(law in wrong.fails for wrong in task.wrongs):
        return True
    functions: list[Function] = [*(wrong.function for wrong in task.wrongs), *mutants_of(task)]
    for function in functions:
        tested = TestedFunction(task, Timed(function))
        with suppress(Exception):  # `review_mutants` tells of a check that crashes
            marks = filter(None, (tested.trial(law, x.case) for x in examiner.trials[law]))
            if (mark := next(marks, None)) and mark["verdict"] in ("wrong", "mistake"):
                return True
    return False


def _review_laws(examiner: Examiner) -> Iterator[str]:
    """Our dummies show that any other check can fail."""
    for check in examiner.task.checks:
        if check.law and not _can_fail(check, examiner):
            yield (
                f"No wrong solution or mutant breaks the law `{check.name}`, so it may pass all "
                "code. Add one with `catches`. A student's code gets copies of its arguments, so "
                "only `task.leaves_arguments` can see it change them."
            )


def _prove_time_to_spare(task: Task, examiner: Examiner) -> None:
    """The examiner has run the solution once already, so its imports do not count."""
    code = Timed(task.model, share=1 / MARGIN)
    for name, mark in examiner.mark(code, timed=False).items():
        if code.ran_out and mark["verdict"] not in ("correct", "uncounted"):
            raise AuthorError(
                f"the solution is too near the time limit in `{name}`: right code that is "
                f"{MARGIN} times slower would run out of time. {mark['message']} "
                "Make the cases smaller or fewer, or raise `[limits]` in course.toml",
                defines=name,
            )


def _prove_examples(task: Task) -> None:
    for number, args in enumerate(task.examples, 1):
        try:
            sent = encoded_call(as_annotated(task.model, args))
            refuse_uncrossable(task.name, args, sent)
            example_of(task, args)
        except Exception as error:
            kind = "" if isinstance(error, AuthorError) else f"{type(error).__name__}: "
            shown = brief(tuple(args), SHOWN)
            message = f"example {number}, {shown}, cannot be shown: {kind}{error}"
            raise AuthorError(message, near="examples=") from None


def _prove_right(right: Function, examiner: Examiner) -> None:
    name = right.__name__
    for check, mark in _marks(Trusted(right), f"the right solution `{name}`", examiner).items():
        if mark["verdict"] not in ("correct", "uncounted"):
            raise AuthorError(f"`{name}` fails `{check}`. {mark['message']}", defines=name)


def _prove_wrong(wrong: Wrong, examiner: Examiner) -> Iterator[str]:
    code = Timed(wrong.function)
    marks = _marks(code, f"the wrong solution `{wrong.name}`", examiner)
    declared = {check.name: marks[check.name] for check in wrong.fails}
    for name, mark in declared.items():
        if mark["score"]:
            raise AuthorError(f"`{wrong.name}` passes `{name}`", defines=wrong.name)
    if code.ran_out:
        failed = ", ".join(f"`{name}`" for name, mark in marks.items() if not mark["score"])
        yield f"The wrong solution `{wrong.name}` ran out of time. It fails {failed}."
    if any(mark["verdict"] == "timeout" for mark in declared.values()):
        return  # it has failed, as a student would, though perhaps not twice on the same case
    named = mistakes_in(declared)
    others = {other.name for other in examiner.task.wrongs}
    if not named or (wrong.name not in named and named <= others):
        message = f"`{wrong.name}` is not recognised, but taken for {named or 'nothing'}"
        raise AuthorError(message, defines=wrong.name)


def _prove_takes_arguments(wrong: Wrong, examiner: Examiner) -> None:
    """Or it would fail every check, and be named as the cause of any student's TypeError."""
    signature = inspect.signature(wrong.function)
    for record in first_calls(examiner):
        try:
            signature.bind(*record.args)
        except TypeError as error:
            wanted = ", ".join(examiner.task.arguments)
            message = f"`{wrong.name}` cannot take the task's arguments ({wanted}): {error}"
            raise AuthorError(message, defines=wrong.name) from None


def _prove_earns_nothing(dummy: Any, examiner: Examiner) -> None:
    shown = brief(dummy, SHOWN)
    who = f"our dummy solution, which always returns {shown}"
    code = Trusted(constant_solution(examiner.task, dummy))
    for name, mark in _marks(code, who, examiner).items():
        if mark["score"]:
            message = f"always returning {shown} passes `{name}`. Declare it `law=True`"
            raise AuthorError(message, defines=name)


def _marks(code: Trusted, who: str, examiner: Examiner) -> dict[str, Mark]:
    """The marks of `code`. If a check crashes on it, the error says which check, and on whom."""
    try:
        return examiner.mark(code)
    except AuthorError:
        raise
    except Exception:
        _refuse_crash(code, who, examiner)
        # Naming a mistake also tries the checks on the wrong solutions.
        for wrong in examiner.task.wrongs:
            _refuse_crash(Timed(wrong.function), f"the wrong solution `{wrong.name}`", examiner)
        raise


def _refuse_crash(code: Trusted, who: str, examiner: Examiner) -> None:
    tested = TestedFunction(examiner.task, code)
    for check, trials in examiner.trials.items():
        try:
            for trial in trials:
                mark = tested.trial(check, trial.case)
                if mark and mark["verdict"] == "timeout":
                    break
        except Exception as error:
            raise AuthorError(
                f"the check `{check.name}` crashed on {who}. {type(error).__name__}: {error}. "
                "A student with that result would be held, so test its form with `expect` first"
            ).with_traceback(error.__traceback__) from None


def review_left_out(task: Task, left_out: Sequence[LeftOut]) -> Iterator[str]:
    """A remark on each right solution that cost the task some cases. Too many is an error."""
    rights = {right.__name__: right for right in (task.model, *task.rights)}
    checks = {check.name: check for check in task.checks}
    for failed in left_out:
        if failed["check"] not in checks:
            continue
        solution, share = failed["solution"], failed["share"]
        tested = TestedFunction(task, Trusted(rights[solution]))
        mark = tested.trial(checks[failed["check"]], failed["case"])
        remark = f"`{solution}` fails {share:.1%} of the drawn cases"
        example = mark["message"] if mark else ""
        if share > ROUNDING:
            cure = "Mend it or, if these are near ties, leave them out with `@task.require`"
            raise AuthorError(f"{remark}. {cure}. {example}", defines=solution)
        yield f"{remark}, which are left out. Is rounding the cause? {example}"


def review_mutants(task: Task, examiner: Examiner) -> Iterator[str]:
    """A remark on each mutant that the cases miss, and on each record that no longer holds."""
    if task.has_hidden_files:
        return  # any model that scores well enough is right, and so are most of its mutants
    survivors = []
    for mutant in mutants_of(task):
        try:
            if not examiner.catches(Trusted(mutant)) and mutant.applies:
                survivors.append(mutant.change)
        except Exception as error:
            crash = f"{type(error).__name__}: {error}"
            yield f"A check crashes on this mutant, and would hold it: {mutant.change} ({crash})"
    if unexplained := [change for change in survivors if change not in task.equivalents]:
        yield (
            f"`{task.name}` still gets full marks with each of these changes. Add a case that "
            "tells it apart or, if it is right too, say why with `task.equivalent(reason, change)`."
            + "".join(f"\n    {change}" for change in unexplained)
        )
    for change in task.equivalents:
        if change not in survivors:
            yield f"This is recorded as equivalent, but no such mutant survives: {change}"
