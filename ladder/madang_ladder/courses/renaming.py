"""Gives an owner another name, wherever the old one was stored: records, standings and the admin log."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, Row, select, true, update

from madang.errors import UsageError, quoted
from madang_ladder.courses.catalogue import one_line
from madang_ladder.courses.members import PEOPLE, rows_of
from madang_ladder.errors import NotFoundError, RefusedError
from madang_ladder.names import HOUSE, name_key, owner_name
from madang_ladder.people import accounts
from madang_ladder.people.roster import MAX_CELL
from madang_ladder.site import Caller, Site
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Course, Version
from madang_ladder.store.packing import pack_record, unpack_lineup, unpack_record
from madang_ladder.store.schema import (
    admin_log,
    bots,
    disqualifications,
    entries,
    ladders,
    matches,
    pending,
    people,
    records,
    rounds,
    seasons,
    seats,
    users,
    versions,
)

_BATCH = 500


@dataclass(frozen=True)
class Subject:
    """The person whom an admin or an organiser names."""

    rows: Sequence[Row[Any]]
    """Their rows of `PEOPLE`, on the rosters that the caller manages."""
    user: Row[Any] | None
    """None for somebody who only shares a team's user, outside any course."""
    course: Course | None
    """The course in whose admin log the change is noted."""


def find_subject(db: Connection, caller: Caller, who: str) -> Subject:
    caller.require_somewhere("admin")
    organised = {course.id: course for course in lookup.all_courses(db) if caller.has("admin", course)}
    managed = db.execute(PEOPLE.where(true() if caller.has("admin") else people.c.course_id.in_(organised))).all()
    user = db.execute(select(users).filter_by(key=lookup.key_of(who))).first() if caller.has("admin") else None
    rows = [row for row in managed if row.account_id == user.id] if user else rows_of(managed, who)
    if user and not rows and (user.team or any(row.user_id == user.id for row in managed)):
        raise RefusedError(f"{user.name} is a team. Name one of its people.")
    if not user and not rows:
        raise NotFoundError(f"There is no person {quoted(who)}. Give a user's name, an email or an id.")
    if not user and rows[0].account_id:
        user = db.execute(select(users).filter_by(id=rows[0].account_id)).one()
    if user and user.key in (accounts.ADMIN, HOUSE):
        raise RefusedError(f"The user {user.name} is part of every site, and stays as it is.")
    return Subject(rows, user, organised.get(rows[0].course_id) if rows else None)


def rename_person(site: Site, caller: Caller, who: str, name: str) -> str:
    """Changes their name on the caller's rosters, and if the caller may, their user's. Returns the user's name."""
    with site.change() as db:
        subject = find_subject(db, caller, who)
        if not (name := one_line("A name", name, MAX_CELL)):
            raise UsageError("The new name is empty. Give the person's full name.")
        db.execute(update(people).where(people.c.id.in_([row.id for row in subject.rows])).values(name=name))
        user, new = subject.user, subject.user.name if subject.user else ""
        if user and (caller.has("admin") or (subject.course and user.id in accounts.only_in(db, subject.course))):
            new = rename_owner(db, user.id, name, within=None if caller.has("admin") else subject.course)
        site.log(db, caller, "user rename", new or f"a member of {subject.rows[0].owner}", subject.course)
    return new


