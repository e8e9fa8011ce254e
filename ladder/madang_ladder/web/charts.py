"""Where things go in the charts that the templates draw. Positions are percentages, so charts fit any width."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from madang_ladder.standing_text import SCORE_FIELDS

_MAX_TICKS = 7
_MAX_POINTS = 150
_MIN_MARGIN_ELO = 5.0
_COLUMNS = {"fitted": ("elo", "low", "high"), "running": ("running", "low", "high"), "score": SCORE_FIELDS}


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float], rating: str = "fitted") -> "Scale":
        every = list(values) or [1500.0]
        low, high = min(every), max(every)
        margin = (high - low) * 0.04
        margin = (margin or 0.5) if rating == "score" else max(_MIN_MARGIN_ELO, margin)
        return cls(low - margin, high + margin)

    def at(self, value: float) -> float:
        return round(100 * min(1, max(0, (value - self.low) / (self.high - self.low))), 2)

    @property
    def ticks(self) -> list[float]:
        """A few round numbers within the scale."""
        step = round_step((self.high - self.low) / _MAX_TICKS)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [round(number * step, 12) for number in steps]


def round_step(least: float) -> float:
    """The smallest distance between ticks that is at least `least`, and is 1, 2 or 5 times a power of ten."""
    power: float = 10 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


class ChartPoint(NamedTuple):
    at: float
    value: float
    low: float
    high: float


def line_of(history: Sequence[Any], rating: str = "fitted") -> list[ChartPoint]:
    """From rows of `results.rating_history`: no more points than a chart can show, and always the last."""
    history = [row for row in history if rating != "score" or row.score is not None]
    shown = [*history[: -1 : len(history) // _MAX_POINTS + 1], *history[-1:]]
    return [ChartPoint(row.at, *(getattr(row, column) for column in _COLUMNS[rating])) for row in shown]


@dataclass(frozen=True)
class HistoryChart:
    """Ratings over time, a line for each name."""

    lines: Mapping[str, Sequence[ChartPoint]]
    with_band: bool
    times: Scale
    ratings: Scale

    @classmethod
    def of(
        cls, lines: Mapping[str, Sequence[ChartPoint]], with_band: bool = False, rating: str = "fitted"
    ) -> "HistoryChart | None":
        """None until there are two moments to draw between."""
        lines = {name: line for name, line in lines.items() if line}
        points = [point for line in lines.values() for point in line]
        times = {point.at for point in points}
        if len(times) < 2:
            return None
        values = [value for point in points for value in (point[1:] if with_band else [point.value])]
        return cls(lines, with_band, Scale(min(times), max(times)), Scale.around(values, rating))

    def y(self, rating: float) -> float:
        return round(100 - self.ratings.at(rating), 2)

    def path(self, line: Sequence[ChartPoint]) -> str:
        return self._points((point.at, point.value) for point in line)

    def band(self, line: Sequence[ChartPoint]) -> str:
        return self._points([*((p.at, p.high) for p in line), *((p.at, p.low) for p in reversed(line))])

    def _points(self, pairs: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{self.times.at(time)},{self.y(rating)}" for time, rating in pairs)
