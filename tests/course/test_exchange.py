"""nbgrader's exchange, with our plug-ins."""

import contextlib
import csv
import os
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from dateutil import tz

from grader.notebooks.cells import dumps
from grader.store.clock import Clock
from tests.term import FULL, new_term

pytestmark = pytest.mark.thorough  # each of nbgrader's commands takes seconds

STUDENTS = ("s1", "s2", "copier")


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def configure(term, *lines):
    with (term.root / "nbgrader_config.py").open("a") as config:
        print(*lines, sep="\n", file=config)


def use_exchange(term):
    (exchange := term.root.with_name("exchange")).mkdir()
    configure(term, f"c.Exchange.root = {str(exchange)!r}")


def home_of(term, student):
    home = term.root.with_name(student)
    if not home.exists():
        home.mkdir()
        shutil.copy(term.root / "variants/personal_exchange.py", home)
        (home / "nbgrader_config.py").write_text(
            'c.CourseDirectory.course_id = "course"\n'
            f"c.CourseDirectory.student_id = {student!r}\n"
            f"c.Exchange.root = {str(term.root.with_name('exchange'))!r}\n"
            f"c.Exchange.cache = {str(home / 'cache')!r}\n"
            'c.ExchangeFactory.fetch_assignment = "personal_exchange.Fetch"\n'
        )
    return home


@pytest.fixture(scope="module")
def round_trip(tmp_path_factory, nbgrader):
    term = new_term(tmp_path_factory)
    use_exchange(term)
    (term.root / "source/trees/data.csv").write_text("x\n1\n")
    term.grader("build")
    term.issue(*STUDENTS)
    nbgrader(term.root, "release_assignment", "trees")
    term.fetched = {}
    for student in STUDENTS:
        home = home_of(term, student)
        nbgrader(home, "fetch_assignment", "trees", student=True)
        term.fetched[student] = {x.name: x.read_bytes() for x in (home / "trees").iterdir()}
        for name, solved in term.work(student.replace("copier", "s1")).items():
            (home / "trees" / name).write_text(dumps(solved))
        nbgrader(home, "submit", "trees", student=True)
    nbgrader(term.root, "collect", "trees")
    term.grader("autograde", "trees")
    term.mark("s1", 3, "A fair try.")
    nbgrader(term.root, "generate_feedback", "trees", "--force")
    nbgrader(term.root, "release_feedback", "trees")
    for student in ("s1", "copier"):
        nbgrader(home_of(term, student), "fetch_feedback", "trees", student=True)
    return term


def test_each_student_fetches_their_own_version_and_the_data(round_trip):
    for student in STUDENTS:
        own = {Path(k).name: v for k, v in round_trip.files(f"variants/trees/{student}").items()}
        assert round_trip.fetched[student] == own | {"data.csv": b"x\n1\n"}
    assert len({x["exercises.ipynb"] for x in round_trip.fetched.values()}) == 3


def test_own_work_is_graded_and_a_classmates_is_held(round_trip):
    assert round_trip.scores("s1") == round_trip.scores("s2") == FULL
    held = round_trip.result("copier")
    assert held["status"] == "held"
    assert "exercises.ipynb carries the variant issued to s1." in held["notices"]
    assert any("and 5 under the one it carries" in notice for notice in held["notices"])


def test_students_fetch_our_feedback_page(round_trip):
    [page] = home_of(round_trip, "s1").glob("trees/feedback/*/exercises.html")
    assert "A fair try." in page.read_text()
    round_trip.grader("feedback", "trees")
    assert page.read_text() == round_trip.page("s1", "exercises")


def test_a_held_students_feedback_names_no_classmate(round_trip):
    [page] = home_of(round_trip, "copier").glob("trees/feedback/*/exercises.html")
    assert "Staff are looking" in page.read_text()
    assert not any(b"issued to" in data for data in round_trip.files("feedback").values())


def test_nbgrader_exports_the_same_total(round_trip, nbgrader):
    nbgrader(round_trip.root, "export")
    with (round_trip.root / "grades.csv").open() as sheet:
        rows = {x["student_id"]: (x["score"], x["max_score"]) for x in csv.DictReader(sheet)}
    assert rows["s1"] == ("8.0", "9.0")
    assert round_trip.totals()["s1"] == 8


def test_a_late_enrolment_can_fetch_once_issued_and_released(round_trip, nbgrader):
    home = home_of(round_trip, "newcomer")
    log = nbgrader(home, "fetch_assignment", "trees", student=True, fails=True)
    assert "No variant was issued to newcomer" in log
    round_trip.issue("newcomer")
    nbgrader(round_trip.root, "release_assignment", "trees", "--force")
    nbgrader(home, "fetch_assignment", "trees", student=True)
    own = round_trip.root / "variants/trees/newcomer/exercises.ipynb"
    assert (home / "trees/exercises.ipynb").read_bytes() == own.read_bytes()


