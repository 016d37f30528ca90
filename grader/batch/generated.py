"""Run a recovered notebook of ours, and have each question judged at the right moment."""

import builtins
import re
from collections import defaultdict
from collections.abc import Callable

from grader.authoring.exercise import Exercise
from grader.authoring.sheet import Sheet
from grader.authoring.task import Task
from grader.batch.paper import Graded
from grader.judge.examiner import Examiner
from grader.judge.parts import mark_parts
from grader.judge.results import Mark, failed, marked, summed
from grader.notebooks.cells import OURS
from grader.notebooks.graded import score_outputs
from grader.notebooks.recovery import Slot
from grader.sandbox.session import Failure, Session

NO_SELF_CHECK = "def self_check(*args, **kwargs): pass"
BLANK = re.compile(r"(?m)^\w+ *= *\.\.\. *(#.*)?$")


class Sitting:
    def __init__(
        self,
        notebook: str,
        slots: list[Slot],
        session: Session,
        examiner: Callable[[str, Task], Examiner],
        graded: Graded,
    ) -> None:
        self.notebook, self.slots, self.session = notebook, slots, session
        self.examiner, self.graded = examiner, graded
        self.code = {n: code for n, slot in enumerate(slots) if (code := _to_run(slot)).strip()}
        self.names = dict(zip(self.code, session.survey(list(self.code.values())), strict=True))
        self.failures: dict[int, list[Failure]] = {}
        self.faulty: dict[str, Callable[..., object]] = {}  # right versions of failed functions

    def mark(self, sheets: list[Sheet]) -> None:
        checks = {slot.name: n for n, slot in enumerate(self.slots) if slot.role == "check"}
        due = defaultdict(list)
        for sheet in sheets:
            for moment in self._moments(sheet.exercise, checks[f"{sheet.exercise.name}_check"]):
                due[moment].append(sheet)
        readings = defaultdict(list)
        for n in range(max(due) + 1):
            if n in self.code:
                self._run(n)
            for sheet in due[n]:
                readings[sheet.exercise].append(self._judge(sheet))
        for exercise in (sheet.exercise for sheet in sheets):
            cell = f"{exercise.name}_check"
            tried = [
                summed(parts, exercise.title, self.notebook, cell) for parts in readings[exercise]
            ]
            marks = self.graded.questions[exercise.name] = max(tried, key=lambda x: x["score"])
            self.slots[checks[cell]].outputs = score_outputs(marks)

    def _moments(self, exercise: Exercise, check: int) -> set[int]:
        """After which cell to read a question: its check, or the last that binds one of its names.

        Another question's answer may correct such a name or reuse it for a helper. As the two
        cannot be told apart, the question is then read both before and after.
        """
        variables = set(map(exercise.variable, exercise.parts))
        functions = {task.name for task in exercise.tasks}
        binders = [
            n for n, x in self.names.items() if x.bound & variables or x.functions & functions
        ]
        own = [n for n in binders if _question(self.slots[n]) in (None, exercise.name)]
        moments = {max([check, *own]), max([check, *binders])}
        return {self._with_helpers(moment, binders) for moment in moments} if functions else moments

    def _with_helpers(self, moment: int, binders: list[int]) -> int:
        """A function may call a helper that the student defined further down."""
        missing = {x for n in binders if n <= moment for x in self.names[n].used} - set(
            dir(builtins)
        )
        for n, names in self.names.items():
            if n > moment and names.bound & missing:
                moment = n
            missing -= names.bound
        return moment

    def _run(self, n: int) -> None:
        slot = self.slots[n]
        ran = self.session.run(self.code[n], keep_going=True)
        slot.outputs, self.failures[n] = ran.outputs, ran.failures
        if slot.role == "setup" and (errors := [x for x in ran.failures if x.kind == "error"]):
            self.graded.faults.append(f"Our cell {slot.name} failed: {errors[0].message}")

    def _judge(self, sheet: Sheet) -> dict[str, Mark]:
        exercise = sheet.exercise
        names = [*map(exercise.variable, exercise.parts), *(task.name for task in exercise.tasks)]
        values = self.session.read(names)
        values |= {x: cause for x in names if x not in values and (cause := self._cause(x))}
        marks = mark_parts(sheet, values)
        for task in exercise.tasks:
            marks |= self._examine(exercise, task, values.get(task.name))
        return marks

    def _examine(self, exercise: Exercise, task: Task, function: object) -> dict[str, Mark]:
        if function is None or isinstance(function, Failure):
            marks = {
                check.name: failed(function, check.points)
                if function
                else marked("unanswered", check.points, "Not answered.")
                for check in task.checks
            }
            for check in task.checks:
                marks[check.name]["prompt"] = check.text
        else:
            used = {
                x for names in self.names.values() if task.name in names.bound for x in names.used
            }
            suspects = {x: right for x, right in self.faulty.items() if x in used - {task.name}}
            marks = self.examiner(exercise.name, task).mark(self.session, suspects)
            marks = {name: self._explained(mark) for name, mark in marks.items()}
        if any(not mark["score"] for mark in marks.values()):
            self.faulty[task.name] = task.model
        return marks

    def _cause(self, name: str) -> Failure | None:
        """What went wrong in the last cell that should have defined `name`."""
        cells = [x for n, x in self.failures.items() if x and name in self.names[n].bound]
        return next((x for x in cells[-1] if name in x.traceback), cells[-1][-1]) if cells else None

    def _explained(self, mark: Mark) -> Mark:
        """A name that is not defined is often the echo of a failure further up."""
        echo = re.search(r"NameError: name '(\w+)'", mark["message"])
        if not (echo and (cause := self._cause(echo[1]))):
            return mark
        why = f"{mark['message']}\nThe cell that defines `{echo[1]}` failed: {cause.message}"
        return {**mark, **failed(cause, mark["max_score"]), "message": why}


def _to_run(slot: Slot) -> str:
    if slot.role == "tool":
        return NO_SELF_CHECK if slot.name == "self_check" else ""
    if slot.kind != "code" or slot.role in ("demo", "check"):
        return ""
    if slot.role == "answer" and slot.untouched:
        return ""
    return BLANK.sub("", slot.source)  # a leftover stub must not erase an answer given above it


def _question(slot: Slot) -> str | None:
    return slot.issued["metadata"][OURS].get("question") if slot.issued else None
