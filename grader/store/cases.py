"""The stored cases of an assignment's tasks. They are chosen anew when a question changes,
or a module or data file that it uses.
"""

import os
from pathlib import Path
from typing import Any

from grader.authoring.loading import QuestionFile, blaming, load
from grader.authoring.time_limits import under
from grader.grading.assignment import QuestionList
from grader.grading.workers.pools import spread
from grader.judge.bundled import bundled
from grader.judge.candidates import size_of
from grader.judge.cases import Cases, Selection, select_cases
from grader.sandbox.limits import Limits
from grader.store.fingerprint import of_question
from grader.store.folder import Course, read_store, write_store


def stored_cases(course: Course, *question_lists: QuestionList) -> dict[str, Cases]:
    """Cases by question. Assignments that share a question and its data share its cases."""
    return {q: x.cases for q, x in stored_selections(course, *question_lists).items()}


def stored_selections(course: Course, *question_lists: QuestionList) -> dict[str, Selection]:
    files = {
        course.cases_path(file.name, file.cases_for): file.unadapted
        for question_list in question_lists
        for file in question_list.files
        if load(file).tasks
    }
    stored = {path: read_store(path) for path in files}
    current = {path: of_question(course, file) for path, file in files.items()}

    def store(path: Path, selection: Selection) -> None:
        cases = _with_earlier(selection.cases, stored[path], files[path])
        stored[path] = {"digest": current[path], "cases": cases, "left_out": selection.left_out}
        write_store(path, stored[path])

    unknown = {}
    for path, file in files.items():
        if stored[path].get("digest") != current[path]:
            with blaming(file):
                selection = bundled(file)
            if selection:
                store(path, selection)
            else:
                unknown[path] = file
    if unknown:
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(course.private / "hypothesis")
        # Always in a worker, which orders sets of strings as the sandbox does.
        for path, selection in spread(_select, course.settings.limits, unknown.items()):
            store(path, selection)
    return {
        files[path].name: Selection(x["cases"], left_out=x["left_out"])
        for path, x in stored.items()
    }


def _with_earlier(cases: Cases, stored: dict[str, Any], file: QuestionFile) -> Cases:
    """0.1.0 stored the digest of the code alone. If that is unchanged, its cases are all kept."""
    earlier = stored["cases"] if stored.get("digest") == file.digest else {}
    return {name: sorted({*x, *earlier.get(name, ())}, key=size_of) for name, x in cases.items()}


def _select(limits: Limits, file: QuestionFile) -> Selection:
    with under(limits), blaming(file):
        return select_cases(load(file))
