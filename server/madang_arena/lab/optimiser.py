"""Finds where a very noisy function is highest, from its differences between pairs of points.

The method is local quadratic regression, in the manner of Coulom's CLOP. A quadratic is fitted to all results, the
points that it shows to be worse than the rest lose weight, and that is repeated. New points are drawn by those weights.
A point is a row of numbers from -1 to 1.
"""

import numpy as np
from scipy.special import chdtrc

from madang_house.luck import Floats

_CAUTION = 3.0
"""A point keeps 1/e of its weight if it lies this many standard errors below the mean."""
_RIDGE_PENALTY = 0.01
_MIN_POINTS_PER_TERM = 4
_MIN_SHRINKING = 0.01
_MAX_FITS = 30
_WALK_STEPS = 60
_MIN_STEP = 0.01
_EFFECT_LEVEL = 0.05


class Region:
    """Where the highest point may still lie. `differences` are the results at `ones` less those at `others`."""

    def __init__(self, ones: Floats, others: Floats, differences: Floats) -> None:
        self._points = np.vstack([ones, others])
        self._differences = differences
        terms = _terms(self._points)
        self._contrasts = terms[: len(ones)] - terms[len(ones) :]
        self._weights: Floats = np.ones(len(terms))
        self._cuts: list[tuple[Floats, float]] = []
        """A quadratic and a level each. A point's weight is set by the one that it falls furthest below."""
        while differences.any() and len(self._cuts) < _MAX_FITS:
            weights = self._weights
            fit, _, noise = self._fit(weights.reshape(2, -1).min(axis=0))
            quadratic = fit / (_CAUTION * np.sqrt(noise / 2 / weights.sum()))
            heights = terms @ quadratic
            level = float(np.average(heights, weights=weights))
            narrower = np.minimum(weights, np.exp(np.minimum(heights - level, 0)))
            if not _MIN_POINTS_PER_TERM * len(fit) <= narrower.sum() <= (1 - _MIN_SHRINKING) * weights.sum():
                break
            self._cuts.append((quadratic, level))
            self._weights = narrower

    @property
    def centre(self) -> Floats:
        """The best guess. It is far steadier than the top of any one quadratic, or than the luckiest point."""
        if not self._cuts:
            return np.zeros(self._points.shape[1])
        return np.asarray(np.average(self._points, axis=0, weights=self._weights))

    def draw(self, count: int, chance: np.random.Generator) -> Floats:
        """New points, as likely as their weights. Each is a Metropolis walk, whose steps follow the region's shape."""
        size = self._points.shape[1]
        if not self._cuts:
            return chance.uniform(-1, 1, (count, size))
        shares = self._weights / self._weights.sum()
        known = self._points[chance.choice(len(shares), (1 + 2 * _WALK_STEPS, count), p=shares)]
        points, heights = known[0], self._log_weights(known[0])
        for step in (known[1::2] - known[2::2]) / np.sqrt(size):
            tried = points + step + chance.normal(0, _MIN_STEP, points.shape)
            reached = self._log_weights(tried)
            moved = (np.abs(tried) <= 1).all(axis=1) & (chance.exponential(size=count) > heights - reached)
            points[moved], heights[moved] = tried[moved], reached[moved]
        return np.asarray(points)

    def has_effect(self, axis: int) -> bool:
        """Whether the results depend on this coordinate by more than chance: a Wald test of all terms that hold it."""
        if not self._differences.any():
            return False
        fit, precision, _ = self._fit(np.ones(len(self._differences)))
        # A sandwich estimate, since the noise differs from place to place.
        pulls = np.linalg.solve(precision, self._contrasts.T * (self._differences - self._contrasts @ fit))
        own = _terms(1 - np.eye(self._points.shape[1])[[axis]])[0] == 0
        distance = fit[own] @ np.linalg.pinv(pulls[own] @ pulls[own].T) @ fit[own]
        return bool(chdtrc(own.sum(), distance) < _EFFECT_LEVEL)

    def _fit(self, weights: Floats) -> tuple[Floats, Floats, float]:
        """The quadratic's coefficients, the matrix of their equations, and the variance that is left over."""
        weighted = self._contrasts.T * weights
        precision = weighted @ self._contrasts + _RIDGE_PENALTY * np.eye(len(weighted))
        fit = np.asarray(np.linalg.solve(precision, weighted @ self._differences), np.float64)
        squares = weights @ (self._differences - self._contrasts @ fit) ** 2
        return fit, precision, float(squares + np.mean(self._differences**2)) / float(weights.sum() + 1)

    def _log_weights(self, points: Floats) -> Floats:
        quadratics, levels = zip(*self._cuts, strict=True)
        return np.asarray((_terms(points) @ np.transpose(quadratics) - levels).min(axis=1, initial=0))


def _terms(points: Floats) -> Floats:
    """Of a quadratic, without the constant: each coordinate, and the product of each two."""
    left, right = np.triu_indices(points.shape[1])
    return np.hstack([points, points[:, left] * points[:, right]])
