import csv
import json
import zipfile

import pytest

from tests.term import FULL, new_term

BLANK = {"leaf_text": "YOUR ANSWER HERE"}  # so that a total of 5 is final at once
WRONG = "def leaf_value(values):\n    return 0"
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Trees (77)
    Points Possible,,,,,18.00
"One, Simulated",1,,,A,
"Two, Simulated",2,,,A,
"Three, Simulated",3,,,A,
"""
MOODLE = """\
Identifier,Full name,Grade,Maximum grade,Last modified (submission),Last modified (grade)
Participant 1,Simulated One,,9.00,"Monday, 1 March 2027, 11:58 PM",-
Participant 2,Simulated Two,,9.00,"Wednesday, 3 March 2027, 9:15 AM",-
Participant 3,Simulated Three,,9.00,-,-
"""


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def download(term, prefixes, indent=None):
    with zipfile.ZipFile(term.root / "download.zip", "w") as archive:
        for student, prefix in prefixes.items():
            for name, notebook in term.work(student, **BLANK).items():
                archive.writestr(prefix + name, json.dumps(notebook, indent=indent))
    return "download.zip"


def filled_in(term, column):
    term.grader("export", "trees", "--into", "sheet.csv", "--output", "out.csv")
    with (term.root / "out.csv").open() as sheet:
        return [row[column] for row in csv.DictReader(sheet)][-3:]


def test_canvas_from_download_to_grade_sheet(term):
    term.set_deadline()
    (term.root / "sheet.csv").write_text(CANVAS)
    term.grader("variants", "trees", "--roster", "sheet.csv")
    said = term.grader("import", "trees", download(term, {"1": "one_1_7_", "2": "two_LATE_2_8_"}))
    assert "will be held: 2." in said
    assert "Canvas flags this work as late" in term.grader("autograde", "trees")
    assert filled_in(term, "Trees (77)") == ["18.00", "10", ""]
    assert "2 is held" in term.grader("settle", "trees", "2", "--accept")
    said = term.grader("settle", "trees", "2", "--handed-in", "2027-03-03 09:15")
    assert "late penalty is now 1." in said
    term.grader("autograde", "trees", "--force")
    assert filled_in(term, "Trees (77)") == ["18.00", "10", "8"]


def test_the_same_work_saved_again_and_flagged_late_stays_on_time(term):
    term.set_deadline()
    for prefix, indent in (("one_1_7_", None), ("one_LATE_1_8_", 2)):
        term.grader("import", "trees", download(term, {"1": prefix}, indent))
        term.grade()
    term.grade(force=True)
    assert term.totals() == {"1": 5}


@pytest.mark.parametrize(
    ("remedy", "marks"),
    [(["--times", "sheet.csv"], ["5", "4", ""]), (["--on-time"], ["5", "5", ""])],
)
def test_moodle_from_download_to_worksheet(term, remedy, marks):
    term.set_deadline()
    (term.root / "sheet.csv").write_text(MOODLE)
    names = {"1": "Simulated One", "2": "Simulated Two"}
    file = download(term, {n: f"{name}_{n}_assignsubmission_file/" for n, name in names.items()})
    assert "will be held: 1, 2." in term.grader("import", "trees", file)
    term.grade()
    assert filled_in(term, "Grade") == ["", "", ""]
    assert "held" not in term.grader("import", "trees", file, *remedy)
    term.grade()
    assert filled_in(term, "Grade") == marks


def test_undated_work_waits_only_once_there_is_a_late_policy(term):
    assert "held" not in term.grader("import", "trees", download(term, {"1": "a_LATE_1_7_"}))
    term.grade()
    assert term.totals() == {"1": 5}
    term.set_deadline()
    assert term.totals() == {"1": None}
    assert term.grade()["1"].status == "held"
    term.grader("settle", "trees", "1", "--on-time")
    assert term.totals() == {"1": 5}


@pytest.mark.parametrize(
    ("ruling", "leaf"),
    # Under the student's own numbers the first part is wrong, and the second follows through.
    [(["--variant", "own"], 2), (["--variant", "carried"], 3), (["--accept"], 2)],
)
def test_a_ruling_on_a_version_lasts_until_other_work_comes_in(term, ruling, leaf):
    term.issue("s1")
    term.submit("s1", term.work())
    said = term.grader("settle", "trees", "s1")
    assert "s1 is held" in said and "carries the shared variant" in said
    assert "s1 is graded" in term.grader("settle", "trees", "s1", *ruling)
    term.hand_in("s1", "2027-03-01 12:00", "timestamp.txt")
    assert term.grade()["s1"].status == "graded"
    assert term.scores("s1") == FULL | {"leaf": leaf}
    term.submit("s1", term.work(leaf_text="Other words."))
    assert term.grade()["s1"].status == "held"


def test_a_version_that_was_never_issued_cannot_be_marked_against(term):
    code = term.register()["shared"]
    term.submit("s1", {k: json.dumps(x).replace(code, "ABC123") for k, x in term.work().items()})
    assert "never issued" in term.grader("settle", "trees", "s1", "--variant", "carried")
    assert "s1 is graded" in term.grader("settle", "trees", "s1", "--variant", "own")


def test_two_doubts_are_settled_one_after_the_other(term):
    term.issue("s1")
    term.submit("s1", term.work(leaf_value=WRONG))
    term.hand_in("s1", term.work()["tasks.ipynb"], "final.ipynb")
    assert "no file 'finale'" in term.grader(
        "settle", "trees", "s1", "--file", "finale", fails=True
    )
    assert "s1 is held" in term.grader("settle", "trees", "s1", "--file", "final.ipynb")
    assert "s1 is graded" in term.grader("settle", "trees", "s1", "--variant", "carried")
    assert term.scores("s1") == FULL


def test_a_stray_file_in_submitted_blocks_nobody(term):
    term.submit("s1")
    (term.root / "submitted/s2").mkdir()
    (term.root / "submitted/s2/trees").write_text("")
    assert "1 graded, 0 held, 1 refused" in term.grader("autograde", "trees")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.submit("s1")
    term.grade()
    (term.root / "sheet.csv").write_text("id,time\ns1,soon")
    return term


@pytest.mark.parametrize(
    ("command", "named"),
    [
        *((f"{x} tress", "tress") for x in ("autograde", "build", "feedback", "report", "export")),
        ("autograde trees --student s9", "s9"),
        ("settle tress s1", "tress"),
        ("settle trees s9 --accept", "s9"),
        ("settle trees s1 --handed-in soon", "'soon' is not a date"),
        ("settle trees s1 --handed-in 2027-03-01 --on-time", "not both"),
        ("import tress sheet.csv", "tress"),
        ("import trees missing.zip", "missing.zip"),
        ("import trees sheet.csv", "sheet.csv"),
        ("import trees release --times missing.csv", "missing.csv"),
        ("import trees release --times sheet.csv", "sheet.csv, line 2"),
        ("export trees --into missing.csv", "missing.csv"),
        ("export trees --output release", "release"),
        ("variants tress --groups 2", "tress"),
        ("variants trees --roster missing.csv", "missing.csv"),
        ("variants trees --seed 1 --name trees", "already"),
        ("variants trees --seed 1 --name ../up", "unsafe"),
        ("solution trees s9", "s9"),
    ],
)
def test_a_slip_gets_a_message_that_names_it(graded, command, named):
    assert named in graded.grader(*command.split(), fails=True)


@pytest.mark.parametrize("command", ["autograde", "build", "export", "report"])
@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("questions/leaf.py", "def ("),
        ("issued/trees.json", "<<<<<<< HEAD"),
        ("gradebook.db", "not a database" * 100),
    ],
    ids=["question", "register", "gradebook"],
)
def test_a_damaged_file_is_named(graded, command, file, content):
    path = graded.root / file
    whole = path.read_bytes()
    path.write_text(content)
    try:
        assert file in graded.grader(command, "trees", fails=True)
    finally:
        path.write_bytes(whole)
