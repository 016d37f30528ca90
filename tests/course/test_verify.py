"""What `grader verify` tells an instructor whose question cannot work."""

import textwrap
import time

import pytest

from grader import files
from grader.authoring.loading import QuestionFile, blaming, load
from grader.authoring.time_limits import under
from grader.course import verify
from grader.errors import GraderError
from grader.judge.cases.selection import select_cases
from grader.judge.parts.proofs import prove_parts
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.proofs import prove_task
from grader.judge.tasks.wrong_solutions import Timed
from grader.sandbox.limits import Limits
from tests.authoring.test_guide import course_with

TASK = '''
import time
from grader.authoring import Exercise, Task, expect, given, near

def cases(draw):
    return ([draw.randrange(-9, 9) for _ in range(draw.size(2, 5))],)

task = Task("Total", "Add them up.", cases=cases, count=8, examples=[([1, 2],)])

@task.solution
def total(xs: list[int]) -> int:
    """Return the sum."""
    return sum(xs)

@task.check(points=1)
def agrees(total, xs):
    """It is the sum."""
    expect(near(total(xs), sum(xs)), "that is not the sum")
'''
EXERCISE = '''
from grader.authoring import Exercise, given

ex = Exercise("Twice", "Take <<n>>.", n=given(3, vary=[3, 4]))

@ex.part(points=1)
def twice(n: int) -> int:
    """What is twice that?"""
    return 2 * n
'''
SHORT_CALLS = "\n[limits]\ncall_seconds = 0.6\n"


def changed(code, *edits, add=""):
    for old, new in edits:
        assert code.count(old) == 1
        code = code.replace(old, new)
    return code + textwrap.dedent(add)


def review(folder, code):
    course = course_with(folder, own=code)
    with (folder / "course.toml").open("a") as settings:
        settings.write(SHORT_CALLS)
    course = type(course)(course.root)
    [(_, found)] = verify.verify(course, verify.questions_of(course, ["own"]), seeds=1)
    return found


def task(*edits, add=""):
    return changed(TASK, *edits, add=add)


def exercise(*edits, add=""):
    return changed(EXERCISE, *edits, add=add)


