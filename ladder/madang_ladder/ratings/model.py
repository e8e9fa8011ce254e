"""The Bradley-Terry model behind fitted Elo. Players are indices here, and strengths are in log-odds around 0."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from madang_ladder.ratings.tally import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ELO_PER_LOGIT = 400 / math.log(10)
PRIOR_DEVIATION = 400.0
DENSE_PLAYERS = 2_000
"""Up to here a full matrix is 32 MB, and its inverse takes about a second."""

_SAFE_STEP = 0.25  # Over so short a step the curvature changes too little for Newton's method to overshoot.
_LAST_STEP = 1e-5  # The error left after it is about its square.
_MAX_STEPS = 100


class Prior(NamedTuple):
    roots: Ints
    """The players whose prior is around 0."""
    heirs: Ints
    predecessors: Ints
    """For each of `heirs`, the player that its prior is around."""


@dataclass(frozen=True, kw_only=True)
class Model:
    size: int
    one: Ints
    other: Ints
    meetings: Floats
    points: Floats
    """What `one` took from `other`."""
    dependence: Floats
    """How many times more the results of these meetings vary, in sum with the others, than independent pairs."""
    prior: Prior
    precision: float = (ELO_PER_LOGIT / PRIOR_DEVIATION) ** 2
    """The precision of the prior."""

    def most_likely(self, start: Floats) -> Floats:
        """The one maximum of the posterior, which is strictly concave, by Newton's method."""
        strength = start
        for _ in range(_MAX_STEPS):
            step = self._step(strength)
            if np.abs(step).max() > _SAFE_STEP:
                here = self._log_posterior(strength)
                while np.abs(step).max() > _SAFE_STEP and self._log_posterior(strength + step) < here:
                    step = step / 2
            strength = strength + step
            if np.abs(step).max() < _LAST_STEP:
                break
        return strength

    def tempered(self, strength: Floats, deviation: float) -> Floats:
        """About where a narrower prior, of this `deviation` in Elo, would move the most likely strengths."""
        return strength + replace(self, precision=(ELO_PER_LOGIT / deviation) ** 2)._step(strength)

    def covariance(self, strength: Floats, players: int) -> Floats:
        """The covariance of the errors of the first `players` strengths, taking any others as known.

        The fit treats pairs as independent, and they are not. So this is the sandwich estimate H^-1 J H^-1, where H is
        the curvature and J the real variance of the gradient.
        """
        chance = self._chance(strength)
        information = self.meetings * chance * (1 - chance)
        bread = np.linalg.inv(self._matrix(information, players))
        return np.asarray(bread @ self._matrix(information * self.dependence, players) @ bread, np.float64)

    def met(self, players: int) -> Floats:
        """How often each two of the first `players` have met."""
        inside = (self.one < players) & (self.other < players)
        half = np.zeros((players, players))
        half[self.one[inside], self.other[inside]] = self.meetings[inside]
        return half + half.T

    def _leads(self, strength: Floats) -> Floats:
        return strength[self.one] - strength[self.other]

    def _by_player(self, by_pair: Floats) -> Floats:
        return self._sums(self.one, by_pair) - self._sums(self.other, by_pair)

    def _step(self, strength: Floats) -> Floats:
        chance = self._chance(strength)
        return self._solve(self.meetings * chance * (1 - chance), self._gradient(strength, chance))

    def _chance(self, strength: Floats) -> Floats:
        return 0.5 + 0.5 * np.tanh(self._leads(strength) / 2)

    def _sums(self, players: Ints, values: Floats) -> Floats:
        return np.bincount(players, values, self.size).astype(np.float64, copy=False)

    def _from_prior(self, strength: Floats) -> Floats:
        offset = strength.copy()
        offset[self.prior.heirs] -= strength[self.prior.predecessors]
        return offset

    def _log_posterior(self, strength: Floats) -> float:
        lead = self._leads(strength)
        likelihood = (self.points * lead - self.meetings * np.logaddexp(0, lead)).sum()
        return float(likelihood - self.precision / 2 * (self._from_prior(strength) ** 2).sum())

    def _gradient(self, strength: Floats, chance: Floats) -> Floats:
        surprise = self.points - self.meetings * chance
        pull = self.precision * self._from_prior(strength)
        return self._by_player(surprise) - pull + self._sums(self.prior.predecessors, pull[self.prior.heirs])

    def _links(self, weights: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """The Laplacian of the pairs plus the prior's precision: its links, their weights, and its diagonal."""
        one, other = np.concatenate([self.one, self.prior.heirs]), np.concatenate([self.other, self.prior.predecessors])
        weights = np.concatenate([weights, np.full(len(self.prior.heirs), self.precision)])
        diagonal = self._sums(one, weights) + self._sums(other, weights)
        diagonal[self.prior.roots] += self.precision
        return one, other, weights, diagonal

    def _matrix(self, weights: Floats, players: int) -> Floats:
        one, other, weights, diagonal = self._links(weights)
        if players < self.size:
            inside = (one < players) & (other < players)
            one, other, weights = one[inside], other[inside], weights[inside]
        half = np.bincount(one * players + other, weights, players**2).reshape(players, players)
        return np.diag(diagonal[:players]) - half - half.T

    def _sparse_matrix(self, weights: Floats) -> "csr_array":
        # SciPy takes longer to import than most ladders take to fit.
        from scipy.sparse import csr_array, diags_array

        one, other, weights, diagonal = self._links(weights)
        half = csr_array((weights, (one, other)), shape=(self.size, self.size))
        return csr_array(diags_array(diagonal) - half - half.T)

    def _solve(self, weights: Floats, gradient: Floats) -> Floats:
        if self.size <= DENSE_PLAYERS:
            return np.asarray(np.linalg.solve(self._matrix(weights, self.size), gradient), np.float64)
        from scipy.sparse import diags_array
        from scipy.sparse.linalg import cg

        matrix = self._sparse_matrix(weights)
        step, _ = cg(matrix, gradient, rtol=1e-4, M=diags_array(1 / matrix.diagonal()))
        return np.asarray(step, np.float64)
