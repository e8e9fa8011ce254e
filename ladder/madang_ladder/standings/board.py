"""A season's leaderboard, and the tally of matches that it is fitted to."""

import json
import threading
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Connection, func, select, update

from madang_ladder.names import HOUSE
from madang_ladder.ratings.cycles import Edge, find_cycle
from madang_ladder.ratings.fitted import Fit, fit
from madang_ladder.ratings.running import START
from madang_ladder.ratings.tally import Tally
from madang_ladder.store import lookup, results
from madang_ladder.store.database import Database
from madang_ladder.store.lookup import Season, Version
from madang_ladder.store.packing import LINEUP_DTYPE
from madang_ladder.store.schema import ladders, matches, ratings, seasons, versions

# These need SciPy, which is slow to import, and a ladder with neither teams nor scores does without them.
if TYPE_CHECKING:
    from madang_ladder.ratings.scores import ScoreFit
    from madang_ladder.ratings.side_tally import SideTally

_MAX_QUICK_PLAYERS = 300  # A fit of this many takes some tens of milliseconds, so a reader can wait for it.
_MAX_QUICK_MATCHES = 5_000  # The same, for the fits that read every match.
_BOARDS_KEPT = 4


@dataclass(frozen=True)
class Standing:
    """`Standing` in ladder.proto says what the fields mean."""

    version: Version
    rank: int
    elo: float
    low: float
    high: float
    running_elo: float
    matches: int
    best_rank: int
    worst_rank: int
    provisional: bool
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None

    def row(self) -> dict[str, Any]:
        """The fields as the protocol and the CSV files have them."""
        return vars(self) | {"bot": self.version.bot, "version": self.version.number, "kind": self.version.kind}


@dataclass(frozen=True, eq=False)
class Board:
    season: Season
    rating: str
    """What decides the ranks: fitted, running or score."""
    standings: Sequence[Standing]
    """Best first."""
    through: int
    """The number of the last match that the board counts."""
    settled: bool
    """Whether the ranks are so sure that a final can end."""
    low_wins: bool
    """Whether the ranks go by score, and the lowest is best."""
    fit: Fit = field(repr=False)
    tally: "Tally | SideTally" = field(repr=False)
    """Threads share the tally, so never add to it."""
    most_seats: int

    @property
    def is_large(self) -> bool:
        """Whether a fit takes too long for a reader to wait for it."""
        many_matches = not isinstance(self.tally, Tally) and len(self.tally) > _MAX_QUICK_MATCHES
        return many_matches or len(self.fit.elos) > _MAX_QUICK_PLAYERS

    @cached_property
    def cycle(self) -> Sequence[Edge]:
        """Three versions of which each beats the next, and the last the first, if there are such."""
        if self.rating == "score":
            return []
        ranked = [standing.version for standing in self.standings]
        fillers = {version.id: self.most_seats - 1 for version in ranked if version.owner == HOUSE}
        return find_cycle(self.tally, [version.id for version in ranked], seats_each=fillers)


def last_match(db: Connection, season_id: int) -> int:
    return db.scalar(select(func.max(matches.c.number)).where(matches.c.season_id == season_id)) or 0


