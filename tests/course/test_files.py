"""A submission's files: renamed, ignored, odd or huge, they never cost anybody else a mark."""

import errno
import json
import os
import resource
import shutil
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from grader import files
from grader.course import intake
from grader.course.feedback import FeedbackPages
from grader.errors import GraderError
from grader.grading import assess
from grader.lms.downloads import import_download
from grader.store.folder import Course
from grader.store.results import ResultStore
from grader.submissions import gathering, reading
from grader.submissions.gathering import MAX_FILE, MAX_FILES, MAX_TOTAL, MB, gather
from tests.classroom import BIN
from tests.ordinary import SOLVE, Ordinary, answer, check, new_course
from tests.submissions.damage import own, zipped

RIGHT = {"f": "def f(): return 1"}
IMPORTS = {"f": "from helpers import f"}
HELPERS = "def f(): return 1"
IGNORED = [".git", ".venv", "node_modules", "__MACOSX", ".ipynb_checkpoints"]


@pytest.fixture(scope="module")
def issued(tmp_path_factory):
    cells = [answer("f", SOLVE.format(HELPERS)), check("t", "assert f() == 1")]
    return new_course(tmp_path_factory.mktemp("files")).issue({"hw": cells})


@pytest.fixture
def course(issued, tmp_path):
    return Ordinary(shutil.copytree(issued.root, tmp_path / "course"))


def marks(outcomes):
    return {student: (x.status, x.score) for student, x in outcomes.items()}


def take(course, download):
    (path := course.root / "download.zip").write_bytes(zipped(download))
    return import_download(Course(course.root), "ps", path)


def right_notebook(course, answers=RIGHT):
    course.submit("draft", answers)
    notebook = (course.path("submitted", "draft") / "hw.ipynb").read_bytes()
    shutil.rmtree(course.path("submitted", "draft").parent)
    return notebook


def test_a_module_under_a_copys_name_earns_full_marks_and_two_are_never_guessed(course):
    two = {"helpers-1.py": "def f(): return 0", "helpers-2.py": HELPERS}
    course.submit("canvas", IMPORTS, beside={"helpers-1.py": HELPERS})
    course.submit("two", IMPORTS, beside=two)
    course.submit("unneeded", {"f": f"{HELPERS}  # was in helpers.py"}, beside=two)
    full = ("graded", 1)
    assert marks(course.grade()) == {"canvas": full, "two": ("held", 0), "unneeded": full}
    assert course.result("canvas")["notices"] == ["helpers-1.py was taken to be helpers.py."]
    assert "helpers-1.py, helpers-2.py" in " ".join(course.result("two")["notices"])
    ResultStore(Course(course.root), "ps").settle("two", {"files": ["helpers-2.py"]})
    assert marks(course.grade())["two"] == full


def test_a_resubmission_that_only_corrects_a_name_is_imported_and_graded(course):
    notebook = right_notebook(course, IMPORTS)
    take(course, {"one_1_7_hw.ipynb": notebook, "one_1_8_helper.py": HELPERS})
    assert marks(course.grade())["1"] != ("graded", 1)
    again = {"one_1_9_hw-1.ipynb": notebook, "one_1_10_helpers.py": HELPERS}
    assert take(course, again).updated == ["1"]
    assert marks(course.grade()) == {"1": ("graded", 1)}


def test_a_late_copy_that_canvas_renamed_keeps_the_early_time(course):
    take(course, {"one_1_7_hw.ipynb": "a", "one_1_8_helpers.py": "b"})
    take(course, {"one_LATE_1_9_hw-1.ipynb": "a", "one_LATE_1_10_helpers-1.py": "b"})
    names = {path.name for path in course.path("submitted", "1").iterdir()}
    assert names == {"hw-1.ipynb", "helpers-1.py"}


