"""What happened in a round: who rose and fell, upsets, and the replays most worth watching."""

import json
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sqlalchemy import Connection, Integer, Row, cast, exists, func, select

from madang.words import count, listed
from madang_games.record import score_text
from madang_ladder.contests.match_lists import MatchLine, match_lines, side_names, side_score, with_verb
from madang_ladder.errors import NotFoundError
from madang_ladder.ratings.ranking import PROVISIONAL_MATCHES
from madang_ladder.site import Caller, Site, access
from madang_ladder.standings.board import last_match
from madang_ladder.store import lookup
from madang_ladder.store.schema import EXACT_SCORE, history, ladders, matches, rounds, seasons, seats

_LISTED = 5
_CANDIDATES = 40
_MIN_UPSET_ELO = 50
_MATCHES_SEARCHED = 2000


@dataclass(frozen=True)
class RankChange:
    bot: str
    rank: int
    rating: float
    was_rank: int | None
    was_rating: float | None
    provisional: bool

    @property
    def climbed(self) -> int:
        return 0 if self.was_rank is None else self.was_rank - self.rank

    def change(self, decimals: int) -> float:
        """The step between the two ratings, as they are shown."""
        return 0 if self.was_rating is None else round(self.rating, decimals) - round(self.was_rating, decimals)


@dataclass(frozen=True)
class RoundReport:
    ladder: lookup.Ladder
    season: lookup.Season
    round: Row[Any]
    earlier: int | None
    later: int | None
    """The numbers of its neighbours in the season."""
    since: int | None
    """The round with whose ranks `changes` compares."""
    other_matches: int
    """How many matches outside this round are in those changes."""
    rating: str
    """What the figures in `changes` are: fitted, running or score."""
    changes: list[RankChange]
    upsets: list[tuple[MatchLine, str]]
    close_finishes: list[tuple[MatchLine, str]]


def round_report(site: Site, caller: Caller, ladder_name: str, number: int) -> RoundReport:
    with site.database.read() as db:
        ladder = access.find_ladder(db, caller, ladder_name)
        last = db.scalar(select(func.max(rounds.c.number)).where(rounds.c.ladder_id == ladder.id)) or 0
        if not (found := db.execute(select(rounds).filter_by(ladder_id=ladder.id, number=number)).first()):
            raise NotFoundError(f"{ladder.name} has no round {number}. It has had {count(last, 'round')}.")
        season, rating = lookup.season_by_id(db, found.season_id), ladder.settings.rating
        if stored := db.scalar(select(seasons.c.standings).where(seasons.c.id == season.id)):
            rating = json.loads(stored)["rating"]
        if rating == "score" and db.scalar(select(history.c.id).filter_by(round_id=found.id, score=None).limit(1)):
            rating = "fitted"  # The round was played before the ladder went by score.
        in_season = select(rounds).where(rounds.c.season_id == season.id)
        before = in_season.where(rounds.c.number < number).order_by(rounds.c.number.desc()).limit(1)
        after = in_season.where(rounds.c.number > number).order_by(rounds.c.number).limit(1)
        ranked = before.where(exists().where(history.c.round_id == rounds.c.id))
        earlier, later, since = (db.execute(query).first() for query in (before, after, ranked))
        finishes = _close_finishes(db, found.id)
        if finishes and not finishes[0][0].has_rivals:
            finishes = _best_scores(db, found)
        return RoundReport(
            ladder=ladder,
            season=season,
            round=found,
            earlier=earlier.number if earlier else None,
            later=later.number if later else None,
            since=since.number if since else None,
            other_matches=_other_matches(db, found, since) if since else 0,
            rating=rating,
            changes=_rank_changes(db, found, since, rating),
            upsets=_upsets(db, found.id),
            close_finishes=finishes,
        )


def _other_matches(db: Connection, this: Row[Any], since: Row[Any]) -> int:
    """The rated matches of continuous play, or of other rounds, between the ends of two rounds."""
    if this.finished_at is None:
        return 0
    in_season = select(matches.c.number).filter_by(season_id=this.season_id)
    # The numbers only spare the database a walk through the whole season.
    start = db.scalar(select(func.max(matches.c.number)).filter_by(round_id=since.id)) or 0
    later = in_season.where(matches.c.number > start, matches.c.finished_at > this.finished_at)
    end = db.scalar(later.order_by(matches.c.number).limit(1)) or last_match(db, this.season_id) + 1
    between = in_season.where(matches.c.number > start, matches.c.number < end, matches.c.status == "rated")
    between = between.where(matches.c.finished_at >= since.finished_at, matches.c.round_id.is_distinct_from(this.id))
    return db.execute(select(func.count()).select_from(between.subquery())).scalar_one()


