"""Put a bundled question in the course's questions/, to be edited."""

import os
from pathlib import Path

from grader import files
from grader.authoring.loading import bank, find
from grader.errors import GraderError
from grader.store.folder import Course
from grader.store.settings import did_you_mean


def copy_question(course: Course, name: str) -> list[Path]:
    """Return the files that were written, the question's own first."""
    if name not in bank():
        fix = did_you_mean(name, bank()) or f"It has {', '.join(bank())}."
        raise GraderError(f"The bank has no question {name!r}. {fix}")
    original = find(name)
    topic, questions = Path(original.path).parent, course.root / "questions"
    path = questions / f"{name}.py"
    data = {questions / x.origin.relative_to(topic): x.content for x in original.data}
    with course.locked():
        for taken in filter(os.path.lexists, (path, questions / name)):
            raise GraderError(f"{taken} already exists. To copy the question anew, move it away.")
        for place, content in data.items():
            files.write(place, content)
        files.write(path, original.code)  # last, as it takes the bundled question's place
    return [path, *data]