def test_a_zip_with_5100_entries_under_git_is_graded(course):
    work = {f"hw/.git/{n}": "" for n in range(5_100)} | {"hw/hw.ipynb": right_notebook(course)}
    take(course, {"one_1_7_work.zip": zipped(work)})
    assert marks(course.grade()) == {"1": ("graded", 1)}
    assert course.result("1")["notices"] == ["work.zip/hw/hw.ipynb was taken to be hw.ipynb."]


@pytest.mark.parametrize("ignored", IGNORED)
def test_ignored_files_count_towards_no_limit(tmp_path, monkeypatch, ignored):
    for limit in ("MAX_FILE", "MAX_TOTAL", "MAX_FILES"):
        monkeypatch.setattr(gathering, limit, 10)
    work = {f"a/{ignored}/{n}": "x" * 20 for n in range(20)} | {"a/hw.ipynb": "work"}
    for name, text in work.items():
        files.write(tmp_path / name, text)
    files.write(tmp_path / "b.zip", zipped(work))
    bundle = gather(tmp_path)
    assert bundle.files == {"a/hw.ipynb": b"work", "b.zip/a/hw.ipynb": b"work"}
    assert bundle.left_out == {}


def test_ignored_files_count_towards_no_limit_of_a_download(course, monkeypatch):
    monkeypatch.setattr("grader.lms.archives.MAX_ENTRIES", 1)
    work = {f"a/{name}/x": "" for name in IGNORED} | {"a/hw.ipynb": "work"}
    assert take(course, work).new == ["a"]


@pytest.mark.thorough
def test_names_that_are_not_utf8_do_not_stop_an_import(course):
    latin, download = os.fsdecode(b"caf\xe9"), course.root / "download"
    for name in (f"{latin}_5_assignsubmission_file/{latin}.ipynb", f"{latin}.txt"):
        files.write(download / name, right_notebook(course))
    assert "1 new" in course.run("grader", "import", "ps", download).stdout
    assert marks(course.grade()) == {"5": ("graded", 1)}


def test_a_moodle_student_whose_first_name_is_a_dot_is_not_ignored(course):
    assert take(course, {". Sari_5_assignsubmission_file/hw.ipynb": "work"}).new == ["5"]


def test_odd_files_and_folders_cost_only_their_own_submission(course):
    latin = os.fsdecode(b"caf\xe9")
    for student in ("names", "special", latin, "results", "feedback", "x" * 255):
        course.submit(student, RIGHT)
    for name in (f"{latin}.csv", f"{latin}/a.py", "n" * 255):
        (path := course.path("submitted", "names") / name).parent.mkdir(exist_ok=True)
        path.touch()
    os.mkfifo(course.path("submitted", "special") / "pipe.ipynb")
    (course.path("submitted", "special") / "loop").symlink_to("loop")
    (course.root / "submitted/loop").symlink_to("loop")
    files.write(course.root / "submitted/file/ps", "")
    files.write(course.root / "autograded/results", "in the way")
    files.write(course.root / "feedback/feedback", "in the way")

    outcomes = course.grade()
    assert marks(outcomes) == (
        dict.fromkeys(["names", "special", r"caf\xe9", "x" * 255], ("graded", 1))
        | dict.fromkeys(["loop", "file"], ("refused", 0))
        | dict.fromkeys(["results", "feedback"], ("held", 0))
    )
    assert "autograded/results" in outcomes["results"].notices[0]
    assert "feedback/feedback" in outcomes["feedback"].notices[0]
    exported = {x.result["student"]: x for x in ResultStore(Course(course.root), "ps").everybody()}
    assert {k: x.result["status"] for k, x in exported.items()} == {
        student: x.status for student, x in outcomes.items()
    } | {"results": "needs autograding"}


