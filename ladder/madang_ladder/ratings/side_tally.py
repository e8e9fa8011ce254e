"""A season's matches side by side, for ratings that counts of pairs cannot give: those of teams, and by score."""

import copy
from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from madang_ladder.ratings.sides import RatedSeat, counted_sides
from madang_ladder.ratings.tally import Floats, HeadToHead, Ints


@dataclass(frozen=True)
class Sides:
    """A row for each side of each match. The sides of one match are neighbours."""

    match: Ints
    position: Ints
    """Sides have the same position if they have the same seats at the same kind of table."""
    rank: Ints
    score: Floats
    forfeited: NDArray[np.bool_]
    seat_side: Ints
    seat_player: Ints
    """These two have a row for each seat: its side's row, and its player."""

    def shares(self, players: Sequence[int], columns: int | None = None) -> csr_array:
        """By side and player, the share of the side's seats that the player has. `players` must list all.

        With fewer `columns` than players, those at the end of the list share the last column.
        """
        columns = columns or len(players)
        numbers = np.array(players, np.int64)
        by_number = np.argsort(numbers)
        column = np.minimum(by_number[np.searchsorted(numbers[by_number], self.seat_player)], columns - 1)
        weights = 1 / np.bincount(self.seat_side)[self.seat_side]
        return csr_array((weights, (self.seat_side, column)), shape=(len(self.match), columns))

    @cached_property
    def by_match(self) -> csr_array:
        """By match and side, 1 if the side played in the match."""
        count = len(self.match)
        shape = (int(self.match.max(initial=-1)) + 1, count)
        return csr_array((np.ones(count), (self.match, np.arange(count))), shape=shape)

    @cached_property
    def rivals(self) -> tuple[Ints, Ints]:
        """The rows of each two sides that met, once."""
        pairs = (self.by_match.T @ self.by_match).tocoo()
        once = pairs.row < pairs.col
        return pairs.row[once].astype(np.int64), pairs.col[once].astype(np.int64)


class SideTally:
    """Like `Tally`, for any kind of game. It keeps every match, so its fits take longer as the season grows."""

    def __init__(self) -> None:
        self._sides = array("q")
        self._scores = array("d")
        self._seats = array("q")
        self._positions: dict[tuple[tuple[int, ...], int], int] = {}
        self._matches: Counter[int] = Counter()
        self._count = 0
        self._arrays: Sides | None = None

    def __len__(self) -> int:
        """How many matches it holds."""
        return self._count

    def add(self, seats: Sequence[RatedSeat], barred: Collection[int] = ()) -> None:
        if not (sides := counted_sides(seats, barred)):
            return
        teams = tuple(seat.team for seat in seats)
        for side in sides:
            position = self._positions.setdefault((teams, side[0].team), len(self._positions))
            for seat in side:
                self._seats.extend((len(self._scores), seat.player))
            self._sides.extend((self._count, position, side[0].rank, side[0].forfeited))
            self._scores.append(sum(seat.score for seat in side) / len(side))
        self._matches.update({seat.player for side in sides for seat in side})
        self._count += 1
        self._arrays = None

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._sides, twin._scores, twin._seats = self._sides[:], self._scores[:], self._seats[:]
        twin._positions, twin._matches = self._positions.copy(), self._matches.copy()
        return twin

    def players(self) -> list[int]:
        """The players that have a match, in rising order."""
        return sorted(self._matches)

    def matches(self, player: int) -> int:
        return self._matches[player]

    def sides(self) -> Sides:
        if self._arrays is None:
            match, position, rank, forfeited = np.array(self._sides, np.int64).reshape(-1, 4).T
            side, player = np.array(self._seats, np.int64).reshape(-1, 2).T
            self._arrays = Sides(match, position, rank, np.array(self._scores), forfeited > 0, side, player)
        return self._arrays

    def head_to_head(self, player: int) -> dict[int, HeadToHead]:
        """The player's results, by the bots of the other sides. Partners are not compared."""
        sides, players = self.sides(), self.players()
        is_own = np.zeros(len(sides.match), bool)
        is_own[sides.seat_side[sides.seat_player == player]] = True
        one, other = sides.rivals
        own, rival = np.concatenate([one, other]), np.concatenate([other, one])
        own, rival = own[is_own[own]], rival[is_own[own]]
        if not len(own):
            return {}
        outcomes = np.eye(3, dtype=np.int64)[np.sign(sides.rank[own] - sides.rank[rival]) + 1]
        counts = (sides.shares(players)[rival] > 0).astype(np.int64).T @ outcomes
        return {
            opponent: HeadToHead(*row)
            for opponent, row in zip(players, counts.tolist(), strict=True)
            if opponent != player and any(row)
        }
