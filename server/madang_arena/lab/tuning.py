"""The three stages of tuning a bot: probe each parameter, search, and measure the gain. It plays nothing itself."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import stdtrit

from madang.errors import UsageError
from madang.params import Params
from madang_arena.lab.bounds import Bounds
from madang_arena.lab.intervals import Interval
from madang_arena.lab.judge import EloStanding, check_error
from madang_arena.lab.optimiser import Region
from madang_arena.lab.sequential import Sample, SequentialTest
from madang_games.chance import seed_from_text

MIN_MATCHES_EACH = 20
"""For each parameter."""

_MEASURED_SHARE = 0.2
_PROBED_SHARE = 0.2
_MAX_PROBES = 100
"""Deals for each parameter. If a parameter matters in 5% of matches, the chance to miss it is 1 in 170."""
_MIN_PROBES = 20
"""With fewer deals than this, a parameter that changed no move is searched all the same."""
_MIN_BATCH = 16
_BATCH_DIVISOR = 8
"""A batch is the deals so far divided by this, so that a long search needs few fits."""
_EXPECTED_GAIN_IN_SPANS = 0.05

Values: TypeAlias = Mapping[str, float]


class TuningTrial(NamedTuple):
    """One deal, to be played with each of two settings. The bot keeps its own value of any other parameter."""

    number: int
    seed: bytes
    one: Values
    other: Values


class TrialResult(NamedTuple):
    """Of the two settings of a trial. Higher is better."""

    one: float
    other: float
    parted: bool
    """Whether any move differed."""


Play: TypeAlias = Callable[[Sequence[TuningTrial]], Iterable[TrialResult]]


@dataclass
class TuningHistory:
    """All that has been played, and so all that it takes to resume. Each deal is added in one step, for Ctrl-C."""

    seed: str
    probes: dict[str, list[bool]] = field(default_factory=dict)
    """By parameter and deal, whether changing only that parameter changed a move."""
    idle: list[str] | None = None
    """The parameters that are left out of the search, since they changed no move. None until all are probed."""
    searched: list[tuple[list[float], list[float], float]] = field(default_factory=list)
    """Two points, and the first one's lead."""
    measured: list[list[TrialResult]] = field(default_factory=lambda: [[]])
    """The best values against the bot's own. A search that goes on after this was begun starts a new list."""

    @property
    def deals(self) -> int:
        return sum(map(len, self.probes.values())) + len(self.searched) + sum(map(len, self.measured))

    def fits(self, names: Sequence[str]) -> bool:
        """Whether a search of these parameters can have made it."""
        if self.idle is None:
            return not self.searched and self.measured == [[]]
        size = len(set(names) - set(self.idle))
        points = [point for deal in self.searched for point in deal[:2]]
        inside = all(len(point) == size and all(abs(place) <= 1 for place in point) for point in points)
        return inside and bool(self.measured) and set(self.idle) <= set(self.probes)


