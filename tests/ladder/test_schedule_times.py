from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from madang.errors import UsageError
from madang_ladder.schedule import Cron, check_zone, estimate, parse_time, show_time


def utc(text):
    return datetime.fromisoformat(f"{text}Z")


def test_next_runs_follow_the_zone():
    runs = Cron("0 2 * * mon-fri", "asia/seoul").next_runs(utc("2026-06-04 17:00"), 2)
    assert runs == [utc("2026-06-07 17:00"), utc("2026-06-08 17:00")]


@pytest.mark.parametrize("expression", ["30 2 * * *", "0 2 * * *", "30 1 * * *", "@daily"])
@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "2026-03-28"),
        ("Europe/Berlin", "2026-10-24"),
        ("America/New_York", "2026-10-31"),
        ("America/Santiago", "2026-09-05"),
    ],
)
def test_a_nightly_round_runs_once_as_the_clocks_change(expression, zone, day):
    cron, start = Cron(expression, zone), utc(f"{day} 12:00")
    last, runs = start, []
    for now in (start + timedelta(minutes=minute) for minute in range(0, 48 * 60, 7)):
        assert cron.next_after(now) > now
        if due := cron.due(last, now):
            runs.append(last := due)
    days = [run.astimezone(ZoneInfo(zone)).date() for run in runs]
    assert days == [start.date() + timedelta(1), start.date() + timedelta(2)]


@pytest.mark.parametrize(
    ("expression", "latest"), [("0 2 * * *", "2026-06-10 02:00"), ("* * * * *", "2026-06-10 09:30")]
)
def test_after_downtime_one_round_is_due(expression, latest):
    cron, now = Cron(expression), utc("2026-06-10 09:30:20")
    assert cron.due(utc("2024-01-01 02:00"), now) == utc(latest)
    assert cron.due(utc(latest), now) is None
    assert cron.due(now + timedelta(days=1), now) is None


@pytest.mark.parametrize(
    ("expression", "fault"),
    [
        ("0 2 * *", "needs 5 fields"),
        ("0 25 * * *", "Bad hour"),
        ("0 0 30 2 *", "Bad day-of-month"),
        ("1," * 200, "200"),
    ],
)
def test_a_bad_schedule_is_told_its_fault(expression, fault):
    with pytest.raises(UsageError, match=fault):
        Cron(expression)


@pytest.mark.parametrize(("name", "cure"), [("Seoul", "mean 'Asia/Seoul'"), ("Asia/Soul", "mean"), ("../x", "IANA")])
def test_an_unknown_zone_gets_a_cure(name, cure):
    with pytest.raises(UsageError, match=cure):
        check_zone(name)


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("2026-06-01 23:59", "2026-06-01 14:59"),
        ("2026. 6. 1. 9:00", "2026-06-01 00:00"),
        ("2026-06-01", "2026-06-01 14:59:59"),
        ("2026-06-01 24:00", "2026-06-01 15:00"),
        ("2026-06-01T23:59:00.5Z", "2026-06-01 23:59:00.5"),
        ("2026-06-01 23:59 -04:00", "2026-06-02 03:59"),
        ("2026-06-01 23:59 Europe/Berlin", "2026-06-01 21:59"),
    ],
)
def test_deadlines_are_read_in_the_zone_unless_they_name_one(text, time):
    assert parse_time(text, "Asia/Seoul") == utc(time)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("01/02/2026", "Cannot read"),
        ("2026-06-01 11:59 PM", "Cannot read"),
        ("2026-02-30", "no such time"),
        ("9999-12-31 24:00", "no such time"),
        ("2026-03-29 02:30", "is skipped"),
        ("2026-10-25 02:30", r"comes twice .* add \+02:00 or \+01:00"),
    ],
)
def test_an_unclear_deadline_is_refused(text, fault):
    with pytest.raises(UsageError, match=fault):
        parse_time(text, "Europe/Berlin")


def test_a_start_without_a_time_is_at_the_beginning_of_its_day():
    assert parse_time("2026-06-01 Asia/Seoul", start=True) == utc("2026-05-31 15:00")


def test_a_shown_time_names_its_zone():
    assert show_time(utc("2026-06-01 14:59"), "Asia/Seoul") == "2026-06-01 23:59 KST (Asia/Seoul, UTC+09:00)"
    assert show_time(utc("2026-06-01 14:59:59")) == "2026-06-01 14:59:59 UTC"


def test_an_estimate_goes_by_measured_matches_and_at_worst_by_the_clock():
    round_ = estimate(100, 8, seats=4, turns=300, move_ms=1000, bank_ms=5000, startup_ms=10_000, match_seconds=20)
    assert (round_.typical, round_.worst) == (13 * 20, 13 * 360)
    assert str(round_) == "about 4 minutes, at worst 78 minutes"
