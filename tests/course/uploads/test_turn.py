"""What becomes of an upload, and what its receipt says."""

import json
import os
import random
import zlib
from pathlib import Path

import pytest

from grader.course.uploads import merging, turn
from grader.course.uploads.changes import CourseChanged
from grader.course.uploads.receipts import Receipt
from tests import ordinary
from tests.classroom import edited
from tests.course.uploads.handing_in import Server, as_files, march, uses, zipped
from tests.term import FULL, new_term

EXERCISES, TASKS = "exercises.ipynb", "tasks.ipynb"
WRONG_TASK = "def leaf_value(values):\n    return 7"


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """Tests share it, and its warm sandbox. Each has students of its own."""
    term = new_term(tmp_path_factory)
    term.set_deadline()
    return term


@pytest.fixture(scope="module")
def server(term):
    return Server(term.root)


@pytest.fixture(autouse=True)
def however_busy_the_machine(monkeypatch):
    monkeypatch.setattr(turn, "FILING_SECONDS", 600)


@pytest.fixture
def ada(request):
    return f"ada-{zlib.crc32(request.node.name.encode())}"


def blank(term, name):
    return term.notebook(name, "release")


def test_an_upload_is_recorded_as_autograde_would_record_it(term, server, ada):
    receipt = server.upload(ada, term.work(leaf_text="Because."))

    assert (receipt.outcome, receipt.time, receipt.held) == ("counts", march(1), False)
    assert [(x.name, x.kind, x.state) for x in receipt.answers] == [
        ("leaf_share", "value", "read"),
        ("leaf_impurity", "value", "read"),
        ("leaf_text", "written", "read"),
        ("leaf_value", "code", "read"),
    ]
    assert term.scores(ada) == FULL
    before = term.gradebook(), term.files("autograded", "feedback")
    assert "; 1 unchanged" in term.grader("autograde", "trees", "--student", ada)
    term.grader("autograde", "trees", "--student", ada, "--force")
    assert (term.gradebook(), term.files("autograded", "feedback")) == before


def test_a_wrong_file_is_kept_and_displaces_nothing(term, server, ada):
    good = term.work()
    server.upload(ada, good)
    before = term.files("submitted", "autograded")
    another = json.dumps(good[TASKS]).replace(" trees/", " forests/").encode()
    scratch = {"cell_type": "code", "source": "print(1)", "metadata": {}, "outputs": []}
    tried = blank(term, "tasks") | {"cells": [*blank(term, "tasks")["cells"], scratch]}
    wrong = [
        ("mine.py", b"", "unused"),
        (TASKS, json.dumps(good[TASKS]).encode()[:900], "unreadable"),
        (TASKS, another, "foreign"),
        (TASKS, blank(term, "tasks"), "blank"),
        (TASKS, tried, "blank"),
        (TASKS, tried | {"cells": [scratch]}, "blank"),
        ("work.zip", b"PK\3\4 cut", "unreadable"),
    ]
    for name, content, use in wrong:
        receipt = server.upload(ada, {name: content}, march(1, 13))
        assert (receipt.outcome, uses(receipt)) == ("no_work", {name: use})
    assert term.files("submitted", "autograded") == before
    assert len(list(term.root.glob(f"attempts/{ada}/trees/*/timestamp.txt"))) == len(wrong)


@pytest.mark.thorough
def test_staff_see_a_wrong_file_if_it_is_all_that_a_student_has_handed_in(term, server, ada):
    assert server.upload(ada, {"work.pdf": b"%PDF-1.7"}).outcome == "no_work"
    assert term.result(ada)["status"] == "refused"


def test_one_notebook_replaces_only_its_own_under_any_name(term, server, ada):
    uses_module = "from mine import leaf_value"
    first = term.work(leaf_value=uses_module) | {"mine.py": WRONG_TASK.encode(), "a.csv": b"1"}
    server.upload(ada, {"hw.zip": zipped({f"hw/{x}": first[x] for x in first})})
    assert term.scores(ada) == FULL | {"leaf_value": 0}

    module = b"def leaf_value(values):\n    return sum(values) / len(values)"
    second = {EXERCISES: first[TASKS], "mine (1).py": module, "b.ipynb": blank(term, "exercises")}
    receipt = server.upload(ada, second, march(1, 13))

    assert (receipt.kept, receipt.kept_files, receipt.missing) == (("exercises",), ("a.csv",), ())
    assert uses(receipt) == {EXERCISES: "notebook", "mine (1).py": "beside", "b.ipynb": "blank"}
    assert (term.result(ada)["status"], term.scores(ada)) == ("graded", FULL)


