import pytest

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
