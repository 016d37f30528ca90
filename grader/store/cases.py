"""The stored cases of an assignment's tasks.

They are chosen anew when a question changes, or a module or data file that it uses.
"""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.authoring.exercise import Exercise
from grader.authoring.loading import QuestionFile, blaming, load
from grader.authoring.time_limits import under
from grader.errors import GraderError
from grader.grading.assignment import QuestionList
from grader.grading.workers.pools import open_pool
from grader.grading.workers.process import returned
from grader.judge.cases.bundled import bundled
from grader.judge.cases.candidates import size_of
from grader.judge.cases.selection import Cases, Selection, select_cases
from grader.sandbox.limits import Limits
from grader.store.fingerprint import of_question
from grader.store.folder import Course, read_store, write_store

Choose = Callable[[Exercise], Selection]


def stored_cases(course: Course, *question_lists: QuestionList) -> dict[str, Cases]:
    """Cases by question. Assignments that share a question and its data share its cases."""
    files = [file for question_list in question_lists for file in question_list.files]
    with closing(stored_selections(course, files)) as selections:  # a fault ends the workers
        cases = {name: returned(found).cases for name, found in selections}
    return {file.name: cases[file.name] for file in files if file.name in cases}


def stored_selections(
    course: Course, files: Iterable[QuestionFile], choose: Choose = select_cases
) -> Generator[tuple[str, Selection | Exception], None, None]:
    """Each question that has tasks, by name, with its selection or with why it has none."""
    by_path = {course.cases_path(file.name, file.cases_for): file.unadapted for file in files}
    unknown = []
    for path, file in by_path.items():
        try:
            if load(file).tasks:
                store = _CaseStore(path, file, of_question(course, file))
                if selection := store.current() or _from_the_bank(store):
                    yield file.name, selection
                else:
                    unknown.append((store, file))
        except GraderError as error:
            yield file.name, error
    if not unknown:
        return
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(course.private / "hypothesis")
    # Always in a worker, which orders sets of strings as the sandbox does.
    with open_pool((course.settings.limits, choose), jobs=None, cwd=Path.cwd()) as pool:
        for store, found in pool.try_each(_select, unknown):
            yield store.file.name, found if isinstance(found, Exception) else store.save(found)


@dataclass(frozen=True)
class _CaseStore:
    """One question's file of cases. `digest` is of all that they are chosen from."""

    path: Path
    file: QuestionFile
    digest: str

    def current(self) -> Selection | None:
        stored = read_store(self.path)
        if stored.get("digest") != self.digest:
            return None
        return Selection(stored["cases"], left_out=stored["left_out"])

    def save(self, selection: Selection) -> Selection:
        cases = _with_earlier(selection.cases, read_store(self.path), self.file)
        left_out = selection.left_out
        write_store(self.path, {"digest": self.digest, "cases": cases, "left_out": left_out})
        return Selection(cases, left_out=left_out)


def _from_the_bank(store: _CaseStore) -> Selection | None:
    with blaming(store.file):
        selection = bundled(store.file)
    return selection and store.save(selection)


def _with_earlier(cases: Cases, stored: dict[str, Any], file: QuestionFile) -> Cases:
    """0.1.0 stored the digest of the code alone. If that is unchanged, its cases are all kept."""
    earlier = stored["cases"] if stored.get("digest") == file.digest else {}
    return {name: sorted({*x, *earlier.get(name, ())}, key=size_of) for name, x in cases.items()}


def _select(shared: tuple[Limits, Choose], file: QuestionFile) -> Selection:
    limits, choose = shared
    with under(limits), blaming(file):
        return choose(load(file))
