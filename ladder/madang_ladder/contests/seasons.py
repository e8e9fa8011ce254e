"""Seasons: their times, extensions, finals and close."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, func, insert, select, update

from madang.errors import UsageError
from madang_ladder.contests import rounds
from madang_ladder.contests.rounds import MAX_MATCHES, RoundProgress
from madang_ladder.dispatch.entrants import lineups_of
from madang_ladder.dispatch.planner import halted
from madang_ladder.errors import RefusedError
from madang_ladder.matchmaking import plan_final
from madang_ladder.names import HOUSE, check_name, name_key
from madang_ladder.schedule import parse_time
from madang_ladder.site import Caller, Site, access
from madang_ladder.standings.board import Board
from madang_ladder.store import lookup
from madang_ladder.store.lookup import Ladder, Season, Version
from madang_ladder.store.rounds import close_season, open_round
from madang_ladder.store.schema import UNCHECKED, entries, extensions, seasons, users, versions

FINAL_MATCHES_EACH = 500
"""The default budget. It puts an interval of about 20 Elo either way around each entry."""


@dataclass(frozen=True)
class SeasonStatus:
    ladder: Ladder
    season: Season
    final: Season | None
    extensions: dict[str, float]
    """By owner: those that the caller may see."""


def list_seasons(site: Site, caller: Caller, ladder_name: str) -> list[SeasonStatus]:
    with site.database.read() as db:
        return _statuses(db, caller, access.find_ladder(db, caller, ladder_name))


def start_season(
    site: Site,
    caller: Caller,
    ladder_name: str,
    name: str = "",
    starts_at: str = "",
    deadline: str = "",
    late_until: str = "",
) -> SeasonStatus:
    with site.change() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "admin")
        old = lookup.find_season(db, ladder.id)
        if old.state(site.now()) == "final":
            raise RefusedError(f"The final is in play. Wait for it, or end it: madang season close {ladder.name}")
        close_season(db, old, site.now())
        erased = entries.c.version_id.in_(select(versions.c.id).where(versions.c.kind == "erased"))
        db.execute(update(entries).where(entries.c.ladder_id == ladder.id, erased).values(withdrawn=True))
        number = old.number + 1
        db.execute(insert(seasons).values(ladder_id=ladder.id, number=number, name=str(number), starts_at=site.now()))
        changes = _set(db, ladder, lookup.find_season(db, ladder.id), name, starts_at, deadline, late_until)
        site.log(db, caller, "season start", f"{ladder.name}: season {number}{changes}", ladder.course)
        status = _statuses(db, caller, ladder)[-1]
    site.standings.want(old.id, at_once=True)
    return status


def edit_season(
    site: Site,
    caller: Caller,
    ladder_name: str,
    name: str = "",
    starts_at: str = "",
    deadline: str = "",
    late_until: str = "",
) -> SeasonStatus:
    with site.change() as db:
        ladder, season = _in_play(db, caller, ladder_name, "admin")
        if changes := _set(db, ladder, season, name, starts_at, deadline, late_until):
            site.log(db, caller, "season edit", f"{ladder.name}: season {season.number}{changes}", ladder.course)
        return _statuses(db, caller, ladder)[-1]


def extend_deadline(site: Site, caller: Caller, ladder_name: str, owner: str, deadline: str) -> SeasonStatus:
    with site.database.write() as db:
        ladder, season = _in_play(db, caller, ladder_name, "staff")
        user, until = access.find_owner(db, caller, ladder.course, owner), _deadline(deadline, ladder)
        if season.deadline is None:
            raise RefusedError(f"There is no deadline to extend. Set one: madang season edit {ladder.name} --deadline")
        db.execute(delete(extensions).where(extensions.c.season_id == season.id, extensions.c.user_id == user.id))
        if until is not None:
            if until <= season.deadline:
                raise UsageError(f"An extension must be later than the deadline, {ladder.show(season.deadline)}.")
            db.execute(insert(extensions).values(season_id=season.id, user_id=user.id, deadline=until))
        site.log(
            db,
            caller,
            "season extend",
            f"{ladder.name}: {user.name} to {ladder.show(until or season.deadline)}",
            ladder.course,
        )
        return _statuses(db, caller, ladder)[-1]


def close(site: Site, caller: Caller, ladder_name: str) -> SeasonStatus:
    """Fixes the standings of the season, or of its final, as they are."""
    with site.change() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "admin")
        season = lookup.find_season(db, ladder.id)
        if season.closed_at is not None:
            raise RefusedError(halted(ladder, season, site.now()))
        close_season(db, season, site.now())
        site.log(db, caller, "season close", f"{ladder.name}: season {season.name}", ladder.course)
        status = _statuses(db, caller, ladder)[-1]
    site.standings.board(season.id, fresh=True)
    return status


def start_final(
    site: Site, caller: Caller, ladder_name: str, budget: int = 0, early: bool = False, dry_run: bool = False
) -> tuple[RoundProgress, Sequence[Version]]:
    """The final's round and its entries. If it is in play already, just its round."""
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "admin")
        season = lookup.find_season(db, ladder.id)
        if season.final and (in_play := rounds.open_rounds(site, db, ladder.id)):
            return in_play[0], ()
    board = site.standings.board(season.id, fresh=True)
    with site.change() as db:
        ladder, now = access.find_ladder(db, caller, ladder_name, "admin"), site.now()
        season = lookup.find_season(db, ladder.id)
        if season.final:
            raise RefusedError(f"Season {season.name} has had its final. See: madang leaderboard {ladder.name}")
        if reason := halted(ladder, replace(season, closed_at=None), now):
            raise RefusedError(reason)
        if not (early or dry_run):
            _check_all_are_in(db, ladder, season, now)
        admitted = [version for version in lookup.field_of(db, season) if ladder.settings.admits(version.kind)]
        finalists = sorted(one_for_each_owner(db, board, admitted), key=lambda version: version.bot)
        budget = _checked_budget(ladder, finalists, budget)
        plan = RoundProgress(kind="final", total=budget, estimate=rounds.duration(site, db, ladder, budget, finalists))
        if dry_run:
            return plan, finalists
        close_season(db, season, now)
        row = {"ladder_id": ladder.id, "number": season.number, "name": season.name, "final": True, "starts_at": now}
        db.execute(insert(seasons).values(**row, field=json.dumps([version.id for version in finalists])))
        open_round(db, lookup.find_season(db, ladder.id), "final", now, budget)
        pinned = ", ".join(f"{version.bot} {version.archive or version.kind}" for version in finalists)
        site.log(db, caller, "season final", f"{ladder.name}: at most {budget} matches among {pinned}", ladder.course)
        [progress] = rounds.open_rounds(site, db, ladder.id)
    site.standings.want(season.id, at_once=True)
    return replace(plan, id=progress.id, round=progress.round), finalists


