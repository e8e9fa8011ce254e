"""An admin's rulings: void matches, disqualified bots and matches set aside; and the log of all admin actions."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from madang.errors import UsageError, quoted
from madang_ladder.errors import NotFoundError, RefusedError, not_found
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import cups, lookup
from madang_ladder.store.packing import unpack_lineup
from madang_ladder.store.recount import Recount
from madang_ladder.store.schema import (
    PENDING_SEALED,
    admin_log,
    disqualifications,
    entries,
    ladders,
    matches,
    pending,
    seasons,
)
from madang_ladder.store.sealing import SEALED_NAME

MAX_REASON = 500
MAX_LOG_LINES = 10_000

_ONE_RULING_AT_A_TIME = threading.Lock()
"""Rulings take turns.

A second one would outdate the first one's recount, which would be repeated while results wait.
"""


@dataclass(frozen=True)
class SetAside:
    id: str
    ladder: str
    bots: list[str]
    reason: str


def void_match(site: Site, caller: Caller, match_id: str, reason: str = "", undo: bool = False) -> None:
    caller.require_somewhere("admin")
    old, new = ("void", "rated") if undo else ("rated", "void")

    def find(db: Connection) -> tuple[Row[Any], lookup.Ladder]:
        if not (found := access.find_match(db, caller, match_id)):
            raise NotFoundError(f"There is no finished match {quoted(match_id)}. List them with: madang matches LADDER")
        match, ladder = found
        caller.require("admin", ladder.course)
        if undo and match.status == "void" and cups.was_voided(db, match.id):
            raise RefusedError(f"Match {match.id} was in a cup, which plays another in its place. It stays void.")
        if match.status != old and (undo or not cups.of_match(db, match.id)):
            raise RefusedError(f"Match {match.id} is {match.status}, not {old}.")
        return found

    def plan(db: Connection) -> list[Recount]:
        match, _ = find(db)
        _checked(reason)
        return [] if match.status == "unrated" else [Recount(db, match.season_id, flipped_match=match.number)]

    def write(db: Connection) -> None:
        match, ladder = find(db)
        site.log(db, caller, "unvoid" if undo else "void", f"{match.id} {_checked(reason)}".strip(), ladder.course)
        db.execute(update(matches).where(matches.c.number == match.number).values(status=new))
        if cup := cups.of_match(db, match.id):
            cups.play_again(db, cup, match.id)

    _rule(site, plan, write)


def disqualify(
    site: Site, caller: Caller, ladder_name: str, bot: str, reason: str = "", undo: bool = False, season: str = ""
) -> None:
    def find(db: Connection) -> tuple[lookup.Ladder, int, list[lookup.Season]]:
        """The ladder, the bot's id, and the season with its final if it has one."""
        ladder, bot_id = access.find_ladder(db, caller, ladder_name, "admin"), access.find_bot(db, caller, bot)
        found = lookup.find_season(db, ladder.id, season, before_final=True)
        if not db.execute(select(entries).where(entries.c.ladder_id == ladder.id, entries.c.bot_id == bot_id)).first():
            raise NotFoundError(f"{bot} was never entered in {ladder.name}.")
        if (bot_id in lookup.disqualified(db, found)) != undo:
            raise RefusedError(f"{bot} is {'not' if undo else 'already'} disqualified from season {found.name}.")
        return ladder, bot_id, [one for one in lookup.seasons_of(db, ladder.id) if one.number == found.number]

    def plan(db: Connection) -> list[Recount]:
        _, bot_id, affected = find(db)
        _checked(reason)
        return [Recount(db, one.id, flipped_bot=bot_id) for one in affected]

    def write(db: Connection) -> None:
        ladder, bot_id, affected = find(db)
        found = affected[0]
        details = f"{bot} in {ladder.name}, season {found.name}. {_checked(reason)}".strip()
        site.log(db, caller, "requalify" if undo else "disqualify", details, ladder.course)
        if undo:
            db.execute(delete(disqualifications).filter_by(season_id=found.id, bot_id=bot_id))
        else:
            db.execute(insert(disqualifications).values(season_id=found.id, bot_id=bot_id, reason=_checked(reason)))
        cups.note_disqualification(db, found, bot_id, undo)
        # Its matches in play are called off, and their tables are dealt with like any whose bot has left.
        barred = lookup.disqualified_versions(db, found)
        in_play = select(pending).where(pending.c.season_id == affected[-1].id, pending.c.commitment.is_not(None))
        for match in db.execute(in_play).all():
            if barred.intersection(unpack_lineup(match.lineup)):
                db.execute(update(pending).where(pending.c.id == match.id).values(commitment=None, spec=None))

    _rule(site, plan, write)