RETURN, CHECK = "    return sum(xs)", 'expect(near(total(xs), sum(xs)), "that is not the sum")'
FAULTS = {  # the question, text on the line to blame, and what the error must say
    "a check that crashes on a constant": (
        task((CHECK, 'expect(near(total(xs) ** 2 / total(xs), sum(xs)), "no")'), ("-9, 9", "1, 9")),
        "** 2 /",
        "the check `agrees` crashed on our dummy solution, which always returns 0",
    ),
    "a check that crashes on a wrong solution": (
        task(
            (CHECK, f"1 / (total(xs) - 777); {CHECK}"),
            add='agrees.catches("lucky", "No.", lambda xs: 777)',
        ),
        "1 / (",
        "crashed on the wrong solution `lucky`",
    ),
    "a check that zeros of the right form pass": (
        task(
            ("-> int", "-> tuple[list[int], int, int]"),
            (RETURN, "    return xs, sum(xs), 1"),
            (CHECK, 'expect(total(xs)[2] == 0 or total(xs)[1] == sum(xs), "no")'),
        ),
        "def agrees(",
        "0], 0, 0) passes `agrees`",
    ),
    "arguments over the limit": (
        task((CHECK, 'expect(total(xs * 10**6) == sum(xs) * 10**6, "no")')),
        "cases=",
        "over the limit",
    ),
    "an argument that is no data": (
        task((CHECK, 'expect(total([*xs, time]) == 0, "no")')),
        "cases=",
        "<module object>, which cannot be sent",
    ),
    "an annotation that cannot cross": (
        task(("xs: list[int]", "xs: deque"), ("import time", "from collections import deque")),
        "def total(",
        "`xs` is annotated `deque`, which cannot be sent",
    ),
    "an example that is no data": (task(("[([1, 2],)]", "[([1, time],)]")), "examples=", "example"),
    "an example that the solution fails on": (
        task(("[([1, 2],)]", "[(1, 2)]")),
        "examples=",
        "example",
    ),
    "a solution near the call limit": (
        task(
            (RETURN, f"    time.sleep(0.45)\n{RETURN}"),
            ("points=1", "points=1, always=[([1],)], count=0"),
        ),
        "def agrees(",
        "too near the time limit",
    ),
    "a public law that the solution breaks": (
        task(add="@task.self_check\ndef law(total, rng):\n    assert total([1]) == 2, 'not 2'"),
        "@task.self_check",
        "does not pass the notebook's self-check",
    ),
    "a setup cell that fails": (exercise(add='ex.setup("import numpyy")'), "ex.setup", "numpyy"),
    "a demo that fails": (
        exercise(add='@ex.demo\ndef show(n):\n    """Look."""\n    print(n.size)'),
        "def show(",
        "the demo `show` fails in the solved notebook. AttributeError",
    ),
    "a model for staff that fails": (
        exercise(add='ex.code("Plot.", points=1, rubric="Any.", model="plt.plot([1])")'),
        "ex.code",
        "NameError",
    ),
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", FAULTS)
def test_what_cannot_work_is_refused_with_its_line(tmp_path, name):
    code, on_line, says = FAULTS[name]
    line = next(n for n, text in enumerate(code.split("\n"), 1) if on_line in text)
    fault = review(tmp_path, code).fault
    assert f"questions/own.py, line {line}: " in fault
    assert says in fault


@pytest.mark.thorough
def test_each_question_gets_its_own_review_whatever_is_wrong_with_the_others(tmp_path):
    calls = tmp_path / "calls"
    slow = f"    with open({str(calls)!r}, 'a') as log: log.write('.')\n    time.sleep(0.5)\n"
    course = course_with(
        tmp_path,
        sound=EXERCISE,
        unparsed="def (",
        undrawn=task(("def cases(draw):\n", "def cases(draw):\n    1 / 0\n")),
        slow=task((RETURN, slow + RETURN)),
        secret=task(add='@task.right\ndef other(xs):\n    return xs["no"]'),
    )
    files.write(course.root / "questions/secret/hidden/labels", "1")
    with (course.root / "course.toml").open("a") as settings:
        settings.write(SHORT_CALLS)
    course = type(course)(course.root)
    reviews = verify.verify(course, verify.questions_of(course, []), seeds=1)
    faults = {name: found.fault for name, found in reviews}
    assert faults["sound"] is None
    assert "SyntaxError" in faults["unparsed"]
    assert "ZeroDivisionError" in faults["undrawn"]
    assert "too near the time limit" in faults["slow"]
    assert len(calls.read_text()) < 8  # so before the cases were chosen
    assert "list indices must be integers" in faults["secret"]  # which students would not be told


def test_a_wrong_solution_that_never_ends_has_failed_and_runs_once_for_a_whole_class():
    more = """
    runs = []

    @task.check(points=1, always=[([9] * 99,)], count=0)
    def long(total, xs):
        "It copes with a long list."
        expect(total(xs) == sum(xs), "no")

    @task.wrong(fails=[long])
    def stalls(xs):
        "It waits on long lists."
        if len(xs) > 50:
            runs.append(1)
            time.sleep(1000)
        return sum(xs)
    """
    question = load(QuestionFile("own", "stalls.py", task(add=more).encode()))
    [own] = question.tasks
    runs = own.model.__globals__["runs"]
    with under(Limits(call_seconds=0.25)):
        cases = select_cases(question).cases
        [remark] = prove_task(own, Examiner(own, cases))
        assert "`stalls` ran out of time. It fails `long`" in remark
        examiner = Examiner(own, cases)
        runs.clear()
        examiner.mark(Trusted(lambda xs: sum(xs) + (len(xs) < 50)))
        assert not runs
        for _ in range(2):
            slow = Timed(lambda xs: time.sleep(1000) if len(xs) > 50 else sum(xs))
            assert examiner.mark(slow)["long"]["mistake"] == "stalls"
        assert len(runs) == 1
        assert "mistake" not in examiner.mark(Timed(lambda xs: time.sleep(1000)))["long"]


LOOP = "    while True: pass\n"
ENDLESS = {
    "cases": task(("def cases(draw):\n", f"def cases(draw):\n{LOOP}")),
    "total": task((RETURN, LOOP + RETURN)),
    "agrees": task((f"    {CHECK}", f"{LOOP}    {CHECK}")),
    "other": task(add=f"@task.right\ndef other(xs):\n{LOOP}"),
    "twice": exercise(("    return 2", f"{LOOP}    return 2")),
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_function_is_named_with_its_line(monkeypatch, name):
    monkeypatch.setattr(Limits, "cell_seconds", 0.3)
    file = QuestionFile("own", f"{name}.py", ENDLESS[name].encode())
    line = ENDLESS[name].splitlines(keepends=True).index(LOOP) + 1
    with (
        pytest.raises(GraderError, match=f"{name}.py, line {line}: .*`{name}` did not end"),
        under(Limits(cell_seconds=0.3, call_seconds=0.3)),
        blaming(file),
    ):
        prove_parts(load(file), seeds=0)
        select_cases(load(file))
