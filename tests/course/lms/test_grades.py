import pytest

from grader.course.lms.grades import export_grades
from grader.errors import GraderError
from grader.judge.results import Entry, Standing

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),Trees (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Один, Тест",1,007,a,A,4.50,<1>,90.00
=1+1,2,008,b,A,,<2>,0.00
"""
MOODLE = """\
ID,Vollständiger Name,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)
Teilnehmer/in1,Test One,Abgegeben,<1>,"10,00",-
Teilnehmer/in2,Test Two,Abgegeben,<2>,"10,00",-
"""


def standing(student, score, *, name="", status="graded", waiting=False, penalty=0.0):
    entries = {("tasks", "q_text"): Entry(10, score, None, 0, waiting, "")}
    return Standing({"student": student, "status": status}, name, entries, {"tasks": penalty})


def with_marks(sheet, first="", second=""):
    return sheet.replace("<1>", first).replace("<2>", second).replace("\n", "\r\n").encode()


@pytest.fixture
def fill(tmp_path):
    def fill(content, *standings, column=None):
        path = tmp_path / "sheet.csv"
        path.write_bytes(content)
        return export_grades(standings, assignment="hw1", title="Trees", into=path, column=column)

    return fill


def test_the_plain_sheet_keeps_names_as_text_and_gives_no_number_that_is_not_final():
    standings = [
        standing("007", 8.5, name="Doe, Jr.", penalty=1),
        standing("a+b", 3, name="=1+1", status="held"),
        standing("c", 3, status="refused"),
        standing("d", 3, waiting=True),
    ]
    exported = export_grades(standings, assignment="hw1", title="Trees", into=None)
    assert exported.content.decode("utf-8-sig").splitlines() == [
        "id,name,score,max_score,late_penalty,status",
        '007,"Doe, Jr.",7.5,10,1,graded',
        "a+b,'=1+1,,10,,held",
        "c,,,10,,refused",
        "d,,,10,,not marked yet: q_text",
    ]
    assert exported.blank == {"a+b": "held", "c": "refused", "d": "not marked yet: q_text"}


@pytest.mark.parametrize("sheet", [CANVAS, MOODLE])
def test_only_the_marks_change(fill, sheet):
    exported = fill(with_marks(sheet), standing("1", 7.25), standing("2", 0))
    assert (exported.content, exported.notices) == (with_marks(sheet, "7.25", "0"), [])


def test_a_sheet_that_a_spreadsheet_saved_goes_back_in_the_form_of_the_lms(fill):
    saved = "Marks\n\n" + MOODLE.replace(",", "\t").replace('"10\t00"', "10,00")
    exported = fill(with_marks(saved).decode().encode("utf-16"), standing("1", 7), standing("2", 1))
    assert exported.content == with_marks(MOODLE, "7", "1")


@pytest.mark.parametrize("sheet", [CANVAS, MOODLE])
def test_a_held_submission_is_blank_even_over_an_earlier_mark(fill, sheet):
    exported = fill(with_marks(sheet, "9"), standing("1", 7, status="held"), standing("2", 1))
    assert (exported.content, exported.blank) == (with_marks(sheet, "", "1"), {"1": "held"})
    assert exported.notices == ["Not final, so the mark in the sheet was removed: 1."]


@pytest.mark.parametrize(("maximum", "mark"), [("20", "15"), ("2,50", "1.88"), ("1.000,00", "750")])
@pytest.mark.parametrize("sheet", [CANVAS.replace("10.00", '"10,00"'), MOODLE])
def test_marks_are_scaled_to_the_maximum_of_the_lms(fill, sheet, maximum, mark):
    sheet = sheet.replace('"10,00"', f'"{maximum}"' if "," in maximum else maximum)
    exported = fill(with_marks(sheet), standing("1", 7.5), standing("2", 0))
    assert exported.content == with_marks(sheet, mark, "0")
    assert "out of 10 are scaled" in exported.notices[0]


def test_extra_credit_is_capped_for_moodle_only(fill):
    standings = standing("1", 11), standing("2", 1)
    assert fill(with_marks(CANVAS), *standings).content == with_marks(CANVAS, "11", "1")
    assert fill(with_marks(MOODLE), *standings).content == with_marks(MOODLE, "10", "1")


def test_an_excused_student_stays_excused(fill):
    exported = fill(with_marks(CANVAS, "EX"), standing("1", 2), standing("2", 1))
    assert exported.content == with_marks(CANVAS, "EX", "1")


def test_students_missing_on_either_side_are_listed(fill):
    exported = fill(with_marks(CANVAS, "", "4"), standing("1", 2), standing("3", 1))
    assert exported.content == with_marks(CANVAS, "2", "4")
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
    assert fill(with_marks(sheet), standing("1", 2), column=column).content == with_marks(
        sheet, "2"
    )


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
