"""A round trip through the exchange between system accounts, set up as docs/exchange.md says."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from grader.notebooks.cells import dumps
from tests.term import FULL, Term, new_term

pytestmark = pytest.mark.thorough

STAFF, STUDENTS = ("teacher", "assistant"), ("ada", "bob")
IDS = {name: 61001 + n for n, name in enumerate((*STAFF, *STUDENTS))}
GROUP = 61000
UNSHARE = ["unshare", "--mount", "--propagation", "private"]


def give(folder, account):
    for path in (folder, *folder.rglob("*")):
        os.chown(path, IDS[account], IDS[account])


@pytest.fixture(scope="module")
def site():
    """Not under pytest's folders, which only their owner can enter."""
    if sys.platform != "linux" or os.geteuid() or not shutil.which("unshare"):
        pytest.skip("other accounts need Linux, root and `unshare`")
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no private mount namespace")
    mask = os.umask(0o022)  # opening a shared course changes it too
    with tempfile.TemporaryDirectory() as name:
        (site := Path(name)).chmod(0o755)
        users = [f"{x}:x:{n}:{n}::{site / x}:/bin/sh" for x, n in IDS.items()]
        groups = [f"{x}:x:{n}:" for x, n in IDS.items()] + [f"team:x:{GROUP}:{','.join(STAFF)}"]
        for file, lines in (("passwd", users), ("group", groups)):
            (site / file).write_text("\n".join([*lines, Path("/etc", file).read_text()]))
        for account in IDS:
            (site / account).mkdir(0o700)
            give(site / account, account)
        for folder, mode in (("exchange", 0o1777), ("exchange/course", 0o2775)):
            (site / folder).mkdir()
            os.chown(site / folder, 0, GROUP)
            (site / folder).chmod(mode)
        yield site
    os.umask(mask)


@pytest.fixture(scope="module")
def run(site):
    command = [*UNSHARE, sys.executable, "-P", Path(__file__).with_name("accounts.py"), site]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as one:

        def run(account, *words, fails=False):
            folder = site / ("course" if account in STAFF else account)
            print(
                json.dumps([account, str(folder), [*map(str, words)]]), file=one.stdin, flush=True
            )
            status, log = json.loads(one.stdout.readline())
            assert bool(status) == fails, log
            return log

        yield run


@pytest.fixture(scope="module")
def term(site, run, tmp_path_factory):
    """The teacher made the course alone. Then the two take turns, each redoing the other's step."""
    term = Term(shutil.copytree(new_term(tmp_path_factory).root, site / "course"))
    exchange = f"c.Exchange.root = {str(site / 'exchange')!r}\n"
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write(exchange + "c.CourseDirectory.groupshared = True\n")
    (term.root / "roster.csv").write_text("\n".join(["id", *STUDENTS]))
    (term.root / ".grader").chmod(0o700)
    give(term.root, "teacher")
    os.chown(term.root, -1, GROUP)
    term.root.chmod(0o2770)

    run("teacher", "grader", "variants", "trees", "--roster", "roster.csv")
    run("teacher", "nbgrader", "release_assignment", "trees")
    run("assistant", "grader", "build")
    run("assistant", "nbgrader", "release_assignment", "trees", "--force")
    term.fetched = {}
    for student in STUDENTS:
        home = site / student
        shutil.copy(term.root / "variants/personal_exchange.py", home)
        (home / "nbgrader_config.py").write_text(
            f'{exchange}c.CourseDirectory.course_id = "course"\n'
            'c.ExchangeFactory.fetch_assignment = "personal_exchange.Fetch"\n'
        )
        run(student, "nbgrader", "fetch_assignment", "trees")
        term.fetched[student] = (home / "trees/exercises.ipynb").read_bytes()
        for name, solved in term.work(student).items():
            (home / "trees" / name).write_text(dumps(solved))
        run(student, "nbgrader", "submit", "trees")
    run("assistant", "nbgrader", "collect", "trees")
    run("teacher", "grader", "autograde", "trees", "--jobs", 1)
    run("teacher", "nbgrader", "release_feedback", "trees")
    run("assistant", "grader", "autograde", "trees", "--jobs", 1, "--force")
    term.mark("ada", 3, "A fair try.")
    run("assistant", "grader", "feedback", "trees")
    run("assistant", "nbgrader", "release_feedback", "trees")
    for student in STUDENTS:
        run(student, "nbgrader", "fetch_feedback", "trees")
    return term


def test_each_student_fetches_their_own_variant_and_earns_full_marks(term):
    assert term.fetched["ada"] != term.fetched["bob"]
    for student in STUDENTS:
        own = term.root / f"variants/trees/{student}/exercises.ipynb"
        assert term.fetched[student] == own.read_bytes()
        assert (term.result(student)["status"], term.scores(student)) == ("graded", FULL)


def test_each_student_fetches_their_own_latest_feedback(site, term):
    for student in STUDENTS:
        [page] = site.glob(f"{student}/trees/feedback/*/exercises.html")
        assert page.read_text() == term.page(student, "exercises")
        assert ("A fair try." in page.read_text()) == (student == "ada")


def test_a_student_can_read_nothing_of_a_classmates_or_of_staffs(site, term, run):
    exchange = site / "exchange/course"
    adas = exchange / "personal/trees" / hashlib.sha256(b"ada").hexdigest() / "exercises.ipynb"
    assert run("ada", "cat", adas).encode() == term.fetched["ada"]
    for path in (adas, term.root / "solutions/trees/tasks.ipynb"):
        assert "Permission denied" in run("bob", "cat", path, fails=True)
    for folder in ("personal/trees", "inbound", "feedback"):
        assert "Permission denied" in run("bob", "ls", exchange / folder, fails=True)
    log = run("bob", "nbgrader", "fetch_assignment", "trees", "--student", "ada", fails=True)
    assert "Only the account ada" in log