class BoardCache:
    """Keeps one season's board and tally, so that a refit reads only the matches that are new."""

    def __init__(self, database: Database, season_id: int) -> None:
        self.board: Board | None = None
        self.fitted_at = 0.0
        self.fit_seconds = 0.0
        self._database = database
        self._season_id = season_id
        self._lock = threading.Lock()
        self._recent = deque[tuple[object, Board]](maxlen=_BOARDS_KEPT)
        """Boards with what they were made from, newest first. A reader in a snapshot may need an older one."""

    def refresh(self) -> Board:
        """A board that counts every match that was stored before this call, or before the thread's snapshot."""
        with self._lock:
            with self._database.read() as db:
                season = lookup.season_by_id(db, self._season_id)
                settings = lookup.ladder_by_id(db, season.ladder_id).settings
                rating: str = settings.rating
                entered, through = lookup.field_of(db, season), last_match(db, season.id)
                columns = ladders.c["has_teams", "low_wins", "worst_score"]
                has_teams, low_wins, worst = db.execute(select(*columns).where(ladders.c.id == season.ladder_id)).one()
                basis = (season, rating, entered, through, low_wins, worst)
                if known := next((board for made_from, board in self._recent if made_from == basis), None):
                    return self._keep(known)
                tally = (self._side_tally if has_teams or rating == "score" else self._tally)(db, season, through)
                rows = db.execute(select(ratings).where(ratings.c.season_id == season.id))
                running = {row.version_id: row.running for row in rows}
                successors = select(versions.c.id, versions.c.predecessor_id).where(
                    versions.c.predecessor_id.is_not(None)
                )
                predecessors = {row.id: row.predecessor_id for row in db.execute(successors)}
                stored = db.scalar(select(seasons.c.standings).where(seasons.c.id == season.id))
            began = time.monotonic()
            ranked = [version.id for version in entered]
            fitted, scores = fit(tally, ranked, predecessors, self.board.fit if self.board else None), None
            if rating == "score" and not isinstance(tally, Tally):
                from madang_ladder.ratings.scores import Scoring, fit_scores

                scores = fit_scores(tally, ranked, Scoring(bool(low_wins), worst), predecessors)
            if stored:
                rating, standings = _from_json(stored)
            else:
                for version in entered:
                    running.setdefault(version.id, running.get(version.predecessor_id, START))
                standings = _standings(entered, fitted, running, rating)
                standings = _by_score(standings, scores) if scores else standings
                self._store_if_closed(season, rating, standings)
            settled, low_wins = (scores or fitted).settled, rating == "score" and bool(low_wins)
            board = Board(season, rating, standings, through, settled, low_wins, fitted, tally, settings.max_players)
            if board.is_large and not self._is_behind(board):
                self._recent.clear()
            self._recent.appendleft((basis, board))
            self.fitted_at = time.monotonic()
            self.fit_seconds = self.fitted_at - began
            return self._keep(board)

    def _is_behind(self, board: Board) -> bool:
        return self.board is not None and _progress(board) < _progress(self.board)

    def _keep(self, board: Board) -> Board:
        if not self._is_behind(board):
            self.board = board
        return board

    def _tally_so_far(self, season: Season, last: int) -> "tuple[Tally | SideTally | None, int]":
        """The fullest tally whose matches all count now, and the number of its last match."""
        fitting = (old for _, old in self._recent if old.season.revision == season.revision and old.through <= last)
        old = max(fitting, key=_progress, default=None)
        return (old.tally, old.through) if old else (None, 0)

    def _side_tally(self, db: Connection, season: Season, last: int) -> "SideTally":
        from madang_ladder.ratings.side_tally import SideTally

        old, through = self._tally_so_far(season, last)
        tally, after = (old.copy(), through) if isinstance(old, SideTally) else (SideTally(), 0)
        barred = lookup.disqualified_versions(db, season)
        for match in results.counted_seats(db, season.id, after):
            tally.add(match, barred)
        return tally

    def _tally(self, db: Connection, season: Season, last: int) -> Tally:
        old, through = self._tally_so_far(season, last)
        tally, after = (old.copy(), through) if isinstance(old, Tally) else (Tally(), 0)
        by_size: dict[int, tuple[bytearray, bytearray]] = defaultdict(lambda: (bytearray(), bytearray()))
        for batch in results.counted(db, season.id, after):
            for lineup, ranks in batch:
                all_lineups, all_ranks = by_size[len(ranks)]
                all_lineups += lineup
                all_ranks += ranks
        barred = lookup.disqualified_versions(db, season)
        for size, (all_lineups, all_ranks) in by_size.items():
            players = np.frombuffer(all_lineups, LINEUP_DTYPE).reshape(-1, size)
            places = np.frombuffer(all_ranks, np.uint8).reshape(-1, size)
            touched = np.isin(players, list(barred)).any(axis=1)
            tally.add_many(players[~touched], places[~touched])
            for match in zip(players[touched].tolist(), places[touched].tolist(), strict=True):
                if (rest := results.without(barred, *match))[0]:
                    tally.add(*rest)
        return tally.copy()  # A copy has no additions waiting, so several threads may read it.

    def _store_if_closed(self, season: Season, rating: str, standings: list[Standing]) -> None:
        """Stored standings stay as they were announced, whatever a later release would fit."""
        if season.closed_at is not None:
            text = json.dumps({"rating": rating, "standings": [asdict(standing) for standing in standings]})
            same = (seasons.c.id == season.id) & (seasons.c.revision == season.revision)
            with self._database.write() as db:
                db.execute(update(seasons).where(same).values(standings=text))


def _progress(board: Board) -> tuple[int, int, bool]:
    """A measure of how far the season has come. It never goes down."""
    return board.season.revision, board.through, board.season.closed_at is not None


def _from_json(text: str) -> tuple[str, list[Standing]]:
    stored = json.loads(text)
    return stored["rating"], [Standing(**row | {"version": Version(**row["version"])}) for row in stored["standings"]]


def _standings(entered: list[Version], fitted: Fit, running: dict[int, float], rating: str) -> list[Standing]:
    by_id = {version.id: version for version in entered}
    order, ranks = list(fitted.ratings), {player: found.rank for player, found in fitted.ratings.items()}
    if rating == "running":
        order.sort(key=lambda player: -running[player])
        first_with: dict[float, int] = {}
        ranks = {player: first_with.setdefault(running[player], place) for place, player in enumerate(order, 1)}
    return [
        Standing(
            version=by_id[player],
            rank=ranks[player],
            # The further digits depend on where the fit's search began.
            elo=round((found := fitted.ratings[player]).elo, 3),
            low=round(found.low, 3),
            high=round(found.high, 3),
            running_elo=running[player],
            matches=found.matches,
            best_rank=min(found.best_rank, ranks[player]),
            worst_rank=max(found.worst_rank, ranks[player]),
            provisional=found.provisional,
        )
        for player in order
    ]


def _by_score(standings: list[Standing], scores: "ScoreFit") -> list[Standing]:
    by_id = {standing.version.id: standing for standing in standings}
    return [
        replace(
            by_id[player],
            rank=found.rank,
            best_rank=found.best_rank,
            worst_rank=found.worst_rank,
            score=found.score,
            score_low=round(found.low, 6),
            score_high=round(found.high, 6),
        )
        for player, found in scores.ratings.items()
    ]