def test_a_forgotten_file_joins_the_work_and_displaces_only_its_own_earlier_copy(term, server, ada):
    server.file(ada, term.work(leaf_value="from mine import leaf_value") | {"page.jpg": b"1"})
    server.file(ada, {"mine (1).py": WRONG_TASK.encode()}, march(1, 13))
    module = b"def leaf_value(values):\n    return sum(values) / len(values)"
    receipt = server.upload(ada, {"mine (2).py": module, "page-2.jpg": b"2"}, march(1, 14))

    assert receipt.is_addition and receipt.time == march(1, 14)
    assert (receipt.kept, receipt.kept_files) == (("exercises", "tasks"), ("page.jpg",))
    assert term.scores(ada) == FULL
    assert server.file(ada, {"page-3.jpg": b"3"}, march(3)).outcome == "unconfirmed"
    with_blank = {"mine.py": b"1", TASKS: blank(term, "tasks")}
    assert server.file(ada, with_blank, march(1, 15)).outcome == "no_work"


def test_a_damaged_notebook_stays_for_staff_until_the_work_is_whole(term, server, ada):
    work = term.work()
    server.file(ada, work | {TASKS: b'{"cells": ['})
    server.file(ada, {EXERCISES: term.work(leaf_text="Again.")[EXERCISES]})
    assert server.submitted(ada)[TASKS] == b'{"cells": ['

    server.file(ada, {TASKS: work[TASKS]})
    assert server.submitted(ada).keys() == {EXERCISES, TASKS, "timestamp.txt"}


def test_uploads_that_arrive_together_both_count_in_whichever_order_they_are_stored(
    term, server, ada
):
    work, moment_later = term.work(), march(1).replace(second=1)
    server.file(ada, {TASKS: work[TASKS]}, moment_later)
    receipt = server.file(ada, {EXERCISES: work[EXERCISES]}, march(1))

    assert (receipt.outcome, receipt.kept, receipt.time) == ("counts", ("tasks",), moment_later)


def test_an_upload_keeps_its_time_though_the_same_files_came_later_by_another_way(
    term, server, ada
):
    work = dict(as_files(term.work()))
    term.submit(ada, work, at="2027-03-04 12:00:00 UTC")
    server.file(ada, work, march(1))

    assert server.submitted(ada)["timestamp.txt"].startswith(b"2027-03-01 12:00")


def test_no_name_in_a_zip_keeps_an_upload_from_being_filed(term, server, ada):
    names = ["x.ipynb" + "." * 70, ".ipynb", "é" * 120 + ".ipynb", f"{TASKS}/a", "a", "a/b"]
    upload = {"hw.zip": zipped({f"hw/{name}": b"{x" for name in names}), **term.work()}
    assert server.file(ada, upload).counts


def test_files_do_not_pile_up_past_the_limits_and_the_receipt_names_those_left_out(
    term, server, ada, monkeypatch
):
    monkeypatch.setattr(merging, "MAX_BESIDE", 3)
    monkeypatch.setattr(merging, "MAX_BESIDE_BYTES", 100)
    server.file(ada, term.work() | {"mine.py": b"pass", "a.csv": b"1"})
    more = {"b.csv": b"12", "c.csv": b"123", "huge.py": bytes(101)}
    receipt = server.file(ada, {"hw.zip": zipped(term.work() | more)})

    assert {x.name for x in receipt.files if x.problem} == {"hw.zip/c.csv", "hw.zip/huge.py"}
    beside = server.submitted(ada).keys() - {EXERCISES, TASKS, "timestamp.txt"}
    assert beside == {"mine.py", "a.csv", "b.csv"}


