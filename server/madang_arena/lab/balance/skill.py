"""How much skill counts: what house:search gains from each doubling of its playouts."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from statistics import fmean

from madang_arena.lab.intervals import Interval, RunningMean, mix_of_shares, sum_of_means
from madang_games.kind import Kind
from madang_games.record import Record, exact_score, result

GAP = 2
"""Doublings between a search and its rivals. A gap of two shows in a quarter of the matches that a gap of one needs."""
MAX_ELO = 500
"""A cap on the gain for one doubling, since winning every match would be an infinite gain."""


class Skill(ABC):
    """A level is a number of doublings: the search has `2**level` playouts. With one playout it plays at random."""

    unit: str
    first_level: int

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._results: dict[int, RunningMean] = defaultdict(RunningMean)

    @property
    def matches(self) -> int:
        return sum(tally.count for tally in self._results.values())

    @abstractmethod
    def playouts(self, level: int, number: int) -> list[int]:
        """By seat, for match `number` of a level."""

    @abstractmethod
    def add(self, level: int, number: int, record: Record) -> None: ...

    @abstractmethod
    def levels(self) -> dict[int, Interval]:
        """The result of each level, by its number of playouts."""

    @abstractmethod
    def gain(self) -> Interval | None:
        """For one doubling, over all levels. None while too little is known."""


class SkillByElo(Skill):
    """Each side in turn has more playouts than its rivals."""

    unit = "elo"
    first_level = GAP

    def playouts(self, level: int, number: int) -> list[int]:
        sides = sorted(set(self._kind.teams))
        stronger = sides[(number + level) % len(sides)]
        return [1 << (level if team == stronger else level - GAP) for team in self._kind.teams]

    def add(self, level: int, number: int, record: Record) -> None:
        self._results[level].add(result(record, self.playouts(level, number).index(1 << level)))

    def levels(self) -> dict[int, Interval]:
        return {1 << level: _elo_gain([tally]) for level, tally in sorted(self._results.items())}

    def gain(self) -> Interval | None:
        return _elo_gain(list(self._results.values())) if self._results else None


class SkillByScore(Skill):
    """With no rivals, every seat has the same playouts, and the levels are compared by their mean scores."""

    unit = "score"
    first_level = 0

    def playouts(self, level: int, number: int) -> list[int]:
        return [1 << level for _ in self._kind.teams]

    def add(self, level: int, number: int, record: Record) -> None:
        self._results[level].add(fmean(map(exact_score, record["seats"])))

    def levels(self) -> dict[int, Interval]:
        return {1 << level: mean for level, tally in sorted(self._results.items()) if (mean := tally.as_mean())}

    def gain(self) -> Interval | None:
        """The slope of a least-squares line. A gain is above zero also in a game where low scores are good."""
        known = {level: tally for level, tally in self._results.items() if tally.count > 1}
        if len(known) < 2:
            return None
        middle = fmean(known)
        scale = self._kind.merit(sum((level - middle) ** 2 for level in known))
        return sum_of_means([((level - middle) / scale, tally) for level, tally in known.items()])


def skill_of(kind: Kind) -> Skill:
    return SkillByElo(kind) if kind.has_rivals else SkillByScore(kind)


def _elo_gain(tallies: list[RunningMean]) -> Interval:
    """From the shares of rivals beaten at these levels."""
    return Interval(*map(_elo_for_a_doubling, mix_of_shares([(1 / len(tallies), tally) for tally in tallies])))


def _elo_for_a_doubling(share: float) -> float:
    elo = 400 * math.log10(share / (1 - share)) / GAP if 0 < share < 1 else math.copysign(math.inf, share - 0.5)
    return min(max(elo, -MAX_ELO), MAX_ELO)
