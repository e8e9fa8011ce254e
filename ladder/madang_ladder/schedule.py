"""Times: when rounds are due, deadlines, and how long a round takes. Everything here is handed the time."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from functools import cache
from itertools import islice, takewhile
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from madang.errors import UsageError, quoted

MAX_CRON = 200
_CRON_FORM = "Write minute, hour, day of the month, month and weekday: '0 2 * * *' is every night at 02:00."
_CRON_WORDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_TIME = re.compile(
    r"(?P<year>\d{4})[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<day>\d\d?)\.?"
    r"(?:[ T](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d{1,9}))?)?)?"
    r" ?(?:(?P<offset>Z|[+-]\d\d(?::?\d\d)?)|(?P<zone>[A-Z][\w/+-]+))?",
    re.ASCII | re.IGNORECASE,
)
_YEARS = range(1970, 3000)
# Guesses, for a ladder that has not played yet.
_TYPICAL_TURN_SECONDS = 0.01
_TYPICAL_START_SECONDS = 0.5


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in {*available_timezones(), "UTC"} - {"localtime", "Factory"}}


def check_zone(name: str) -> str:
    """The time zone's name as IANA spells it."""
    key = name.strip().lower().replace(" ", "_")[:60]
    if key in _zones():
        return _zones()[key]
    near = [zone for zone in sorted(_zones()) if zone.endswith(f"/{key}")] or get_close_matches(key, _zones(), 1, 0.8)
    cure = f"Did you mean '{_zones()[near[0]]}'?" if near else "Use an IANA name, such as Asia/Seoul or UTC."
    raise UsageError(f"Unknown time zone {quoted(name)}. {cure}")


class Cron:
    """Five cron fields, read on the wall clock of a time zone. Times come back in UTC.

    A fixed hour that summer time skips runs when the clocks have changed, and one that repeats runs the first time.
    """

    def __init__(self, expression: str, zone: str = "UTC") -> None:
        self.expression = " ".join(expression.split())
        self.zone = check_zone(zone)
        self._fields = _CRON_WORDS.get(self.expression.lower(), self.expression)
        if len(self._fields) > MAX_CRON:
            raise UsageError(f"A schedule may have {MAX_CRON} characters, not {len(self._fields)}.")
        if (fields := len(self._fields.split())) != 5:
            raise UsageError(f"The schedule {quoted(expression)} needs 5 fields, not {fields}. {_CRON_FORM}")
        try:
            next(CronSim(self._fields, datetime(2000, 1, 1)))
        except CronSimError as error:
            raise UsageError(f"{error} in the schedule {quoted(expression)}. {_CRON_FORM}") from None
        except (StopIteration, ValueError):
            raise UsageError(f"The schedule {quoted(expression)} never comes round. {_CRON_FORM}") from None

    def next_after(self, time: datetime) -> datetime:
        return next(self._after(time))

    def next_runs(self, time: datetime, count: int) -> list[datetime]:
        return list(islice(self._after(time), count))

    def due(self, last: datetime, now: datetime) -> datetime | None:
        """The latest scheduled time after `last` and up to `now`: however many were missed, one round is due."""
        last, now = last.astimezone(UTC), now.astimezone(UTC)
        span = timedelta(minutes=1)
        while True:
            since = max(last, now - span)
            latest = max(takewhile(lambda run: run <= now, self._after(since)), default=None)
            if latest or since == last:
                return latest
            span *= 8

    def _after(self, time: datetime) -> Iterator[datetime]:
        for local in CronSim(self._fields, time.astimezone(ZoneInfo(self.zone))):
            # Asked within a repeated hour, cronsim offers that hour's first pass, which is over.
            if (run := local.astimezone(UTC)) > time:
                time = run
                yield run


def parse_time(text: str, zone: str = "UTC", start: bool = False) -> datetime:
    """A time as typed, in UTC. It is read in `zone` unless it names its own.

    A bare date means that day's last second, or for a `start` its first.
    """
    bare = (0, 0, 0) if start else (23, 59, 59)
    form = "Write it as '2026-06-01 23:59', with a time zone such as Asia/Seoul or +09:00 after it if need be."
    found = _TIME.fullmatch(" ".join(text.split()))
    if not found or (found["zone"] or "").lower() in ("am", "pm"):
        raise UsageError(f"Cannot read the time {quoted(text)}. {form}")
    year, month, day = int(found["year"]), int(found["month"]), int(found["day"])
    hour, minute, second = (
        (int(found["hour"]), int(found["minute"]), int(found["second"] or 0)) if found["hour"] else bare
    )
    days = int((hour, minute, second) == (24, 0, 0))
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    try:
        wall = datetime(year, month, day, hour - 24 * days, minute, second, microsecond)
        if year not in _YEARS:
            raise ValueError(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}")
        wall += timedelta(days)
        if found["offset"]:
            return datetime.fromisoformat(wall.isoformat() + found["offset"].upper()).astimezone(UTC)
    except ValueError as error:
        raise UsageError(f"There is no such time as {quoted(text)}: {error}.") from None
    place = ZoneInfo(check_zone(found["zone"] or zone))
    early, late = (wall.replace(tzinfo=place, fold=fold) for fold in (0, 1))
    if found["hour"] and early.utcoffset() != late.utcoffset():
        fault = "comes twice" if early.timestamp() < late.timestamp() else "is skipped"
        raise UsageError(
            f"{quoted(text)} {fault} in {place.key}, as the clocks change. "
            f"Choose another time, or add {_offset(early)} or {_offset(late)}."
        )
    return (early if start else late).astimezone(UTC)


def show_time(time: datetime, zone: str = "UTC") -> str:
    """Such as "2026-06-01 23:59 KST (Asia/Seoul, UTC+09:00)"."""
    local = time.astimezone(ZoneInfo(zone))
    wall = local.strftime("%Y-%m-%d %H:%M:%S" if local.second else "%Y-%m-%d %H:%M")
    if zone == "UTC":
        return f"{wall} UTC"
    letters = f" {name}" if (name := local.tzname() or "").isalpha() else ""
    return f"{wall}{letters} ({zone}, UTC{_offset(local)})"


def _offset(time: datetime) -> str:
    digits = time.strftime("%z")
    return f"{digits[:3]}:{digits[3:5]}"


@dataclass(frozen=True)
class TimeEstimate:
    """In seconds."""

    typical: float
    worst: float

    def __str__(self) -> str:
        return f"about {show_duration(self.typical)}, at worst {show_duration(self.worst)}"


def estimate(
    matches: int,
    parallel: int,
    seats: int,
    turns: float,
    move_ms: int,
    bank_ms: int,
    startup_ms: int,
    match_seconds: float | None = None,
) -> TimeEstimate:
    """How long matches take, `parallel` at a time, each with about `turns` turns over all its seats.

    The typical time goes by `match_seconds`, the measured mean, if there is one. The worst is if every bot uses
    all of its clock.
    """
    longest = (turns * move_ms + seats * (bank_ms + startup_ms)) / 1000
    if match_seconds is None:
        match_seconds = min(_TYPICAL_START_SECONDS + turns * _TYPICAL_TURN_SECONDS, longest)
    waves = math.ceil(matches / max(parallel, 1))
    return TimeEstimate(waves * match_seconds, waves * max(longest, match_seconds))


def show_duration(seconds: float) -> str:
    for unit, length in ("day", 86_400), ("hour", 3_600), ("minute", 60):
        if seconds >= 2 * length:
            return f"{round(seconds / length)} {unit}s"
    return "1 second" if seconds < 1.5 else f"{round(seconds)} seconds"
