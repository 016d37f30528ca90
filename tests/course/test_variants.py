import csv
import json
import os
import shutil

import pytest

from tests.term import FULL, Term, new_term


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def statuses(term):
    return {student: outcome.status for student, outcome in term.grade().items()}


def test_a_late_enrolment_changes_nobody_elses_version(term):
    term.issue("s1", "s2")
    before = term.files("variants")
    assert "Issued 1 new" in term.issue("newcomer", "s2")
    assert term.files("variants").items() > before.items()
    with (term.root / "reports/trees/answer-key.csv").open(encoding="utf-8-sig") as key:
        assert [row["id"] for row in csv.DictReader(key)] == ["s1", "s2", "newcomer"]


def test_stored_numbers_survive_new_ranges_new_defaults_and_a_lost_secret(term):
    term.issue("s1")
    issued = term.files("variants/trees")
    term.submit("s1")
    term.submit("unlisted")
    term.change("questions/leaf.py", "given(2, vary=range(2, 15))", "given(5, vary=range(20, 30))")
    shutil.rmtree(term.root / ".grader")
    shutil.rmtree(term.root / "variants")
    (term.root / "gradebook.db").unlink()
    term.grader("build")
    assert term.files("variants/trees") == issued
    assert "holds 5 rows" in (term.root / "release/trees/exercises.ipynb").read_text()
    term.submit("after")
    assert set(statuses(term).values()) == {"graded"}
    assert term.scores("s1") == term.scores("unlisted") == term.scores("after") == FULL


def test_a_question_added_later_leaves_the_others_numbers(term):
    term.issue("s1")
    code = term.register()["students"]["s1"]
    before = term.register()["numbers"][code]
    term.change("course.toml", '["leaf"]', '["spare", "leaf"]')
    term.grader("build")
    assert term.register()["numbers"][code].items() > before.items()
    term.submit("s1")
    term.grade()
    assert term.scores("s1") == FULL | {"spare": 3}


def test_the_version_survives_stripped_metadata(term):
    term.issue("s1", "s2")
    work = term.work("s1")
    for cell in (cell for notebook in work.values() for cell in notebook["cells"]):
        cell["metadata"] = {}
        del cell["id"]
    term.submit("s1", work)
    term.submit("s2", work)
    assert statuses(term) == {"s1": "graded", "s2": "held"}
    assert term.scores("s1") == FULL


def test_groups_are_even_and_a_newcomer_joins_the_smallest(term):
    term.issue("s1", "s2", "s3", options=["--groups", 2])
    term.issue("s4")
    groups, students = term.register()["groups"], term.register()["students"]
    assert list(students.values()) == 2 * list(groups.values())
    term.submit("s1", term.work("group-1"))
    term.submit("s2", term.work("group-1"))
    assert statuses(term) == {"s1": "graded", "s2": "held"}
    assert "issued to group-1" in term.result("s2")["notices"][0]


def test_without_a_roster_any_groups_version_counts_but_the_shared_one_does_not(term):
    term.grader("variants", "trees", "--groups", 2)
    for student, owner in {"s1": "group-1", "s2": "group-2", "s3": ""}.items():
        term.submit(student, term.work(owner))
    assert statuses(term) == {"s1": "graded", "s2": "graded", "s3": "held"}
    assert term.scores("s1") == term.scores("s2") == FULL


def test_a_seed_makes_a_whole_new_assignment(term):
    (term.root / "source/trees/data.csv").write_text("x\n")
    term.grader("variants", "trees", "--seed", 7, "--name", "resit")
    assert (term.root / "release/resit/data.csv").exists()
    assert (
        term.notebook("exercises", "release", "resit")["cells"][3:]
        != (term.notebook("exercises", "release")["cells"][3:])
    )
    term.hand_in_solutions("s1", "resit")
    term.submit("s2", term.work(), assignment="resit")
    assert [x.status for x in term.grade("resit").values()] == ["graded", "held"]
    assert term.scores("s1", "resit") == FULL


def test_the_same_secret_gives_identical_notebooks_in_a_new_process(term, tmp_path):
    (term.root / "roster.csv").write_text("id\ns1\ns2")
    other = Term(shutil.copytree(term.root, tmp_path / "other"))
    command = ("variants", "trees", "--seed", 7, "--name", "resit", "--roster", "roster.csv")
    term.grader(*command)
    other.run("grader", *command, env=os.environ | {"PYTHONHASHSEED": "123"})
    folders = ("source", "release", "solutions", "variants", "issued", "reports")
    assert other.files(*folders) == term.files(*folders)


def test_no_two_in_a_class_get_the_same_exercises(classroom, thorough):
    size = 500 if thorough else 4
    term = Term(classroom.root)
    term.issue(*(f"s{n}" for n in range(size)))
    seen = set()
    for student, code in term.register()["students"].items():
        text = (term.root / f"variants/trees/{student}/exercises.ipynb").read_text()
        seen.add(hash(text.replace(code, "")))
    assert len(seen) == size


def test_solutions_show_the_students_own_numbers_and_only_once_released(term):
    term.change("questions/leaf.py", 'ex.worked("', 'ex.worked("WORKED <<ones>> and <<zeros>>. ')
    term.grader("build")
    term.issue("s1", "s2", "copier")
    term.submit("s1", kind="mistaken")
    term.submit("s2", kind="blank")
    term.submit("copier", term.work("s1"))
    term.grade()
    term.grader("feedback", "trees")
    before = term.files("feedback")
    assert not any(b"WORKED" in x or b"sum(values) /" in x for x in before.values())
    term.grader("feedback", "trees", "--solutions")
    for student in ("s1", "s2"):
        issued = json.dumps(term.work(student)).partition("A leaf holds ")[2].split()
        page = term.page(student, "exercises")
        assert f"WORKED {issued[0]} and {issued[6]}." in page
        assert "RUBRIC-TEXT" not in page
    assert "WORKED" not in term.page("copier", "exercises")
    term.grader("feedback", "trees", "--no-solutions")
    assert term.files("feedback") == before


def test_build_rewrites_personal_notebooks_only_if_one_is_lost_or_a_question_changed(term):
    term.issue("s1", "s2")
    term.grader("build")
    first, second = (term.root / "variants/trees" / x / "exercises.ipynb" for x in ("s1", "s2"))
    written = first.stat().st_ino, first.stat().st_mtime_ns
    second.unlink()
    term.grader("build")
    assert second.exists()
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == written
    term.change("questions/leaf.py", "A leaf holds", "A node holds")
    term.grader("build")
    assert "A node holds" in first.read_text()
