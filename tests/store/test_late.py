import pytest

from tests.term import DEADLINE, new_term

BLANK = {"leaf_text": "YOUR ANSWER HERE"}  # so that a total of 5 is final at once
EARLY, LATE = "2027-03-01 12:00:00.000000 UTC", "2027-03-03 12:00:00.000000 UTC"


@pytest.fixture
def term(tmp_path_factory):
    term = new_term(tmp_path_factory)
    term.set_deadline()
    return term


def test_lateness_is_counted_in_started_days_after_the_grace(term):
    times = {
        "2027-03-01 23:03:00 UTC": 5,
        "2027-03-01 23:05:00 UTC": 4.5,
        "2027-03-01 18:05:00 -0500": 4.5,
        "2027-03-02 00:03": 5,  # in the course's zone
        LATE: 4,
        "2027-04-01 00:00:00 UTC": 0,
        "2027-03-01 12:00 Europe/Berlim": None,
    }
    for n, time in enumerate(times):
        term.submit(f"s{n}", at=time, **BLANK)
    assert "timestamp.txt cannot be read" in term.grader("autograde", "trees")
    assert list(term.totals().values()) == list(times.values())


def test_the_penalty_follows_staffs_marks(term):
    term.submit("s1", at=LATE)
    term.grade()
    term.mark("s1", 4)
    assert term.totals() == {"s1": 7.2}


@pytest.mark.parametrize(
    "waiver",
    [
        f'{DEADLINE}\nextensions = {{ s1 = "2027-03-04" }}',
        DEADLINE.replace("03-01", "03-04"),
        DEADLINE.replace("due =", "# due ="),
    ],
)
def test_a_waiver_moves_the_mark_and_the_page_without_running_anything(term, waiver):
    term.submit("s1", at=LATE, **BLANK)
    term.grade()
    penalised = term.page("s1")
    term.change("course.toml", DEADLINE, waiver)
    said = term.grader("autograde", "trees")
    assert "Moved: s1: late penalty 1 -> 0" in said and "1 unchanged" in said
    assert term.page("s1") != penalised
    assert term.totals() == {"s1": 5}


def test_nbgraders_own_due_date_extension_and_policy_count(term):
    term.change("course.toml", DEADLINE, "")
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    term.sql("UPDATE assignment SET duedate = '2027-03-01 22:59:00.000000'")
    for student in ("s1", "s2"):
        term.submit(student, at=LATE, **BLANK)
    term.grade()
    granted = "extension = '1970-01-04 00:00:00.000000'"  # three days
    term.sql(f"UPDATE submitted_assignment SET {granted} WHERE student_id = 's2'")
    assert term.totals() == {"s1": 0, "s2": 5}


def test_an_identical_late_copy_is_not_penalised_but_a_changed_one_is(term):
    term.submit("s1", at=EARLY, **BLANK)
    term.grade()
    saved_again = {name: x | {"metadata": {}} for name, x in term.work(**BLANK).items()}
    term.submit("s1", saved_again, at=LATE)
    term.grade()
    term.grade(force=True)
    assert term.totals() == {"s1": 5}
    term.submit("s1", at=LATE, leaf_value="def leaf_value(v): return sum(v) / len(v)", **BLANK)
    term.grade()
    assert term.totals() == {"s1": 4}


@pytest.mark.parametrize("edit", ["'2027-03-04 22:59:00.000000'", "NULL"])
def test_a_date_edited_in_the_gradebook_is_named_and_never_put_back(term, edit):
    term.submit("s1", at=LATE, **BLANK)
    term.grade()
    term.sql(f"UPDATE assignment SET duedate = {edit}")
    edited = term.sql("SELECT duedate FROM assignment")
    for command in ("build", "autograde", "export", "feedback"):
        said = term.grader(command, "trees", fails=True)
        assert "course.toml says that trees is due at 2027-03-01 22:59 UTC" in said
    term.change("course.toml", 'due = "2027-03-01 23:59"', "")
    term.grade()
    assert (term.sql("SELECT duedate FROM assignment"), term.totals()) == (edited, {"s1": 5})


@pytest.mark.parametrize(("listed", "granted"), [("03-02 00:30", "04"), ("03-04", "02")])
def test_of_two_extensions_the_longer_counts(term, listed, granted):
    term.change("course.toml", DEADLINE, f'{DEADLINE}\nextensions = {{ s1 = "2027-{listed}" }}')
    term.submit("s1", at=LATE, **BLANK)
    term.grade()
    term.sql(f"UPDATE submitted_assignment SET extension = '1970-01-{granted} 00:00:00.000000'")
    assert term.totals() == {"s1": 5}
