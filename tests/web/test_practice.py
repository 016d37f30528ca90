import html
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest

from grader import files
from grader.course.build import build
from grader.course.site.practice import service
from grader.course.site.practice.listing import check_practice
from grader.errors import GraderError
from grader.sandbox.wire import encode
from grader.store import solutions
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables
from grader.store.issued import IssuedVariants
from tests.web.serving import Served

MIXED = '''\
import time
from fractions import Fraction

import numpy as np

from grader.authoring import Exercise, Expression, between, given

ex = Exercise(
    "Of every kind",
    "Take a = <<a>> and b = <<b>>.",
    a=given(2, vary=range(2, 6)),
    b=given(11, vary=range(11, 41)),
    colour=given("red", vary=["red", "green", "blue"]),
)
ex.variables(x=between(0))


@ex.part(points=1)
def square(a: int) -> Fraction:
    """Square a."""
    return a * a


@ex.part(points=1)
def more(square: Fraction, b: int) -> Fraction:
    """Add b to that."""
    if square == 777:
        time.sleep(60)
    return square + b


@ex.part(points=1)
def line(x, b: int) -> Expression:
    """Write b times x."""
    return b * x


@ex.part(points=1)
def grid(b: int) -> np.ndarray:
    """Write b times the identity."""
    return b * np.eye(2)


@ex.part(points=1)
def sides() -> int:
    """How many sides has a triangle?"""
    return 3


ex.choice("why", "Why?", right="The true one.", wrong={"The false one.": "It is false."}, points=1)
ex.match("pairs", "Match.", pairs={"cat": "purrs", "dog": "barks"}, points=1)
ex.worked("The secret is that a triangle has three sides.")
'''
LATER = '\n[assignments.later]\nnotebooks = { work = ["mixed"] }\n'


@pytest.fixture(scope="module")
def running(built_tiny_course, tmp_path_factory):
    """One server for the module, as its workers take a second to start."""
    root = shutil.copytree(built_tiny_course, tmp_path_factory.mktemp("practice") / "course")
    files.write(root / "questions" / "mixed.py", MIXED)
    with Served(root, {f"s{n}": f"Student {n}" for n in range(40)}) as served:
        served.set(practice='["leaf", "mixed"]')
        yield served, iter(served.links.keys() - {"grace"})


@pytest.fixture
def served(running):
    """The course is put back as it was after each test."""
    root = running[0].root
    kept = [root / "course.toml", root / "issued" / "week1.json", *root.glob("questions/*.py")]
    before = {path: path.read_bytes() for path in kept}
    yield running[0]
    (root / "issued" / "later.json").unlink(missing_ok=True)
    for path, content in before.items():
        files.write(path, content)


@pytest.fixture
def student(running):
    """Each test has its own, so that none meets a limit on requests that another has used up."""
    return next(running[1])


@pytest.fixture
def client(served, student):
    return served.client(student)


def opened(client, exercise):
    """The path of a new problem, and the two numbers in its statement."""
    reply = client.get(f"/practice/{exercise}")
    found = re.search(r"(?:holds|Take a =) (\d+) \D+(?:1 and )?(\d+)", reply.text)
    return reply.url.removeprefix(client.url), int(found[1]), int(found[2])


def verdicts(reply):
    return re.findall(r'<b class="verdict">(?:[✓✗] )?(.*?)</b>', reply.text)


def issue(served, assignment, question, by_student):
    issued = IssuedVariants(Course(served.root), assignment)
    for student, numbers in by_student.items():
        issued.students[student] = code = f"code of {student}"
        issued.numbers[code] = {question: encode(numbers)}
    issued.save()


def set_in_later_assignment(served):
    files.append(served.root / "course.toml", LATER)


