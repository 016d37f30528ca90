"""The stored cases of an assignment's tasks. A question's are drawn anew only when it changes."""

import os

from grader.batch.paper import Syllabus
from grader.batch.pools import spread
from grader.course.folder import Course, read_store, write_store
from grader.judge.cases import Cases, draw_cases
from grader.questions import QuestionFile, blaming, load


def stored_cases(course: Course, *syllabuses: Syllabus) -> dict[str, Cases]:
    """Cases by question. Assignments that share a question share its cases."""
    files = {file.name: file for syllabus in syllabuses for file in syllabus.files}
    paths = {q: course.private / "cases" / f"{q}.json" for q in files if load(files[q]).tasks}
    stored = {q: read_store(path) for q, path in paths.items()}
    stale = [q for q in paths if stored[q].get("digest") != files[q].digest]
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(course.private / "hypothesis")
    work = ((q, (files[q], course.seed("cases", q))) for q in stale)
    for q, cases in spread(_draw, None, work, jobs=None if len(stale) > 1 else 0):
        stored[q] = {"digest": files[q].digest, "cases": cases}
        write_store(paths[q], stored[q])
    return {q: stored[q]["cases"] for q in paths}


def _draw(_: None, work: tuple[QuestionFile, str]) -> Cases:
    file, seed = work
    with blaming(file):
        return draw_cases(load(file), seed)
