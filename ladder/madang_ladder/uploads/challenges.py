"""Unrated matches of an uploaded version against rivals that its owner chooses."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from sqlalchemy import Connection, func, insert, select

from madang.errors import UsageError
from madang_house import default_opponent, house_names
from madang_ladder.contests import entries, house, trials
from madang_ladder.dispatch.entrants import Entrants, lineups_of
from madang_ladder.dispatch.planner import halted
from madang_ladder.dispatch.step import new_match_id
from madang_ladder.errors import RefusedError, not_found
from madang_ladder.house_setting import check_items, read_item
from madang_ladder.names import HOUSE
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Ladder, Season, Version
from madang_ladder.store.packing import pack_lineup, unpack_record
from madang_ladder.store.schema import matches, pending, records, versions
from madang_ladder.uploads.intake import A_DAY
from madang_ladder.uploads.versions import (
    VersionStatus,
    as_seen,
    find_version,
    readable_bot,
    require_control,
    require_passed,
)


@dataclass(frozen=True)
class Challenge:
    challenger: VersionStatus
    seats: dict[str, int]
    """By match id, the challenger's seat."""


def start(
    site: Site, caller: Caller, bot: str, number: int, ladder_name: str, rivals: Sequence[str], count: int
) -> Challenge:
    with site.change() as db:
        named = access.find_ladder(db, caller, ladder_name, "author") if ladder_name else None
        its = readable_bot(db, caller, bot, named)
        good = [versions.c.status == "passed"]
        if named and db.scalar(select(versions.c.id).where(*good, here := trials.checked_for(db, its.id, named))):
            good.append(here)  # If there is none, the newest is refused below, with the reason.
        found = find_version(db, its, number, *good)
        [challenger] = as_seen(db, caller, [found])
        require_passed(challenger)
        if not ladder_name and len(challenger.ladders) != 1:
            raise UsageError(f"Say which ladder's game to play, with --ladder: {', '.join(challenger.ladders)}.")
        ladder = named or lookup.find_ladder(db, challenger.ladders[0])
        require_control(caller, ladder, challenger.version)
        entries.check_owner(db, ladder, challenger.version)
        asker = caller.owner_in(ladder.course).id
        season = lookup.find_season(db, ladder.id)
        _check_open(site, db, ladder, season, challenger.version)
        trials.require_checked_for(db, challenger.version, ladder)
        table = [challenger.version.id, *(rival.id for rival in _rivals(site, db, ladder, season, rivals))]
        _check_quota(site, db, asker, count)
        lineups, seats, rows = lineups_of(ladder.settings), {}, []
        row = {"season_id": season.id, "rated": False, "requested_by": asker, "created_at": site.now()}
        for turn in range(count):
            match_id, place = new_match_id(), turn % len(table)
            order = lineups.fill([(at - place) % len(table) for at in range(len(table))])
            seats[match_id] = order.index(0)
            rows.append(row | {"id": match_id, "lineup": pack_lineup([table[at] for at in order])})
        db.execute(insert(pending), rows)
    return Challenge(challenger, seats)


def look(site: Site, awaited: Collection[str]) -> tuple[dict[str, bytes], set[str]]:
    """Of these matches: the records of those that are stored, and those that will still be played."""
    with site.database.read() as db:
        stored = db.execute(select(matches.c.id, records.c.record).join(records).where(matches.c.id.in_(awaited)))
        found = {row.id: unpack_record(row.record) for row in stored}
        return found, set(db.scalars(select(pending.c.id).where(pending.c.id.in_(awaited), ~pending.c.set_aside)))


def _check_open(site: Site, db: Connection, ladder: Ladder, season: Season, version: Version) -> None:
    if reason := halted(ladder, season, site.now()):
        raise RefusedError(reason)
    if season.final:
        raise RefusedError(f"{ladder.name} is in its final, and takes no challenges.")
    if version.bot_id in lookup.disqualified(db, season):
        raise RefusedError(f"{version.bot} is disqualified from this season of {ladder.name}.")


def _check_quota(site: Site, db: Connection, owner_id: int, count: int) -> None:
    if count < 1:
        raise UsageError("A challenge needs at least one match.")
    played = select(func.count()).where(matches.c.requested_by == owner_id, matches.c.finished_at > site.now() - A_DAY)
    waiting = select(func.count()).where(pending.c.requested_by == owner_id, ~pending.c.set_aside)
    limit = site.settings.challenge_matches_a_day
    left = max(0, limit - db.execute(played).scalar_one() - db.execute(waiting).scalar_one())
    if count > left:
        raise RefusedError(
            f"An owner may play {limit} challenge matches in 24 hours, and you have {left} left. "
            "On your own machine there is no limit: madang compare"
        )


def _rivals(site: Site, db: Connection, ladder: Ladder, season: Season, names: Sequence[str]) -> list[Version]:
    settings = ladder.settings
    counts = lineups_of(settings).entry_counts
    if names and counts[-1] == 1:
        raise UsageError(f"In {ladder.name}, a bot plays on its own. Name no rival.")
    if not min(1, counts[0] - 1) <= len(names) < counts[-1]:
        raise UsageError(f"A table in {ladder.name} has room for 1 to {counts[-1] - 1} rivals.")
    entrants = Entrants(db, ladder, season, site.dispatcher.availability)
    rivals = [_rival(site, db, ladder, entrants, name) for name in names]
    if len(streams := [rival for rival in rivals if rival.kind == "connected"]) != len(set(streams)):
        raise UsageError("A bot that connects can take only one seat at a table. Name it once.")
    filler = default_opponent(settings.game)
    fillers = [rival for rival in rivals if rival.kind == "house"] or [_house(site, db, ladder, filler)]
    return rivals + list(islice(cycle(fillers), max(0, counts[0] - 1 - len(rivals))))


def _rival(site: Site, db: Connection, ladder: Ladder, entrants: Entrants, name: str) -> Version:
    key = lookup.key_of(name).replace(":", "/", 1)
    owner, _, bot = key.partition("@")[0].partition("/")
    if owner == HOUSE and bot in house_names():
        return _house(site, db, ladder, bot + "".join(name.strip().partition("@")[1:]))
    entered = {entry.version.bot: entry for entry in entrants.entries.values() if not entry.withdrawn}
    for bot, entry in entered.items():
        if lookup.key_of(bot) == key:
            if (status := entrants.status(entry, site.now())[0]) != "ready":
                raise RefusedError(f"{bot} cannot play now: it is {status}. Choose another rival.")
            return entry.version
    raise not_found("rival", name, dict.fromkeys([*entered, *(f"{HOUSE}/{bot}" for bot in house_names())]))


def _house(site: Site, db: Connection, ladder: Ladder, bot: str) -> Version:
    check_items([bot], ladder.settings.game)
    return house.house_version(site, db, read_item(bot))