def test_a_student_sees_mistakes_follow_through_and_the_solution(served, client):
    assert "The impurity of a leaf" in client.get("/practice").text
    path, ones, zeros = opened(client, "leaf")
    before = {x: x.stat().st_mtime_ns for x in served.root.glob("[!.]*/**/*") if x.is_file()}
    share = Fraction(ones, ones + zeros)
    typed = {"leaf_share": f"{float(share):.4f}".replace(".", ",")}
    reply = client.submit(path, typed | {"leaf_impurity": str(share * (1 - share))})
    assert verdicts(reply) == ["Right", "Mistake"]
    assert "can be drawn in either order" in reply.text
    assert "<math" in reply.text.partition("Worked solution")[2]
    reply = client.submit(path, {"leaf_share": "1/97", "leaf_impurity": "2 * 1/97 * 96/97"})
    assert verdicts(reply) == ["Wrong", "Follow-through"]
    assert before == {x: x.stat().st_mtime_ns for x in before}


def test_an_unreadable_answer_comes_back_as_text_with_no_solution(client):
    path, ones, zeros = opened(client, "leaf")
    odd = '"><script>alert(1)</script>'
    reply = client.submit(path, {"leaf_share": f"{ones}/{ones + zeros}", "leaf_impurity": odd})
    assert reply.status_code == 422
    kept = re.findall(r'<input type="text"[^>]* value="([^"]*)">', reply.text)
    assert list(map(html.unescape, kept)) == [f"{ones}/{ones + zeros}", odd]
    assert not verdicts(reply)
    assert "<script" not in reply.text
    assert "Worked solution" not in reply.text


def test_only_listed_exercises_of_opened_assignments_are_offered(served, client):
    path, *_ = opened(client, "leaf")
    assert client.get("/practice/ex4").status_code == 404
    served.set(opens='"2999-01-01"')
    assert client.get(path).status_code == client.submit(path).status_code == 404
    assert "leaf" not in client.get("/practice").text


def test_a_ticket_is_one_students_and_cannot_be_changed(served, running, client):
    path, *_ = opened(client, "leaf")
    nonce, check = path.rpartition("/")[2].split("-")
    assert client.get(path).status_code == 200
    assert served.client(next(running[1])).submit(path).status_code == 409
    for other in (f"leaf/{nonce}0-{check}", f"leaf/{nonce}", f"mixed/{nonce}-{check}", "leaf/é"):
        assert client.submit(f"/practice/{other}").status_code == 409


def test_numbers_that_are_issued_after_the_page_opened_get_no_solution(served, client):
    path, a, b = opened(client, "mixed")
    issue(served, "later", "mixed", {"classmate": {"a": a, "b": b, "colour": "no part uses it"}})
    reply = client.submit(path, {"mixed_square": "my work"})
    assert reply.status_code == 409
    assert "my work" in reply.text
    assert "secret" not in reply.text


@pytest.mark.thorough
def test_no_issued_variant_is_drawn_and_running_out_is_said(served, client):
    every = [{"a": a, "b": b} for a in range(2, 6) for b in range(11, 41)]
    taken = [x for x in every if x["a"] != 4]
    issue(served, "later", "mixed", {f"t{n}": x for n, x in enumerate(taken)})
    assert {opened(client, "mixed")[1] for _ in range(8)} == {4}
    assert check_practice(Course(served.root)) == []
    issue(served, "later", "mixed", {f"t{n}": x for n, x in enumerate(every) if n})  # 0: default
    assert "There are no new numbers" in client.get("/practice/mixed").text
    [warning] = check_practice(Course(served.root))
    assert "nearly every variant of mixed was issued" in warning


def test_nothing_that_still_earns_marks_is_asked_judged_or_explained(served, client, student):
    set_in_later_assignment(served)
    issue(served, "later", "mixed", {student: {"a": 3, "b": 20}})
    problems = [opened(client, "mixed") for _ in range(15)]
    assert all(a != 3 and b != 20 for _, a, b in problems)
    path, a, _ = problems[0]
    form = client.get(path).text
    reply = client.submit(path, {"mixed_square": a * a, "mixed_sides": "3", "mixed_why": "a"})
    assert verdicts(reply) == ["Right", *["Not answered"] * 3]
    for withheld in ("triangle", "true one", "purrs", "mixed_sides", "mixed_why"):
        assert withheld not in form + reply.text


