"""All that a fit needs to know of a season's matches: counts for each pair of players that has met."""

import copy
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

_PLAYER_BITS = 31
_PAIRS_AT_ONCE = 1_000_000  # Bounds the memory of a rebuild to some 100 MB.
_MAX_WAITING = 5_000


@dataclass(frozen=True)
class HeadToHead:
    """How often a player finished above, level with and below another."""

    wins: int
    draws: int
    losses: int

    @property
    def pairs(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """The share of the points, from 0 to 1. It is 0.5 if they never met."""
        return (self.wins + self.draws / 2) / self.pairs if self.pairs else 0.5


class Pairs(NamedTuple):
    """A row for each two players that have met. `one` is the lower number, and the results are from its side."""

    one: Ints
    other: Ints
    wins: Ints
    draws: Ints
    losses: Ints
    seats: Ints
    """The sizes of the tables, added up over the meetings. It tells how far the pairs depend on others."""


class Tally:
    """Results added up. A player is a number below 2**31; matches give players and ranks by seat.

    Counts are whole numbers, so the order of the matches leaves no trace. Give another thread a `copy`.
    """

    def __init__(self) -> None:
        # The two arrays are replaced and never changed, so that copies can share them.
        self._keys: Ints = np.empty(0, np.int64)
        self._counts: Ints = np.empty((4, 0), np.int64)
        self._matches: Counter[int] = Counter()
        self._waiting: list[tuple[tuple[int, ...], tuple[int, ...]]] = []

    def add(self, players: Sequence[int], ranks: Sequence[int]) -> None:
        if len(players) != len(ranks):
            raise ValueError(f"Expected {len(players)} ranks, got {len(ranks)}.")
        self._matches.update(set(players))
        self._waiting.append((tuple(players), tuple(ranks)))
        if len(self._waiting) >= _MAX_WAITING:
            self._catch_up()

    def remove(self, players: Sequence[int], ranks: Sequence[int]) -> None:
        """Takes back a match that was added."""
        self._catch_up()
        self._count(np.array([players], np.int64), np.array([ranks], np.int64), sign=-1)
        self._matches -= Counter(set(players))

    def add_many(self, players: NDArray[np.integer[Any]], ranks: NDArray[np.integer[Any]]) -> None:
        """Adds matches of one size: a row for each match, and a column for each seat."""
        if not players.size:
            return
        step = _PAIRS_AT_ONCE * 2 // players.shape[1] ** 2
        for at in range(0, len(players), step):
            self._count(players[at : at + step].astype(np.int64), ranks[at : at + step].astype(np.int64))
        ordered = np.sort(players, axis=1)
        distinct, matches = np.unique(ordered[np.diff(ordered, axis=1, prepend=-1) != 0], return_counts=True)
        self._matches.update(dict(zip(distinct.tolist(), matches.tolist(), strict=True)))

    def copy(self) -> Self:
        self._catch_up()
        twin = copy.copy(self)
        twin._matches, twin._waiting = self._matches.copy(), []
        return twin

    def players(self) -> list[int]:
        """The players that have a match, in rising order."""
        return sorted(self._matches)

    def matches(self, player: int) -> int:
        return self._matches[player]

    def pairs(self) -> Pairs:
        self._catch_up()
        return Pairs(self._keys >> _PLAYER_BITS, self._keys & (1 << _PLAYER_BITS) - 1, *self._counts)

    def head_to_head(self, player: int) -> dict[int, HeadToHead]:
        """The player's results, by opponent."""
        one, other, wins, draws, losses, _ = self.pairs()
        results = {}
        for own, opponent, won, lost in (one, other, wins, losses), (other, one, losses, wins):
            for row in np.flatnonzero(own == player):
                results[int(opponent[row])] = HeadToHead(int(won[row]), int(draws[row]), int(lost[row]))
        return results

    def _catch_up(self) -> None:
        by_size = defaultdict(list)
        for match in self._waiting:
            by_size[len(match[0])].append(match)
        self._waiting = []
        for matches in by_size.values():
            block = np.array(matches, np.int64)
            self._count(block[:, 0], block[:, 1])

    def _count(self, players: Ints, ranks: Ints, sign: int = 1) -> None:
        if (players >> _PLAYER_BITS).any():
            raise ValueError(f"Players are numbered from 0 to 2**{_PLAYER_BITS} - 1.")
        seats = players.shape[1]
        left, right = np.triu_indices(seats, 1)
        one, other = players[:, left], players[:, right]
        rivals = one != other
        outcome = (np.sign(ranks[:, left] - ranks[:, right]) * np.sign(other - one) + 1)[rivals]
        keys = (np.minimum(one, other) << _PLAYER_BITS | np.maximum(one, other))[rivals]
        keys, row = np.unique(keys, return_inverse=True)
        results = np.bincount(outcome * len(keys) + row, minlength=3 * len(keys)).reshape(3, len(keys))
        self._merge(keys, sign * np.vstack([results, seats * results.sum(axis=0)]))

    def _merge(self, keys: Ints, counts: Ints) -> None:
        at = np.searchsorted(self._keys, keys)
        new = np.append(self._keys, -1)[at] != keys
        all_keys = np.insert(self._keys, at[new], keys[new])
        totals = np.insert(self._counts, at[new], 0, axis=1)
        totals[:, np.searchsorted(all_keys, keys)] += counts
        if (totals < 0).any():
            raise ValueError("A match was removed that had not been added.")
        met = totals[-1] > 0
        self._keys, self._counts = (all_keys, totals) if met.all() else (all_keys[met], totals[:, met])