@pytest.mark.parametrize(
    ("module", "step"), [(intake, "find_notebooks"), (assess, "assess"), (FeedbackPages, "page")]
)
def test_an_error_at_any_step_holds_one_submission_until_the_next_run(
    course, monkeypatch, module, step
):
    for student in "abc":
        course.submit(student, {"f": f"{HELPERS}  # by {student}"})
    course.grade()
    real = getattr(module, step)

    def failing(*args):
        if "# by b" in repr(args) or "'student': 'b'" in repr(args):
            raise MemoryError
        return real(*args)

    with monkeypatch.context() as patch:
        patch.setattr(module, step, failing)
        outcomes = course.grade(force=True)
    assert marks(outcomes) == {"a": ("graded", 1), "b": ("held", 0), "c": ("graded", 1)}
    assert "out of memory" in outcomes["b"].notices[0]
    assert course.scores("b") == {"t": None}
    assert marks(course.grade())["b"] == ("graded", 1)


def test_a_full_disk_stops_the_run_and_names_the_folder(course, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    course.submit("a", RIGHT)
    monkeypatch.setattr(FeedbackPages, "write", full)
    with pytest.raises(GraderError, match=f"{course.root}/feedback: No space left"):
        course.grade()


@pytest.mark.thorough
def test_a_worker_that_is_killed_costs_one_submission(course):
    kill = "import os, psutil; os.kill(psutil.Process().parent().ppid(), 9)"
    for student in "abcd":
        course.submit(student, {"f": kill} if student == "b" else RIGHT)
    outcomes = course.grade(jobs=1, confine=False)
    assert marks(outcomes) == dict.fromkeys("acd", ("graded", 1)) | {"b": ("held", 0)}
    assert "worker was killed" in outcomes["b"].notices[0]


def submit_large_data(course, student):
    code = "import os\ndef f(): return os.path.getsize('a.bin') // os.path.getsize('b.bin')"
    course.submit(student, {"f": code})
    for name in ("a.bin", "b.bin"):
        with (course.path("submitted", student) / name).open("wb") as file:
            file.truncate(127 * MB)


def submit_at_every_limit(course, student):
    """One emoji makes Python hold all of a text at four bytes a character."""
    notebook = json.loads(right_notebook(course))
    cells = notebook["cells"]
    cells += [own("text " * (reading.MAX_TEXT // 5 - 1_000), "markdown")]
    cells += [own("#" + "x" * (reading.MAX_CODE - 20_000))]
    cells += [own("1", "markdown") for _ in range(reading.MAX_CELLS - len(cells))]
    notebook["metadata"] |= {"parts": [[]] * (reading.MAX_BRACKETS * 3 // 4), "output": "🙂"}
    text = json.dumps(notebook, ensure_ascii=False).encode()
    text = text.replace("🙂".encode(), "🙂".encode() + b"x" * (MAX_FILE - len(text)))
    folder = course.path("submitted", student)
    files.write(folder / "hw.ipynb", text)
    for n in range(MAX_FILES - 1):
        with (folder / f"{n}.bin").open("wb") as file:
            file.truncate((MAX_TOTAL - MAX_FILE) // MAX_FILES)


def peak_memory(course, cap):
    """Run the command, and return the most resident memory that all its processes had at once."""
    command = [BIN / "grader", "autograde", "ps", "--jobs", "4"]
    process, peak = subprocess.Popen(command, cwd=course.root), 0
    resource.prlimit(process.pid, resource.RLIMIT_AS, (cap, cap))
    while process.poll() is None:
        with suppress(psutil.Error):
            top = psutil.Process(process.pid)
            family = [top, *top.children(recursive=True)]
            peak = max(peak, sum(x.memory_info().rss for x in family))
        time.sleep(0.05)
    assert process.returncode == 0
    return peak


@pytest.mark.thorough
def test_a_class_at_every_size_limit_is_graded_in_2_gb(course):
    for student in "abde":
        submit_large_data(course, student)
    submit_at_every_limit(course, "c")
    peak = peak_memory(course, cap := 2 * 10**9)
    print(f"Peak: {peak // MB} MB")
    assert peak < cap
    for student in "abcde":
        result = course.result(student)
        assert (result["status"], course.scores(student)) == ("graded", {"t": 1}), result["notices"]
