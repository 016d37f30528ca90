from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from grader.errors import GraderError
from grader.store.deadlines import Deadline, parse_time, parse_timestamp

BERLIN = ZoneInfo("Europe/Berlin")
DAY = 24 * 60 * 60


@pytest.mark.parametrize(
    "value",
    [
        "2027-03-14 23:59",
        "2027-03-14T23:59:00",
        "2027-03-14 23:59 CET",
        "2027-03-14 18:59 America/New_York",
        "2027-03-14 17:59:00.000000 -0500",
        "2027-03-15 04:29+05:30",
        "2027-03-15 00:59 UTC+2",
        "2027-03-14T22:59Z",
        "\ufeff2027-03-14 22:59:00.000000 UTC\r\n",
        "14.03.2027 23:59",
        "3/14/2027 11:59 PM",
        "Sunday, 14 March 2027, 11:59pm",
        "Mar 14, 2027 at 23:59",
        datetime(2027, 3, 14, 23, 59),
        datetime(2027, 3, 14, 22, 59, tzinfo=UTC),
    ],
)
def test_a_zone_name_an_offset_or_neither_give_the_same_moment(value):
    assert parse_time(value, BERLIN) == datetime(2027, 3, 14, 22, 59, tzinfo=UTC)


@pytest.mark.parametrize("value", ["2027-03-01", "1 March 2027", date(2027, 3, 1)])
def test_a_bare_date_is_the_end_of_that_day(value):
    assert parse_time(value, BERLIN) == datetime(2027, 3, 1, 22, 59, 59, 999999, tzinfo=UTC)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("01/02/2027", "2027-01-02 or 2027-02-01"),
        ("2027-03-01 23:59 Europe/Berln", "Did you mean Europe/Berlin"),
        ("2027-03-01 23:59 CST", "abbreviations are ambiguous"),
        ("2027-07-01 23:59 CET", "uses on that date"),
        ("2027-03-28 02:30", "skip"),
        ("2027-10-31 02:30", r"twice.*\+02:00.*\+01:00"),
        ("2027-02-30 12:00", "not a date"),
        ("2027-03-01 25:00", "time of day"),
        ("9999-12-31", "outside the calendar"),
        ("tomorrow", "not a date"),
        ("", "not a date"),
    ],
)
def test_a_doubtful_time_is_refused_with_the_cause(value, message):
    with pytest.raises(GraderError, match=message):
        parse_time(value, BERLIN)


def test_an_abbreviation_settles_the_hour_that_comes_twice():
    summer, winter = (parse_time(f"2027-10-31 02:30 {name}", BERLIN) for name in ("CEST", "CET"))
    assert (winter - summer).total_seconds() == 3600


def test_lateness_is_real_time_across_a_change_of_the_clocks():
    late = parse_time("2027-03-28 12:00", BERLIN) - parse_time("2027-03-27 12:00", BERLIN)
    assert late.total_seconds() == 23 * 3600


@pytest.mark.parametrize(
    ("seconds", "share"),
    [(-DAY, 0), (0, 0), (300, 0), (301, 0.1), (DAY + 300, 0.1), (DAY + 301, 0.2), (99 * DAY, 1)],
)
def test_each_started_day_after_the_grace_period_costs_its_share(seconds, share):
    assert Deadline(percent_per_day=10, grace_minutes=5).share_lost(seconds) == share


def test_lateness_is_free_without_a_policy():
    assert Deadline().share_lost(9 * DAY) == 0


@pytest.mark.parametrize("microsecond", [0, 250])
def test_what_zip_collect_writes_is_utc(microsecond):
    moment = datetime(2027, 3, 1, 22, 30, 0, microsecond)
    assert parse_timestamp(moment.isoformat(" "), BERLIN) == moment.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "content", ["2027-03-01 23:30", "2027-03-01 23:30:00\n", "2027-03-01 22:30:00.000000 UTC"]
)
def test_a_timestamp_that_a_person_typed_is_in_the_courses_zone_unless_it_names_one(content):
    assert parse_timestamp(content, BERLIN) == datetime(2027, 3, 1, 22, 30, tzinfo=UTC)
