"""Run a recovered notebook of ours, and have each question judged at the right moment."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from grader.authoring.exercise import Exercise
from grader.authoring.sheet import Sheet
from grader.authoring.task import Task
from grader.batch.moments import Moments
from grader.batch.paper import Graded
from grader.judge.examiner import Examiner
from grader.judge.parts import mark_parts
from grader.judge.results import Mark, failed, marked, score_of, score_outputs, summed
from grader.notebooks.recovery import Slot
from grader.sandbox.session import Failure, Session

NO_SELF_CHECK = "def self_check(*args, **kwargs): pass"
BLANK = re.compile(r"(?m)^\w+ *= *\.\.\. *(#.*)?$")
NO_MORE_BODY = r"(?! *\S)(?!(?:\n[ \t]*+(?:#.*)?)*+(?<=[ \t])\S)"
UNDEFINED = re.compile(r"NameError: name '(\w+)'")
MAX_RETRIES = 20  # runs of a cell ahead of its turn


@dataclass
class Answer:
    """What is read in one go: a function or, with no `task`, all of a question's variables."""

    sheet: Sheet
    task: Task | None
    moments: list[int]
    readings: dict[int, dict[str, Mark]] = field(default_factory=dict)

    @property
    def marks(self) -> dict[str, Mark]:
        """Of equal readings, one that found an answer says more than one that found none."""
        tried = [self.readings[n] for n in self.moments if n in self.readings]
        return max(tried, key=lambda marks: (score_of(marks), _is_answered(marks)))

    @property
    def is_right(self) -> bool:
        return bool(self.readings) and all(x["verdict"] == "correct" for x in self.marks.values())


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
        stubs = [x.issued["source"] for x in slots if x.issued and x.role == "answer"]
        code = {n: _to_run(slot, stubs) for n, slot in enumerate(slots)}
        self.code = {n: source for n, source in code.items() if source.strip()}
        self.names = dict(zip(self.code, session.survey(list(self.code.values())), strict=True))
        self.moments = Moments(slots, self.names)
        self.failures: dict[int, list[Failure]] = {}
        self.faulty: dict[str, Callable[..., object]] = {}  # right versions of failed functions
        self.retries = 0

    def mark(self, sheets: list[Sheet]) -> None:
        answers = {sheet.exercise: self._answers(sheet) for sheet in sheets}
        due = defaultdict(list)
        for answer in (answer for some in answers.values() for answer in some):
            for moment in answer.moments:
                due[moment].append(answer)
        for n in range(len(self.slots)):
            if n in self.code:
                self._run(n)
            for answer in due[n]:
                if not answer.is_right:
                    self._read(answer, n)
        for exercise, some in answers.items():
            check = self.slots[self.moments.checks[exercise.name]]
            parts = {name: mark for answer in some for name, mark in answer.marks.items()}
            marks = summed(parts, exercise.title, self.notebook, check.name)
            self.graded.questions[exercise.name] = marks
            check.outputs = score_outputs(marks)

    def _answers(self, sheet: Sheet) -> list[Answer]:
        exercise, q = sheet.exercise, sheet.exercise.name
        answers = [Answer(sheet, x, self.moments.of_function(q, x.name)) for x in exercise.tasks]
        if variables := list(map(exercise.variable, exercise.parts)):
            answers.insert(0, Answer(sheet, None, self.moments.of_variables(q, variables)))
        return answers

    def _run(self, n: int) -> None:
        """Students run cells in any order, so one further down may hold a name that this needs."""
        slot = self.slots[n]
        ran = self.session.run(self.code[n], keep_going=True)
        slot.outputs, self.failures[n] = ran.outputs, ran.failures
        undefined = [match[1] for x in ran.failures if (match := UNDEFINED.match(x.message))]
        firsts = {self.moments.binders[x][0] for x in undefined if x in self.moments.binders}
        if (ahead := firsts - self.failures.keys()) and self.retries < MAX_RETRIES:
            self.retries += 1
            self._run(min(ahead))
            self._run(n)
        elif slot.role == "setup" and (errors := [x for x in ran.failures if x.kind == "error"]):
            self.graded.faults.append(f"Our cell {slot.name} failed: {errors[0].message}")

    def _read(self, answer: Answer, moment: int) -> None:
        exercise, task = answer.sheet.exercise, answer.task
        if not task:
            values = self._values(list(map(exercise.variable, exercise.parts)))
            answer.readings[moment] = mark_parts(answer.sheet, values)
            return
        function = self._values([task.name]).get(task.name)
        marks = self._examine(exercise, task, function)
        spoilt = any("is not callable" in mark["message"] for mark in marks.values())
        if spoilt and (shadowed := self.moments.shadowed(task.name)):
            # A scratch cell's `max = 3` need never have met the function in the student's session.
            frees = (f"if not callable({name}): del {name}" for name in shadowed)
            self.session.run("\n".join(frees), keep_going=True)
            marks = max(marks, self._examine(exercise, task, function), key=score_of)
        answer.readings[moment] = marks
        self.faulty.pop(task.name, None)
        if any(not mark["score"] for mark in answer.marks.values()):
            self.faulty[task.name] = task.model

    def _values(self, names: list[str]) -> dict[str, object]:
        values = self.session.read(names)
        return values | {x: cause for x in names if x not in values and (cause := self._cause(x))}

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
            used = {x for n in self.moments.binders.get(task.name, ()) for x in self.names[n].used}
            suspects = {x: right for x, right in self.faulty.items() if x in used - {task.name}}
            marks = self.examiner(exercise.name, task).mark(self.session, suspects)
            marks = {name: self._explained(mark) for name, mark in marks.items()}
        return marks

    def _cause(self, name: str) -> Failure | None:
        """What went wrong in the last cell that should have defined `name`."""
        cells = [x for n, x in self.failures.items() if x and name in self.names[n].bound]
        return next((x for x in cells[-1] if name in x.traceback), cells[-1][-1]) if cells else None

    def _explained(self, mark: Mark) -> Mark:
        """A name that is not defined is often the echo of a failure further up."""
        echo = UNDEFINED.search(mark["message"])
        if not (echo and (cause := self._cause(echo[1]))):
            return mark
        why = f"{mark['message']}\nThe cell that defines `{echo[1]}` failed: {cause.message}"
        return {**mark, **failed(cause, mark["max_score"]), "message": why}


def _to_run(slot: Slot, stubs: list[str]) -> str:
    if slot.role == "tool":
        return NO_SELF_CHECK if slot.name == "self_check" else ""
    if slot.kind != "code" or slot.role in ("demo", "check"):
        return ""
    if slot.role == "answer" and slot.untouched:
        return ""
    # A leftover stub must not erase an answer given above it.
    code = slot.source
    for stub in (stub for stub in stubs if stub.startswith("def ") and stub in code):
        code = re.sub(f"(?m)^{re.escape(stub)}{NO_MORE_BODY}", "\n" * stub.count("\n"), code)
    return BLANK.sub("", code)


def _is_answered(marks: dict[str, Mark]) -> bool:
    return any(mark["verdict"] != "unanswered" for mark in marks.values())
