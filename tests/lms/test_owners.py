import csv

import pytest

from grader.errors import GraderError
from tests.lms.marks import standing

TEAMS = """\
Identifier,Full name,Status,Group,Grade,Maximum grade,Time,Last modified (grade)
Participant 7,Test One,Submitted,R&D_1,,10,2027-03-01 12:00 UTC,-
Participant 8,Test Two,Submitted,Team B,,10,2027-03-02 12:00 UTC,-
Participant 9,Test Three,Submitted,Team B,,10,2027-03-02 12:00 UTC,-
Participant 10,Test Four,Submitted,Default group,,10,2027-03-03 12:00 UTC,-
"""
CANVAS = """\
Student,ID,SIS User ID,Section,Group,Trees (12)
"One, Test",501,,A,Lab A_1,
"Two, Test",502,,A,Lab A_1,
Student 1,503,,A,Lab B,
"""


def moodle(*names):
    return {f"{name}_assignsubmission_file/t.ipynb": name for name in names}


def marks(exported, id_column="Identifier", column="Grade"):
    rows = csv.DictReader(exported.content.decode().splitlines())
    return {row[id_column].removeprefix("Participant "): row[column] for row in rows if row[column]}


@pytest.mark.parametrize("heading", ["Group", "Ryhmä"])
def test_a_teams_mark_goes_to_its_members_and_not_to_the_participant_with_its_id(course, heading):
    course.take(moodle("Team B_7", "Ramp;D 1_3", "Default group"))
    standings = standing("7", 9), standing("3", 4), standing("0", 1)
    exported = course.export(TEAMS.replace("Group", heading), *standings)
    assert (marks(exported), exported.notices) == ({"7": "4", "8": "9", "9": "9", "10": "1"}, [])


def test_a_team_gets_its_members_time(course):
    course.take(moodle("Team B_7"), times=TEAMS)
    assert course.files()["7/trees/timestamp.txt"].startswith("2027-03-02 12:00")


def test_a_team_that_the_sheet_does_not_name_gives_nobody_a_mark(course):
    course.take(moodle("Renamed_7", "Team B_2"))
    exported = course.export(TEAMS, standing("7", 9), standing("2", 4))
    assert marks(exported) == {"8": "4", "9": "4"}
    assert "No mark for 7 is exported: no one group in the sheet" in exported.notices[0]


def test_without_the_downloads_names_a_team_sheet_is_not_filled_in(course):
    with pytest.raises(GraderError, match=r"may be a team's id\. Import the download again"):
        course.export(TEAMS, standing("7", 9))


def test_two_submissions_for_one_student_give_no_mark(course):
    course.take(moodle("Team B_1", "Team B_2", "Default group"))
    exported = course.export(TEAMS, standing("1", 9), standing("2", 4), standing("0", 1))
    assert marks(exported) == {"10": "1"}
    assert "the submissions 1, 2 are all for the row" in exported.notices[0]


def test_older_moodle_gives_each_member_a_copy_under_their_own_id(course):
    course.take(moodle("Team B-Test Two_8", "Team B-Participant_9"))
    assert marks(course.export(TEAMS, standing("8", 9), standing("9", 8))) == {"8": "9", "9": "8"}


def test_the_plain_sheet_names_the_team(course):
    course.take(moodle("Team B_7"))
    assert b"7,Team B,9," in course.export(None, standing("7", 9, name="Test One")).content


def test_feedback_that_moodle_could_give_to_an_outsider_is_left_out(course):
    course.take(moodle("Team B_7", "RD 1_3"))
    exported = course.export(TEAMS, standing("7", 9), standing("3", 4), feedback=True)
    assert exported.for_moodle == ["3"]
    assert exported.notices[-1].endswith("upload it by hand: 7.")


