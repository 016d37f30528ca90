"""Grade one submission. Local workers, cluster workers and nbgrader's plug-in all call `grade`."""

import atexit
import re
import threading
from contextlib import AbstractContextManager
from functools import lru_cache

from grader.authoring.calculation import Calculation
from grader.authoring.loading import blaming
from grader.authoring.task import Task
from grader.errors import GraderError
from grader.grading.assignment import Assignment, Graded, Job, Reason, Variant
from grader.grading.exhibits import with_exhibits
from grader.grading.generated.run import Sitting
from grader.grading.holds.losses import Holds
from grader.grading.ordinary.run import run_tests
from grader.grading.workplace import Folder, folder_for
from grader.grading.written import misplaced_answers, written_answers
from grader.judge.examiner import Examiner
from grader.notebooks.cells import Cell, dumps, loads
from grader.notebooks.compose import compose
from grader.sandbox.host import Sandbox
from grader.sandbox.host.session import Session
from grader.submissions.display.notebook import graded_notebook
from grader.submissions.loose import with_loose_pictures
from grader.submissions.placing import place_work
from grader.submissions.recovery import RecoveredCell, recover

IMPORTED = r"(?:import|from|%(?=matplotlib|pylab)) *(\w+)"
ENVIRONMENT = {"NBGRADER_EXECUTION": "autograde"}

_local = threading.local()


def grade(paper: Assignment, job: Job) -> list[Graded]:
    """The marks under each of the job's variants. A fault of ours is reported, never raised."""
    desk: _Desk | None = getattr(_local, "desk", None)
    if desk is None or (desk.paper.digest, desk.paper.hidden) != (paper.digest, paper.hidden):
        desk = _local.desk = _Desk(paper, desk)
    return [desk.grade(job, variants) for variants in job.variants]


class _Desk:
    """What a worker keeps warm from one submission to the next."""

    def __init__(self, paper: Assignment, last: "_Desk | None") -> None:
        self.paper, self.walls = paper, (paper.limits, paper.hidden, paper.confine)
        if last and last.walls == self.walls:
            self.sandbox: Sandbox = last.sandbox
        else:
            if last:
                last.sandbox.close()
            self.sandbox = Sandbox(paper.limits, hidden=paper.hidden, confine=paper.confine)
            atexit.register(self.sandbox.close)
        self.examiners: dict[Task, Examiner] = {}
        self.recent: dict[tuple[object, ...], tuple[list[Cell], list[Calculation]]] = {}

    def grade(self, job: Job, variants: dict[str, Variant]) -> Graded:
        graded = Graded()
        syllabus = self.paper.syllabus
        folder = folder_for(self.paper, job)
        for name in self.paper.issued:
            try:
                with blaming(*(syllabus.notebooks[name] if syllabus else ())):
                    self._notebook(name, job, variants[name], folder, graded)
            except GraderError as error:
                graded.reasons.append(Reason(f"A fault of ours, not the student's: {error}"))
        return graded

    def _notebook(
        self, name: str, job: Job, variant: Variant, folder: Folder, graded: Graded
    ) -> None:
        issued, calculations = self._issued(name, variant, job.released.get((name, variant.code)))
        cells, notices = recover(job.notebooks.get(name, []), issued)
        elsewhere = job.elsewhere.get(name, {})
        notices += place_work(cells, elsewhere)
        session = self._session(cells, folder.files)
        if name in job.notebooks:
            graded.notices += [f"{name}.ipynb: {notice}" for notice in notices]
        with session as running:
            if self.paper.syllabus:
                holds = Holds(name, cells, running, self.paper, folder.obstacles)
                Sitting(name, cells, running, self._examiner, graded, holds).mark(calculations)
            else:
                handed_in = running if name in job.notebooks else None
                run_tests(name, cells, handed_in, folder, self.paper, graded)
        own = {path: data for path, data in job.files.items() if path not in job.handed_out}
        cells = with_loose_pictures(cells, job.notebooks, own, self.paper.files)
        graded.reasons += misplaced_answers(name, cells, issued, elsewhere, graded)
        notebook = graded_notebook(cells, self.paper.files | job.files)
        answers = written_answers(name, cells, handed_in=name in job.notebooks)
        graded.written += [with_exhibits(answer, notebook, own) for answer in answers]
        graded.notebooks[name] = dumps(notebook, indent=None)

    def _issued(
        self, name: str, variant: Variant, released: bytes | None
    ) -> tuple[list[Cell], list[Calculation]]:
        if not (syllabus := self.paper.syllabus):
            return self.paper.issued[name], []
        if released:
            return loads(released)["cells"], syllabus.calculations(name, variant)
        if (key := (name, variant.code, *variant.numbers.items())) not in self.recent:
            if len(self.recent) > 100:
                self.recent.clear()
            calculations = syllabus.calculations(name, variant)
            forms = compose(syllabus.assignment, syllabus.title, name, calculations, variant.code)
            self.recent[key] = forms.release["cells"], calculations
        return self.recent[key]

    def _session(
        self, cells: list[RecoveredCell], files: dict[str, bytes]
    ) -> AbstractContextManager[Session]:
        code = [s for s in cells if s.kind == "code" and s.role not in ("tool", "demo")]
        # Our setup cells import the heavy libraries inside functions that grading never calls.
        lazy = bool(self.paper.syllabus)
        imports = {x for s in code for x in _imports(s.source, lazy and s.role == "setup")}
        for path in (path for path in files if path.endswith(".py")):
            imports |= _imports(files[path].decode(errors="replace"), False)
        return self.sandbox.session(imports=imports, files=files, env=ENVIRONMENT, shell=not lazy)

    def _examiner(self, question: str, task: Task) -> Examiner:
        if task not in self.examiners:
            self.examiners[task] = Examiner(task, self.paper.cases[question])
        return self.examiners[task]


@lru_cache(maxsize=64)
def _imports(code: str, top_level_only: bool) -> frozenset[str]:
    return frozenset(re.findall(f"(?m)^{'' if top_level_only else ' *'}{IMPORTED}", code))