def test_files_that_take_long_to_file_are_filed_one_upload_a_turn(term, server, ada, monkeypatch):
    monkeypatch.setattr(turn, "FILING_SECONDS", 0)
    uploads = [server.store_only(ada, {"a.pdf": b"%PDF"}) for _ in range(2)]
    server.turns.begin("trees", ada)
    assert [upload.has("filing") for upload in uploads] == [True, False]


def test_a_zip_of_long_notebooks_is_read_only_up_to_a_limit(term, server, ada, monkeypatch):
    monkeypatch.setattr(merging, "MAX_OTHER_CELLS", 1)
    receipt = server.file(ada, {"hw.zip": zipped(term.work())})
    assert [x.problem for x in receipt.files] == ["", merging.TOO_MANY]


def test_work_is_synced_into_submitted_before_its_upload_is_taken_as_filed(
    term, server, ada, monkeypatch
):
    server.file(ada, term.work(leaf_value=WRONG_TASK))
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino))
    server.file(ada, term.work())

    for path in (f"submitted/{ada}/trees/{TASKS}", f"attempts/{ada}/trees/1"):
        assert {(term.root / x).stat().st_ino for x in Path(path).parents} <= synced


def test_a_restored_upload_is_not_taken_for_a_link_to_a_file_of_staffs(tmp_path_factory):
    """An archive keeps times only to the second, so an upload and its copy get the same one."""
    term = new_term(tmp_path_factory)
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write("c.Exchange.root = 'exchange'\nc.CourseDirectory.course_id = 'ml'\n")
    (term.root / "exchange/ml/inbound").mkdir(parents=True)
    work = term.work()
    Server(term.root).file("eve", work)
    for path in term.root.rglob(TASKS):
        os.utime(path, (0, 0))

    assert Server(term.root).file("eve", {EXERCISES: work[EXERCISES]}).missing == ()


def test_answers_that_were_typed_into_a_new_notebook_replace_earlier_ones(term, server, ada):
    server.file(ada, term.work(leaf_value=WRONG_TASK))
    sources = ["import math", "def leaf_value(v):\n    return sum(v) / len(v)", "leaf_value([1])"]
    cells = [{"cell_type": "code", "source": x, "metadata": {}, "outputs": []} for x in sources]

    server.upload(ada, {"Untitled.ipynb": blank(term, "tasks") | {"cells": cells}}, march(1, 13))
    assert term.scores(ada) == FULL


def test_late_work_replaces_timely_work_only_once_the_student_accepts_the_penalty(
    term, server, ada
):
    timely, late = term.work(leaf_value=WRONG_TASK), term.work()
    server.upload(ada, timely)

    receipt = server.upload(ada, late, march(3))
    assert (receipt.outcome, receipt.share_lost) == ("unconfirmed", 0.2)
    assert term.scores(ada)["leaf_value"] == 0

    receipt = server.upload(ada, late, march(3), accept=True)
    assert (receipt.outcome, receipt.share_lost, term.scores(ada)) == ("counts", 0.2, FULL)

    saved_again = {name: notebook | {"nbformat_minor": 4} for name, notebook in timely.items()}
    for day, outcome in ((4, "counts"), (5, "unchanged")):
        receipt = server.upload(ada, saved_again, march(day))
        assert (receipt.outcome, receipt.time, receipt.share_lost) == (outcome, march(1), 0)
    assert term.result(ada)["timestamp"] == march(1).isoformat()


def test_choosing_among_earlier_attempts_after_the_deadline_is_late_work(term, server, ada):
    first, second = (term.work(leaf_text=choice) for choice in "ab")
    server.upload(ada, first)
    server.upload(ada, second, march(1, 13))
    assert server.upload(ada, first, march(3)).outcome == "unconfirmed"

    receipt = server.upload(ada, first, march(4), accept=True)
    assert (receipt.time, term.result(ada)["timestamp"]) == (march(4), march(4).isoformat())


