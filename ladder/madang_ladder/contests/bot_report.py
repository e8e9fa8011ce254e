"""What is known of one bot: its versions and ladders, and its ratings and matches in a season."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from sqlalchemy import Connection, Row, Select, case, distinct, func, select

from madang.errors import unknown
from madang_ladder.contests.match_lists import MatchLine, match_lines
from madang_ladder.ratings.tally import HeadToHead
from madang_ladder.site import Caller, Site, access
from madang_ladder.standings.board import Board
from madang_ladder.store import lookup
from madang_ladder.store.schema import (
    EXACT_SCORE,
    TEAM,
    TROUBLED,
    bots,
    entries,
    ladders,
    matches,
    ratings,
    seats,
    users,
    versions,
)

PAGE_SIZE = 10
SEATS_COUNTED = 2000
_STAYED = ~seats.c.forfeited & seats.c.excused.is_not(True)


def match_lists(board: Board) -> dict[str, tuple[str, Any, Any]]:
    """The lists of a bot's matches, each with its title, condition and order."""
    best: tuple[str, Any, Any] = ("Best wins", seats.c.rank == 1, seats.c.change.desc())
    worst: tuple[str, Any, Any] = ("Worst losses", seats.c.change < 0, seats.c.change)
    if board.rating == "score":
        merit = -EXACT_SCORE if board.low_wins else EXACT_SCORE
        best, worst = ("Best scores", _STAYED, merit.desc()), ("Worst scores", _STAYED, merit)
    newest = seats.c.match.desc()
    return {
        "newest": ("Newest", True, newest),
        "wins": best,
        "losses": worst,
        "strikes": ("With strikes", TROUBLED, newest),
    }


@dataclass(frozen=True)
class Bot:
    id: int
    name: str
    owner_id: int
    owner: str
    versions: Sequence[Row[Any]]
    """Newest first. They include uploads that never played, which are only for those who may read their files."""
    active: dict[str, int]
    """By ladder name, the id of the version that is entered there."""

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"


@dataclass(frozen=True)
class SeatSummary:
    """A bot's results in one role, or in one seat of a game that names no roles."""

    name: str | int
    played: int
    won: int
    rank: float
    score: float | None
    """The mean, of the matches that it did not forfeit."""


@dataclass(frozen=True)
class Counts:
    matches: int
    wins: int
    strikes: int
    forfeits: int


@dataclass(frozen=True)
class Opponent:
    bot: str
    matches: int
    results: HeadToHead
    """Seat against seat, so a bot with several seats gives several in a match."""


@dataclass(frozen=True)
class BotSeason:
    seasons: list[lookup.Season]
    """All seasons of the ladder."""
    rated: dict[int, Counts]
    """By version id, oldest first."""
    opponents: list[Opponent]
    """Over all versions of both. Those that it does worst against come first."""
    by_seat: list[SeatSummary]
    matches: list[MatchLine]
    has_next_page: bool


def find_bot(site: Site, caller: Caller, full_name: str) -> Bot:
    with site.database.read() as db:
        bot_id = access.find_bot(db, caller, full_name)
        names = select(bots.c.name, users.c.id, users.c.name).join(users).where(bots.c.id == bot_id)
        its = select(*versions.c["id", "kind", "number", "status", "created_at"]).where(versions.c.bot_id == bot_id)
        entered = select(ladders.c.name, entries.c.version_id).join(entries).where(entries.c.bot_id == bot_id)
        entered = entered.where(ladders.c.id.in_([ladder.id for ladder in access.all_ladders(db, caller)]))
        active = {row.name: row.version_id for row in db.execute(entered.order_by(ladders.c.key))}
        return Bot(bot_id, *db.execute(names).one(), db.execute(its.order_by(versions.c.id.desc())).all(), active)