def _rank_changes(db: Connection, this: Row[Any], since: Row[Any] | None, rating: str) -> list[RankChange]:
    """The standings at the round's end, beside those at the end of the round before."""
    value = {"fitted": history.c.elo, "running": history.c.running, "score": history.c.score}[rating]
    query = select(*history.c["round_id", "version_id", "rank", "matches"], value.label("value"))
    rows = db.execute(query.where(history.c.round_id.in_([this.id, (since or this).id])).order_by(history.c.rank)).all()
    names = {key: version.bot for key, version in lookup.versions_by_id(db, (row.version_id for row in rows)).items()}
    was = {names[row.version_id]: (row.rank, row.value) for row in rows if row.round_id != this.id}
    return [
        RankChange(
            names[row.version_id],
            row.rank,
            row.value,
            *was.get(names[row.version_id], (None, None)),
            row.matches < PROVISIONAL_MATCHES,
        )
        for row in rows
        if row.round_id == this.id
    ]


def _upsets(db: Connection, round_id: int) -> list[tuple[MatchLine, str]]:
    """Matches in which a bot finished above a much stronger one, each with a caption."""
    query = select(matches.c.number).where(matches.c.round_id == round_id, matches.c.status == "rated")
    found = []
    for line in match_lines(db, db.scalars(query.order_by(matches.c.upset.desc()).limit(_CANDIDATES))):
        stayed = [side for side in line.sides if not any(seat.forfeited for seat in side)]
        sides = [(side[0].rank, fmean(seat.before for seat in side), side_names(side)) for side in stayed]
        # A bot with several seats is beaten only if all of them are.
        best = {seat.bot: seat.rank for side in reversed(line.sides) for seat in side}
        gaps = [
            (low[1] - top[1], top[2], low[2])
            for top in sides
            for low in sides
            if all(top[0] < best[name] for name in low[2])
        ]
        gap, winners, losers = max(gaps, default=(0, (), ()))
        if gap >= _MIN_UPSET_ELO:
            found.append((gap, line, f"{with_verb(winners, 'beat')} {listed(losers)}, rated {round(gap)} higher"))
    return [(line, text) for _, line, text in sorted(found, key=lambda upset: -upset[0])[:_LISTED]]


def _close_finishes(db: Connection, round_id: int) -> list[tuple[MatchLine, str]]:
    """The narrowest wins among the matches of the strongest bots, each with a caption."""
    recent = select(matches.c.number).where(matches.c.round_id == round_id).order_by(matches.c.number.desc())
    query = select(seats.c.match).where(seats.c.match.in_(recent.limit(_MATCHES_SEARCHED))).group_by(seats.c.match)
    query = query.having(func.max(cast(seats.c.forfeited, Integer)) == 0).order_by(func.min(seats.c.before).desc())
    lines = [line for line in match_lines(db, db.scalars(query.limit(_CANDIDATES))) if line.status == "rated"]
    # A win by a point makes a better ending than a tie.
    lines.sort(key=lambda line: _margin(line) or 1.5)
    return [(line, line.outcome + _by(_margin(line))) for line in lines[:_LISTED]]


def _best_scores(db: Connection, this: Row[Any]) -> list[tuple[MatchLine, str]]:
    """For a game without rivals, in which no finish is close."""
    low_wins = db.scalar(select(ladders.c.low_wins).where(ladders.c.id == this.ladder_id))
    recent = select(matches.c.number).filter_by(round_id=this.id, status="rated").order_by(matches.c.number.desc())
    query = select(seats.c.match).where(seats.c.match.in_(recent.limit(_MATCHES_SEARCHED))).group_by(seats.c.match)
    score = func.avg(EXACT_SCORE)
    query = query.having(func.max(cast(seats.c.forfeited, Integer)) == 0).order_by(score if low_wins else score.desc())
    return [(line, line.outcome) for line in match_lines(db, db.scalars(query.limit(_LISTED)))]


def _margin(line: MatchLine) -> float:
    if not line.has_rivals:
        return 0
    first, second = line.sides[:2]
    return 0 if first[0].rank == second[0].rank else abs(side_score(first) - side_score(second))


def _by(margin: float) -> str:
    return f" by {score_text(margin)} point{'s' * (margin != 1)}" if margin else ""