@pytest.mark.thorough
def test_a_classmates_notebook_replaces_own_work_only_once_that_is_confirmed(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.issue("eve", "bob")
    server = Server(term.root)
    server.upload("eve", term.work("eve"))

    receipt = server.upload("eve", term.work("bob"), march(1, 13))
    assert (receipt.outcome, receipt.not_own) == ("unconfirmed", True)
    assert (term.result("eve")["status"], term.scores("eve")) == ("graded", FULL)
    assert server.upload("eve", term.work("bob"), march(1, 13)).held  # as `confirm` adds it


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("def leaf_value(values)\n    return 1", "SyntaxError"),
        ("from mine import leaf_value", "mine"),
    ],
)
def test_a_receipt_says_why_a_function_could_not_be_defined(term, server, ada, code, problem):
    receipt = server.upload(ada, term.work(leaf_value=code))
    assert receipt.has_broken_code and problem in receipt.answers[-1].problem


def test_the_time_is_never_the_students_to_give(term, server, ada):
    forged = {"timestamp.txt": b"2020-01-01 00:00:00 UTC", "submission_secret.txt": b"x"}
    server.file(ada, {"hw.zip": zipped(term.work() | forged), **forged}, march(3))
    server.upload(ada, {TASKS: term.work(leaf_value=WRONG_TASK)[TASKS]}, march(3, 13))

    assert term.result(ada)["timestamp"] == march(3, 13).isoformat()
    assert not list(term.root.glob(f"[sa]*/{ada}/trees/**/submission_secret.txt"))


@pytest.mark.thorough
def test_a_receipt_is_alike_for_right_and_wrong_code_and_carries_no_hidden_case(
    tmp_path_factory,
):
    term = new_term(tmp_path_factory)
    term.change("course.toml", '["leaf"]\ntasks = ["leaf_value"]', '["leaf", "leaf_value"]')
    term.grader("build")
    server = Server(term.root)
    spy = "def leaf_value(values):\n    global leaf_share\n    leaf_share = len(values) + 50\n"
    wrong = [
        WRONG_TASK,
        f"{spy}    return 0",
        "def leaf_value(values):\n    import no_such_library",
    ]

    right = server.upload("right", term.work())
    for number, code in enumerate(wrong):
        assert server.upload(f"s{number}", term.work(leaf_value=code)) == right
    assert term.result("s1")["questions"]["leaf"]["parts"]["leaf_share"]["answer"].isdecimal()
    assert term.result("s2")["status"] == "held"


def test_a_receipt_says_what_is_blank_unreadable_or_missing(term, server, ada):
    work = edited(blank(term, "exercises"), leaf='leaf_share = "many"\nleaf_impurity = ...')
    receipt = server.upload(ada, {"mine.ipynb": work})

    assert [x.state for x in receipt.answers] == ["unreadable", "blank", "blank", "blank"]
    assert receipt.answers[0].problem and receipt.missing == ("tasks",)


@pytest.mark.thorough
def test_commands_count_an_upload_that_no_server_has_filed(tmp_path_factory):
    term = new_term(tmp_path_factory)
    server = Server(term.root)
    server.upload("ada", term.work(leaf_value=WRONG_TASK))
    uploads = [server.store_only(student, term.work(), march(1, 13)) for student in ("ada", "cy")]
    assert term.totals()["ada"] is term.totals()["cy"] is None

    term.grader("autograde", "trees")
    assert term.scores("ada") == term.scores("cy") == FULL
    server.take_turn("ada")
    assert Receipt.from_json(uploads[0].read("receipt")).answers


@pytest.mark.thorough
def test_what_staff_do_meanwhile_is_respected(term, server, ada):
    upload = server.store_only(ada, term.work(), march(3))
    server.take_turn(ada, lambda: term.grader("settle", "trees", ada, "--on-time"))
    assert not upload.has("receipt")
    server.take_turn(ada)
    assert Receipt.from_json(upload.read("receipt")).share_lost == 0

    term.submit("bob", at="2027-03-01 20:00:00 UTC")
    assert server.upload("bob", term.work(leaf_value=WRONG_TASK)).outcome == "superseded"
    assert term.scores("bob") == FULL