def _check_all_are_in(db: Connection, ladder: Ladder, season: Season, now: float) -> None:
    extended = db.scalar(select(func.max(extensions.c.deadline)).where(extensions.c.season_id == season.id))
    if (
        season.closed_at is None
        and season.deadline
        and (last := max(season.deadline, season.late_until or 0, extended or 0)) > now
    ):
        raise RefusedError(f"Bots may still enter until {ladder.show(last)}. Wait, or pass --early.")
    unchecked = select(versions.c.ladders).where(UNCHECKED)
    if count := sum(ladder.name in json.loads(names or "[]") for names in db.scalars(unchecked)):
        raise RefusedError(f"{count} of the uploads to {ladder.name} are still being checked. Wait, or pass --early.")


def one_for_each_owner(db: Connection, board: Board, field: Sequence[Version]) -> list[Version]:
    """Each owner's chosen bot, or else their best ranked; and every house bot."""
    chosen = {entry.version.bot_id for entry in lookup.entries_of(db, board.season.ladder_id) if entry.chosen}
    ranks = {standing.version.bot_id: (not standing.matches, standing.rank) for standing in board.standings}
    by_owner: dict[str, Version] = {}
    for version in sorted(field, key=lambda one: (one.bot_id not in chosen, ranks.get(one.bot_id, (True, 0)))):
        by_owner.setdefault(version.bot if version.owner == HOUSE else version.owner, version)
    return list(by_owner.values())


