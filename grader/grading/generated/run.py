"""Run a recovered notebook of ours, and have each answer judged as the student left it."""

import re
from collections.abc import Callable, Iterator

from grader.authoring.calculation import Calculation
from grader.authoring.checks import parameters
from grader.authoring.exercise import Exercise
from grader.authoring.task import Task
from grader.grading.generated.bans import breach_of, forfeited, is_forfeited
from grader.grading.generated.calls import ObservedCalls
from grader.grading.generated.moments import Moments
from grader.grading.holds.causes import cause_of
from grader.grading.holds.losses import Holds, Loss
from grader.grading.marker import Findings, RecoveredNotebook
from grader.grading.records import Reason
from grader.judge.parts.marking import mark_parts
from grader.judge.results import (
    BARE_MESSAGES,
    Mark,
    failed,
    marked,
    score_of,
    score_outputs,
    summed,
    with_line,
)
from grader.judge.tasks.examiner import Examiner
from grader.sandbox.host.session import Failure, Session
from grader.student.plain import ARRAYS
from grader.submissions.recovery import RecoveredCell

NO_SELF_CHECK = "def self_check(*args, **kwargs): pass"
BLANK = re.compile(r"(?m)^\w+ *= *\.\.\. *(#.*)?$")
DOCSTRING = r""" +r?(?P<quotes>"{3}|'{3}|["'])(?>[\s\S]*?(?P=quotes))\n"""
EMPTY_BODY = rf"(?:{DOCSTRING})? +\.\.\.(?: *#.*+)?+"
NO_MORE_BODY = r"(?! *\S)(?!(?:\n[ \t]*+(?:#.*)?)*+(?<=[ \t])\S)"
MAX_RETRIES = 20  # runs of a cell ahead of its turn
HIDE_VARIABLES = "_hidden = {{x: globals().pop(x) for x in {} if not callable(eval(x))}}"
RESTORE_VARIABLES = "globals().update(_hidden)"


