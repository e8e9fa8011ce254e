"""Stores finished matches with their running Elo, many to a transaction, and reads back those that count."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import isfinite
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from madang.v1 import host_pb2
from madang_ladder.ratings.running import START, after_match, after_sides
from madang_ladder.ratings.sides import RatedSeat, counted_sides, excused
from madang_ladder.store.packing import compress, pack_lineup, pack_record
from madang_ladder.store.schema import (
    EXACT_SCORE,
    TEAM,
    diaries,
    ladders,
    matches,
    pending,
    ratings,
    records,
    rounds,
    seasons,
    seats,
    versions,
)


class SeatResult(NamedTuple):
    rank: int
    score: int
    strikes: int
    forfeited: bool
    team: int | None = None
    exact_score: float | None = None


@dataclass(slots=True, eq=False)
class Pending:
    """A row of `pending`: a match that is drawn, and has no result yet."""

    id: str
    season_id: int
    round_id: int | None
    lineup: tuple[int, ...]
    rated: bool = True
    requested_by: int | None = None
    breaks: int = 0
    started_at: float = 0


@dataclass(slots=True)
class Result:
    match: Pending
    outcome: host_pb2.Outcome
    seats: list[SeatResult]
    packed: bytes

    @property
    def rated(self) -> bool:
        """Where all rivals forfeit, nobody has won. Without rivals, the forfeit is the result."""
        if not self.match.rated:
            return False
        return not all(seat.forfeited for seat in self.seats) or len({seat.team for seat in self.rated_seats()}) == 1

    @property
    def has_teams(self) -> bool:
        return self.seats[0].team is not None

    def rated_seats(self) -> list[RatedSeat]:
        return [
            RatedSeat(
                player=version,
                team=at if seat.team is None else seat.team,
                rank=seat.rank,
                score=seat.score if seat.exact_score is None else seat.exact_score,
                forfeited=seat.forfeited,
            )
            for at, (version, seat) in enumerate(zip(self.match.lineup, self.seats, strict=True))
        ]


# These are built once: building a statement costs more than running it.
_IS_CURRENT = pending.c.commitment.in_(bindparam("commitments", expanding=True))
_CURRENT = select(pending.c.id).where(_IS_CURRENT)
_DELETE_CURRENT = delete(pending).where(_IS_CURRENT)
_LAST = select(func.coalesce(func.max(matches.c.number), 0))
_RUNNING = select(ratings.c.version_id, ratings.c.running).where(
    ratings.c.season_id == bindparam("season"), ratings.c.version_id.in_(bindparam("versions", expanding=True))
)
_COUNTS = ("matches", "wins", "strikes", "forfeits")
SET_RATING = update(ratings).where(
    ratings.c.season_id == bindparam("season"), ratings.c.version_id == bindparam("version")
)
_RATE = SET_RATING.values({name: ratings.c[name] + bindparam(f"more_{name}") for name in _COUNTS})
_PLAYED = update(rounds).where(rounds.c.id == bindparam("round")).values(played=rounds.c.played + bindparam("more"))
_LADDERS_OF = select(seasons.c.ladder_id).where(seasons.c.id.in_(bindparam("seasons", expanding=True)))
_NOTE_TEAMS = update(ladders).where(ladders.c.id.in_(_LADDERS_OF), ladders.c.has_teams.is_(None)).values(has_teams=True)
_INSERTS = {table: insert(table) for table in (matches, records, seats, diaries)}


def read_result(match: Pending, outcome: host_pb2.Outcome) -> Result | None:
    """None if the outcome holds no record of that match."""
    try:
        record = orjson.loads(outcome.record)
        teams = record.get("teams")
        results = [
            SeatResult(
                int(seat["rank"]),
                int(seat["score"]),
                int(seat["strikes"]),
                bool(seat["forfeited"]),
                teams.index(teams[at]) if teams else None,
                float(seat["exact_score"]) if "exact_score" in seat else None,
            )
            for at, seat in enumerate(record["seats"])
        ]
        packed = pack_record(record)
        fits = (record["id"], record["commitment"], len(results)) == (match.id, outcome.commitment, len(match.lineup))
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    sane = all(0 < seat.rank <= len(results) and abs(seat.score) < 2**31 for seat in results)
    sane &= all(isfinite(seat.exact_score or 0) for seat in results)
    return Result(match, outcome, results, packed) if fits and sane else None


def last_number(db: Connection) -> int:
    """The number of the newest stored match, or 0."""
    return int(db.execute(_LAST).scalar_one())


def is_stored(db: Connection, outcome: host_pb2.Outcome) -> bool:
    query = select(records.c.commitment).join(matches).where(matches.c.id == outcome.match_id)
    return bool(db.scalar(query) == outcome.commitment)


def store(db: Connection, results: Sequence[Result], now: float) -> list[Result]:
    """Stores and returns the results that belong to their match's current attempt."""
    commitments = {"commitments": [result.outcome.commitment for result in results]}
    current = set(db.scalars(_CURRENT, commitments))  # Writers take turns, so nobody else can store these too.
    db.execute(_DELETE_CURRENT, commitments)
    results = [result for result in results if result.match.id in current]
    by_season: dict[int, set[int]] = defaultdict(set)
    for result in results:
        if result.rated:
            by_season[result.match.season_id].update(result.match.lineup)
    ratings_by_season = {season_id: _RunningRatings(db, season_id, players) for season_id, players in by_season.items()}

    rows: dict[Any, list[dict[str, Any]]] = {table: [] for table in _INSERTS}
    for number, result in enumerate(results, last_number(db) + 1):
        match, outcome = result.match, result.outcome
        moves = ratings_by_season[match.season_id].rate(result) if result.rated else [(START, 0.0)] * len(match.lineup)
        rows[matches].append(
            {
                "number": number,
                "id": match.id,
                "season_id": match.season_id,
                "round_id": match.round_id,
                "status": "rated" if result.rated else "unrated",
                "lineup": pack_lineup(match.lineup),
                "ranks": bytes(seat.rank for seat in result.seats),
                "finished_at": now,
                "seconds": max(0, now - match.started_at),
                "upset": max(change for _, change in moves),
                "requested_by": match.requested_by,
            }
        )
        rows[records].append({"match": number, "commitment": outcome.commitment, "record": result.packed})
        left_out = excused(result.rated_seats()) if result.has_teams else [None] * len(moves)
        rows[seats] += (
            {"match": number, "seat": at, "version_id": version, "before": before, "change": change, **seat._asdict()}
            | {"excused": left_out[at]}
            for at, (version, seat, (before, change)) in enumerate(zip(match.lineup, result.seats, moves, strict=True))
        )
        rows[diaries] += (
            {"match": number, "seat": seat, "diary": compress(bot_log.SerializeToString())}
            for seat, bot_log in {bot_log.seat: bot_log for bot_log in outcome.diaries}.items()
        )
    for table, statement in _INSERTS.items():
        if rows[table]:
            db.execute(statement, rows[table])
    for season_ratings in ratings_by_season.values():
        season_ratings.save(db)
    if with_teams := {result.match.season_id for result in results if result.has_teams}:
        db.execute(_NOTE_TEAMS, {"seasons": list(with_teams)})
    if played := Counter(result.match.round_id for result in results if result.rated and result.match.round_id):
        db.execute(_PLAYED, [{"round": round_id, "more": count} for round_id, count in played.items()])
    return results


