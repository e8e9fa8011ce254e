"""What the fit of Elo and the fit of scores share: whom they fit, and the ranks that their errors leave open."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from madang_ladder.ratings.model import Prior
from madang_ladder.ratings.tally import Floats, Ints

PROVISIONAL_MATCHES = 10
"""A rating from fewer matches than this is provisional."""
Z_95 = 1.959964

# A final is asked after every cycle whether it is settled. At 95%, luck alone would sooner or later say yes.
_Z_SETTLED = 3.0


@dataclass(frozen=True)
class Ranked:
    """What every kind of rating has, besides its value."""

    low: float
    high: float
    """The 95% interval."""
    rank: int
    best_rank: int
    worst_rank: int
    """The ranks left open by the players that are better, or worse, with 95% confidence."""
    matches: int
    provisional: bool


class Ranking(NamedTuple):
    order: Ints
    """The indices of the players, best first."""
    rows: list[tuple[Any, ...]]
    """In that order: the fields of `Ranked`, and then the value."""
    settled: bool


def fitted_players(ranked: Collection[int], played: Collection[int], matches: Callable[[int], int]) -> list[int]:
    """The ranked players, and then the others that have played, those with the most matches first."""
    return sorted(ranked) + sorted(set(played) - set(ranked), key=lambda player: (-matches(player), player))


def prior_for(players: list[int], predecessors: Mapping[int, int]) -> Prior:
    index = {player: at for at, player in enumerate(players)}
    before = np.array([_predecessor(player, predecessors, index) for player in players], np.int64)
    heirs = np.flatnonzero(before >= 0)
    return Prior(np.flatnonzero(before < 0), heirs, before[heirs])


def rank(values: Floats, deviations: Floats, covariance: Floats, matches: Ints, low_wins: bool = False) -> Ranking:
    merits = -values if low_wins else values
    order = np.lexsort((-matches, -merits))
    values, merits, margin, matches = values[order], merits[order], Z_95 * deviations[order], matches[order]
    lead = _leads(merits, covariance[np.ix_(order, order)])
    ranks = 1 + np.searchsorted(-merits, -merits)
    best, worst = 1 + (lead < -Z_95).sum(axis=1), len(order) - (lead > Z_95).sum(axis=1)
    provisional = matches < PROVISIONAL_MATCHES
    columns = (values - margin, values + margin, ranks, best, worst, matches, provisional, values)
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    return Ranking(order, rows, bool(not provisional.any() and (np.diagonal(lead, 1) > _Z_SETTLED).all()))


def _predecessor(player: int, predecessors: Mapping[int, int], index: Mapping[int, int]) -> int:
    """The index of the latest earlier version that is in the fit, or -1."""
    for _ in predecessors:
        if player not in predecessors:
            break
        player = predecessors[player]
        if player in index:
            return index[player]
    return -1


def _leads(values: Floats, covariance: Floats) -> Floats:
    """By how many deviations of their difference each row's player is ahead of each column's."""
    variance = np.diagonal(covariance)
    spread = np.maximum(variance[:, None] + variance - 2 * covariance, np.finfo(np.float64).tiny)
    return np.asarray((values[:, None] - values) / np.sqrt(spread), np.float64)
