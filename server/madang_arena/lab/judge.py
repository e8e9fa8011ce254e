"""Turns pairs of matches on the same deals into a verdict and an Elo difference. It plays nothing itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.optimize import brentq

from madang.errors import UsageError
from madang_arena.lab.intervals import Interval
from madang_arena.lab.luck import Weights
from madang_arena.lab.sequential import Sample, SequentialTest, Verdict
from madang_games.record import Record, result
from madang_house.luck import Floats, LuckModel

NEW, OLD = 0, 1
FAIR_RESULTS = (0.2, 0.8)
"""Outside these, the opponents are too strong or too weak to measure by, and an Elo point shrinks to nothing."""

_PER_ELO = math.log(10) / 400
_MAX_ODDS = 1000
_MAX_ELO = 2400

Measure = TypeVar("Measure", float, Floats)


class Pair(NamedTuple):
    """One deal, played by each of the two bots from the same seat."""

    number: int
    seat: int
    new: Record
    old: Record
    other_seat: int | None = None
    """Where the two share a table: the seat of OLD in `new`, and of NEW in `old`."""

    def means(self, measure: Callable[[Record, int], Measure]) -> tuple[Measure, Measure]:
        """The mean of `measure(record, seat)` over NEW's seats, and over OLD's."""
        new, old = measure(self.new, self.seat), measure(self.old, self.seat)
        if self.other_seat is None:
            return new, old
        return (new + measure(self.old, self.other_seat)) / 2, (old + measure(self.new, self.other_seat)) / 2

    @property
    def parting(self) -> int | None:
        """The index of the first decision that differs."""
        for index, (ours, theirs) in enumerate(zip(self.new["decisions"], self.old["decisions"], strict=False)):
            if ours["action"] != theirs["action"]:
                return index
        return None


class Reading(NamedTuple):
    new: float
    old: float
    luck: Floats
    """NEW's luck terms minus OLD's."""


def seating(players: int, seat: int, bot: int, other_seat: int | None = None) -> list[int]:
    """By seat, who takes it: NEW or OLD, and the opponents from 2, round the table from there.

    In `other_seat`, the other of NEW and OLD replaces the opponent.
    """
    tested = {seat: bot, other_seat: OLD if bot == NEW else NEW}
    return [tested.get(place, 1 + (place - seat) % players) for place in range(players)]


def read(pair: Pair, model: LuckModel) -> Reading:
    """The pair's results and luck terms. Before the first decision that differs, both matches have the same luck."""
    luck = np.zeros(len(model.weights))
    if (since := pair.parting) is not None:

        def terms(record: Record, seat: int) -> Floats:
            bots = seating(model.players, pair.seat, NEW if record is pair.new else OLD, pair.other_seat)
            return model.terms(record, seat, bots, since)

        new, old = pair.means(terms)
        model.learn()
        luck = new - old
    return Reading(*pair.means(result), luck)


def check_error(error: float) -> None:
    if not 0.0001 <= error <= 0.2:
        raise UsageError(f"--error must be from 0.0001 to 0.2, not {error:g}. For 5%, write 0.05.")


@dataclass(frozen=True)
class EloStanding:
    """How a comparison stands. It is replaced whole, so that Ctrl-C cannot leave it half updated."""

    margin: float
    """In Elo."""
    error: float
    sample: Sample = Sample()  # noqa: RUF009
    results: float = 0.0
    """The sum of both bots' results."""
    share: float = 1.0
    """The bot's share of its side's seats. A side is as strong as the mean of its bots."""
    direct: float = 0.0
    """The share of each bot's rivals that is the other bot. It is 0 unless the two share a table."""

    def __post_init__(self) -> None:
        if not 1 <= self.margin <= 200:
            raise UsageError(f"--margin must be from 1 to 200 Elo, not {self.margin:g}.")
        check_error(self.error)

    @property
    def mean_result(self) -> float:
        return (self.results + 1) / (2 * self.sample.count + 2)

    @property
    def test(self) -> SequentialTest:
        return SequentialTest(self.gain_of(self.margin), self.error)

    @property
    def verdict(self) -> Verdict:
        return self.test.verdict(self.sample)

    @property
    def elo(self) -> Interval:
        return Interval(*map(self.elo_of, self.test.estimate(self.sample)))

    def elo_of(self, gain: float) -> float:
        """The Elo difference of two bots whose mean results against these opponents differ by `gain`."""
        if self.direct:
            gain = min(max(gain, self.gain_of(-_MAX_ELO)), self.gain_of(_MAX_ELO))
            return float(brentq(lambda elo: self.gain_of(elo) - gain, -_MAX_ELO, _MAX_ELO)) if gain else 0.0
        return (_log_odds(self._level + gain / 2) - _log_odds(self._level - gain / 2)) / _PER_ELO / self.share

    def gain_of(self, elo: float) -> float:
        """The inverse of `elo_of`. Against the opponents it is the root of a quadratic."""
        slope, spread = math.tanh(self.share * elo * _PER_ELO / 2), 4 * self._level * (1 - self._level)
        against_opponents = slope * spread / (1 + math.sqrt(1 - slope**2 * spread))
        return (1 - self.direct) * against_opponents + self.direct * slope

    @property
    def _level(self) -> float:
        """The mean result of the two against the opponents alone. Between themselves they share one point."""
        level = (self.mean_result - self.direct / 2) / (1 - self.direct) if self.direct < 1 else 0.5
        return min(max(level, FAIR_RESULTS[0]), FAIR_RESULTS[1])


class Judge:
    def __init__(
        self, margin: float, error: float, weights: Sequence[float], share: float = 1.0, direct: float = 0.0
    ) -> None:
        self.standing = EloStanding(margin, error, share=share, direct=direct)
        self._weights = Weights(weights)

    def add(self, reading: Reading, more_luck: float = 0.0) -> None:
        was = self.standing
        sample = was.sample.add(self._weights.without_luck(reading.new - reading.old, reading.luck) - more_luck)
        self.standing = replace(was, sample=sample, results=was.results + reading.new + reading.old)


def _log_odds(share: float) -> float:
    share = min(max(share, 1 / _MAX_ODDS), 1 - 1 / _MAX_ODDS)
    return math.log(share / (1 - share))
