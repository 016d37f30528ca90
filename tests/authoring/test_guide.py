"""An instructor's own questions, written as docs/questions.md says."""

import re
from pathlib import Path

import pytest

from grader.course import build, init, verify
from grader.errors import GraderError
from grader.store.folder import Course
from tests.classroom import Classroom, edited, seeded

GUIDE = (Path(__file__).parents[2] / "docs" / "questions.md").read_text()
EXAMPLES = dict(re.findall(r"(?s)```python\n# questions/(\w+)\.py\n(.*?)```", GUIDE))
RELEASED = {  # as the guide of 0.1.0 had them
    path.name.partition(".")[0]: path.read_text()
    for path in Path(__file__).with_name("released").iterdir()
}


def course_with(root, **questions):
    (root / "questions").mkdir(exist_ok=True)
    (root / "course.toml").write_text(f"[assignments.week1.notebooks]\nhomework = {[*questions]}")
    (root / "nbgrader_config.py").write_text('c.CourseDirectory.solution_directory = "solutions"')
    for name, code in questions.items():
        (root / "questions" / f"{name}.py").write_text(code)
    return Course(seeded(root))


def review(course, name):
    try:
        [(_, found)] = verify.verify(course, verify.questions_of(course, [name]), seeds=5)
    except GraderError as error:
        return verify.Review(str(error), [])
    return found


def fault(course, name):
    return review(course, name).fault


@pytest.mark.parametrize("name", ["dice", "clamp", "bisect_it"])
def test_each_example_is_short_and_is_proved(tmp_path, name):
    assert len(EXAMPLES[name].splitlines()) < 60
    assert fault(course_with(tmp_path, **{name: EXAMPLES[name]}), name) is None


@pytest.mark.parametrize("name", sorted(RELEASED))
@pytest.mark.thorough
def test_each_example_of_the_first_release_is_still_proved(tmp_path, name):
    assert fault(course_with(tmp_path, **{name: RELEASED[name]}), name) is None


@pytest.mark.parametrize("kind", ["exercise", "task"])
@pytest.mark.thorough
def test_a_new_question_works_as_it_is_and_is_never_overwritten(tmp_path, kind):
    course = course_with(tmp_path, dice=EXAMPLES["dice"])
    init.new_question(course, kind, "mine")
    assert review(course, "mine") == verify.Review(None, [])
    with pytest.raises(GraderError, match="already exists"):
        init.new_question(course, kind, "mine")


def test_the_examples_grade_a_student(tmp_path):
    build.build(course_with(tmp_path, **EXAMPLES), ["week1"])
    room = Classroom(tmp_path)
    work = edited(
        room.notebook("homework", assignment="week1"),
        dice="dice_miss = 0.6\ndice_some = 1 - 0.6**3",
        clamp="def clamp(values, top):\n    return [v for v in values if v <= top]",
        bisect_it="def find(is_above):\n    return sum(is_above(n) for n in range(63))",
    )
    room.hand_in("ada", work, "homework.ipynb", "week1")
    room.grade("week1")
    questions = room.result("ada", "week1")["questions"].values()
    parts = {name: mark for question in questions for name, mark in question["parts"].items()}
    assert {name: mark.get("mistake", mark["verdict"]) for name, mark in parts.items()} == {
        "dice_miss": "wrong",
        "dice_some": "follow_through",
        "dice_next": "unanswered",
        "agrees": "drops_them",
        "nothing_above": "uncounted",
        "found": "correct",
        "thrifty": "counts_up",
    }


def test_a_file_name_that_students_could_not_type_as_a_variable_is_refused(tmp_path):
    with pytest.raises(GraderError, match="cannot assign to `two-dice_miss`"):
        build.build(course_with(tmp_path, **{"two-dice": EXAMPLES["dice"]}), ["week1"])


@pytest.mark.thorough
def test_a_helper_on_one_line_reaches_the_notebook(tmp_path):
    code = EXAMPLES["clamp"].replace("min(value,", "low(value,") + "def low(a, b): return min(a, b)"
    assert fault(course_with(tmp_path, clamp=code), "clamp") is None


@pytest.mark.parametrize(
    ("name", "old", "new", "on_line", "says"),
    [
        ("dice", "1 - miss**rolls", "1 - miss**", "1 - miss**", "SyntaxError"),
        ("dice", "1 - miss**rolls", "1 - mis**rolls", "1 - mis**", "NameError"),
        ("dice", "def some(miss:", "def some(mis:", "@ex.part(points=2)", "not defined above"),
        ("dice", "wins: int) -> Fraction", "wins: int)", "@ex.part(points=1,", "Annotate it"),
        ("dice", "1 - Fraction(wins, sides)", "'x'", "def miss(", "return annotation"),
        ("dice", "<<wins>> of", "<<win>> of", "A fair die", "'win' is undefined"),
        ("dice", "rolls * (1 - miss)", "1 - miss**rolls", "chances_added", "same answers"),
        ("dice", "rolls=given(3, vary=[2, 3])", "rolls=3", "ex = Exercise(", "given(3)"),
        ("dice", "vary=[2, 3]", "vary=[]", "vary=[]", "`vary` takes"),
        ("dice", "vary=[2, 3]", "vary=lambda: 2", "lambda: 2", "`vary` takes"),
        ("dice", '": "The die', '", "The die', "ex.choice(", "write `wrong="),
        ("dice", "A win is now overdue.", "It wins as often as the first.", "ex.choice(", "differ"),
        ("dice", "<<wins>> of", "<<miss>> of", "A fair die", "shows the answer"),
        ("dice", "chance $q$", r"chance $\theta$", "theta", "loses its backslash"),
        ("dice", "1 - miss**rolls", "miss / 10**5", "def some(", "0 would pass"),
        ("dice", "1 - miss**rolls", "miss * 6.022e23", "def some(", "coarser"),
        ("clamp", "[([1, 5, 2], 3)]", "[3]", "task = Task(", "tuple of arguments"),
        ("clamp", "cases=cases", "cases=[]", "cases=", "strategy"),
        ("clamp", "return values, top", "return values", "cases=", "a tuple (values, top,)"),
        ("clamp", "expect(all(", "assert 0, (all(", "def nothing_above(", "solution fails"),
        ("clamp", "expect(all(", "return False and (all(", "def nothing_above(", "nobody"),
        ("clamp", "value <= top for", "value < top for", "def nothing_above(", "solution fails"),
        ("clamp", "np.minimum", "np.maximum", "def with_numpy(", "fails `agrees`"),
        ("clamp", "(values, top)\n", "(np.floor(values), top)\n", "def with_numpy(", "fails"),
        ("clamp", "points=1, law=True", "points=1", "def nothing_above(", "law=True"),
        ("clamp", '"max("', '"min("', '"raises_them"', "passes"),
        ("clamp", '{"min("', '{"mim("', '"raises_them"', "must stand once"),
        ("clamp", '"max("', '"max(("', '"raises_them"', "no Python"),
    ],
)
@pytest.mark.thorough
def test_an_authors_error_names_the_file_and_the_line(tmp_path, name, old, new, on_line, says):
    code = EXAMPLES[name].replace(old, new)
    line = next(n for n, text in enumerate(code.split("\n"), 1) if on_line in text)
    message = fault(course_with(tmp_path, **{name: code}), name)
    assert f"questions/{name}.py, line {line}: " in message
    assert says in message
