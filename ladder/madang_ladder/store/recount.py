"""Counts a season's running Elo again for a ruling, without keeping new results waiting.

A large season takes seconds to count, and writers take turns. So the counting is done before the ruling is written, in
read transactions, as if the ruling stood. The ruling's own transaction then counts only the matches stored since.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from madang_ladder.ratings.running import after_match, after_sides
from madang_ladder.ratings.sides import counted_sides
from madang_ladder.store import lookup, results
from madang_ladder.store.packing import unpack_lineup
from madang_ladder.store.schema import ladders, ratings, seasons, versions


class _Basis(NamedTuple):
    """All that decides how the stored matches count."""

    revision: int
    has_teams: bool
    barred_bots: frozenset[int]


def _basis(db: Connection, season_id: int) -> _Basis:
    season = lookup.season_by_id(db, season_id)
    has_teams = db.scalar(select(ladders.c.has_teams).where(ladders.c.id == season.ladder_id))
    return _Basis(season.revision, bool(has_teams), frozenset(lookup.disqualified(db, season)))


class Recount:
    def __init__(self, db: Connection, season_id: int, flipped_match: int = 0, flipped_bot: int = 0) -> None:
        """For a ruling that is still to be written.

        It voids the match with the number `flipped_match`, or disqualifies the bot `flipped_bot`, or undoes that.
        """
        self.season_id = season_id
        self._basis = basis = _basis(db, season_id)
        if flipped_bot:
            self._basis = basis._replace(barred_bots=basis.barred_bots ^ {flipped_bot})
        self._flipped_match = flipped_match
        self._through = 0
        self._running: dict[int, float] = {}
        self._played, self._wins = Counter[int](), Counter[int]()

    def catch_up(self, db: Connection) -> None:
        """Counts the matches that were stored since the last call."""
        starts = select(ratings.c.version_id, ratings.c.start).where(ratings.c.season_id == self.season_id)
        for version, start in db.execute(starts):
            self._running.setdefault(version, start)
        barred = set(db.scalars(select(versions.c.id).where(versions.c.bot_id.in_(self._basis.barred_bots))))
        if self._basis.has_teams:
            self._count_sides(db, barred)
        else:
            self._count_seats(db, barred)
        self._through = results.last_number(db)

    def save(self, db: Connection) -> None:
        """Call it in the ruling's transaction, after the ruling. It also marks the season's fit as out of date."""
        if _basis(db, self.season_id) != self._basis:  # Something else has changed too, so the count is of no use.
            Recount(db, self.season_id).save(db)
            return
        self.catch_up(db)
        rows = [
            {"season": self.season_id, "version": version, "running": elo}
            | {"matches": self._played[version], "wins": self._wins[version]}
            for version, elo in self._running.items()
        ]
        if rows:
            db.execute(results.SET_RATING, rows)
        season = update(seasons).where(seasons.c.id == self.season_id)
        db.execute(season.values(revision=seasons.c.revision + 1, standings=None))

    def _count_seats(self, db: Connection, barred: Collection[int]) -> None:
        for batch in results.counted(db, self.season_id, self._through, self._flipped_match):
            for packed, all_ranks in batch:
                lineup, ranks = results.without(barred, unpack_lineup(packed), all_ranks)
                if lineup:
                    self._add(after_match(self._running, lineup, ranks), results.winners(lineup, ranks))

    def _count_sides(self, db: Connection, barred: Collection[int]) -> None:
        for match in results.counted_seats(db, self.season_id, self._through, self._flipped_match):
            if sides := counted_sides(match, barred):
                self._add(after_sides(self._running, sides), results.winning_sides(sides))

    def _add(self, after: dict[int, float], winners: Collection[int]) -> None:
        self._running.update(after)
        for version in after:
            self._played[version] += 1
        for version in winners:
            self._wins[version] += 1