class Tuning:
    def __init__(
        self, bounds: Sequence[Bounds], own: Params, history: TuningHistory, max_matches: int, error: float
    ) -> None:
        """`own` are the parameters that the bot starts with."""
        if max_matches < (least := MIN_MATCHES_EACH * len(bounds)):
            raise UsageError(f"--max-matches must be at least {MIN_MATCHES_EACH} for each parameter, so {least} here.")
        check_error(error)
        self.bounds, self.history, self.error = bounds, history, error
        self.stage = "probing"
        """Then searching, measuring and done."""
        self.own = own
        self._deals = max_matches // 2

    @property
    def idle(self) -> list[Bounds]:
        return [bounds for bounds in self.bounds if bounds.name in (self.history.idle or ())]

    @property
    def without_effect(self) -> list[Bounds]:
        """The parameters that were searched, and made no difference to the results that could be told from luck."""
        region = self._region()
        return [bounds for axis, bounds in enumerate(self._active) if not region.has_effect(axis)]

    @property
    def best(self) -> dict[str, float]:
        """An idle parameter keeps the bot's own value, if that is within its bounds."""
        found = _values(self._active, self._region().centre)
        for bounds in self.idle:
            own = bounds.read(self.own.get(bounds.name, ""))
            found[bounds.name] = bounds.at(0) if own is None else own
        return {bounds.name: found[bounds.name] for bounds in self.bounds}

    def gain(self, share: float | None) -> Interval | None:
        """In Elo, for a bot with that `share` of its side's seats; with None, in points. None before it is measured."""
        if len(results := self.history.measured[-1]) < 2:
            return None
        every = [value for result in results for value in (result.one, result.other)]
        span = max(every) - min(every) or 1 if share is None else 1
        sample = reduce(Sample.add, (result.one - result.other for result in results), Sample(span=span))
        if self.stage == "done":
            radius = float(stdtrit(sample.count - 1, 1 - self.error)) * math.sqrt(sample.variance / sample.count)
            found = Interval(sample.mean, sample.mean - radius, sample.mean + radius)
        else:
            found = SequentialTest(_EXPECTED_GAIN_IN_SPANS * span, self.error).at_any_time(sample)
        if share is None:
            return found
        return Interval(*map(EloStanding(1, self.error, sample, sum(every), share).elo_of, found))

    def run(self, start_bots: Callable[[], AbstractContextManager[Play]], on_deal: Callable[[], None]) -> None:
        """Plays what the history lacks. After Ctrl-C, `best` and `gain` give the result so far."""
        with start_bots() as play:
            if self.history.idle is None:
                self._probe(play, on_deal)
            self.stage = "searching"
            on_deal()
            self._search(play, on_deal)
        self.stage = "measuring"
        # In new processes, so that nothing that a bot kept from the search can pass for a gain.
        with start_bots() as play:
            self._measure(play, on_deal)
        self.stage = "done"

    @property
    def _active(self) -> list[Bounds]:
        idle = self.idle
        return [bounds for bounds in self.bounds if bounds not in idle]

    @property
    def _deals_to_measure(self) -> int:
        deals = int(_MEASURED_SHARE * self._deals)
        return deals if self._active else min(deals, _MAX_PROBES)

    def _probe(self, play: Play, on_deal: Callable[[], None]) -> None:
        deals = min(_MAX_PROBES, int(_PROBED_SHARE * self._deals / len(self.bounds)))
        for axis, bounds in enumerate(self.bounds):
            parted = self.history.probes.setdefault(bounds.name, [])
            label = f"probe {bounds.name}"
            points = self._chance(label).uniform(-1, 1, (deals, 2, len(self.bounds)))
            points[::2, :, axis] = -1, 1  # The other deals try values between, in case the two ends play alike.
            same = np.arange(len(self.bounds)) != axis
            points[:, 1, same] = points[:, 0, same]
            for end in (2, 8, 32, deals):
                numbers = range(len(parted), min(end, deals))
                for result in play([self._trial(label, n, self.bounds, *points[n]) for n in numbers]):
                    parted.append(result.parted)
                    on_deal()
                if any(parted[:end]):
                    break
        probes = self.history.probes.items()
        self.history.idle = [name for name, parted in probes if len(parted) >= _MIN_PROBES and not any(parted)]

    def _search(self, play: Play, on_deal: Callable[[], None]) -> None:
        history, active = self.history, self._active
        left = self._deals - self._deals_to_measure - history.deals
        if not active or left <= 0:
            return
        if history.measured[-1]:
            history.measured.append([])
        searched, start = history.searched, 0
        total = len(searched) + left
        while start < total:
            size = max(_MIN_BATCH, start // _BATCH_DIVISOR)
            if numbers := range(len(searched), min(start + size, total)):
                drawn = self._region(start).draw(2 * size, self._chance(f"batch {start}")).round(5)
                pairs = drawn.reshape(size, 2, -1)[len(searched) - start :].tolist()
                trials = [self._trial("search", n, active, *pair) for n, pair in zip(numbers, pairs, strict=False)]
                for result, (one, other) in zip(play(trials), pairs, strict=False):
                    searched.append((one, other, result.one - result.other))
                    on_deal()
            start += size

    def _measure(self, play: Play, on_deal: Callable[[], None]) -> None:
        results, best = self.history.measured[-1], self.best
        label = f"measure {len(self.history.measured)}"
        numbers = range(len(results), self._deals_to_measure)
        for result in play([TuningTrial(number, self._seed(label, number), best, {}) for number in numbers]):
            results.append(result)
            on_deal()

    def _region(self, deals: int | None = None) -> Region:
        searched = self.history.searched[:deals]
        ones, others, leads = (np.array([deal[part] for deal in searched], np.float64) for part in range(3))
        shape = (len(searched), len(self._active))
        return Region(ones.reshape(shape), others.reshape(shape), leads)

    def _trial(
        self, label: str, number: int, bounds: Sequence[Bounds], one: Iterable[float], other: Iterable[float]
    ) -> TuningTrial:
        return TuningTrial(number, self._seed(label, number), _values(bounds, one), _values(bounds, other))

    def _seed(self, label: str, number: int) -> bytes:
        return seed_from_text(f"{label} {self.history.seed}", number)

    def _chance(self, label: str) -> np.random.Generator:
        return np.random.default_rng(list(self._seed(f"points for {label}", 0)))


def _values(bounds: Sequence[Bounds], point: Iterable[float]) -> dict[str, float]:
    return {each.name: each.at(place) for each, place in zip(bounds, point, strict=True)}
