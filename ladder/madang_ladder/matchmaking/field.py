"""What the matchmaker knows of a ladder's bots, as arrays with a place for each."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from madang_ladder.ratings.fitted import Fit
from madang_ladder.ratings.model import ELO_PER_LOGIT, PRIOR_DEVIATION
from madang_ladder.ratings.running import START
from madang_ladder.ratings.tally import Floats

Table: TypeAlias = tuple[int, ...]
"""Players, by seat."""
Mask: TypeAlias = NDArray[np.bool_]

# With this minimum, a bot far from all others still plays about a quarter as often as the busiest.
_MIN_CROWDING = 0.25
_MIN_REACH = 60.0  # In Elo. A smaller width would mistake chance clumps of ratings for crowding.
_PRIOR_MATCHES = 1.5  # What is known before the first match, in matches' worth.


@dataclass(frozen=True)
class Candidate:
    player: int
    """Its number in the tally."""
    owner: Hashable
    house: bool = False


def size_for(sizes: Sequence[int], available: int, turn: int) -> int:
    """The sizes that `available` bots can fill take turns. If there is none, it is the smallest."""
    return sizes[turn % max(1, sum(size <= available for size in sizes))]


class Field:
    def __init__(self, entrants: Sequence[Candidate], fit: Fit | None, by_strength: bool = True) -> None:
        self.players = [entrant.player for entrant in entrants]
        self.place = {player: place for place, player in enumerate(self.players)}
        self.house: Mask = np.array([entrant.house for entrant in entrants], bool)
        groups: dict[Hashable, int] = {}
        keys = [(entrant.house, entrant.player if entrant.house else entrant.owner) for entrant in entrants]
        self.group = np.array([groups.setdefault(key, len(groups)) for key in keys], np.int64)
        """Bots of one group never share a table. Each owner is a group, and so is each house bot."""
        count = len(entrants)
        self.elo = np.full(count, START)
        self.deviation = np.full(count, PRIOR_DEVIATION)
        self.matches = np.zeros(count)
        self.met = np.zeros((count, count))
        self.came_from = np.zeros(count, np.int64)
        """By bot, the number of its last table, or 0 if it has been passed over since."""
        if fit:
            self._learn(fit, by_strength)
        self.crowding = self._crowding()

    def mask(self, players: Collection[int]) -> Mask:
        mask = np.zeros(len(self.players), bool)
        mask[[self.place[player] for player in players if player in self.place]] = True
        return mask

    def groups(self, among: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.group[among])))

    def count(self, places: Sequence[int]) -> None:
        """Counts a table as played, so that the next choice need not wait for its result."""
        distinct = np.array(list(set(places)))
        self.matches[distinct] += 1
        self.met[distinct[:, None], distinct] += 1

    def need(self) -> Floats:
        """The logarithm of how much another match of each bot would add to the ranking."""
        return np.asarray(np.log(self.crowding / (self.matches + _PRIOR_MATCHES)), np.float64)

    def evenness(self, place: int) -> Floats:
        """For each bot, what a pair with this one tells, from 1 for a toss-up down to 0 for a sure thing."""
        return np.asarray(1 - np.tanh((self.elo - self.elo[place]) / (2 * ELO_PER_LOGIT)) ** 2, np.float64)

    def _learn(self, fit: Fit, by_strength: bool) -> None:
        rows = {player: row for row, player in enumerate(fit.ratings) if player in self.place}
        places = np.array([self.place[player] for player in rows], np.int64)
        ratings = [fit.ratings[player] for player in rows]
        self.matches[places] = [rating.matches for rating in ratings]
        known = np.array(list(rows.values()), np.int64)
        self.met[np.ix_(places, places)] = fit.meetings[np.ix_(known, known)]
        if by_strength:
            self.deviation[places] = [rating.deviation for rating in ratings]
            self.elo[places] = fit.tempered[known]

    def _crowding(self) -> Floats:
        """How many bots have a rating near each bot's, from 0 to 1.

        In a crowd, an error in the rating costs more ranks.
        """
        reach = np.maximum(self.deviation, _MIN_REACH)[:, None]
        near = (np.exp(-0.5 * ((self.elo[:, None] - self.elo) / reach) ** 2) / reach).sum(axis=1)
        return np.asarray(np.maximum(near / near.max(initial=1e-9), _MIN_CROWDING), np.float64)
