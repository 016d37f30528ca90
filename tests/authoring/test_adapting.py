from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.authoring.adapting import apportioned
from grader.authoring.loading import bank, find, load
from grader.course.copy import copy_question
from grader.course.init import new_question
from grader.errors import GraderError
from grader.store.cases import stored_cases
from grader.store.fingerprint import of_notebooks, of_question
from grader.store.folder import Course
from tests.term import new_term


def course_with(root, settings=""):
    (root / "course.toml").write_text(f'[assignments.a.notebooks]\nn = ["gini", "ex4"]\n{settings}')
    return Course(root)


def hundredths(most):
    return st.integers(1, most).map(lambda n: n / 100)


@given(hundredths(50_000), st.lists(hundredths(1000), min_size=1, max_size=20))
def test_scaled_points_add_up_exactly_and_keep_their_proportions(total, weights):
    shares = apportioned(total, weights)
    assert sum(Fraction(str(share)) for share in shares) == Fraction(str(total))
    for share, weight in zip(shares, weights, strict=True):
        assert share > 0
        assert share == pytest.approx(total * weight / sum(weights), abs=0.01)


@pytest.mark.parametrize("forbid", [[], ["numpy", "scipy.stats"]])
def test_forbid_replaces_the_list_of_a_task(tmp_path, forbid):
    course = course_with(tmp_path, f"[questions.gini]\nforbid = {forbid}")
    assert load(course.question("gini")).tasks[0].forbid == tuple(forbid)


@pytest.mark.parametrize("setting", ["points = 7", "forbid = []"])
def test_a_setting_changes_the_fingerprint_and_not_the_cases(tmp_path, setting):
    before, after = course_with(tmp_path), course_with(tmp_path, f"[questions.gini]\n{setting}")
    assert len({of_question(x, x.question("gini")) for x in (before, after)}) == 1
    assert len({of_notebooks(x, x.question_list("a")) for x in (before, after)}) == 2


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("[questions.ginni]\npoints = 1", "questions.ginni: there is no such .* mean gini"),
        ("[questions]\npoints = 1", r"as in \[questions.gini\]"),
        ("[questions]\ngini = 1", r"Write a table, \[questions.gini\]"),
        ("[questions.gini]\npoint = 1", "Did you mean points"),
        ("[questions.gini]\npoints = '1'", "without quotes"),
        ("[questions.gini]\npoints = true", "without quotes"),
        ("[questions.gini]\npoints = 0", "above 0"),
        ("[questions.gini]\npoints = nan", "above 0"),
        ("[questions.gini]\npoints = 3.333", "two decimals"),
        ("[questions.gini]\nforbid = 'sklearn'", "Write a list"),
        ("[questions.gini]\nforbid = ['scikit-learn']", "as they are imported"),
        ("[questions.ex4]\nforbid = ['sklearn']", "questions.ex4.forbid: .* no coding task"),
    ],
)
def test_a_bad_setting_is_refused_with_its_key_and_the_fix(tmp_path, settings, says):
    with pytest.raises(GraderError, match=rf"course\.toml: .*{says}"):
        load(course_with(tmp_path, settings).question("ex4"))


def test_a_copy_has_the_code_and_data_of_the_original_and_is_never_overwritten(tmp_path):
    course = course_with(tmp_path)
    for name in bank():
        [path, *_] = copy_question(course, name)
        copy, original = find(name, tmp_path), find(name)
        assert (copy.path, copy.code, copy.data) == (str(path), original.code, original.data)
    path.write_text("edited")
    with pytest.raises(GraderError, match="already exists"):
        copy_question(course, name)
    assert path.read_text() == "edited"
    with pytest.raises(GraderError, match="Did you mean gini"):
        copy_question(course, "ginni")


def test_a_new_question_cannot_take_a_bundled_name(tmp_path):
    with pytest.raises(GraderError, match="grader copy gini"):
        new_question(course_with(tmp_path), "task", "gini")
    assert not (tmp_path / "questions").exists()


@pytest.mark.thorough
def test_a_copy_has_the_cases_of_the_original(tmp_path):
    course = course_with(tmp_path)
    original = stored_cases(course, course.question_list("a"))
    copy_question(course, "gini")
    assert stored_cases(course, course.question_list("a")) == original


@pytest.mark.thorough
def test_scaled_points_reach_notebooks_gradebook_feedback_and_export(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.submit("ada")
    term.grader("autograde", "trees")
    term.mark("ada", 4)
    with (term.root / "course.toml").open("a") as settings:
        settings.write("[questions.leaf]\npoints = 10\n[questions.leaf_value]\npoints = 0.5\n")
    assert term.totals() == {"ada": None}
    for command in ("build", "autograde", "feedback", "report"):
        term.grader(command, "trees")
    assert term.totals() == {"ada": 14.5}
    notebook = str(term.notebook("exercises", "release"))
    assert all(f"({points} points)" in notebook for points in (14, 3.33, 6.67))
    assert "6.67" in term.page("ada", "exercises")
    assert "6.67" in (term.root / "reports/trees/parts.csv").read_text()