@pytest.mark.thorough
def test_the_whole_exercise_comes_with_the_students_own_solutions(served, running, student):
    slower = next(running[1])
    dates = f'due = "2020-02-01"\nextensions = {{ {slower} = "2999-01-01" }}\n'
    files.append(served.root / "course.toml", LATER + dates)
    build(course := Course(served.root), ["later"])

    def sees_solution(who):
        client = served.client(who)
        return "The secret" in client.submit(opened(client, "mixed")[0]).text

    assert not sees_solution(student)
    solutions.set_released(Tables(course.db_url), "later", True)
    assert (sees_solution(student), sees_solution(slower)) == (True, False)
    solutions.set_released(Tables(course.db_url), "later", False)


@pytest.mark.thorough
def test_an_edit_to_a_question_or_its_module_is_noticed(served, client):
    question, module = served.root / "questions" / "leaf.py", served.root / "wording.py"
    files.write(module, 'HINT = "First hint."\n')
    files.append(question, "import wording\nex.worked(wording.HINT)\n")
    path, *_ = opened(client, "leaf")
    assert "First hint." in client.submit(path).text
    files.write(module, 'HINT = "Another hint."\n')
    assert client.submit(path).status_code == 409
    assert "Another hint." in client.submit(opened(client, "leaf")[0]).text


@pytest.mark.thorough
def test_a_slow_answer_is_stopped_and_delays_nobody(served, running, client, monkeypatch):
    monkeypatch.setattr(service, "JUDGING_SECONDS", 2)
    other = served.client(next(running[1]))
    path, *_ = opened(client, "mixed")
    process = Path.cwd(), signal.getsignal(signal.SIGALRM)
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(client.submit, path, {"mixed_square": "777", "mixed_more": "800"})
        started = time.monotonic()
        assert verdicts(other.submit(opened(other, "leaf")[0]))
        assert "took too long" in slow.result().text
    assert time.monotonic() - started < 20
    assert 'value="777"' in slow.result().text
    assert verdicts(client.submit(path))
    assert process == (Path.cwd(), signal.getsignal(signal.SIGALRM))


@pytest.mark.thorough
def test_a_double_click_gets_its_answer(client):
    path, *_ = opened(client, "leaf")
    with ThreadPoolExecutor() as threads:
        for _ in range(4):
            assert [x.status_code for x in threads.map(client.submit, [path, path])] == [200, 200]


@pytest.mark.parametrize("name", ["mean", pytest.param("moons", marks=pytest.mark.thorough)])
def test_an_exercise_with_no_new_numbers_is_refused(served, name):
    served.set(practice=f'["{name}"]')
    with pytest.raises(GraderError, match=f"week1.practice: {name} has no part whose answer"):
        check_practice(Course(served.root))


@pytest.mark.thorough
def test_every_kind_of_answer_can_be_given_by_keyboard_on_a_phone(served, student, page):
    page.set_viewport_size({"width": 360, "height": 700})
    served.open(page, student).goto(f"{served.url}/practice/mixed")
    text = page.inner_text("main")
    a, b = map(int, re.search(r"a = (\d+) and b = (\d+)", text).groups())
    page.focus("[name=mixed_square]")
    for typed in (f"{a}^2", f"{a * a + b},0", f"{b}x", f"{b} 0\n0 {b}", "3"):
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
    for option in ("The true one", "purrs", "barks"):
        page.keyboard.press("Space" if f"a. {option}" in text else "ArrowRight")
        page.keyboard.press("Tab")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press("Enter")
    page.wait_for_selector("text=Worked solution")
    assert "All your answers are right" in page.inner_text("main")
