"""nbgrader's config files: how they are read, what `build` adds, and what `init` leaves alone."""

import contextlib
import json
import os
import stat
import subprocess
import tarfile

import pytest

from grader import files
from grader.course import init
from grader.errors import GraderError
from grader.store.configuration import load_config
from grader.store.folder import Course
from tests.term import FULL, new_term
from tests.upgrade.test_old_course import ARCHIVE


@pytest.fixture
def term(tmp_path_factory):
    return new_term(tmp_path_factory)


def test_config_files_override_each_other_as_in_nbgrader(tmp_path, monkeypatch):
    from nbgrader.apps.baseapp import NbGrader

    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "user"))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(tmp_path / "site"))
    stems = [f"{x}/{name}_config" for x in ("user", "site") for name in ("jupyter", "nbgrader")]
    stems += ["here/nbgrader_config", "root/nbgrader_config"]
    names = [stem + suffix for stem in stems for suffix in (".py", ".json")]
    for n, name in enumerate(names):  # each pair of files disagrees on a setting of its own
        values = {f"pair_{min(n, m)}_{max(n, m)}": name for m in range(len(names))}
        config = {"Probe": values, "CourseDirectory": {"root": str(tmp_path / "root")}}
        text = f"c.merge(type(c)({config}))" if name.endswith(".py") else json.dumps(config)
        files.write(tmp_path / name, text)
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.syspath_prepend(tmp_path)  # to undo what both add
    app = NbGrader()
    app.initialize([])
    assert set(app.config.Probe.values()) == set(names)
    assert load_config(tmp_path / "here").Probe == app.config.Probe


def test_a_course_may_be_configured_in_json_alone(tmp_path):
    config = {"CourseDirectory": {"submitted_directory": "in"}, "Exchange": {"course_id": "ml"}}
    (tmp_path / "nbgrader_config.json").write_text(json.dumps(config))
    course = Course(tmp_path)
    assert (course.id, course.path("submitted", "a", "s1")) == ("ml", tmp_path / "in/s1/a")


@pytest.mark.thorough
def test_build_adds_the_plugins_to_a_stock_config(term, nbgrader):
    own = 'c.CourseDirectory.course_id = "course"  # mine'
    (term.root / "nbgrader_config.py").write_text(own)
    term.grader("build")
    mended = (term.root / "nbgrader_config.py").read_text()
    assert mended.startswith(own + "\n")
    term.grader("build")
    assert (term.root / "nbgrader_config.py").read_text() == mended
    term.submit("s1")
    nbgrader(term.root, "autograde", "trees")
    assert term.scores("s1") == FULL


def test_build_brings_the_config_of_the_first_release_up_to_date(term):
    today = Course(term.root).config
    with tarfile.open(ARCHIVE) as archive:
        [member] = [x for x in archive if x.name.endswith("nbgrader_config.py")]
        old = archive.extractfile(member).read() + b"c.Exchange.timezone = 'EST'\n"
    (config := term.root / "nbgrader_config.py").write_bytes(old)
    config.chmod(0o600)
    term.grader("build")
    assert config.read_bytes().startswith(old)
    assert stat.S_IMODE(config.stat().st_mode) == 0o600
    mended = Course(term.root).config
    assert all(mended[x][key] == today[x][key] for x in today for key in today[x])


def test_build_stops_rather_than_override_the_instructors_own_steps(term):
    own = 'c.Autograde.autograde_preprocessors = ["nbgrader.preprocessors.Execute"]\n'
    (term.root / "nbgrader_config.py").write_text(own)
    assert "c.Autograde.autograde_preprocessors without" in term.grader("build", fails=True)
    assert (term.root / "nbgrader_config.py").read_text() == own


@contextlib.contextmanager
def umask(mask):
    before = os.umask(mask)
    try:
        yield
    finally:
        os.umask(before)


def test_groupshared_opens_all_to_the_group_and_nothing_to_others(term):
    term.submit("s1")
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write("c.CourseDirectory.groupshared = True\n")
    with umask(0o077):
        term.grader("build")
        term.issue("s2")
        term.grade()
        (term.root / "gradebook.db").unlink()
        term.grade()
        term.totals()
    modes = {x: x.stat().st_mode for x in term.root.rglob("*")}
    wanted = {x: 0o2070 if x.is_dir() else 0o060 for x in modes}
    assert [x for x in modes if modes[x] & wanted[x] != wanted[x]] == []
    assert modes[term.root / "autograded/s1/trees/results.json"] & 0o007 == 0


@pytest.mark.parametrize("step", ["source", "release", "solutions"])
def test_init_overwrites_no_assignment(tmp_path, step):
    files.write(mine := tmp_path / step / "trees/tasks.ipynb", "mine")
    with pytest.raises(GraderError, match=f"{step}/trees is not empty"):
        init.init(tmp_path)
    assert [x for x in tmp_path.rglob("*") if x.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_init_has_git_ignore_students_work_and_keeps_the_rules_there_are(tmp_path, monkeypatch):
    monkeypatch.setattr(init, "build", lambda *_: None)  # takes seconds, and is not at issue
    (tmp_path / ".gitignore").write_text("*.log")
    init.init(tmp_path)
    paths = ["a.log", "submitted/s1/a.ipynb", "feedback/s1/a.html", "gradebook.db"]
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    said = subprocess.check_output(["git", "check-ignore", *paths, "course.toml"], cwd=tmp_path)
    assert said.decode().split() == paths


def test_a_write_that_finds_no_room_names_the_file_and_keeps_the_old_one(tmp_path):
    resource = pytest.importorskip("resource")
    files.write(path := tmp_path / "grades.csv", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))  # fails in write(), as a full disk
    try:
        with pytest.raises(OSError, match=r"/grades\.csv'$"):
            files.write(path, "new" * 10)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {x.name: x.read_text() for x in tmp_path.iterdir()} == {"grades.csv": "old"}
