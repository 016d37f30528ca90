import pytest

from grader.errors import GraderError
from tests.lms.marks import standing

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),Trees (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Один, Тест",1,007,a,A,4.50,<1>,90.00
=1+1,2,008,b,A,,<2>,0.00
"""
UPLOAD = """\
Student,ID,SIS User ID,SIS Login ID,Section,Trees (12)
    Points Possible,,,,,10.00
"Один, Тест",1,007,a,A,<1>
=1+1,2,008,b,A,<2>
"""
MOODLE = """\
ID,Vollständiger Name,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)
Teilnehmer/in1,Test One,Abgegeben,<1>,"10,00",-
Teilnehmer/in2,Test Two,Abgegeben,<2>,"10,00",-
"""


def without(name, content):
    return b"".join(line for line in content.splitlines(True) if name.encode() not in line)


def with_marks(sheet, first="", second=""):
    return sheet.replace("<1>", first).replace("<2>", second).replace("\n", "\r\n").encode()


@pytest.fixture
def fill(course):
    return course.export


def test_the_plain_sheet_keeps_names_as_text_and_gives_no_number_that_is_not_final(course):
    standings = [
        standing("007", 8.5, name="Doe, Jr.", penalty=1),
        standing("a+b", 3, name="=1+1", status="held"),
        standing("c", 3, status="refused"),
        standing("d", 3, waiting=True),
    ]
    exported = course.export(None, *standings)
    assert exported.content.decode("utf-8-sig").splitlines() == [
        "id,name,score,max_score,late_penalty,status",
        '007,"Doe, Jr.",7.5,10,1,graded',
        "a+b,'=1+1,,10,,held",
        "c,,,10,,refused",
        "d,,,10,,not marked yet: q_text",
    ]
    assert exported.blank == {"a+b": "held", "c": "refused", "d": "not marked yet: q_text"}


@pytest.mark.parametrize("sheet", [UPLOAD, MOODLE])
def test_only_the_marks_change(fill, sheet):
    exported = fill(with_marks(sheet), standing("1", 7.25), standing("2", 0))
    assert (exported.content, exported.notices) == (with_marks(sheet, "7.25", "0"), [])


def test_a_sheet_that_a_spreadsheet_saved_goes_back_in_the_form_of_the_lms(fill):
    saved = "Marks\n\n" + MOODLE.replace(",", "\t").replace('"10\t00"', "10,00")
    exported = fill(with_marks(saved).decode().encode("utf-16"), standing("1", 7), standing("2", 1))
    assert exported.content == with_marks(MOODLE, "7", "1")


@pytest.mark.parametrize(
    ("sheet", "notice"),
    [
        (UPLOAD, "Not final, so the mark in the sheet was removed: 1."),
        (MOODLE, "A blank clears no grade in Moodle, so clear any earlier one there: 1."),
    ],
)
def test_a_held_submission_is_blank_even_over_an_earlier_mark(fill, sheet, notice):
    exported = fill(with_marks(sheet, "9"), standing("1", 7, status="held"), standing("2", 1))
    assert (exported.content, exported.blank) == (with_marks(sheet, "", "1"), {"1": "held"})
    assert exported.notices[0] == notice


@pytest.mark.parametrize(("maximum", "mark"), [("20", "15"), ("2,50", "1.88"), ("1.000,00", "750")])
@pytest.mark.parametrize("sheet", [UPLOAD.replace("10.00", '"10,00"'), MOODLE])
def test_marks_are_scaled_to_the_maximum_of_the_lms(fill, sheet, maximum, mark):
    sheet = sheet.replace('"10,00"', f'"{maximum}"' if "," in maximum else maximum)
    exported = fill(with_marks(sheet), standing("1", 7.5), standing("2", 0))
    assert exported.content == with_marks(sheet, mark, "0")
    assert "out of 10 are scaled" in exported.notices[0]


def test_extra_credit_is_capped_for_moodle_only(fill):
    standings = standing("1", 11), standing("2", 1)
    assert fill(with_marks(CANVAS), *standings).content == with_marks(UPLOAD, "11", "1")
    assert fill(with_marks(MOODLE), *standings).content == with_marks(MOODLE, "10", "1")


def test_an_excused_student_stays_excused(fill):
    exported = fill(with_marks(CANVAS, "EX"), standing("1", 2), standing("2", 1))
    assert exported.content == without("Один", with_marks(UPLOAD, "", "1"))
    assert exported.notices == ["Excused in Canvas, so left as they were: 1."]


def test_students_missing_on_either_side_are_listed(fill):
    exported = fill(with_marks(CANVAS, "", "4"), standing("1", 2), standing("3", 1))
    assert exported.content == without("=1+1", with_marks(UPLOAD, "2"))
    assert exported.notices[0].endswith("so not exported: 3.")
    assert exported.notices[1].endswith("left as they were: 2.")


@pytest.mark.parametrize(
    ("sheet", "candidates", "column"),
    [
        (CANVAS.replace("Trees", "Week 1"), r"'Quiz \(11\)', 'Week 1 \(12\)'", "week 1"),
        (CANVAS.replace("Quiz", "Trees"), r"'Trees \(11\)', 'Trees \(12\)'", "Trees (12)"),
        ("id,name,mark\n1,a,<1>\n", "'name', 'mark'", "mark"),
    ],
)
def test_an_unclear_column_is_never_guessed(fill, sheet, candidates, column):
    with pytest.raises(GraderError, match=f"--column: {candidates}"):
        fill(with_marks(sheet), standing("1", 2))
    content = fill(with_marks(sheet), standing("1", 2), column=column).content.decode()
    header, *_, row = content.splitlines()
    assert column in header.casefold() or header.endswith(column)
    assert row.endswith(",2")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("10,00", "Fail\nPass", "not on a scale"),
        ("10,00", "1,000", "ambiguous"),
        ('<1>,"10,00"', "<1>,20", "several maximums"),
        ("/in", "/in9", "No id in .* has a submission"),
    ],
)
def test_a_sheet_that_cannot_take_the_marks_is_refused(fill, old, new, message):
    with pytest.raises(GraderError, match=message):
        fill(with_marks(MOODLE.replace(old, new)), standing("1", 2))


def test_canvas_gets_only_the_identity_columns_and_ours(fill):
    sheet = CANVAS.replace("Section,", "Section,Notes,").replace(",A,", ",A,a note,")
    sheet = sheet.replace(",,,,,", ",,,,,,")
    exported = fill(with_marks(sheet), standing("1", 7), standing("2", 0))
    assert (exported.content, exported.notices) == (with_marks(UPLOAD, "7", "0"), [])


@pytest.mark.parametrize(
    ("sheet", "again", "warned"),
    [
        (with_marks(MOODLE), False, False),
        (with_marks(MOODLE), True, True),
        (with_marks(MOODLE, "3"), False, True),
        (with_marks(MOODLE.replace(",-", ",1. März 2027")), False, True),
    ],
)
def test_moodles_box_is_mentioned_when_a_grade_may_be_newer_than_the_sheet(
    fill, sheet, again, warned
):
    notices = fill(sheet, standing("1", 7), standing("2", 0), again=again).notices
    assert ["Allow updating records" in notice for notice in notices] == [True] * warned


def test_drafts_and_locked_grades_are_listed_and_long_text_is_kept(fill):
    sheet = (
        "Identifier,Status,Grade,Maximum grade,Grade can be changed,Online text,"
        "Last modified (grade)\n"
        f"Participant 1,Draft (not submitted),<1>,10.00,Yes,{'x' * 200_000},-\n"
        "Participant 2,Submitted for grading,<2>,10.00,No,,-\n"
    )
    exported = fill(with_marks(sheet), standing("1", 7), standing("2", 0))
    assert exported.content == with_marks(sheet, "7", "0")
    assert exported.notices == [
        "Drafts that were never submitted, marked like other work: 1.",
        "Locked in Moodle, which will skip these marks: 2.",
    ]


def test_an_id_in_another_normal_form_finds_its_row(fill):
    exported = fill("id,trees\nJosé,", standing("Jose\u0301", 7))
    assert exported.content.decode() == "id,trees\r\nJosé,7\r\n"


def test_the_feedback_zip_is_for_moodle_and_for_final_marks(fill):
    standings = standing("1", 7), standing("2", 0, waiting=True)
    assert fill(with_marks(MOODLE), *standings, feedback=True).for_moodle == ["1"]
    with pytest.raises(GraderError, match="zip for Moodle"):
        fill(with_marks(CANVAS), *standings, feedback=True)


def test_canvas_gets_its_own_headings_in_its_own_order(fill):
    sheet = "Trees (12),section,id,sis login id,student\n10,,,,Points Possible\n,A,1,a,One"
    assert fill(sheet, standing("1", 7)).content.decode().splitlines() == [
        "Student,ID,SIS Login ID,Section,Trees (12)",
        "Points Possible,,,,10",
        "One,1,a,A,7",
    ]


def test_moodles_columns_may_stand_in_any_order(fill):
    sheet = "Grade,Maximum grade,Identifier\n<1>,10,Participant 1\n"
    assert fill(with_marks(sheet), standing("1", 7)).content == with_marks(sheet, "7")