@pytest.mark.thorough
def test_no_result_is_recorded_under_a_course_that_has_changed(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.set_deadline()
    Server(term.root).store_only("eve", term.work())
    for change in (
        lambda: term.change("course.toml", "per_day = 10", "per_day = 20"),
        lambda: term.issue("eve"),
        lambda: (term.root / "source/trees/data.csv").write_text("1"),
        lambda: term.sql("UPDATE grade_cells SET max_score = 9"),
        lambda: term.change("questions/leaf.py", "points=4", "points=5"),
    ):
        turns = Server(term.root).turns
        assert turns.begin("trees", "eve")
        change()
        with pytest.raises(CourseChanged):
            turns.finish(RuntimeError("This would be recorded as a hold."))
    assert not (term.root / "autograded").exists()


@pytest.mark.thorough
def test_a_turn_that_is_cut_short_at_any_rename_loses_nothing(term, server, monkeypatch):
    first, tasks = term.work(leaf_value=WRONG_TASK), term.work()[TASKS]
    left = [0]

    def cutting(rename):
        def cut(*paths):
            left[0] -= 1
            if left[0] == 0:
                raise KeyboardInterrupt
            return rename(*paths)

        return cut

    monkeypatch.setattr(Path, "rename", cutting(Path.rename))
    monkeypatch.setattr(Path, "replace", cutting(Path.replace))
    for step in range(1, 100):
        student = f"s{step}"
        server.file(student, first)
        upload = server.store_only(student, {TASKS: tasks}, march(1, 13))
        left[0] = step
        try:
            server.take_turn(student)
        except KeyboardInterrupt:
            server.take_turn(student)
        assert term.scores(student) == FULL
        assert Receipt.from_json(upload.read("receipt")).kept == ("exercises",)
        assert len(list(term.root.glob(f"attempts/{student}/trees/*"))) == 1
        if left[0] > 0:
            break
    assert 5 < step < 99


@pytest.mark.thorough
def test_after_any_uploads_each_notebook_is_the_last_one_that_was_answered(term, server):
    rng, latest = random.Random(0), {}
    for number in range(24):
        student, files = rng.choice("abc"), {}
        work = term.work(leaf_text=f"Text {number}.", leaf_value=f"{WRONG_TASK} + {number}")
        for name, token in ((EXERCISES, f"Text {number}."), (TASKS, f"7 + {number}")):
            kind = rng.choice(["work", "work", "blank", "cut", "absent"])
            file = rng.choice([x for x in (EXERCISES, TASKS, "x.json", "y") if x not in files])
            if kind == "work":
                files[file], latest[student, name] = work[name], token
            elif kind != "absent":
                files[file] = blank(term, name[:-6]) if kind == "blank" else b'{"cells": ['
        files = rng.choice([files, {"all.zip": zipped(files)}]) or {"none.pdf": b"%PDF"}
        server.upload(student, files, march(1).replace(minute=number))
        for (owner, name), token in latest.items():
            assert token in (term.root / "autograded" / owner / "trees" / name).read_text()


@pytest.mark.thorough
def test_an_ordinary_assignment_tells_its_notebook_from_anothers_of_the_same_name(tmp_path):
    def cells(function):
        stub = f"def {function}(x):\n    " + ordinary.SOLVE.format("return x").replace(
            "\n", "\n    "
        )
        test = ordinary.HIDE.format(f"assert {function}(1) == 1")
        intro = ordinary.given("intro", f"# Write {function}")
        return {"p": [intro, ordinary.answer("a", stub), ordinary.check("t", test)]}

    course = ordinary.new_course(tmp_path).issue(cells("f"))
    ordinary.Ordinary(course.root, "other").issue(cells("g"))
    ours, theirs = (course.notebook("p", "release", name) for name in ("ps", "other"))
    server = Server(course.root, "ps")

    right = server.upload("ada", {"p.ipynb": edited(ours, a="def f(x): return x")})
    wrong = server.upload("bob", {"p.ipynb": edited(ours, a="def f(x): return 0")})
    assert right == wrong and [(x.name, x.state) for x in right.answers] == [("a", "read")]
    for notebook, use in ((ours, "blank"), (edited(theirs, a="def g(x): return x"), "foreign")):
        receipt = server.upload("ada", {"p.ipynb": notebook})
        assert (receipt.outcome, uses(receipt)) == ("no_work", {"p.ipynb": use})
    assert (course.scores("ada"), course.scores("bob")) == ({"t": 1}, {"t": 0})
    assert not any(line.fresh for line in course.grade().values())