def counted(db: Connection, season_id: int, after: int = 0, flipped: int = 0) -> Iterator[Sequence[Any]]:
    """Batches of a season's rated matches, in order, each as its packed lineup and ranks.

    The match with the number `flipped` is taken as void if it is rated, and as rated if it is void.
    """
    query = select(matches.c.lineup, matches.c.ranks).order_by(matches.c.number)
    query = query.where(matches.c.season_id == season_id, matches.c.number > after, _counts(flipped))
    # Small batches are freed at once, which spares the garbage collector a million rows.
    yield from db.execute(query).partitions(500)


def counted_seats(db: Connection, season_id: int, after: int = 0, flipped: int = 0) -> Iterator[list[RatedSeat]]:
    """The same matches one by one, with their teams and scores. This takes several times as long."""
    query = select(matches.c.number, seats.c.version_id, TEAM, seats.c.rank, EXACT_SCORE, seats.c.forfeited).join(seats)
    query = query.where(matches.c.season_id == season_id, matches.c.number > after, _counts(flipped))
    for _, rows in groupby(db.execute(query.order_by(matches.c.number, seats.c.seat)), itemgetter(0)):
        yield [RatedSeat(*row[1:]) for row in rows]


def _counts(flipped: int) -> ColumnElement[bool]:
    is_rated = matches.c.status == "rated"
    return is_rated != (matches.c.number == flipped) if flipped else is_rated


