"""Creates, runs, reveals, stops and deletes cups. Each returns the cup as it then stands."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, delete, insert, select

from madang.errors import UsageError
from madang.words import count, first_few
from madang_house import default_opponent
from madang_ladder.contests.cup_view import CupView, find_cup, view_of
from madang_ladder.contests.house import house_version
from madang_ladder.contests.seasons import one_for_each_owner
from madang_ladder.errors import RefusedError
from madang_ladder.house_setting import read_item
from madang_ladder.matchmaking import Lineups
from madang_ladder.names import check_name, name_key
from madang_ladder.site import Caller, Site, access
from madang_ladder.standings.board import Board
from madang_ladder.store import cups, lookup, schema, sealing
from madang_ladder.store.database import insert_row
from madang_ladder.store.lookup import Ladder, Version
from madang_ladder.store.schema import cup_entries, cup_matches

MAX_ENTRIES = 256
MAX_SERIES_MATCHES = 500

_MAX_NAMED = 5


def create_cup(
    site: Site,
    caller: Caller,
    name: str,
    ladder_name: str,
    top: int,
    *,
    double: bool = False,
    private: bool = False,
    matches: int = 0,
    players: int = 0,
    season: str = "",
) -> tuple[CupView, list[str]]:
    """The cup, and sentences on what differs from what was asked. `CreateCupRequest` says what the arguments mean."""
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name, "admin")
        season_id = lookup.find_season(db, ladder.id, season).id
    name = check_name("cup", name)
    if not 2 <= top <= MAX_ENTRIES:
        raise UsageError(f"A cup has 2 to {MAX_ENTRIES} entries, not {top:,}. Give their number with --top.")
    if not 0 <= matches <= MAX_SERIES_MATCHES:
        raise UsageError(f"A series has 1 to {MAX_SERIES_MATCHES} matches, not {matches:,}.")
    lineups, board = _lineups(ladder, players, double), site.standings.board(season_id, fresh=True)
    with site.database.write() as db:
        if db.scalar(select(schema.cups.c.id).filter_by(key=name_key(name))):
            raise RefusedError(f"The name {name} is taken by another cup. Choose another.")
        seeded, notes = _seed(db, ladder, board, top, _why_not_connected(private, lineups))
        row = {"name": name, "key": name_key(name), "season_id": season_id, "lineups": cups.lineups_json(lineups)}
        row |= {"double": double, "private": private, "matches": matches, "created_at": site.now()}
        cup_id = insert_row(db, insert(schema.cups).values(**row, filler_id=_filler(site, db, ladder, seeded).id))
        entries = [{"cup_id": cup_id, "seed": seed, "version_id": one.id} for seed, one in enumerate(seeded, 1)]
        db.execute(insert(cup_entries), entries)
        pinned = ", ".join(f"{version.bot} {version.archive or version.kind}" for version in seeded)
        site.log(db, caller, "cup create", f"{name} in {ladder.name}, among {pinned}", ladder.course)
        view = view_of(site, db, *find_cup(db, caller, name))
    if matches % view.table_size:
        notes.append(f"--matches is no multiple of {view.table_size}, so a bot gets some seats more often than others.")
    online = site.dispatcher.availability.is_here
    if away := [one.bot for one in seeded if one.kind == "connected" and not online(one, ladder.name)]:
        notes.append(f"Not connected now: {', '.join(away)}. A bot forfeits its matches while it is away.")
    return view, notes


def run_cup(site: Site, caller: Caller, name: str) -> CupView:
    """Starts a cup, or lets a stopped one go on. It is safe to repeat."""
    with site.change() as db:
        cup, ladder = find_cup(db, caller, name, "staff")
        if cup.state in ("new", "stopped"):
            cup = cups.set_state(db, cup, "playing")
            site.log(db, caller, "cup run", cup.name, ladder.course)
        return view_of(site, db, cup, ladder)


def stop_cup(site: Site, caller: Caller, name: str) -> CupView:
    """Its results stay, and its unfinished matches are called off. It is safe to repeat."""
    with site.change() as db:
        cup, ladder = find_cup(db, caller, name, "staff")
        if cup.state == "playing":
            cups.drop_matches(db, cup_matches.c.cup_id == cup.id, cup_matches.c.ranks.is_(None))
            cup = cups.set_state(db, cup, "stopped")
            site.log(db, caller, "cup stop", cup.name, ladder.course)
        elif cup.state != "stopped":
            raise RefusedError(f"{cup.name} is not in play.")
        return view_of(site, db, cup, ladder)


def reveal_cup(site: Site, caller: Caller, name: str, through: int = 0, everything: bool = False) -> CupView:
    """Reveals the next round, or the rounds up to the one numbered `through`, which is safe to repeat."""
    with site.change() as db:
        cup, ladder = find_cup(db, caller, name, "staff")
        view = view_of(site, db, cup, ladder)
        if not cup.private:
            raise RefusedError(f"{cup.name} is not private, so it hides nothing. See it: madang cup show {cup.name}")
        if view.winner and not (through or everything):
            raise RefusedError(f"All of {cup.name} is revealed. See it: madang cup show {cup.name}")
        if not 0 <= through <= len(view.rounds):
            raise UsageError(f"{cup.name} has {count(len(view.rounds), 'round')}, so there is no round {through}.")
        last = len(view.rounds) if everything else through or cup.revealed + 1
        while cup.revealed < last and not view.winner:
            if not view.can_reveal:
                cure = "Follow it" if cup.state == "playing" else "Play it"
                raise RefusedError(f"{cup.name} has matches left to play. {cure}: madang cup run {cup.name}")
            sealing.reveal_round(db, cup, site.now())
            cup = replace(cup, revealed=cup.revealed + 1)
            site.log(db, caller, "cup reveal", f"{cup.name}: round {cup.revealed}", ladder.course)
            view = view_of(site, db, cup, ladder)
    return view


def delete_cup(site: Site, caller: Caller, name: str) -> None:
    """Its public matches stay, as unrated matches of its ladder. Its sealed ones are gone for good."""
    with site.change() as db:
        cup, ladder = find_cup(db, caller, name, "admin")
        cups.drop_matches(db, cup_matches.c.cup_id == cup.id)
        db.execute(delete(cup_entries).filter_by(cup_id=cup.id))
        db.execute(delete(schema.cups).filter_by(id=cup.id))
        site.log(db, caller, "cup delete", cup.name, ladder.course)


def _lineups(ladder: Ladder, players: int, double: bool) -> Lineups:
    """The largest of the ladder's tables that will do, and the smaller ones for a table with empty places."""
    settings, teams = ladder.settings, ladder.settings.teams()
    if players and players not in settings.sizes:
        raise UsageError(f"{ladder.name} has tables of {', '.join(map(str, settings.sizes))}, and none of {players}.")
    sides = {size: len(set(teams.get(size, range(size)))) for size in settings.sizes if size <= (players or size)}
    asked = [size for size in sides if size == (players or size) and sides[size] > 1]
    if not asked:
        kind = "for one seat" if max(sides) == 1 else "cooperative"
        raise RefusedError(
            f"In {ladder.name}, {settings.game} is {kind}, so there is no rival to knock out. "
            f"To find the best bot, play a final: madang season final {ladder.name}"
        )
    if double and not (asked := [size for size in asked if sides[size] == 2]):
        raise UsageError(
            f"Double elimination is for two seats or two teams, and these tables of {ladder.name} have more. "
            "Leave out --double."
        )
    sizes = [size for size in sides if size <= asked[-1] and 1 < sides[size] <= sides[asked[-1]]]
    return Lineups(sizes, {size: teams[size] for size in sizes if size in teams})


