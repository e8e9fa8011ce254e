"""Matches as lines in a list: those that are stored, those in play, and the number that wait to start."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from madang.errors import quoted
from madang.words import listed
from madang_games.record import score_text
from madang_ladder.errors import NotFoundError
from madang_ladder.site import Caller, Site, access
from madang_ladder.store import lookup
from madang_ladder.store.schema import QUEUED, bots, ladders, matches, pending, rounds, seasons, seats, users, versions


class SeatLine(NamedTuple):
    seat: int
    bot: str
    version: int
    rank: int
    """Among the sides: partners who lose to one other side are second, where the record has them third."""
    score: float
    strikes: int
    forfeited: bool
    before: float
    """Running Elo before the match."""
    change: float
    team: int
    excused: bool
    """A partner forfeited, so the match is not in this bot's rating."""

    @property
    def shown_change(self) -> int:
        """The step between the ratings before and after, as they are shown."""
        return round(self.before + self.change) - round(self.before)


@dataclass(frozen=True)
class MatchLine:
    number: int
    id: str
    ladder: str
    season: lookup.Season
    status: str
    finished_at: float
    seats: list[SeatLine]

    @property
    def sides(self) -> list[list[SeatLine]]:
        """The best first."""
        by_team = defaultdict(list)
        for seat in sorted(self.seats, key=lambda seat: seat.rank):
            by_team[seat.team].append(seat)
        return list(by_team.values())

    @property
    def has_rivals(self) -> bool:
        return len(self.sides) > 1

    @property
    def outcome(self) -> str:
        stayed = [side for side in self.sides if not any(seat.forfeited for seat in side)]
        if not self.has_rivals:
            return f"A score of {score_text(side_score(stayed[0]))}" if stayed else "A forfeit"
        if not stayed:
            return "Nobody wins"
        winners = {side_names(side) for side in stayed if side[0].rank == 1}
        return with_verb(winners.pop(), "win") if len(winners) == 1 else "A shared first place"


def side_names(side: Iterable[SeatLine]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(seat.bot for seat in side))


def side_score(side: Iterable[SeatLine]) -> float:
    return fmean(seat.score for seat in side)


def with_verb(names: Sequence[str], verb: str) -> str:
    return f"{listed(names)} {verb}{'s' * (len(names) == 1)}"


class InPlay(NamedTuple):
    """What anyone may know of a match in play. Templates never get its spec, which holds the seed."""

    id: str
    ladder: str
    bots: list[str]


def in_play(site: Site, caller: Caller, ladder: str | None = None) -> list[InPlay]:
    """Newest first, since those have the most left to watch. Ladders take turns, so a busy one hides no other."""
    with site.database.read() as db:
        seen = {one.name for one in access.all_ladders(db, caller) if ladder in (None, one.name)}
    specs = [spec for spec in reversed(site.live.matches()) if spec.ladder in seen]
    turns = {ladder: count() for ladder in seen}
    specs.sort(key=lambda spec: next(turns[spec.ladder]))
    return [InPlay(spec.match_id, spec.ladder, [seat.bot for seat in spec.seats]) for spec in specs]


def match_lines(db: Connection, numbers: Iterable[int]) -> list[MatchLine]:
    """In the order given, each once."""
    wanted = list(dict.fromkeys(numbers))
    by_match = defaultdict(list)
    query = select(seats, (users.c.name + "/" + bots.c.name).label("bot"), versions.c.number.label("version"))
    query = query.select_from(seats.join(versions).join(bots).join(users)).where(seats.c.match.in_(wanted))
    for row in db.execute(query.order_by(seats.c.match, seats.c.seat)):
        line = SeatLine(*(getattr(row, name) for name in SeatLine._fields))
        score = row.score if row.exact_score is None else row.exact_score
        team = row.seat if row.team is None else row.team
        by_match[row.match].append(line._replace(score=score, team=team, excused=bool(row.excused)))
    heads = select(*matches.c["number", "id", "season_id", "status", "finished_at"], ladders.c.name)
    rows = db.execute(heads.select_from(matches.join(seasons).join(ladders)).where(matches.c.number.in_(wanted))).all()
    played_in = {key: lookup.season_by_id(db, key) for key in {row.season_id for row in rows}}
    lines = {
        row.number: MatchLine(
            row.number,
            row.id,
            row.name,
            played_in[row.season_id],
            row.status,
            row.finished_at,
            _ranked_by_side(by_match[row.number]),
        )
        for row in rows
    }
    return [lines[number] for number in wanted]


def _ranked_by_side(lines: list[SeatLine]) -> list[SeatLine]:
    ranks = {line.team: line.rank for line in lines}.values()
    if len(ranks) == len(lines):
        return lines
    return [line._replace(rank=1 + sum(rank < line.rank for rank in ranks)) for line in lines]


def latest(site: Site, caller: Caller, limit: int, season_id: int | None = None) -> list[MatchLine]:
    """The newest rated matches, of one season or of all that the caller sees."""
    query = select(matches.c.number).where(matches.c.status == "rated").order_by(matches.c.number.desc()).limit(limit)
    with site.database.read() as db:
        if season_id is not None:
            query = query.filter_by(season_id=season_id)
        if hidden := [ladder.id for ladder in lookup.all_ladders(db) if not caller.sees(ladder.course)]:
            # Each season's newest are read from its index, so a busy hidden ladder costs nothing.
            seen = db.scalars(select(seasons.c.id).where(seasons.c.ladder_id.not_in(hidden))).all()
            asked = [key for key in seen if season_id in (None, key)]
            numbers = [number for key in asked for number in db.scalars(query.filter_by(season_id=key))]
            return match_lines(db, sorted(numbers, reverse=True)[:limit])
        return match_lines(db, db.scalars(query))


def find_match(site: Site, caller: Caller, match_id: str) -> tuple[MatchLine, lookup.Ladder]:
    with site.database.read() as db:
        if found := access.find_match(db, caller, match_id):
            return match_lines(db, [found[0].number])[0], found[1]
    raise NotFoundError(f"There is no match {quoted(match_id)}. A bot's page lists its matches.")


def find_matches(site: Site, caller: Caller, match_ids: Iterable[str]) -> list[MatchLine]:
    """In the order given, those that are stored and that the caller sees."""
    with site.database.read() as db:
        found = (access.find_match(db, caller, match_id) for match_id in match_ids)
        return match_lines(db, [one[0].number for one in found if one])


def round_kind(site: Site, ladder: str, number: int | None) -> str:
    """Such as "final", or "" for a match in no round."""
    query = select(rounds.c.kind).join(ladders, ladders.c.id == rounds.c.ladder_id)
    with site.database.read() as db:
        return db.scalar(query.where(ladders.c.name == ladder, rounds.c.number == number)) or ""


def queued(site: Site) -> dict[int, int]:
    """By ladder id, how many matches wait to start."""
    query = select(seasons.c.ladder_id, func.count()).join(pending).where(QUEUED).group_by(seasons.c.ladder_id)
    with site.database.read() as db:
        return {row[0]: row[1] for row in db.execute(query)}
