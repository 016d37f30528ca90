"""Tasks whose solution is a class, marked in the real sandbox."""

import re
from pathlib import Path

import pytest

from grader.authoring.loading import QuestionFile, load
from grader.authoring.source import source_of, stub_of
from grader.course import build
from grader.grading.generated.calls import ObservedCalls
from grader.judge.cases.mutants import mutants_of
from grader.judge.cases.selection import select_cases
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.objects import constant_solution
from grader.judge.tasks.proofs import prove_task
from grader.sandbox.host import Sandbox
from grader.sandbox.limits import Limits
from grader.student.scripts import is_blank_class
from tests.authoring.test_guide import course_with, fault
from tests.classroom import Classroom, edited

TALLY = '''
from grader.authoring import Task, expect

task = Task("Tally", "", cases=lambda draw: {"values": [draw.randint(1, 9), 2]}, count=4)


@task.solution
class Tally:
    """Keeps numbers."""

    def __init__(self, start: int = 0) -> None:
        self.values = [start]

    def add(self, value: int):
        """Keep `value`."""
        self.values.append(value)  # in order
        return self

    @property
    def total(self) -> int:
        return self._sum()

    def __len__(self) -> int:
        return len(self.values)

    def joined(self, other: "Tally") -> "Tally":
        return Tally(self.total + other.total)

    def _sum(self):
        return sum(self.values)


adds = task.compare(
    "adds", "It adds.", calls=lambda Tally, values: Tally(start=1).add(values[0]).total, points=1
)
adds.catches("takes_last", "Keep them all.", {"sum(self.values)": "self.values[-1]"})


@task.check(points=1)
def apart(Tally, values):
    """Two tallies are apart."""
    one, other = Tally(), Tally()
    one.add(values[0])
    assert len(other) == 1
    assert one.joined(other.add(value=5)).total == values[0] + 5, "the totals add up."
'''
LINE = '''
from dataclasses import dataclass
from grader.authoring import Task

task = Task("Line", "", cases=lambda draw: {"x": draw.randint(1, 9)}, count=5)


@task.solution
@dataclass
class Line:
    """A straight line."""

    slope: int
    shift: int = 0

    def __call__(self, x: int) -> int:
        return self.slope * x + self.shift


@task.check(points=1)
def moves(Line, x):
    """It follows `shift`."""
    line = Line(2)
    line.shift = 1
    assert line(x) == 2 * x + 1


@task.wrong(fails=[moves])
class Unshifted(Line):
    """Add the shift."""

    def __call__(self, x):
        return self.slope * x
'''
RIGHT = """
from dataclasses import dataclass

class Base:
    def __len__(self):
        return self.count

@dataclass
class Tally(Base):
    start: int = 0
    count: int = 1

    def add(self, value):
        self.start, self.count = self.start + value, self.count + 1
        return self

    @property
    def total(self):
        return self.start

    def joined(self, other):
        return Tally(self.start + other.start)
"""


def examiner_of(code):
    exercise = load(QuestionFile("tally", "tally.py", code.encode()))
    return Examiner(exercise.tasks[0], select_cases(exercise).cases)


@pytest.fixture(scope="module")
def examiner():
    return examiner_of(TALLY)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Limits(call_seconds=0.2), hidden=[]) as sandbox:
        yield sandbox


@pytest.fixture
def marks_of(sandbox, examiner):
    def marks_of(code):
        with sandbox.session() as session:
            assert not session.run(code, keep_going=False).failures
            return examiner.mark(ObservedCalls(session))

    return marks_of


def scores(marks):
    return [mark["score"] for mark in marks.values()]


def test_a_class_that_is_built_another_way_gets_full_marks(marks_of):
    assert scores(marks_of(RIGHT)) == [1, 1]


def test_a_right_class_needs_one_batch_a_check(examiner):
    class Counted(Trusted):
        batches = 0

        def call_many(self, name, calls):
            self.batches += 1
            return super().call_many(name, calls)

    code = Counted(examiner.task.model)
    assert scores(examiner.mark(code)) == [1, 1]
    assert code.batches == 2


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("        return self\n", "", "Is `return self` missing?"),
        ("def add", "def plus", "has no method `add`"),
        ("def total", "def whole", "has no attribute `total`"),
        ("    @property\n", "", "should be an attribute or a property"),
        ("return self.start\n", "return self.strat\n", "no attribute 'strat'"),
        ("return self.start\n", "return 'many'\n", "that is a string"),
        ("return self.start\n", "while True: pass\n", "processor time"),
        ("other.start)\n", "other.start)\nTally = Tally()", "should be a class"),
    ],
)
def test_a_common_slip_is_explained(marks_of, old, new, says):
    mark = marks_of(RIGHT.replace(old, new))["adds"]
    assert not mark["score"]
    assert says.lower() in mark["message"].lower()