def _why_not_connected(private: bool, lineups: Lineups) -> str:
    if private:
        return "A private cup takes only uploaded and house bots, since a bot that connects would learn its results."
    if lineups.copies:
        return "An entry fills its side, and a bot that connects would see its partners' hands."
    return ""


def _seed(db: Connection, ladder: Ladder, board: Board, top: int, no_connected: str) -> tuple[list[Version], list[str]]:
    """The best entries in the order of the standings, those that have not played last; and notes on who is left out."""
    barred = lookup.disqualified(db, lookup.find_season(db, ladder.id))
    ranked = [standing.version for standing in sorted(board.standings, key=lambda standing: not standing.matches)]
    ranked = [version for version in ranked if version.bot_id not in barred and ladder.settings.admits(version.kind)]
    admitted = [version for version in ranked if version.kind != "connected" or not no_connected]
    chosen = set(one_for_each_owner(db, board, admitted))
    seeded = [version for version in admitted if version in chosen][:top]
    passed = ranked[: ranked.index(seeded[-1])] if len(seeded) == top else ranked
    notes = []
    if left_out := [version.bot for version in passed if version not in admitted]:
        notes.append(f"{no_connected} Left out: {first_few(left_out, _MAX_NAMED)}.")
    if left_out := [version.bot for version in passed if version in admitted and version not in chosen]:
        notes.append(f"A cup takes one bot of each owner. Left out: {first_few(left_out, _MAX_NAMED)}.")
    if len(seeded) < top:
        notes.insert(0, f"Season {board.season.name} of {ladder.name} has {count(len(seeded), 'bot')} that can enter.")
    if len(seeded) < 2:
        raise RefusedError(" ".join(["A cup needs 2 entries.", *notes]))
    if not any(standing.matches for standing in board.standings):
        notes.append(f"No match is rated in season {board.season.name}, so the seeds say nothing about strength.")
    return seeded, notes


def _filler(site: Site, db: Connection, ladder: Ladder, seeded: Sequence[Version]) -> Version:
    """The house bot that takes empty seats.

    One that is not an entry is preferred, so that no replay shows an entry twice.
    """
    usual, other = (
        house_version(site, db, read_item(bot)) for bot in (default_opponent(ladder.settings.game), "random")
    )
    return other if usual in seeded and other not in seeded else usual
