"""What a regrade or a resubmission does to the marks that staff have entered."""

import pytest

from tests.term import FULL, new_term

WRONG = "def leaf_value(values):\n    return 0"
MARKED = (None, 3, 0, "Nearly.")


@pytest.fixture
def term(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.submit("s1")
    term.grade()
    term.mark("s1", 3, "Nearly.")
    return term


def essay(term, student="s1"):
    return term.gradebook()[student, "leaf_text"][:4]


def rebuild(term, file, old, new):
    term.change(file, old, new)
    term.grader("build")
    return term.grader("autograde", "trees")


def test_a_forced_regrade_changes_nothing(term):
    before = term.gradebook()
    assert "Moved" not in term.grader("autograde", "trees", "--force")
    assert (term.gradebook(), essay(term), term.totals()) == (before, MARKED, {"s1": 8})


def test_a_fixed_question_lists_only_those_whose_marks_moved(term):
    term.submit("s2", leaf_impurity="leaf_share = 1/4\nleaf_impurity = 0.37")
    term.grade()
    said = rebuild(term, "questions/leaf.py", "points=2)", "points=2, tolerance=0.01)")
    assert [x for x in said.splitlines() if x.startswith("Moved")] == ["Moved: s2: 3 -> 5"]
    assert essay(term) == MARKED


def test_marks_are_not_exported_between_a_fix_and_the_regrade(term):
    term.change("questions/leaf.py", "points=2)", "points=1)")
    term.grader("build")
    assert term.totals() == {"s1": None}
    term.grade()
    assert term.totals() == {"s1": 7}


def test_an_added_question_keeps_staffs_marks_and_can_be_answered(term):
    rebuild(term, "course.toml", '["leaf"]', '["spare", "leaf"]')
    assert (term.scores("s1"), essay(term)) == (FULL | {"spare": 0}, MARKED)
    term.submit("s1")
    assert "Moved: s1: 5 -> 8" in term.grader("autograde", "trees")
    assert term.totals() == {"s1": 11}


def test_a_removed_notebook_keeps_the_other_marks(term):
    assert "Moved: s1: 5 -> 3" in rebuild(term, "course.toml", 'tasks = ["leaf_value"]', "#")
    assert (essay(term), term.totals()) == (MARKED, {"s1": 6})
    assert not (term.root / "feedback/s1/trees/tasks.html").exists()


def test_staffs_marks_go_with_a_removed_question_and_return_with_it(term):
    rebuild(term, "course.toml", '["leaf"]', '["spare"]')
    assert term.totals() == {"s1": 2}
    rebuild(term, "course.toml", '["spare"]', '["leaf"]')
    assert (essay(term), term.totals()) == (MARKED, {"s1": 8})


def test_a_renamed_notebook_keeps_staffs_marks(term):
    rebuild(term, "course.toml", "exercises =", "sums =")
    assert (essay(term), term.totals()) == (MARKED, {"s1": 8})


def test_only_a_changed_written_answer_is_flagged_again(term):
    term.submit("s1", leaf_value=WRONG)
    term.grade()
    assert (essay(term), term.totals()) == (MARKED, {"s1": 6})
    term.submit("s1", leaf_text="Other words.")
    term.grade()
    term.grade(force=True)
    assert (essay(term), term.totals()) == ((None, 3, 1, "Nearly."), {"s1": None})


def test_a_blank_answer_needs_nobody_until_it_is_answered(term):
    term.submit("s2", leaf_text="YOUR ANSWER HERE")
    term.grade()
    assert term.totals()["s2"] == 5
    term.submit("s2")
    term.grade()
    assert (essay(term, "s2"), term.totals()["s2"]) == ((None, None, 1, None), None)


def test_staffs_override_does_not_hide_a_resubmissions_better_code(term):
    term.submit("s1", leaf_value=WRONG)
    term.grade()
    term.mark("s1", 0.5, cell="leaf_value_check")
    term.grade(force=True)
    assert term.totals() == {"s1": 6.5}
    term.submit("s1")
    term.grade()
    term.grade(force=True)
    assert "not marked yet: leaf_value_check" in term.grader("export", "trees")


@pytest.mark.parametrize(("answers", "total"), [({}, 8), ({"leaf_text": "Other words."}, None)])
def test_a_hold_neither_loses_a_mark_nor_hides_a_changed_answer(term, answers, total):
    term.submit("s1", **answers)
    term.hand_in("s1", term.work(leaf_value=WRONG)["tasks.ipynb"], "old.ipynb")
    assert term.grade()["s1"].status == "held"
    assert term.totals() == {"s1": None}
    term.grader("settle", "trees", "s1", "--file", "tasks.ipynb")
    assert term.totals() == {"s1": total}


def test_a_mark_given_during_a_hold_is_for_those_words_only(term):
    term.submit("s2")
    other = term.hand_in("s2", term.work(leaf_value=WRONG)["tasks.ipynb"], "old.ipynb")
    term.grade()
    term.mark("s2", 4)
    other.unlink()
    term.submit("s2", leaf_text="Other words.")
    term.grade()
    assert term.totals()["s2"] is None


def test_an_unreadable_resubmission_is_not_given_the_earlier_mark(term):
    term.submit("s1", {"exercises.ipynb": "{", "tasks.ipynb": ""})
    assert term.totals() == {"s1": None}
    assert "Moved: s1: 5 -> refused" in term.grader("autograde", "trees")
    assert (term.totals(), term.gradebook()["s1", "leaf_check"][0]) == ({"s1": None}, None)
    term.submit("s1")
    term.grade()
    assert term.totals() == {"s1": 8}


def test_a_bug_in_a_check_holds_only_those_it_hits_until_it_is_fixed(term):
    term.submit("s2", leaf_value="def leaf_value(values):\n    return 12345")
    line = "least_error.catches("
    rule = "lambda result, values: misspelt if result == 12345 else None"
    bug = f'task.holds("sane", "It is sane.", {rule}, points=1, law=True)\n{line}'
    said = rebuild(term, "questions/leaf_value.py", line, bug)
    assert "1 graded, 1 held" in said
    assert "fault of ours" in said and "leaf_value.py, line" in said
    assert term.gradebook()["s2", "leaf_value_check"][0] is None
    assert "misspelt" not in term.page("s2")
    term.grader("settle", "trees", "s2", "--accept")
    term.mark("s2", 4)
    assert term.totals() == {"s1": 9, "s2": None}  # the question is still nobody's zero
    rebuild(term, "questions/leaf_value.py", bug, line)
    assert term.totals() == {"s1": 8, "s2": 7}


@pytest.mark.parametrize("points", [2, 6])
def test_a_mark_is_kept_but_reopened_when_its_cells_points_change(term, points):
    said = rebuild(term, "questions/leaf.py", '"Why?", points=4', f'"Why?", points={points}')
    assert "Reopened: leaf_text has other points now" in said
    assert (essay(term), term.totals()) == ((None, 3, 1, "Nearly."), {"s1": None})
    term.mark("s1", 2)
    assert "Reopened" not in term.grader("autograde", "trees", "--force")
    assert term.totals() == {"s1": 7}


def test_an_override_is_reopened_when_its_question_returns_with_other_points(term):
    term.mark("s1", 3, cell="leaf_check")
    rebuild(term, "course.toml", '["leaf"]', '["spare"]')
    term.change("questions/leaf.py", "points=2)", "points=1)")
    rebuild(term, "course.toml", '["spare"]', '["leaf"]')
    assert "(not marked yet: leaf_check)" in term.grader("export", "trees")


def test_a_notebook_that_left_the_assignment_is_not_taken_for_one_that_stays(term):
    assert "1 graded, 0 held" in rebuild(term, "course.toml", "exercises =", "# exercises =")
    assert term.totals() == {"s1": 2}
    rebuild(term, "course.toml", "# exercises =", "exercises =")
    assert (essay(term), term.totals()) == (MARKED, {"s1": 8})


def test_work_in_a_notebook_that_was_merged_into_another_is_nobodys_zero(term):
    term.change("course.toml", "exercises =", "# exercises =")
    assert "1 held" in rebuild(term, "course.toml", '["leaf_value"]', '["leaf", "leaf_value"]')


@pytest.mark.parametrize(("marked_in_hold", "total"), [(False, 8), (True, None)])
def test_a_move_during_a_hold_reopens_only_marks_typed_in_it(term, marked_in_hold, total):
    other = term.hand_in("s1", term.work(leaf_value=WRONG)["tasks.ipynb"], "old.ipynb")
    term.grade()
    if marked_in_hold:
        term.mark("s1", 4)
    rebuild(term, "course.toml", "exercises =", "sums =")
    other.unlink()
    term.grade()
    assert term.totals() == {"s1": total}


def test_an_assignment_that_left_course_toml_is_not_graded_as_an_ordinary_one(term):
    before = term.gradebook()
    term.change("course.toml", "assignments.trees", "assignments.forest")
    for command in ("autograde", "export", "report"):
        assert "course.toml no longer lists it" in term.grader(command, "trees", fails=True)
    term.change("course.toml", "assignments.forest", "assignments.trees")
    assert (term.gradebook(), term.totals()) == (before, {"s1": 8})