def without(barred: Collection[int], lineup: Sequence[int], ranks: Sequence[int]) -> tuple[list[int], list[int]]:
    """A match as it counts once some versions are disqualified. Ranks are only compared, so gaps do no harm."""
    kept = [at for at, version in enumerate(lineup) if version not in barred]
    return ([lineup[at] for at in kept], [ranks[at] for at in kept]) if len(kept) > 1 or len(lineup) == 1 else ([], [])


def winners(lineup: Sequence[int], ranks: Sequence[int]) -> set[int]:
    best = min(ranks)
    return {version for version, rank in zip(lineup, ranks, strict=True) if rank == best}


def winning_sides(sides: Sequence[Sequence[RatedSeat]]) -> set[int]:
    best = min(side[0].rank for side in sides)
    return {seat.player for side in sides for seat in side if seat.rank == best}


class _RunningRatings:
    """The running Elo of some versions in one season, for the length of a transaction."""

    def __init__(self, db: Connection, season_id: int, players: Collection[int]) -> None:
        self._season_id = season_id
        self._running = self._read(db, players)
        self._counts = {version: dict.fromkeys(_COUNTS, 0) for version in players}
        for version in players:
            if version not in self._running:
                before = db.scalar(select(versions.c.predecessor_id).where(versions.c.id == version))
                start = self._running[version] = self._read(db, [before]).get(before, START) if before else START
                db.execute(insert(ratings).values(season_id=season_id, version_id=version, start=start, running=start))

    def rate(self, result: Result) -> list[tuple[float, float]]:
        """For each seat, its bot's rating before the match and the change."""
        lineup, ranks = result.match.lineup, [seat.rank for seat in result.seats]
        if result.has_teams:
            sides = counted_sides(result.rated_seats())
            after, won = after_sides(self._running, sides), winning_sides(sides)
        else:
            after, won = after_match(self._running, lineup, ranks), winners(lineup, ranks)
        before = [self._running[version] for version in lineup]
        moves = [(elo, after.get(version, elo) - elo) for version, elo in zip(lineup, before, strict=True)]
        self._running.update(after)
        for version in after:
            self._counts[version]["matches"] += 1
        for version in won:
            self._counts[version]["wins"] += 1
        for version, seat in zip(lineup, result.seats, strict=True):
            self._counts[version]["strikes"] += seat.strikes
            self._counts[version]["forfeits"] += seat.forfeited
        return moves

    def save(self, db: Connection) -> None:
        rows = [
            {"season": self._season_id, "version": version, "running": self._running[version]}
            | {f"more_{name}": count for name, count in counts.items()}
            for version, counts in self._counts.items()
        ]
        db.execute(_RATE, rows)

    def _read(self, db: Connection, players: Collection[int]) -> dict[int, float]:
        return {row[0]: row[1] for row in db.execute(_RUNNING, {"season": self._season_id, "versions": list(players)})}
