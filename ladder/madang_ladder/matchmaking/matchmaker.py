"""Chooses a ladder's tables: one at a time, or a round at once."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from madang_ladder.matchmaking.field import Candidate, Field, Mask, Table, size_for
from madang_ladder.matchmaking.lineups import Lineups
from madang_ladder.matchmaking.seating import Seating
from madang_ladder.ratings.fitted import Fit
from madang_ladder.ratings.tally import Floats

# The weights were tuned on simulated fields. After changing one, run tests.bench.matchmaking and .intervals.
_NEW_MATCHES = 3  # A bot with fewer matches goes before all others.
_NEED_WEIGHT = 1.5
_REPEAT_WEIGHT = 0.3  # Without this, the field falls apart into groups that cannot be compared.
_MIN_EVENNESS = 0.05  # A pair with a sure winner still meets now and then, to check that it is so.
_CHANCE_WEIGHT = 1 / 3  # Always seating the nearest ratings stretches the scale, and then the intervals miss.
_TOUR_SHARE = 1 / 8  # The share of tables at which the last seat goes to a bot that the first has met least.
_MIN_FREE_SHARE = 1 / 4  # A share of the bots online. Tables chosen among fewer bots tell less than random tables do.
_JITTER = 0.02  # Breaks ties between bots that need a match equally.
_OVERRIDE = 1e3  # Outweighs all of the above.


def round_matches(bots: int, sizes: range | Lineups, matches_each: int) -> int:
    """About how many matches a round takes. Owners with many bots, and so short tables, make it more."""
    usable = [size for size in Lineups.of(sizes).entry_counts if size <= bots] or [bots]
    return math.ceil(bots * matches_each * len(usable) / sum(usable)) if bots else 0


class Matchmaker:
    """One ladder's matchmaker. It counts each table that it hands out as played, until the next `update`."""

    def __init__(self, sizes: range | Lineups, seed: int | None = None) -> None:
        self._lineups = Lineups.of(sizes)
        self._sizes = self._lineups.entry_counts
        self._chance = np.random.default_rng(seed)
        self._field = Field((), None)
        self._seating = Seating(self._chance)
        self._tables = 0

    def update(self, entrants: Sequence[Candidate], fit: Fit | None = None, by_strength: bool = True) -> None:
        """Sets the field, which holds the bots that are offline too, and what is known of it.

        Without `by_strength`, all bots meet equally often, as a rating by score needs.
        """
        came_from = dict(zip(self._field.players, self._field.came_from.tolist(), strict=True))
        self._field = Field(entrants, fit, by_strength)
        self._field.came_from[:] = [came_from.get(entrant.player, 0) for entrant in entrants]

    def note(self, table: Sequence[int]) -> None:
        """Takes account of the seats at a table from before a restart."""
        self._seating.count(self._lineups.entries(table))

    def next_table(self, free: Collection[int], busy: Collection[int] = ()) -> Table | None:
        """The best table for the `free` players and the house bots, or None if there is none or it pays to wait.

        `busy` players are those that will be free when one of this ladder's running matches ends.
        """
        field = self._field
        guests = field.mask(free) & ~field.house
        ready = guests | field.house
        coming = field.mask(busy) & ~ready
        size = size_for(self._sizes, field.groups(ready | coming), self._tables)
        if not ready.any() or (coming.any() and self._should_wait(guests, coming, size)):
            return None
        need = self._need()
        # At a table for one entry, a house bot cannot get its matches by filling seats for others.
        first = self._neediest(need, guests if guests.any() and size > 1 else ready)
        places = self._gather([first], ready, size, need)
        if table := self._seat(self._fill(places)):
            field.came_from[guests] = 0
            field.came_from[places] = self._tables
        return table

    def plan_round(self, players: Collection[int], matches_each: int) -> list[Table]:
        """Tables at which these players and the house bots each play `matches_each` matches, or one more.

        House bots play more if they must fill tables. So do others, if there is no house bot and one owner has
        too many of the bots to keep them apart otherwise.
        """
        field = self._field
        present = field.mask(players) | field.house
        owed = np.where(present, matches_each, 0)
        groups = field.groups(present)
        tables = []
        while (owed > 0).any():
            size = size_for(self._sizes, groups, self._tables)
            need = self._need()
            # An owner who needs a seat at every remaining table must get one now.
            load = np.bincount(field.group, np.maximum(owed, 0))
            pressed = load[field.group] >= load.sum() // size
            most = np.zeros(len(load), np.int64)
            np.maximum.at(most, field.group, owed)
            due = (owed > 0) & (owed == most[field.group])
            places: list[int] = []
            for among in (due & pressed, due & (owed == owed.max()), due, present & (owed == 0)):
                if not places and among.any():
                    places = [self._neediest(need, among)]
                places = self._gather(places, among, size, need)
            if not field.house.any():
                places = self._gather(places, present, self._sizes[0], _OVERRIDE * owed + need)
            if not (table := self._seat(self._fill(places))):
                return []
            owed[[field.place[player] for player in set(table)]] -= 1
            tables.append(table)
        return tables

    def _should_wait(self, guests: Mask, coming: Mask, size: int) -> bool:
        field = self._field
        if guests.sum() < _MIN_FREE_SHARE * (guests | coming).sum():
            return True
        groups = field.groups(guests | field.house)
        if groups < size and field.groups(guests | field.house | coming) > groups:
            return True
        # The bots of a table that has just ended would otherwise sit down together again, for ever.
        last = field.came_from[guests]
        return bool(0 < last.min() == last.max()) and field.groups(guests | coming) > field.groups(guests)

    def _need(self) -> Floats:
        field = self._field
        new = np.maximum(_NEW_MATCHES - field.matches, 0)
        return np.asarray(field.need() + 2 * new + _JITTER * self._chance.random(len(new)), np.float64)

    def _neediest(self, need: Floats, among: Mask) -> int:
        return int(np.where(among, need, -np.inf).argmax())

    def _gather(self, places: list[int], among: Mask, size: int, need: Floats) -> list[int]:
        """Adds the most useful bots from `among`, one at a time, until the table has `size` bots or none fits."""
        field = self._field
        places = list(places)
        score = np.where(among, _NEED_WEIGHT * need, -np.inf)
        company = np.zeros(len(score))
        for at in range(size - 1):
            if at >= len(places) or len(places) >= size:
                break
            place = places[at]
            score[field.group == field.group[place]] = -np.inf
            company += np.log(field.evenness(place) + _MIN_EVENNESS) - _REPEAT_WEIGHT * np.log1p(field.met[place])
            if at == len(places) - 1:
                total = score + company / len(places) + _CHANCE_WEIGHT * self._chance.gumbel(size=len(score))
                if len(places) == size - 1 and self._chance.random() < _TOUR_SHARE:
                    total -= _OVERRIDE * field.met[places[0]]
                if total[best := int(total.argmax())] > -np.inf:
                    places.append(best)
        return places

    def _fill(self, places: list[int]) -> list[int]:
        """Brings a short table up to the smallest size with house bots, those with the fewest seats at it first."""
        house = np.flatnonzero(self._field.house).tolist()
        while house and len(places) < self._sizes[0]:
            self._chance.shuffle(house)
            places = [*places, min(house, key=places.count)]
        return places

    def _seat(self, places: list[int]) -> Table | None:
        if not self._lineups.is_playable(places):
            return None
        self._field.count(places)
        self._tables += 1
        entries = self._seating.arrange([self._field.players[place] for place in places])
        return self._lineups.fill(entries, int(self._field.matches[places[0]]))
