"""What a student may read of a result while they can still hand in.

Code that has been called with hidden cases can put them into all that it leaves behind: its errors,
its results and other questions' answers. So this is made anew from a result's verdicts and points,
and from words that stand in the question's file. The one exception is a short failing call.
"""

from dataclasses import dataclass, replace

from grader.authoring.exercise import Exercise
from grader.authoring.loading import blaming, load
from grader.grading.generated.bans import MISTAKE as FORBIDDEN
from grader.judge.results import Mark, Marks, Result, Verdict
from grader.store.folder import Course
from grader.store.settings import FeedbackLevel

LONGEST_CALL = 300  # characters. A check may pass a function's own result back to it
DECIMALS = 2  # an ordinary test's points are a number that student code can reach


@dataclass(frozen=True)
class EarlyPart:
    name: str
    prompt: str  # Markdown
    verdict: Verdict
    score: float
    max_score: float
    mistake: str = ""  # the author's words for it
    forbidden: bool = False  # the code used a library that the task forbids
    call: str = ""


@dataclass(frozen=True)
class EarlyQuestion:
    title: str
    score: float
    max_score: float
    parts: tuple[EarlyPart, ...] = ()


def early_feedback(course: Course, result: Result, level: FeedbackLevel) -> list[EarlyQuestion]:
    if level == "receipt":
        return []
    explained = _exercises(course, result["assignment"]) if level == "mistakes" else {}
    return [
        EarlyQuestion(
            marks["title"],
            round(marks["score"], DECIMALS),
            marks["max_score"],
            _parts(explained[name], marks) if name in explained else (),
        )
        for name, marks in result["questions"].items()
        if marks["max_score"]
    ]


def _exercises(course: Course, assignment: str) -> dict[str, Exercise]:
    """An ordinary assignment has none, and so nothing but its tests' points is ever told."""
    files = course.question_list(assignment).files if course.is_generated(assignment) else []
    with blaming(*files):
        return {file.name: load(file) for file in files}


def _parts(exercise: Exercise, marks: Marks) -> tuple[EarlyPart, ...]:
    found = marks["parts"]
    words = {mistake.name: mistake.message for mistake in exercise.mistakes}
    variables = map(exercise.variable, exercise.parts)
    parts = {name: _part(name, found[name], words) for name in variables if name in found}
    for task in exercise.tasks:
        words = {wrong.name: wrong.message for wrong in task.wrongs}
        checks = [check.name for check in task.checks if check.name in found]
        parts |= {name: _part(name, found[name], words) for name in checks}
        short = (x for x in checks if 0 < len(found[x].get("call", "")) <= LONGEST_CALL)
        if first := next(short, None):
            parts[first] = replace(parts[first], call=found[first]["call"])
    return tuple(parts.values())


def _part(name: str, mark: Mark, words: dict[str, str]) -> EarlyPart:
    mistake = mark.get("mistake", "")
    return EarlyPart(
        name,
        mark.get("prompt", ""),
        mark["verdict"],
        mark["score"],
        mark["max_score"],
        mistake=words.get(mistake, ""),
        forbidden=mistake == FORBIDDEN,
    )