def bot_season(
    site: Site, bot_id: int, board: Board, match_list: str, page: int, role: Callable[[int, int], str]
) -> BotSeason:
    """The bot's season, with one page of one of `match_lists`.

    `role` names a seat, given the table's size and the seat's number.
    """
    season, lists = board.season, match_lists(board)
    if match_list not in lists:
        raise unknown("list of matches", match_list, lists)
    _, condition, order = lists[match_list]
    query = select(ratings).join(versions).where(ratings.c.season_id == season.id, versions.c.bot_id == bot_id)
    with site.database.read() as db:
        rows = db.execute(query.order_by(ratings.c.version_id))
        rated = {row.version_id: Counts(row.matches, row.wins, row.strikes, row.forfeits) for row in rows}
        own = _own_seats(db, season.id, list(rated))
        if bot_id in lookup.disqualified(db, season):
            rated |= {key: replace(rated[key], matches=played, wins=won) for key, played, won in _as_played(db, own)}
        numbers = db.scalars(own.where(condition).order_by(order).offset(page * PAGE_SIZE).limit(PAGE_SIZE + 1)).all()
        lines, has_next_page = match_lines(db, numbers[:PAGE_SIZE]), len(numbers) > PAGE_SIZE
        opponents, by_seat = _by_opponent(db, own, bot_id), _by_seat(db, own, role)
        return BotSeason(lookup.seasons_of(db, season.ladder_id), rated, opponents, by_seat, lines, has_next_page)


def _own_seats(db: Connection, season_id: int, version_ids: Sequence[int]) -> Select[Any]:
    """The numbers of the season's rated matches in which those versions sat."""
    in_season = matches.c.season_id == season_id
    first, last = (db.scalar(select(end(matches.c.number)).where(in_season)) or 0 for end in (func.min, func.max))
    # The subquery and the `+ 0` make the database walk the index of seats by version, where it can stop early.
    counts = select(matches.c.number).where(matches.c.number == seats.c.match, in_season, matches.c.status == "rated")
    own = seats.c.version_id.in_(version_ids) & (seats.c.match + 0).between(first, last)
    return select(seats.c.match).where(own, counts.exists())


def _as_played(db: Connection, own: Select[Any]) -> Sequence[Row[Any, int, int]]:
    """Each version's id, matches and wins, counted from the matches: `ratings` has none for a disqualified bot."""
    won = case((seats.c.rank == 1, seats.c.match))
    counts = func.count(distinct(seats.c.match)), func.count(distinct(won))
    return db.execute(own.with_only_columns(seats.c.version_id, *counts).group_by(seats.c.version_id)).all()


def _by_opponent(db: Connection, own: Select[Any], bot_id: int) -> list[Opponent]:
    counted = seats.c.excused.is_not(True)
    newest = own.add_columns(seats.c.rank, TEAM.label("side")).where(counted).order_by(seats.c.match.desc())
    mine = newest.limit(SEATS_COUNTED).subquery()
    outcomes = mine.c.rank < seats.c.rank, mine.c.rank == seats.c.rank, mine.c.rank > seats.c.rank
    query = select(func.max(versions.c.id), func.count(distinct(seats.c.match)))
    query = query.add_columns(*(func.count(case((outcome, 1))) for outcome in outcomes))
    query = query.select_from(mine.join(seats, seats.c.match == mine.c.match).join(versions))
    rivals = query.where(counted, mine.c.side != TEAM, versions.c.bot_id != bot_id)
    rows: Sequence[Sequence[int]] = db.execute(rivals.group_by(versions.c.bot_id)).all()
    named = lookup.versions_by_id(db, (row[0] for row in rows))
    found = [Opponent(named[key].bot, met, HeadToHead(*results)) for key, met, *results in rows]
    return sorted(found, key=lambda one: (one.results.score, -one.matches, one.bot))


def _by_seat(db: Connection, own: Select[Any], role: Callable[[int, int], str]) -> list[SeatSummary]:
    size = select(func.length(matches.c.ranks)).where(matches.c.number == seats.c.match).scalar_subquery()
    query = own.add_columns(size, seats.c.seat, seats.c.rank, EXACT_SCORE, seats.c.forfeited)
    query = query.where(seats.c.excused.is_not(True)).order_by(seats.c.match.desc()).limit(SEATS_COUNTED)
    rows = db.execute(query).all()
    names = {place: role(*place) or place[1] for place in {(row[1], row[2]) for row in rows}}
    ranks, scores = defaultdict(list), defaultdict(list)
    for _, players, seat, rank, score, forfeited in sorted(rows, key=lambda row: row[2]):
        ranks[name := names[players, seat]].append(rank)
        if not forfeited:
            scores[name].append(score)
    return [
        SeatSummary(name, len(its), its.count(1), fmean(its), fmean(scores[name]) if scores[name] else None)
        for name, its in ranks.items()
    ]
