"""The commands that read and write an LMS's files, on a real course."""

import json
import zipfile

import pytest

from tests.term import DEADLINE, new_term

BLANK = {"leaf_text": "YOUR ANSWER HERE"}  # so that a total of 5 is final at once
LATE = "2027-03-03 12:00:00 UTC"


@pytest.fixture
def term(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.set_deadline()
    return term


def download(term, folder):
    with zipfile.ZipFile(term.root / "download.zip", "w") as archive:
        for name, notebook in term.work(**BLANK).items():
            archive.writestr(f"{folder}/{name}", json.dumps(notebook))
    return "download.zip"


@pytest.mark.thorough
def test_a_corrected_time_moves_the_mark_of_graded_work(term):
    file = download(term, "s1")
    for time, total in (("2027-03-01 12:00", 5), (LATE, 4), ("2027-03-02 12:00", 4.5)):
        (term.root / "times.csv").write_text(f"id,time\ns1,{time}")
        term.grader("import", "trees", file, "--times", "times.csv")
        term.grade()
        assert term.totals() == {"s1": total}


def test_an_extension_holds_for_an_id_in_another_normal_form(term):
    term.change("course.toml", DEADLINE, f'{DEADLINE}\nextensions = {{ "José" = "2027-03-04" }}')
    term.submit("Jose\u0301", at=LATE, **BLANK)
    assert "No work yet" not in term.grader("autograde", "trees")
    assert term.totals() == {"Jose\u0301": 5}
    assert "is graded" in term.grader("settle", "trees", "José")


def test_the_feedback_zip_has_each_page_under_a_name_that_moodle_takes(term):
    term.grader("import", "trees", download(term, "One_31_assignsubmission_file"), "--on-time")
    term.grade()
    (term.root / "sheet.csv").write_text(
        "Identifier,Full name,Grade,Maximum grade\nParticipant 31,One,,9"
    )
    term.grader("export", "trees", "--into", "sheet.csv", "--feedback")
    with zipfile.ZipFile(term.root / "reports/trees/grades-feedback.zip") as archive:
        pages = {tuple(x.split("_", 4)[1:]): archive.read(x) for x in archive.namelist()}
    assert pages == {
        ("31", "assignsubmission", "file", f"{name}-feedback.html"): (
            term.root / f"feedback/31/trees/{name}.html"
        ).read_bytes()
        for name in ("exercises", "tasks")
    }


@pytest.mark.thorough
def test_a_roster_says_which_encoding_was_assumed_until_one_is_set(term):
    (term.root / "roster.csv").write_bytes("id,name\ns1,Jānis Bērziņš".encode("cp1257"))
    term.change("course.toml", "timezone", 'encoding = "baltic"\ntimezone')
    command = "variants", "trees", "--roster", "roster.csv"
    assert "encoding: 'baltic' is not an encoding" in term.grader(*command, fails=True)
    term.change("course.toml", 'encoding = "baltic"', "# encoding")
    assert "was read as cp125" in term.grader(*command)
    term.change("course.toml", "# encoding", 'encoding = "cp1257"')
    assert "was read as" not in term.grader(*command)
    assert term.sql("SELECT last_name FROM student") == [("Jānis Bērziņš",)]


def test_work_that_zip_collect_dated_is_on_time_west_of_greenwich(term):
    term.change("course.toml", "Europe/Berlin", "America/New_York")
    term.submit("s1", at="2027-03-02 04:00:00", **BLANK)  # 23:00 in New York
    term.grade()
    assert term.totals() == {"s1": 5}


@pytest.mark.thorough
def test_a_folder_in_another_normal_form_is_marked_against_its_students_variant(term):
    term.issue("José")
    term.submit("Jose\u0301", term.work("José", **BLANK))
    term.grade()
    assert term.totals() == {"Jose\u0301": 5}


def test_an_export_overwrites_no_sheet_and_misnames_no_file(term):
    (sheet := term.root / "mine.csv").write_text("id,trees,other\ns1,,7\n")
    said = term.grader("export", "trees", "--into", "mine.csv", "--output", sheet, fails=True)
    assert "written over mine.csv" in said and sheet.read_text() == "id,trees,other\ns1,,7\n"
    assert "--output o.csv" in term.grader("export", "trees", "--output", "o.xlsx", fails=True)
    assert not (term.root / "o.xlsx").exists()
