import pytest

FIRST, SECOND = "2027-03-01 12:00:00.000000 UTC", "2027-03-03 12:00:00.000000 UTC"
FOLDER = "Test One_1_assignsubmission_file/t.ipynb"


def plain(time):
    return f"id,time\n1,{time}"


def worksheet(time, status="Submitted for grading"):
    return (
        "Identifier,Full name,Status,Grade,Last modified (submission),Last modified (grade)\n"
        f"Participant 1,Test One,{status},,{time},-"
    )


def stamp(course):
    return course.files().get("1/trees/timestamp.txt")


@pytest.mark.parametrize(("before", "after"), [(FIRST, SECOND), (SECOND, FIRST), (None, SECOND)])
@pytest.mark.parametrize("file", ["1/t.ipynb", "one_1_7_t.ipynb", FOLDER])
def test_staffs_own_sheet_corrects_a_time(course, file, before, after):
    course.take({file: "a"}, times=before and plain(before))
    imported = course.take({file: "a"}, times=plain(after))
    assert stamp(course) == after
    assert imported.notices == ["These now have the time that the sheet gives: 1."]


@pytest.mark.parametrize(("before", "after"), [(SECOND, FIRST), (None, SECOND)])
def test_a_worksheet_dates_work_that_was_taken_as_later_or_as_on_time(course, before, after):
    course.take({FOLDER: "a"}, times=before and plain(before))
    course.take({FOLDER: "a"}, times=worksheet(after))
    assert stamp(course) == after


@pytest.mark.parametrize(
    ("file", "copy", "sheet"),
    [(FOLDER, FOLDER, worksheet), ("one_1_7_t.ipynb", "one_LATE_1_8_t-1.ipynb", plain)],
)
def test_the_time_of_an_identical_late_copy_never_counts(course, file, copy, sheet):
    course.take({file: "a"}, times=sheet(FIRST))
    for _ in range(2):
        assert "earlier time counts: 1." in course.take({copy: "a"}, times=sheet(SECOND)).notices[0]
        assert stamp(course) == FIRST


def test_ids_in_the_sheet_that_match_nobody_are_listed(course):
    imported = course.take({"1/t.ipynb": "a"}, times=f"{plain(FIRST)}\n01,{FIRST}\n3,")
    assert imported.notices[0].endswith("no work in the download, so it is not used: 01.")


@pytest.mark.parametrize(
    ("new", "new_times", "old", "old_times"),
    [
        ({FOLDER: "new"}, worksheet(SECOND), {FOLDER: "old"}, worksheet(FIRST)),
        ({"one_1_8_t.ipynb": "new"}, None, {"one_1_7_t.ipynb": "old"}, None),
        (
            {"1/t.ipynb": "new", "1/timestamp.txt": SECOND},
            None,
            {"1/t.ipynb": "old", "1/timestamp.txt": FIRST},
            None,
        ),
    ],
)
def test_an_older_download_never_replaces_newer_work(course, new, new_times, old, old_times):
    course.take(new, times=new_times)
    current = course.files()
    for _ in range(2):
        assert "is older than the work already here" in course.take(old, times=old_times).notices[0]
        assert course.files() == current
        attempts = course.files("attempts")
        assert {x: attempts[x] for x in attempts if "ipynb" in x} == {"1/trees/1/t.ipynb": "old"}


def test_an_old_download_is_known_as_such_beside_the_newest_worksheet(course):
    course.take({FOLDER: "old"}, times=worksheet(FIRST))
    course.take({FOLDER: "new"}, times=worksheet(SECOND))
    course.take({FOLDER: "old"}, times=worksheet(SECOND))
    assert (course.files()["1/trees/t.ipynb"], stamp(course)) == ("new", SECOND)


def test_what_zip_collect_dated_keeps_its_time(course):
    course.take({"1/t.ipynb": "a", "1/timestamp.txt": "2027-03-01 12:00:00"})
    assert stamp(course) == FIRST


@pytest.mark.parametrize(
    ("status", "is_draft"),
    [
        ("Draft (not submitted) - 2 hours late", True),
        ("Entwurf (nicht abgegeben)", True),
        ("Submitted for grading - Graded (follow up)", False),
    ],
)
def test_drafts_are_listed(course, status, is_draft):
    notices = course.take({FOLDER: "a"}, times=worksheet(FIRST, status)).notices
    assert notices == ["Drafts that were never submitted, marked like other work: 1."] * is_draft


def test_without_the_worksheet_moodles_drafts_are_warned_of(course):
    assert "includes drafts" in course.take({FOLDER: "a"}).notices[0]


def test_a_copy_that_only_corrects_a_name_keeps_its_time_however_often_it_is_imported(course):
    course.take({"one_1_7_t-1.ipynb": "a"}, times=plain(FIRST))
    for _ in range(2):
        course.take({"one_LATE_1_8_t.ipynb": "a"}, times=plain(SECOND))
        assert stamp(course) == FIRST


@pytest.mark.parametrize(("file", "sheet"), [("1/t.ipynb", plain), (FOLDER, worksheet)])
@pytest.mark.parametrize("history", ["a1 b2 a3 b2", "a1 b2 a3 a1 b2", "a1 a3 b2", "a1 b2 a4 c3"])
def test_work_that_was_handed_in_again_is_as_new_as_its_last_copy(course, file, sheet, history):
    for work, day in history.split():
        imported = course.take({file: work}, times=sheet(f"2027-03-0{day} 10:00"))
    assert course.files()["1/trees/t.ipynb"] == "a"
    assert "is older than the work already here" in imported.notices[0]
    course.take({file: "newest"}, times=sheet("2027-03-05 10:00"))
    assert course.files()["1/trees/t.ipynb"] == "newest"


def test_import_reads_times_in_the_exchanges_zone(course):
    course.write("nbgrader_config.py", 'c.Exchange.timezone = "Asia/Kolkata"')
    indian = "2027-03-03 17:30:00.000000 IST"
    course.take({"1/t.ipynb": "new", "1/timestamp.txt": indian})
    assert stamp(course) == SECOND
    course.write("submitted/1/trees/timestamp.txt", indian)
    course.take({"1/t.ipynb": "old"}, times=plain(FIRST))
    assert course.files()["1/trees/t.ipynb"] == "new"
