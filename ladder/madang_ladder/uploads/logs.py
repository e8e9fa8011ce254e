"""Build logs and match logs, for their bots' owners, for admins and for the staff of their course."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from madang.v1 import host_pb2
from madang_ladder.contests import results
from madang_ladder.errors import DeniedError, NotFoundError
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.packing import decompress, unpack_lineup
from madang_ladder.store.schema import diaries, matches, seasons, seats, versions
from madang_ladder.uploads.versions import VersionStatus, as_seen, find_version, readable_bot, statuses

_MATCHES_LISTED = 10
_MATCHES_SEARCHED = 2000


@dataclass(frozen=True)
class BotLog:
    """What one seat's bot wrote during a match."""

    seat: int
    bot: str
    own: bool
    """Whether the bot is the caller's or their team's."""
    log: str
    notes: dict[int, str]
    """By the index of the decision."""


def version_log(site: Site, caller: Caller, bot: str, number: int = 0) -> tuple[VersionStatus, Sequence[Any]]:
    """The version with its build log, and its seats in its latest matches that have a log or notes."""
    with site.database.read() as db:
        found = readable_bot(db, caller, bot)
        try:
            status = find_version(db, found, number)
        except NotFoundError:
            if number or not (connected := statuses(db, versions.c.bot_id == found.id, found.readable)):
                raise
            status = connected[0]
        its = select(seats).where(seats.c.version_id == status.version.id)
        latest = its.order_by(seats.c.match.desc()).limit(_MATCHES_SEARCHED).subquery()
        query = (
            select(matches.c.id, matches.c.finished_at, latest.c.rank, latest.c.strikes, latest.c.forfeited)
            .join_from(latest, diaries, (diaries.c.match == latest.c.match) & (diaries.c.seat == latest.c.seat))
            .join(matches, matches.c.number == latest.c.match)
        )
        if status.version.owner_id not in caller.owners:
            readable = [one.id for one in lookup.all_ladders(db) if caller.reads_work_in(one.course)]
        else:
            readable = [one.id for one in access.all_ladders(db, caller)]
        query = query.join(seasons, seasons.c.id == matches.c.season_id).where(seasons.c.ladder_id.in_(readable))
        return as_seen(db, caller, [status])[0], db.execute(
            query.order_by(latest.c.match.desc()).limit(_MATCHES_LISTED)
        ).all()


def readable_logs(site: Site, caller: Caller, match_id: str) -> list[BotLog]:
    """One for each seat of a stored match that the caller may read: their own, or all if they read the work there."""
    results.get_match(site, caller, match_id)  # This raises the right error for a match that is not there.
    with site.database.read() as db:
        match = db.execute(select(matches).where(matches.c.id == lookup.key_of(match_id))).one()
        course = lookup.ladder_by_id(db, lookup.season_by_id(db, match.season_id).ladder_id).course
        players = lookup.versions_by_id(db, lineup := unpack_lineup(match.lineup))
        stored = {row.seat: row.diary for row in db.execute(select(diaries).where(diaries.c.match == match.number))}
    found = []
    for seat, player in enumerate(players[version_id] for version_id in lineup):
        if (own := player.owner_id in caller.owners) or caller.reads_work_in(course):
            written = host_pb2.SeatDiary.FromString(decompress(stored[seat]) if seat in stored else b"")
            found.append(BotLog(seat, player.bot, own, written.log, dict(written.notes)))
    return found


def match_logs(site: Site, caller: Caller, match_id: str) -> list[BotLog]:
    """As `readable_logs`, but a caller who may read none is refused."""
    caller.require("author")
    if not (found := readable_logs(site, caller, match_id)):
        raise DeniedError("No bot of yours played in that match, and logs are only for their bots' owners.")
    return found