class NotebookRun:
    """One run, from the first cell to the last. Each answer is read when it is complete."""

    def __init__(
        self,
        notebook: RecoveredNotebook,
        session: Session,
        examiner: Callable[[str, Task], Examiner],
        holds: Holds,
    ) -> None:
        self.notebook = notebook
        self.cells = cells = notebook.cells
        self.session = session
        self.examiner = examiner
        self.holds = holds
        stubs = [x.issued["source"] for x in cells if x.issued and x.role == "answer"]
        stubs = [_stub_pattern(stub) for stub in stubs if stub.startswith(("def ", "class "))]
        code = {n: _to_run(cell, stubs) for n, cell in enumerate(cells)}
        self.code = {n: source for n, source in code.items() if source.strip()}
        self.names = dict(zip(self.code, session.survey(list(self.code.values())), strict=True))
        self.moments = Moments(cells, self.names)
        self.arrays = {  # the variables whose answer is an array or a table
            x.exercise.variable(part)
            for x in notebook.issued.calculations
            for part in x.exercise.parts
            if part.shape[0] in ARRAYS
        }
        self.failures: dict[int, dict[int | None, Failure]] = {}  # by cell and statement
        self.functions: dict[Task, tuple[int, dict[str, Mark]]] = {}  # defining cell, and marks
        self.faulty: dict[str, Callable[..., object]] = {}  # the models of failed functions
        self.calls: dict[Task, ObservedCalls] = {}  # those of its last examination
        self.losses: list[Loss] = []
        self.retries = 0

    def mark(self) -> Iterator[Findings]:
        issued = self.notebook.issued.calculations
        calculations = [x for x in issued if x.exercise.name in self.moments.checks]
        exercises = [calculation.exercise for calculation in calculations]
        tasks = [
            (exercise, task, self.moments.of_function(exercise.name, task.name))
            for exercise in exercises
            for task in exercise.tasks
        ]
        variables = {
            name: max([self.moments.checks[exercise.name], *self.moments.bound_by_student(name)])
            for exercise in exercises
            for name in map(exercise.variable, exercise.parts)
        }
        values: dict[str, object] = {}
        for n in range(len(self.cells)):
            if n in self.code:
                yield from self._run(n)
            values |= self._values([name for name, last in variables.items() if last == n])
            for exercise, task, moments in tasks:
                if n in moments:
                    self._try_function(exercise, task, moments[n])
        # A variable's final value counts. The value read after its last assignment is kept instead
        # if the notebook has run out of time since, or if that reading used up a generator.
        for name, value in self.session.read(list(variables), arrays=self.arrays).items():
            if not isinstance(value, Failure) and not (isinstance(value, list) and not value):
                values[name] = value
        for calculation in calculations:
            yield self._record(calculation, values)
        self._add_losses_by_hand()
        yield Findings(reasons=self.holds.reasons(self.losses))

    def _record(self, calculation: Calculation, values: dict[str, object]) -> Findings:
        exercise = calculation.exercise
        parts = mark_parts(calculation, values)
        wrong = [name for name, mark in parts.items() if not mark["score"]]
        redefined = [name for name in wrong if len(self.moments.bound_by_student(name)) > 1]
        self._add_losses(exercise, parts)
        for task in exercise.tasks:
            cell, checks = self.functions[task]
            parts |= checks
            if task.name in self.faulty and cell in self.moments.bound_by_student(task.name)[1:]:
                redefined.append(task.name)
        notices = [
            f"{self.notebook.name}.ipynb: `{name}` is defined in more than one cell. "
            "The last definition was marked."
            for name in redefined
        ]
        check = self.cells[self.moments.checks[exercise.name]]
        marks = summed(parts, exercise.title, self.notebook.name, check.name)
        check.outputs = score_outputs(marks)
        return Findings(questions={exercise.name: marks}, notices=notices)

    def _add_losses(self, exercise: Exercise, parts: dict[str, Mark]) -> None:
        check = self.moments.checks[exercise.name]
        for name, mark in parts.items():
            if mark["score"] < mark["max_score"]:
                self.losses.append(Loss(check, [name], mark["verdict"] == "unanswered"))
        for task in exercise.tasks:
            marks = self.functions[task][1].values()
            if any(mark["score"] < mark["max_score"] for mark in marks):
                unanswered = all(mark["verdict"] == "unanswered" for mark in marks)
                calls = self.calls.get(task) or ObservedCalls(self.session)
                loss = Loss(check, [task.name], unanswered, calls.incidents, calls.mostly_failed)
                self.losses.append(loss)

    def _add_losses_by_hand(self) -> None:
        """Staff would see an error in place of the answer, and this machine may be its cause."""
        answers = [cell for cell in self.cells if cell.by_hand and cell.kind == "code"]
        work = {id(x) for cell in answers for x in (cell, *cell.beside) if x.work}
        failing = [n for n, failures in self.failures.items() if failures]
        self.losses += [Loss(n) for n in failing if id(self.cells[n]) in work]

    def _run(self, n: int) -> Iterator[Findings]:
        """Run a cell. If it needs a name that a later cell defines, run that one and try again.

        Students run cells in any order, so the name may have been there for them.
        """
        cell = self.cells[n]
        ran = self.session.run(self.code[n], keep_going=True)
        cell.outputs = ran.outputs
        self.failures[n] = {x.statement: x.failure for x in ran.incidents if x.failure}
        self.holds.observe(n, self.code[n], ran)
        undefined = [x.lack.name for x in ran.failures if x.lack and x.lack.kind == "name"]
        firsts = {self.moments.binders[x][0] for x in undefined if x in self.moments.binders}
        if (ahead := firsts - self.failures.keys()) and self.retries < MAX_RETRIES:
            self.retries += 1
            yield from self._run(min(ahead))
            yield from self._run(n)
        elif cell.role == "setup" and (errors := [x for x in ran.failures if x.kind == "error"]):
            cause = cause_of(errors[0].lack) if errors[0].lack else ""
            text = f"Our cell {cell.name} failed: {errors[0].message}"
            yield Findings(reasons=[Reason(text, cause)])

    def _try_function(self, exercise: Exercise, task: Task, cell: int) -> None:
        """Mark the function that `cell` defined, in place of any that an earlier cell did."""
        earlier_cell, earlier = self.functions.get(task, (None, {}))
        if earlier_cell == cell and all(x["verdict"] == "correct" for x in earlier.values()):
            return
        if earlier and earlier_cell != cell and not self._takes_the_arguments(task):
            return
        tries = [earlier] if earlier_cell == cell else []
        tries.append(self._examine(exercise, task))
        raised = any(mark["verdict"] == "error" for mark in tries[-1].values())
        if raised and (shadowed := self.moments.shadowed(cell)):
            # The student may have tested the function before a scratch cell set `max = 3`.
            self.session.run(HIDE_VARIABLES.format(shadowed), keep_going=True)
            tries.append(self._examine(exercise, task))
            self.session.run(RESTORE_VARIABLES, keep_going=True)
        marks = max(tries, key=score_of)
        is_redefinition = self.moments.defines(cell, task.name)
        if earlier and earlier_cell != cell and is_forfeited(marks) and not is_redefinition:
            return  # as after `from scipy.stats import entropy`, to check one's own `entropy`
        self.functions[task] = cell, marks
        self.faulty.pop(task.name, None)
        if not all(mark["score"] for mark in marks.values()):
            self.faulty[task.name] = task.model

    def _takes_the_arguments(self, task: Task) -> bool:
        """Tells a new definition from a reuse of the name, as in `gini = gini(labels)`."""
        arguments = [None] * len(parameters(task.model))
        probe = f"bool(__import__('inspect').signature({task.name}).bind(*{arguments}))"
        return bool(self.session.run(probe, keep_going=True).value)

    def _values(self, names: list[str]) -> dict[str, object]:
        values = self.session.read(names, arrays=self.arrays)
        return values | {x: cause for x in names if x not in values and (cause := self._cause(x))}

    def _examine(self, exercise: Exercise, task: Task) -> dict[str, Mark]:
        function = self._values([task.name]).get(task.name)
        if function is None or isinstance(function, Failure):
            marks = {}
            for check in task.checks:
                if function:
                    mark = failed(function, check.points)
                else:
                    mark = marked("unanswered", check.points, BARE_MESSAGES["unanswered"])
                marks[check.name] = mark | {"prompt": check.text}
        else:
            used = {x for n in self.moments.binders.get(task.name, ()) for x in self.names[n].used}
            suspects = {x: right for x, right in self.faulty.items() if x in used - {task.name}}
            examiner = self.examiner(exercise.name, task)
            self.calls[task] = calls = ObservedCalls(self.session)
            if breach := breach_of(task.name, task.forbid, self.session, examiner.mark):
                return forfeited(task, breach)
            marks = examiner.mark(calls, suspects)
            marks = {name: self._explained(mark) for name, mark in marks.items()}
        return marks

    def _cause(self, name: str) -> Failure | None:
        """What went wrong in the last cell that should have defined `name`."""
        cells = [n for n, x in self.failures.items() if x and name in self.names[n].bound]
        if not cells:
            return None
        failures = self.failures[cells[-1]]
        *earlier, last = failures.values()
        statements = self.session.statements([self.code[cells[-1]]])[0] if earlier else []
        binding = (n for n, names in enumerate(statements) if name in names.bound)
        return next((failures[n] for n in binding if n in failures), last)

    def _explained(self, mark: Mark) -> Mark:
        """If a name is undefined because the cell that defines it failed, add that failure."""
        name = mark.get("undefined")
        if not (name and (cause := self._cause(name))):
            return mark
        explained = with_line(mark, f"The cell that defines `{name}` failed: {cause.message}")
        return {**explained, **failed(cause, mark["max_score"]), "message": explained["message"]}


def _to_run(cell: RecoveredCell, stubs: list[str]) -> str:
    if cell.role == "tool":
        return NO_SELF_CHECK if cell.name == "self_check" else ""
    if cell.kind != "code" or cell.role in ("demo", "check"):
        return ""
    if cell.role == "answer" and cell.untouched:
        return ""
    # A leftover stub must not erase an answer given above it.
    code = cell.source
    for stub in stubs:
        code = re.sub(stub, lambda found: "\n" * found[0].count("\n"), code)
    return BLANK.sub("", code)


def _stub_pattern(stub: str) -> str:
    """Any docstring matches, as ours may have been reworded since the notebook was handed out."""
    if stub.startswith("class "):
        return f"(?m)^{re.escape(stub)}{NO_MORE_BODY}"
    signature = stub.partition(":\n")[0]
    return f"(?m)^{re.escape(signature)}:\n{EMPTY_BODY}{NO_MORE_BODY}"