def test_a_canvas_groups_mark_goes_to_the_members_that_the_sheet_names(course):
    course.take({"laba_1_501_9001_x.ipynb": ""})
    exported = course.export(CANVAS, standing("501", 9))
    assert marks(exported, "ID", "Trees (12)") == {"501": "9", "502": "9"}
    assert b"Group" not in exported.content


def test_without_a_column_of_groups_the_one_named_member_gets_it_and_staff_are_told(course):
    course.take({"laba_1_501_9001_x.ipynb": ""})
    exported = course.export(CANVAS.replace("Group", "Notes"), standing("501", 9))
    assert marks(exported, "ID", "Trees (12)") == {"501": "9"}
    assert "501 (laba_1). If these are groups" in exported.notices[1]


def test_a_students_own_work_is_not_shared_with_their_group(course):
    course.take({"onetest_501_9001_x.ipynb": ""})
    exported = course.export(CANVAS, standing("501", 9))
    assert marks(exported, "ID", "Trees (12)") == {"501": "9"}
    assert not any("groups" in notice for notice in exported.notices)


def test_digits_at_the_end_of_a_name_do_not_change_whose_quiz_it_is(course):
    course.take({"student_1503_question_7_9_x.ipynb": ""})
    exported = course.export(CANVAS + "Other,1503,,A,,\n", standing("1503", 9))
    assert marks(exported, "ID", "Trees (12)") == {"503": "9"}


WORKSHEET = (
    "Identifier,Full name,Grade,Maximum grade,Last modified (grade)\nParticipant 7,{},,10,-\n"
)


def exported_marks(course, sheet, *standings):
    is_plain = sheet.startswith("id")
    exported = course.export(sheet, *standings, column="Grade")
    return marks(exported, "id" if is_plain else "Identifier"), " ".join(exported.notices)


@pytest.mark.parametrize(
    "sheet",
    [
        WORKSHEET.format("Zoe Other") + "Participant 8,Ada Byron,,10,-",
        "id,name,Grade\n7,Zoe Other,\n8,Ada Byron,",
        "id,name,Grade\n7,,\n8,Ada Byron,",
        "id,name,Group,Grade\n7,Zoe Other,Team B,\n8,Ada Byron,Team C,",
    ],
)
def test_no_sheet_gives_a_teams_mark_to_the_stranger_with_its_id(course, sheet):
    course.take(moodle("Team A_7", "Ada Byron_8"))
    given, notices = exported_marks(course, sheet, standing("7", 9), standing("8", 4))
    assert given == {"8": "4"}
    assert "No mark for 7 is exported" in notices and "'Team A'" in notices


def test_a_plain_sheets_groups_get_their_teams_marks(course):
    course.take(moodle("Team A_7"))
    sheet = "id,name,Group,Grade\n7,Zoe Other,Team B,\n8,Ada Byron,Team A,"
    assert exported_marks(course, sheet, standing("7", 9))[0] == {"8": "9"}


@pytest.mark.parametrize("sheet", [WORKSHEET, "id,name,Grade\n7,{},"])
@pytest.mark.parametrize(
    ("downloaded", "listed"),
    [
        ("Zoe ONeil", "Zoe O'Neil"),
        ("Zoe Other", '"OTHER, Zoe Ann"'),
        ("Team A-Zoe Other", "Zoe Other"),
        ("Participant", "Zoe Other"),
        (None, "Zoe Other"),  # 0.1.0 kept no names
    ],
)
def test_a_students_own_mark_reaches_their_row(course, sheet, downloaded, listed):
    if downloaded:
        course.take(moodle(f"{downloaded}_7"))
    assert exported_marks(course, sheet.format(listed), standing("7", 9))[0] == {"7": "9"}


def test_anonymous_marking_is_known_in_any_language(course):
    course.take(moodle("Участник_7", "Участник_8"))
    given, _ = exported_marks(course, "id,Grade\n7,\n8,", standing("7", 9), standing("8", 4))
    assert given == {"7": "9", "8": "4"}
