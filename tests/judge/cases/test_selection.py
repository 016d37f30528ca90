"""Which cases are stored: the same in every course, fair to right code, and hard on mutants."""

import json
import math
import statistics
import textwrap

import pytest

from grader.authoring.checks import AuthorError
from grader.authoring.loading import QuestionFile, bank, find, load
from grader.grading.assignment import QuestionList
from grader.grading.workers.pools import spread
from grader.judge.cases.bundled import bundled, path_of
from grader.judge.cases.selection import select_cases
from grader.judge.tasks.code import Trusted
from grader.judge.tasks.examiner import Examiner
from grader.judge.tasks.proofs import prove_task, review_left_out, review_mutants
from grader.sandbox.wire import decode
from grader.store.cases import stored_cases
from grader.store.folder import Course
from tests.questions.proving import question
from tools.select_cases import selected

WITH_TASKS = [name for name in bank() if question(name).tasks]
TEMPLATE = '''
from grader.authoring import Task
task = Task("T", "", cases=lambda draw: ({cases},), count=40)
@task.solution
def f(xs):
    """A task."""
{body}
task.compare("agrees", "It agrees.", points=1)
{more}
'''


def question_file(cases, body, more=""):
    code = TEMPLATE.format(cases=cases, body=textwrap.indent(body, "    "), more=more)
    return QuestionFile("own", f"own-{hash(code)}.py", code.encode())


def chosen(*parts):
    exercise = load(question_file(*parts))
    selection = select_cases(exercise)
    [task] = exercise.tasks
    return task, selection, Examiner(task, selection.cases)


def test_a_rare_input_that_tells_a_mutant_apart_is_found_and_kept():
    task, selection, examiner = chosen("draw.randrange(150)", "return xs >= 77")
    assert {76, 77} <= {decode(case)["xs"] for case in selection.cases["agrees"]}
    assert list(review_mutants(task, examiner)) == []


@pytest.mark.parametrize(
    ("body", "change"),
    [
        ("return sorted(xs)", "sorted(xs) -> list(xs)"),
        ("return [abs(x) for x in xs]", "abs(x) -> x"),
        ("return sum(xs) / 2", "sum(xs) / 2 -> rounded(sum(xs) / 2)"),
        ("return [x / 2 < 1 for x in xs]", "x / 2 < 1 -> nudged(x / 2, 0.0001) < 1"),
        ("best = xs[0]\nreturn best is None", "best is None -> not best"),
    ],
)
def test_narrow_cases_leave_a_survivor_that_wide_ones_catch(body, change):
    task, _, examiner = chosen("sorted(draw.choices(range(1, 9), k=3))", body)
    assert change in "".join(review_mutants(task, examiner))
    task, _, examiner = chosen("draw.numbers()", body.replace("< 1", "< 0"))
    assert change.replace("< 1", "< 0") not in "".join(review_mutants(task, examiner))


def test_a_survivor_is_listed_until_it_is_recorded_and_a_stale_record_is_too():
    parts = "draw.choices([1, 9], k=3)", "return [x < 5 for x in xs]"
    record = 'task.equivalent("Nothing lies between.", "x < 5 -> x <= 5", "x < 5 -> x > 5")'
    task, _, examiner = chosen(*parts, record)
    survivors, stale = review_mutants(task, examiner)
    assert survivors.split("\n    ")[1:] == ["x < 5 -> x < 6", "x < 5 -> x < 4"]
    assert stale.endswith("no such mutant survives: x < 5 -> x > 5")


def test_a_mutant_that_never_ends_is_caught():
    body = "while xs > 0:\n    xs -= 3\nreturn xs"
    task, _, examiner = chosen("draw.randrange(50)", body)
    assert list(review_mutants(task, examiner)) == []


def test_a_case_that_a_right_solution_fails_by_rounding_is_left_out_and_reported():
    one_pass = "@task.right\ndef g(xs):\n    return sum(x * x for x in xs) - sum(xs) ** 2 / len(xs)"
    body = "mean = sum(xs) / len(xs)\nreturn sum((x - mean) ** 2 for x in xs)"
    task, selection, examiner = chosen(
        "[1e6 + 0.1, 1e6] if draw.random() < 0.1 else draw.numbers(2, largest=9)", body, one_pass
    )
    assert not examiner.catches(Trusted(task.rights[0]))
    [remark] = review_left_out(task, selection.left_out)
    assert remark.startswith("`g` fails") and "left out" in remark


def test_a_right_solution_that_adds_a_tiny_number_costs_no_cases():
    with_margin = "@task.right\ndef g(xs):\n    return 1 / (len(xs) + 1) + 1e-10"
    parts = "draw.numbers(draw.size(3))", "return 1 / (len(xs) + 1)"
    assert chosen(*parts, with_margin)[1].cases == chosen(*parts)[1].cases