def _checked_budget(ladder: Ladder, finalists: Sequence[Version], budget: int) -> int:
    fillers = [version.id for version in finalists if version.kind == "house"]
    lineups = lineups_of(ladder.settings)
    try:
        cycle = len(plan_final([version.id for version in finalists], lineups, 0, 0, fillers))
    except UsageError as error:
        raise RefusedError(str(error)) from None
    budget = budget or min(MAX_MATCHES, cycle * (FINAL_MATCHES_EACH // lineups.entry_counts[0]))
    if not cycle <= budget <= MAX_MATCHES:
        raise UsageError(f"The budget must be from {cycle}, to give each entry each seat once, to {MAX_MATCHES:,}.")
    return budget


def _in_play(db: Connection, caller: Caller, ladder_name: str, role: str) -> tuple[Ladder, Season]:
    ladder = access.find_ladder(db, caller, ladder_name, role)
    season = lookup.find_season(db, ladder.id)
    if season.final or season.closed_at is not None:
        raise RefusedError(f"Season {season.name} is over. Start the next: madang season start {ladder.name}")
    return ladder, season


def _deadline(text: str, ladder: Ladder) -> float | None:
    return None if text.strip().lower() == "none" else parse_time(text, ladder.settings.timezone).timestamp()


def _set(
    db: Connection, ladder: Ladder, season: Season, name: str, starts_at: str, deadline: str, late_until: str
) -> str:
    """Changes the settings that are given, and returns a description of the changes."""
    words = ""
    if name:
        season = replace(season, name=check_name("season", name))
        taken = {name_key(other.name) for other in lookup.seasons_of(db, ladder.id) if other.number != season.number}
        if name_key(season.name) in taken:
            raise RefusedError(f"{ladder.name} has a season {season.name} already. Choose another name.")
        words += f", named {season.name}"
    if starts_at:
        season = replace(season, starts_at=parse_time(starts_at, ladder.settings.timezone, start=True).timestamp())
        words += f", from {ladder.show(season.starts_at)}"
    if deadline:
        season = replace(season, deadline=_deadline(deadline, ladder))
        words += f", deadline {'none' if season.deadline is None else ladder.show(season.deadline)}"
    if season.deadline is not None and season.deadline < season.starts_at:
        raise UsageError(
            f"The deadline, {ladder.show(season.deadline)}, is before the start, {ladder.show(season.starts_at)}."
        )
    if late_until or (season.deadline is None and season.late_until is not None):
        season = replace(season, late_until=_deadline(late_until or "none", ladder))
        words += f", late until {'none' if season.late_until is None else ladder.show(season.late_until)}"
    _check_late_window(ladder, season)
    values = {column: getattr(season, column) for column in ("name", "starts_at", "deadline", "late_until")}
    db.execute(update(seasons).where(seasons.c.id == season.id).values(values))
    return words


def _check_late_window(ladder: Ladder, season: Season) -> None:
    if season.late_until is None:
        return
    if season.deadline is None:
        raise UsageError("A late window comes after a deadline, and the season has none. Give --deadline too.")
    if season.late_until <= season.deadline:
        raise UsageError(
            f"The late window ends at {ladder.show(season.late_until)}, which is not after the deadline, "
            f"{ladder.show(season.deadline)}. Give a later --late-until, or none."
        )


def _statuses(db: Connection, caller: Caller, ladder: Ladder) -> list[SeasonStatus]:
    every = lookup.seasons_of(db, ladder.id)
    finals = {season.number: season for season in every if season.final}
    found = {one.id: SeasonStatus(ladder, one, finals.get(one.number), {}) for one in every if not one.final}
    query = select(extensions, users.c.name).join(users).where(extensions.c.season_id.in_(list(found)))
    own = users.c.id == caller.owner_in(ladder.course).id
    for row in db.execute(query if caller.has("staff", ladder.course) else query.where(own)):
        found[row.season_id].extensions[row.name] = row.deadline
    return list(found.values())
