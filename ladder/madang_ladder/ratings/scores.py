"""Rating by score: the mean score that each bot would get if it met all the others, in all seats, equally often.

A side's score is fitted by least squares as the sum of three parts: what its position is worth, the mean of what its
own bots add, and the mean of what its rivals give away. See docs/ratings.md.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack

from madang_ladder.ratings.model import DENSE_PLAYERS, Prior
from madang_ladder.ratings.ranking import Ranked, fitted_players, prior_for, rank
from madang_ladder.ratings.side_tally import Sides, SideTally
from madang_ladder.ratings.tally import Floats

_PRIOR_SPREADS = 2.0  # The prior's deviation, in deviations of all the scores.
_WEAK = 1e-4  # Scales the prior of a part that needs one only to keep the equations solvable.
_POOLED_MATCHES = 4  # A bot's own luck counts as much as the whole field's once it has this many matches.


@dataclass(frozen=True)
class Scoring:
    """What a game says of its scores."""

    low_wins: bool = False
    worst: float | None = None
    """What a forfeit counts as. If the game does not say, it is the worst score in the tally."""


@dataclass(frozen=True)
class ScoreRating(Ranked):
    """Its interval is for the score itself."""

    score: float


@dataclass(frozen=True)
class ScoreFit:
    ratings: dict[int, ScoreRating]
    """The ratings of the ranked players, best first."""
    settled: bool


class _Estimate(NamedTuple):
    means: Floats
    covariance: Floats


def fit_scores(
    tally: SideTally, ranked: Sequence[int], scoring: Scoring, predecessors: Mapping[int, int] | None = None
) -> ScoreFit:
    """Rates the `ranked` players. The tally's others, such as old versions, are fitted too but take no rank."""
    if not (count := len(set(ranked))):
        return ScoreFit({}, False)
    sides, players = tally.sides(), fitted_players(set(ranked), tally.players(), tally.matches)
    # Each player has two unknowns. Beyond the limit, the least played of the old versions are fitted as one player.
    columns = min(len(players), max(count + 1, DENSE_PLAYERS // 2))
    shares = sides.shares(players, columns)
    if sides.forfeited.all():
        estimate = _Estimate(np.full(count, _worst(sides, scoring)), np.eye(count))
    else:
        estimate = _without_forfeits(sides, shares, count, prior_for(players[:columns], predecessors or {}))
    means, covariance = _with_forfeits(estimate, sides, shares[:, :count], _worst(sides, scoring))
    matches = np.array([tally.matches(player) for player in players[:count]])
    # Rounded, so that players with the same results share a rank whatever the arithmetic left over.
    found = rank(np.round(means, 6), np.sqrt(np.diagonal(covariance)), covariance, matches, scoring.low_wins)
    ratings = {players[index]: ScoreRating(*row) for index, row in zip(found.order.tolist(), found.rows, strict=True)}
    return ScoreFit(ratings, found.settled)


def _worst(sides: Sides, scoring: Scoring) -> float:
    if scoring.worst is not None or not len(sides.score):
        return scoring.worst or 0.0
    return float(sides.score.max() if scoring.low_wins else sides.score.min())


def _with_forfeits(played: _Estimate, sides: Sides, shares: csr_array, worst: float) -> _Estimate:
    """Adds in each player's own forfeits.

    They are left out of the fit, which would blame the other bots at the table too.
    """
    present = (shares > 0).astype(np.float64).T
    count = np.maximum(present @ np.ones(len(sides.match)), 1)
    forfeits = present @ sides.forfeited.astype(np.float64)
    rate, loss = forfeits / count, played.means - worst
    # A few forfeits say little about their rate, so its variance is taken half a forfeit nearer to even odds.
    cautious = np.where(forfeits > 0, (forfeits + 0.5) / (count + 1), 0)
    of_rate = loss**2 * cautious * (1 - cautious) / count
    covariance = played.covariance * np.outer(1 - rate, 1 - rate) + np.diag(of_rate)
    return _Estimate(played.means - rate * loss, covariance)


def _without_forfeits(sides: Sides, shares: csr_array, count: int, prior: Prior) -> _Estimate:
    """The mean scores of the first `count` players, in the matches that they play to the end."""
    rivals = sides.by_match.T @ (sides.by_match @ shares) - shares
    rivals = csr_array(diags_array(1 / np.maximum(np.bincount(sides.match)[sides.match] - 1, 1)) @ rivals)
    rows = np.arange(len(sides.match))
    positions = csr_array((np.ones(len(rows)), (rows, sides.position)))
    kept = np.flatnonzero(~sides.forfeited)
    design = csr_array(hstack([shares, rivals, positions], format="csr"))[kept]
    level, spread = float(sides.score[kept].mean()), float(sides.score[kept].std()) or 1.0
    scores = (sides.score[kept] - level) / spread
    has_partners = shares.nnz > len(rows)
    precision = _precision(prior, positions.shape[1], 1 if has_partners else _WEAK)

    # The first pass takes all of the scores' spread for luck. The second has learnt from it how much really is.
    products, luck = (design.T @ design).toarray(), 1.0
    for _ in range(2):
        penalty = luck * precision
        inverse = np.linalg.inv(products + penalty)
        parts = inverse @ (design.T @ scores)
        errors = scores - design @ parts
        freedom = max(len(kept) - float((inverse * products).sum()), 0) + 1
        luck = (float(errors @ errors) + 1) / freedom

    even_play = _even_play(shares[kept], rivals[kept], positions, count)
    gain = even_play @ inverse
    pooled = luck * gain @ even_play.T
    # Errors are added up by match, since the sides of one match share their luck.
    by_match = sides.by_match[:, kept] @ diags_array(errors * np.sqrt(len(kept) / freedom)) @ design
    own = gain @ ((by_match.T @ by_match).toarray() + luck * penalty) @ gain.T
    matches = np.asarray((shares[kept][:, :count] > 0).sum(axis=0), np.float64)
    return _Estimate(level + spread * even_play @ parts, spread**2 * _blend(own, pooled, matches))


def _precision(prior: Prior, positions: int, own_weight: float) -> Floats:
    """The precision of the prior, which centres each player's two parts on its predecessor's, or else on 0."""
    size = len(prior.roots) + len(prior.heirs)
    offsets = np.eye(size)
    offsets[prior.heirs, prior.predecessors] = -1
    block = offsets.T @ offsets
    precision = _WEAK * np.eye(2 * size + positions)
    precision[:size, :size] = own_weight * block
    precision[size : 2 * size, size : 2 * size] = block
    return precision / _PRIOR_SPREADS**2


def _even_play(shares: csr_array, rivals: csr_array, positions: csr_array, count: int) -> Floats:
    """For each of the first `count` players, the mean row of the design if it met all the others equally often."""
    itself = np.eye(count, shares.shape[1])
    present = (shares > 0).astype(np.float64)
    sides = np.asarray(present.sum(axis=0))
    own_share = float(shares.multiply(shares).sum()) / shares.shape[0]
    partners = _company(sides > 0, count)
    if np.count_nonzero(sides[:count]) * own_share < 1 + 1e-9:
        # All players are on one side here. Leaving each out of its own partners would level or reverse their order.
        partners = _company(sides > 0, count, with_itself=True)
    # A house bot that fills several seats is one of its own rivals.
    against_itself = (np.asarray(present.multiply(rivals).sum(axis=0)) / np.maximum(sides, 1))[:count, None]
    with_rivals = float(rivals.sum()) / rivals.shape[0]
    others = _company(np.asarray(rivals.sum(axis=0)) + sides > 0, count)
    return np.hstack(
        [
            own_share * itself + (1 - own_share) * partners,
            against_itself * itself + (with_rivals - against_itself) * others,
            np.tile(positions.mean(axis=0), (count, 1)),
        ]
    )


def _company(played: NDArray[np.bool_], count: int, with_itself: bool = False) -> Floats:
    """For each of the first `count` players, equal weights on the others that played: ranked ones if possible."""
    ranked = played & (np.arange(len(played)) < count)
    weights = np.tile(ranked, (count, 1)).astype(np.float64)
    if not with_itself:
        np.fill_diagonal(weights, 0)
    weights[~weights.any(axis=1)] = played
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float64)


def _blend(own: Floats, pooled: Floats, matches: Floats) -> Floats:
    """Some bots' scores vary more than others', but a few matches cannot tell by how much."""
    weight = matches / (matches + _POOLED_MATCHES)
    covariance = own * np.sqrt(np.outer(weight, weight)) + pooled * np.sqrt(np.outer(1 - weight, 1 - weight))
    # Widened about as Student's t would, but not beyond the prior.
    deviations = np.sqrt(np.maximum(np.diagonal(covariance), np.finfo(np.float64).tiny))
    scale = np.minimum(1 + 1 / (matches + _POOLED_MATCHES), _PRIOR_SPREADS / deviations)
    return np.asarray(covariance * np.outer(scale, scale), np.float64)