def test_a_release_never_falls_back_on_the_shared_version(term, nbgrader):
    use_exchange(term)
    term.issue("s1")
    shutil.rmtree(term.root / "variants")  # as in a fresh clone
    assert "grader build trees" in nbgrader(term.root, "release_assignment", "trees", fails=True)
    assert not list(term.root.with_name("exchange").rglob("*.ipynb"))


def test_the_assignment_list_tells_a_student_who_is_not_on_the_roster(round_trip, monkeypatch):
    from nbgrader.server_extensions.assignment_list.handlers import AssignmentList

    home = home_of(round_trip, "visitor")
    monkeypatch.syspath_prepend(home)
    manager = AssignmentList()
    manager.root_dir = str(home)
    with contextlib.chdir(home):
        manager.fetch_assignment("course", "trees")  # its handler drops the answer, and lists
        [shown] = manager.list_assignments("course")["value"]
    [notebook] = shown["notebooks"]
    assert "not on the roster" in notebook["notebook_id"]
    assert "No variant was issued to visitor" in (home / notebook["path"]).read_text()


def test_imported_work_keeps_back_nobodys_feedback(term, nbgrader):
    use_exchange(term)
    for student in ("a", "imported", "z"):
        term.submit(student, at="2027-03-01 12:00:00.000000 UTC")
    for student in ("a", "z"):
        term.hand_in(student, f"{student}'s secret", "submission_secret.txt")
    term.grade()
    for page in term.root.glob("feedback/*/trees/*.html"):
        page.chmod(0o600)  # as under a strict umask
    assert "feedback/imported/trees yourself" in nbgrader(term.root, "release_feedback", "trees")
    released = list(term.root.with_name("exchange").glob("course/feedback/*"))
    pages = [term.page(x, name) for x in "az" for name in ("exercises", "tasks")]
    assert sorted(x.read_text() for x in released) == sorted(pages)
    assert {x.stat().st_mode & 0o777 for x in released} == {0o644}


def inbound(term, student, stamp="2027-03-01 12:00:00.000000 UTC"):
    """Where `nbgrader submit` would put this attempt."""
    folder = term.root.with_name("exchange") / "course/inbound"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{student}+trees+{stamp}+random"


def put_in(term, student, stamp="2027-03-01 12:00:00.000000 UTC", **answers):
    (folder := inbound(term, student, stamp)).mkdir()
    for name, notebook in term.work(**answers).items():
        (folder / name).write_text(dumps(notebook))
    (folder / "timestamp.txt").write_text(stamp)
    return folder


def put_in_links(term):
    use_exchange(term)
    solutions = term.root / "solutions/trees"
    put_in(term, "honest")
    inbound(term, "whole").symlink_to(solutions)
    for student, place in (("files", "."), ("nested", "work")):
        (inbound(term, student) / place).mkdir(parents=True)
        for path in solutions.iterdir():
            (inbound(term, student) / place / path.name).symlink_to(path)
    inbound(term, "folder").mkdir()
    (inbound(term, "folder") / "work").symlink_to(solutions)
    return dict.fromkeys(("whole", "files", "nested", "folder"), "refused") | {"honest": "graded"}


def statuses(term):
    return {student: outcome.status for student, outcome in term.grade().items()}


def test_collect_follows_no_link(term, nbgrader):
    expected = put_in_links(term)
    os.mkfifo(inbound(term, "honest") / "pipe")
    assert "./tasks.ipynb is a link" in nbgrader(term.root, "collect", "trees")
    assert {x.parts[-3] for x in term.root.glob("submitted/**/*.ipynb")} == {"honest"}
    assert statuses(term) == expected
    assert term.scores("honest") == FULL


@pytest.mark.parametrize(
    "afterwards",
    ["the links are removed", "it is built again"],
)
def test_what_a_stock_collect_made_of_a_link_earns_nothing(term, nbgrader, afterwards):
    expected = put_in_links(term)
    term.change("nbgrader_config.py", "c.ExchangeFactory.collect", "# ")
    nbgrader(term.root, "collect", "trees")
    assert (term.root / "submitted/whole/trees/tasks.ipynb").is_file()
    if afterwards == "the links are removed":
        shutil.rmtree(inbound(term, "").parent)
        inbound(term, "")
    else:
        term.grader("build")
    assert statuses(term) == expected
    assert "was a link in the exchange" in " ".join(term.result("files")["notices"])


ZONES = ["America/New_York", "EST", "Europe/Moscow", "Asia/Kolkata", "Europe/Dublin", "UTC+3"]
ZONES += ["Asia/Jerusalem", "Asia/Shanghai", "Europe/Istanbul", "Asia/Kathmandu"]
FORMATS = [Clock().timestamp_format, "%Y-%m-%d %H:%M:%S %z", "%d.%m.%Y %H:%M:%S %Z"]