def rename_owner(db: Connection, user_id: int, text: str, within: Course | None, bots_too: bool = False) -> str:
    """Returns the free name that it made of `text`. With `bots_too`, the owner's bots get numbers for names."""
    old = db.execute(select(users.c.name).filter_by(id=user_id)).scalar_one()
    new = owner_name(text, set(db.scalars(select(users.c.key).where(users.c.id != user_id))))
    db.execute(update(users).filter_by(id=user_id).values(name=new, key=name_key(new)))
    replacements = {}
    for bot in db.execute(select(bots).filter_by(owner_id=user_id)).all() if bots_too else ():
        # The key has a space, which no name has, so it cannot clash with a bot that is still to be renamed.
        db.execute(update(bots).filter_by(id=bot.id).values(key=f"bot {bot.id}"))
        replacements[f"{old}/{bot.name}"] = f"{new}/bot-{bot.id}"
    for bot_id in db.scalars(select(bots.c.id).filter_by(owner_id=user_id)).all() if bots_too else ():
        db.execute(update(bots).filter_by(id=bot_id).values(name=f"bot-{bot_id}", key=f"bot-{bot_id}"))
    replace_in_texts(db, replacements | {old: new}, within)
    theirs = lookup.versions_by_id(db, db.scalars(select(versions.c.id).join(bots).where(bots.c.owner_id == user_id)))
    _rewrite_records(db, theirs)
    _rewrite_standings(db, theirs)
    # A match in play would be stored under the old name, so it is played again.
    for match in db.execute(select(pending).where(pending.c.commitment.is_not(None))).all():
        if theirs.keys() & set(unpack_lineup(match.lineup)):
            db.execute(update(pending).filter_by(id=match.id).values(commitment=None, spec=None))
    return new


def replace_in_texts(
    db: Connection, replacements: Mapping[str, str], within: Course | None, any_case: bool = False
) -> None:
    """Replaces whole names in the admin log and in reasons: of one course, or with None of the whole site."""
    names = sorted(replacements, key=len, reverse=True)
    choice = "|".join(f"({re.escape(name)})" for name in names)
    pattern = re.compile(rf"(?<![\w./@-])(?:{choice})(?![\w@-]|\.\w)", re.IGNORECASE if any_case else 0)
    its_ladders = select(ladders.c.id).where(ladders.c.course_id == within.id if within else true())
    its_seasons = select(seasons.c.id).where(seasons.c.ladder_id.in_(its_ladders))
    its_log = admin_log.c.course_id == within.id if within else true()
    for column, scope in (
        (admin_log.c.by, its_log),
        (admin_log.c.details, its_log),
        (rounds.c.note, rounds.c.ladder_id.in_(its_ladders)),
        (entries.c.bench_reason, entries.c.ladder_id.in_(its_ladders)),
        (disqualifications.c.reason, disqualifications.c.season_id.in_(its_seasons)),
        (pending.c.reason, pending.c.season_id.in_(its_seasons)),
    ):
        for text in db.scalars(select(column).where(scope).distinct()).all():
            if (changed := pattern.sub(lambda found: replacements[names[(found.lastindex or 1) - 1]], text)) != text:
                db.execute(update(column.table).where(scope, column == text).values({column: changed}))


def _rewrite_records(db: Connection, theirs: Mapping[int, Version]) -> None:
    """A record is verified by its seed and its decisions, so the names in it may change."""
    numbers = db.scalars(select(seats.c.match).where(seats.c.version_id.in_(theirs)).distinct()).all()
    query = select(matches.c.number, matches.c.lineup, records.c.record).join(records)
    for start in range(0, len(numbers), _BATCH):
        for match in db.execute(query.where(matches.c.number.in_(numbers[start : start + _BATCH]))).all():
            record = orjson.loads(unpack_record(match.record))
            for seat, version_id in zip(record["seats"], unpack_lineup(match.lineup), strict=True):
                if version_id in theirs:
                    seat["bot"] = theirs[version_id].bot
            db.execute(update(records).filter_by(match=match.number).values(record=pack_record(record)))


def _rewrite_standings(db: Connection, theirs: Mapping[int, Version]) -> None:
    """The stored standings of closed seasons keep their numbers. The new revision ends their cached boards."""
    entered = select(entries.c.ladder_id).where(entries.c.bot_id.in_({version.bot_id for version in theirs.values()}))
    for season in db.execute(select(seasons).where(seasons.c.ladder_id.in_(entered))).all():
        stored = json.loads(season.standings or "null")
        for row in stored["standings"] if stored else ():
            if version := theirs.get(row["version"]["id"]):
                row["version"] |= {name: getattr(version, name) for name in ("owner", "name", "kind", "archive")}
        text = json.dumps(stored) if stored else None
        db.execute(update(seasons).filter_by(id=season.id).values(standings=text, revision=season.revision + 1))
