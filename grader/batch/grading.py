"""Grade one submission. Local workers, cluster workers and nbgrader's plug-in all call `grade`."""

import atexit
import re
import threading
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import PurePosixPath

from grader.authoring.sheet import Sheet
from grader.authoring.task import Task
from grader.batch.generated import Sitting
from grader.batch.ordinary import Folder, folder_for, run_tests
from grader.batch.paper import Graded, Job, Paper, Variant
from grader.errors import GraderError
from grader.judge.examiner import Examiner
from grader.judge.results import Written
from grader.notebooks.cells import OURS, Cell, dumps, loads, outline
from grader.notebooks.compose import compose
from grader.notebooks.graded import graded_notebook
from grader.notebooks.recovery import Slot, recover
from grader.questions import blaming
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import MB
from grader.sandbox.scratch import ENTRY_BYTES
from grader.sandbox.session import Session

IMPORTED = r"(?:import|from|%(?=matplotlib|pylab)) *(\w+)"
ENVIRONMENT = {"NBGRADER_EXECUTION": "autograde"}

_local = threading.local()


def grade(paper: Paper, job: Job) -> list[Graded]:
    """The marks under each of the job's variants. A fault of ours is reported, never raised."""
    desk: _Desk | None = getattr(_local, "desk", None)
    if desk is None or (desk.paper.digest, desk.paper.hidden) != (paper.digest, paper.hidden):
        desk = _local.desk = _Desk(paper, desk)
    return [desk.grade(job, variants) for variants in job.variants]


class _Desk:
    """What a worker keeps warm from one submission to the next."""

    def __init__(self, paper: Paper, last: "_Desk | None") -> None:
        self.paper, self.walls = paper, (paper.limits, paper.hidden, paper.confine)
        if last and last.walls == self.walls:
            self.sandbox: Sandbox = last.sandbox
        else:
            if last:
                last.sandbox.close()
            self.sandbox = Sandbox(paper.limits, hidden=paper.hidden, confine=paper.confine)
            atexit.register(self.sandbox.close)
        self.examiners: dict[Task, Examiner] = {}
        self.recent: dict[tuple[str, str], tuple[list[Cell], list[Sheet]]] = {}

    def grade(self, job: Job, variants: dict[str, Variant]) -> Graded:
        graded = Graded()
        syllabus = self.paper.syllabus
        folder = folder_for(self.paper, job, _beside(job.files, self.paper) | self.paper.files)
        for name in self.paper.issued:
            try:
                with blaming(*(syllabus.notebooks[name] if syllabus else ())):
                    self._notebook(name, job, variants[name], folder, graded)
            except GraderError as error:
                graded.faults.append(f"A fault of ours, not the student's: {error}")
        return graded

    def _notebook(
        self, name: str, job: Job, variant: Variant, folder: Folder, graded: Graded
    ) -> None:
        issued, sheets = self._issued(name, variant, job.released.get((name, variant.code)))
        slots, notices = recover(job.notebooks.get(name, []), issued)
        session = self._session(slots, folder.files)
        if name in job.notebooks:
            graded.notices += [f"{name}.ipynb: {notice}" for notice in notices]
        with session as running:
            if self.paper.syllabus:
                Sitting(name, slots, running, self._examiner, graded).mark(sheets)
            else:
                handed_in = running if name in job.notebooks else None
                run_tests(name, slots, handed_in, folder, self.paper, graded)
        graded.written += [_written(name, slots, n) for n, s in enumerate(slots) if _is_manual(s)]
        if name not in job.notebooks:
            graded.written = [
                w | {"text": None} if w["notebook"] == name else w for w in graded.written
            ]
        graded.notebooks[name] = dumps(graded_notebook(slots), indent=None)

    def _issued(
        self, name: str, variant: Variant, released: bytes | None
    ) -> tuple[list[Cell], list[Sheet]]:
        if not (syllabus := self.paper.syllabus):
            return self.paper.issued[name], []
        if released and outline(cells := loads(released)["cells"]) == outline(
            self.paper.issued[name]
        ):
            return cells, syllabus.sheets(name, variant)
        if (name, variant.code) not in self.recent:
            if len(self.recent) > 100:
                self.recent.clear()
            sheets = syllabus.sheets(name, variant)
            forms = compose(syllabus.assignment, syllabus.title, name, sheets, variant.code)
            self.recent[name, variant.code] = forms.release["cells"], sheets
        return self.recent[name, variant.code]

    def _session(
        self, slots: list[Slot], files: dict[str, bytes]
    ) -> AbstractContextManager[Session]:
        code = [s for s in slots if s.kind == "code" and s.role not in ("tool", "demo")]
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


def _beside(own: dict[str, bytes], paper: Paper) -> dict[str, bytes]:
    """The student's files that fit beside the instructor's, in half of the sandbox's disk."""
    kept, room = {}, paper.limits.disk_mb * MB // 2
    theirs = {*map(PurePosixPath, paper.files)} if own else set()
    folders = {folder for path in theirs for folder in path.parents}
    for name in sorted(own, key=lambda name: (not name.endswith(".py"), len(own[name]))):
        path, size = PurePosixPath(name), max(len(own[name]), ENTRY_BYTES)
        if size <= room and path not in folders and theirs.isdisjoint(path.parents):
            kept[name], room = own[name], room - size
    return kept


@lru_cache(maxsize=64)
def _imports(code: str, top_level_only: bool) -> frozenset[str]:
    return frozenset(re.findall(f"(?m)^{'' if top_level_only else ' *'}{IMPORTED}", code))


def _is_manual(slot: Slot) -> bool:
    task = slot.issued and slot.issued["metadata"].get("nbgrader", {}).get("task")
    return bool(task) or slot.role == "written"


def _written(notebook: str, slots: list[Slot], index: int) -> Written:
    slot = slots[index]
    assert slot.issued
    metadata = slot.issued["metadata"]
    prompt = metadata.get(OURS, {}).get("prompt", "")
    text = None if slot.untouched or not slot.source.strip() else slot.source
    if slot.role != "written":  # nbgrader's task cell asks for work anywhere in the notebook
        own = [x.source for x in slots if not x.untouched]
        prompt, text = slot.source, "\n\n".join(own)
    return {
        "notebook": notebook,
        "cell": slot.name,
        "question": metadata.get(OURS, {}).get("question", slot.name),
        "prompt": prompt,
        "max_score": float(metadata["nbgrader"]["points"]),
        "text": text,
    }
