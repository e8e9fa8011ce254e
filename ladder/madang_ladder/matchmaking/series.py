"""The series at one table of a cup: who sits where in each match, the points, and when it is decided."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from math import ceil
from typing import Literal

from madang_ladder.matchmaking.lineups import Lineups

MIN_DEFAULT_MATCHES = 24
FILLER = 0
"""In place of a seed: the house bot that takes an empty seat. It gets no points, and gives none."""

DecidedBy = Literal["", "bye", "points", "seed", "disqualification"]


@dataclass(frozen=True)
class Played:
    id: str
    seeds: Sequence[int]
    """By seat."""
    ranks: Sequence[int]

    @cached_property
    def points(self) -> dict[int, float]:
        """By seed: 1 for each rival that it finished above, and a half for each that it tied with."""
        ranks: dict[int, int] = {}
        for seed, rank in zip(self.seeds, self.ranks, strict=True):
            if seed != FILLER:
                ranks[seed] = max(rank, ranks.get(seed, 0))
        return {
            seed: sum((rank < other) + (rank == other) / 2 for rival, other in ranks.items() if rival != seed)
            for seed, rank in ranks.items()
        }


@dataclass(frozen=True)
class Series:
    length: int
    """In matches, without those that break a tie."""
    played: Sequence[Played]
    points: Mapping[int, float]
    """By seed."""
    due: Sequence[int] = ()
    """The numbers, from 0, of the matches that must be played before more can be said."""
    order: Sequence[int] = ()
    """The seeds, best first, once it is decided."""
    decided_by: DecidedBy = ""


def places_at(lineups: Lineups, entries: int) -> int:
    """How many entries and fillers a table of that many entries has."""
    return next(places for places in lineups.entry_counts if places >= entries)


def series_length(lineups: Lineups, entries: int, matches: int) -> int:
    """With 0 for `matches`, a length at which everybody has each seat equally often."""
    places = places_at(lineups, entries)
    return matches or places * ceil(MIN_DEFAULT_MATCHES / places)


def seating(lineups: Lineups, seeds: Collection[int], number: int) -> tuple[int, ...]:
    """The seeds by seat. Everybody moves on one place after each match, and gets new neighbours after a full turn."""
    ring = sorted(seeds) + [FILLER] * (places_at(lineups, len(seeds)) - len(seeds))
    turn, shift = divmod(number, len(ring))
    if turn > 1:
        random.Random(turn // 2).shuffle(ring)
    if turn % 2:
        ring.reverse()
    return lineups.fill(ring[shift:] + ring[:shift], turn)


def judge(
    lineups: Lineups,
    matches: int,
    seeds: Sequence[int],
    advancing: int,
    results: Mapping[int, Played],
    disqualified: Collection[int] = (),
) -> Series:
    """How a series stands. `results` are by number.

    While the last who would go on is level with the first who would not, the table plays one more full turn of the
    seats, up to the series' length again. Then the higher seed goes on.
    """
    length = series_length(lineups, len(seeds), matches)
    points, played = dict.fromkeys(seeds, 0.0), list[Played]()

    def add(numbers: range) -> list[int]:
        for match in filter(None, map(results.get, numbers)):
            played.append(match)
            for seed, won in match.points.items():
                points[seed] += won
        return [number for number in numbers if number not in results]

    def order() -> list[int]:
        return sorted(seeds, key=lambda seed: (seed in disqualified, -points[seed], seed))

    if len(set(seeds) - set(disqualified)) <= advancing:
        add(range(2 * length))
        return Series(length, played, points, order=order(), decided_by="disqualification")
    longer = takewhile(lambda end: end < 2 * length, count(length, places_at(lineups, len(seeds))))
    for end in (*longer, 2 * length):
        if due := add(range(len(played), end)):
            return Series(length, played, points, due)
        last_in, first_out = order()[advancing - 1 : advancing + 1]
        if points[last_in] != points[first_out]:
            return Series(length, played, points, order=order(), decided_by="points")
    return Series(length, played, points, order=order(), decided_by="seed")


def deciding_match(series: Series) -> Played | None:
    """The last match in which the table's winner did best, or else the last of all."""
    if not series.order or not series.played:
        return None
    return max(reversed(series.played), key=lambda match: match.points[series.order[0]])
