"""Finds users, courses, ladders, seasons, versions and entries, as small frozen values.

It hides nothing. What a caller names is found by `site.access`.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Row, select

from madang.errors import UsageError, quoted
from madang_ladder.errors import NotFoundError, not_found
from madang_ladder.house_setting import HouseItem, read_item
from madang_ladder.ladder_settings import LadderSettings
from madang_ladder.names import name_key
from madang_ladder.schedule import show_time
from madang_ladder.store.schema import bots, courses, disqualifications, entries, ladders, seasons, users, versions

_MAX_PARAMETERS = 10_000  # SQLite takes at most 32,766 parameters in a statement.


@dataclass(frozen=True)
class Course:
    id: int
    name: str
    title: str
    private: bool
    timezone: str
    team_size: int
    """With 0, only organisers form teams."""
    teams_until: float | None

    def show(self, time: float) -> str:
        return show_time(moment(time), self.timezone)


@dataclass(frozen=True)
class Ladder:
    id: int
    name: str
    settings: LadderSettings
    paused: bool
    scheduled_to: float
    course: Course | None = None

    def show(self, time: float) -> str:
        """A time in the ladder's zone, which it names."""
        return show_time(moment(time), self.settings.timezone)


@dataclass(frozen=True)
class Season:
    id: int
    ladder_id: int
    number: int
    final: bool
    name: str
    starts_at: float
    deadline: float | None
    closed_at: float | None
    revision: int
    field: tuple[int, ...] | None
    """The versions to rank, once that is fixed."""
    late_until: float | None = None

    def state(self, now: float) -> str:
        if self.closed_at is not None:
            return "closed"
        if self.final:
            return "final"
        if now < self.starts_at:
            return "upcoming"
        return "past deadline" if self.deadline is not None and now > self.deadline else "open"


@dataclass(frozen=True)
class Version:
    id: int
    bot_id: int
    owner_id: int
    owner: str
    name: str
    kind: str
    number: int
    archive: str | None
    predecessor_id: int | None
    source: str | None = None

    @property
    def bot(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def plays(self) -> HouseItem:
        """For a house version: the bot behind it, and its parameters."""
        return read_item(self.source or self.name)


@dataclass(frozen=True)
class Entry:
    version: Version
    withdrawn: bool
    chosen: bool
    forfeits_in_a_row: int
    benched_until: float | None
    bench_reason: str


_VERSIONS = select(
    versions.c.id,
    versions.c.bot_id,
    bots.c.owner_id,
    users.c.name,
    bots.c.name,
    versions.c.kind,
    versions.c.number,
    versions.c.archive,
    versions.c.predecessor_id,
    versions.c.source,
).select_from(versions.join(bots).join(users))
_VERSION_COLUMNS = len(_VERSIONS.selected_columns)
_ENTRIES = _VERSIONS.join(entries, entries.c.version_id == versions.c.id).add_columns(
    entries.c.withdrawn, entries.c.chosen, entries.c.forfeits_in_a_row, entries.c.benched_until, entries.c.bench_reason
)
_COURSES = select(*courses.c["id", "name", "title", "private", "timezone", "team_size", "teams_until"])
_LADDERS = _COURSES.add_columns(*ladders.c["id", "name", "settings", "paused", "scheduled_to"]).select_from(
    ladders.outerjoin(courses)
)
_SEASONS = select(*(column for column in seasons.c if column.name != "standings")).order_by(seasons.c.id)


def moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)


def key_of(name: str) -> str:
    """What to look a name up by. PostgreSQL takes no NUL, even to compare."""
    return name_key(name[:200].strip()).replace("\0", "?")


def find_user(db: Connection, name: str) -> Row[Any]:
    if user := db.execute(select(users).where(users.c.key == key_of(name))).first():
        return user
    raise not_found("user", name, db.scalars(select(users.c.name)))


def bot_named(db: Connection, full_name: str) -> Row[Any] | None:
    """The row of `owner/name`."""
    owner, slash, name = full_name.replace("house:", "house/", 1).partition("/")
    if not slash:
        raise UsageError(f"Write a bot as OWNER/NAME, not {quoted(full_name)}.")
    return db.execute(select(bots).join(users).where(users.c.key == key_of(owner), bots.c.key == key_of(name))).first()


def find_bot(db: Connection, full_name: str) -> int:
    if bot := bot_named(db, full_name):
        return int(bot.id)
    raise NotFoundError(f"Unknown bot {quoted(full_name)}.")


