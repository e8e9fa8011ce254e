"""Wald's sequential test that a mean is 0 against that it is `margin`, and intervals that allow for its stopping."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr

from madang_arena.lab.intervals import Interval

Verdict: TypeAlias = Literal["better", "not-better", "undecided"]

_UNSEEN_SQUARES = 2.0
"""Added to the sum of squares, as if one deal had been wholly won and one wholly lost. A run of ties or of small
gains then proves no more than it should, since a rare large difference may not have come up yet."""
_REFLECTIONS = np.arange(-50, 51)


@dataclass(frozen=True)
class Sample:
    """Differences between two results that each lie within a range of `span`."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    span: float = 1.0

    def add(self, value: float) -> "Sample":
        return Sample(self.count + 1, self.total + value, self.squares + value * value, self.span)

    @property
    def mean(self) -> float:
        return self.total / max(1, self.count)

    @property
    def variance(self) -> float:
        return (self.squares - self.total * self.mean + _UNSEEN_SQUARES * self.span**2) / max(1, self.count)


@dataclass(frozen=True)
class SequentialTest:
    margin: float
    error: float
    """The chance of `better` when the mean is 0, and of `not-better` when it is `margin`."""

    @property
    def bound(self) -> float:
        return math.log((1 - self.error) / self.error)

    def evidence(self, sample: Sample) -> float:
        """The log of the likelihood ratio. The test ends when it reaches `bound` on either side."""
        return self.margin * (sample.total - sample.count * self.margin / 2) / sample.variance

    def verdict(self, sample: Sample) -> Verdict:
        evidence = self.evidence(sample)
        return "undecided" if abs(evidence) < self.bound else "better" if evidence > 0 else "not-better"

    def estimate(self, sample: Sample) -> Interval:
        """The true mean lies below `low`, or above `high`, each with a chance of at most `error`."""
        if not sample.count:
            return Interval(0.0, -sample.span, sample.span)
        return self.at_any_time(sample) if self.verdict(sample) == "undecided" else self._on_stopping(sample)

    def at_any_time(self, sample: Sample) -> Interval:
        """Robbins's normal mixture, which holds at all counts at once, and so whenever a person chooses to stop."""
        spread = sample.count * sample.variance
        mixed = spread + (sample.variance / self.margin) ** 2
        radius = math.sqrt(mixed * math.log(mixed / (mixed - spread) / (2 * self.error) ** 2)) / sample.count
        return Interval(sample.mean, sample.mean - radius, sample.mean + radius)

    def _on_stopping(self, sample: Sample) -> Interval:
        """The means under which this verdict, this soon, has a chance of a half, of `error` and of 1 - `error`.

        The plain mean would flatter the verdict: a test stops when luck is on that side.
        """
        evidence = self.evidence(sample)
        time = sample.count * self.margin**2 / sample.variance

        def mean_with(chance: float) -> float:
            reach = 10 * (1 + abs(evidence) / time + time**-0.5)
            drift = brentq(lambda drift: _reached(abs(evidence), self.bound, drift, time) - chance, -reach, reach)
            return self.margin * (0.5 + math.copysign(1, evidence) * drift)

        low, middle, high = sorted(map(mean_with, (self.error, 0.5, 1 - self.error)))
        return Interval(middle if sample.squares else 0.0, low, high)


def _reached(near: float, far: float, drift: float, time: float) -> float:
    """The chance that Brownian motion reaches `near` within the time, and before `-far`. By the method of images."""
    images = near + 2 * (near + far) * _REFLECTIONS
    away, root = np.abs(images), math.sqrt(time)
    direct = drift * (near - away) + log_ndtr((drift * time - away) / root)
    mirrored = drift * (near + away) + log_ndtr((-drift * time - away) / root)
    return float(np.sign(images) @ (np.exp(direct) + np.exp(mirrored)))
