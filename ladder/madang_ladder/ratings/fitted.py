"""Fitted Elo: the most likely ratings given all of a season's pairs, and how sure they are. See docs/ratings.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from madang_ladder.ratings.model import DENSE_PLAYERS, ELO_PER_LOGIT, Model, Prior
from madang_ladder.ratings.ranking import Z_95, Ranked, fitted_players, prior_for, rank
from madang_ladder.ratings.running import START
from madang_ladder.ratings.tally import Floats, Ints, Tally

if TYPE_CHECKING:
    from madang_ladder.ratings.side_tally import SideTally

# The wide prior lets a lucky start run to an extreme rating. Tables chosen under this one teach more.
_TEMPERED_DEVIATION = 200.0


@dataclass(frozen=True)
class Rating(Ranked):
    """Its interval is for the distance from the mean of the ranked players that have played."""

    elo: float

    @property
    def deviation(self) -> float:
        return (self.high - self.low) / (2 * Z_95)


@dataclass(frozen=True, eq=False)
class Fit:
    ratings: dict[int, Rating]
    """The ratings of the ranked players, best first."""
    settled: bool
    """No rating is provisional, and each is clearly apart from the next."""
    elos: dict[int, float] = field(repr=False)
    """The Elo of every player in the fit, ranked or not."""
    meetings: Floats = field(repr=False)
    """How often each two ranked players have met, in the order of `ratings`."""
    tempered: Floats = field(repr=False)
    """The ratings that the matchmaker goes by, in the same order: nearer to the prior where matches are few."""


def fit(
    tally: "Tally | SideTally",
    ranked: Sequence[int],
    predecessors: Mapping[int, int] | None = None,
    start: Fit | None = None,
) -> Fit:
    """Rates the `ranked` players. The tally's others, such as old versions, are fitted too but take no rank.

    A player's prior is around its predecessor's rating in this same fit, or else 1500. `start` only saves time.
    """
    on_board = set(ranked)
    if not on_board:
        return Fit({}, False, {}, np.empty((0, 0)), np.empty(0))
    players, count = fitted_players(on_board, tally.players(), tally.matches), len(on_board)
    model = _model(tally, players, prior_for(players, predecessors or {}))
    guess = np.array([start.elos.get(player, START) if start else START for player in players])
    strength = model.most_likely((guess - START) / ELO_PER_LOGIT)
    # Rounded, so that players with the same results share a rank whatever the arithmetic left over.
    elos = np.round(START + ELO_PER_LOGIT * strength, 6)

    matches = np.array([tally.matches(player) for player in players[:count]])
    covariance = model.covariance(strength, min(len(players), max(count, DENSE_PLAYERS))) * ELO_PER_LOGIT**2
    order, rows, settled = rank(elos[:count], _deviations(covariance, matches), covariance, matches)
    return Fit(
        ratings={players[index]: Rating(*row) for index, row in zip(order.tolist(), rows, strict=True)},
        settled=settled,
        elos=dict(zip(players, elos.tolist(), strict=True)),
        meetings=model.met(count)[np.ix_(order, order)],
        tempered=START + ELO_PER_LOGIT * model.tempered(strength, _TEMPERED_DEVIATION)[order],
    )


def _model(tally: "Tally | SideTally", players: list[int], prior: Prior) -> Model:
    if not isinstance(tally, Tally):
        from madang_ladder.ratings.team_model import TeamModel  # It needs SciPy, which is slow to import.

        return TeamModel.of(tally.sides(), players, prior)
    pairs = tally.pairs()
    numbers = np.array(players)
    by_number = np.argsort(numbers)
    one, other = (by_number[np.searchsorted(numbers[by_number], side)] for side in (pairs.one, pairs.other))
    meetings = (pairs.wins + pairs.draws + pairs.losses).astype(np.float64)
    return Model(
        size=len(players),
        one=one,
        other=other,
        meetings=meetings,
        points=pairs.wins + pairs.draws / 2,
        # A place among N equals has the variance (N*N - 1) / 12, and N - 1 independent pairs would have (N - 1) / 4.
        dependence=(pairs.seats / meetings + 1) / 3,
        prior=prior,
    )


def _deviations(covariance: Floats, matches: Ints) -> Floats:
    """The standard error of each ranked player's distance from the field's mean.

    Matches cannot tell the level of the mean itself.
    """
    reference = np.flatnonzero(matches)
    # This player's only rivals are off the board, and its distance from itself would have no error.
    if len(reference) == 1:
        reference = np.append(reference, np.arange(len(matches), len(covariance)))
    weights = np.zeros(len(covariance))
    if len(reference) > 1:
        weights[reference] = 1 / len(reference)
    with_mean = covariance @ weights
    variance = np.diagonal(covariance) - 2 * with_mean + weights @ with_mean
    return np.asarray(np.sqrt(variance[: len(matches)]), np.float64)
