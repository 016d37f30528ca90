import pytest

from grader.errors import GraderError

LAYOUTS = {
    "canvas": ["de_la_one_1_901_my_1_2.ipynb", "тестdva_2_902_tasks.ipynb"],
    "moodle": [
        "Test One_1_assignsubmission_file/my_1_2.ipynb",
        "Тест Два_2_assignsubmission_file/tasks.ipynb",
    ],
    "moodle with an underscore": [
        "Test One_1_assignsubmission_file_/my_1_2.ipynb",
        "Тест Два_2_assignsubmission_file_/tasks.ipynb",
    ],
    "moodle flat": [
        "Test One_1_assignsubmission_file_my_1_2.ipynb",
        "Тест Два_2_assignsubmission_file_tasks.ipynb",
    ],
    "folders": ["1/my_1_2.ipynb", "2/tasks.ipynb"],
    "nbgrader": ["1/trees/my_1_2.ipynb", "2/trees/tasks.ipynb"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("form", ["zip", "folder"])
@pytest.mark.parametrize("wrapping", ["", "week 1/"])
def test_every_layout_gives_each_student_their_files_under_their_own_names(
    course, layout, form, wrapping
):
    files = {wrapping + name: text for name, text in zip(LAYOUTS[layout], "ab", strict=True)}
    files |= {"__MACOSX/._x.ipynb": "", ".DS_Store": ""}
    assert course.take(getattr(course, form)(files)).new == ["1", "2"]
    assert course.files() == {"1/trees/my_1_2.ipynb": "a", "2/trees/tasks.ipynb": "b"}


@pytest.mark.parametrize("pattern", ["{}/tasks.ipynb", "{}.ipynb", "download/{}.IPYNB", "{}.zip"])
def test_plain_ids_are_taken_literally(course, pattern):
    ids = {"Иванов", "o'neil", "a+b", "007", "123 (abc)", "a.b", "a_2027_03_b"}
    assert set(course.take({pattern.format(each): "" for each in ids}).new) == ids


@pytest.mark.parametrize("path", ["a/tasks.ipynb", "a/trees/tasks.ipynb", "a/work/tasks.ipynb"])
def test_a_single_student_is_not_taken_for_a_folder_around_the_class(course, path):
    assert course.take({path: ""}).new == ["a"]


def test_moodle_gives_names_and_keeps_subfolders(course):
    imported = course.take({"Test One_1_assignsubmission_file/data/x.csv": "a"})
    assert (imported.names, course.files()) == ({"1": "Test One"}, {"1/trees/data/x.csv": "a"})


def test_canvas_anonymous_and_text_submissions_have_an_owner(course):
    course.take({"anon_aB3dE_9_1_tasks.ipynb": "a", "one_1_text.html": "b"})
    assert course.files() == {"anon_aB3dE/trees/1_tasks.ipynb": "a", "1/trees/text.html": "b"}


def test_files_that_nobody_owns_are_listed(course):
    imported = course.take({"a.ipynb": "", "a.pdf": "", "notes\x1b.txt": ""})
    assert set(course.files()) == {"a/trees/a.ipynb", "a/trees/a.pdf"}
    assert imported.notices[-1] == r"No student's, so not imported: 'notes\x1b.txt'."


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("laba_1_501_9001_x.ipynb", "x.ipynb"),
        ("laba_1_LATE_501_9001_2_x.ipynb", "2_x.ipynb"),
        ("laba_1_501_text.html", "text.html"),
        ("12_501_9001_x.ipynb", "x.ipynb"),
        ("one_501_9001_1_x.ipynb", "1_x.ipynb"),
        ("one_501_9001_20270301_x.ipynb", "20270301_x.ipynb"),
        ("one_501_9001_question_2_3_x.ipynb", "question_2_3_x.ipynb"),
        ("one_test501_question_777_9001_x.ipynb", "x.ipynb"),
        ("_501_question_777_9001_1_2_x.ipynb", "1_2_x.ipynb"),
    ],
)
def test_canvas_files_go_to_the_user_whatever_numbers_their_names_hold(course, name, file):
    assert course.take({name: "a"}).new == ["501"]
    assert course.files()[f"501/trees/{file}"] == "a"


@pytest.mark.parametrize(
    ("name", "student"), [("one_42_901_2027_x.ipynb", "42"), ("cs_101_501_9001_x.ipynb", "501")]
)
def test_a_class_list_decides_between_two_readings_of_a_canvas_name(course, name, student):
    imported = course.take({name: ""}, times=f"id,time\n{student},")
    assert (imported.new, imported.notices) == ([student], [])


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("laba_1_501_9001_x.ipynb", "1"),
        ("laba_101_501_9001_x.ipynb", "101"),
        ("team_2027_501_9001_x.ipynb", "2027"),
        ("one_501_9001_20270301_x.ipynb", "9001"),
        ("one_501_9001_2027_x.ipynb", "9001"),
    ],
)
def test_without_a_class_list_the_other_reading_is_named(course, name, other):
    imported = course.take({name: ""})
    assert imported.new == ["501"]
    assert f"could also mean user {other}." in imported.notices[0]


def test_a_quiz_has_no_late_flag_so_its_work_is_undated(course):
    assert course.take({"one501_question_7_9_x.ipynb": ""}, on_time=False).undated == ["501"]


@pytest.mark.parametrize("wrapping", ["", "trees/"])
@pytest.mark.parametrize("tasks", ["tasks.ipynb", "Tasks (1).ipynb"])
def test_one_students_notebooks_are_not_taken_for_students(course, wrapping, tasks):
    with pytest.raises(GraderError, match="one student's notebooks"):
        course.take({wrapping + name: "" for name in ("exercises.ipynb", tasks, "data/x.csv")})
    assert course.files() == {}


def test_a_zipped_folder_of_one_student_is_theirs(course):
    work = {"download/exercises.ipynb": "", "download/tasks.ipynb": ""}
    assert course.take(work).new == ["download"]


def test_a_handout_beside_the_class_is_nobodys(course):
    imported = course.take({"a.ipynb": "", "tasks.ipynb": ""})
    assert imported.new == ["a"] and imported.notices[0].endswith("'tasks.ipynb'.")