TENTHS = "[draw.randint(-2, 4) / 10 for _ in range(draw.randint(2, 7))]"
MEAN_ABOVE_FIRST = "return sum(xs[1:]) / len(xs[1:]) > xs[0]"


def stored(selection):
    return [decode(case)["xs"] for case in selection.cases["agrees"]]


@pytest.mark.parametrize("cases", [TENTHS, "draw.numbers(draw.size(2, 9))"])
def test_no_case_is_decided_by_rounding_though_no_right_solution_is_listed(cases):
    _, _, examiner = chosen(cases, MEAN_ABOVE_FIRST)
    for right in (
        lambda xs: statistics.mean(xs[1:]) > xs[0],
        lambda xs: math.fsum(xs[1:]) > xs[0] * len(xs[1:]),
        lambda xs: sum(x - xs[0] for x in reversed(xs[1:])) > 0,
    ):
        assert not examiner.catches(Trusted(right))


@pytest.mark.parametrize(
    ("body", "xs", "kept"),
    [
        (MEAN_ABOVE_FIRST, [0.5, 1.3, 0.1, 0.1], False),
        (MEAN_ABOVE_FIRST, [0.3, 0.3, 0.3, 0.3], False),
        ("return sum(xs) > 0", [0.1, -0.1, 0.2, -0.2], False),
        ("return min((1, 2), key=lambda i: abs(xs[i] - xs[0]))", [0.2, 0.1, 0.3], False),
        (MEAN_ABOVE_FIRST, [2, 1, 3], True),
        (MEAN_ABOVE_FIRST, [0.5, 0.25, 0.75], True),
        ("return [x > xs[0] for x in xs]", [0.1, 0.1, 0.3], True),
        ("return [x > 0.3 for x in xs]", [0.1, 0.3], True),
        ("return {x: xs.count(x) for x in xs}", [0.1, 0.1, 0.3], True),
    ],
)
def test_a_tie_is_kept_only_if_floats_hold_it_exactly(body, xs, kept):
    assert (xs in stored(chosen(f"draw.choice([{xs}, [1, 2, 4]])", body)[1])) == kept


def test_a_fixed_case_stays_even_if_rounding_decides_it():
    more = "task.compare('fixed', 'It agrees.', points=1, always=[([0.5, 1.3, 0.1, 0.1],)])"
    _, selection, _ = chosen("[1, 2]", MEAN_ABOVE_FIRST, more)
    assert {"xs": [0.5, 1.3, 0.1, 0.1]} in map(decode, selection.cases["fixed"])


@pytest.mark.parametrize(
    ("parameters", "refused"),
    [("", True), ("xs, ys", True), ("values", False), ("*args", False), ("xs, ys=0", False)],
)
def test_a_wrong_solution_must_take_the_tasks_arguments(parameters, refused):
    more = f"task.checks[0].catches('fixed', 'Look at xs.', lambda {parameters}: 7)"
    task, _, examiner = chosen("draw.randrange(9)", "return xs", more)
    if refused:
        with pytest.raises(AuthorError, match=r"`fixed` cannot take the task's arguments \(xs\)"):
            prove_task(task, examiner)
    else:
        prove_task(task, examiner)


def test_a_requirement_leaves_cases_out():
    more = "@task.require\ndef is_even(xs):\n    return xs % 2 == 0"
    _, selection, _ = chosen("draw.randrange(1000)", "return xs", more)
    assert {decode(case)["xs"] % 2 for case in selection.cases["agrees"]} == {0}


def test_every_secret_gives_the_same_cases(tmp_path, secrets):
    files = (question_file("draw.labels(kind=str)", "return sorted(set(xs))"), find("gini"))
    stored = set()
    for secret in secrets:
        root = tmp_path / secret
        (root / ".grader").mkdir(parents=True)
        (root / ".grader" / "secret").write_text(secret)
        (root / "course.toml").write_text("")
        (root / "nbgrader_config.py").write_text("")
        stored.add(json.dumps(stored_cases(Course(root), QuestionList("", "", {"all": files}))))
    assert len(stored) == 1


@pytest.mark.parametrize("name", WITH_TASKS)
def test_a_bundled_selection_is_not_stale(name):
    assert bundled(find(name)), "run `make cases`"


def test_an_edited_question_does_not_get_the_bundled_selection():
    file = find("gini")
    assert bundled(QuestionFile("gini", "gini.py", file.code.replace(b"600", b"60"))) is None


@pytest.mark.thorough
def test_the_bundled_selections_are_what_a_search_finds():
    for name, text in spread(selected, None, ((name, find(name)) for name in WITH_TASKS)):
        assert text == path_of(name).read_text(), f"run `python tools/select_cases.py {name}`"