@pytest.mark.parametrize("zone", ZONES)
def test_a_time_is_read_as_the_moment_at_which_submit_wrote_it(zone):
    clocks_go_back = [datetime(2027, 10, 30, 22, tzinfo=UTC), datetime(2027, 11, 7, 4, tzinfo=UTC)]
    for start in (*clocks_go_back, datetime(2027, 3, 1, tzinfo=UTC)):
        for moment in (start + timedelta(minutes=50 * n) for n in range(6)):
            for form in FORMATS:
                stamp = moment.astimezone(tz.gettz(zone)).strftime(form)
                assert Clock(zone, form).read(stamp) == moment, stamp


def test_an_imported_time_is_not_read_in_the_exchanges_zone():
    assert Clock("UTC+3").read("2027-03-01 12:00:00.000000 UTC", submitted=False) is None
    assert Clock("EST", "%Y-%m-%d %H:%M").read("2027-03-01 12:00", submitted=False) is None


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Europe/Istanbul"])  # IST and +03
def test_work_is_dated_by_the_exchanges_zone(term, nbgrader, zone):
    use_exchange(term)
    configure(term, f"c.Exchange.timezone = {zone!r}", "c.Exchange.cache = 'cache'")
    inbound(term, "")
    shutil.copytree(term.root / "release", term.root.with_name("exchange") / "course/outbound")
    shutil.copytree(term.root / "release/trees", term.root / "trees")
    before = datetime.now(UTC)
    nbgrader(term.root, "submit", "trees", "--student", "s1")
    nbgrader(term.root, "collect", "trees")
    assert statuses(term) == {"s1": "graded"}
    assert before < datetime.fromisoformat(term.result("s1")["timestamp"]) < datetime.now(UTC)


def test_collect_knows_which_attempt_came_before_the_deadline(term, nbgrader):
    use_exchange(term)
    configure(term, "c.Exchange.timezone = 'Europe/Moscow'")
    term.set_deadline()  # 01:59 in Moscow
    term.grader("build")
    stamps = [f"2027-03-{x}:00.000000 MSK" for x in ("01 12:00", "02 01:30", "02 02:30")]
    for stamp in stamps:
        put_in(term, "s1", stamp)
    collected = term.root / "submitted/s1/trees/timestamp.txt"
    nbgrader(term.root, "collect", "trees", "--before-duedate")
    assert collected.read_text() == stamps[1]
    nbgrader(term.root, "collect", "trees", "--update")
    assert collected.read_text() == stamps[2]


def test_setting_the_exchanges_zone_frees_work_that_was_held_for_it(term):
    term.submit("s1", at="2027-03-01 12:00:00.000000 EST\n")
    assert statuses(term) == {"s1": "held"}
    configure(term, "c.Exchange.timezone = 'America/New_York'")
    assert statuses(term) == {"s1": "graded"}
    assert term.result("s1")["timestamp"] == "2027-03-01T17:00:00+00:00"


SITE = """\
from nbgrader.exchange import abc, default

for action, base in dict(
    release_assignment={kind}.ExchangeReleaseAssignment,
    fetch_assignment={kind}.ExchangeFetchAssignment,
    collect={kind}.ExchangeCollect,
    release_feedback={kind}.ExchangeReleaseFeedback,
).items():

    class Site(base):
        def start(self, action=action):
            self.log.warning("The site's " + action)
            if isinstance(self, default.Exchange):
                super().start()

    c.ExchangeFactory[action] = Site
"""


def use_sites_exchange(term, kind):
    config = term.root / "nbgrader_config.py"
    config.write_text(SITE.format(kind=kind) + config.read_text())


@pytest.mark.parametrize("where", ["for the site", "above our lines"])
def test_a_sites_own_exchange_is_used(term, tmp_path, monkeypatch, where):
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeFactory

    from grader.store.folder import Course

    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    monkeypatch.chdir(term.root)
    if where == "for the site":
        (tmp_path / "nbgrader_config.py").write_text(SITE.format(kind="abc"))
    else:
        use_sites_exchange(term, "abc")
    factory = ExchangeFactory(config=Course(term.root).config)
    for action in ("ReleaseAssignment", "FetchAssignment", "Collect", "ReleaseFeedback"):
        made = getattr(factory, action)(coursedir=CourseDirectory(assignment_id="trees"))
        assert type(made).__name__ == "Site"
        made.start()


def test_a_sites_exchange_never_hands_out_the_shared_version_for_a_students_own(term, nbgrader):
    use_sites_exchange(term, "abc")
    assert "The site's release_assignment" in nbgrader(term.root, "release_assignment", "trees")
    term.issue("s1")
    log = nbgrader(term.root, "release_assignment", "trees", fails=True)
    assert "variants/trees by other means" in log
    assert "The site's release_assignment" not in log


def test_a_sites_change_to_the_folder_exchange_works_together_with_ours(term, nbgrader):
    put_in_links(term)
    use_sites_exchange(term, "default")
    assert "The site's collect" in nbgrader(term.root, "collect", "trees")
    assert {x.parts[-3] for x in term.root.glob("submitted/**/*.ipynb")} == {"honest"}