def test_the_failing_steps_can_be_pasted(marks_of):
    code = RIGHT.replace("self.start + other.start", "-1")
    mark = marks_of(code)["apart"]
    assert mark["message"].endswith("my_tally_3.total  # gave -1\nThe totals add up.")
    scope = {"__name__": __name__}
    *steps, last = mark["call"].splitlines()
    exec("\n".join([code, *steps]), scope)
    assert eval(last, scope) == -1


@pytest.mark.parametrize(
    "sharing",
    [
        "values = []\n    def __init__(self, start=0):\n        self.values.append(start)",
        "def __init__(self, start=0, values=[]):\n        self.values = values; values += [start]",
    ],
)
def test_shared_state_shows_between_objects_but_not_between_cases(marks_of, examiner, sharing):
    own = "def __init__(self, start=0):\n        self.values = [start]"
    marks = marks_of(source_of(examiner.task.model).replace(own, sharing))
    assert scores(marks) == [1, 0]
    assert marks["apart"]["message"].endswith("# gave 3\n`len(other) == 1` should hold.")


def test_a_known_mistake_is_named(marks_of):
    marks = marks_of(RIGHT.replace("self.start + value", "value"))
    assert marks["adds"]["mistake"] == "takes_last"


def test_a_method_that_lacks_a_library_counts_as_mostly_failing(sandbox, examiner):
    with sandbox.session() as session:
        session.run(RIGHT.replace("return self.start\n", "import absent\n"), keep_going=False)
        examiner.mark(calls := ObservedCalls(session))
    assert calls.mostly_failed


def test_mutants_and_constants_are_caught(examiner):
    task = examiner.task
    caught = {x.change: examiner.catches(Trusted(x)) for x in mutants_of(task)}
    assert caught["self.total + other.total -> self.total - other.total"]
    assert not caught["self.total + other.total -> rounded(self.total + other.total)"]
    marks = examiner.mark(Trusted(constant_solution(task, 1)))
    assert [mark["verdict"] for mark in marks.values()] == ["wrong", "wrong"]


def test_the_stub_has_the_public_methods_and_no_solution(examiner):
    model, scope = examiner.task.model, {}
    exec(stub := stub_of(model), scope)
    assert re.findall(r"def (\w+)", stub) == ["__init__", "add", "total", "__len__", "joined"]
    assert scope["Tally"].add.__doc__ == "Keep `value`."
    assert "self.values" not in stub
    assert is_blank_class(scope["Tally"])
    assert not is_blank_class(model)


def test_a_dataclass_may_be_the_model_and_other_solutions_may_inherit_from_it():
    examiner = examiner_of(LINE)
    task = examiner.task
    prove_task(task, examiner)
    assert "def __init__(self, slope, shift=0):" in stub_of(task.model)
    scope = {"__name__": __name__}
    exec(source_of(task.wrongs[0].function), scope)
    assert scope["Unshifted"](2, 1)(3) == 6


@pytest.mark.thorough
def test_the_estimator_in_the_guide_is_proved_and_marks_students(tmp_path):
    guide = (Path(__file__).parents[3] / "docs" / "classes.md").read_text()
    [code] = re.findall(r"(?s)# questions/knn_class\.py\n(.*?)```", guide)
    assert len(code.splitlines()) < 60
    course = course_with(tmp_path, knn_class=code)
    assert fault(course, "knn_class") is None
    build.build(course, ["week1"])
    room = Classroom(tmp_path)
    right = source_of(load(QuestionFile("knn_class", "knn.py", code.encode())).tasks[0].model)
    answers = {"ada": right, "bob": right.replace("        return self\n", "")}
    for student, answer in answers.items():
        work = edited(room.notebook("homework", assignment="week1"), knn_class=answer)
        room.hand_in(student, work, "homework.ipynb", "week1")
    room.grade("week1")
    ada, bob = (room.result(x, "week1")["questions"]["knn_class"] for x in answers)
    assert (ada["score"], bob["score"]) == (4, 0)
    assert bob["parts"]["votes"]["call"].startswith("import numpy as np\nmy_knn = KNN(1)\n")
