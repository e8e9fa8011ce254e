"""Fitted Elo: the most likely ratings given all of a season's pairs, and how sure they are. See docs/ratings.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from madang_ladder.ratings.model import DENSE_PLAYERS, ELO_PER_LOGIT, Model
from madang_ladder.ratings.running import START
from madang_ladder.ratings.tally import Floats, Ints, Tally

PROVISIONAL_MATCHES = 10
"""A rating from fewer matches than this is provisional."""

_Z_95 = 1.959964
# A final is asked after every cycle whether it is settled. At 95%, luck alone would sooner or later say yes.
_Z_SETTLED = 3.0
# The wide prior lets a lucky start run to an extreme rating. Tables chosen under this one teach more.
_TEMPERED_DEVIATION = 200.0


@dataclass(frozen=True)
class Rating:
    elo: float
    low: float
    high: float
    """The 95% interval. It is for the distance from the mean of the ranked players that have played."""
    rank: int
    best_rank: int
    worst_rank: int
    """The ranks left open by the players that are better, or worse, with 95% confidence."""
    matches: int
    provisional: bool

    @property
    def deviation(self) -> float:
        return (self.high - self.low) / (2 * _Z_95)


@dataclass(frozen=True, eq=False)
class Fit:
    ratings: dict[int, Rating]
    """Of the ranked players, best first."""
    settled: bool
    """No rating is provisional, and each is clearly apart from the next."""
    elos: dict[int, float] = field(repr=False)
    """Of every player in the fit, ranked or not."""
    meetings: Floats = field(repr=False)
    """How often each two ranked players have met, in the order of `ratings`."""
    tempered: Floats = field(repr=False)
    """The ratings that the matchmaker goes by, in the same order: nearer to the prior where matches are few."""


def fit(
    tally: Tally, ranked: Sequence[int], predecessors: Mapping[int, int] | None = None, start: Fit | None = None
) -> Fit:
    """Rates the `ranked` players. The tally's others, such as old versions, are fitted too but take no rank.

    A player's prior is around its predecessor's rating in this same fit, or else 1500. `start` only saves time.
    """
    on_board = set(ranked)
    if not on_board:
        return Fit({}, False, {}, np.empty((0, 0)), np.empty(0))
    others = sorted(set(tally.players()) - on_board, key=lambda player: (-tally.matches(player), player))
    players, count = sorted(on_board) + others, len(on_board)
    model = _model(tally, players, predecessors or {})
    guess = np.array([start.elos.get(player, START) if start else START for player in players])
    strength = model.most_likely((guess - START) / ELO_PER_LOGIT)
    # Rounded, so that players with the same results share a rank whatever the arithmetic left over.
    elos = np.round(START + ELO_PER_LOGIT * strength, 6)

    matches = np.array([tally.matches(player) for player in players[:count]])
    order = np.lexsort((-matches, -elos[:count]))
    covariance = model.covariance(strength, min(len(players), max(count, DENSE_PLAYERS))) * ELO_PER_LOGIT**2
    margin = _Z_95 * _deviations(covariance, matches)[order]
    board, matches = elos[order], matches[order]
    lead = _leads(board, covariance[np.ix_(order, order)])
    ranks = 1 + np.searchsorted(-board, -board)
    best, worst = 1 + (lead < -_Z_95).sum(axis=1), count - (lead > _Z_95).sum(axis=1)
    provisional = matches < PROVISIONAL_MATCHES
    columns = (board, board - margin, board + margin, ranks, best, worst, matches, provisional)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return Fit(
        ratings={players[index]: Rating(*row) for index, row in zip(order.tolist(), rows, strict=True)},
        settled=bool(not provisional.any() and (np.diagonal(lead, 1) > _Z_SETTLED).all()),
        elos=dict(zip(players, elos.tolist(), strict=True)),
        meetings=_meetings(model, count)[np.ix_(order, order)],
        tempered=START + ELO_PER_LOGIT * model.tempered(strength, _TEMPERED_DEVIATION)[order],
    )


def _model(tally: Tally, players: list[int], predecessors: Mapping[int, int]) -> Model:
    pairs = tally.pairs()
    numbers = np.array(players)
    by_number = np.argsort(numbers)
    one, other = (by_number[np.searchsorted(numbers[by_number], side)] for side in (pairs.one, pairs.other))
    meetings = (pairs.wins + pairs.draws + pairs.losses).astype(np.float64)
    index = {player: at for at, player in enumerate(players)}
    before = np.array([_predecessor(player, predecessors, index) for player in players], np.int64)
    heirs = np.flatnonzero(before >= 0)
    return Model(
        size=len(players),
        one=one,
        other=other,
        meetings=meetings,
        points=pairs.wins + pairs.draws / 2,
        # A place among N equals has the variance (N*N - 1) / 12, and N - 1 independent pairs would have (N - 1) / 4.
        dependence=(pairs.seats / meetings + 1) / 3,
        roots=np.flatnonzero(before < 0),
        heirs=heirs,
        predecessors=before[heirs],
    )


def _predecessor(player: int, predecessors: Mapping[int, int], index: Mapping[int, int]) -> int:
    """The index of the latest earlier version that is in the fit, or -1."""
    for _ in predecessors:
        if player not in predecessors:
            break
        player = predecessors[player]
        if player in index:
            return index[player]
    return -1


def _deviations(covariance: Floats, matches: Ints) -> Floats:
    """Of each ranked player's distance from the field's mean. Matches say nothing about the level of all at once."""
    reference = np.flatnonzero(matches)
    if len(reference) == 1:  # Its only rivals are off the board, and its distance from itself would be certain.
        reference = np.append(reference, np.arange(len(matches), len(covariance)))
    weights = np.zeros(len(covariance))
    if len(reference) > 1:
        weights[reference] = 1 / len(reference)
    with_mean = covariance @ weights
    variance = np.diagonal(covariance) - 2 * with_mean + weights @ with_mean
    return np.asarray(np.sqrt(variance[: len(matches)]), np.float64)


def _leads(elos: Floats, covariance: Floats) -> Floats:
    """By how many deviations of their difference each row's player is ahead of each column's."""
    variance = np.diagonal(covariance)
    spread = variance[:, None] + variance - 2 * covariance
    np.fill_diagonal(spread, 1)
    return np.asarray((elos[:, None] - elos) / np.sqrt(spread), np.float64)


def _meetings(model: Model, count: int) -> Floats:
    inside = (model.one < count) & (model.other < count)
    half = np.zeros((count, count))
    half[model.one[inside], model.other[inside]] = model.meetings[inside]
    return half + half.T