def all_courses(db: Connection) -> list[Course]:
    return [Course(*row) for row in db.execute(_COURSES.order_by(courses.c.key))]


def course_by_id(db: Connection, course_id: int) -> Course:
    return Course(*db.execute(_COURSES.where(courses.c.id == course_id)).one())


def all_ladders(db: Connection) -> list[Ladder]:
    return [_ladder(row) for row in db.execute(_LADDERS.order_by(ladders.c.key))]


def ladder_named(db: Connection, name: str) -> Ladder | None:
    row = db.execute(_LADDERS.where(ladders.c.key == key_of(name))).first()
    return _ladder(row) if row else None


def find_ladder(db: Connection, name: str) -> Ladder:
    if ladder := ladder_named(db, name):
        return ladder
    raise NotFoundError(f"Unknown ladder {quoted(name)}.")


def ladder_by_id(db: Connection, ladder_id: int) -> Ladder:
    return _ladder(db.execute(_LADDERS.where(ladders.c.id == ladder_id)).one())


def seasons_of(db: Connection, ladder_id: int) -> list[Season]:
    """Oldest first, each final after its season."""
    return [_season(row) for row in db.execute(_SEASONS.where(seasons.c.ladder_id == ladder_id))]


def season_by_id(db: Connection, season_id: int) -> Season:
    return _season(db.execute(_SEASONS.where(seasons.c.id == season_id)).one())


def find_season(db: Connection, ladder_id: int, name: str = "", before_final: bool = False) -> Season:
    """By name or number, or else the newest. Its final stands for it, unless `before_final`.

    Where one season's name is another's number, `1` is the name and `#1` is the number.
    """
    every = [season for season in seasons_of(db, ladder_id) if not (before_final and season.final)]
    key = key_of(asked := name.removeprefix("#"))
    named = [season for season in every if not name or key == name_key(season.name)]
    numbered = [season for season in every if key == str(season.number)]
    if found := (numbered or named) if name.startswith("#") else (named or numbered):
        return found[-1]
    raise not_found("season", asked, dict.fromkeys(season.name for season in every))


def versions_by_id(db: Connection, ids: Iterable[int]) -> dict[int, Version]:
    found, wanted = dict[int, Version](), iter(set(ids))
    while some := list(islice(wanted, _MAX_PARAMETERS)):
        rows = db.execute(_VERSIONS.where(versions.c.id.in_(some)))
        found |= {row[0]: Version(*row[:_VERSION_COLUMNS]) for row in rows}
    return found


def entries_of(db: Connection, ladder_id: int, owner_id: int | None = None) -> list[Entry]:
    query = _ENTRIES.where(entries.c.ladder_id == ladder_id).order_by(entries.c.bot_id)
    rows = db.execute(query if owner_id is None else query.where(bots.c.owner_id == owner_id))
    return [Entry(Version(*row[:_VERSION_COLUMNS]), *row[_VERSION_COLUMNS:]) for row in rows]


def disqualified(db: Connection, season: Season) -> dict[int, str]:
    """Reasons, by bot id. They hold for a season and its final alike."""
    query = select(disqualifications.c.bot_id, disqualifications.c.reason).join(seasons)
    rows = db.execute(query.where(seasons.c.ladder_id == season.ladder_id, seasons.c.number == season.number))
    return {row.bot_id: row.reason for row in rows}


def disqualified_versions(db: Connection, season: Season) -> set[int]:
    barred = list(disqualified(db, season))
    return set(db.scalars(select(versions.c.id).where(versions.c.bot_id.in_(barred)))) if barred else set()


def field_of(db: Connection, season: Season) -> list[Version]:
    """The versions on a season's leaderboard."""
    if season.field is None:
        field = [entry.version for entry in entries_of(db, season.ladder_id) if not entry.withdrawn]
    else:
        field = sorted(versions_by_id(db, season.field).values(), key=lambda version: version.bot_id)
    barred = disqualified(db, season)
    return [version for version in field if version.bot_id not in barred]


def _ladder(row: Row[Any]) -> Ladder:
    *course, ladder_id, name, settings, paused, scheduled_to = list(row)
    its_course = None if course[0] is None else Course(*course)
    return Ladder(ladder_id, name, LadderSettings.from_json(settings), paused, scheduled_to, its_course)


def _season(row: Row[Any]) -> Season:
    values = row._asdict()
    values["field"] = None if row.field is None else tuple(json.loads(row.field))
    return Season(**values)
