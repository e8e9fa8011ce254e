"""Means and shares of independent results, with their confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

ERROR = 0.05
"""How often an interval misses the true value."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass
class RunningMean:
    """Takes results one at a time, in constant memory."""

    count: int = 0
    mean: float = 0
    squares: float = 0
    """The sum of the squared distances from the mean."""

    def add(self, value: float) -> None:
        self.count += 1
        distance = value - self.mean
        self.mean += distance / self.count
        self.squares += distance * (value - self.mean)

    def as_mean(self) -> Interval | None:
        """For results of any size. None with fewer than two."""
        return sum_of_means([(1, self)]) if self.count > 1 else None

    def as_share(self, error: float = ERROR) -> Interval | None:
        """For results from 0 to 1. None with no result."""
        return mix_of_shares([(1, self)], error) if self.count else None


def as_fields(interval: Interval | None, name: str = "mean") -> dict[str, float] | None:
    """For JSON: the value under that name, `low` and `high`."""
    return dict(zip((name, "low", "high"), (round(value, 6) for value in interval), strict=True)) if interval else None


def sum_of_means(parts: Sequence[tuple[float, RunningMean]]) -> Interval:
    """Each tally's mean times its weight, summed, with Student's interval. Each needs two results."""
    value = sum(weight * tally.mean for weight, tally in parts)
    variances = [(weight**2 * tally.squares / (tally.count - 1) / tally.count, tally.count) for weight, tally in parts]
    if not (variance := sum(part for part, _ in variances)):
        return Interval(value, value, value)
    freedom = 1 / sum((part / variance) ** 2 / (count - 1) for part, count in variances)  # Welch's rule.
    margin = _students_quantile(freedom) * math.sqrt(variance)
    return Interval(value, value - margin, value + margin)


def _students_quantile(freedom: float) -> float:
    """SciPy takes a third of a second to import. For a long series, Fisher's expansion is within 0.02%."""
    if freedom >= 100:
        z = NormalDist().inv_cdf(1 - ERROR / 2)
        return z + (z**3 + z) / (4 * freedom)
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ERROR / 2))


def mix_of_shares(parts: Sequence[tuple[float, RunningMean]], error: float = ERROR) -> Interval:
    """The same for results from 0 to 1, and weights that add up to 1.

    As in the Agresti-Coull interval, about two results of 0 and two of 1 are added first. So a few matches that all
    ended alike do not pass for certainty.
    """
    z = NormalDist().inv_cdf(1 - error / 2)
    added = z**2 / len(parts)
    value = centre = variance = 0.0
    for weight, tally in parts:
        count = tally.count + added
        mean = (tally.mean * tally.count + added / 2) / count
        mean_square = (tally.squares + tally.count * tally.mean**2 + added / 2) / count
        value += weight * tally.mean
        centre += weight * mean
        variance += weight**2 * (mean_square - mean**2) / count
    margin = z * math.sqrt(variance)
    return Interval(value, min(value, max(centre - margin, 0)), max(value, min(centre + margin, 1)))


def differ(shares: Sequence[RunningMean]) -> bool:
    """Whether shares of first place, all from the same matches, differ by more than chance can explain."""
    even = sum(tally.mean for tally in shares) / len(shares)
    # Each share is one more chance of a false alarm, but of two shares one follows from the other.
    error = ERROR / len(shares) if len(shares) > 2 else ERROR
    return any((interval := tally.as_share(error)) and not interval.holds(even) for tally in shares)