def _rule(site: Site, plan: Callable[[Connection], list[Recount]], write: Callable[[Connection], None]) -> None:
    """Writes a ruling and its recounts in one short transaction. `plan` checks the ruling, and writes nothing."""
    with _ONE_RULING_AT_A_TIME:
        with site.database.read() as db:
            ahead = {recount.season_id: recount for recount in plan(db)}
        for _ in range(2):  # The second pass counts the matches that were stored during the first.
            with site.database.read() as db:
                for recount in ahead.values():
                    recount.catch_up(db)
        with site.change() as db:
            recounts = [ahead.get(recount.season_id, recount) for recount in plan(db)]  # A final may have begun.
            write(db)
            for recount in recounts:
                recount.save(db)
    for recount in recounts:
        site.standings.board(recount.season_id, fresh=True)


def list_set_aside(site: Site, caller: Caller) -> list[SetAside]:
    with site.database.read() as db:
        rows = _set_aside(db, caller, "staff")
        players = lookup.versions_by_id(db, (version for row in rows for version in unpack_lineup(row.lineup)))

    def bots_in(row: Row[Any]) -> list[str]:
        return [SEALED_NAME] if row.sealed else [players[version].bot for version in unpack_lineup(row.lineup)]

    return [SetAside(row.id, row.name, bots_in(row), row.reason) for row in rows]


def resolve_set_aside(site: Site, caller: Caller, ids: Sequence[str], drop: bool) -> int:
    """Plays those matches again, or drops them. No ids means all."""
    with site.change() as db:
        aside = {row.id: row.course_id for row in _set_aside(db, caller, "admin")}
        for match_id in ids:
            if match_id not in aside:
                raise not_found("match set aside", match_id, aside)
        chosen = sorted(set(ids or aside))
        statement = delete(pending) if drop else update(pending).values(set_aside=False, breaks=0)
        db.execute(statement.where(pending.c.id.in_(chosen)))
        for course_id in {aside[match_id] for match_id in chosen}:
            its = ", ".join(match_id for match_id in chosen if aside[match_id] == course_id)
            course = lookup.course_by_id(db, course_id) if course_id else None
            site.log(db, caller, "broken drop" if drop else "broken retry", its, course)
    return len(chosen)


def read_log(site: Site, caller: Caller, last: int = 100) -> Sequence[Row[Any]]:
    """Rows of `admin_log`, newest first: those of the site and of the courses where the caller is staff."""
    caller.require_somewhere("staff")
    with site.database.read() as db:
        readable = admin_log.c.course_id.in_([one.id for one in lookup.all_courses(db) if caller.has("staff", one)])
        query = select(admin_log).where(readable | admin_log.c.course_id.is_(None) if caller.has("staff") else readable)
        return db.execute(query.order_by(admin_log.c.id.desc()).limit(min(last, MAX_LOG_LINES))).all()


def _set_aside(db: Connection, caller: Caller, role: str) -> Sequence[Row[Any]]:
    """The matches that were set aside in the ladders where the caller has that role, oldest first."""
    caller.require_somewhere(role)
    theirs = ladders.c.id.in_([ladder.id for ladder in access.all_ladders(db, caller, role)])
    query = select(pending, ladders.c.name, ladders.c.course_id, PENDING_SEALED.label("sealed"))
    query = query.select_from(pending.join(seasons).join(ladders))
    return db.execute(query.where(pending.c.set_aside, theirs).order_by(pending.c.created_at)).all()


def _checked(reason: str) -> str:
    if len(reason) > MAX_REASON or not (text := " ".join(reason.split())).isprintable():
        raise UsageError(f"A reason is plain text of up to {MAX_REASON} characters.")
    return text
